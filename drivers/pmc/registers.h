/* The PMU's registers and their bits, as Intel's and AMD's manuals name them. */
#pragma once

#include "common/base.h"

#define IA32_PMC0                 0x0c1
#define IA32_MPERF                0x0e7
#define IA32_APERF                0x0e8
#define IA32_PERFEVTSEL0          0x186
#define IA32_DEBUGCTL             0x1d9
#define IA32_FIXED_CTR0           0x309
#define IA32_PERF_CAPABILITIES    0x345
#define IA32_FIXED_CTR_CTRL       0x38d
#define IA32_PERF_GLOBAL_STATUS   0x38e
#define IA32_PERF_GLOBAL_CTRL     0x38f
#define IA32_PERF_GLOBAL_OVF_CTRL 0x390
#define IA32_A_PMC0               0x4c1
#define IA32_PMC_V6_GP0_CTR       0x1900
#define IA32_PMC_V6_GP0_CFG_A     0x1901
#define IA32_PMC_V6_FX0_CTR       0x1980
#define MSR_SMI_COUNT             0x034

#define AMD_LEGACY_PERF_CTL0   0xc0010000
#define AMD_LEGACY_PERF_CTR0   0xc0010004
#define AMD_PERF_CTL0          0xc0010200
#define AMD_PERF_CTR0          0xc0010201
#define AMD_PERF_GLOBAL_STATUS 0xc0000300
#define AMD_PERF_GLOBAL_CTL    0xc0000301
#define AMD_PERF_GLOBAL_CLEAR  0xc0000302

#define P4_COUNTER0 0x300
#define P4_CCCR0    0x360
#define CCCR_ENABLE BIT(12)

#define SELECT_EVENT      UINT64_C(0x00ff)
#define SELECT_UMASK      UINT64_C(0xff00)
#define SELECT_USR        BIT(16)
#define SELECT_OS         BIT(17)
#define SELECT_EDGE       BIT(18)
#define SELECT_INT        BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_EN         BIT(22)
#define SELECT_INV        BIT(23)
#define SELECT_CMASK(n)   ((uint64_t)(n) << 24)
#define SELECT_AMD_EVENT  (UINT64_C(0xf) << 32)
#define SELECT_ADAPTIVE   BIT(34)
#define SELECT_EQ         BIT(36)
#define SELECT_UMASK2     (UINT64_C(0xff) << 40)

/* An event and its unit mask, in the order that the manuals give them. */
#define CODE(event, umask) ((uint64_t)(event) % 0x100 | (umask) << 8 | (uint64_t)(event) >> 8 << 32)

/*
 * Event 0 with unit mask N + 1 is how Intel's lists name fixed counter N. It is never programmed.
 */
#define CODE_FIXED(number) CODE(0, (number) + 1)

/* One nibble of IA32_FIXED_CTR_CTRL. */
#define FIXED_OS         0x1U
#define FIXED_USR        0x2U
#define FIXED_ANY_THREAD 0x4U
#define FIXED_PMI        0x8U
#define FIXED_ADAPTIVE   BIT(32)
#define FIXED_NIBBLE     UINT64_C(0xf)

/* Counters are numbered as in the global registers: general ones from 0, fixed ones from here. */
#define FIRST_FIXED      32
#define FIXED(number)    BIT(FIRST_FIXED + (number))
#define GENERAL_COUNTERS UINT64_C(0xffffffff)

#define STATUS_LBR_FROZEN  BIT(58)
#define STATUS_PEBS_BUFFER BIT(62)

#define CAPABILITY_LBR_FORMAT UINT64_C(0x3f)
#define CAPABILITY_FW_WRITE   BIT(13)

#define DEBUGCTL_LBR         BIT(0)
#define DEBUGCTL_BTF         BIT(1)
#define DEBUGCTL_FREEZE_LBRS BIT(11)

#define AMD_LAST_BRANCH_FROM 0x1db
#define AMD_LAST_BRANCH_TO   0x1dc

#define MSR_LBR_SELECT      0x1c8
#define MSR_LBR_TOS         0x1c9
#define MSR_CORE2_LBR_FROM0 0x040
#define MSR_CORE2_LBR_TO0   0x060
#define MSR_LBR_FROM0       0x680
#define MSR_LBR_TO0         0x6c0
#define MSR_LBR_INFO0       0xdc0

#define IA32_LBR_INFO0 0x1200
#define IA32_LBR_CTL   0x14ce
#define IA32_LBR_DEPTH 0x14cf
#define IA32_LBR_FROM0 0x1500
#define IA32_LBR_TO0   0x1600

#define AMD_LBR_SELECT       0xc000010e
#define AMD_DBG_EXTN_CFG     0xc000010f
#define AMD_LBR_FROM0        0xc0010300
#define AMD_LBR_TO0          0xc0010301
#define DBG_EXTN_CFG_LBRV2EN BIT(6)
