/*
 * A QEMU plugin that gives CPUs on the instruction clock short time slices. Without it, QEMU 7.2
 * runs the first until it halts or pauses, so a thread that polls for another waits for ever.
 */
#include "tools/vpmu/plugin/qemu.h"

#define TIME_SLICE_INSTRUCTIONS 100000

QEMU_PLUGIN_DECLARE

/* QEMU exports these. If all CPUs share a thread, a kick switches it to the next CPU. */
extern __attribute__((weak)) void *qemu_get_cpu(int index);
extern __attribute__((weak)) void qemu_cpu_kick(void *cpu);

static intptr_t left = TIME_SLICE_INSTRUCTIONS;

static void on_block(unsigned cpu_index, void *instructions)
{
	(void)cpu_index;
	left -= (intptr_t)instructions;
	if (left > 0)
		return;
	left = TIME_SLICE_INSTRUCTIONS;
	qemu_cpu_kick(qemu_get_cpu(0));
}

static void on_translate(qemu_plugin_id_t id, struct qemu_plugin_tb *tb)
{
	(void)id;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS,
					     (void *)qemu_plugin_tb_n_insns(tb));
}

int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc, char **argv)
{
	(void)info;
	(void)argc;
	(void)argv;
	if (qemu_get_cpu && qemu_cpu_kick)
		qemu_on_translate(id, on_translate);
	return 0;
}
