/* A key's file is named after its public ID, so a target may change its address. */
#include "tools/bareprof/target/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/target/tunnel.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/system.h"

void fill_randomly(void *bytes, size_t size)
{
	if (getentropy(bytes, size) != 0)
		fatal("cannot get random bytes: %s", strerror(errno));
}

static const char *config_folder(void)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (config && *config == '/')
		return config;
	if (!home || !*home)
		fatal("set HOME or XDG_CONFIG_HOME, where the keys of targets are kept");
	return intern_format("%s/.config", home);
}

static const char *key_path(const uint8_t id[KEY_ID_SIZE])
{
	uint64_t number;

	memcpy(&number, id, sizeof(number));
	return intern_format("%s/bareprof/%016" PRIx64 ".key", config_folder(), number);
}

const char *key_save(const uint8_t key[KEY_SIZE])
{
	uint8_t id[KEY_ID_SIZE];

	tunnel_name_key(key, id);
	mkdir(config_folder(), S_IRWXU);
	mkdir(intern_format("%s/bareprof", config_folder()), S_IRWXU);
	const char *path = key_path(id);
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (file < 0 || write_all(file, key, KEY_SIZE) != KEY_SIZE || fsync(file) != 0)
		fatal("cannot save the target's key as %s: %s", path, strerror(errno));
	close(file);
	return path;
}

void key_load(const char *machine, const uint8_t id[KEY_ID_SIZE], uint8_t key[KEY_SIZE])
{
	const char *path = key_path(id);
	struct stat status;

	if (stat(path, &status) != 0)
		fatal("%s needs the key %s: %s; copy it from where 'bareprof target' made the "
		      "stick",
		      machine, path, strerror(errno));
	if (status.st_mode & (S_IRWXG | S_IRWXO))
		fatal("other users have access to the key %s; chmod it to 600", path);
	int file = open_or_fail(path, O_RDONLY);

	if (status.st_size != KEY_SIZE || read(file, key, KEY_SIZE) != KEY_SIZE)
		fatal("%s is not a key", path);
	close(file);
}
