/* Shows what became of each run, and then switches off, restarts or repeats the last stream. */
#include "boot/efi/ending.h"

#include <efilib.h>

#include "drivers/serial/uart.h"

#define MAX_LINES       16
#define LINE_SIZE       128
#define US_PER_SECOND   1000000
#define READING_SECONDS 10

static CHAR16 lines[MAX_LINES][LINE_SIZE];
static size_t line_count;

void ending_note(const CHAR16 *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	VSPrint(lines[line_count++ % MAX_LINES], sizeof(lines[0]), format, arguments);
	va_end(arguments);
}

/* The kernel writes from the top of the screen down, so these lines go at the bottom. */
static void show_notes(void)
{
	SIMPLE_TEXT_OUTPUT_INTERFACE *screen = ST->ConOut;
	size_t shown = min_u64(line_count, MAX_LINES);
	UINTN columns, rows;

	if (!EFI_ERROR(screen->QueryMode(screen, (UINTN)screen->Mode->Mode, &columns, &rows)))
		screen->SetCursorPosition(screen, 0, rows - shown - 2);
	for (size_t i = line_count - shown; i < line_count; i++)
		Print(u"bareprof: %s\n", lines[i % MAX_LINES]);
}

/* The kernel has left the UART set up. */
static void repeat_stream(const struct run_result *result)
{
	const uint8_t *bytes = result->stream.data;
	struct uart uart = {.address = result->uart.address,
			    .width = result->uart.width,
			    .fifo_size = result->uart.fifo_size,
			    .registers = (volatile void *)result->uart.address};

	for (size_t sent = 0; uart.address && sent < result->stream.size;)
		sent += uart_send(&uart, bytes + sent, result->stream.size - sent);
}

void ending_carry_out(const struct ending *ending)
{
	show_notes();
	if (ending->then != PLAN_THEN_HALT) {
		if (ending->has_failed)
			BS->Stall(READING_SECONDS * US_PER_SECOND);
		RT->ResetSystem(ending->then == PLAN_THEN_REBOOT ? EfiResetCold : EfiResetShutdown,
				EFI_SUCCESS, 0, NULL);
	}
	Print(u"bareprof: done; the machine may be switched off\n");
	for (EFI_EVENT second = NULL;;) {
		if (!second)
			BS->CreateEvent(EVT_TIMER, 0, NULL, NULL, &second);
		BS->SetTimer(second, TimerRelative, 10 * US_PER_SECOND); /* in units of 100 ns */
		BS->WaitForEvent(1, &second, &(UINTN){0});
		repeat_stream(&ending->last);
	}
}
