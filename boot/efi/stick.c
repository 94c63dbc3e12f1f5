/* Chooses the runs of this boot, saves each one's stream, and says on the screen where it went. */
#include "boot/efi/stick.h"

#include <efilib.h>

#include "boot/efi/ending.h"
#include "boot/efi/memory.h"
#include "boot/efi/volume.h"
#include "common/stick.h"

#define NAME_SIZE 32

static struct {
	bool exists;
	bool is_done;         /* its last result is not empty, as a power cut may leave it */
	uint16_t last_result; /* 0 if it has none */
} runs[STICK_MAX_NUMBER + 1];

static struct ending ending = {.then = PLAN_THEN_HALT};

/* Returns 0 unless the text starts with a number. */
static uint16_t number_at(const CHAR16 *text)
{
	unsigned number = 0;

	for (size_t i = 0; i < STICK_DIGITS; i++) {
		if (text[i] < '0' || text[i] > '9')
			return 0;
		number = number * 10 + text[i] - '0';
	}
	return (uint16_t)number;
}

static void note_file(const EFI_FILE_INFO *file)
{
	const CHAR16 *name = file->FileName;
	uint16_t run = number_at(name);
	uint16_t result = run && name[STICK_DIGITS] == '-' ? number_at(name + STICK_DIGITS + 1) : 0;

	if (run && !StriCmp(name + STICK_DIGITS, u"" STICK_PLAN))
		runs[run].exists = true;
	if (result > runs[run].last_result &&
	    !StriCmp(name + 2 * STICK_DIGITS + 1, u"" STICK_RESULT)) {
		runs[run].last_result = result;
		runs[run].is_done = file->FileSize;
	}
}

static bool read_part(unsigned run, const char *suffix, struct bytes *contents)
{
	CHAR16 name[NAME_SIZE];

	SPrint(name, sizeof(name), u"%04d%a", run, suffix);

	EFI_STATUS status = volume_read(name, contents);

	if (status == EFI_OUT_OF_RESOURCES)
		ending_note(u"%s does not fit in the free memory below 4 GiB", name);
	else if (EFI_ERROR(status))
		ending_note(u"cannot read %s: %r", name, status);
	return !EFI_ERROR(status);
}

static const CHAR16 *explain(EFI_STATUS status)
{
	if (status == EFI_VOLUME_FULL)
		return u"the volume is full";
	if (status == EFI_WRITE_PROTECTED)
		return u"the volume is read-only";
	return u"the volume is gone or damaged";
}

static bool save(unsigned run, const struct run_result *result)
{
	CHAR16 name[NAME_SIZE];
	size_t written = 0;
	EFI_STATUS status = EFI_VOLUME_FULL;

	SPrint(name, sizeof(name), u"%04d-%04d" STICK_RESULT, run, runs[run].last_result + 1);
	if (runs[run].last_result < STICK_MAX_NUMBER)
		status = volume_create(name, result->stream, &written);
	if (EFI_ERROR(status))
		ending_note(u"run %d: saved only %ld of %ld bytes, because %s (%r)", run, written,
			    result->stream.size, explain(status), status);
	else
		ending_note(u"run %d: saved as \\" STICK_FOLDER "\\%s", run, name);
	if (result->lost)
		ending_note(u"run %d: its last %ld bytes did not fit in memory", run, result->lost);
	return !EFI_ERROR(status) && !result->lost;
}

/* Returns whether the results are safe: on the volume, or sent through a UART. */
static bool start(unsigned run, const struct run_request *request)
{
	const char *problem = run_plan(request, &ending.last);

	if (!problem && !ending.last.stream.size)
		problem = "the kernel stopped before it had any results";
	if (problem) {
		ending_note(u"run %d: %a", run, problem);
		return false;
	}
	return save(run, &ending.last) || ending.last.uart.address;
}

/* A plan that is too large to run must still be able to bring a remote machine back. */
static void read_then(unsigned run)
{
	CHAR16 name[NAME_SIZE];
	struct plan plan;

	SPrint(name, sizeof(name), u"%04d" STICK_PLAN, run);
	if (!EFI_ERROR(volume_read_start(name, (struct bytes){&plan, sizeof(plan)})) &&
	    plan.magic == PLAN_MAGIC)
		ending.then = plan.then;
}

static void carry_out(unsigned run)
{
	struct run_request request = {.may_use_uart = true};

	Print(u"bareprof: loading run %d\n", run);
	ending.has_failed |= !read_part(run, STICK_KERNEL, &request.kernel) ||
			     !read_part(run, STICK_PLAN, &request.plan) || !start(run, &request);
	pages_free(request.kernel);
	pages_free(request.plan);
}

EFI_STATUS stick_run_all(void)
{
	EFI_STATUS status = volume_list(note_file);
	unsigned newest = 0;
	bool any_is_new = false;

	for (unsigned run = 1; run <= STICK_MAX_NUMBER; run++) {
		newest = runs[run].exists ? run : newest;
		any_is_new |= runs[run].exists && !runs[run].is_done;
	}
	if (EFI_ERROR(status) || !newest)
		return EFI_ERROR(status) ? status : EFI_NOT_FOUND;
	read_then(newest);
	/* Otherwise a machine that prefers this volume would never get to its own system again. */
	if (!any_is_new && ending.then == PLAN_THEN_REBOOT)
		return EFI_ALREADY_STARTED;
	for (unsigned run = 1; run <= newest; run++)
		if (runs[run].exists && !(any_is_new && runs[run].is_done))
			carry_out(run);
	ending_carry_out(&ending);
}
