/* Gives different functions different names, and matches names that users type. */
#include "tools/report/symbols/function_name.h"

#include <ctype.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"

/* What may be added to a name, in the order in which it is tried. */
enum detail {
	DETAIL_PARAMETERS,
	DETAIL_IMAGE,
	DETAIL_IMAGE_PATH,
	DETAIL_FILE,
	DETAIL_ORDINAL
};

/* The names from `first` up to `end`, which are all shown alike so far. */
struct name_group {
	struct function_name **first, **end;
	bool by_stem;
};

static size_t stem_length(const char *symbol)
{
	static const char *const marks[] = {".isra.", ".constprop.", ".part.",
					    ".cold",  ".lto_priv.",  ".llvm."};
	size_t length = strlen(symbol);

	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *mark = strstr(symbol, marks[i]);

		if (mark && mark[strlen(marks[i])] <= '9')
			length = min_u64(length, (size_t)(mark - symbol));
	}
	return length;
}

struct function_name function_name_of(const struct image *image, struct symbol symbol)
{
	struct function_name name = {.clone = intern_text(""),
				     .image = image,
				     .file = symbol.file ? intern_safe(symbol.file) : NULL,
				     .start = symbol.start,
				     .shown = image_function_name(image, symbol)};

	for (size_t i = 0; i < SPELLINGS; i++)
		name.spellings[i] = name.shown;
	if (!symbol.name)
		return name;
	size_t length = stem_length(symbol.name);
	char *stem = format_text("%.*s", (int)length, symbol.name);

	name.clone = intern_safe(symbol.name + length);
	name.spellings[SPELLING_SYMBOL] = intern_safe(symbol.name);
	name.spellings[SPELLING_FULL] = name.spellings[SPELLING_FULL_STEM] =
		symbol_display_name(symbol.name, true);
	if (*name.clone) {
		name.spellings[SPELLING_SHORT_STEM] = symbol_display_name(stem, false);
		name.spellings[SPELLING_FULL_STEM] = symbol_display_name(stem, true);
	}
	/* Demangling drops the suffix, which is what tells a cold part from its function. */
	if (strstr(name.clone, ".cold") && name.shown == name.spellings[SPELLING_SHORT_STEM])
		name.shown = name.spellings[SPELLING_SHORT] = intern_format("%s.cold", name.shown);
	free(stem);
	return name;
}

/* NULL if it is unknown. Generated code has no image file, and is known by its name alone. */
static const char *detail_of(const struct function_name *name, enum detail detail, bool by_stem)
{
	const char *full = name->spellings[by_stem ? SPELLING_FULL_STEM : SPELLING_FULL];

	if (detail == DETAIL_PARAMETERS)
		return full == name->shown ? NULL : full;
	if (!name->image->path)
		return NULL;
	if (detail == DETAIL_FILE)
		return name->file;
	if (name->in_program)
		return intern_text("");
	return detail == DETAIL_IMAGE ? name->image->name : name->image->label;
}

static bool detail_differs(struct name_group group, enum detail detail)
{
	const char *seen[2] = {NULL, NULL};

	for (struct function_name **name = group.first; name < group.end; name++) {
		const char *value = detail_of(*name, detail, group.by_stem);
		const char **before = &seen[(*name)->is_old];

		if (value && *before && value != *before)
			return true;
		*before = value ?: *before;
	}
	return false;
}

static void add_detail(struct name_group group, enum detail detail)
{
	if (!detail_differs(group, detail))
		return;
	for (struct function_name **name = group.first; name < group.end; name++) {
		const char *value = detail_of(*name, detail, group.by_stem);

		(*name)->shows_image |= detail == DETAIL_IMAGE && value && *value;
		if (value && detail == DETAIL_PARAMETERS)
			(*name)->shown = value;
		else if (value && *value)
			(*name)->shown = intern_format("%s [%s]", (*name)->shown, value);
	}
}

/* Where names are stems, the clones of one function are numbered apart, so that they stay one. */
static void add_ordinals(struct name_group group)
{
	const struct function_name *last = NULL;
	bool needed = false;

	for (struct function_name **at = group.first; at < group.end; at++) {
		struct function_name *name = *at;

		if (!name->start || !name->image->path)
			continue;
		name->ordinal = 1;
		if (last && last->is_old == name->is_old &&
		    (!group.by_stem || last->clone == name->clone))
			name->ordinal = last->ordinal +
					(last->start != name->start || last->image != name->image);
		needed |= name->ordinal > 1;
		last = name;
	}
	for (struct function_name **name = group.first; needed && name < group.end; name++)
		if ((*name)->ordinal)
			(*name)->shown = intern_format("%s #%u", (*name)->shown, (*name)->ordinal);
}

static int compare_names(const void *left, const void *right)
{
	const struct function_name *a = *(struct function_name *const *)left;
	const struct function_name *b = *(struct function_name *const *)right;

	return compare_u64((uintptr_t)a->shown, (uintptr_t)b->shown) ?: compare_u64(a->is_old, b->is_old) ?: strcmp(a->clone, b->clone) ?: memcmp(&a->image->id, &b->image->id, sizeof(a->image->id)) ?: compare_u64(a->start, b->start);
}

/* Splits the group into sets of equal names, and tells the names in each set apart. */
static void refine(struct name_group all, enum detail detail)
{
	struct name_group group = all;

	qsort(all.first, (size_t)(all.end - all.first), sizeof(void *), compare_names);
	for (; group.first < all.end; group.first = group.end) {
		for (group.end = group.first + 1;
		     group.end < all.end && (*group.end)->shown == (*group.first)->shown;)
			group.end++;
		if (detail == DETAIL_ORDINAL) {
			add_ordinals(group);
		} else {
			add_detail(group, detail);
			refine(group, detail + 1);
		}
	}
}

void function_names_distinguish(struct function_name **names, enum spelling first)
{
	bool by_stem = first == SPELLING_SHORT_STEM || first == SPELLING_FULL_STEM;

	ARRAY_FOREACH(name, names)
		(*name)->shown = (*name)->spellings[first];
	if (names)
		refine((struct name_group){names, names + arrlenu(names), by_stem},
		       DETAIL_PARAMETERS);
	ARRAY_FOREACH(name, names)
		if ((*name)->source_line)
			(*name)->shown =
				intern_format("%s %s", (*name)->shown, (*name)->source_line);
}

/* Past `start` if the text begins with it, else NULL. Some formats replace ';' and ','. */
static const char *skip(const char *text, const char *start)
{
	if (!text || !start)
		return NULL;
	for (; *start; text++, start++)
		if (*text != *start && !(*start == ';' && *text == ':') &&
		    !(*start == ',' && *text == ';'))
			return NULL;
	return text;
}

static const char *skip_detail(const char *text, const char *value)
{
	return skip(skip(skip(text, " ["), value), "]") ?: text;
}

/* What may follow a whole name: a line, an offset, or the mark of an inlined function. */
static bool is_ending(const struct function_name *name, const char *text)
{
	const char *offset = skip(text, "+0x"), *colon = strrchr(text, ':');

	if (!*text || strcmp(text, " (inlined)") == 0)
		return true;
	if (offset)
		return !offset[strspn(offset, "0123456789abcdef")];
	if (name->source_line)
		return *text == ' ' && strcmp(text + 1, name->source_line) == 0;
	return *text == ' ' && !strchr("[#", text[1]) && colon && isdigit((unsigned char)colon[1]);
}

static bool details_match(const struct function_name *name, const char *text)
{
	char *end;

	/* A name with a file or an ordinal, but no image, is that of the program's own function. */
	if (name->shows_image && skip_detail(text, name->image->name) == text)
		return is_ending(name, text);
	text = skip_detail(skip_detail(text, name->image->name), name->image->label);
	text = skip_detail(text, name->file);
	if (!skip(text, " #"))
		return is_ending(name, text);
	return strtoul(skip(text, " #"), &end, 10) == name->ordinal && is_ending(name, end);
}

bool function_name_matches(const struct function_name *name, const char *text)
{
	for (size_t i = 0; i < SPELLINGS; i++) {
		const char *rest = skip(text, name->spellings[i]);

		if (rest && details_match(name, rest))
			return true;
	}
	return false;
}
