/* Makes a bootable image, with GRUB for BIOS and a FAT partition for UEFI, or adds to a mounted
 * one. */
#include "tools/bareprof/run/image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/stick.h"
#include "common/target/protocol.h"
#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/run/stick.h"
#include "tools/lib/array.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/scratch.h"
#include "tools/lib/system.h"

#define PACKAGES "grub-common, grub-pc-bin, xorriso and mtools"

#define SECTOR    512
#define FREE_ROOM (64 * MIB) /* on the FAT partition, for results and more runs */

/* If loading fails, the sleep keeps GRUB's prompt from wiping the error off the screen. */
static const char configuration[] = "insmod all_video\n"
				    "multiboot2 /boot/kernel\n"
				    "module2 --nounzip /boot/plan\n"
				    "if [ $grub_platform = pc ]; then set gfxpayload=text; fi\n"
				    "boot\n"
				    "sleep --interruptible 86400\n";

static void fill_grub_tree(const char *plan)
{
	static const char *const folders[] = {"tree", "tree/boot", "tree/boot/grub"};

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		mkdir(scratch_path(folders[i]), ACCESSPERMS);
	stick_copy_part("kernel.elf32", scratch_path("tree/boot/kernel"));
	if (rename(plan, scratch_path("tree/boot/plan")) != 0)
		fatal("cannot move %s: %s", plan, strerror(errno));
	int script = open_or_fail(scratch_path("tree/boot/grub/grub.cfg"), O_WRONLY | O_CREAT);

	write_or_fail(script, configuration, strlen(configuration), "GRUB's configuration");
	close(script);
}

/* The sixteenth part more is for FAT's own tables. */
uint64_t image_make_partition(uint64_t contents)
{
	uint64_t size = align_up(contents + contents / 16 + FREE_ROOM, MIB);
	const char *sectors = intern_format("%" PRIu64, size / SECTOR);

	scratch_run((const char *[]){"mformat", "-i", "fat", "-C", "-F", "-T", sectors, "-h", "64",
				     "-s", "32", "-v", "BAREPROF", "::", NULL},
		    -1, PACKAGES);
	scratch_run((const char *[]){"mcopy", "-i", "fat", "-s", "EFI", STICK_FOLDER, "::", NULL},
		    -1, PACKAGES);
	return size;
}

/*
 * GRUB tries to load every partition scheme, and complains on the screen of any that it lacks. The
 * partition is of type 0Ch, plain FAT32, because Windows and macOS hide an EFI system partition.
 */
static void make_disk(void)
{
	static const char command[] =
		"exec grub-mkrescue -d /usr/lib/grub/i386-pc --fonts= --locales= --themes= "
		"--install-modules='multiboot2 normal sleep test all_video part_acorn part_amiga "
		"part_apple part_bsd part_dfly part_dvh part_gpt part_msdos part_plan part_sun "
		"part_sunpc' -o image tree -volid BAREPROF -append_partition 2 0x0c fat "
		"-eltorito-alt-boot -e --interval:appended_partition_2:all:: -no-emul-boot";

	scratch_run((const char *[]){"sh", "-c", command, NULL}, -1, PACKAGES);
}

struct input image_gather_input(const struct invocation *run)
{
	if (!plan_runs_program(&run->plan))
		return (struct input){.kind = PLAN_INPUT_NULL};
	struct input input = input_gather(false);

	if (input.kind == PLAN_INPUT_STREAM)
		say("reading standard input to its end, to pack it; if the program needs none, add "
		    "</dev/null");
	input_gather_rest(&input);
	return input;
}

static void list_variables(void)
{
	char **variables = environment_list();

	say("and the values of these environment variables:");
	ARRAY_FOREACH(variable, variables)
		say("  %.*s", (int)strcspn(*variable, "="), *variable);
}

static void list_contents(const char *done, const struct invocation *run, const struct input *input)
{
	say("%s%s", done, pack_count() ? "; anyone who has it can read these files:" : "");
	for (size_t i = 0; i < pack_count(); i++)
		if (S_ISREG(pack_entry(i)->mode) && !pack_is_left_out(pack_entry(i)))
			say("  %10" PRIu64 "  %s", pack_entry(i)->size, pack_entry(i)->key);
	if (input->size)
		say("  %10" PRIu64 "  standard input", input->size);
	if (plan_runs_program(&run->plan))
		list_variables();
}

static void write_disk(const struct invocation *run, const struct input *input)
{
	FILE *output = output_open(run->image);
	const char *top = scratch_path(".");
	struct stat status = {0};

	stick_install_loader(top);
	const char *plan = stick_run_path(top, stick_add_run(top, run, input), STICK_PLAN);

	stat(plan, &status);
	image_make_partition((uint64_t)status.st_size);
	fill_grub_tree(plan);
	make_disk();
	int disk = open_or_fail(scratch_path("image"), O_RDONLY);
	uint64_t size = copy_bytes(fileno(output), disk, 0, UINT64_MAX, run->image);

	close(disk);
	output_close(output, false);
	list_contents(intern_format("wrote %s (%.1f MiB)", run->image, (double)size / (double)MIB),
		      run, input);
	say("to copy it to a USB stick, which erases the stick (lsblk shows its name):");
	say("  sudo dd if=IMAGE of=/dev/sdX bs=4M conv=fsync");
}

static bool is_mount_point(const char *folder)
{
	struct stat own, parent;

	return stat(folder, &own) == 0 && stat(intern_format("%s/..", folder), &parent) == 0 &&
	       own.st_dev != parent.st_dev;
}

static void add_to_folder(const struct invocation *run, const struct input *input)
{
	const char *key = intern_format("%s/" STICK_FOLDER "/" TARGET_FILE, run->image);

	if (access(key, F_OK) == 0)
		fatal("%s is a target, which starts no stored run; to change that, delete %s",
		      run->image, key);
	bool is_default = stick_install_loader(run->image);
	unsigned number = stick_add_run(run->image, run, input);

	list_contents(intern_format("added run %u to %s", number, run->image), run, input);
	if (!is_mount_point(run->image))
		say("to boot it, copy what is in %s to the top of a FAT volume", run->image);
	if (!is_default)
		say("the volume starts another system, so add a boot entry for \\" STICK_FOLDER
		    "\\" STICK_LOADER " with efibootmgr");
}

bool image_is_folder(const char *path)
{
	struct stat status = {.st_mode = S_IFREG};

	stat(path, &status);
	if (!strcmp(path, "-") || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		fatal("%s is not a regular file or a folder; write the image to a file, and copy "
		      "that with dd",
		      path);
	return S_ISDIR(status.st_mode);
}

void image_write(const struct invocation *run)
{
	uint32_t baud = run->plan.uart.baud;
	bool is_folder = image_is_folder(run->image);
	struct input input = image_gather_input(run);

	interrupt_catch();
	(is_folder ? add_to_folder : write_disk)(run, &input);
	say("Secure Boot must be off. Turning it off can make BitLocker ask for its recovery key, "
	    "so have that key at hand.");
	say("after a boot by UEFI, the results are on the stick: bareprof decode STICK");
	say("on BIOS, listen on the serial cable before you boot: bareprof decode /dev/ttyUSB0%s",
	    baud ? intern_format(" --baud %u", baud) : "");
}
