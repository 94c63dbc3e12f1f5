/* Connects to net:HOST[:PORT] or serial:DEVICE, and moves bytes within a deadline. */
#include "tools/bareprof/target/line.h"

#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "tools/bareprof/target/keys.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/values.h"

#define NET           "net:"
#define SERIAL        "serial:"
#define BITS_PER_BYTE 10 /* with the start bit and the stop bit */
#define POLL_MS       100
#define HELLO_SECONDS 2

static const char *host_of(const char *machine)
{
	const char *host = machine + strlen(NET);

	return intern_format("%.*s", (int)strcspn(host, ":"), host);
}

static uint64_t port_of(const char *machine)
{
	const char *colon = strchr(machine + strlen(NET), ':');

	return colon ? parse_number("--machine net:HOST:PORT", colon + 1, 1, UINT16_MAX)
		     : TARGET_DEFAULT_PORT;
}

static bool is_net(const char *machine)
{
	return !strncmp(machine, NET, strlen(NET));
}

bool names_target(const char *machine)
{
	if (!is_net(machine) && strncmp(machine, SERIAL, strlen(SERIAL)) != 0)
		return false;
	if (is_net(machine) ? !*host_of(machine) || !port_of(machine) : !machine[strlen(SERIAL)])
		usage_error("a target is net:HOST[:PORT] or serial:DEVICE, not '%s'", machine);
	return true;
}

static double deadline_for(const struct line *line, size_t size)
{
	double transfer = line->baud ? (double)(size * BITS_PER_BYTE) / line->baud : 0;

	return fmin(seconds_now() + line->patience + transfer, line->greeting_deadline);
}

static bool await(const struct line *line, short events, double deadline)
{
	while (!interrupt_signal() && seconds_now() < deadline) {
		if (line->tick)
			line->tick();
		if (poll(&(struct pollfd){.fd = line->port.file, .events = events}, 1, POLL_MS) > 0)
			return true;
	}
	errno = interrupt_signal() ? EINTR : ETIMEDOUT;
	return false;
}

static bool move(struct carrier *carrier, short direction, char *bytes, size_t size)
{
	const struct line *line = CONTAINER_OF(carrier, struct line, carrier);

	for (double deadline = deadline_for(line, size);
	     size && await(line, direction, deadline);) {
		ssize_t moved = direction == POLLIN ? read(line->port.file, bytes, size)
						    : write(line->port.file, bytes, size);

		if (!moved || (moved < 0 && errno != EAGAIN && errno != EINTR))
			return false;
		bytes += moved > 0 ? moved : 0;
		size -= moved > 0 ? (size_t)moved : 0;
	}
	return !size;
}

static bool line_read(struct carrier *carrier, void *bytes, size_t size)
{
	return move(carrier, POLLIN, bytes, size);
}

static bool line_write(struct carrier *carrier, const void *bytes, size_t size)
{
	return move(carrier, POLLOUT, (char *)bytes, size);
}

/* Returns 0, or the value for errno. */
static int connect_to(struct line *line, const struct addrinfo *address)
{
	int file = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), error = 0;

	line->port.file = file;
	if (file < 0 || setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
	    (connect(file, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS) ||
	    !await(line, POLLOUT, deadline_for(line, 0)) ||
	    getsockopt(file, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)}) != 0)
		return errno;
	return error;
}

static bool greet(struct line *line, struct welcome *welcome)
{
	uint8_t nonce[NONCE_SIZE];

	fill_randomly(nonce, sizeof(nonce));
	return tunnel_greet(&line->carrier, nonce, welcome);
}

static bool open_network(struct line *line, const char *machine, struct welcome *welcome)
{
	struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *address;
	int error = getaddrinfo(host_of(machine), intern_format("%u", (unsigned)port_of(machine)),
				&wanted, &address);

	if (error)
		fatal("cannot find %s: %s", machine, gai_strerror(error));
	error = connect_to(line, address);
	freeaddrinfo(address);
	if (error && !interrupt_signal())
		fatal("cannot reach %s: %s", machine, strerror(error));
	return greet(line, welcome);
}

/*
 * A serial line has no connections, so the target may still be listening to a host that has gone.
 * Then it takes a hello for a bad message, gives that host up, and answers the next.
 */
static bool open_serial(struct line *line, const char *machine, struct welcome *welcome)
{
	size_t zero_count = 1 + line->baud / BITS_PER_BYTE * WAKING_MS / 1000;
	bool is_answered = false;

	if (!port_open(&line->port, machine + strlen(SERIAL), line->baud))
		fatal("cannot open %s: %s", machine, strerror(errno));
	if (flock(line->port.file, LOCK_EX | LOCK_NB) != 0)
		fatal("another program is using %s", machine);
	void *zeros = allocate(zero_count, 1);

	line->patience = HELLO_SECONDS;
	do {
		errno = 0;
		is_answered = line_write(&line->carrier, zeros, zero_count) && greet(line, welcome);
		line->patience *= 2;
	} while (!is_answered && errno == ETIMEDOUT && seconds_now() < line->greeting_deadline);
	line->patience = LINE_PATIENCE_SECONDS;
	free(zeros);
	return is_answered;
}

bool line_open(struct line *line, struct tunnel *tunnel, const char *machine, uint32_t baud)
{
	struct welcome welcome;
	uint8_t key[KEY_SIZE];

	line->carrier = (struct carrier){line_read, line_write};
	line->port = (struct port){.file = -1};
	line->baud = is_net(machine) ? 0 : baud ?: TARGET_DEFAULT_BAUD;
	line->patience = LINE_PATIENCE_SECONDS;
	line->greeting_deadline = seconds_now() + LINE_PATIENCE_SECONDS;
	if (!(line->baud ? open_serial : open_network)(line, machine, &welcome)) {
		if (interrupt_signal())
			return false;
		fatal("%s does not answer: it is off, busy with a run, or no target of this "
		      "version",
		      machine);
	}
	line->greeting_deadline = INFINITY;
	key_load(machine, welcome.key_id, key);
	tunnel_join(tunnel, &line->carrier, key, &welcome);
	return true;
}

void line_close(struct line *line)
{
	port_close(&line->port);
}
