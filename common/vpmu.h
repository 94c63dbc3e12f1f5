/* What bareprof knows of the emulated PMU. The lists of names are initialisers for arrays. */
#pragma once

#define VPMU_DEFAULT_MODEL "skylake"

/* Raise it when a change to the core model moves its figures, so that old baselines are refused. */
#define VPMU_CORE_VERSION "2"

#define VPMU_MODEL_NAMES                                                                         \
	"p4", "core2", "nehalem", "haswell", "skylake", "alderlake", "lunarlake", "k10", "zen2", \
		"zen4", "zen5", "kvm-intel", "kvm-amd"

#define VPMU_FAULT_NAMES                                                                        \
	"dead-counters", "lost-pmi", "late-pmi", "wrong-width", "no-auto-mask", "reversed-lbr", \
		"uneven-pmi", "masked-overflow", "costly-nmi", "no-debugctl", "imprecise-ip",   \
		"wrong-address", "ignored-rearm"
