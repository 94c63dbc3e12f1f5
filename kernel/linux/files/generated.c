/* Files whose text the kernel generates when they are read. */
#include "kernel/linux/files/generated.h"

void append(struct node *into, const char *text, size_t size)
{
	struct transfer transfer = transfer_kernel(text, size, into->size);

	contents_write(into, &transfer);
}

long generated_read(struct file *file, struct transfer *transfer)
{
	struct node *node = file->node;

	if (transfer->offset == 0 || !node->written) {
		if (!proc_thread(node))
			return -ESRCH;
		contents_resize(node, 0);
		if (node->generator->generate)
			node->generator->generate(node);
		else
			APPEND(node, "%s", node->generator->text);
	}
	contents_read(node, transfer);
	return 0;
}

const struct file_operations generated_operations = {.read = generated_read, .seekable = true};

void generator_attach(const struct generator *generator, struct node *node)
{
	node->generator = generator;
	node->operations = generator->operations ?: &generated_operations;
	if (node->operations->write)
		node->mode |= S_IWUSR;
}

long generated_open(const struct node *node, int flags)
{
	if (!proc_thread(node))
		return -ESRCH;
	struct node *snapshot = node_create(node->mode);

	snapshot->generated = true;
	generator_attach(node->generator, snapshot);
	snapshot->subject = node->subject;
	snapshot->subject_is_thread = node->subject_is_thread;
	return descriptor_open(snapshot, flags);
}
