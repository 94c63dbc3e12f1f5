#pragma once

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Waits for room, also on a non-blocking file. Returns less than `size`, with errno, on failure. */
static inline size_t write_all(int file, const void *bytes, size_t size)
{
	struct pollfd room = {.fd = file, .events = POLLOUT};
	size_t done = 0;

	while (done < size) {
		ssize_t part = write(file, (const char *)bytes + done, size - done);

		if (part >= 0)
			done += (size_t)part;
		else if (errno == EAGAIN)
			poll(&room, 1, -1);
		else if (errno != EINTR)
			break;
	}
	return done;
}
