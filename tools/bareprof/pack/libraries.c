/* Follows the search order of glibc's and musl's dynamic loaders. */
#include "tools/bareprof/pack/libraries.h"

#include <string.h>
#include <unistd.h>

#include "tools/bareprof/pack/environment.h"
#include "tools/bareprof/pack/linking.h"
#include "tools/bareprof/pack/loader_cache.h"
#include "tools/bareprof/pack/pack.h"
#include "tools/lib/array.h"
#include "tools/lib/binary.h"

#define GLIBC_FOLDERS \
	"/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"
#define MUSL_FOLDERS     "/lib:/usr/local/lib:/usr/lib"
#define MUSL_FOLDER_LIST "/etc/ld-musl-x86_64.path"

struct object {
	char *path;       /* as the loader would open it */
	const char *real; /* with symbolic links resolved */
	Elf *elf;
	struct linking linking;
	size_t parent; /* the object that asked for it */
};

struct search {
	struct object *objects; /* in the order of loading, the program first */
	bool required, musl;
};

/* False if the loader would pass over this file. */
static bool add_object(struct search *search, const char *path, size_t parent)
{
	Elf *elf = binary_open(path);
	const char *real = elf && elf_is_loadable(elf) ? pack_path(path) : NULL;
	bool is_new = real;

	ARRAY_FOREACH(object, search->objects)
		is_new &= object->real != real;
	if (is_new)
		arrput(search->objects, ((struct object){format_text("%s", path), real, elf,
							 linking_read(elf), parent}));
	else
		binary_close(elf);
	return real;
}

/* `folder` has `length` bytes, and may start with $ORIGIN: the folder of `owner`. */
static char *path_in(const char *folder, size_t length, const char *owner, const char *name)
{
	static const char *const tokens[] = {"$ORIGIN", "${ORIGIN}"};

	for (size_t i = 0; i < COUNT_OF(tokens); i++) {
		size_t skip = strlen(tokens[i]);

		if (length >= skip && strncmp(folder, tokens[i], skip) == 0)
			return format_text("%.*s.%.*s/%s", (int)(basename(owner) - owner), owner,
					   (int)(length - skip), folder + skip, name);
	}
	return format_text("%.*s/%s", length ? (int)length : 1, length ? folder : ".", name);
}

static bool find_in(struct search *search, const char *folders, size_t owner, const char *name,
		    size_t parent)
{
	bool found = false;

	for (size_t length; folders && *folders && !found; folders += length + !!folders[length]) {
		length = strcspn(folders, ":\n");
		char *path = path_in(folders, length, search->objects[owner].path, name);
		found = add_object(search, path, parent);
		free(path);
	}
	return found;
}

static bool find_in_rpaths(struct search *search, const char *name, size_t parent)
{
	if (search->objects[parent].linking.runpath)
		return false;
	for (size_t owner = parent;; owner = search->objects[owner].parent) {
		if (find_in(search, search->objects[owner].linking.rpath, owner, name, parent))
			return true;
		if (owner == 0)
			return false;
	}
}

static bool find_as_glibc(struct search *search, const char *name, size_t parent)
{
	const char **paths = loader_cache_find(name);
	bool found = false;

	pack_path(LOADER_CACHE);
	ARRAY_FOREACH(path, paths)
		found |= add_object(search, *path, parent);
	arrfree(paths);
	return found || find_in(search, GLIBC_FOLDERS, 0, name, parent);
}

static bool find_as_musl(struct search *search, const char *name, size_t parent)
{
	char folders[4096] = MUSL_FOLDERS;
	FILE *list = fopen(MUSL_FOLDER_LIST, "re");

	if (list) {
		folders[fread(folders, 1, sizeof(folders) - 1, list)] = '\0';
		fclose(list);
	}
	if (!strncmp(name, "libc.", strlen("libc."))) /* the loader is the C library */
		return true;
	pack_path(MUSL_FOLDER_LIST);
	return find_in(search, folders, 0, name, parent);
}

static bool find_library(struct search *search, const char *name, size_t parent)
{
	ARRAY_FOREACH(object, search->objects)
		if (object->linking.soname && strcmp(object->linking.soname, name) == 0)
			return true;
	if (strchr(name, '/'))
		return add_object(search, name, parent);
	return find_in_rpaths(search, name, parent) ||
	       find_in(search, environment_get("LD_LIBRARY_PATH"), 0, name, parent) ||
	       find_in(search, search->objects[parent].linking.runpath, parent, name, parent) ||
	       (search->musl ? find_as_musl : find_as_glibc)(search, name, parent);
}

static void add_needed(struct search *search, size_t index)
{
	struct linking linking = search->objects[index].linking;

	ARRAY_FOREACH(name, linking.needed)
		if (!find_library(search, *name, index) && search->required)
			fatal_with(STATUS_NOT_FOUND,
				   "%s needs %s, which was not found; if it is in an unusual "
				   "place, add --env LD_LIBRARY_PATH=FOLDER",
				   search->objects[index].path, *name);
	if (linking.unwinds && !search->musl)
		find_library(search, "libgcc_s.so.1", index);
}

static void add_loader(struct search *search, const char *loader)
{
	search->musl = strstr(loader, "ld-musl");
	if (!add_object(search, loader, 0) && search->required)
		fatal_with(STATUS_NOT_FOUND, "%s needs the loader %s, which was not found",
			   search->objects[0].path, loader);
	char *names = format_text("%s", environment_get("LD_PRELOAD") ?: "");
	for (char *rest = names, *name; (name = strsep(&rest, ": "));)
		if (*name)
			find_library(search, name, 0);
	free(names);
}

const char **libraries_pack(const char *path, bool required)
{
	struct search search = {.required = required};
	const char **libraries = NULL;

	if (!add_object(&search, path, 0))
		return NULL;
	if (search.objects[0].linking.interpreter)
		add_loader(&search, search.objects[0].linking.interpreter);
	for (size_t i = 0; i < arrlenu(search.objects); i++)
		add_needed(&search, i);
	ARRAY_FOREACH(object, search.objects) {
		if (object != search.objects)
			arrput(libraries, object->real);
		arrfree(object->linking.needed);
		binary_close(object->elf);
		free(object->path);
	}
	arrfree(search.objects);
	return libraries;
}
