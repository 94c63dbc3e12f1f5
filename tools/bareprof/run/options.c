/* The RUN options, which every command that boots the kernel shares. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/run/kvm.h"
#include "tools/bareprof/run/machine.h"
#include "tools/bareprof/run/remote.h"
#include "tools/bareprof/run/run.h"
#include "tools/bareprof/run/user.h"
#include "tools/bareprof/target/line.h"
#include "tools/lib/host.h"
#include "tools/lib/system.h"
#include "tools/lib/values.h"

#define DEFAULT_MEMORY (2 * GIB)
#define MIN_MEMORY     (64 * MIB)
#define MAX_MEMORY     (512 * GIB)
#define MAX_QEMU_CPUS  255 /* more need x2APIC, which its emulation lacks */

enum key {
	KEY_MACHINE = 0x1000,
	KEY_SMP,
	KEY_CPU,
	KEY_MEMORY,
	KEY_TIMEOUT,
	KEY_SEED,
	KEY_CAPTURE,
	KEY_IMAGE,
	KEY_THEN,
	KEY_HOLD,
	KEY_TEXT_SAFE,
	KEY_UART,
	KEY_CLOCK,
	KEY_ACPI_MODE,
	KEY_HUGE_PAGES,
	KEY_BAUD,
	KEY_FILE,
	KEY_AUTO_FILES,
	KEY_PACKED_ONLY,
	KEY_ENV,
	KEY_NO_INHERIT,
	KEY_USER,
	KEY_START_PAUSED,
	KEY_RING0,
};

static const struct argp_option program_options[] = {
	{.doc = "The program:", .group = 10},
	{"file", KEY_FILE, "PATH[:GUEST_PATH]", .doc = "Pack a file or folder too"},
	{"auto-files", KEY_AUTO_FILES,
	 .doc = "For real hardware: rehearse it here, and pack what it reads"},
	{"packed-only", KEY_PACKED_ONLY,
	 .doc = "Let it see only packed files, not all of this host's"},
	{"env", KEY_ENV, "NAME[=VALUE]", .doc = "Set a variable, or pass this one on"},
	{"all-cpus", 'a', .doc = "Measure whole CPUs, not the program's processes"},
	{"cpus", 'C', "LIST", .doc = "The same, on these CPUs only, such as 0,2-3"},
	{"no-inherit", KEY_NO_INHERIT, .doc = "Do not measure its child processes"},
	{"user", KEY_USER, "USER", .doc = "Run it as this name or UID[:GID] (default: root)"},
	{"start-paused", KEY_START_PAUSED, .doc = "Measure from its first bareprof_resume()"},
	{"ring0", KEY_RING0, .doc = "Run a freestanding ELF file in ring 0"},
	{0},
};

static const struct argp_option machine_options[] = {
	{.doc = "The machine:", .group = 11},
	{"machine", KEY_MACHINE, "NAME",
	 .doc = "kvm, vpmu[:MODEL][,core=ideal], tcg, tcg:parallel, or a target at net:HOST[:PORT] "
		"or serial:DEVICE (default: kvm where it works, else vpmu)"},
	{"smp", KEY_SMP, "N", .doc = "Use N CPUs (default: 1; in an image, all)"},
	{"cpu", KEY_CPU, "N", .doc = "Start on CPU N, which chooses the core type"},
	{"memory", KEY_MEMORY, "SIZE", .doc = "Memory besides the host's files (default: 2G)"},
	{"huge-pages", KEY_HUGE_PAGES, "WHEN",
	 .doc = "always or madvise (default: always on real hardware, else madvise)"},
	{"timeout", KEY_TIMEOUT, "SECONDS", .doc = "Stop the run after this long"},
	{"seed", KEY_SEED, "N", .doc = "Seed for random bytes and for periods (default: 1)"},
	{"capture", KEY_CAPTURE, "FILE", .doc = "Also keep the raw serial bytes"},
	{.doc = "Real hardware:", .group = 12},
	{"image", KEY_IMAGE, "PATH",
	 .doc = "Write a bootable image, or add the run to a mounted stick"},
	{"then", KEY_THEN, "ACTION",
	 .doc = "poweroff, reboot, or halt and repeat the results (default)"},
	{"clock", KEY_CLOCK, "SPEED", .doc = "max (default), base, or firmware to leave it alone"},
	{"acpi-mode", KEY_ACPI_MODE, .doc = "For fewer SMIs: leave the chipset's events unhandled"},
	{"uart", KEY_UART, "PORT", .doc = "com1 to com4, an I/O port or a memory address"},
	{"baud", KEY_BAUD, "N", .doc = "The UART's speed (default: the firmware's, or 115200)"},
	{"hold", KEY_HOLD, .doc = "Send nothing until the program ends"},
	{"text-safe", KEY_TEXT_SAFE, .doc = "Send printable characters only"},
	{0},
};

struct parse {
	struct invocation *run;
	void *own_input;
	const char *qemu_option, *image_option; /* one that was given and fits only there */
	bool chose_clock, chose_huge_pages;
};

/* A path that exists is taken whole, colons and all. */
static void pack_option(const char *text)
{
	const char *colon = access(text, F_OK) == 0 ? NULL : strrchr(text, ':');
	char *host = format_text("%.*s", colon ? (int)(colon - text) : -1, text);

	pack_tree(host, colon && colon[1] ? colon + 1 : NULL);
	free(host);
}

static error_t parse_program_option(int key, char *value, struct argp_state *state)
{
	struct invocation *run = ((struct parse *)state->input)->run;

	switch (key) {
	case KEY_FILE:
		pack_option(value);
		return 0;
	case KEY_AUTO_FILES:
		run->auto_files = true;
		return 0;
	case KEY_PACKED_ONLY:
		run->packed_only = true;
		return 0;
	case KEY_ENV:
		environment_set(value);
		return 0;
	case 'C':
		parse_list("-C", value, run->plan.measured_cpus, PLAN_MAX_CPUS);
		__attribute__((fallthrough));
	case 'a':
		run->plan.flags |= PLAN_SYSTEM_WIDE;
		return 0;
	case KEY_NO_INHERIT:
		run->plan.flags |= PLAN_NO_INHERIT;
		return 0;
	case KEY_USER:
		user_choose(&run->plan, value);
		return 0;
	case KEY_START_PAUSED:
		run->plan.flags |= PLAN_START_PAUSED;
		return 0;
	case KEY_RING0:
		run->plan.flags |= PLAN_RING0;
		return 0;
	case ARGP_KEY_ARG:
		run->arguments = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		if (!run->arguments)
			usage_error("name a program to run, as in: %s -- ./program", state->name);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static uint64_t parse_uart(const char *text)
{
	static const char *const names[] = {"com1", "com2", "com3", "com4"};
	static const uint16_t ports[] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};

	if (strncasecmp(text, "0x", 2) == 0)
		return parse_number("--uart", text, 1, INT64_MAX);
	return ports[parse_choice("--uart, besides an address such as 0x3f8,", text, strlen(text),
				  names, COUNT_OF(names))];
}

static error_t parse_image_option(int key, const char *value, struct parse *parse)
{
	static const char *const endings[] = {"poweroff", "halt", "reboot"};
	static const char *const speeds[] = {"max", "base", "firmware"};
	struct plan *plan = &parse->run->plan;

	switch (key) {
	case KEY_IMAGE:
		parse->run->image = value;
		return 0;
	case KEY_THEN:
		parse->image_option = "--then";
		plan->then = PLAN_THEN_POWEROFF +
			     (uint32_t)parse_choice("--then", value, strlen(value), endings, 3);
		return 0;
	case KEY_CLOCK:
		parse->chose_clock = true;
		plan->clock = (uint32_t)parse_choice("--clock", value, strlen(value), speeds,
						     COUNT_OF(speeds));
		return 0;
	case KEY_ACPI_MODE:
		plan->flags |= PLAN_ACPI_MODE;
		return 0;
	case KEY_UART:
		parse->image_option = "--uart";
		plan->uart.address = parse_uart(value);
		return 0;
	case KEY_BAUD:
		plan->uart.baud = parse_baud(value);
		return 0;
	case KEY_HOLD:
		plan->flags |= PLAN_HOLD;
		return 0;
	case KEY_TEXT_SAFE:
		plan->flags |= PLAN_TEXT_SAFE;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static error_t parse_machine_option(int key, char *value, struct argp_state *state)
{
	struct parse *parse = state->input;
	struct invocation *run = parse->run;

	switch (key) {
	case KEY_MACHINE:
		parse->qemu_option = "--machine";
		if (names_target(value)) {
			run->machine.kind = MACHINE_TARGET;
			run->machine.name = value;
		} else {
			machine_choose(&run->machine, value);
		}
		return 0;
	case KEY_SMP:
		run->plan.cpus = (uint32_t)parse_number("--smp", value, 1, MAX_QEMU_CPUS);
		return 0;
	case KEY_CPU:
		run->plan.first_cpu = (uint32_t)parse_number("--cpu", value, 0, PLAN_MAX_CPUS - 1);
		return 0;
	case KEY_MEMORY:
		parse->qemu_option = "--memory";
		run->machine.memory = parse_size("--memory", value, MIN_MEMORY, MAX_MEMORY);
		return 0;
	case KEY_HUGE_PAGES:
		parse->chose_huge_pages = true;
		run->plan.always_huge =
			(uint32_t)parse_choice("--huge-pages", value, strlen(value),
					       (const char *const[]){"madvise", "always"}, 2);
		return 0;
	case KEY_TIMEOUT:
		run->timeout = parse_seconds("--timeout", value);
		return 0;
	case KEY_SEED:
		run->plan.seed = parse_number("--seed", value, 0, UINT64_MAX);
		return 0;
	case KEY_CAPTURE:
		parse->qemu_option = "--capture";
		run->capture = value;
		return 0;
	default:
		return parse_image_option(key, value, parse);
	}
}

static error_t share_input(int key, char *value, struct argp_state *state)
{
	struct parse *parse = state->input;

	(void)value;
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = parse->own_input;
	state->child_inputs[1] = parse;
	if (plan_runs_program(&parse->run->plan))
		state->child_inputs[2] = parse;
	return 0;
}

static void settle_image(struct invocation *run)
{
	run->machine = (struct machine){.kind = MACHINE_IMAGE, .name = "image"};
	run->plan.timeout_ns = (uint64_t)(run->timeout * (double)NS_PER_SECOND);
}

static void settle_target(struct invocation *run)
{
	if (run->machine.memory)
		usage_error("a target uses all its memory, so --memory does not go with it");
	if (run->timeout <= 0)
		run->timeout = REMOTE_DEFAULT_TIMEOUT;
	run->machine = (struct machine){.kind = MACHINE_TARGET, .name = run->machine.name};
	run->plan.timeout_ns = (uint64_t)(run->timeout * (double)NS_PER_SECOND);
}

static void settle_qemu(struct invocation *run)
{
	if (run->plan.uart.baud)
		usage_error("--baud needs --image or a target");
	if (!run->machine.name)
		machine_choose(&run->machine, kvm_is_default(run) ? "kvm" : "vpmu");
	if (!run->machine.memory)
		run->machine.memory = DEFAULT_MEMORY;
	if (!run->plan.cpus) /* `list` and `selftest` should meet each core type */
		run->plan.cpus =
			!plan_runs_program(&run->plan) && machine_is_hybrid(&run->machine) ? 2 : 1;
	run->plan.then = PLAN_THEN_EXIT;
	run->plan.flags |= PLAN_UNPACED;
	if (run->machine.kind != MACHINE_KVM && !run->machine.parallel)
		run->plan.flags |= PLAN_EMULATED;
}

static void settle_conditions(struct invocation *run, const struct parse *parse)
{
	bool is_real = run->machine.kind >= MACHINE_IMAGE;

	if (parse->chose_clock && !is_real)
		usage_error("--clock is for real hardware; a guest cannot set its clock speed");
	if (run->plan.flags & PLAN_ACPI_MODE && !is_real)
		usage_error("--acpi-mode is for real hardware");
	if (!parse->chose_huge_pages)
		run->plan.always_huge = is_real;
}

static void settle_cpus(struct plan *plan)
{
	uint32_t highest = plan->first_cpu;
	bool chosen = false;

	for (uint32_t cpu = 0; cpu < PLAN_MAX_CPUS; cpu++) {
		if (plan->measured_cpus[cpu / 64] & BIT(cpu % 64)) {
			highest = (uint32_t)max_u64(highest, cpu);
			chosen = true;
		}
	}
	if (plan->cpus && highest >= plan->cpus)
		usage_error("there is no CPU %u, as they count from 0; add --smp %u", highest,
			    highest + 1);
	if (!chosen)
		memset(plan->measured_cpus, UINT8_MAX, sizeof(plan->measured_cpus));
}

void run_parse(struct invocation *run, enum plan_command command, const struct argp *own,
	       void *input, int argc, char **argv)
{
	static const struct argp machine = {machine_options, .parser = parse_machine_option};
	static const struct argp program = {program_options, .parser = parse_program_option};
	struct parse parse = {.run = run, .own_input = input};

	*run = (struct invocation){
		.plan = {.command = command, .then = PLAN_THEN_HALT, .runs = 1, .seed = 1}};
	const struct argp_child children[] = {
		{.argp = own},
		{.argp = &machine},
		{.argp = plan_runs_program(&run->plan) ? &program : NULL},
		{0},
	};
	reserve_standard_streams();
	argp_parse(&(struct argp){.parser = share_input, .children = children}, argc, argv,
		   ARGP_IN_ORDER, NULL, &parse);
	if (run->image && parse.qemu_option)
		usage_error("--image runs nothing here, so %s does not go with it",
			    parse.qemu_option);
	if (run->auto_files && run->packed_only)
		usage_error("--auto-files does not go with --packed-only");
	if (!run->image && parse.image_option)
		usage_error("%s needs --image", parse.image_option);
	if (run->machine.kind == MACHINE_TARGET)
		settle_target(run);
	else
		(run->image ? settle_image : settle_qemu)(run);
	settle_conditions(run, &parse);
	settle_cpus(&run->plan);
}
