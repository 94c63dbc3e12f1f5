/* Pipes, socket pairs, eventfd, timerfd, and poll, select and epoll on them. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include "show.h"

static char buffer[300000];
static int ends[2];

static long events_of(int descriptor)
{
	struct pollfd item = {descriptor, POLLIN | POLLOUT, 0};

	return poll(&item, 1, 0) < 0 ? -1 : item.revents;
}

static long drain(int descriptor)
{
	long sum = 0;

	for (long size; (size = read(descriptor, buffer, 7001)) > 0;)
		for (long i = 0; i < size; i++)
			sum = (sum * 3 + buffer[i]) % 1000003;
	return sum;
}

static void pipes(void)
{
	int unread = 0;

	SHOW(pipe2(ends, O_NONBLOCK));
	SHOW(read(ends[0], buffer, 1));
	SHOW(events_of(ends[0]) * 100 + events_of(ends[1]));
	SHOW(write(ends[1], buffer, 100) + ioctl(ends[0], FIONREAD, &unread) + unread);
	SHOW(lseek(ends[0], 0, SEEK_SET));
	SHOW(close(ends[1]) ?: events_of(ends[0]));
	SHOW(read(ends[0], buffer, 200) + read(ends[0], buffer, 200));
	SHOW(events_of(999));
	for (size_t i = 0; i < sizeof(buffer); i++)
		buffer[i] = (char)(i % 101);
	SHOW(mkfifo("fifo", 0600));
	SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
	if (fork() == 0)
		_exit(write(open("fifo", O_WRONLY), buffer, sizeof(buffer)) != sizeof(buffer));
	SHOW(drain(open("fifo", O_RDONLY)));
	SHOW(status_of(-1));
}

static void selecting(void)
{
	struct timeval timeout = {0, 3000};
	fd_set set;

	SHOW(pipe(ends));
	FD_ZERO(&set);
	FD_SET(ends[0], &set);
	SHOW(select(ends[0] + 1, &set, NULL, NULL, &timeout) + FD_ISSET(ends[0], &set) +
	     timeout.tv_usec);
	if (fork() == 0)
		_exit(usleep(2000) + (int)write(ends[1], "x", 1));
	FD_SET(ends[0], &set);
	SHOW(select(ends[0] + 1, &set, NULL, NULL, NULL) + FD_ISSET(ends[0], &set));
	SHOW(status_of(-1));
}

static long watch(int set, int operation, int descriptor, unsigned events)
{
	return epoll_ctl(set, operation, descriptor, &(struct epoll_event){events, {.u64 = 5}});
}

static long next_event(int set)
{
	struct epoll_event event;
	long count = epoll_wait(set, &event, 1, 1);

	return count == 1 ? (long)event.data.u64 * 100 + event.events : count;
}

static void epolling(void)
{
	int set = epoll_create1(0), counter = eventfd(0, EFD_NONBLOCK);
	eventfd_t value = 0;

	SHOW(watch(set, EPOLL_CTL_ADD, open("waiting", O_RDONLY), EPOLLIN));
	SHOW(watch(set, EPOLL_CTL_MOD, counter, EPOLLIN));
	SHOW(watch(set, EPOLL_CTL_ADD, counter, EPOLLIN | EPOLLET) ?: next_event(set));
	SHOW(eventfd_write(counter, 2) ?: next_event(set));
	SHOW(next_event(set));
	SHOW(eventfd_write(counter, 3) ?: next_event(set));
	SHOW(watch(set, EPOLL_CTL_MOD, counter, EPOLLIN | EPOLLONESHOT) ?: next_event(set));
	SHOW(next_event(set));
	SHOW(watch(set, EPOLL_CTL_MOD, counter, EPOLLIN) ?: next_event(set) + next_event(set));
	SHOW(events_of(set));
	SHOW(eventfd_read(counter, &value) ?: (long)value);
	SHOW(eventfd_read(counter, &value));
	SHOW(eventfd_write(counter, 1) ?: close(counter) ?: next_event(set));
}

static void timing(void)
{
	int set = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
	struct itimerspec setting = {{0, 1000000}, {0, 1000000}};
	struct epoll_event event;
	uint64_t periods = 0;

	SHOW(events_of(timer));
	SHOW(timerfd_settime(timer, 0, &setting, NULL)
		     ?: watch(set, EPOLL_CTL_ADD, timer, EPOLLIN));
	SHOW(epoll_wait(set, &event, 1, -1));
	SHOW(usleep(5000) ?: read(timer, &periods, sizeof(periods)) * 10 + (periods >= 5));
	SHOW(timerfd_gettime(timer, &setting) ?: setting.it_interval.tv_nsec);
	SHOW(close(timer));
}

static void messages(int from, int to)
{
	char text[] = "abcde";
	struct iovec parts[] = {{text + 3, 2}, {text, 3}};
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

	SHOW(sendmsg(from, &message, 0));
	parts[0].iov_len = 1;
	message.msg_control = buffer;
	message.msg_controllen = 64;
	SHOW(recvmsg(to, &message, MSG_CMSG_CLOEXEC));
	SHOW(strcmp(text, "eabde"));
	SHOW(message.msg_controllen);
	SHOW(message.msg_flags);
	SHOW(recvmsg(to, &message, 0));
	SHOW(recvmsg(to, &message, MSG_DONTWAIT));
}

static void sockets(void)
{
	SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	SHOW(send(ends[0], "abc", 3, 0) + write(ends[1], "de", 2));
	SHOW(recv(ends[1], buffer, 9, 0) * 10 + read(ends[0], buffer, 9));
	SHOW(recv(ends[1], buffer, 9, MSG_DONTWAIT));
	messages(ends[0], ends[1]);
	SHOW(shutdown(ends[0], SHUT_WR) ?: events_of(ends[1]));
	SHOW(read(ends[1], buffer, 9));
	SHOW(close(ends[0]) ?: events_of(ends[1]));
	SHOW(send(ends[1], "x", 1, MSG_NOSIGNAL));
}

int main(void)
{
	pipes();
	selecting();
	epolling();
	timing();
	sockets();
	return 0;
}
