#include "kernel/linux/files/generated.h"

void append(struct node *into, const char *text, size_t size)
{
	struct transfer transfer = transfer_kernel(text, size, into->size);

	contents_write(into, &transfer);
}

void generator_attach(const struct generator *generator, struct node *node)
{
	node->generate = generator->generate;
	if (generator->operations) {
		node->operations = generator->operations;
		node->mode |= S_IWUSR;
	}
}

long generated_open(const struct node *node, int flags)
{
	if (!proc_thread(node))
		return -ESRCH;
	struct node *snapshot = node_create(node->mode);

	snapshot->operations = node->operations;
	snapshot->subject = node->subject;
	snapshot->subject_is_thread = node->subject_is_thread;
	node->generate(snapshot);
	return descriptor_open(snapshot, flags);
}
