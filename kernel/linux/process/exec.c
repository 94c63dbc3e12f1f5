/* The part of execve that can fail: reading the arguments and finding the executable. */
#include "kernel/core/format.h"
#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/files/host.h"
#include "kernel/linux/files/path.h"
#include "kernel/linux/process/launch.h"
#include "kernel/sched/run.h"

#define SCRIPT_LINE_SIZE 256
#define MAX_INTERPRETERS 4

static const struct plan *plan;

static long reserve(struct launch *launch, size_t more)
{
	if (more > MAX_STRINGS_SIZE - launch->size)
		return -E2BIG;
	if (launch->size + more <= launch->room)
		return 0;
	launch->room = min_u64(2 * (launch->size + more), MAX_STRINGS_SIZE);
	char *larger = memcpy(need(heap_alloc(launch->room)), launch->strings, launch->size);

	heap_free(launch->strings);
	launch->strings = larger;
	return 0;
}

static long add_string(struct launch *launch, uint64_t address)
{
	for (size_t guess = 256;; guess = 2 * (launch->room - launch->size)) {
		reserve(launch, min_u64(guess, MAX_STRINGS_SIZE - launch->size));
		long length = copy_string_in(launch->strings + launch->size, address,
					     launch->room - launch->size);

		if (length >= 0)
			launch->size += (size_t)length + 1;
		if (length != -ENAMETOOLONG || launch->room == MAX_STRINGS_SIZE)
			return length >= 0 ? 0 : length == -EFAULT ? -EFAULT : -E2BIG;
	}
}

static long add_strings(struct launch *launch, uint64_t list, unsigned *count)
{
	for (uint64_t address; list; list += sizeof(address), ++*count) {
		long error = copy_in(&address, list, sizeof(address));

		if (error || !address || (error = add_string(launch, address)))
			return error;
	}
	return 0;
}

static long prepend_argument(struct launch *launch, const char *text)
{
	size_t size = strlen(text) + 1;

	if (reserve(launch, size))
		return -E2BIG;
	memmove(launch->strings + size, launch->strings, launch->size);
	memcpy(launch->strings, text, size);
	launch->size += size;
	launch->argument_count++;
	return 0;
}

static void drop_first_argument(struct launch *launch)
{
	size_t size = strlen(launch->strings) + 1;

	launch->size -= size;
	launch->argument_count--;
	memmove(launch->strings, launch->strings + size, launch->size);
}

static long find_executable(struct node **node, const char *path)
{
	char buffer[PATH_MAX];
	struct lookup lookup;

	format(buffer, sizeof(buffer), "%s", path);
	long error = path_walk(&lookup, AT_FDCWD, buffer, PATH_FOLLOW);

	if (error)
		return error;
	*node = lookup.node;
	return S_ISREG(lookup.node->mode) && lookup.node->mode & EXECUTABLE ? host_load(*node)
									    : -EACCES;
}

static char *skip(char *text, bool blanks)
{
	while (*text && (*text == ' ' || *text == '\t') == blanks)
		text++;
	return text;
}

/* Splits a #! line into the interpreter's path, which it returns, and an optional argument. */
static char *split_script_line(char *line, char **argument)
{
	char *end = strchr(line, '\n') ?: line + strlen(line);

	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = '\0';
	char *interpreter = skip(line + strlen("#!"), true);

	end = skip(interpreter, false);
	*argument = skip(end, true);
	*end = '\0';
	return interpreter;
}

static long find_program(struct launch *launch, const char *path, unsigned interpreters)
{
	char line[SCRIPT_LINE_SIZE] = {0}, *argument;
	struct node *node;
	long error = interpreters > MAX_INTERPRETERS ? -ELOOP : find_executable(&node, path);

	if (error)
		return error;
	contents_load(node, 0, line, sizeof(line) - 1);
	if (line[0] != '#' || line[1] != '!')
		return elf_read(&launch->program, node);
	const char *interpreter = split_script_line(line, &argument);

	if (!*interpreter)
		return -ENOEXEC;
	drop_first_argument(launch);
	return prepend_argument(launch, path) ?: (*argument ? prepend_argument(launch, argument) : 0)
		       ?: prepend_argument(launch, interpreter) ?: find_program(launch, interpreter, interpreters + 1);
}

static long find_loader(struct launch *launch)
{
	const Elf64_Phdr *segment = elf_segment(&launch->program, PT_INTERP);
	char path[PATH_MAX];
	struct node *node;

	if (!segment)
		return 0;
	path[contents_load(launch->program.node, segment->p_offset, path,
			   min_u64(segment->p_filesz, PATH_MAX - 1))] = '\0';
	return find_executable(&node, path) ?: elf_read(&launch->loader, node) ? -ELIBBAD : 0;
}

/* Returns false if the process is ending for another reason. */
static bool end_other_threads(struct thread *thread)
{
	struct process *process = thread->process;

	if (process->ending || process->thread_count == 1)
		return !process->ending;
	process->ending = true;
	process->survivor = thread;
	process_interrupt(process);
	while (process->thread_count > 1 && process->survivor)
		task_sleep(TASK_FOREVER);
	process->ending = !process->survivor;
	process->survivor = NULL;
	return !process->ending;
}

static void replace_program(struct launch *launch)
{
	struct thread *thread = current_thread();
	const char *slash = strrchr(launch->path, '/');

	if (!end_other_threads(thread))
		return;
	thread_leave_memory();
	thread_take_process_id(thread);
	descriptors_close_on_exec();
	timers_remove(thread->process, false);
	signal_forget_handlers(thread->process);
	thread->signals.stack = (stack_t){0};
	thread->may_probe_rseq = true;
	format(thread->name, sizeof(thread->name), "%s", slash ? slash + 1 : launch->path);
	launch_enter(launch);
}

/* Executes the program unless `error` is set, and frees `launch` in either case. */
static long execute(struct launch *launch, long error)
{
	error = error ?: (launch->argument_count ? 0 : prepend_argument(launch, ""))
		      ?: find_program(launch, launch->path, 0) ?: find_loader(launch);
	if (!error) {
		struct node *loader = launch->loader.node ? node_get(launch->loader.node) : NULL;
		struct node *program = node_get(launch->program.node);

		replace_program(launch);
		node_put(program);
		node_put(loader);
	}
	heap_free(launch->strings);
	heap_free(launch);
	return error;
}

/* Rewrites a path relative to a descriptor as one under /dev/fd, which a script can open too. */
static long read_path(char path[PATH_MAX], int base, uint64_t address, int flags)
{
	long length = copy_string_in(path, address, PATH_MAX);
	char prefix[32];

	if (length < 0 || base == AT_FDCWD || path[0] == '/' ||
	    (!length && !(flags & AT_EMPTY_PATH)))
		return length < 0 ? length : 0;
	size_t size = format(prefix, sizeof(prefix), "/dev/fd/%d%s", base, length ? "/" : "");

	if (!descriptor_file(base))
		return -EBADF;
	if (size + (size_t)length >= PATH_MAX)
		return -ENAMETOOLONG;
	memmove(path + size, path, (size_t)length + 1);
	memcpy(path, prefix, size);
	return 0;
}

long sys_execveat(int base, uint64_t path, uint64_t arguments, uint64_t environment, int flags)
{
	struct launch *launch = NEW(struct launch);

	return execute(launch, read_path(launch->path, base, path, flags)
				       ?: add_strings(launch, arguments, &launch->argument_count)
				       ?: add_strings(launch, environment, &launch->environment_count));
}

static long add_planned(struct launch *launch, struct plan_span span, unsigned *count)
{
	const char *strings = plan_at(plan, span);

	if (reserve(launch, span.size))
		return -E2BIG;
	memcpy(launch->strings + launch->size, strings, span.size);
	launch->size += span.size;
	for (size_t i = 0; i < span.size; i++)
		*count += !strings[i];
	return 0;
}

void exec_set_plan(const struct plan *planned)
{
	plan = planned;
}

void exec_first(void)
{
	struct launch *launch = NEW(struct launch);

	credentials_start((struct owner){plan->user, plan->group});
	root_start(plan);
	current_process()->directory = node_get(root_make_folder(plan_at(plan, plan->directory)));
	stdio_start(plan);
	vdso_start(plan);
	format(launch->path, sizeof(launch->path), "%s",
	       (const char *)plan_at(plan, plan->program));
	long error = execute(launch, add_planned(launch, plan->arguments, &launch->argument_count)
					     ?: add_planned(launch, plan->environment,
							    &launch->environment_count));

	if (error)
		run_end(RUN_CANNOT_EXECUTE, (uint32_t)-error);
}
