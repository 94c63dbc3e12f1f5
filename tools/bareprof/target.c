/* bareprof target: makes a stick that waits for runs, and keeps its key. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/stick.h"
#include "tools/bareprof/commands.h"
#include "tools/bareprof/run/image.h"
#include "tools/bareprof/run/stick.h"
#include "tools/bareprof/target/keys.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/scratch.h"
#include "tools/lib/system.h"
#include "tools/lib/values.h"

#define SECTOR          512
#define PARTITION_START MIB
#define PARTITION_FAT32 0x0c
#define BOOT_SIGNATURE  0xaa55

enum key {
	KEY_IMAGE = 0x100,
	KEY_PORT,
	KEY_BAUD,
};

struct request {
	const char *image;
	struct target_settings settings;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == KEY_IMAGE)
		request->image = value;
	else if (key == KEY_PORT)
		request->settings.port = (uint32_t)parse_number("--port", value, 1, UINT16_MAX);
	else if (key == KEY_BAUD)
		request->settings.baud = parse_baud(value);
	else if (key == ARGP_KEY_END && !request->image)
		usage_error("name the image to write, as in: bareprof target --image target.img");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static bool install(const char *top, const struct target_settings *settings)
{
	bool is_default = stick_install_loader(top);
	const char *path = intern_format("%s/" STICK_FOLDER "/" TARGET_FILE, top);

	unlink(path);
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (file < 0 || write_all(file, settings, sizeof(*settings)) != sizeof(*settings) ||
	    fsync(file) != 0)
		fatal("cannot write %s: %s", path, strerror(errno));
	close(file);
	return is_default;
}

static void write_partition_table(FILE *output, uint64_t partition_size)
{
	struct __attribute__((packed)) {
		uint8_t code[446];
		uint8_t status, first_chs[3], type, last_chs[3];
		uint32_t first_sector, sector_count;
		uint8_t other_partitions[3][16];
		uint16_t signature;
	} table = {.type = PARTITION_FAT32,
		   .first_sector = PARTITION_START / SECTOR,
		   .sector_count = (uint32_t)(partition_size / SECTOR),
		   .signature = BOOT_SIGNATURE};

	write_or_fail(fileno(output), &table, sizeof(table), "the image");
	lseek(fileno(output), PARTITION_START, SEEK_SET);
}

static void write_disk(const struct request *request)
{
	FILE *output = output_open(request->image);

	install(scratch_path("."), &request->settings);
	write_partition_table(output, image_make_partition(0));
	int partition = open_or_fail(scratch_path("fat"), O_RDONLY);

	fchmod(fileno(output), S_IRUSR | S_IWUSR);
	copy_bytes(fileno(output), partition, 0, UINT64_MAX, request->image);
	close(partition);
	output_close(output, false);
	say("wrote %s; to copy it to a USB stick, which erases the stick:", request->image);
	say("  sudo dd if=IMAGE of=/dev/sdX bs=4M conv=fsync");
}

int target_main(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{"image", KEY_IMAGE, "PATH",
		 .doc = "Write a bootable image, or turn a mounted stick into a target"},
		{"port", KEY_PORT, "N", .doc = "Listen on this TCP port (default: 7486)"},
		{"baud", KEY_BAUD, "N", .doc = "The speed of its serial ports (default: 115200)"},
		{0},
	};
	static const struct argp syntax = {
		options, parse_option,
		.doc = "Make a UEFI stick that waits for runs, so that a real machine needs no "
		       "reboot between them.\v"
		       "Examples:\n"
		       "  bareprof target --image target.img\n"
		       "  bareprof record --machine net:192.0.2.7 -- ./program\n"
		       "  bareprof stat --machine serial:/dev/ttyUSB0 -- ./program"};
	struct request request = {.settings = {.greeting = TARGET_GREETING,
					       .port = TARGET_DEFAULT_PORT,
					       .baud = TARGET_DEFAULT_BAUD}};

	argp_parse(&syntax, argc, argv, 0, NULL, &request);
	bool is_folder = image_is_folder(request.image);

	interrupt_catch();
	fill_randomly(request.settings.key, KEY_SIZE);
	say("the target's key is in %s", key_save(request.settings.key));
	if (!is_folder)
		write_disk(&request);
	else if (!install(request.image, &request.settings))
		say("the volume starts another system, so add a boot entry for \\" STICK_FOLDER
		    "\\" STICK_LOADER " with efibootmgr");
	say("whoever can read the key, here or on the stick, can run any code on the target");
	say("boot it by UEFI, with Secure Boot off; its screen shows what to give to --machine");
	return 0;
}
