/* libstdc++'s regular expressions, which recurse for each character: deep stacks, from source. */
#include <regex>
#include <string>

#include "bench/workloads/workload.h"

uint64_t workload_round(void)
{
	std::string text(48 << 10, ' ');
	std::regex phrase("([a-z]+) (is|of) ([a-z]+|[0-9]+)");
	uint64_t sum = 0;

	workload_text(&text[0], text.size());
	for (std::sregex_iterator match(text.begin(), text.end(), phrase), end; match != end;
	     ++match)
		sum += static_cast<uint64_t>(match->length());
	return sum;
}
