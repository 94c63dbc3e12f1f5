/* The table of transports, and what each needs on top of its driver. */
#include "kernel/link/transport.h"
#include "arch/x86/apic.h"
#include "arch/x86/trap.h"
#include "boot/firmware.h"
#include "common/wire/wire.h"
#include "drivers/serial/uart.h"
#include "drivers/virtio/console.h"
#include "kernel/link/memory.h"

#define BITS_PER_BYTE 10 /* with the start bit and the stop bit */
#define ASSUMED_BAUD  115200

enum {
	SERIAL,
	VIRTIO,
	MEMORY,
	TRANSPORT_COUNT
};

static const struct plan *link_plan;
static uint64_t stream_size;
static struct uart uart;

static const char *serial_open(struct transport *self, const struct plan *plan)
{
	if (firmware_loader && !firmware_loader->may_use_uart)
		return "the loader keeps the UART for itself";

	const char *problem = uart_find(&uart, plan->uart.address, plan->uart.baud);

	if (firmware_loader && !problem)
		firmware_loader->uart =
			(struct loader_uart){uart.address, uart.fifo_size, uart.width};
	self->is_direct = (plan->flags & (PLAN_UNPACED | PLAN_HOLD)) == PLAN_UNPACED;
	self->burst_size = uart.fifo_size;
	self->bytes_per_second = (uint32_t)max_u64((uart.baud ?: ASSUMED_BAUD) / BITS_PER_BYTE, 1);
	return problem;
}

static size_t serial_send(const uint8_t *bytes, size_t size)
{
	return uart_send(&uart, bytes, size);
}

static bool serial_is_drained(void)
{
	return uart_is_drained(&uart);
}

static bool serial_receive(uint8_t *byte)
{
	return uart_receive(&uart, byte);
}

static void serial_listen(void)
{
	if (uart.irq == UART_NO_IRQ)
		return;
	ioapic_route(ioapic_isa_input(uart.irq), apic_id(), VECTOR_UART);
	uart_enable_interrupt(&uart);
}

static const char *virtio_open(struct transport *self, const struct plan *plan)
{
	(void)plan;
	self->is_direct = true;
	return virtio_console_open() ? NULL : "there is no virtio console";
}

static struct transport transports[TRANSPORT_COUNT] = {
	[SERIAL] = {.open = serial_open,
		    .send = serial_send,
		    .is_drained = serial_is_drained,
		    .receive = serial_receive,
		    .listen = serial_listen},
	[VIRTIO] = {.open = virtio_open,
		    .send = virtio_console_send,
		    .replaces = &transports[SERIAL],
		    .opens_after = WIRE_UART_BYTES},
	[MEMORY] = {.open = memory_transport_open,
		    .send = memory_transport_send,
		    .is_drained = memory_transport_is_drained,
		    .listen = memory_transport_listen},
};

static const char *open_transport(struct transport *transport)
{
	const char *problem = transport->open(transport, link_plan);

	transport->is_open = !problem;
	if (problem)
		transport->is_direct = false;
	else if (transport->replaces)
		transport->replaces->is_direct = false;
	return problem;
}

const char *transports_start(const struct plan *plan, const struct transport **live)
{
	const char *problems[TRANSPORT_COUNT] = {0};

	link_plan = plan;
	for (size_t i = 0; i < TRANSPORT_COUNT; i++)
		if (!transports[i].replaces)
			problems[i] = open_transport(&transports[i]);

	size_t chosen = problems[SERIAL] && !problems[MEMORY] ? MEMORY : SERIAL;

	*live = &transports[chosen];
	return problems[chosen];
}

/* The wait has no deadline, because only a reader that has stalled holds up a direct transport. */
void transports_send(const uint8_t *frame, size_t size)
{
	for (struct transport *each = transports; each < transports + TRANSPORT_COUNT; each++)
		for (size_t sent = 0; each->is_direct && sent < size;)
			sent += each->send(frame + sent, size - sent);
	for (struct transport *each = transports; each < transports + TRANSPORT_COUNT; each++)
		if (each->replaces && each->replaces->is_direct &&
		    stream_size < each->opens_after && stream_size + size >= each->opens_after)
			open_transport(each);
	stream_size += size;
}

bool transports_receive(uint8_t *byte)
{
	for (struct transport *each = transports; each < transports + TRANSPORT_COUNT; each++)
		if (each->is_open && each->receive && each->receive(byte))
			return true;
	return false;
}
