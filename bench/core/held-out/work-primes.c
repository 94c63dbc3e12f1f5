/* Testing for primes with odd divisors only, and with all of them. */
#include "bench/core/pair.h"

uint64_t workload_round(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < 50000; i++) {
		uint32_t number = 2 * (uint32_t)i + 5, divisor = 3;

		while (divisor * divisor <= number && number % divisor)
			divisor += SECOND ? 1 : 2;
		sum += divisor * divisor > number;
	}
	return sum;
}
