/* The constants and structures of sockets. Linux's exported headers leave many to the C library. */
#pragma once

#include "kernel/linux/abi.h"

#include <asm/socket.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/netlink.h>
#include <linux/un.h>

#define AF_UNSPEC  0
#define AF_UNIX    1
#define AF_INET    2
#define AF_INET6   10
#define AF_NETLINK 16

#define SOCK_STREAM    1
#define SOCK_DGRAM     2
#define SOCK_RAW       3
#define SOCK_SEQPACKET 5
#define SOCK_PACKET    10 /* the last type that Linux knows */

#define MSG_OOB          0x1
#define MSG_PEEK         0x2
#define MSG_CTRUNC       0x8
#define MSG_TRUNC        0x20
#define MSG_DONTWAIT     0x40
#define MSG_WAITALL      0x100
#define MSG_ERRQUEUE     0x2000
#define MSG_NOSIGNAL     0x4000
#define MSG_WAITFORONE   0x10000
#define MSG_FASTOPEN     0x20000000
#define MSG_CMSG_CLOEXEC 0x40000000

#define SHUT_RD   0
#define SHUT_WR   1
#define SHUT_RDWR 2

#define SCM_RIGHTS 1
#define SCM_MAX_FD 253
#define SOMAXCONN  4096

struct msghdr {
	uint64_t name;
	uint32_t name_size;
	uint64_t vector, count;
	uint64_t control, control_size;
	int flags;
};

struct mmsghdr {
	struct msghdr header;
	uint32_t size;
};

struct cmsghdr {
	uint64_t size; /* with this header, but without padding */
	int level, type;
};

struct linger {
	int is_on, seconds;
};

struct ucred {
	int pid;
	uint32_t user, group;
};
