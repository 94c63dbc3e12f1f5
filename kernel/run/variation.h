/* What `stat --vary` changes from one run to the next, although it should not matter. */
#pragma once

#include "kernel/sched/run.h"

/* The seed and the number determine the result. Number 0 changes nothing. */
struct variation variation_of(uint64_t seed, uint32_t number);
