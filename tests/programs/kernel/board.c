/* Ring-0 programs that look at the machine, or change it. The test picks one as the entry point. */
#define IA32_APIC_BASE 0x01b
#define IA32_PERF_CTL  0x199
#define RTC_YEAR       0x09
#define PM1_CONTROL    0x604 /* where SeaBIOS puts it */

/* Exits with the ratio that this CPU's clock is set to. */
int clock_ratio(void)
{
	unsigned request;

	__asm__ volatile("rdmsr" : "=a"(request) : "c"(IA32_PERF_CTL) : "rdx");
	return (int)(request >> 8 & 0xff);
}

/* Exits with 1 in x2APIC mode. */
int x2apic_mode(void)
{
	unsigned base;

	__asm__ volatile("rdmsr" : "=a"(base) : "c"(IA32_APIC_BASE) : "rdx");
	return (int)(base >> 10 & 1);
}

/* Exits with SCI_EN. */
int acpi_mode(void)
{
	unsigned short control;

	__asm__ volatile("in %1, %0" : "=a"(control) : "d"((short)PM1_CONTROL));
	return control & 1;
}

/* The year is in BCD. */
int skip_a_year(void)
{
	unsigned char year;

	__asm__ volatile("out %1, $0x70; in $0x71, %0" : "=a"(year) : "a"((char)RTC_YEAR));
	year += (year & 0xf) == 9 ? 7 : 1;
	__asm__ volatile("out %0, $0x71" : : "a"(year));
	return 0;
}
