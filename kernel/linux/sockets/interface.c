/* Describes the one network interface, lo, to programs that list them by netlink or by ioctl. */
#include "kernel/linux/sockets/socket.h"

#include <linux/rtnetlink.h>
#include <linux/sockios.h>

#define NAME         "lo"
#define INDEX        1
#define MTU          65536
#define FLAGS        0x49    /* IFF_UP, IFF_LOOPBACK and IFF_RUNNING */
#define LOWER_UP     0x10000 /* a flag that only netlink has room for */
#define HARDWARE     772     /* ARPHRD_LOOPBACK */
#define MAC_SIZE     6
#define QUEUE_LENGTH 1000
#define IPV4_PREFIX  8
#define IPV6_PREFIX  128

/* These two are Linux's, whose header for them needs the C library. */
struct ifreq {
	char name[16];
	union {
		struct sockaddr_in address;
		int number;
		short flags;
		char bytes[24];
	};
};

struct ifconf {
	int size;
	uint64_t requests;
};

/* One datagram of netlink messages. */
struct answer {
	_Alignas(struct nlmsghdr) char bytes[256];
	uint32_t size, sequence;
	struct nlmsghdr *last;
};

static void *append(struct answer *answer, const void *bytes, size_t size)
{
	void *place = memcpy(answer->bytes + answer->size, bytes, size);

	answer->size += NLMSG_ALIGN((uint32_t)size);
	return place;
}

static void add_message(struct answer *answer, uint16_t type, const void *body, size_t size)
{
	struct nlmsghdr header = {NLMSG_LENGTH((uint32_t)size), type,
				  type == NLMSG_ERROR ? 0 : NLM_F_MULTI, answer->sequence, 0};

	answer->last = append(answer, &header, sizeof(header));
	append(answer, body, size);
}

static void add_attribute(struct answer *answer, uint16_t type, const void *value, size_t size)
{
	append(answer, &(struct rtattr){(uint16_t)RTA_LENGTH(size), type}, sizeof(struct rtattr));
	append(answer, value, size);
	answer->last->nlmsg_len += (uint32_t)RTA_SPACE(size);
}

static void add_link(struct answer *answer)
{
	struct ifinfomsg link = {
		.ifi_type = HARDWARE, .ifi_index = INDEX, .ifi_flags = FLAGS | LOWER_UP};

	add_message(answer, RTM_NEWLINK, &link, sizeof(link));
	add_attribute(answer, IFLA_IFNAME, NAME, sizeof(NAME));
	add_attribute(answer, IFLA_MTU, &(uint32_t){MTU}, sizeof(uint32_t));
	add_attribute(answer, IFLA_TXQLEN, &(uint32_t){QUEUE_LENGTH}, sizeof(uint32_t));
	add_attribute(answer, IFLA_ADDRESS, (char[MAC_SIZE]){0}, MAC_SIZE);
}

static void add_ipv4_address(struct answer *answer, uint32_t number, const char *label)
{
	struct ifaddrmsg address = {AF_INET, IPV4_PREFIX, IFA_F_PERMANENT, RT_SCOPE_HOST, INDEX};
	uint32_t host = __builtin_bswap32(number);

	add_message(answer, RTM_NEWADDR, &address, sizeof(address));
	add_attribute(answer, IFA_ADDRESS, &host, sizeof(host));
	add_attribute(answer, IFA_LOCAL, &host, sizeof(host));
	add_attribute(answer, IFA_LABEL, label, strlen(label) + 1);
}

static void add_ipv6_address(struct answer *answer)
{
	struct ifaddrmsg address = {AF_INET6, IPV6_PREFIX, IFA_F_PERMANENT, RT_SCOPE_HOST, INDEX};
	struct in6_addr host = host_loopback(&(struct in6_addr){0});

	add_message(answer, RTM_NEWADDR, &address, sizeof(address));
	add_attribute(answer, IFA_ADDRESS, &host, sizeof(host));
}

/* With AI_ADDRCONFIG, glibc resolves names to IPv4 only if it finds an address besides 127.0.0.1.
 */
static void add_addresses(struct answer *answer, uint8_t family)
{
	if (family != AF_INET6) {
		add_ipv4_address(answer, INADDR_LOOPBACK, NAME);
		add_ipv4_address(answer, INADDR_LOOPBACK + 1, NAME ":1");
	}
	if (family != AF_INET)
		add_ipv6_address(answer);
}

/* As on Linux, the end of a list comes in a datagram of its own. */
static void deliver(struct socket *socket, struct answer *answer)
{
	struct transfer transfer = transfer_kernel(answer->bytes, answer->size, 0);

	if (packets_has_room(socket, socket))
		packets_put(socket, &(struct message){.transfer = &transfer}, &(struct address){0});
	else
		socket->error = ENOBUFS;
	*answer = (struct answer){.sequence = answer->sequence};
}

void interface_answer(struct socket *socket, struct transfer *transfer)
{
	struct {
		struct nlmsghdr header;
		uint8_t family;
	} request = {0};

	if (transfer_take(transfer, &request, sizeof(request)) < sizeof(request.header))
		return;
	struct answer answer = {.sequence = request.header.nlmsg_seq};
	uint16_t type = request.header.nlmsg_flags & NLM_F_DUMP ? request.header.nlmsg_type : 0;

	if (type == RTM_GETLINK)
		add_link(&answer);
	else if (type == RTM_GETADDR)
		add_addresses(&answer, request.family);
	if (answer.size) {
		deliver(socket, &answer);
		add_message(&answer, NLMSG_DONE, &(int){0}, sizeof(int));
	} else {
		add_message(&answer, NLMSG_ERROR, &(struct nlmsgerr){-EOPNOTSUPP, request.header},
			    sizeof(struct nlmsgerr));
	}
	deliver(socket, &answer);
}

static struct sockaddr_in ipv4_address(uint32_t host)
{
	return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {__builtin_bswap32(host)}};
}

/* Without a buffer, the program asks only for the size. */
static long list_interfaces(uint64_t address)
{
	struct ifreq only = {NAME, {.bytes = {0}}};
	struct ifconf list;

	if (copy_in(&list, address, sizeof(list)))
		return -EFAULT;
	only.address = ipv4_address(INADDR_LOOPBACK);
	list.size = !list.requests || list.size >= (int)sizeof(only) ? sizeof(only) : 0;
	return copy_out_optional(list.requests, &only, (size_t)list.size)
		       ?: copy_out(address, &list, sizeof(list));
}

static long describe(struct ifreq *about, unsigned request)
{
	bool exists = request == SIOCGIFNAME ? about->number == INDEX
					     : !strncmp(about->name, NAME, sizeof(NAME));

	*about = (struct ifreq){NAME, {.bytes = {0}}};
	switch (request) {
	case SIOCGIFNAME:
	case SIOCGIFINDEX:
		about->number = INDEX;
		break;
	case SIOCGIFFLAGS:
		about->flags = FLAGS;
		break;
	case SIOCGIFMTU:
		about->number = MTU;
		break;
	case SIOCGIFADDR:
		about->address = ipv4_address(INADDR_LOOPBACK);
		break;
	case SIOCGIFNETMASK:
		about->address = ipv4_address(IN_CLASSA_NET);
		break;
	case SIOCGIFHWADDR:
		about->address.sin_family = HARDWARE;
		break;
	default:
		return -ENOTTY;
	}
	return exists ? 0 : -ENODEV;
}

long interface_control(unsigned request, uint64_t address)
{
	struct ifreq about;

	if (request == SIOCGIFCONF)
		return list_interfaces(address);
	if (request < SIOCGIFNAME || request > SIOCGIFINDEX)
		return -ENOTTY;
	return copy_in(&about, address, sizeof(about)) ?: describe(&about, request) ?: copy_out(address, &about, sizeof(about));
}
