/*
 * Tells the profiler the arguments of processes. Servers overwrite theirs with a title, such as
 * "nginx: worker process", so they are read from the process's memory, and again when it ends.
 */
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/profile/profile.h"

/* Joins the arguments with spaces. A title may run on past their end, up to its NUL. */
static void read_arguments(const struct vm *vm, char text[NOTE_MAX_ARGUMENTS])
{
	size_t length = 0;

	for (uint64_t at = vm->arguments; at < vm->strings_end && length < NOTE_MAX_ARGUMENTS - 1;
	     at++) {
		const char *byte = paging_find(vm->space.root, at);

		if (!byte || (!*byte && at + 1 >= vm->environment))
			break;
		text[length++] = (char)(*byte ?: ' ');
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
