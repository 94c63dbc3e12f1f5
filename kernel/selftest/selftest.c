/* Runs every check on each kind of core, and reports in TAP. */
#include "kernel/selftest/selftest.h"

#include <string.h>

#include "kernel/selftest/harness.h"

#define LINE_SIZE     384
#define FAILURES_KEPT 6

#define CHECK_ENTRY(function, name) {name, check_##function},

static const struct check {
	const char *name;
	void (*run)(struct pmc *pmc);
} checks[] = {SELFTEST_CHECKS(CHECK_ENTRY)};

_Static_assert(COUNT_OF(checks) <= 64, "each has a bit in `required`");

/* One CPU is tested at a time. */
static const struct check *current;
static unsigned lines, failures, skips;
static char first_failures[FAILURES_KEPT][LINE_SIZE];

struct selftest_details selftest_details;

void selftest_read_details(const struct plan *plan)
{
	if (plan->details.size == sizeof(selftest_details))
		memcpy(&selftest_details, plan_at(plan, plan->details), sizeof(selftest_details));
}

bool first_of_its_kind(const struct cpu *cpu)
{
	for (unsigned i = 0; i < cpu->index; i++)
		if (cpu_at(i)->pmc.caps.core_id == cpu->pmc.caps.core_id)
			return false;
	return true;
}

static void report(bool passed, const char *what, const char *outcome)
{
	char line[LINE_SIZE];

	format(line, sizeof(line), "%sok %u - %s%s%s%s%s", passed ? "" : "not ", ++lines,
	       current->name, what ? " (" : "", what ? what : "", what ? ")" : "", outcome);
	print("%s\n", line);
	if (!passed && failures < FAILURES_KEPT)
		memcpy(first_failures[failures], line, sizeof(line));
	failures += !passed;
}

/* Repeats the first failures, which have scrolled away on a machine with no serial port. */
static void show_first_failures(void)
{
	if (failures)
		print_on_screen(failures > FAILURES_KEPT ? "\nThe first that failed:\n"
							 : "\nFailed:\n");
	for (unsigned i = 0; i < min_u64(failures, FAILURES_KEPT); i++)
		print_on_screen("%s\n", first_failures[i]);
}

void expect_between(const char *what, int64_t low, int64_t high, int64_t observed)
{
	char outcome[96];

	if (low == high)
		format(outcome, sizeof(outcome), ": expected %ld, observed %ld", low, observed);
	else
		format(outcome, sizeof(outcome), ": expected %ld to %ld, observed %ld", low, high,
		       observed);
	report(observed >= low && observed <= high, what, outcome);
}

void expect(const char *what, int64_t expected, int64_t observed)
{
	expect_between(what, expected, expected, observed);
}

void expect_bits(const char *what, uint64_t expected, uint64_t observed)
{
	char outcome[96];

	format(outcome, sizeof(outcome), ": expected 0x%lx, observed 0x%lx", expected, observed);
	report(observed == expected, what, outcome);
}

void skip(const char *what, const char *why)
{
	bool required = selftest_details.required & BIT(current - checks);
	char outcome[192];

	format(outcome, sizeof(outcome), "%s%s", required ? ": required, but " : " # SKIP ", why);
	skips += !required;
	report(!required, what, outcome);
}

const char *counter_label(uint64_t number, const char *detail)
{
	static char label[80];

	format(label, sizeof(label), "%scounter %lu%s%s", number >= FIRST_FIXED ? "fixed " : "",
	       number % FIRST_FIXED, detail ? ", " : "", detail ? detail : "");
	return label;
}

static void run_checks(void *argument)
{
	struct pmc *pmc = argument;
	bool interrupts = interrupts_save();

	ASSERT(pmc == &this_cpu()->pmc);
	for (current = checks; current < checks + COUNT_OF(checks); current++) {
		unsigned before = lines;

		current->run(pmc);
		pmc_clear(pmc);
		if (lines == before)
			skip(NULL, "no working counter can take this check");
	}
	interrupts_restore(interrupts);
}

uint32_t selftest_run(const struct plan *plan)
{
	ASSERT(this_cpu()->index == 0);
	selftest_read_details(plan);
	print("TAP version 13\n");
	kernel_lock();

	bool prepared = user_prepare();

	kernel_unlock();
	if (!prepared) {
		print("Bail out! There is no memory for the checks in ring 3.\n");
		return 1;
	}
	for (unsigned i = 0; i < cpu_count(); i++) {
		struct cpu *cpu = cpu_at(i);

		if (first_of_its_kind(cpu)) {
			print("# CPU %u, %s\n", i, pmc_describe(&cpu->pmc));
			cpu_call(cpu, run_checks, &cpu->pmc);
		}
	}
	print("1..%u\n# %u passed, %u failed, %u skipped\n", lines, lines - failures - skips,
	      failures, skips);
	show_first_failures();
	return failures != 0;
}
