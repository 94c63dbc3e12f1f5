/* Lists the loopback interface in each way that programs do, and finds the machine's own name. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/ioctl.h>

#include "show.h"

static const char *text_of(const struct sockaddr *address)
{
	static char text[NI_MAXHOST];

	return getnameinfo(address, sizeof(struct sockaddr_in6), text, sizeof(text), NULL, 0,
			   NI_NUMERICHOST)
		       ? "none"
		       : text;
}

/* The host may have other interfaces, and may lack IPv6. */
static void by_netlink(int family)
{
	struct ifaddrs *list = NULL;

	SHOW(getifaddrs(&list));
	for (const struct ifaddrs *each = list; each; each = each->ifa_next) {
		if (strcmp(each->ifa_name, "lo") != 0 || each->ifa_addr->sa_family != family)
			continue;
		dprintf(STDOUT_FILENO, "flags %#x, %s", each->ifa_flags, text_of(each->ifa_addr));
		dprintf(STDOUT_FILENO, " in %s\n", text_of(each->ifa_netmask));
	}
	freeifaddrs(list);
}

static void by_ioctl(void)
{
	int any = socket(AF_INET, SOCK_DGRAM, 0);
	struct ifreq about = {0};
	struct ifconf list = {sizeof(about) - 1, {.ifcu_req = &about}};

	SHOW(ioctl(any, SIOCGIFCONF, &list) ?: list.ifc_len);
	list.ifc_len = sizeof(about);
	SHOW(ioctl(any, SIOCGIFCONF, &list) ?: list.ifc_len);
	dprintf(STDOUT_FILENO, "%s %s\n", about.ifr_name, text_of(&about.ifr_addr));
	SHOW(ioctl(any, SIOCGIFNETMASK, &about) ?: strcmp(text_of(&about.ifr_addr), "255.0.0.0"));
	SHOW(ioctl(any, SIOCGIFADDR, &about) ?: strcmp(text_of(&about.ifr_addr), "127.0.0.1"));
	SHOW(ioctl(any, SIOCGIFFLAGS, &about) ?: about.ifr_flags);
	SHOW(ioctl(any, SIOCGIFMTU, &about) ?: about.ifr_mtu);
	SHOW(ioctl(any, SIOCGIFHWADDR, &about) ?: about.ifr_hwaddr.sa_family);
	SHOW(ioctl(any, SIOCGIFMTU, NULL));
	SHOW(if_nametoindex("lo"));
	SHOW(if_nametoindex("low"));
	SHOW(strcmp(if_indextoname(1, about.ifr_name), "lo"));
	SHOW(if_indextoname(99999, about.ifr_name));
}

static void a_request_that_means_nothing(void)
{
	int route = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	struct {
		struct nlmsghdr header;
		struct nlmsgerr body;
	} message = {.header = {sizeof(message), UINT16_MAX, NLM_F_REQUEST, 7, 0}};

	SHOW(write(route, &message, sizeof(message)));
	SHOW(read(route, &message, sizeof(message)));
	SHOW(message.header.nlmsg_type == NLMSG_ERROR && message.header.nlmsg_seq == 7);
	SHOW(message.body.error);
	SHOW(listen(route, 1));
}

int main(int count, char **arguments)
{
	char name[NI_MAXHOST] = "";

	(void)arguments;
	if (count > 1) {
		by_netlink(AF_INET6);
		gethostname(name, sizeof(name));
		SHOW(gethostbyname(name) != NULL);
		return 0;
	}
	by_netlink(AF_INET);
	by_ioctl();
	a_request_that_means_nothing();
	return 0;
}
