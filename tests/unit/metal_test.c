/* What QEMU cannot be: skewed TSCs, old CPUID leaves, USB that raises SMIs, and PCIe serial cards.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "arch/x86/paging.h"
#include "arch/x86/pci.h"
#include "arch/x86/topology.h"
#include "arch/x86/tsc_sync.h"
#include "arch/x86/xhci.h"
#include "drivers/serial/uart.h"

static uint32_t device[1024], configuration[16];
static uint64_t card_address;
static struct uart card_uart;

volatile void *paging_map_device(uint64_t physical, uint64_t size)
{
	(void)physical, (void)size;
	return device;
}

void paging_map_memory(uint64_t start, uint64_t end)
{
	(void)start, (void)end;
}

uint32_t pci_read(uint32_t function, uint32_t offset)
{
	(void)function;
	return configuration[offset / 4];
}

void pci_enable(uint32_t function, uint32_t bits)
{
	(void)function, (void)bits;
}

uint64_t pci_first_address(uint32_t function)
{
	(void)function;
	return card_address;
}

bool pci_search(bool (*accept)(void *context, uint32_t function), void *context)
{
	return accept(context, 0);
}

bool uart_answers(struct uart *uart)
{
	return uart->address == card_uart.address && uart->width == card_uart.width;
}

bool uart_open(struct uart *uart)
{
	return uart->clock == 1843200 && uart->baud == 115200;
}

static void insert_card(uint32_t id, uint32_t class, uint64_t address)
{
	configuration[PCI_ID / 4] = id;
	configuration[PCI_COMMAND / 4] = PCI_DECODE;
	configuration[PCI_CLASS / 4] = class << 8;
	card_address = address;
}

static void serial_cards_are_found_at_their_offsets(void **state)
{
	struct uart uart;

	(void)state;
	insert_card(0x32531c00, 0x070005, 0xe000); /* CH382 */
	card_uart = (struct uart){.address = 0xe0c0};
	assert_null(uart_find(&uart, 0, 0));
	insert_card(0xc1581415, 0x070002, 0xf7c00000); /* OXPCIe952 */
	card_uart = (struct uart){.address = 0xf7c01000, .width = 1};
	assert_null(uart_find(&uart, 0, 0));
	insert_card(0x95011415, 0x070006, 0xf7c00000); /* an older Oxford part */
	assert_non_null(uart_find(&uart, 0, 0));
}

/* Plain memory keeps the zeros that are written to the event bits, which a controller ignores. */
static void usb_smis_are_turned_off_and_on_again(void **state)
{
	(void)state;
	insert_card(0xa12f8086, 0x0c0330, 0xdf000000);
	device[4] = 100 << 16;
	device[100] = 20 << 8 | 2;
	device[120] = 1 << 16 | 1;
	device[121] = 0x20002001;
	xhci_disable_smis();
	assert_int_equal(device[121], 0);
	xhci_restore_smis();
	assert_int_equal(device[121], 0x2001);
	assert_int_equal(device[120], 1 << 16 | 1);
}

/* A message takes 100 ticks each way, and the first round is delayed. */
static struct tsc_skew measure(uint64_t lead)
{
	struct tsc_skew skew = TSC_SKEW_UNKNOWN;

	tsc_skew_narrow(&skew, 1000, 9000 + lead, 9100);
	tsc_skew_narrow(&skew, 10000, 10100 + lead, 10200);
	return skew;
}

static void one_correction_hides_any_skew(void **state)
{
	static const int64_t leads[] = {101, -101, 6000000000, -6000000000};

	(void)state;
	assert_true(tsc_skew_is_hidden(measure(100)));
	assert_true(tsc_skew_is_hidden(measure((uint64_t)-100)));
	for (size_t i = 0; i < COUNT_OF(leads); i++) {
		struct tsc_skew skew = measure((uint64_t)leads[i]);

		assert_false(tsc_skew_is_hidden(skew));
		assert_true(tsc_skew_is_hidden(
			measure((uint64_t)leads[i] + tsc_skew_correction(skew))));
	}
}

/* Four cores of two threads, on a CPU without leaf 0Bh. */
static struct cpuid old_intel(uint32_t leaf, uint32_t subleaf)
{
	static const struct cpuid leaves[5] = {
		[0] = {.eax = 10}, [1] = {.ebx = 8 << 16, .edx = 1 << 28}, [4] = {.eax = 3 << 26}};

	(void)subleaf;
	return leaf < COUNT_OF(leaves) ? leaves[leaf] : (struct cpuid){0};
}

/* Eight cores of two threads. */
static struct cpuid first_zen(uint32_t leaf, uint32_t subleaf)
{
	if (leaf == 0x80000000)
		return (struct cpuid){.eax = 0x8000001f};
	if (leaf == 0x80000008)
		return (struct cpuid){.ecx = 4 << 12 | 15};
	if (leaf == 0x8000001e)
		return (struct cpuid){.ebx = 1 << 8};
	return leaf <= 1 ? old_intel(leaf, subleaf) : (struct cpuid){0};
}

static void older_cpus_tell_their_topology(void **state)
{
	(void)state;
	assert_int_equal(topology_decode(old_intel).core, 1);
	assert_int_equal(topology_decode(old_intel).package, 3);
	assert_int_equal(topology_decode(first_zen).core, 1);
	assert_int_equal(topology_decode(first_zen).package, 4);
}

/* The boot CPU is its core's second thread, and the cores 8 and 10 have only one. */
static void whole_cores_come_first_on_a_hybrid(void **state)
{
	uint32_t ids[] = {0, 1, 2, 3, 8, 10};
	const uint32_t expected[] = {3, 0, 8, 10, 1, 2};

	(void)state;
	topology_start((struct topology_shifts){.core = 1, .package = 7}, NULL);
	topology_sort(ids, COUNT_OF(ids), 3);
	assert_memory_equal(ids, expected, sizeof(ids));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(serial_cards_are_found_at_their_offsets),
		cmocka_unit_test(usb_smis_are_turned_off_and_on_again),
		cmocka_unit_test(one_correction_hides_any_skew),
		cmocka_unit_test(older_cpus_tell_their_topology),
		cmocka_unit_test(whole_cores_come_first_on_a_hybrid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
