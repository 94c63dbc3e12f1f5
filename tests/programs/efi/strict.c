/*
 * A UEFI program that makes OVMF as awkward as real firmware can be, and then starts the loader.
 * Low memory is taken, all that the loader allocates is no-execute, and its code lies above 4 GiB.
 * When the loader switches off, this says whether the machine is as it was, and whether timers
 * still fire.
 */
#include <efi.h>
#include <efilib.h>

#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"

#define MSR_EFER    0xc0000080
#define EFER_NXE    BIT(11)
#define MSR_PAT     0x277
#define HPET        ((volatile uint32_t *)0xfed00000)
#define IOAPIC      ((volatile uint32_t *)0xfec00000)
#define STATE_WORDS 12
#define CPU_GUID                                                       \
	{                                                              \
		0x26baccb1, 0x6f42, 0x11d4,                            \
		{                                                      \
			0xbc, 0xe7, 0x00, 0x80, 0xc7, 0x3c, 0x88, 0x81 \
		}                                                      \
	}

static struct cpu_protocol {
	void *unused[7];
	EFI_STATUS(EFIAPI *set_attributes)
	(struct cpu_protocol *self, UINT64 start, UINT64 size, UINT64 to);
} * cpu;

static EFI_ALLOCATE_PAGES real_allocate;
static EFI_RESET_SYSTEM real_reset;
static uint64_t before[STATE_WORDS], guarded;

static void read_state(uint64_t state[STATE_WORDS])
{
	uint32_t xcr0;

	__asm__ volatile("xgetbv" : "=a"(xcr0) : "c"(0) : "rdx");
	IOAPIC[0] = 0x10 + 2 * 4; /* the UART's input */

	uint64_t now[STATE_WORDS] = {rdmsr(MSR_EFER),
				     rdmsr(MSR_PAT),
				     rdmsr(MSR_APIC_BASE),
				     rdmsr(MSR_GS_BASE),
				     read_cr3(),
				     read_cr4(),
				     xcr0,
				     HPET[0x10 / 4],
				     HPET[0x100 / 4],
				     IOAPIC[4],
				     in8(0x21),
				     rdmsr(MSR_LSTAR)};

	CopyMem(state, now, sizeof(now));
}

static EFI_STATUS EFIAPI allocate(EFI_ALLOCATE_TYPE how, EFI_MEMORY_TYPE type, UINTN pages,
				  EFI_PHYSICAL_ADDRESS *address)
{
	EFI_STATUS status = real_allocate(how, type, pages, address);

	if (!EFI_ERROR(status) && (type == EfiLoaderData || type == EfiLoaderCode) &&
	    !EFI_ERROR(cpu->set_attributes(cpu, *address, pages * EFI_PAGE_SIZE, EFI_MEMORY_XP)))
		guarded += pages * EFI_PAGE_SIZE;
	return status;
}

static EFI_STATUS EFIAPI reset(EFI_RESET_TYPE type, EFI_STATUS status, UINTN size, CHAR16 *data)
{
	uint64_t after[STATE_WORDS];
	EFI_EVENT timer;

	read_state(after);
	for (size_t i = 0; i < STATE_WORDS; i++)
		if (before[i] != after[i])
			Print(u"strict: word %ld changed from %lx to %lx\n", i, before[i],
			      after[i]);
	BS->CreateEvent(EVT_TIMER, 0, NULL, NULL, &timer);
	BS->SetTimer(timer, TimerRelative, 500000);
	BS->WaitForEvent(1, &timer, &(UINTN){0});
	Print(u"strict: a timer fired; %ld MiB are no-execute\n", guarded / MIB);
	return real_reset(type, status, size, data);
}

/* gnu-efi's programs relocate themselves, so a copy that has not run yet works anywhere. */
static EFI_IMAGE_ENTRY_POINT load_high(EFI_HANDLE own)
{
	EFI_PHYSICAL_ADDRESS copy = 4 * GIB;
	EFI_LOADED_IMAGE *image;
	EFI_HANDLE loader;

	BS->HandleProtocol(own, &LoadedImageProtocol, (void **)&image);
	BS->LoadImage(FALSE, own,
		      FileDevicePath(image->DeviceHandle, (CHAR16[]){u"\\bareprof\\loader.efi"}),
		      NULL, 0, &loader);
	BS->HandleProtocol(loader, &LoadedImageProtocol, (void **)&image);
	BS->AllocatePages(AllocateAddress, EfiLoaderCode, EFI_SIZE_TO_PAGES(image->ImageSize),
			  &copy);
	CopyMem((void *)copy, image->ImageBase, image->ImageSize);

	const uint32_t *words = (const uint32_t *)copy; /* of the DOS header, and then PE's */

	return (EFI_IMAGE_ENTRY_POINT)(copy + words[words[0x3c / 4] / 4 + 10]);
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
	InitializeLib(image, system);
	for (EFI_PHYSICAL_ADDRESS page = MIB; page < 40 * MIB; page += MIB)
		BS->AllocatePages(AllocateAddress, EfiReservedMemoryType, 1, &(UINT64){page});
	wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_NXE);
	write_cr4(read_cr4() | CR4_OSXSAVE);
	BS->LocateProtocol(&(EFI_GUID)CPU_GUID, NULL, (void **)&cpu);

	EFI_IMAGE_ENTRY_POINT entry = load_high(image);

	real_allocate = BS->AllocatePages;
	BS->AllocatePages = allocate;
	real_reset = RT->ResetSystem;
	RT->ResetSystem = reset;
	read_state(before);
	return entry(image, system);
}
