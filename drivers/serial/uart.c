/* Programs a 16550 UART, whose registers are at I/O ports or in memory. */
#include "drivers/serial/uart.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"

enum uart_register {
	DATA,
	IER,
	FCR,
	LCR,
	MCR,
	LSR,
	IIR = FCR,
	DIVISOR_LOW = DATA,
	DIVISOR_HIGH = IER
};

#define IER_RECEIVED 0x01
#define FCR_RESET    0xc7 /* both FIFOs on and empty; interrupt at 14 bytes, or on a pause */
#define IIR_FIFO     0xc0
#define LCR_8N1      0x03
#define LCR_DLAB     0x80
#define MCR_READY    0x0b /* DTR, RTS, and OUT2, which connects the interrupt on a PC */
#define LSR_DR       0x01
#define LSR_THRE     0x20
#define LSR_TEMT     0x40
#define OVERSAMPLING 16
#define DRAIN_POLLS  100000

static uint8_t get(const struct uart *uart, enum uart_register name)
{
	if (!uart->width)
		return in8((uint16_t)(uart->address + name));
	if (uart->width == sizeof(uint32_t))
		return (uint8_t)((volatile uint32_t *)uart->registers)[name];
	if (uart->width == sizeof(uint16_t))
		return (uint8_t)((volatile uint16_t *)uart->registers)[name];
	return ((volatile uint8_t *)uart->registers)[name];
}

static void put(const struct uart *uart, enum uart_register name, uint8_t value)
{
	if (!uart->width)
		out8((uint16_t)(uart->address + name), value);
	else if (uart->width == sizeof(uint32_t))
		((volatile uint32_t *)uart->registers)[name] = value;
	else if (uart->width == sizeof(uint16_t))
		((volatile uint16_t *)uart->registers)[name] = value;
	else
		((volatile uint8_t *)uart->registers)[name] = value;
}

/* An absent device reads as all ones or all zeros, so a value that reads back shows a UART. */
bool uart_answers(struct uart *uart)
{
	if (uart->width)
		uart->registers = paging_map_device(uart->address, PAGE_SIZE);
	for (unsigned polls = 0; !uart_is_drained(uart) && polls < DRAIN_POLLS; polls++)
		continue;
	put(uart, LCR, LCR_8N1);
	put(uart, IER, 0);
	return get(uart, LCR) == LCR_8N1 && !(get(uart, IER) & IER_RECEIVED) &&
	       get(uart, LSR) & LSR_THRE;
}

/* Receivers tolerate a rate that is about 3% off. */
static bool set_rate(const struct uart *uart)
{
	uint64_t fastest = uart->clock / OVERSAMPLING;
	uint64_t divisor = (fastest + uart->baud / 2) / uart->baud;
	uint64_t wanted = divisor * uart->baud;

	if (!divisor || divisor > UINT16_MAX || wanted * 100 < fastest * 97 ||
	    wanted * 100 > fastest * 103)
		return false;
	put(uart, LCR, LCR_DLAB | LCR_8N1);
	put(uart, DIVISOR_LOW, (uint8_t)divisor);
	put(uart, DIVISOR_HIGH, (uint8_t)(divisor >> 8));
	put(uart, LCR, LCR_8N1);
	return true;
}

/* With an unknown clock, the firmware's divisor is the only one known to be right. */
bool uart_open(struct uart *uart)
{
	if (uart->clock && uart->baud && !set_rate(uart))
		return false;
	put(uart, FCR, FCR_RESET);
	put(uart, MCR, MCR_READY);
	uart->fifo_size = (get(uart, IIR) & IIR_FIFO) == IIR_FIFO ? 16 : 1;
	return true;
}

size_t uart_send(const struct uart *uart, const uint8_t *bytes, size_t size)
{
	if (!(get(uart, LSR) & LSR_THRE))
		return 0;
	size = min_u64(size, uart->fifo_size);
	if (!uart->width)
		out8_repeat((uint16_t)uart->address, bytes, size);
	else
		for (size_t i = 0; i < size; i++)
			put(uart, DATA, bytes[i]);
	return size;
}

bool uart_is_drained(const struct uart *uart)
{
	return get(uart, LSR) & LSR_TEMT;
}

bool uart_receive(const struct uart *uart, uint8_t *byte)
{
	uint8_t status = get(uart, LSR);

	if (!(status & LSR_DR) || status == UINT8_MAX)
		return false;
	*byte = get(uart, DATA);
	return true;
}

void uart_enable_interrupt(const struct uart *uart)
{
	put(uart, IER, IER_RECEIVED);
}
