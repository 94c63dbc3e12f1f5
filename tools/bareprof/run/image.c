/* Puts the kernel and the plan in a temporary folder, and has grub-mkrescue make the image. */
#include "tools/bareprof/run/image.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/run/plan_writer.h"
#include "tools/lib/array.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

#define PACKAGES "grub-common, grub-pc-bin, grub-efi-amd64-bin, xorriso and mtools"

/* How long a silent pipe on standard input gets before the image is made without it. */
#define SILENT_INPUT_SECONDS 1

/* If loading fails, the sleep keeps GRUB's prompt from wiping the error off the screen. */
static const char configuration[] = "insmod all_video\n"
				    "multiboot2 /boot/kernel\n"
				    "module2 --nounzip /boot/plan\n"
				    "if [ $grub_platform = pc ]; then set gfxpayload=text; fi\n"
				    "boot\n"
				    "sleep --interruptible 86400\n";

static char *scratch; /* a temporary folder */

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_scratch(void)
{
	static const char *const folders[] = {"tree", "tree/boot", "tree/boot/grub"};
	const char *parent = getenv("TMPDIR");

	scratch = format_text("%s/bareprof-XXXXXX", parent && *parent ? parent : "/var/tmp");
	if (!mkdtemp(scratch))
		fatal("cannot make the folder %s: %s", scratch, strerror(errno));
	atexit(remove_scratch);
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		char *path = format_text("%s/%s", scratch, folders[i]);

		mkdir(path, ACCESSPERMS);
		free(path);
	}
}

static int open_in_scratch(const char *name, int flags)
{
	char *path = format_text("%s/%s", scratch, name);
	int file = open_or_fail(path, flags);

	free(path);
	return file;
}

/* Closes `from`. */
static uint64_t copy_whole(int to, int from, const char *what)
{
	uint64_t size = copy_bytes(to, from, 0, UINT64_MAX, what);

	close(from);
	return size;
}

static void fill_tree(const struct invocation *run, const struct input *input)
{
	char *kernel_path = part_path("kernel.elf");
	int kernel = open_in_scratch("tree/boot/kernel", O_WRONLY | O_CREAT);
	int plan = open_in_scratch("tree/boot/plan", O_WRONLY | O_CREAT);
	int script = open_in_scratch("tree/boot/grub/grub.cfg", O_WRONLY | O_CREAT);

	copy_whole(kernel, open_or_fail(kernel_path, O_RDONLY), kernel_path);
	plan_write(plan, run, input);
	write_or_fail(script, configuration, strlen(configuration), "GRUB's configuration");
	close(kernel);
	close(plan);
	close(script);
	free(kernel_path);
}

/* GRUB tries to load every partition scheme, and complains on the screen of any that it lacks. */
static _Noreturn void become_grub(int log)
{
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	if (chdir(scratch) == 0 && setenv("TMPDIR", ".", true) == 0)
		execlp("grub-mkrescue", "grub-mkrescue",
		       "--install-modules=multiboot2 normal sleep test all_video part_acorn "
		       "part_amiga "
		       "part_apple part_bsd part_dfly part_dvh part_gpt part_msdos part_plan "
		       "part_sun part_sunpc",
		       "--fonts=", "--locales=", "--themes=", "-o", "image", "tree", "--", "-volid",
		       "BAREPROF", (char *)NULL);
	perror("grub-mkrescue");
	_exit(STATUS_NOT_FOUND);
}

static void call_grub(void)
{
	int log = memory_file(), status = 0;
	pid_t pid = fork();
	char text[4096];

	if (pid == 0)
		become_grub(log);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		fatal("cannot run grub-mkrescue: %s", strerror(errno));
	if (interrupt_signal())
		exit(STATUS_SIGNALLED + interrupt_signal());
	if (status) {
		ssize_t size = pread(log, text, sizeof(text), 0);

		fwrite(text, 1, size > 0 ? (size_t)size : 0, stderr);
		fatal("grub-mkrescue failed; on Debian it needs the packages " PACKAGES);
	}
	close(log);
}

static struct input gather_input(const struct invocation *run)
{
	if (!plan_runs_program(&run->plan))
		return (struct input){.kind = PLAN_INPUT_NULL};
	struct input input = input_gather(false);
	if (!input_gather_rest(&input, seconds_now() + SILENT_INPUT_SECONDS) && !input.size) {
		say("standard input is open but silent, so the image has none");
		return (struct input){.kind = PLAN_INPUT_NULL};
	}
	input_gather_rest(&input, INFINITY);
	return input;
}

/* grub-mkrescue silently omits support for a firmware whose GRUB files are not installed. */
static void warn_of_missing_firmware(void)
{
	if (access("/usr/lib/grub/i386-pc", F_OK) != 0)
		say("this image will not boot on BIOS; on Debian, install grub-pc-bin");
	if (access("/usr/lib/grub/x86_64-efi", F_OK) != 0)
		say("this image will not boot on UEFI; on Debian, install grub-efi-amd64-bin");
}

static void list_variables(void)
{
	char **variables = environment_list();

	say("and the values of these environment variables:");
	ARRAY_FOREACH(variable, variables)
		say("  %.*s", (int)strcspn(*variable, "="), *variable);
}

static void describe(const struct invocation *run, const struct input *input, uint64_t size)
{
	char baud[32] = "";

	say("wrote %s (%.1f MiB)%s", run->image, (double)size / (double)MIB,
	    pack_count() ? "; anyone who has it can read these files:" : "");
	for (size_t i = 0; i < pack_count(); i++)
		if (S_ISREG(pack_entry(i)->mode) && !pack_is_left_out(pack_entry(i)))
			say("  %10" PRIu64 "  %s", pack_entry(i)->size, pack_entry(i)->key);
	if (input->size)
		say("  %10" PRIu64 "  standard input", input->size);
	if (plan_runs_program(&run->plan))
		list_variables();
	warn_of_missing_firmware();
	if (run->plan.uart.baud)
		snprintf(baud, sizeof(baud), " --baud %u", run->plan.uart.baud);
	say("to copy it to a USB stick, which erases the stick (lsblk shows its name):");
	say("  sudo dd if=IMAGE of=/dev/sdX bs=4M conv=fsync");
	say("Secure Boot must be off. Turning it off can make BitLocker ask for its recovery key, "
	    "so have that key at hand.");
	say("before you boot it, listen on the serial cable: bareprof decode /dev/ttyUSB0%s", baud);
}

void image_write(const struct invocation *run)
{
	struct stat status;

	if (!strcmp(run->image, "-") ||
	    (stat(run->image, &status) == 0 && !S_ISREG(status.st_mode)))
		fatal("%s is not a regular file; write the image to one, and copy that with dd",
		      run->image);
	struct input input = gather_input(run);
	interrupt_catch();
	FILE *output = output_open(run->image);
	make_scratch();
	fill_tree(run, &input);
	call_grub();
	uint64_t size = copy_whole(fileno(output), open_in_scratch("image", O_RDONLY), run->image);
	output_close(output, false);
	describe(run, &input, size);
}
