/* Writes a number with commas between its thousands. */
#include "tools/lib/grouped.h"

#include <inttypes.h>
#include <stdio.h>

struct grouped grouped(uint64_t number)
{
	struct grouped result = {0};
	char plain[sizeof(result.text)], *end = result.text;
	int digits = snprintf(plain, sizeof(plain), "%" PRIu64, number);

	for (int i = 0; i < digits; i++) {
		if (i && (digits - i) % 3 == 0)
			*end++ = ',';
		*end++ = plain[i];
	}
	return result;
}
