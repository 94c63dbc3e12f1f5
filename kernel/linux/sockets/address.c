/* The addresses of sockets, and their conversion from and to the program's struct sockaddr. */
#include "kernel/linux/sockets/socket.h"

#define PATH_OFFSET     offsetof(struct sockaddr_un, sun_path)
#define IPV4_AT         3 /* the word of an IPv4-mapped address that holds the IPv4 address */
#define SHORT_IPV6_SIZE offsetof(struct sockaddr_in6, sin6_scope_id)

union sockaddr_any {
	uint16_t family;
	struct sockaddr_un local;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	char storage[sizeof(struct __kernel_sockaddr_storage)];
};

static const struct in6_addr ipv6_any, ipv6_loopback = {.s6_addr = {[15] = 1}};

struct in6_addr host_from_ipv4(uint32_t host)
{
	return (struct in6_addr){
		.s6_addr32 = {0, 0, __builtin_bswap32(UINT16_MAX), __builtin_bswap32(host)}};
}

bool host_is_ipv4(const struct in6_addr *host)
{
	struct in6_addr any = host_from_ipv4(INADDR_ANY);

	return !memcmp(host, &any, IPV4_AT * sizeof(uint32_t));
}

bool host_is_any(const struct in6_addr *host)
{
	return host_is_ipv4(host) ? !host->s6_addr32[IPV4_AT]
				  : !memcmp(host, &ipv6_any, sizeof(*host));
}

bool host_is_loopback(const struct in6_addr *host)
{
	return host_is_ipv4(host) ? host->s6_addr[IPV4_AT * sizeof(uint32_t)] == IN_LOOPBACKNET
				  : !memcmp(host, &ipv6_loopback, sizeof(*host));
}

struct in6_addr host_loopback(const struct in6_addr *host)
{
	return host_is_ipv4(host) ? host_from_ipv4(INADDR_LOOPBACK) : ipv6_loopback;
}

static long unix_in(struct address *address, const union sockaddr_any *given, uint32_t size)
{
	if (given->family != AF_UNIX || size > sizeof(given->local))
		return -EINVAL;
	address->path_size = (uint16_t)(size - PATH_OFFSET);
	memcpy(address->path, given->local.sun_path, address->path_size);
	if (address->path[0])
		address->path_size = (uint16_t)(strlen(address->path) + 1);
	return 0;
}

static long internet_in(struct address *address, const struct socket *socket,
			const union sockaddr_any *given, uint32_t size)
{
	bool is_ipv4 = socket->family == AF_INET;

	if (size < (is_ipv4 ? sizeof(given->ipv4) : SHORT_IPV6_SIZE))
		return -EINVAL;
	if (given->family != socket->family)
		return -EAFNOSUPPORT;
	address->port = __builtin_bswap16(given->ipv4.sin_port);
	address->host = is_ipv4 ? host_from_ipv4(__builtin_bswap32(given->ipv4.sin_addr.s_addr))
				: given->ipv6.sin6_addr;
	return 0;
}

long address_in(struct address *address, const struct socket *socket, uint64_t from, uint32_t size)
{
	union sockaddr_any given;

	if (size < sizeof(given.family) || size > sizeof(given))
		return -EINVAL;
	if (copy_in(&given, from, size))
		return -EFAULT;
	*address = (struct address){0};
	if (socket->family == AF_NETLINK)
		return given.family == AF_NETLINK && size >= sizeof(struct sockaddr_nl) ? 0
											: -EINVAL;
	return socket->family == AF_UNIX ? unix_in(address, &given, size)
					 : internet_in(address, socket, &given, size);
}

/* Returns the size of the result. */
static size_t convert(union sockaddr_any *result, const struct address *address, int family)
{
	memset(result, 0, sizeof(*result));
	result->family = (uint16_t)family;
	if (family == AF_NETLINK)
		return sizeof(struct sockaddr_nl);
	if (family == AF_UNIX) {
		memcpy(result->storage + PATH_OFFSET, address->path, address->path_size);
		return PATH_OFFSET + address->path_size;
	}
	result->ipv4.sin_port = __builtin_bswap16(address->port);
	if (family == AF_INET) {
		result->ipv4.sin_addr.s_addr = address->host.s6_addr32[IPV4_AT];
		return sizeof(result->ipv4);
	}
	result->ipv6.sin6_addr = address->host;
	return sizeof(result->ipv6);
}

long address_out(const struct address *address, int family, uint64_t to, uint32_t *size)
{
	union sockaddr_any result;
	uint32_t room = *size;

	if ((int)room < 0)
		return -EINVAL;
	*size = address ? (uint32_t)convert(&result, address, family) : 0;
	return room && *size ? copy_out(to, &result, min_u64(room, *size)) : 0;
}

long address_out_sized(const struct address *address, int family, uint64_t to, uint64_t size_at)
{
	uint32_t size;
	long error = copy_in(&size, size_at, sizeof(size));

	return error ?: address_out(address, family, to, &size) ?: copy_out(size_at, &size, sizeof(size));
}
