/*
 * Records of FreeBSD's pmclog, version 0x0A000000, as bareprof writes them.
 * Records are aligned to 4 bytes only, and `length` includes the header and any padding.
 */
#pragma once

#include "common/base.h"

#define PMCLOG_VERSION     0x0a000000U
#define PMCLOG_MAGIC       0xee
#define PMCLOG_MAX_RECORD  4128
#define PMCLOG_MAX_FRAMES  512
#define PMCLOG_MAX_PATH    1024 /* with its NUL and padding */
#define PMCLOG_KERNEL_PID  UINT32_MAX
#define PMCLOG_NO_ID       UINT32_MAX
#define PMCLOG_CPU_GENERIC 0x400

#define PMCLOG_PACKED __attribute__((packed, aligned(4)))

enum pmclog_type {
	PMCLOG_CLOSELOG = 1,
	PMCLOG_DROPNOTIFY = 2,
	PMCLOG_INITIALIZE = 3,
	PMCLOG_PMCALLOCATE = 5,
	PMCLOG_PMCATTACH = 6,
	PMCLOG_PMCDETACH = 7,
	PMCLOG_PROCCSW = 8,
	PMCLOG_PROCEXEC = 9,
	PMCLOG_PROCEXIT = 10,
	PMCLOG_PROCFORK = 11,
	PMCLOG_SYSEXIT = 12,
	PMCLOG_USERDATA = 13,
	PMCLOG_MAP_IN = 14,
	PMCLOG_MAP_OUT = 15,
	PMCLOG_CALLCHAIN = 16,
	PMCLOG_PMCALLOCATEDYN = 17,
	PMCLOG_THR_CREATE = 18,
	PMCLOG_THR_EXIT = 19,
	PMCLOG_PROC_CREATE = 20,
};

enum pmclog_mode {
	PMCLOG_SYSTEM_SAMPLING,
	PMCLOG_SYSTEM_COUNTING,
	PMCLOG_PROCESS_SAMPLING,
	PMCLOG_PROCESS_COUNTING,
};

enum pmclog_class {
	PMCLOG_CLASS_TSC = 0,
	PMCLOG_CLASS_AMD = 2,
	PMCLOG_CLASS_INTEL_FIXED = 6,
	PMCLOG_CLASS_INTEL = 7,
	PMCLOG_CLASS_UNCORE_FIXED = 8,
	PMCLOG_CLASS_UNCORE = 9,
	PMCLOG_CLASS_SOFT = 0x0f,
};

/* Flags of an allocation. */
#define PMCLOG_F_DESCENDANTS 0x002U
#define PMCLOG_F_LOG_SWITCH  0x004U
#define PMCLOG_F_LOG_EXIT    0x008U
#define PMCLOG_F_CALLCHAIN   0x080U
#define PMCLOG_F_USER_CHAIN  0x100U

/* Flags of a call chain. */
#define PMCLOG_CHAIN_USER      0x1U
#define PMCLOG_CHAIN_MULTIPART 0x2U
#define PMCLOG_CHAIN_CPU_SHIFT 16

/* One id serves an event on all CPUs. Its row is the event's index in the run plan. */
static inline uint32_t pmclog_id(enum pmclog_mode mode, enum pmclog_class class, uint8_t row)
{
	return 0xfff00000U | (uint32_t)mode << 16 | (uint32_t) class << 8 | row;
}

struct pmclog_header {
	uint16_t length;
	uint8_t type;
	uint8_t magic;
	uint32_t unused;
	uint64_t tsc;
} PMCLOG_PACKED;

struct pmclog_initialize {
	struct pmclog_header header;
	uint32_t version, cpu_type;
	uint64_t tsc_hz;
	int64_t seconds, nanoseconds;
	char cpu_id[64];
} PMCLOG_PACKED;

struct pmclog_allocate {
	struct pmclog_header header;
	uint32_t id, event, flags, pad;
	uint64_t period;
} PMCLOG_PACKED;

/* FreeBSD's record ends before `period`, and its reader ignores the rest. */
struct pmclog_allocate_named {
	struct pmclog_header header;
	uint32_t id, event, flags, pad;
	char name[64];
	uint64_t period;
} PMCLOG_PACKED;

/* PMCATTACH, and without the path PMCDETACH. */
struct pmclog_attach {
	struct pmclog_header header;
	uint32_t id, pid;
	char path[];
} PMCLOG_PACKED;

struct pmclog_switch {
	struct pmclog_header header;
	uint64_t count;
	uint32_t id, pid, tid, pad;
} PMCLOG_PACKED;

struct pmclog_exec {
	struct pmclog_header header;
	uint32_t pid, id;
	uint64_t loader_base, bias;
	char path[];
} PMCLOG_PACKED;

struct pmclog_exit {
	struct pmclog_header header;
	uint32_t id, pid;
	uint64_t count;
} PMCLOG_PACKED;

struct pmclog_fork {
	struct pmclog_header header;
	uint32_t parent, child;
} PMCLOG_PACKED;

/* SYSEXIT (a pid), THR_EXIT (a tid) and the program's own USERDATA. */
struct pmclog_value {
	struct pmclog_header header;
	uint32_t value, pad;
} PMCLOG_PACKED;

struct pmclog_map_in {
	struct pmclog_header header;
	uint32_t pid, pad;
	uint64_t start;
	char path[];
} PMCLOG_PACKED;

struct pmclog_map_out {
	struct pmclog_header header;
	uint32_t pid, pad;
	uint64_t start, end;
} PMCLOG_PACKED;

struct pmclog_callchain {
	struct pmclog_header header;
	uint32_t pid, tid, id, flags;
	uint64_t frames[];
} PMCLOG_PACKED;

struct pmclog_thread {
	struct pmclog_header header;
	uint32_t tid, pid, flags, pad;
	char name[20];
} PMCLOG_PACKED;

struct pmclog_process {
	struct pmclog_header header;
	uint32_t pid, flags;
	char name[20];
} PMCLOG_PACKED;

_Static_assert(sizeof(struct pmclog_header) == 16, "pmclog layout");
_Static_assert(sizeof(struct pmclog_initialize) == 112, "pmclog layout");
_Static_assert(offsetof(struct pmclog_allocate_named, period) == 96, "pmclog layout");
_Static_assert(sizeof(struct pmclog_switch) == 40, "pmclog layout");
_Static_assert(offsetof(struct pmclog_exec, path) == 40, "pmclog layout");
_Static_assert(offsetof(struct pmclog_callchain, frames) == 32, "pmclog layout");
_Static_assert(sizeof(struct pmclog_thread) == 52, "pmclog layout");
_Static_assert(sizeof(struct pmclog_process) == 44, "pmclog layout");

/* `length` is rounded up to a multiple of 4; the caller zeroes the padding. */
static inline struct pmclog_header pmclog_header(enum pmclog_type type, size_t length, uint64_t tsc)
{
	return (struct pmclog_header){.length = (uint16_t)align_up(length, 4),
				      .type = (uint8_t)type,
				      .magic = PMCLOG_MAGIC,
				      .tsc = tsc};
}
