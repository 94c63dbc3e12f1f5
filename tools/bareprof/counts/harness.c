#include "tools/bareprof/counts/harness.h"

#include <jansson.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/intern.h"

#define MAX_GROUPS    6
#define CSV_PRECISION 1e-5 /* it has six digits, but drops the zeros at their end */
#define NUMBER        "[0-9][0-9.e+-]*"
#define BLANKS        "[ \t]+"

enum pattern {
	GOOGLE_ROW,
	GOOGLE_FIELD,
	GOOGLE_CSV,
	GO_PACKAGE,
	GO_NAME,
	GO_RESULT,
	PATTERNS
};

static const char *const patterns[PATTERNS] = {
	[GOOGLE_ROW] =
		"^([^ ]|[^ ].*[^ ]) +(" NUMBER ") ([num]?s) +" NUMBER " [num]?s +([0-9]+)( |$)",
	[GOOGLE_FIELD] = "^      \"(name|iterations|real_time|time_unit|error_occurred|skipped)\": "
			 "(.*[^,]),?$",
	[GOOGLE_CSV] = "^\"(.*)\",([0-9]+),(" NUMBER ")," NUMBER ",([num]?s),",
	[GO_PACKAGE] = "^pkg: ([^ ]+)$",
	[GO_NAME] = "^(Benchmark[^ \t]*)",
	[GO_RESULT] = "(^|[ \t])([0-9]+)" BLANKS "(" NUMBER ") ns/op",
};

/* On a match, `groups` gets the text of each pair of parentheses, from index 1. */
static bool matches(enum pattern pattern, const char *line, const char *groups[MAX_GROUPS])
{
	static regex_t compiled[PATTERNS];
	regmatch_t found[MAX_GROUPS];
	regex_t *regex = &compiled[pattern];

	if (!regex->re_nsub && regcomp(regex, patterns[pattern], REG_EXTENDED) != 0)
		fatal("cannot compile the pattern %s", patterns[pattern]);
	if (regexec(regex, line, MAX_GROUPS, found, 0) != 0)
		return false;
	for (size_t i = 1; i < MAX_GROUPS; i++)
		groups[i] = found[i].rm_so < 0
				    ? ""
				    : intern_field(line + found[i].rm_so,
						   (size_t)(found[i].rm_eo - found[i].rm_so));
	return true;
}

static bool make_result(struct harness_result *result, const char *name, const char *iterations,
			const char *number, const char *unit)
{
	const char *point = strchr(number, '.'), *exponent = strchr(number, 'e');
	double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
	double scale = *unit == 'n' ? 1 : *unit == 'u' ? 1e3 : *unit == 'm' ? 1e6 : 1e9;

	*result = (struct harness_result){
		name, strtod(iterations ?: "1", NULL), scale * strtod(number, NULL),
		scale * pow(10, (exponent ? strtod(exponent + 1, NULL) : 0) - decimals)};
	return name && isfinite(result->nanoseconds) && isfinite(result->resolution) &&
	       result->nanoseconds >= 0;
}

static const char *unquoted(const char *text)
{
	json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
	const char *plain = intern_safe(json_string_value(value) ?: text);

	json_decref(value);
	return plain;
}

/* The JSON has a line for each field, so it can be read even among the program's other output. */
static bool read_field(struct harness *harness, const char *key, const char *value,
		       struct harness_result *result)
{
	if (!strcmp(key, "name")) {
		harness->json_name = unquoted(value);
		harness->json_time = NULL;
	} else if (!strcmp(key, "iterations")) {
		harness->json_iterations = value;
	} else if (!strcmp(key, "real_time")) {
		harness->json_time = value;
	} else if (!strcmp(key, "time_unit")) {
		return harness->json_time &&
		       make_result(result, harness->json_name, harness->json_iterations,
				   harness->json_time, unquoted(value));
	} else {
		harness->json_name = NULL;
	}
	return false;
}

/* What a Go benchmark prints itself comes between its name and its result. */
static bool read_go(struct harness *harness, const char *line, struct harness_result *result)
{
	const char *groups[MAX_GROUPS];

	if (matches(GO_PACKAGE, line, groups))
		harness->package = groups[1];
	if (matches(GO_NAME, line, groups))
		harness->go_name = harness->package
					   ? intern_format("%s.%s", harness->package, groups[1])
					   : groups[1];
	return matches(GO_RESULT, line, groups) &&
	       make_result(result, harness->go_name, groups[2], groups[3], "ns");
}

static bool read_csv(const char *groups[MAX_GROUPS], struct harness_result *result)
{
	bool is_sound = make_result(result, groups[1], groups[2], groups[3], groups[4]);

	result->resolution = fmin(result->resolution, result->nanoseconds * CSV_PRECISION);
	return is_sound;
}

bool harness_read(struct harness *harness, const char *line, struct harness_result *result)
{
	const char *groups[MAX_GROUPS];

	if (matches(GOOGLE_FIELD, line, groups))
		return read_field(harness, groups[1], groups[2], result);
	if (matches(GOOGLE_CSV, line, groups))
		return read_csv(groups, result);
	if (strstr(line, "s ") && matches(GOOGLE_ROW, line, groups))
		return make_result(result, groups[1], groups[4], groups[2], groups[3]);
	return read_go(harness, line, result);
}
