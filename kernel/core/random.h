/* Pseudo-random numbers. */
#pragma once

#include "common/base.h"

/* SplitMix64 accepts any seed, and gives unrelated output for similar seeds. */
static inline uint64_t random_word(uint64_t *state)
{
	uint64_t word = *state += GOLDEN_RATIO;

	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}
