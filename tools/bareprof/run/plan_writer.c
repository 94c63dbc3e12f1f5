/* Appends each part of the plan to a file, and then writes the header that locates them. */
#include "tools/bareprof/run/plan_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/linking.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/lib/array.h"
#include "tools/lib/binary.h"
#include "tools/lib/system.h"
#include "tools/unwind/compile.h"

#define WHAT "the run plan"

/* Emulated machines always start on 2030-01-01, so that their runs are repeatable. */
#define FIXED_WALL_CLOCK 1893456000

/* Gaps are holes in the file, and so read as zeros. */
struct writer {
	int file;
	uint64_t size;
	bool keeps_tables; /* for the plans of later boots */
};

static uint64_t begin(struct writer *writer, uint64_t alignment)
{
	writer->size = align_up(writer->size, alignment);
	lseek(writer->file, (off_t)writer->size, SEEK_SET);
	return writer->size;
}

static struct plan_span put(struct writer *writer, const void *bytes, size_t size)
{
	struct plan_span span = {begin(writer, 8), size};

	write_or_fail(writer->file, bytes, size, WHAT);
	writer->size += size;
	return span;
}

static struct plan_span put_string(struct writer *writer, const char *text)
{
	return put(writer, text, strlen(text) + 1);
}

static struct plan_span put_strings(struct writer *writer, char *const *strings, size_t count)
{
	struct plan_span span = {begin(writer, 8), 0};

	for (size_t i = 0; i < count; i++) {
		write_or_fail(writer->file, strings[i], strlen(strings[i]) + 1, WHAT);
		span.size += strlen(strings[i]) + 1;
	}
	writer->size += span.size;
	return span;
}

static struct plan_span put_pages(struct writer *writer, int from, off_t offset, uint64_t size,
				  const char *name)
{
	struct plan_span span = {.offset = begin(writer, PLAN_PAGE)};

	span.size = copy_bytes(writer->file, from, offset, size, name);
	writer->size += align_up(span.size, PLAN_PAGE);
	return span;
}

static struct plan_span put_unwind_table(struct writer *writer, Elf *elf, const char *path)
{
	static struct compiled {
		char *key;
		struct unwind_table *table;
		size_t size;
	} * kept;
	struct compiled compiled = {.key = (char *)path};

	if (!kept)
		sh_new_strdup(kept);
	if (shgeti(kept, path) >= 0)
		return put(writer, shgets(kept, path).table, shgets(kept, path).size);
	compiled.table = unwind_compile(elf, &compiled.size);
	struct plan_span span = put(writer, compiled.table, compiled.size);
	if (writer->keeps_tables)
		shputs(kept, compiled);
	else
		free(compiled.table);
	return span;
}

static struct plan_image put_image(struct writer *writer, const char *path)
{
	struct plan_image image = {0};
	Elf *elf = binary_open(path);

	if (elf && elf_is_loadable(elf)) {
		struct build_id id = binary_build_id(elf);

		image.host_path = put_string(writer, path);
		image.unwind = put_unwind_table(writer, elf, path);
		image.build_id_size = id.size;
		memcpy(image.build_id, id.bytes, id.size);
	}
	binary_close(elf);
	return image;
}

static struct plan_file put_file(struct writer *writer, const struct packed *packed)
{
	struct plan_file file = {.path = put_string(writer, packed->key),
				 .mode = packed->mode,
				 .modified = packed->modified};

	if (S_ISLNK(packed->mode)) {
		file.data = put_string(writer, packed->source);
	} else if (S_ISREG(packed->mode)) {
		int from = open_or_fail(packed->source, O_RDONLY);

		file.image = put_image(writer, packed->source);
		file.data = put_pages(writer, from, 0, packed->size, packed->source);
		close(from);
	}
	return file;
}

static struct plan_span put_files(struct writer *writer)
{
	struct plan_file *files = allocate(pack_count(), sizeof(*files));
	size_t count = 0;

	for (size_t i = 0; i < pack_count(); i++)
		if (!pack_is_left_out(pack_entry(i)))
			files[count++] = put_file(writer, pack_entry(i));
	struct plan_span span = put(writer, files, count * sizeof(*files));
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
			      .size = PACK_LIMIT};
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
		arrput(about, format_text("clock=instructions"));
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
	plan->files = put_files(writer);
	plan->input_kind = input->kind;
	plan->input = put_pages(writer, input->file, input->offset, input->size, "standard input");
}

uint64_t plan_write(int file, const struct invocation *run, const struct input *input)
{
	struct plan plan = run->plan;
	struct writer writer = {file, sizeof(plan), run->auto_files};

	plan.magic = PLAN_MAGIC;
	plan.version = PLAN_VERSION;
	plan.recorded_at = time(NULL);
	plan.wall_clock = plan.flags & PLAN_EMULATED ? FIXED_WALL_CLOCK : plan.recorded_at;
	plan.about = put_about(&writer, run, &plan);
	plan.events = put(&writer, run->events, run->event_count * sizeof(*run->events));
	plan.details = put(&writer, run->details, run->details_size);
	put_own_parts(&writer, &plan);
	if (plan_runs_program(&plan))
		put_program(&writer, run, input, &plan);
	plan.size = align_up(writer.size, PLAN_PAGE);
	if (plan.size >= 2 * GIB)
		fatal("with their unwind tables, the run's files pass the limit of 2 GiB");
	if (ftruncate(file, (off_t)plan.size) != 0 ||
	    pwrite(file, &plan, sizeof(plan), 0) != sizeof(plan))
		fatal("cannot write " WHAT ": %s", strerror(errno));
	return plan.size;
}
