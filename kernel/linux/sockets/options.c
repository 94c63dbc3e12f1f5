/* Socket options. One that is not here is refused with ENOPROTOOPT. */
#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/sockets/socket.h"

#include <linux/tcp.h>

/* These are Linux's defaults. The send buffer of TCP is as large as Linux lets it grow on loopback.
 */
#define BUFFER             212992
#define TCP_SEND_BUFFER    2626560
#define TCP_RECEIVE_BUFFER 131072
#define SMALLEST_SEND      4608
#define SMALLEST_RECEIVE   2304

struct integer_option {
	int level, name;
	int initial;
	int lowest, highest; /* both are 0 for a flag */
};

static const struct integer_option integers[OPTION_COUNT] = {
	[OPTION_REUSE_ADDRESS] = {.level = SOL_SOCKET, .name = SO_REUSEADDR},
	[OPTION_REUSE_PORT] = {.level = SOL_SOCKET, .name = SO_REUSEPORT},
	[OPTION_V6_ONLY] = {.level = IPPROTO_IPV6, .name = IPV6_V6ONLY},
	[OPTION_SEND_BUFFER] = {SOL_SOCKET, SO_SNDBUF, BUFFER, SMALLEST_SEND, 2 * BUFFER},
	[OPTION_RECEIVE_BUFFER] = {SOL_SOCKET, SO_RCVBUF, BUFFER, SMALLEST_RECEIVE, 2 * BUFFER},

	/* The rest hold at any value, since no byte is delayed or lost, and no peer falls silent.
	 */
	[OPTION_KEEP_ALIVE] = {.level = SOL_SOCKET, .name = SO_KEEPALIVE},
	[OPTION_KEEP_IDLE] = {IPPROTO_TCP, TCP_KEEPIDLE, 7200, 1, INT16_MAX},
	[OPTION_KEEP_INTERVAL] = {IPPROTO_TCP, TCP_KEEPINTVL, 75, 1, INT16_MAX},
	[OPTION_KEEP_COUNT] = {IPPROTO_TCP, TCP_KEEPCNT, 9, 1, INT8_MAX},
	[OPTION_USER_TIMEOUT] = {IPPROTO_TCP, TCP_USER_TIMEOUT, 0, 0, INT32_MAX},
	[OPTION_BROADCAST] = {.level = SOL_SOCKET, .name = SO_BROADCAST},
	[OPTION_NO_DELAY] = {.level = IPPROTO_TCP, .name = TCP_NODELAY},
	[OPTION_CORK] = {.level = IPPROTO_TCP, .name = TCP_CORK},
	[OPTION_QUICK_ACK] = {.level = IPPROTO_TCP, .name = TCP_QUICKACK, .initial = 1},
};

union option_value {
	int integer;
	struct linger linger;
	struct timeval time;
	struct ucred credentials;
};

void options_set_defaults(struct socket *socket)
{
	for (size_t i = 0; i < OPTION_COUNT; i++)
		socket->options.values[i] = integers[i].initial;
	if (socket_is_tcp(socket)) {
		socket->options.values[OPTION_SEND_BUFFER] = TCP_SEND_BUFFER;
		socket->options.values[OPTION_RECEIVE_BUFFER] = TCP_RECEIVE_BUFFER;
	}
}

/* Returns the enum socket_option, or an error. */
static long find_integer(const struct socket *socket, int level, int name)
{
	if (level != SOL_SOCKET && socket->family == AF_UNIX)
		return -EOPNOTSUPP;
	if ((level == IPPROTO_TCP && !socket_is_tcp(socket)) ||
	    (level == IPPROTO_IPV6 && socket->family != AF_INET6))
		return -ENOPROTOOPT;
	for (long i = 0; i < OPTION_COUNT; i++)
		if (integers[i].level == level && integers[i].name == name)
			return i;
	return -ENOPROTOOPT;
}

/* Linux doubles the size of a buffer, and keeps it within limits. */
static long set_integer(struct socket *socket, long index, int value)
{
	if (index < 0)
		return index;
	const struct integer_option *option = &integers[index];

	if (index == OPTION_SEND_BUFFER || index == OPTION_RECEIVE_BUFFER) {
		value = (int)max_u64(min_u64(2 * (uint64_t)value, (uint64_t)option->highest),
				     (uint64_t)option->lowest);
		packets_shrank(socket);
		if (socket->peer)
			packets_shrank(socket->peer);
	}
	if ((option->highest && (value < option->lowest || value > option->highest)) ||
	    (index == OPTION_V6_ONLY && socket->local.port))
		return -EINVAL;
	socket->options.values[index] = option->highest ? value : value != 0;
	return 0;
}

static uint64_t *timeout_of(struct socket *socket, int name)
{
	return name == SO_SNDTIMEO_OLD ? &socket->options.send_timeout
				       : &socket->options.receive_timeout;
}

static long value_in(void *value, size_t size, uint64_t address, int given)
{
	return given < (int)size ? -EINVAL : copy_in(value, address, size);
}

long sys_setsockopt(int number, int level, int name, uint64_t address, int size)
{
	struct socket *socket;
	union option_value value;
	long error = socket_find(&socket, number);

	if (error)
		return error;
	if (level == SOL_SOCKET && name == SO_LINGER)
		return value_in(&socket->options.linger, sizeof(value.linger), address, size);
	if (level == SOL_SOCKET && (name == SO_SNDTIMEO_OLD || name == SO_RCVTIMEO_OLD))
		return value_in(&value, sizeof(value.time), address, size)
			       ?: (timeval_to_ns(value.time, timeout_of(socket, name)) ? -EDOM : 0);
	return value_in(&value, sizeof(value.integer), address, size)
		       ?: set_integer(socket, find_integer(socket, level, name), value.integer);
}

static long give_integer(union option_value *value, long integer)
{
	value->integer = (int)integer;
	return sizeof(value->integer);
}

/* Returns the size of the value, or an error. */
static long get(struct socket *socket, int level, int name, union option_value *value)
{
	switch (level == SOL_SOCKET ? name : 0) {
	case SO_TYPE:
		return give_integer(value, socket->type);
	case SO_DOMAIN:
		return give_integer(value, socket->family);
	case SO_PROTOCOL:
		return give_integer(value, socket_is_tcp(socket)   ? IPPROTO_TCP
					   : socket_is_udp(socket) ? IPPROTO_UDP
								   : 0);
	case SO_ACCEPTCONN:
		return give_integer(value, socket->is_listening);
	case SO_ERROR:
		return give_integer(value, -socket_take_error(socket));
	case SO_LINGER:
		value->linger = socket->options.linger;
		return sizeof(value->linger);
	case SO_SNDTIMEO_OLD:
	case SO_RCVTIMEO_OLD:
		value->time = to_timeval(*timeout_of(socket, name));
		return sizeof(value->time);
	case SO_PEERCRED:
		value->credentials = socket->peer_credentials;
		return sizeof(value->credentials);
	default:
		break;
	}
	long index = find_integer(socket, level, name);

	return index < 0 ? index : give_integer(value, socket->options.values[index]);
}

long sys_getsockopt(int number, int level, int name, uint64_t address, uint64_t size_at)
{
	struct socket *socket;
	union option_value value;
	int room;
	long error = socket_find(&socket, number) ?: copy_in(&room, size_at, sizeof(room));

	if (error || room < 0)
		return error ?: -EINVAL;
	long size = get(socket, level, name, &value);

	if (size < 0)
		return size;
	room = (int)min_u64((size_t)room, (size_t)size);
	return copy_out(address, &value, (size_t)room) ?: copy_out(size_at, &room, sizeof(room));
}
