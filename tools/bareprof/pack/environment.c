/* Keeps the program's variables, and packs the locale and time zone that they name. */
#include "tools/bareprof/pack/environment.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/lib/array.h"
#include "tools/lib/values.h"

#define LOCALES        "/usr/lib/locale"
#define LOCALE_ALIASES "/usr/share/locale/locale.alias"
#define CHARSETS       "/usr/lib/x86_64-linux-gnu/gconv/gconv-modules.cache"
#define TIME_ZONES     "/usr/share/zoneinfo"

static char **variables;

char **environment_list(void)
{
	if (!variables) {
		arrput(variables, format_text("PATH=/usr/local/bin:/usr/bin:/bin"));
		arrput(variables, format_text("HOME=/"));
	}
	return variables;
}

static char **find_variable(const char *name, size_t length)
{
	char **list = environment_list();

	ARRAY_FOREACH(variable, list)
		if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
			return variable;
	return NULL;
}

const char *environment_get(const char *name)
{
	char **variable = find_variable(name, strlen(name));

	return variable ? *variable + strlen(name) + 1 : NULL;
}

void environment_set(const char *setting)
{
	size_t length = strcspn(setting, "=");
	const char *value = setting[length] ? setting + length + 1 : getenv(setting);

	if (!length || !value)
		usage_error(
			"--env takes NAME=VALUE, or the name of a variable that is set; not '%s'",
			setting);
	char **old = find_variable(setting, length);
	char *variable = format_text("%.*s=%s", (int)length, setting, value);
	if (old) {
		free(*old);
		*old = variable;
	} else {
		arrput(variables, variable);
	}
}

/* The C library also looks for de_DE.UTF-8@euro as de_DE.utf8@euro. */
static char *normalized_locale(const char *name)
{
	char *copy = format_text("%s", name), *end = copy + strcspn(copy, ".");
	const char *rest = name + (end - copy);

	for (end += *end == '.'; *rest && *rest != '@'; rest++)
		if (isalnum((unsigned char)*rest))
			*end++ = (char)tolower((unsigned char)*rest);
	memcpy(end, rest, strlen(rest) + 1);
	return copy;
}

static bool pack_locale_folder(const char *name)
{
	char *path = format_text("%s/%s", environment_get("LOCPATH") ?: LOCALES, name);
	bool found = access(path, R_OK) == 0;

	if (found)
		pack_tree(path, NULL);
	free(path);
	return found;
}

static void pack_locale(const char *name)
{
	if (!*name || !strcmp(name, "C") || !strcmp(name, "POSIX") || strchr(name, '/'))
		return;
	char *normalized = normalized_locale(name);
	bool found = pack_locale_folder(name) || pack_locale_folder(normalized);
	if (!pack_path(LOCALES "/locale-archive") && !found)
		say("this host has no locale %s, so the program will use the C locale", name);
	pack_path(LOCALE_ALIASES);
	pack_path(CHARSETS);
	free(normalized);
}

static void pack_time_zone(const char *name)
{
	name += *name == ':';
	char *path = format_text("%s%s", *name == '/' ? "" : TIME_ZONES "/", name);

	pack_path(path);
	free(path);
}

void environment_pack(void)
{
	char **list = environment_list();

	ARRAY_FOREACH(variable, list) {
		const char *value = strchr(*variable, '=') + 1;

		if (!strncmp(*variable, "LANG=", 5) || !strncmp(*variable, "LC_", 3))
			pack_locale(value);
		else if (!strncmp(*variable, "TZ=", 3))
			pack_time_zone(value);
	}
}
