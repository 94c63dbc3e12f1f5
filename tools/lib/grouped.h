/* Numbers in text that is meant for people. */
#pragma once

#include <stdint.h>

struct grouped {
	char text[sizeof("18,446,744,073,709,551,615")];
};

/* Puts commas between the thousands. `grouped(n).text` lasts to the end of the statement. */
struct grouped grouped(uint64_t number);
