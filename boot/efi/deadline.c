/* Timer events of the firmware. */
#include <efi.h>
#include <efilib.h>

#include "boot/efi/deadline.h"

#define UNITS_PER_MS 10000

static EFI_EVENT deadline, tick;

/* Setting a timer does not clear an earlier expiry, but checking it does. */
static void start_timer(EFI_EVENT *timer, uint64_t milliseconds)
{
	if (!*timer)
		BS->CreateEvent(EVT_TIMER, 0, NULL, NULL, timer);
	BS->SetTimer(*timer, TimerCancel, 0);
	BS->CheckEvent(*timer);
	BS->SetTimer(*timer, TimerRelative, milliseconds * UNITS_PER_MS);
}

void deadline_set(uint64_t milliseconds)
{
	start_timer(&deadline, milliseconds);
}

bool deadline_has_passed(void)
{
	return BS->CheckEvent(deadline) == EFI_SUCCESS;
}

void sleep_briefly(void)
{
	start_timer(&tick, 1);
	BS->WaitForEvent(1, &tick, &(UINTN){0});
}
