/* Starts QEMU on pipes, relays its messages, and explains an early exit. */
#include "tools/bareprof/run/qemu.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/lib/array.h"

#define PIPE_SIZE ((int)(256 * KIB))

static void make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC) != 0)
		fatal("cannot make a pipe: %s", strerror(errno));
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
}

static _Noreturn void become_qemu(const struct qemu_command *command, pid_t parent,
				  const int streams[3], int monitor)
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent) /* it died before the line above */
		_exit(STATUS_FAILED);
	for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
		dup2(streams[i], i);
	dup2(STDOUT_FILENO, command->output_copy);
	dup2(monitor, command->monitor);
	ARRAY_FOREACH(file, command->files)
		fcntl(*file, F_SETFD, 0);
	execvp(command->words[0], command->words);
	say("cannot run %s: %s; on Debian it is in the package qemu-system-x86", command->words[0],
	    strerror(errno));
	_exit(STATUS_NOT_FOUND);
}

struct qemu qemu_start(const struct qemu_command *command)
{
	int requests[2], stream[2], messages[2], monitor[2];
	pid_t parent = getpid();
	struct pinning pinning =
		command->cores ? pin_claim_cores(command->cores) : (struct pinning){0};

	make_pipe(requests);
	make_pipe(stream);
	make_pipe(messages);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, monitor) != 0)
		fatal("cannot make a socket for QEMU's monitor: %s", strerror(errno));
	pid_t pid = fork();
	if (pid < 0)
		fatal("cannot start QEMU: %s", strerror(errno));
	if (pid == 0)
		become_qemu(command, parent, (int[]){requests[0], stream[1], messages[1]},
			    monitor[1]);
	close(monitor[1]);
	close(requests[0]);
	close(messages[1]);
	fcntl(requests[1], F_SETFL, O_NONBLOCK);
	return (struct qemu){.pid = pid,
			     .from = stream[0],
			     .to = requests[1],
			     .messages = messages[0],
			     .its_output = stream[1],
			     .pinning = pinning,
			     .monitor = monitor_open(monitor[0])};
}

/*
 * QEMU makes its output non-blocking at start-up, so its UART drops or delays bytes when the pipe
 * is full. Clearing O_NONBLOCK makes a slow reader stop the guest's clock instead. The guest starts
 * only after this, so it never sees the flag.
 */
static void release_output(struct qemu *qemu)
{
	if (qemu->its_output < 0)
		return;
	fcntl(qemu->its_output, F_SETFL, 0);
	close(qemu->its_output);
	qemu->its_output = -1;
}

/* A wrapper may have put QEMU in a PID namespace, where the same numbers mean other threads. */
static void pin_cpus(const struct qemu *qemu)
{
	const pid_t *threads = qemu->monitor.cpu_threads;

	for (size_t i = 0; i < arrlenu(threads); i++)
		if (getpgid(threads[i]) == qemu->pid)
			pin_thread(&qemu->pinning, i, threads[i]);
}

void qemu_serve_monitor(struct qemu *qemu)
{
	if (!monitor_read(&qemu->monitor))
		return;
	release_output(qemu);
	pin_cpus(qemu);
	monitor_start_guest(&qemu->monitor);
}

size_t qemu_read(struct qemu *qemu, void *bytes, size_t size)
{
	qemu->has_written = true;
	ssize_t count = read(qemu->from, bytes, size);
	return count < 0 ? 0 : (size_t)count;
}

void qemu_send(const struct qemu *qemu, const void *bytes, size_t size)
{
	if (write(qemu->to, bytes, size) < 0 && errno != EPIPE && errno != EAGAIN)
		say("cannot write to QEMU: %s", strerror(errno));
}

/* When KVM cannot go on, QEMU says so and pauses the guest for a debugger, but does not exit. */
bool qemu_relay(struct qemu *qemu)
{
	char text[4096];
	ssize_t size = read(qemu->messages, text, sizeof(text) - 1);

	if (size <= 0) { /* QEMU has ended, so `from` must reach its end too */
		release_output(qemu);
		close(qemu->messages);
		qemu->messages = -1;
		return true;
	}
	text[size] = '\0';
	fputs(text, stderr);
	return !strstr(text, "KVM internal error") && !strstr(text, "KVM: entry failed") &&
	       !strstr(text, "error: kvm run failed");
}

/* False once QEMU has closed its standard error and its monitor, or has been silent too long. */
static bool await_exit(struct qemu *qemu, int seconds)
{
	struct pollfd waits[] = {
		{.fd = qemu->messages, .events = POLLIN},
		{.fd = qemu->monitor.socket, .events = POLLIN},
	};

	if ((waits[0].fd < 0 && waits[1].fd < 0) ||
	    poll(waits, COUNT_OF(waits), seconds * 1000) <= 0)
		return false;
	if (waits[0].revents)
		qemu_relay(qemu);
	if (waits[1].revents)
		monitor_read(&qemu->monitor);
	return true;
}

void qemu_finish(struct qemu *qemu, int seconds)
{
	release_output(qemu);
	while (await_exit(qemu, seconds))
		continue;
	kill(-qemu->pid, SIGKILL); /* the group, for the sake of a wrapper script */
	kill(qemu->pid, SIGKILL);
	waitpid(qemu->pid, &qemu->status, 0);
	if (qemu->messages >= 0)
		close(qemu->messages);
	close(qemu->from);
	close(qemu->to);
	monitor_close(&qemu->monitor);
	pin_release(&qemu->pinning);
}

/* After each CPU's EFER come its floating-point and vector registers, which explain no fault. */
static void show_registers(char *text)
{
	bool is_shown = true;

	for (char *line; (line = strsep(&text, "\r\n"));) {
		is_shown |= strncmp(line, "CPU#", strlen("CPU#")) == 0;
		if (is_shown && *line)
			fprintf(stderr, "  %s\n", line);
		is_shown &= strncmp(line, "EFER=", strlen("EFER=")) != 0;
	}
}

static void explain_reset(char *registers)
{
	say("the machine reset before the run ended, as it does after a triple fault");
	if (!registers)
		return;
	say("the last state of each CPU:");
	show_registers(registers);
}

void qemu_explain_end(const struct qemu *qemu)
{
	int status = qemu->status;

	if (qemu->monitor.cause == SHUTDOWN_RESET)
		explain_reset(qemu->monitor.registers);
	else if (qemu->monitor.cause == SHUTDOWN_SIGNAL)
		say("QEMU was stopped by a signal from another process before the run ended");
	else if (qemu->monitor.cause == SHUTDOWN_POWER_OFF)
		say("the machine was switched off before the run ended");
	else if (WIFSIGNALED(status))
		say("QEMU was killed by signal %d before the run ended%s", WTERMSIG(status),
		    WTERMSIG(status) == SIGKILL ? "; the host may be short of memory" : "");
	else if (WEXITSTATUS(status) != STATUS_NOT_FOUND)
		say("QEMU exited with status %d before the run ended", WEXITSTATUS(status));
}

void qemu_free(struct qemu *qemu)
{
	free(qemu->monitor.registers);
}
