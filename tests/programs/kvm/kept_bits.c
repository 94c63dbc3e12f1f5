/* For ring 0. Its status has a bit for each of several bits that AMD's counter 5 may keep. */
#include <stdint.h>

#define SELECT  0xc001020a
#define COUNTER 0xc001020b
#define ENABLE  (UINT64_C(1) << 22)

static uint64_t write_and_read(uint32_t msr, uint64_t value)
{
	uint32_t low = (uint32_t)value, high = (uint32_t)(value >> 32);

	__asm__ volatile("wrmsr; rdmsr" : "+a"(low), "+d"(high) : "c"(msr));
	return (uint64_t)high << 32 | low;
}

int start(void);

int start(void)
{
	/* GuestOnly, HostOnly, two reserved bits, and the top of the event number. */
	static const int select_bits[] = {40, 41, 19, 21, 35};
	uint64_t select = write_and_read(SELECT, ~ENABLE);
	int kept = (int)(write_and_read(COUNTER, UINT64_MAX) >> 47 & 3) << 5;

	for (int i = 0; i < 5; i++)
		kept |= (int)(select >> select_bits[i] & 1) << i;
	write_and_read(SELECT, 0);
	return kept;
}
