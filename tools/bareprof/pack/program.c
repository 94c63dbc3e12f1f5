/* Searches PATH, follows #! lines, and packs the files that the arguments name. */
#include "tools/bareprof/pack/program.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/libraries.h"
#include "tools/bareprof/pack/linking.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/lib/array.h"
#include "tools/lib/binary.h"

#define MAX_SCRIPT_LINE  256 /* as on Linux */
#define MAX_SCRIPT_DEPTH 4

static struct program program;

static bool is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Like a shell, finds the first executable file of this name, or else the first of any kind. */
static char *find_on_path(const char *name, const char *folders)
{
	char *found = NULL;

	if (strchr(name, '/'))
		return format_text("%s", name);
	for (size_t length; *name; folders += length + 1) {
		length = strcspn(folders, ":");
		char *path = format_text("%.*s/%s", length ? (int)length : 1,
					 length ? folders : ".", name);
		if (is_file(path) && (!found || (access(found, X_OK) && !access(path, X_OK)))) {
			free(found);
			found = path;
		} else {
			free(path);
		}
		if (!folders[length])
			break;
	}
	return found;
}

struct script {
	char line[MAX_SCRIPT_LINE];
	char *interpreter, *argument;
};

static bool read_script(const char *path, struct script *script)
{
	FILE *file = fopen(path, "re");
	char *rest;

	if (!file)
		return false;
	bool marked = fgets(script->line, sizeof(script->line), file) &&
		      strncmp(script->line, "#!", 2) == 0;
	fclose(file);
	script->interpreter = marked ? strtok_r(script->line + 2, " \t\n", &rest) : NULL;
	if (!script->interpreter)
		return false;
	do
		script->argument = strtok_r(NULL, " \t\n", &rest);
	while (script->argument && (*script->argument == '-' || strchr(script->argument, '=')));
	return true;
}

/* What `#!/usr/bin/env NAME` will run, or NULL. The caller frees it. */
static char *env_target(const struct script *script)
{
	if (strcmp(basename(script->interpreter), "env") != 0 || !script->argument)
		return NULL;
	return find_on_path(script->argument, environment_get("PATH"));
}

static _Noreturn void refuse(const char *path, const char *reason)
{
	fatal_with(STATUS_CANNOT_RUN, "cannot run %s: %s", path, reason);
}

static bool is_cut_short(Elf *elf, const GElf_Ehdr *header)
{
	size_t size = 0;
	GElf_Phdr segment;

	elf_rawfile(elf, &size);
	for (int i = 0; i < header->e_phnum; i++)
		if (!gelf_getphdr(elf, i, &segment) ||
		    (segment.p_type == PT_LOAD &&
		     (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)))
			return true;
	return false;
}

static void check_elf(const char *path, bool ring0)
{
	Elf *elf = binary_open(path);
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header))
		refuse(path, "it is neither an ELF executable nor a #! script");
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		refuse(path, "it is a 32-bit program, and bareprof runs x86-64 programs only");
	if (header.e_machine != EM_X86_64)
		refuse(path, "it is for another processor, and bareprof runs x86-64 programs only");
	if (!elf_is_loadable(elf) || !header.e_entry)
		refuse(path, "it is an object file, a library or a core dump, not an executable");
	if (is_cut_short(elf, &header))
		refuse(path, "the file is cut short");
	struct linking linking = linking_read(elf);
	arrfree(linking.needed);
	if (ring0 && linking.interpreter)
		refuse(path,
		       "--ring0 takes a freestanding program; link it with -static -nostdlib");
	binary_close(elf);
}

static const char *pack_executable(const char *path, const char *script)
{
	const char *real = pack_path(path);

	if (!real && script)
		fatal_with(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
			   "cannot run %s, the interpreter of %s: %s", path, script,
			   strchr(path, '\r') ? "the script has DOS line ends" : strerror(errno));
	if (!real && errno != ENODEV)
		fatal_with(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
			   "cannot run %s: %s", path, strerror(errno));
	if (!real || !is_file(real))
		refuse(path, "it is not a regular file");
	if (access(real, X_OK) != 0)
		refuse(path, "it has no execute permission");
	return real;
}

/* Follows #! lines, and returns the ELF file at their end. */
static const char *pack_chain(const char *path, const char *parent, int depth, bool ring0)
{
	const char *real = pack_executable(path, parent);
	struct script script;

	if (ring0 || !read_script(real, &script)) {
		check_elf(path, ring0);
		return real;
	}
	if (depth == MAX_SCRIPT_DEPTH)
		refuse(path, "its #! lines nest too deeply");
	real = pack_chain(script.interpreter, path, depth + 1, false);
	char *target = env_target(&script);
	if (target)
		real = pack_chain(target, path, depth + 1, false);
	free(target);
	return real;
}

/* A file that exists, or else the folder in which the program might create it. */
static void pack_named_file(const char *text)
{
	const char *slash = strrchr(text, '/');

	if (!*text || strlen(text) >= PATH_MAX || pack_path(text) || !slash)
		return;
	char *folder = format_text("%.*s/", (int)(slash - text), text);
	pack_path(folder);
	free(folder);
}

/* A shell turns <(COMMAND) into a path under /dev/fd. The guest has its own standard streams. */
static void warn_of_pipe(const char *argument)
{
	struct stat status;

	if (fnmatch("/dev/std*", argument, 0) && fnmatch("/*/fd/[012]", argument, 0) &&
	    stat(argument, &status) == 0 && S_ISFIFO(status.st_mode))
		say("%s is a pipe, which the program will not find; use a file or standard input",
		    argument);
}

/* An argument may name a file as FILE, --option=FILE, @FILE or -fFILE. */
static void pack_argument(const char *argument)
{
	const char *equals = strchr(argument, '=');

	warn_of_pipe(argument);
	pack_named_file(argument);
	if (equals)
		pack_named_file(equals + 1);
	if (argument[0] == '@')
		pack_named_file(argument + 1);
	if (argument[0] == '-' && argument[1] && argument[1] != '-' && is_file(argument + 2))
		pack_path(argument + 2);
}

static void warn_of_host_setting(const char *name)
{
	const char *value = getenv(name);

	if (value && *value && !environment_get(name))
		say("%s is set here but not for the program; --env %s passes it on", name, name);
}

/* Packs the interpreters and libraries of all that is packed. */
static void pack_dependencies(void)
{
	struct script script;

	for (size_t done = 0; done < pack_count(); done++) {
		struct packed file = *pack_entry(done);

		if (!S_ISREG(file.mode))
			continue;
		const char **libraries = libraries_pack(file.source, false);
		arrfree(libraries);
		if (!(file.mode & S_IXUSR) || !read_script(file.source, &script))
			continue;
		char *target = env_target(&script);
		pack_path(script.interpreter);
		if (target)
			pack_path(target);
		free(target);
	}
}

const struct program *program_pack(char **arguments, bool ring0)
{
	program.path = find_on_path(arguments[0], getenv("PATH") ?: environment_get("PATH"));
	if (!program.path)
		fatal_with(STATUS_NOT_FOUND, "cannot run %s: it is not on PATH%s", arguments[0],
			   is_file(arguments[0]) ? "; for the file here, put ./ before it" : "");
	pack_path(".");
	program.executable = pack_chain(program.path, NULL, 0, ring0);
	program.libraries = libraries_pack(program.executable, true);
	if (program.libraries) {
		warn_of_host_setting("LD_LIBRARY_PATH");
		warn_of_host_setting("LD_PRELOAD");
	}
	arrput(program.libraries, NULL);
	for (char **argument = arguments + 1; *argument; argument++)
		pack_argument(*argument);
	environment_pack();
	pack_dependencies();
	return &program;
}
