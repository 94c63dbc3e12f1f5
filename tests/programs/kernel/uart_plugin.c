/*
 * A QEMU plugin that puts QEMU's own 16550 into memory at ADDRESS, with registers 1 << SHIFT bytes
 * apart, on the character device "cable". No PC machine or -device option has one there.
 */
#include "tools/vpmu/plugin/qemu.h"

#ifndef SHIFT
#define SHIFT 0
#endif
#define ADDRESS              0xfed40000
#define LITTLE_ENDIAN_DEVICE 2

struct notifier {
	void (*notify)(struct notifier *notifier, void *data);
	void *links[2];
};

void qemu_add_machine_init_done_notifier(struct notifier *notifier);
void *get_system_memory(void);
void *qemu_chr_find(const char *name);
void *serial_mm_init(void *memory, uint64_t address, int shift, void *irq, int fastest_baud,
		     void *chardev, int endianness);

QEMU_PLUGIN_DECLARE

static void add_uart(struct notifier *notifier, void *data)
{
	(void)notifier, (void)data;
	serial_mm_init(get_system_memory(), ADDRESS, SHIFT, NULL, 115200, qemu_chr_find("cable"),
		       LITTLE_ENDIAN_DEVICE);
}

int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc, char **argv)
{
	static struct notifier notifier = {.notify = add_uart};

	(void)id, (void)info, (void)argc, (void)argv;
	qemu_add_machine_init_done_notifier(&notifier);
	return 0;
}
