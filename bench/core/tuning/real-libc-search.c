/* The C library finds a word with strstr, and with a regular expression. */
#include <regex.h>

#include "bench/core/pair.h"

static char *text;
static regex_t pattern;

void pair_prepare(void)
{
	text = pair_text(32 * KIB);
	workload_check(!regcomp(&pattern, "ring rings", REG_NOSUB), "regcomp");
}

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 150; i++) {
		sum += SECOND ? !regexec(&pattern, text, 0, NULL, 0)
			      : strstr(text, "ring rings") != NULL;
		HIDE(sum);
	}
	return sum;
}
