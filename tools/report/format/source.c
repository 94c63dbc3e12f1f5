/* Finds a source file, and reads its lines with their tabs expanded. */
#include "tools/report/format/source.h"

#include <sys/stat.h>

#include "tools/lib/array.h"
#include "tools/lib/claims.h"
#include "tools/lib/intern.h"

#define TAB_WIDTH 8

const char *source_find(const struct image *image, const char *path)
{
	const char *rooted = image->root ? intern_format("%s/%s", image->root, path) : path;
	struct stat source;

	if (stat(rooted, &source) == 0)
		path = rooted;
	return stat(path, &source) == 0 && S_ISREG(source.st_mode) ? path : NULL;
}

static const char *expand_tabs(const char *line)
{
	char *spaced = NULL;

	for (; *line && *line != '\n' && *line != '\r'; line++)
		do
			arrput(spaced, *line == '\t' ? ' ' : *line);
		while (*line == '\t' && arrlenu(spaced) % TAB_WIDTH);
	arrput(spaced, '\0');
	const char *text = intern_safe(spaced);
	arrfree(spaced);
	return text;
}

const char **source_read(const struct image *image, const char *found, size_t first, size_t last)
{
	struct stat source, binary;
	const char **lines = NULL;
	char *line = NULL;
	size_t room;

	if (stat(found, &source) == 0 && stat(image->found, &binary) == 0 &&
	    source.st_mtime > binary.st_mtime)
		say("%s is newer than %s, so its lines may have moved", found, image->found);
	claim_input(found);
	FILE *file = fopen(found, "re");
	for (size_t number = 1; file && number <= last && getline(&line, &room, file) >= 0;
	     number++)
		if (number >= first)
			arrput(lines, expand_tabs(line));
	if (file)
		fclose(file);
	free(line);
	return lines;
}
