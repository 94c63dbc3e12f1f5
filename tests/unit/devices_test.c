/* What QEMU's devices and tables cannot show, over plain memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "arch/x86/acpi.h"
#include "arch/x86/hpet.h"
#include "arch/x86/paging.h"
#include "drivers/serial/uart.h"

#define HPET_AT   0xfed00000
#define UNTOUCHED 0xe0 /* as a UART's line status: all sent, nothing received */

static uint32_t device[PAGE_SIZE / sizeof(uint32_t)];

volatile void *paging_map_device(uint64_t physical, uint64_t size)
{
	(void)physical, (void)size;
	return device;
}

void paging_map_memory(uint64_t start, uint64_t end)
{
	(void)start, (void)end;
}

/* A write of the right width clears the rest of its register, and nothing beyond. */
static void uart_registers_have_their_width(void **state)
{
	static const struct {
		size_t index;
		uint8_t value;
	} written[] = {{0, 'x'}, {1, 0x00}, {2, 0xc7}, {3, 0x03}, {4, 0x0b}};

	(void)state;
	for (uint8_t width = 1; width <= 4; width *= 2) {
		struct uart uart = {.width = width};
		uint8_t expected[32];

		memset(device, UNTOUCHED, sizeof(device));
		memset(expected, UNTOUCHED, sizeof(expected));
		memset(expected, 0, COUNT_OF(written) * width);
		for (size_t i = 0; i < COUNT_OF(written); i++)
			expected[written[i].index * width] = written[i].value;
		assert_true(uart_answers(&uart));
		assert_true(uart_open(&uart));
		assert_int_equal(uart_send(&uart, (const uint8_t *)"x", 1), 1);
		assert_memory_equal(device, expected, sizeof(expected));
	}
}

static void firmware_leaves_hpet(uint32_t tick_femtoseconds, uint32_t configuration)
{
	memset(device, 0, sizeof(device));
	device[0x000 / 4] = 0x8086a201; /* three timers */
	device[0x004 / 4] = tick_femtoseconds;
	device[0x010 / 4] = configuration;
	device[0x100 / 4] = device[0x140 / 4] = device[0x160 / 4] = 0x4004;
}

static void an_hpet_starts_silent(void **state)
{
	(void)state;
	firmware_leaves_hpet(69841279, 0x2);
	assert_int_equal(hpet_hz(hpet_start(HPET_AT)), 14318179);
	assert_int_equal(device[0x010 / 4], 0x1);
	assert_int_equal(device[0x100 / 4], 0x4000);
	assert_int_equal(device[0x140 / 4], 0x4000);
	assert_int_equal(device[0x160 / 4], 0x4004);
}

static void a_broken_hpet_is_left_alone(void **state)
{
	(void)state;
	firmware_leaves_hpet(99999, 0);
	assert_null(hpet_start(HPET_AT));
	firmware_leaves_hpet(100000001, 0);
	assert_null(hpet_start(HPET_AT));
	firmware_leaves_hpet(69841279, UINT32_MAX);
	assert_null(hpet_start(HPET_AT));
	firmware_leaves_hpet(69841279, 0);
	assert_null(hpet_start(0));
}

/* A table of `length` bytes with one generic address, and the FADT's old port for the PM timer. */
static const struct acpi_header *table(uint32_t length, size_t offset, uint8_t space,
				       uint64_t address)
{
	memset(device, 0, sizeof(device));
	device[4 / 4] = length;
	device[76 / 4] = 0x408;
	memcpy((char *)device + offset, &(struct acpi_address){.space = space, .address = address},
	       sizeof(struct acpi_address));
	return (const struct acpi_header *)device;
}

static void timers_are_found_where_acpi_says(void **state)
{
	(void)state;
	assert_int_equal(acpi_hpet_address(table(56, 40, ACPI_MEMORY, HPET_AT)), HPET_AT);
	assert_int_equal(acpi_hpet_address(table(56, 40, ACPI_PORT, HPET_AT)), 0);
	assert_int_equal(acpi_hpet_address(table(56, 40, ACPI_MEMORY, (uint64_t)HPET_AT << 32)), 0);
	assert_int_equal(acpi_hpet_address(NULL), 0);
	assert_int_equal(acpi_pm_timer_port(table(244, 208, ACPI_PORT, 0x1808)), 0x1808);
	assert_int_equal(acpi_pm_timer_port(table(244, 208, ACPI_PORT, 0)), 0x408);
	assert_int_equal(acpi_pm_timer_port(table(116, 208, ACPI_PORT, 0x1808)), 0x408);
	assert_int_equal(acpi_pm_timer_port(NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(uart_registers_have_their_width),
		cmocka_unit_test(an_hpet_starts_silent),
		cmocka_unit_test(a_broken_hpet_is_left_alone),
		cmocka_unit_test(timers_are_found_where_acpi_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
