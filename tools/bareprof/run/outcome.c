/* Turns the way that a run ended into messages and an exit status. */
#include "tools/bareprof/run/outcome.h"

#include <Zydis/Zydis.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "tools/lib/host.h"

static void read_about(struct outcome *outcome, const char *text, size_t size)
{
	for (size_t length; (length = strnlen(text, size)) < size;
	     text += length + 1, size -= length + 1) {
		sscanf(text, "machine=%63s", outcome->machine);
		outcome->sampled |= strcmp(text, "command=record") == 0;
	}
}

void outcome_note(struct outcome *outcome, enum note_kind kind, const void *payload, size_t size)
{
	const struct note_backtrace *backtrace = payload;

	if (kind == NOTE_ABOUT) {
		read_about(outcome, payload, size);
	} else if (kind == NOTE_MISSED) {
		missed_add(&outcome->missed, payload, size);
	} else if (kind == NOTE_BACKTRACE && backtrace->signal == SIGILL) {
		/* A SIGILL that came from kill or raise says nothing of the instruction. */
		outcome->illegal = !memmem(backtrace->message, sizeof(backtrace->message),
					   "sent by", strlen("sent by"));
		memcpy(outcome->code, backtrace->code, sizeof(outcome->code));
	}
}

/* Explains a SIGILL by disassembling the instruction that raised it. */
static void explain_illegal(const struct outcome *outcome)
{
	bool emulated =
		!strncmp(outcome->machine, "vpmu", 4) || !strncmp(outcome->machine, "tcg", 3);
	const uint8_t *code = outcome->code;
	ZydisDisassembledInstruction decoded;

	if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code,
						sizeof(outcome->code), &decoded))) {
		say("the illegal instruction begins %02x %02x %02x %02x, which no known CPU "
		    "accepts",
		    code[0], code[1], code[2], code[3]);
		return;
	}
	ZydisMnemonic mnemonic = decoded.info.mnemonic;
	if (mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 ||
	    mnemonic == ZYDIS_MNEMONIC_UD2)
		say("the program trapped on purpose, with %s, as __builtin_trap does",
		    ZydisMnemonicGetString(mnemonic));
	else
		say("'%s' needs the CPU feature %s, which this machine lacks; build the "
		    "program for an older CPU (say -march=x86-64-v%d)%s",
		    decoded.text, ZydisISASetGetString(decoded.info.meta.isa_set), emulated ? 3 : 2,
		    emulated ? ", or use --machine kvm or --image" : "");
}

static int report_signal(uint32_t number)
{
	const char *name = sigabbrev_np((int)number);

	if (name)
		say("the program was killed by SIG%s (%s)", name, sigdescr_np((int)number));
	else
		say("the program was killed by signal %u", number);
	return STATUS_SIGNALLED + (int)(number % STATUS_SIGNALLED);
}

static int report_end(const struct note_trailer *trailer)
{
	switch (trailer->end) {
	case RUN_EXITED:
		return (int)(trailer->status & UINT8_MAX);
	case RUN_KILLED:
		return report_signal(trailer->status);
	case RUN_TIMED_OUT:
		say("the program was stopped by the time-out");
		return STATUS_TIMED_OUT;
	case RUN_DEADLOCK:
		say("deadlock: every thread waits, and nothing is left that could wake one");
		return STATUS_FAILED;
	case RUN_NO_MEMORY:
		say("the program was killed because the machine ran out of memory; under QEMU, "
		    "--memory gives it more");
		return STATUS_SIGNALLED + SIGKILL;
	case RUN_CANNOT_EXECUTE:
		say("cannot run the program: %s", strerror((int)trailer->status));
		return trailer->status == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	case RUN_PANIC:
		say("bareprof's kernel panicked");
		return STATUS_FAILED;
	default:
		return STATUS_FAILED;
	}
}

static void report_losses(const struct note_trailer *trailer)
{
	static const char *const causes[LOSS_CAUSES] = {
		[LOSS_RING_FULL] = "a CPU's ring was full; sample less often",
		[LOSS_THINNED] = "the link was too slow, so the profile was thinned evenly",
		[LOSS_OUTSIDE] = "their NMIs came outside the code that was being measured",
		[LOSS_IMPRECISE] = "the CPU did not say which instruction or event they were for",
	};

	for (size_t i = 0; i < LOSS_CAUSES; i++)
		if (trailer->lost[i])
			say("  %" PRIu64 " lost: %s", trailer->lost[i],
			    causes[i] ? causes[i] : "for a cause that this version does not know");
}

static void report_samples(const struct outcome *outcome, const struct receiver_status *status)
{
	say("%" PRIu64 " sample%s from %s in %s%s", status->samples,
	    status->samples == 1 ? "" : "s", outcome->machine, status->saved,
	    status->has_trailer ? "" : ", which is incomplete");
	if (status->has_trailer)
		report_losses(&status->trailer);
	if (status->has_trailer && !status->trailer.taken && status->trailer.end == RUN_EXITED)
		say("the program ended before the first sample; -c or -F samples more often");
}

int outcome_finish(struct outcome *outcome, const struct receiver_status *status)
{
	missed_report_calls(&outcome->missed);
	missed_free(&outcome->missed);
	int result = status->has_trailer ? report_end(&status->trailer) : STATUS_FAILED;
	if (outcome->illegal)
		explain_illegal(outcome);
	if (status->saved && outcome->sampled &&
	    (status->samples || !receiver_run_was_refused(status)))
		report_samples(outcome, status);
	return result;
}
