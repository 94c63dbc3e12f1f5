/* Socket pairs: the bounds of packets, and the flags that change what is received. */
#include <poll.h>
#include <sys/socket.h>

#include "show.h"

static char buffer[300000];
static int ends[2];

static long put(const char *text)
{
	return write(ends[0], text, strlen(text));
}

static long get(size_t size, int flags)
{
	memset(buffer, 0, 100);
	return recv(ends[1], buffer, size, flags);
}

static long flags_of_next(size_t size)
{
	struct msghdr message = {.msg_iov = &(struct iovec){buffer, size}, .msg_iovlen = 1};

	return recvmsg(ends[1], &message, 0) < 0 ? -1 : message.msg_flags;
}

static void bounds(void)
{
	SHOW(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	SHOW(put("ab") + put("cde") + put("") + put("fghi") + put("jk") + put("lm") + put("no"));
	SHOW(read(ends[1], buffer, 99));
	SHOW(get(0, MSG_PEEK | MSG_TRUNC));
	SHOW(get(99, MSG_WAITALL | MSG_DONTWAIT));
	SHOW(get(99, MSG_DONTWAIT));
	SHOW(get(1, MSG_PEEK | MSG_DONTWAIT));
	SHOW(get(2, MSG_DONTWAIT));
	SHOW(strcmp(buffer, "fg"));
	SHOW(send(ends[0], map(PAGE, MAP_PRIVATE), 1, MSG_EOR) + close(ends[0]));
	SHOW(flags_of_next(1));
	SHOW(flags_of_next(2));
	SHOW(get(99, 0));
	SHOW(get(99, 0));
	SHOW(get(99, 0));
	SHOW(write(ends[1], "x", 1));
}

static void large_and_bad_packets(void)
{
	char *page = map(2 * PAGE, MAP_PRIVATE);
	long whole = 0;

	SHOW(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) ?: munmap(page + PAGE, PAGE));
	SHOW(send(ends[0], page, 2 * PAGE, 0));
	SHOW(get(99, MSG_DONTWAIT));
	SHOW(put("ab") + recv(ends[1], page + PAGE - 1, 2, 0));
	SHOW(send(ends[0], map(64 * MEGA, MAP_PRIVATE), 64 * MEGA, MSG_DONTWAIT));
	while (send(ends[0], buffer, 999, MSG_DONTWAIT) == 999)
		continue;
	SHOW(poll(&(struct pollfd){ends[0], POLLOUT, 0}, 1, 0));
	while (get(9999, MSG_DONTWAIT) == 999)
		continue;
	if (fork() == 0) {
		for (size_t i = 1; i <= 20; i++)
			send(ends[0], buffer, i * 5000, 0);
		_exit(0);
	}
	close(ends[0]);
	while (get(sizeof(buffer), 0) == (whole + 1) * 5000)
		whole++;
	SHOW(whole);
	SHOW(close(ends[1]) ?: status_of(-1));
}

static void stream(void)
{
	struct sockaddr name;
	socklen_t size = sizeof(name);

	SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	SHOW(get(9, MSG_PEEK | MSG_DONTWAIT));
	SHOW(put("ab") + put("cd"));
	SHOW(get(3, MSG_PEEK));
	SHOW(strcmp(buffer, "abc"));
	SHOW(recvfrom(ends[1], buffer, 1, 0, &name, &size));
	SHOW(size);
	SHOW(get(9, MSG_PEEK | MSG_WAITALL));
	SHOW(get(9, MSG_WAITALL | MSG_DONTWAIT));
	if (fork() == 0)
		_exit(put("e") + usleep(2000) + write(ends[0], buffer, sizeof(buffer)) < 0);
	close(ends[0]);
	SHOW(get(200000, MSG_WAITALL));
	SHOW(get(200000, MSG_WAITALL));
	SHOW(close(ends[1]) ?: status_of(-1));
}

int main(void)
{
	bounds();
	large_and_bad_packets();
	stream();
	return 0;
}
