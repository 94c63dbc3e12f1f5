/* Makes and removes the temporary folder, and starts programs in it. */
#include "tools/lib/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	if (!scratch) {
		const char *parent = getenv("TMPDIR");

		scratch =
			format_text("%s/bareprof-XXXXXX", parent && *parent ? parent : "/var/tmp");
		if (!mkdtemp(scratch))
			fatal("cannot make the folder %s: %s", scratch, strerror(errno));
		atexit(remove_scratch);
	}
	return intern_format("%s/%s", scratch, name);
}

/* Returns the program's wait status. */
static int run_logged(const char *const *arguments, int input, int log)
{
	const char *folder = scratch_path(".");
	int status = 0;
	pid_t pid = fork();

	if (pid == 0) {
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
		if (input >= 0)
			dup2(input, STDIN_FILENO);
		if (chdir(folder) == 0 && setenv("TMPDIR", ".", true) == 0)
			execvp(arguments[0], (char *const *)arguments);
		perror(arguments[0]);
		_exit(STATUS_NOT_FOUND);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		fatal("cannot run %s: %s", arguments[0], strerror(errno));
	if (interrupt_signal())
		exit(STATUS_SIGNALLED + interrupt_signal());
	return status;
}

static bool run(const char *const *arguments, int input, const char *packages, bool may_fail)
{
	int log = memory_file(), status = run_logged(arguments, input, log);
	char text[4096];

	if (status && (!may_fail || WEXITSTATUS(status) == STATUS_NOT_FOUND)) {
		ssize_t size = pread(log, text, sizeof(text), 0);

		fwrite(text, 1, size > 0 ? (size_t)size : 0, stderr);
		fatal("%s failed; on Debian it needs %s", arguments[0], packages);
	}
	close(log);
	return !status;
}

void scratch_run(const char *const *arguments, int input, const char *packages)
{
	run(arguments, input, packages, false);
}

bool scratch_try(const char *const *arguments, int input, const char *packages)
{
	return run(arguments, input, packages, true);
}
