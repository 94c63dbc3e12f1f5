/*
 * A QEMU plugin that makes CPUs on the instruction clock take short turns. Left alone, QEMU 7.2
 * runs the first until it halts or pauses, so a thread that polls for another waits for ever.
 */
#include "tools/vpmu/plugin/qemu.h"

#define TURN_INSTRUCTIONS 100000

QEMU_PLUGIN_DECLARE

/* QEMU's own. Where all CPUs share a thread, a kick moves it on to the next. */
extern __attribute__((weak)) void *qemu_get_cpu(int index);
extern __attribute__((weak)) void qemu_cpu_kick(void *cpu);

static intptr_t left = TURN_INSTRUCTIONS;

static void on_block(unsigned cpu_index, void *instructions)
{
	(void)cpu_index;
	left -= (intptr_t)instructions;
	if (left > 0)
		return;
	left = TURN_INSTRUCTIONS;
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
		qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	return 0;
}
