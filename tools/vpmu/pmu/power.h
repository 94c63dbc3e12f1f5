/*
 * The registers for clock speed, throttling, SMIs and microcode. A requested speed shows only in
 * APERF; the emulated core runs no faster for it.
 */
#pragma once

#include "common/base.h"

struct power {
	const struct board *board; /* NULL if the model has none of the registers */
	uint64_t reference_cycles, actual_centicycles;
	uint64_t legacy_request, request, is_autonomous; /* the last two belong to HWP or CPPC */
	uint64_t speed;
	bool is_limited; /* the power limit keeps the speed below the request */
	uint64_t thermal_status, notifications, hardware_configuration;
};
