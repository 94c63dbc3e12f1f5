/* The names that the emulated PMU accepts, as initialisers for arrays of strings. */
#pragma once

#define VPMU_DEFAULT_MODEL "skylake"

#define VPMU_MODEL_NAMES                                                                         \
	"p4", "core2", "nehalem", "haswell", "skylake", "alderlake", "lunarlake", "k10", "zen2", \
		"zen4", "zen5", "kvm-intel", "kvm-amd"

#define VPMU_FAULT_NAMES                                                                        \
	"dead-counters", "lost-pmi", "late-pmi", "wrong-width", "no-auto-mask", "reversed-lbr", \
		"uneven-pmi", "masked-overflow", "costly-nmi", "no-debugctl", "imprecise-ip",   \
		"wrong-address", "ignored-rearm"
