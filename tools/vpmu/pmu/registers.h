/* MSR numbers, and the bits that more than one file needs. */
#pragma once

#include "common/base.h"

#define MSR_CORE2_LBR_FROM       0x40
#define MSR_CORE2_LBR_TO         0x60
#define MSR_PMC                  0xc1
#define MSR_PERFEVTSEL           0x186
#define MSR_MISC_ENABLE          0x1a0
#define MSR_OFFCORE_RESPONSE_0   0x1a6
#define MSR_OFFCORE_RESPONSE_1   0x1a7
#define MSR_LBR_SELECT           0x1c8
#define MSR_LBR_TOS              0x1c9
#define MSR_P4_LER_FROM          0x1d7
#define MSR_DEBUGCTL             0x1d9
#define MSR_P4_LBR_TOS           0x1da
#define MSR_LAST_BRANCH_FROM     0x1db
#define MSR_LER_FROM             0x1dd
#define MSR_LER_INFO             0x1e0
#define MSR_P4_COUNTER           0x300
#define MSR_FIXED_CTR            0x309
#define MSR_PERF_METRICS         0x329
#define MSR_PERF_CAPABILITIES    0x345
#define MSR_P4_CCCR              0x360
#define MSR_FIXED_CTR_CTRL       0x38d
#define MSR_GLOBAL_STATUS        0x38e
#define MSR_GLOBAL_CTRL          0x38f
#define MSR_GLOBAL_STATUS_RESET  0x390
#define MSR_GLOBAL_STATUS_SET    0x391
#define MSR_GLOBAL_INUSE         0x392
#define MSR_UNCORE_GLOBAL_CTRL   0x391
#define MSR_UNCORE_GLOBAL_STATUS 0x392
#define MSR_UNCORE_STATUS_RESET  0x393
#define MSR_UNCORE_FIXED_CTR     0x394
#define MSR_UNCORE_FIXED_CTRL    0x395
#define MSR_UNCORE_OPCODE_MATCH  0x396
#define MSR_P4_ESCR              0x3a0
#define MSR_UNCORE_PMC           0x3b0
#define MSR_UNCORE_PERFEVTSEL    0x3c0
#define MSR_PEBS_ENABLE          0x3f1
#define MSR_P4_PEBS_MATRIX_VERT  0x3f2
#define MSR_PEBS_LOAD_LATENCY    0x3f6
#define MSR_PEBS_FRONTEND        0x3f7
#define MSR_FULL_WIDTH_PMC       0x4c1
#define MSR_DS_AREA              0x600
#define MSR_LBR_FROM             0x680
#define MSR_LBR_TO               0x6c0
#define MSR_LBR_INFO             0xdc0
#define MSR_ARCH_LBR_INFO        0x1200
#define MSR_ARCH_LBR_CTL         0x14ce
#define MSR_ARCH_LBR_DEPTH       0x14cf
#define MSR_ARCH_LBR_FROM        0x1500
#define MSR_ARCH_LBR_TO          0x1600
#define MSR_V6_COUNTER           0x1900
#define MSR_V6_SELECT            0x1901
#define MSR_V6_FIXED_COUNTER     0x1980

#define MSR_AMD_LBR_SELECT          0xc000010e
#define MSR_AMD_DEBUG_EXTENSION     0xc000010f
#define MSR_AMD_GLOBAL_STATUS       0xc0000300
#define MSR_AMD_GLOBAL_CTL          0xc0000301
#define MSR_AMD_GLOBAL_STATUS_CLEAR 0xc0000302
#define MSR_AMD_GLOBAL_STATUS_SET   0xc0000303
#define MSR_AMD_LEGACY_SELECT       0xc0010000
#define MSR_AMD_LEGACY_COUNTER      0xc0010004
#define MSR_AMD_SELECT              0xc0010200
#define MSR_AMD_COUNTER             0xc0010201
#define MSR_AMD_LBR_FROM            0xc0010300
#define MSR_AMD_IBS                 0xc0011030
#define MSR_AMD_LBR_TO              0xc0010301

#define DEBUGCTL_LBR            BIT(0)
#define DEBUGCTL_BTF            BIT(1)
#define DEBUGCTL_AMD_PINS       UINT64_C(0x3c)
#define DEBUGCTL_FREEZE_LBRS    BIT(11)
#define DEBUGCTL_FREEZE_PERFMON BIT(12)
#define DEBUGCTL_UNCORE_PMI     BIT(13)

/* The event select, which Intel and AMD lay out alike. */
#define SELECT_USER       BIT(16)
#define SELECT_KERNEL     BIT(17)
#define SELECT_EDGE       BIT(18)
#define SELECT_PIN        BIT(19)
#define SELECT_INTERRUPT  BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ENABLE     BIT(22)
#define SELECT_ADAPTIVE   BIT(34)
#define SELECT_INVERT     BIT(23)

#define FIXED_ADAPTIVE BIT(32) /* for fixed counter 0 */

#define STATUS_BUFFER          BIT(62)
#define STATUS_LBRS_FROZEN     BIT(58)
#define STATUS_COUNTERS_FROZEN BIT(59)

/* A set bit suppresses: two rings, then the seven kinds of branch. */
#define FILTER_KINDS_SHIFT 2
#define FILTER_ALL         UINT64_C(0x1ff)
#define FILTER_CALL_STACK  BIT(9)
