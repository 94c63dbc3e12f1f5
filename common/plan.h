/*
 * The run plan is the only boot module, and holds all that the kernel needs for one boot. It starts
 * on a page boundary. Host and kernel come from one build, so it has no old versions.
 */
#pragma once

#include "common/event.h"
#include "common/note.h"

#define PLAN_MAGIC      UINT64_C(0x6e616c7065726162) /* "bareplan" */
#define PLAN_VERSION    1
#define PLAN_MAX_EVENTS 32
#define PLAN_MAX_CPUS   256
#define PLAN_PAGE       4096

/* The types in a file's mode, as Linux numbers them. */
#define PLAN_TYPE_MASK 0170000U
#define PLAN_FOLDER    0040000U
#define PLAN_REGULAR   0100000U
#define PLAN_LINK      0120000U

/* A range of the module, at an offset that is a multiple of 8. A string's size includes its NUL. */
struct plan_span {
	uint64_t offset, size;
};

/* What the profiler needs of an ELF file with code. `unwind` may be empty. */
struct plan_image {
	struct plan_span host_path;
	struct plan_span unwind; /* struct unwind_table */
	uint32_t build_id_size;  /* a file without a build ID gets a hash of its contents */
	uint8_t build_id[NOTE_MAX_BUILD_ID];
	uint32_t checks_leaks; /* 1 if the file holds LeakSanitizer */
};

/* Folders above a file exist without an entry of their own; one that has an entry comes first. */
struct plan_file {
	struct plan_span path; /* absolute, in the guest, through no symbolic link */
	struct plan_span data; /* on a page, zero-padded to the next; or a link's target string */
	uint32_t mode;         /* st_mode: a regular file, a folder or a symbolic link */
	uint32_t first_name;   /* for a hard link, 1 + the index of an earlier entry of its file */
	uint64_t unread_size;  /* not 0 for a file that is packed without its contents */
	int64_t modified;      /* seconds */
	struct plan_image image; /* all zero for other files */
};

enum plan_command {
	PLAN_RECORD,
	PLAN_STAT,
	PLAN_COVER,
	PLAN_SELFTEST,
	PLAN_LIST,
};

enum plan_then {
	PLAN_THEN_EXIT, /* through QEMU's isa-debug-exit device */
	PLAN_THEN_POWEROFF,
	PLAN_THEN_HALT, /* and send the stream again, over and over, if it all fitted in memory */
	PLAN_THEN_REBOOT,
};

/* The clock speed of a real machine. */
enum plan_clock {
	PLAN_CLOCK_MAX,
	PLAN_CLOCK_BASE,
	PLAN_CLOCK_FIRMWARE,
};

enum plan_input {
	PLAN_INPUT_NULL,
	PLAN_INPUT_FILE,   /* `input`, or with PLAN_SERVED the host, has all of it */
	PLAN_INPUT_PIPE,   /* `input` is all of it */
	PLAN_INPUT_STREAM, /* the kernel asks the host for it */
};

#define PLAN_NO_CHAINS    0x001U
#define PLAN_SYSTEM_WIDE  0x002U /* on the CPUs in `measured_cpus` */
#define PLAN_LOG_EXITS    0x004U
#define PLAN_LOG_SWITCHES 0x008U
#define PLAN_RING0        0x010U
#define PLAN_HOLD         0x020U /* send nothing until the program ends */
#define PLAN_TEXT_SAFE    0x040U
#define PLAN_UNPACED      0x080U    /* the UART takes bytes at once, as QEMU's does */
#define PLAN_EMULATED     0x100U    /* time is QEMU's instruction clock: a TSC tick is 1 ns */
#define PLAN_NO_INHERIT   0x200U    /* do not measure child processes */
#define PLAN_START_PAUSED 0x400U    /* until the program calls bareprof_resume */
#define PLAN_VARIED       0x40000U  /* the runs of `stat --vary` */
#define PLAN_POSTPONE     0x8000U   /* encode samples only at the end, or when memory is short */
#define PLAN_SERVED       0x100000U /* files and standard input come by common/host_call.h */
#define PLAN_ACPI_MODE    0x800000U /* switch a real machine to it for the runs */

struct plan_uart {
	uint64_t address; /* 0: find one. Under 0x10000: an I/O port. Else memory. */
	uint32_t baud;    /* 0: as the firmware says, else 115200 */
	uint32_t pad;
};

struct plan {
	uint64_t magic;
	uint32_t version;
	uint32_t command; /* enum plan_command */
	uint64_t size;    /* of the whole module */
	uint32_t flags;
	uint32_t then;           /* enum plan_then */
	uint32_t input_kind;     /* enum plan_input */
	uint32_t branches;       /* BRANCHES_ bits */
	uint32_t cpus;           /* how many to use; 0 for all */
	uint32_t first_cpu;      /* where the program starts */
	uint32_t runs, warm_ups; /* at least one run */
	uint32_t clock;          /* enum plan_clock */
	uint32_t always_huge;    /* private anonymous memory gets huge pages without madvise */
	uint64_t seed;
	int64_t wall_clock;  /* seconds, as the program sees them at its start */
	uint64_t timeout_ns; /* by the guest's clock; 0 for none */
	uint64_t measured_cpus[PLAN_MAX_CPUS / 64];
	struct plan_uart uart;

	struct plan_span about;       /* strings, logged as NOTE_ABOUT */
	struct plan_span events;      /* struct event[] */
	struct plan_span program;     /* string: the path to execute */
	struct plan_span arguments;   /* strings, from argv[0] */
	struct plan_span environment; /* strings */
	struct plan_span directory;   /* string: the working directory */
	struct plan_span files;       /* struct plan_file[] */
	struct plan_span input;       /* standard input, laid out like a file's data */
	struct plan_span details;     /* what only this command needs */
	struct plan_image kernel;
	struct plan_file vdso;
	uint32_t user, group; /* that the program starts as */
};

/* Returns NULL if every span, string and count of the `size` bytes is sound, else what is wrong. */
const char *plan_check(const struct plan *plan, size_t size);

static inline const void *plan_at(const struct plan *plan, struct plan_span span)
{
	return (const char *)plan + span.offset;
}

static inline bool plan_runs_program(const struct plan *plan)
{
	return plan->command != PLAN_SELFTEST && plan->command != PLAN_LIST;
}
