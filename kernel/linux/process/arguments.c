/*
 * Tells the profiler the arguments of processes. Servers overwrite theirs with a title, such as
 * "nginx: worker process", so they are read from the process's memory, and again when it ends.
 */
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/profile/profile.h"

static const struct plan *plan;

void arguments_set_plan(const struct plan *planned)
{
	plan = planned;
}

/* Joins the arguments with spaces, and gives NUL at their end. A title may run on up to its NUL. */
static char character_at(const struct vm *vm, uint64_t at)
{
	const char *byte = at < vm->strings_end ? paging_find(vm->space.root, at) : NULL;

	return (char)(!byte || (!*byte && at + 1 >= vm->environment) ? '\0' : *byte ?: ' ');
}

/* Returns the length of `value` if it stands at `at`, and otherwise 0. */
static size_t match(const struct vm *vm, uint64_t at, const char *value)
{
	size_t length = 0;

	while (value[length] && value[length] == character_at(vm, at + length))
		length++;
	return value[length] ? 0 : length;
}

/* Finds the run's variable with the longest value at `at`. HOME's default of "/" is no secret. */
static const char *variable_at(const struct vm *vm, uint64_t at, size_t *longest)
{
	const char *first = plan_at(plan, plan->environment), *found = NULL;

	*longest = 0;
	for (const char *next = first; next < first + plan->environment.size;
	     next += strlen(next) + 1) {
		const char *equals = strchr(next, '=');
		size_t length = equals && strcmp(equals, "=/") != 0 ? match(vm, at, equals + 1) : 0;

		if (length > *longest) {
			*longest = length;
			found = next;
		}
	}
	return found;
}

/* A variable's value may be a secret, and profiles are shared, so $NAME takes its place. */
static void read_arguments(const struct vm *vm, char text[NOTE_MAX_ARGUMENTS])
{
	size_t length = 0, size;

	for (uint64_t at = vm->arguments; character_at(vm, at) && length < NOTE_MAX_ARGUMENTS - 1;
	     at += size ?: 1) {
		const char *name = variable_at(vm, at, &size);

		text[length++] = (char)(name ? '$' : character_at(vm, at));
		while (name && *name != '=' && length < NOTE_MAX_ARGUMENTS - 1)
			text[length++] = *name++;
	}
	while (length && text[length - 1] == ' ')
		length--;
	text[length] = '\0';
}

void process_log_arguments(struct process *process)
{
	char text[NOTE_MAX_ARGUMENTS];

	profile_pause();
	read_arguments(process->vm, text);
	if (text_hash(text) != process->arguments_hash)
		profile_arguments((uint32_t)process->id, text);
	process->arguments_hash = text_hash(text);
	profile_resume();
}
