/* Parses --machine, and builds QEMU's command line. */
#include "tools/bareprof/run/machine.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/vpmu.h"
#include "tools/lib/array.h"
#include "tools/lib/system.h"
#include "tools/lib/values.h"

/*
 * The emulated CPU. Libraries choose their code by its features, so counts would change with QEMU's
 * version if this were QEMU's "max". It is what "max" means in QEMU 7.2, less PCOMMIT, which no
 * processor has and later versions lack.
 */
#define EMULATED_CPU                                                                      \
	"qemu64-v1,vendor=AuthenticAMD,family=15,model=107,stepping=1,level=13,"          \
	"+3dnow,+3dnowext,+abm,+acpi,+adx,+aes,+arat,+avx,+avx2,+bmi1,+bmi2,+clflushopt," \
	"+clwb,+cr8legacy,+erms,+f16c,+fma,+fsgsbase,+la57,+mmxext,+monitor,+movbe,+mpx," \
	"+npt,+pclmulqdq,+pdpe1gb,+pks,+pku,+popcnt,+rdrand,+rdtscp,+smap,+smep,+ss,"     \
	"+sse4.1,+sse4.2,+sse4a,+ssse3,+svme-addr-chk,+umip,+vaes,+vgif,+xgetbv1,+xsave," \
	"+xsaveopt"

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* MODEL[,fault=NAME][,stats=FILE] */
static void choose_model(struct machine *machine, const char *text)
{
	static const char *const models[] = {VPMU_MODEL_NAMES};
	static const char *const faults[] = {VPMU_FAULT_NAMES};
	static char name[64];
	size_t length = strcspn(text, ",");
	const char *model = models[parse_choice("--machine vpmu:MODEL", text, length, models,
						COUNT_OF(models))];
	const char *fault = after(text += length, ",fault=");

	if (fault) {
		length = strcspn(fault, ",");
		text = fault + length;
		fault = faults[parse_choice("fault=", fault, length, faults, COUNT_OF(faults))];
	}
	machine->stats = after(text, ",stats=");
	if (*text && !machine->stats)
		usage_error("after vpmu's model come only ,fault=NAME and ,stats=FILE; not '%s'",
			    text);
	snprintf(name, sizeof(name), "vpmu:%s%s%s", model, fault ? ",fault=" : "",
		 fault ? fault : "");
	machine->name = name;
	machine->model = name + strlen("vpmu:");
}

void machine_choose(struct machine *machine, const char *text)
{
	static const char *const names[] = {"kvm", "tcg", "tcg:parallel", "vpmu"};

	const char *model = after(text, "vpmu:");
	machine->name = names[parse_choice("--machine", text, model ? strlen("vpmu") : strlen(text),
					   names, COUNT_OF(names))];
	machine->parallel = strchr(machine->name, ':');
	machine->kind = after(machine->name, "kvm")   ? MACHINE_KVM
			: after(machine->name, "tcg") ? MACHINE_TCG
						      : MACHINE_VPMU;
	if (machine->kind == MACHINE_VPMU)
		choose_model(machine, model ? model : VPMU_DEFAULT_MODEL);
}

bool machine_is_hybrid(const struct machine *machine)
{
	return after(machine->name, "vpmu:alderlake") || after(machine->name, "vpmu:lunarlake");
}

/* Takes over `text`, and adds each of its words. */
static void add(struct qemu_command *command, char *text)
{
	for (char *rest = text, *word; (word = strsep(&rest, " "));)
		arrput(command->words, format_text("%s", word));
	free(text);
}

static int inherit(struct qemu_command *command, int file)
{
	arrput(command->files, file);
	return file;
}

static int inherit_part(struct qemu_command *command, const char *name)
{
	char *path = part_path(name);
	int file = open_or_fail(path, O_RDONLY);

	free(path);
	return inherit(command, file);
}

static void add_plugin(struct qemu_command *command, const struct machine *machine)
{
	char stats[32] = "";

	if (machine->stats)
		snprintf(stats, sizeof(stats), ",stats=/dev/fd/%d",
			 inherit(command, open_or_fail(machine->stats, O_WRONLY | O_CREAT)));
	add(command, format_text("-plugin /dev/fd/%d,model=%s%s",
				 inherit_part(command, "vpmu/plugin.so"), machine->model, stats));
}

/*
 * Whether a plugin must make QEMU switch between CPUs. The timer's NMIs do that already. With more
 * switches, every busy CPU would take a sample for instructions that only one executed.
 */
static bool needs_time_slices(const struct invocation *run)
{
	for (const struct event *event = run->events; event < run->events + run->event_count;
	     event++)
		if (event->flags & EVENT_SAMPLED &&
		    (event->source == EVENT_TIMER || event->source == EVENT_DEFAULT))
			return false;
	return run->plan.flags & PLAN_EMULATED && run->plan.cpus > 1;
}

static void add_processor(struct qemu_command *command, const struct invocation *run)
{
	/* Without migratable=no, QEMU hides the LBR format and the invariant TSC. */
	if (run->machine.kind == MACHINE_KVM)
		add(command, format_text("-accel kvm -cpu host,migratable=no,pmu=on"));
	else if (run->machine.parallel)
		add(command, format_text("-accel tcg,thread=multi -cpu " EMULATED_CPU));
	else
		add(command,
		    format_text("-accel tcg -cpu " EMULATED_CPU " -icount shift=0,sleep=off "
				"-rtc clock=vm -seed %" PRIu64,
				run->plan.seed));
	if (run->machine.kind == MACHINE_VPMU)
		add_plugin(command, &run->machine);
	if (needs_time_slices(run))
		add(command,
		    format_text("-plugin /dev/fd/%d", inherit_part(command, "vpmu/turns.so")));
}

static void add_monitor(struct qemu_command *command)
{
	command->monitor = inherit(command, open_or_fail("/dev/null", O_RDONLY));
	add(command, format_text("-S -action reboot=shutdown,shutdown=pause "
				 "-chardev socket,id=monitor,fd=%d -mon monitor,mode=control",
				 command->monitor));
}

struct qemu_command machine_command(const struct invocation *run, int plan_file, uint64_t plan_size)
{
	struct qemu_command command = {0};

	/* qboot starts a kernel in a third of SeaBIOS's time, with the same ACPI tables. */
	add(&command, format_text("qemu-system-x86_64 -nodefaults -no-user-config -display none "
				  "-machine pc,smm=off -bios qboot.rom "
				  "-device isa-debug-exit,iobase=0xf4,iosize=4 "
				  "-chardev stdio,id=link,signal=off -serial chardev:link"));
	/* The virtio console writes to the same pipe as the UART. See WIRE_UART_BYTES. */
	command.output_copy = inherit(&command, open_or_fail("/dev/null", O_RDONLY));
	add(&command,
	    format_text("-add-fd fd=%d,set=1 -chardev file,id=bulk,path=/dev/fdset/1,append=on "
			"-device virtio-serial-pci,ioeventfd=off,max_ports=1 -device "
			"virtconsole,chardev=bulk",
			command.output_copy));
	add(&command, format_text("-smp %u -m %" PRIu64, run->plan.cpus,
				  align_up(run->machine.memory + plan_size, 2 * MIB) / MIB));
	add_monitor(&command);
	add_processor(&command, run);
	add(&command, format_text("-kernel /dev/fd/%d", inherit_part(&command, "kernel.elf32")));
	add(&command, format_text("-initrd /dev/fd/%d", inherit(&command, dup(plan_file))));
	arrput(command.words, NULL);
	return command;
}

void machine_command_free(struct qemu_command *command)
{
	ARRAY_FOREACH(word, command->words)
		free(*word);
	ARRAY_FOREACH(file, command->files)
		close(*file);
	arrfree(command->words);
	arrfree(command->files);
}
