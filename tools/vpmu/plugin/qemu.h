/*
 * The part of QEMU's plugin interface that the plugins use, for one binary that serves QEMU 7.2 and
 * later. Debian ships no header for it. One source file of each plugin says QEMU_PLUGIN_DECLARE.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define QEMU_EXPORT __attribute__((visibility("default")))

#define X86_INSTRUCTION_MAX 15

/* From this version of the interface on, callbacks get no plugin ID, and all get a pointer. */
#define QEMU_INTERFACE_WITHOUT_ID 7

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
/* These two must ignore their arguments, which depend on the version. */
typedef void qemu_flush_fn(qemu_plugin_id_t id);
typedef void qemu_exit_fn(qemu_plugin_id_t id, void *data);

/* Defined by the plugin. Each argument is "key=value". Anything but 0 stops QEMU. */
QEMU_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc,
				    char **argv);

QEMU_EXPORT extern int qemu_plugin_version;

void qemu_plugin_register_vcpu_tb_trans_cb(qemu_plugin_id_t id, void *function, void *data);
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

static inline void qemu_translate_without_id(struct qemu_plugin_tb *tb, void *function)
{
	((qemu_translate_fn *)function)(0, tb);
}

/* Has `function` called for each block that QEMU translates. It must ignore its `id`. */
static inline void qemu_on_translate(qemu_plugin_id_t id, qemu_translate_fn *function)
{
	if (qemu_plugin_version >= QEMU_INTERFACE_WITHOUT_ID)
		qemu_plugin_register_vcpu_tb_trans_cb(id, qemu_translate_without_id, function);
	else
		qemu_plugin_register_vcpu_tb_trans_cb(id, function, NULL);
}

struct qemu_release {
	struct {
		int64_t major, minor, micro;
	} * number;
};

/* The first two came with QEMU 9.0 and 11.0. Only a QEMU with modules exports the others. */
extern __attribute__((weak)) char qemu_plugin_scoreboard_new[], qemu_plugin_set_pc[];
extern __attribute__((weak)) struct qemu_release *qmp_query_version(void *error);
extern __attribute__((weak)) void qapi_free_VersionInfo(struct qemu_release *release);

static inline bool qemu_is_before_11_1(void)
{
	if (!qmp_query_version || !qapi_free_VersionInfo)
		return !qemu_plugin_set_pc;

	struct qemu_release *release = qmp_query_version(NULL);
	bool is_before = release->number->major * 100 + release->number->minor < 1101;

	qapi_free_VersionInfo(release);
	return is_before;
}

/*
 * A plugin must state its version before QEMU states its own. QEMU 7.2 takes version 1 at most,
 * QEMU 9 takes version 2 at least, and QEMU 11.1 takes version 7 at least.
 */
static inline int qemu_accepted_version(void)
{
	if (!qemu_plugin_scoreboard_new)
		return 1;
	return qemu_is_before_11_1() ? 2 : QEMU_INTERFACE_WITHOUT_ID;
}

#define QEMU_PLUGIN_DECLARE                                                  \
	QEMU_EXPORT int qemu_plugin_version;                                 \
	__attribute__((constructor)) static void choose_plugin_version(void) \
	{                                                                    \
		qemu_plugin_version = qemu_accepted_version();               \
	}
