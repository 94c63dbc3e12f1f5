/* TCP and UDP on 127.0.0.1, and named Unix sockets. With an argument, the other local addresses. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "show.h"

static char buffer[100000];

struct name {
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
		struct sockaddr_un local;
	};
	socklen_t size;
};

static struct name internet(const char *host, in_port_t port)
{
	struct name name = {.ipv6 = {.sin6_family = AF_INET6, .sin6_port = port},
			    .size = sizeof(name.ipv6)};

	if (inet_pton(AF_INET6, host, &name.ipv6.sin6_addr) == 1)
		return name;
	return (struct name){.ipv4 = {AF_INET, port, {inet_addr(host)}, {0}},
			     .size = sizeof(name.ipv4)};
}

/* A path that starts with @ stands for an abstract name. */
static struct name local(const char *path)
{
	struct name name = {.local.sun_family = AF_UNIX, .size = 2 + (socklen_t)strlen(path)};

	snprintf(name.local.sun_path, sizeof(name.local.sun_path), "%s", path);
	if (*path == '@')
		name.local.sun_path[0] = '\0';
	return name;
}

static struct name name_of(int number, int peer)
{
	struct name name = {.size = sizeof(name.local)};

	(peer ? getpeername : getsockname)(number, &name.any, &name.size);
	return name;
}

static int same(struct name a, struct name b)
{
	return a.size == b.size && !memcmp(&a.any, &b.any, a.size);
}

/* These return the socket, or -1 with the errno of the step that failed. */
static int bound(struct name name, int type)
{
	int number = socket(name.any.sa_family, type, 0);

	if (bind(number, &name.any, name.size))
		return -1;
	return type != SOCK_DGRAM && listen(number, 8) ? -1 : number;
}

static int connected(struct name name, int type)
{
	int number = socket(name.any.sa_family, type, 0);

	return connect(number, &name.any, name.size) ? -1 : number;
}

/* Linux may deliver a moment after the call that sends, so this waits for `awaited` first. */
static int events(int number, short awaited)
{
	struct pollfd all = {number, POLLIN | POLLOUT | POLLRDHUP, 0};

	poll(&(struct pollfd){number, awaited, 0}, 1, awaited ? 5000 : 0);
	poll(&all, 1, 0);
	return all.revents;
}

static int option(int number, int level, int name)
{
	int value;

	return getsockopt(number, level, name, &value, &(socklen_t){sizeof(value)}) ?: value;
}

static int set_option(int number, int level, int name, int value)
{
	return setsockopt(number, level, name, &value, sizeof(value))
		       ?: option(number, level, name);
}

static void large_transfer(int listener)
{
	long total = 0, wrong = 0;

	if (fork() == 0) {
		int client = connected(name_of(listener, 0), SOCK_STREAM);

		for (long at = 0, size = 1; at < 6 * MEGA; at += size) {
			size = size * 7 % 99991;
			for (long i = 0; i < size; i++)
				buffer[i] = (char)((at + i) % 127);
			if (write(client, buffer, (size_t)size) != size)
				_exit(1);
		}
		_exit(0);
	}
	int server = accept(listener, NULL, NULL);

	usleep(20000);
	for (long size; (size = read(server, buffer, 33333)) > 0; total += size)
		for (long i = 0; i < size; i++)
			wrong += buffer[i] != (total + i) % 127;
	SHOW(total);
	SHOW(wrong + status_of(-1) + close(server));
}

static void stream(struct name name)
{
	int listener = bound(name, SOCK_STREAM), unread = 0;

	SHOW(events(listener, 0));
	SHOW(bound(name_of(listener, 0), SOCK_STREAM));
	int client = connected(name_of(listener, 0), SOCK_STREAM);

	SHOW(events(listener, POLLIN));
	int server = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

	SHOW(same(name_of(client, 0), name_of(server, 1)));
	SHOW(same(name_of(client, 1), name_of(listener, 0)));
	SHOW(read(server, buffer, 9));
	SHOW(write(client, "abc", 3) + shutdown(client, SHUT_WR));
	SHOW(events(server, POLLRDHUP));
	SHOW(ioctl(server, FIONREAD, &unread) ?: unread);
	SHOW(read(server, buffer, 9));
	SHOW(read(server, buffer, 9));
	SHOW(send(client, "d", 1, MSG_NOSIGNAL));
	SHOW(write(server, "lost", 4));
	SHOW(events(client, POLLIN) + close(client));
	SHOW(events(server, POLLERR));
	SHOW(close(server));
	large_transfer(listener);
	name = name_of(listener, 0);
	SHOW(close(listener) ?: connected(name, SOCK_STREAM));
}

static void tcp_endings(void)
{
	int listener = bound(internet("127.0.0.1", 0), SOCK_STREAM);
	struct name name = name_of(listener, 0);
	int client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	SHOW(events(client, 0));
	SHOW(read(client, buffer, 1));
	SHOW(connect(client, &name.any, name.size));
	SHOW(events(client, POLLOUT));
	SHOW(connect(client, &name.any, name.size));
	SHOW(connect(client, &name.any, name.size));
	SHOW(close(accept(listener, NULL, NULL)) + events(client, POLLIN));
	SHOW(write(client, "a", 1));
	SHOW(events(client, POLLERR));
	SHOW_CHILD(SHOW(write(client, "a", 1)));
	client = connected(name, SOCK_STREAM);
	int server = accept(listener, NULL, NULL);

	SHOW(setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 9000}, 16));
	SHOW(read(client, buffer, 1));
	SHOW(setsockopt(server, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, 8) + close(server));
	SHOW(events(client, POLLIN));
	SHOW(read(client, buffer, 1));
	client = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	SHOW(close(listener) ?: connect(client, &name.any, name.size));
	SHOW(events(client, POLLOUT));
	SHOW(option(client, SOL_SOCKET, SO_ERROR));
	SHOW(option(client, SOL_SOCKET, SO_ERROR));
}

static void options(void)
{
	int first = socket(AF_INET, SOCK_STREAM, 0), second = socket(AF_INET, SOCK_STREAM, 0);
	struct name name = internet("127.0.0.1", 0);

	SHOW(set_option(first, SOL_SOCKET, SO_SNDBUF, 10000));
	SHOW(set_option(first, SOL_SOCKET, SO_RCVBUF, 1));
	SHOW(set_option(first, IPPROTO_TCP, TCP_NODELAY, 7));
	SHOW(set_option(first, IPPROTO_TCP, TCP_KEEPIDLE, 0));
	SHOW(set_option(first, SOL_SOCKET, 9999, 1));
	SHOW(set_option(first, SOL_SOCKET, SO_REUSEPORT, 1));
	SHOW(bind(first, &name.any, name.size) ?: listen(first, 1));
	name = name_of(first, 0);
	SHOW(set_option(second, SOL_SOCKET, SO_REUSEADDR, 1) + bind(second, &name.any, name.size));
	SHOW(set_option(second, SOL_SOCKET, SO_REUSEPORT, 1) + bind(second, &name.any, name.size));
	SHOW(option(first, SOL_SOCKET, SO_ACCEPTCONN) + option(first, SOL_SOCKET, SO_PROTOCOL));
}

static void datagrams(struct name first_name, struct name second_name)
{
	int first = bound(first_name, SOCK_DGRAM), second = bound(second_name, SOCK_DGRAM);
	struct name to = name_of(second, 0), from = {.size = sizeof(from.local)};

	SHOW(write(first, "a", 1));
	SHOW(sendto(first, "abc", 3, 0, &to.any, to.size));
	SHOW(connect(first, &to.any, to.size) ?: write(first, "", 0) + write(first, "defg", 4));
	SHOW(recvfrom(second, buffer, 2, 0, &from.any, &from.size));
	SHOW(same(from, name_of(first, 0)));
	SHOW(read(second, buffer, 9));
	SHOW(recv(second, buffer, 1, MSG_TRUNC));
	SHOW(send(first, map(64 * MEGA, MAP_PRIVATE), 64 * MEGA, 0));
	SHOW(close(second) ?: write(first, "a", 1));
	if (to.any.sa_family != AF_UNIX)
		SHOW(read(first, buffer, 1));
}

union control {
	struct cmsghdr header;
	int words[6];
};

static long send_files(int number, const char *text, int first, int second)
{
	union control control = {.header = {sizeof(control), SOL_SOCKET, SCM_RIGHTS}};
	struct iovec bytes = {(char *)text, strlen(text)};

	control.words[4] = first;
	control.words[5] = second;
	return sendmsg(number, &(struct msghdr){NULL, 0, &bytes, 1, &control, sizeof(control), 0},
		       0);
}

static int receive_file(int number, size_t room)
{
	union control control = {0};
	struct msghdr message = {NULL, 0, &(struct iovec){buffer, 99}, 1, &control, room, 0};

	SHOW(recvmsg(number, &message, MSG_CMSG_CLOEXEC));
	SHOW(message.msg_flags & MSG_CTRUNC);
	SHOW(control.header.cmsg_len);
	return control.words[4];
}

static void passing_files(void)
{
	int pair[2], ends[2] = {-1, -1};
	struct ucred peer;

	SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) ?: pipe2(ends, O_NONBLOCK));
	SHOW(getsockopt(pair[0], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)})
		     ?: peer.pid == getpid() && peer.uid == geteuid());
	SHOW(send_files(pair[0], "no", ends[1], 999));
	SHOW(write(pair[0], "a", 1) + send_files(pair[0], "bc", ends[1], ends[1]));
	SHOW(send_files(pair[0], "def", ends[1], ends[1]) + close(ends[1]));
	int passed = receive_file(pair[1], CMSG_LEN(sizeof(int)));

	SHOW(fcntl(passed, F_GETFD) + write(passed, "xy", 2) + close(passed));
	SHOW(read(ends[0], buffer, 9));
	SHOW(read(ends[0], buffer, 9));
	SHOW(close(pair[1]) ?: read(ends[0], buffer, 9));
	SHOW(read(pair[0], buffer, 9));
}

static void signal_on_input(void)
{
	int pair[2];

	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	fcntl(pair[0], F_SETOWN, getpid());
	ioctl(pair[0], FIOASYNC, &(int){1});
	SHOW(write(pair[1], "a", 1));
}

/* Only the guest runs this. Each line must show 1. */
static void other_addresses(void)
{
	int both = bound(internet("::", 0), SOCK_STREAM), only = socket(AF_INET6, SOCK_STREAM, 0);
	in_port_t port = name_of(both, 0).ipv6.sin6_port;
	int client = connected(internet("127.1.2.3", port), SOCK_STREAM);
	struct name name = internet("::", htons(80));

	SHOW(same(name_of(accept(both, NULL, NULL), 0), internet("::ffff:127.1.2.3", port)));
	SHOW(name_of(client, 0).ipv4.sin_addr.s_addr == inet_addr("127.0.0.1"));
	SHOW(same(name_of(connected(internet("::1", port), SOCK_STREAM), 1),
		  internet("::1", port)));
	SHOW(bound(internet("0.0.0.0", port), SOCK_STREAM) < 0 && errno == EADDRINUSE);
	SHOW(set_option(only, IPPROTO_IPV6, IPV6_V6ONLY, 1));
	SHOW(!bind(only, &name.any, name.size) && !listen(only, 1));
	SHOW(connected(internet("127.0.0.1", htons(80)), SOCK_STREAM) < 0 && errno == ECONNREFUSED);
	SHOW(bound(internet("127.0.0.2", htons(80)), SOCK_STREAM) > 0);
	SHOW(connected(internet("127.0.0.3", htons(80)), SOCK_STREAM) < 0);
	SHOW(set_option(only, IPPROTO_TCP, TCP_DEFER_ACCEPT, 1) < 0 && errno == ENOPROTOOPT);
}

int main(int count, char **arguments)
{
	(void)arguments;
	if (count > 1) {
		other_addresses();
		return 0;
	}
	alarm(50);
	stream(internet("127.0.0.1", 0));
	stream(local("stream"));
	stream(local("@bareprof's test"));
	SHOW(connected(local("absent"), SOCK_STREAM));
	tcp_endings();
	options();
	datagrams(internet("127.0.0.1", 0), internet("127.0.0.1", 0));
	datagrams(local("first"), local("second"));
	passing_files();
	SHOW_CHILD(signal_on_input());
	return 0;
}
