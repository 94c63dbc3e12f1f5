/* std::regex comes as source, so it can be built with frame pointers. */
#pragma once

#include <regex>
#include <string>

#include "bench/workloads/workload.h"

static inline uint64_t matched_bytes(const char *pattern, size_t size)
{
	std::string text(size, ' ');
	std::regex expression(pattern);
	uint64_t sum = 0;

	workload_text(&text[0], text.size());
	for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end;
	     ++match)
		sum += static_cast<uint64_t>(match->length());
	return sum;
}
