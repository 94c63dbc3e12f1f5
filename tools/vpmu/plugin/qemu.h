/*
 * The part of QEMU's plugin interface that is the same from 7.2 to 10. Debian ships no header
 * for it. One source file of each plugin says QEMU_PLUGIN_DECLARE.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define QEMU_EXPORT __attribute__((visibility("default")))

#define X86_INSTRUCTION_MAX 15

typedef uint64_t qemu_plugin_id_t;
struct qemu_plugin_tb;
struct qemu_plugin_insn;

struct qemu_info {
	const char *target_name;
	int oldest_version;
	int version;
	bool system_emulation;
	int cpus;
	int max_cpus;
};

enum qemu_plugin_cb_flags {
	QEMU_PLUGIN_CB_NO_REGS,
	QEMU_PLUGIN_CB_R_REGS,
};

typedef void qemu_translate_fn(qemu_plugin_id_t id, struct qemu_plugin_tb *tb);
/* QEMU 10 gives a wrong `cpu_index` when several CPUs share one thread, as with -icount. */
typedef void qemu_execute_fn(unsigned cpu_index, void *data);
typedef void qemu_flush_fn(qemu_plugin_id_t id);
typedef void qemu_exit_fn(qemu_plugin_id_t id, void *data);

/* Defined by the plugin. Each argument is "key=value". Anything but 0 stops QEMU. */
QEMU_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc,
				    char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t id, qemu_translate_fn *function);
void qemu_plugin_register_flush_cb(qemu_plugin_id_t id, qemu_flush_fn *function);
void qemu_plugin_register_atexit_cb(qemu_plugin_id_t id, qemu_exit_fn *function, void *data);

/* For use during translation. `function` runs before the block or instruction does. */
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_execute_fn *function,
					  enum qemu_plugin_cb_flags flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    qemu_execute_fn *function,
					    enum qemu_plugin_cb_flags flags, void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);

/* Where it was first seen: QEMU reuses a translation wherever the same physical page is mapped. */
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);

/* Returns a pointer up to interface version 2, and fills `bytes` from version 3 on. */
uintptr_t qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *bytes, size_t size);

/* Copies the instruction and returns its length. `version` is that of struct qemu_info. */
static inline size_t qemu_instruction_bytes(const struct qemu_plugin_insn *insn, int version,
					    uint8_t bytes[X86_INSTRUCTION_MAX])
{
	size_t size = qemu_plugin_insn_size(insn);

	if (size > X86_INSTRUCTION_MAX)
		size = X86_INSTRUCTION_MAX;
	uintptr_t result = qemu_plugin_insn_data(insn, bytes, size);
	if (version < 3)
		memcpy(bytes, (const void *)result, size);
	return size;
}

/*
 * QEMU 7.2 takes plugins of version 1 at most, and QEMU 9 and later of version 2 at least.
 * Scoreboards came with version 2, so their presence tells which to claim.
 */
#define QEMU_PLUGIN_DECLARE                                                  \
	extern char qemu_plugin_scoreboard_new[] __attribute__((weak));      \
	QEMU_EXPORT int qemu_plugin_version;                                 \
	__attribute__((constructor)) static void choose_plugin_version(void) \
	{                                                                    \
		qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;    \
	}
