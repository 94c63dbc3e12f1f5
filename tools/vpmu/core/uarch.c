/*
 * The figures come from the vendors' optimisation manuals and from published measurements of
 * desktop parts. Core 2 has two levels of cache, and its second is split here into a small and a
 * large part.
 */
#include "tools/vpmu/core/uarch.h"

const struct uarch uarch_core2 = {
	.width = 4,
	.window = 96,
	.mispredict_penalty = 15,
	.predictor_bits = 10,
	.fill_buffers = 8,
	.l1i = {64, 8},
	.l1d = {64, 8},
	.l2 = {512, 8},
	.l3 = {4096, 24},
	.itlb = {32, 4},
	.dtlb = {4, 4},
	.stlb = {64, 4},
	.latency = {3, 15, 18, 220, 110},
	.line_time = {0, 4, 5, 30, 30},
	.work = {1, 3, 5, 20, 23, 40, 20},
};

const struct uarch uarch_nehalem = {
	.width = 4,
	.window = 128,
	.mispredict_penalty = 17,
	.predictor_bits = 10,
	.fill_buffers = 10,
	.l1i = {128, 4},
	.l1d = {64, 8},
	.l2 = {512, 8},
	.l3 = {8192, 16},
	.itlb = {32, 4},
	.dtlb = {16, 4},
	.stlb = {128, 4},
	.latency = {4, 10, 40, 200, 75},
	.line_time = {0, 3, 6, 18, 18},
	.work = {1, 3, 5, 22, 26, 50, 20},
};

const struct uarch uarch_haswell = {
	.width = 4,
	.window = 192,
	.mispredict_penalty = 16,
	.predictor_bits = 12,
	.fill_buffers = 10,
	.l1i = {64, 8},
	.l1d = {64, 8},
	.l2 = {512, 8},
	.l3 = {8192, 16},
	.itlb = {32, 4},
	.dtlb = {16, 4},
	.stlb = {128, 8},
	.latency = {5, 12, 36, 220, 75},
	.line_time = {0, 2, 5, 12, 16},
	.work = {1, 3, 5, 18, 26, 40, 19},
};

const struct uarch uarch_skylake = {
	.width = 4,
	.window = 224,
	.mispredict_penalty = 16,
	.predictor_bits = 12,
	.fill_buffers = 12,
	.l1i = {64, 8},
	.l1d = {64, 8},
	.l2 = {1024, 4},
	.l3 = {8192, 16},
	.itlb = {16, 8},
	.dtlb = {16, 4},
	.stlb = {128, 12},
	.latency = {5, 12, 42, 220, 80},
	.line_time = {0, 2, 4, 10, 16},
	.work = {1, 4, 4, 13, 26, 38, 18},
};

const struct uarch uarch_golden_cove = {
	.width = 6,
	.window = 512,
	.mispredict_penalty = 17,
	.predictor_bits = 13,
	.fill_buffers = 16,
	.l1i = {64, 8},
	.l1d = {64, 12},
	.l2 = {2048, 10},
	.l3 = {32768, 12},
	.itlb = {32, 8},
	.dtlb = {16, 6},
	.stlb = {128, 16},
	.latency = {5, 15, 65, 250, 100},
	.line_time = {0, 2, 4, 8, 16},
	.work = {1, 2, 4, 14, 12, 15, 19},
};

const struct uarch uarch_k10 = {
	.width = 3,
	.window = 72,
	.mispredict_penalty = 12,
	.predictor_bits = 10,
	.fill_buffers = 8,
	.l1i = {512, 2},
	.l1d = {512, 2},
	.l2 = {512, 16},
	.l3 = {2048, 48},
	.itlb = {1, 32},
	.dtlb = {1, 48},
	.stlb = {128, 4},
	.latency = {3, 15, 50, 200, 130},
	.line_time = {0, 6, 10, 25, 25},
	.work = {1, 4, 4, 20, 30, 50, 18},
};

const struct uarch uarch_zen2 = {
	.width = 5,
	.window = 224,
	.mispredict_penalty = 18,
	.predictor_bits = 12,
	.fill_buffers = 22,
	.l1i = {64, 8},
	.l1d = {64, 8},
	.l2 = {1024, 8},
	.l3 = {16384, 16},
	.itlb = {8, 8},
	.dtlb = {8, 8},
	.stlb = {128, 16},
	.latency = {4, 12, 39, 240, 80},
	.line_time = {0, 2, 3, 9, 16},
	.work = {1, 3, 3, 13, 22, 30, 8},
};

const struct uarch uarch_zen4 = {
	.width = 6,
	.window = 320,
	.mispredict_penalty = 15,
	.predictor_bits = 13,
	.fill_buffers = 24,
	.l1i = {64, 8},
	.l1d = {64, 8},
	.l2 = {2048, 8},
	.l3 = {32768, 16},
	.itlb = {8, 8},
	.dtlb = {8, 9},
	.stlb = {256, 12},
	.latency = {4, 14, 50, 250, 80},
	.line_time = {0, 2, 3, 7, 16},
	.work = {1, 3, 3, 13, 12, 15, 8},
};

const struct uarch uarch_zen5 = {
	.width = 8,
	.window = 448,
	.mispredict_penalty = 16,
	.predictor_bits = 14,
	.fill_buffers = 24,
	.l1i = {64, 8},
	.l1d = {64, 12},
	.l2 = {1024, 16},
	.l3 = {32768, 16},
	.itlb = {8, 8},
	.dtlb = {8, 12},
	.stlb = {256, 16},
	.latency = {4, 14, 47, 280, 80},
	.line_time = {0, 1, 2, 6, 16},
	.work = {1, 2, 3, 13, 12, 15, 8},
};
