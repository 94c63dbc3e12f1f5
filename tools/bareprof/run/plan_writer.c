/* Appends each part of the plan to a file, and then writes the header that locates them. */
#include "tools/bareprof/run/plan_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/vpmu.h"
#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/pack/writer.h"
#include "tools/bareprof/run/machine.h"
#include "tools/lib/array.h"
#include "tools/lib/system.h"

#define MAX_VDSO_SIZE MIB

/* Emulated machines always start on 2030-01-01, so that their runs are repeatable. */
#define FIXED_WALL_CLOCK 1893456000

static struct plan_file put_file(struct writer *writer, const struct packed *packed)
{
	struct plan_file file = {.path = put_string(writer, packed->key),
				 .mode = packed->mode,
				 .modified = packed->modified.tv_sec};

	if (S_ISLNK(packed->mode)) {
		file.data = put_string(writer, packed->source);
	} else if (packed->is_unread) {
		file.unread_size = packed->size;
	} else if (S_ISREG(packed->mode)) {
		int from = open_or_fail(packed->source, O_RDONLY);

		file.image = put_image(writer, packed->source);
		file.data = put_pages(writer, from, 0, packed->size, packed->source);
		close(from);
	}
	return file;
}

/* Another name of a file shares the contents of the first. */
static struct plan_file put_link(struct writer *writer, const struct packed *packed,
				 const struct plan_file *files, uint32_t first_name)
{
	struct plan_file file = files[first_name - 1];

	file.path = put_string(writer, packed->key);
	file.first_name = first_name;
	return file;
}

static struct plan_span put_files(struct writer *writer)
{
	struct plan_file *files = allocate(pack_count(), sizeof(*files));
	struct file_numbers *first_names = NULL;
	uint32_t count = 0;

	for (size_t i = 0; i < pack_count(); i++) {
		const struct packed *packed = pack_entry(i);
		uint32_t first_name =
			packed->name_count > 1 ? hmget(first_names, packed->identity) : 0;

		if (pack_is_left_out(packed) && !packed->is_unread)
			continue;
		files[count++] = first_name ? put_link(writer, packed, files, first_name)
					    : put_file(writer, packed);
		if (!first_name && packed->name_count > 1)
			hmput(first_names, packed->identity, count);
	}
	struct plan_span span = put_bytes(writer, files, count * sizeof(*files));
	hmfree(first_names);
	free(files);
	return span;
}

static void put_own_parts(struct writer *writer, struct plan *plan)
{
	char *kernel = part_path("kernel.elf");

	plan->kernel = put_image(writer, kernel);
	free(kernel);
	if (!plan_runs_program(plan))
		return;
	struct packed vdso = {.key = (char[]){"[vdso]"},
			      .source = part_path("vdso.so"),
			      .mode = S_IFREG | S_IRUSR | S_IXUSR,
			      .size = MAX_VDSO_SIZE};
	plan->vdso = put_file(writer, &vdso);
	free(vdso.source);
}

static size_t count_arguments(char *const *arguments)
{
	size_t count = 0;

	while (arguments[count])
		count++;
	return count;
}

/* A variable's value may be a secret, and profiles are shared, so only its name is logged. */
static char **describe_program(char **about, const struct invocation *run, const struct plan *plan)
{
	char **environment = environment_list();

	for (char **argument = run->arguments; *argument; argument++)
		arrput(about, format_text("arg=%s", *argument));
	ARRAY_FOREACH(variable, environment)
		arrput(about, format_text("env=%.*s", (int)strcspn(*variable, "="), *variable));
	arrput(about, format_text("directory=%s", pack_directory()));
	arrput(about, format_text("wall_clock=%" PRId64, plan->wall_clock));
	return about;
}

static struct plan_span put_about(struct writer *writer, const struct invocation *run,
				  const struct plan *plan)
{
	static const char *const commands[] = {[PLAN_RECORD] = "record",
					       [PLAN_STAT] = "stat",
					       [PLAN_COVER] = "cover",
					       [PLAN_SELFTEST] = "selftest",
					       [PLAN_LIST] = "list"};
	char **about = NULL;

	arrput(about, format_text("version=%s", BAREPROF_VERSION));
	arrput(about, format_text("command=%s", commands[plan->command]));
	arrput(about, format_text("machine=%s", run->machine.name));
	if (plan->flags & PLAN_EMULATED)
		arrput(about,
		       format_text("clock=%s",
				   machine_is_modelled(&run->machine) ? "cycles" : "instructions"));
	if (machine_is_modelled(&run->machine))
		arrput(about, format_text("core_version=%s", VPMU_CORE_VERSION));
	if (plan->cpus)
		arrput(about, format_text("cpus=%u", plan->cpus));
	if (run->machine.memory)
		arrput(about, format_text("memory=%" PRIu64, run->machine.memory));
	arrput(about, format_text("seed=%" PRIu64, plan->seed));
	if (plan_runs_program(plan))
		about = describe_program(about, run, plan);
	struct plan_span span = put_strings(writer, about, arrlenu(about));
	ARRAY_FOREACH(text, about)
		free(*text);
	arrfree(about);
	return span;
}

static void put_program(struct writer *writer, const struct invocation *run,
			const struct input *input, struct plan *plan)
{
	plan->program = put_string(writer, run->program);
	plan->arguments = put_strings(writer, run->arguments, count_arguments(run->arguments));
	plan->environment = put_strings(writer, environment_list(), arrlenu(environment_list()));
	plan->directory = put_string(writer, pack_directory());
	plan->input_kind = input->kind;
	if (plan->flags & PLAN_SERVED)
		return;
	plan->files = put_files(writer);
	plan->input = put_pages(writer, input->file, input->offset, input->size, "standard input");
}

uint64_t plan_write(int file, const struct invocation *run, const struct input *input)
{
	struct plan plan = run->plan;
	struct writer writer = {file, sizeof(plan), PACK_LIMIT};

	plan.magic = PLAN_MAGIC;
	plan.version = PLAN_VERSION;
	plan.wall_clock = plan.flags & PLAN_EMULATED ? FIXED_WALL_CLOCK : time(NULL);
	plan.about = put_about(&writer, run, &plan);
	plan.events = put_bytes(&writer, run->events, run->event_count * sizeof(*run->events));
	plan.details = put_bytes(&writer, run->details, run->details_size);
	put_own_parts(&writer, &plan);
	if (plan_runs_program(&plan))
		put_program(&writer, run, input, &plan);
	plan.size = align_up(writer.size, PLAN_PAGE);
	if (ftruncate(file, (off_t)plan.size) != 0 ||
	    pwrite(file, &plan, sizeof(plan), 0) != sizeof(plan))
		fatal("cannot write the run plan: %s", strerror(errno));
	return plan.size;
}
