/* The files of /dev. */
#include <linux/major.h>

#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"

static long null_read(struct file *file, struct transfer *transfer)
{
	(void)file;
	(void)transfer;
	return 0;
}

static long null_write(struct file *file, struct transfer *transfer)
{
	(void)file;
	transfer->done = transfer->left;
	return 0;
}

static long full_write(struct file *file, struct transfer *transfer)
{
	(void)file;
	(void)transfer;
	return -ENOSPC;
}

static long zero_read(struct file *file, struct transfer *transfer)
{
	(void)file;
	while (transfer->left)
		transfer_give(transfer, zero_page(), PAGE_SIZE);
	return 0;
}

long random_read(struct file *file, struct transfer *transfer)
{
	uint8_t bytes[256];

	(void)file;
	while (transfer->left) {
		random_fill(bytes, min_u64(transfer->left, sizeof(bytes)));
		transfer_give(transfer, bytes, sizeof(bytes));
	}
	return 0;
}

static long no_terminal(struct file *file)
{
	(void)file;
	return -ENXIO;
}

const struct file_operations zero_operations = {
	.read = zero_read, .write = null_write, .seekable = true};
static const struct file_operations null_operations = {
	.read = null_read, .write = null_write, .seekable = true};
static const struct file_operations full_operations = {
	.read = zero_read, .write = full_write, .seekable = true};
static const struct file_operations random_operations = {
	.read = random_read, .write = null_write, .seekable = true};
static const struct file_operations terminal_operations = {.open = no_terminal};

static const struct {
	const char *name;
	const struct file_operations *operations;
	uint8_t major, minor;
} devices[] = {
	{"null", &null_operations, MEM_MAJOR, 3},
	{"zero", &zero_operations, MEM_MAJOR, 5},
	{"full", &full_operations, MEM_MAJOR, 7},
	{"random", &random_operations, MEM_MAJOR, 8},
	{"urandom", &random_operations, MEM_MAJOR, 9},
	{"tty", &terminal_operations, TTYAUX_MAJOR, 0},
};

struct node *null_device(void)
{
	return folder_find(root_make_folder("/dev"), "null")->node;
}

void devices_start(void)
{
	struct node *folder = root_make_folder("/dev");

	folder->generated = true;
	for (size_t i = 0; i < COUNT_OF(devices); i++) {
		struct node *node =
			folder_adopt(folder, devices[i].name, node_create(S_IFCHR | READ_WRITE));

		node->operations = devices[i].operations;
		node->device = (uint64_t)devices[i].major << 8 | devices[i].minor;
	}
	folder_adopt(folder, "fd", node_create_link("/proc/self/fd"));
	folder_adopt(folder, "stdin", node_create_link("/proc/self/fd/0"));
	folder_adopt(folder, "stdout", node_create_link("/proc/self/fd/1"));
	folder_adopt(folder, "stderr", node_create_link("/proc/self/fd/2"));
}
