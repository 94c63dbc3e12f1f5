/* Parses the numbers, sizes, times and lists that options take. */
#include "tools/lib/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/host.h"

#define MAX_SECONDS 1e9

void usage_error(const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fatal_with(argp_err_exit_status, "%s", message);
}

/* Returns what follows the number, or NULL if there is none. */
static const char *scan_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

uint64_t parse_number(const char *option, const char *text, uint64_t low, uint64_t high)
{
	uint64_t number;
	const char *end = scan_number(text, &number);

	if (!end || *end || number < low || number > high)
		usage_error("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
			    low, high, text);
	return number;
}

uint32_t parse_baud(const char *text)
{
	return (uint32_t)parse_number("--baud", text, 50, 12000000);
}

uint64_t parse_size(const char *option, const char *text, uint64_t low, uint64_t high)
{
	static const char units[] = "KMGT";
	uint64_t number;
	const char *end = scan_number(text, &number);
	const char *unit = end && *end ? strchr(units, toupper((unsigned char)*end++)) : "";
	unsigned shift = unit && *unit ? 10 * (unsigned)(unit - units + 1) : 0;

	if (!end || !unit || (*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0) ||
	    number > high >> shift || number << shift < low)
		usage_error("%s takes a size from %" PRIu64 "M to %" PRIu64 "G, not '%s'", option,
			    low / MIB, high / GIB, text);
	return number << shift;
}

double parse_seconds(const char *option, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	seconds *= *end == 'h' ? 3600 : *end == 'm' ? 60 : 1;
	if (!(seconds > 0 && seconds < MAX_SECONDS) || (*end && (end[1] || !strchr("smh", *end))))
		usage_error("%s takes seconds such as 90 or 1.5, or a time such as 10m, not '%s'",
			    option, text);
	return seconds;
}

void parse_list(const char *option, const char *text, uint64_t *mask, uint32_t count)
{
	const char *rest = text;

	do {
		uint64_t first, last;

		rest = scan_number(rest, &first);
		last = first;
		if (rest && *rest == '-')
			rest = scan_number(rest + 1, &last);
		if (!rest || (*rest && *rest != ',') || first > last || last >= count)
			usage_error("%s takes a list such as 0,2-5 of numbers under %u, not '%s'",
				    option, count, text);
		for (uint64_t i = first; i <= last; i++)
			mask[i / 64] |= BIT(i % 64);
	} while (*rest++);
}

size_t parse_choice(const char *option, const char *text, size_t length, const char *const *names,
		    size_t count)
{
	char list[512] = "";

	for (size_t i = 0; i < count; i++) {
		size_t used = strlen(list);

		if (strlen(names[i]) == length && strncasecmp(text, names[i], length) == 0)
			return i;
		snprintf(list + used, sizeof(list) - used, "%s%s", i ? ", " : "", names[i]);
	}
	usage_error("%s takes one of %s; not '%.*s'", option, list, (int)length, text);
}
