/* Sends QMP commands, and parses QEMU's answers and events, which are lines of JSON. */
#include "tools/bareprof/run/monitor.h"

#include <jansson.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/lib/array.h"

/* QEMU copies a command's "id" into its answer. */
#define NEGOTIATE "{\"execute\": \"qmp_capabilities\"}"
#define LIST_CPUS "{\"execute\": \"query-cpus-fast\", \"id\": \"ready\"}"
#define CONTINUE  "{\"execute\": \"cont\"}"
#define QUIT      "{\"execute\": \"quit\"}"
#define DUMP_REGISTERS                                                     \
	"{\"execute\": \"human-monitor-command\", \"id\": \"registers\", " \
	"\"arguments\": {\"command-line\": \"info registers -a\"}}"

/* This fails only if QEMU has ended, which the next read shows. */
static void execute(const struct monitor *monitor, const char *command)
{
	send(monitor->socket, command, strlen(command), MSG_NOSIGNAL);
}

struct monitor monitor_open(int socket)
{
	struct monitor monitor = {.socket = socket};

	execute(&monitor, NEGOTIATE LIST_CPUS);
	return monitor;
}

void monitor_start_guest(const struct monitor *monitor)
{
	execute(monitor, CONTINUE);
}

static bool field_is(const json_t *object, const char *key, const char *value)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text && strcmp(text, value) == 0;
}

/* The guest is only paused, so its CPUs are still as the reset found them. */
static void take_shutdown(struct monitor *monitor, const json_t *data)
{
	if (field_is(data, "reason", "host-signal"))
		monitor->cause = SHUTDOWN_SIGNAL;
	else if (field_is(data, "reason", "guest-reset"))
		monitor->cause = SHUTDOWN_RESET;
	else
		monitor->cause = SHUTDOWN_POWER_OFF;
	execute(monitor, monitor->cause == SHUTDOWN_RESET ? DUMP_REGISTERS : QUIT);
}

static void take_registers(struct monitor *monitor, const json_t *text)
{
	if (json_is_string(text) && !monitor->registers)
		monitor->registers = format_text("%s", json_string_value(text));
	execute(monitor, QUIT);
}

static void take_cpus(struct monitor *monitor, const json_t *cpus)
{
	for (size_t i = 0; i < json_array_size(cpus); i++) {
		const json_t *thread = json_object_get(json_array_get(cpus, i), "thread-id");

		arrput(monitor->cpu_threads, (pid_t)json_integer_value(thread));
	}
}

/* True if the line is the answer to LIST_CPUS. */
static bool take_line(struct monitor *monitor)
{
	json_t *message = json_loadb(monitor->unread, arrlenu(monitor->unread), 0, NULL);
	bool is_ready = field_is(message, "id", "ready");

	if (is_ready)
		take_cpus(monitor, json_object_get(message, "return"));
	else if (field_is(message, "event", "SHUTDOWN") && !monitor->cause)
		take_shutdown(monitor, json_object_get(message, "data"));
	else if (field_is(message, "id", "registers"))
		take_registers(monitor, json_object_get(message, "return"));
	json_decref(message);
	arrfree(monitor->unread);
	return is_ready;
}

bool monitor_read(struct monitor *monitor)
{
	char bytes[4096];
	ssize_t size = read(monitor->socket, bytes, sizeof(bytes));
	bool is_ready = false;

	if (size <= 0)
		monitor_close(monitor);
	for (ssize_t i = 0; i < size; i++) {
		arrput(monitor->unread, bytes[i]);
		if (bytes[i] == '\n')
			is_ready |= take_line(monitor);
	}
	return is_ready;
}

void monitor_close(struct monitor *monitor)
{
	if (monitor->socket >= 0)
		close(monitor->socket);
	monitor->socket = -1;
	arrfree(monitor->cpu_threads);
	arrfree(monitor->unread);
}
