/* Files that are written whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/claims.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"

struct output {
	FILE *stream;
	const char *name; /* as the caller gave it */
	char *path;
	char *temporary; /* NULL if the path is written directly */
	pid_t owner;     /* a forked child must not remove its parent's files */
	LIST_ENTRY(output) link;
};

static LIST_HEAD(, output) outputs;
static bool run_has_failed;

static void remove_temporaries(void)
{
	struct output *output;

	LIST_FOREACH(output, &outputs, link)
		if (output->temporary && output->owner == getpid())
			unlink(output->temporary);
}

static void remove_and_die(int number)
{
	remove_temporaries();
	raise(number);
}

/* Removes temporary files at exit, and on fatal signals that the command does not handle. */
static void arrange_removal(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ};
	static bool arranged;
	struct sigaction old,
		action = {.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};

	if (arranged)
		return;
	arranged = true;
	atexit(remove_temporaries);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

static FILE *open_temporary(struct output *output)
{
	const char *name = basename(output->path);
	char *path = format_text("%.*s.bareprof-XXXXXX", (int)(name - output->path), output->path);
	struct stat old;
	mode_t mask = umask(0);

	umask(mask);
	arrange_removal();
	int file = mkostemp(path, O_CLOEXEC);
	if (file < 0) {
		free(path);
		return NULL;
	}
	output->temporary = path;
	fchmod(file,
	       stat(output->path, &old) == 0 ? old.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	return fdopen(file, "w+");
}

bool is_standard_output(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

FILE *output_open(const char *path)
{
	struct output *output = allocate(1, sizeof(*output));
	struct stat status;

	output->owner = getpid();
	output->name = intern_text(path ?: "-");
	LIST_INSERT_HEAD(&outputs, output, link);
	if (!path || is_standard_output(path)) {
		output->path = format_text("standard output");
		output->stream = stdout;
	} else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		output->path = format_text("%s", path);
		output->stream = fopen(path, "we");
	} else {
		claim_output(path);
		char *target = realpath(path, NULL);

		output->path = target ? target : format_text("%s", path);
		output->stream = open_temporary(output);
	}
	if (!output->stream)
		fatal("cannot write %s: %s", path, strerror(errno));
	return output->stream;
}

static struct output *find_output(const FILE *stream)
{
	struct output *output;

	LIST_FOREACH(output, &outputs, link)
		if (output->stream == stream)
			return output;
	abort();
}

static void forget(struct output *output)
{
	LIST_REMOVE(output, link);
	free(output->temporary);
	free(output->path);
	free(output);
}

static const char *old_path(const struct output *output)
{
	return intern_format("%s.old", output->path);
}

void output_claim_old(FILE *stream)
{
	const struct output *output = find_output(stream);

	if (output->temporary)
		claim_output(old_path(output));
}

void output_set_failed(bool failed)
{
	run_has_failed = failed;
}

const char *unused_path(const char *path, const char *suffix)
{
	struct stat status;

	for (unsigned number = 1;; number++) {
		const char *name = intern_owned(
			*suffix && number == 1 ? format_text("%s%s", path, suffix)
					       : format_text("%s%s.%u", path, suffix, number));

		if (lstat(name, &status) != 0)
			return name;
	}
}

static void divert(struct output *output, const char *name)
{
	free(output->path);
	output->path = format_text("%s", name);
	output->name = name;
}

void output_divert(FILE *stream, const char *path)
{
	struct output *output = find_output(stream);

	if (output->temporary)
		divert(output, intern_text(path));
}

static void install(struct output *output, const char *old)
{
	bool is_taken = access(output->path, F_OK) == 0;

	if (is_taken && run_has_failed) {
		const char *other = unused_path(output->name, ".failed");

		say("the run failed, so %s is left alone; the new one is %s", output->name, other);
		divert(output, other);
	} else if (is_taken && old && rename(output->path, old) != 0) {
		fatal("cannot keep %s as %s: %s", output->name, old, strerror(errno));
	}
	if (rename(output->temporary, output->path) != 0)
		fatal("cannot write %s: %s", output->path, strerror(errno));
}

const char *output_close(FILE *stream, bool keep_old)
{
	struct output *output = find_output(stream);

	if (fflush(stream) != 0 || ferror(stream) || (stream != stdout && fclose(stream) != 0))
		fatal("cannot write %s: %s", output->path, strerror(errno));
	if (output->temporary)
		install(output, keep_old ? old_path(output) : NULL);
	const char *name = output->name;

	forget(output);
	return name;
}

void output_discard(FILE *stream)
{
	struct output *output = find_output(stream);

	if (stream != stdout)
		fclose(stream);
	if (output->temporary)
		unlink(output->temporary);
	forget(output);
}
