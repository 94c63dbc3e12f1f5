/* Demangles and shortens the names in a symbol table. */
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/symbol.h"

#define LONGEST_ARGUMENTS 24 /* of a template, that are shown without --full-names */

/* Returns 1, or the length of an operator's name, whose brackets need not pair. */
static size_t token_length(const char *text)
{
	size_t word = strlen("operator");

	return strncmp(text, "operator", word) == 0 ? word + strspn(text + word, "<=>-") : 1;
}

/* Past the bracket that closes the one at `text`; NULL if none does. */
static const char *skip_arguments(const char *text)
{
	for (int depth = 0; *text; text += token_length(text)) {
		depth += (*text == '<') - (*text == '>');
		if (!depth)
			return text + 1;
	}
	return NULL;
}

static void shorten_templates(char *name)
{
	for (char *at = name; *at; at += token_length(at)) {
		const char *end = *at == '<' ? skip_arguments(at) : NULL;

		if (end && end - at > LONGEST_ARGUMENTS)
			memmove(stpcpy(at, "<...>"), end, strlen(end) + 1);
	}
}

/* NULL if the name is not mangled. Rust's older scheme is also valid C++, so it is tried first. */
static char *demangle(const char *name, bool full)
{
	char *plain = rust_demangle(name, DMGL_NO_OPTS);

	if (plain)
		return plain;
	plain = cplus_demangle_v3(name, full ? DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP : DMGL_ANSI);
	if (plain && !full)
		shorten_templates(plain);
	return plain;
}

const char *symbol_display_name(const char *name, bool full)
{
	const char *suffix = strchrnul(name + (*name == '@'), '@');
	char *bare = format_text("%.*s", (int)(suffix - name), name);
	char *plain = demangle(bare, full);

	/* Any other suffix is a symbol version, which a stripped copy would not show. */
	char *whole = format_text("%s%s", plain ?: bare, strcmp(suffix, "@plt") == 0 ? suffix : "");
	const char *shown = intern_safe(whole);

	free(whole);
	free(plain);
	free(bare);
	return shown;
}
