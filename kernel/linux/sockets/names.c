/*
 * The table of bound sockets. The key of a socket is its port, the number of its node in the file
 * system, or a hash of its abstract name.
 */
#include "kernel/core/format.h"
#include "kernel/linux/files/path.h"
#include "kernel/linux/sockets/socket.h"

#define BUCKETS      512
#define FIRST_PORT   32768 /* Linux's default range of ephemeral ports */
#define PORT_COUNT   28232
#define KEY_NODE     BIT(62)
#define KEY_ABSTRACT BIT(63)

static LIST_HEAD(, socket) names[BUCKETS];

#define FOR_EACH_NAMED(other, key)                                                   \
	for (struct socket * (other) = LIST_FIRST(&names[(key) % BUCKETS]); (other); \
	     (other) = LIST_NEXT(other, in_names))                                   \
		if ((other)->name_key == (key))

static uint64_t key_of(const struct socket *socket, const struct address *address)
{
	return socket->family == AF_UNIX ? KEY_ABSTRACT | text_hash(address->path + 1)
					 : (uint64_t)socket->type << 16 | address->port;
}

static void enter(struct socket *socket, const struct address *address, uint64_t key)
{
	socket->local = *address;
	socket->name_key = key;
	LIST_INSERT_HEAD(&names[key % BUCKETS], socket, in_names);
}

void name_release(struct socket *socket)
{
	if (socket->name_key)
		LIST_REMOVE(socket, in_names);
	socket->name_key = 0;
}

static bool same(const struct address *a, const struct address *b)
{
	return a->port == b->port && !memcmp(&a->host, &b->host, sizeof(a->host)) &&
	       a->path_size == b->path_size && !memcmp(a->path, b->path, a->path_size);
}

/* Returns whether a socket that is bound to `bound` gets what is sent to `to`, on the same key. */
static bool covers(const struct socket *socket, const struct address *bound,
		   const struct address *to)
{
	if (socket->family == AF_UNIX || !host_is_any(&bound->host))
		return same(bound, to);
	if (host_is_ipv4(&bound->host))
		return host_is_ipv4(&to->host);
	return !host_is_ipv4(&to->host) || !socket->options.values[OPTION_V6_ONLY];
}

static bool may_share(const struct socket *socket, const struct socket *other)
{
	const int *ours = socket->options.values, *theirs = other->options.values;

	if (socket->family == AF_UNIX)
		return socket->type != other->type;
	return (ours[OPTION_REUSE_PORT] && theirs[OPTION_REUSE_PORT]) ||
	       (ours[OPTION_REUSE_ADDRESS] && theirs[OPTION_REUSE_ADDRESS] && !other->is_listening);
}

bool name_is_taken(const struct socket *socket, const struct address *address)
{
	uint64_t key = key_of(socket, address);

	FOR_EACH_NAMED(other, key)
	{
		if (other != socket && !may_share(socket, other) &&
		    (covers(other, &other->local, address) ||
		     covers(socket, address, &other->local)))
			return true;
	}
	return false;
}

static bool key_is_used(uint64_t key)
{
	FOR_EACH_NAMED(other, key)
	return true;
	return false;
}

/* Chooses a port, or for a Unix socket an abstract name of five digits. */
static long bind_unused(struct socket *socket, struct address address)
{
	static unsigned tried;

	for (unsigned i = 0; i < PORT_COUNT; i++) {
		uint16_t port = (uint16_t)(FIRST_PORT + tried++ % PORT_COUNT);

		if (socket->family == AF_UNIX)
			address.path_size = (uint16_t)(1 + format(address.path + 1, UNIX_PATH_MAX,
								  "%u", (unsigned)port));
		else
			address.port = port;
		if (!key_is_used(key_of(socket, &address))) {
			enter(socket, &address, key_of(socket, &address));
			return 0;
		}
	}
	return -EADDRINUSE;
}

static long walk(struct lookup *lookup, const struct address *address, unsigned flags)
{
	char path[PATH_MAX];

	return path_walk(lookup, AT_FDCWD, memcpy(path, address->path, address->path_size), flags);
}

static long bind_path(struct socket *socket, const struct address *address)
{
	struct lookup lookup;
	long error = walk(&lookup, address, PATH_MAY_BE_NEW) ?: lookup_check_new(&lookup, S_IFSOCK);

	if (error)
		return error == -EEXIST ? -EADDRINUSE : error;
	struct node *node = node_create_owned(S_IFSOCK | EVERYTHING);

	lookup_link(&lookup, node);
	enter(socket, address, KEY_NODE | node->number);
	node_put(node);
	return 0;
}

long name_bind(struct socket *socket, const struct address *address)
{
	if (socket->family == AF_NETLINK) /* it reaches only the kernel, which has no news for it */
		return 0;
	if (socket->local.port || socket->local.path_size)
		return -EINVAL;
	if (address->path[0])
		return bind_path(socket, address);
	if (!host_is_any(&address->host) && !host_is_loopback(&address->host))
		return -EADDRNOTAVAIL;
	if (!address->port && !address->path_size)
		return bind_unused(socket, *address);
	if (name_is_taken(socket, address))
		return -EADDRINUSE;
	enter(socket, address, key_of(socket, address));
	return 0;
}

long name_ensure(struct socket *socket)
{
	return socket->family == AF_UNIX || socket->local.port ? 0
							       : bind_unused(socket, socket->local);
}

struct address name_as_seen(const struct socket *sender, const struct address *to)
{
	struct address seen = sender->local;

	if (sender->family != AF_UNIX && host_is_any(&seen.host))
		seen.host = host_loopback(&to->host);
	return seen;
}

/* Returns 0 if the receiver does not take this traffic, and more the more specific it is. */
static unsigned fit(const struct socket *receiver, const struct socket *sender,
		    const struct address *to)
{
	if (receiver->type != sender->type || !covers(receiver, &receiver->local, to) ||
	    (receiver->type != SOCK_DGRAM && !receiver->is_listening))
		return 0;
	if (!socket_is_udp(receiver) || !receiver->is_connected)
		return 1 + !host_is_any(&receiver->local.host);
	struct address from = name_as_seen(sender, to);

	return same(&from, &receiver->remote) ? 3 : 0;
}

/* Among sockets that share a port by SO_REUSEPORT, the sender's port decides. */
static struct socket *find_best(const struct socket *sender, const struct address *to)
{
	uint64_t key = key_of(sender, to);
	unsigned best = 0, count = 0;

	FOR_EACH_NAMED(other, key)
	{
		unsigned score = fit(other, sender, to);

		count = score > best ? 1 : count + (score == best);
		best = score > best ? score : best;
	}
	unsigned skip = best ? sender->local.port % count : 0;

	FOR_EACH_NAMED(other, key)
	{
		if (best && fit(other, sender, to) == best &&
		    (!other->options.values[OPTION_REUSE_PORT] || !skip--))
			return other;
	}
	return NULL;
}

static long find_path(struct socket **found, const struct socket *sender, const struct address *to)
{
	struct lookup lookup;
	long error = walk(&lookup, to, PATH_FOLLOW);

	if (error)
		return error;
	FOR_EACH_NAMED(other, KEY_NODE | lookup.node->number)
	{
		if (other->type != sender->type)
			return -EPROTOTYPE;
		*found = other;
		return other->type == SOCK_DGRAM || other->is_listening ? 0 : -ECONNREFUSED;
	}
	return -ECONNREFUSED;
}

long name_find(struct socket **found, const struct socket *sender, struct address *address)
{
	if (address->path[0])
		return find_path(found, sender, address);
	if (sender->family != AF_UNIX) {
		if (host_is_any(&address->host))
			address->host = host_loopback(&address->host);
		if (!host_is_loopback(&address->host) ||
		    (host_is_ipv4(&address->host) && sender->options.values[OPTION_V6_ONLY]))
			return -ENETUNREACH;
	}
	*found = find_best(sender, address);
	return *found ? 0 : -ECONNREFUSED;
}
