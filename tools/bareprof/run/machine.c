/* Parses --machine, and builds QEMU's command line. */
#include "tools/bareprof/run/machine.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/vpmu.h"
#include "tools/bareprof/run/kvm.h"
#include "tools/lib/array.h"
#include "tools/lib/intern.h"
#include "tools/lib/system.h"
#include "tools/lib/values.h"

#define MAX_SKID 1000000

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

/* Takes `key` and one of `choices` from the front of `*text`. Without the key, returns NULL. */
static const char *take_choice(const char **text, const char *key, const char *const *choices,
			       size_t count)
{
	const char *value = **text == ',' ? after(*text + 1, key) : NULL;

	if (!value)
		return NULL;
	*text = value + strcspn(value, ",");
	return choices[parse_choice(key, value, (size_t)(*text - value), choices, count)];
}

/* Takes ",skid=N" from the front of `*text`, and returns it or NULL. */
static const char *take_skid(const char **text)
{
	const char *value = after(*text, ",skid=");

	if (!value)
		return NULL;
	*text = value + strcspn(value, ",");
	return intern_format(
		",skid=%" PRIu64,
		parse_number("skid=", intern_format("%.*s", (int)(*text - value), value), 0,
			     MAX_SKID));
}

static const char *const cores[] = {"ideal", "modelled"};

static const char *default_core(void)
{
	const char *core = getenv("BAREPROF_CORE");

	if (!core || !*core)
		return "modelled";
	return cores[parse_choice("BAREPROF_CORE", core, strlen(core), cores, COUNT_OF(cores))];
}

/* `text` is the options that follow the model, each after a comma. */
static void choose_options(struct machine *machine, const char *model, const char *text)
{
	static const char *const faults[] = {VPMU_FAULT_NAMES};
	static const char *const switches[] = {"on", "off"};
	const char *fault = NULL, *core = NULL, *prefetch = "on", *skid = "";

	for (const char *before = NULL; text != before;) {
		before = text;
		fault = take_choice(&text, "fault=", faults, COUNT_OF(faults)) ?: fault;
		core = take_choice(&text, "core=", cores, COUNT_OF(cores)) ?: core;
		prefetch =
			take_choice(&text, "prefetch=", switches, COUNT_OF(switches)) ?: prefetch;
		skid = take_skid(&text) ?: skid;
	}
	machine->stats = after(text, ",stats=");
	if (*text && !machine->stats)
		usage_error("after vpmu's model come only ,core=NAME ,prefetch=off ,skid=N "
			    ",fault=NAME and last ,stats=FILE; not '%s'",
			    text);
	machine->name = intern_format("vpmu:%s%s%s%s%s", model, fault ? ",fault=" : "", fault ?: "",
				      after(prefetch, "off") ? ",prefetch=off" : "", skid);
	machine->model =
		intern_format("%s,core=%s", after(machine->name, "vpmu:"), core ?: default_core());
}

/* [:MODEL][,OPTION...] */
static void choose_model(struct machine *machine, const char *text)
{
	static const char *const models[] = {VPMU_MODEL_NAMES};
	const char *options = text + strcspn(text, ","), *model = VPMU_DEFAULT_MODEL;

	if (*text++ == ':')
		model = models[parse_choice("--machine vpmu:MODEL", text, (size_t)(options - text),
					    models, COUNT_OF(models))];
	choose_options(machine, model, options);
}

void machine_choose(struct machine *machine, const char *text)
{
	static const char *const names[] = {"kvm", "tcg", "tcg:parallel", "vpmu"};
	size_t length = after(text, "vpmu") ? strcspn(text, ":,") : strlen(text);

	machine->name = names[parse_choice("--machine", text, length, names, COUNT_OF(names))];
	machine->parallel = strchr(machine->name, ':');
	machine->kind = after(machine->name, "kvm")   ? MACHINE_KVM
			: after(machine->name, "tcg") ? MACHINE_TCG
						      : MACHINE_VPMU;
	if (machine->kind == MACHINE_VPMU)
		choose_model(machine, text + length);
}

bool machine_is_modelled(const struct machine *machine)
{
	return machine->kind == MACHINE_VPMU && strstr(machine->model, ",core=modelled");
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
	if (machine_is_modelled(&run->machine))
		return false; /* its clock does that */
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
				 "-chardev socket,id=monitor,fd=%d -qmp chardev:monitor",
				 command->monitor));
}

/* -mem-prealloc would also fill the memory of devices, such as the large window for host files. */
static void add_memory(struct qemu_command *command, const struct invocation *run, uint64_t bytes)
{
	add(command, format_text("-m %" PRIu64, bytes / MIB));
	if (run->machine.kind == MACHINE_KVM && kvm_can_preallocate(bytes))
		add(command, format_text("-machine memory-backend=ram -object "
					 "memory-backend-ram,id=ram,prealloc=on,size=%" PRIu64,
					 bytes));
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
	add(&command, format_text("-smp %u", run->plan.cpus));
	command.cores = run->machine.kind == MACHINE_KVM ? run->plan.cpus : 0;
	add_memory(&command, run, align_up(run->machine.memory + plan_size, 2 * MIB));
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
