/* Stands in for the C library that BearSSL expects, and feeds its random generator. */
#include <bearssl.h>
#include <cpuid.h>
#include <efi.h>
#include <efilib.h>

#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"
#include "boot/efi/crypto.h"

void crypto_enter(void)
{
	static uint64_t thread_block[8]; /* the stack guard is its sixth word */

	interrupts_off();
	wrmsr(MSR_FS_BASE, (uint64_t)thread_block);
}

void crypto_leave(void)
{
	interrupts_on();
}

/* Any one of these that works is enough. The key makes even the clocks' values unpredictable. */
struct entropy {
	uint8_t firmware[NONCE_SIZE];
	uint64_t processor[NONCE_SIZE / 8];
	uint64_t count; /* the firmware never repeats it, even across boots */
	uint64_t tsc;
	EFI_TIME time;
};

static void gather(struct entropy *entropy)
{
	EFI_RNG_PROTOCOL *source;
	unsigned eax, ebx, features = 0, edx;

	if (!EFI_ERROR(
		    BS->LocateProtocol(&(EFI_GUID)EFI_RNG_PROTOCOL_GUID, NULL, (void **)&source)))
		source->GetRNG(source, NULL, sizeof(entropy->firmware), entropy->firmware);
	__get_cpuid(1, &eax, &ebx, &features, &edx);
	for (size_t i = 0; features & bit_RDRND && i < COUNT_OF(entropy->processor); i++)
		__asm__ volatile("rdrand %0" : "=r"(entropy->processor[i]) : : "cc");
	BS->GetNextMonotonicCount(&entropy->count);
	RT->GetTime(&entropy->time, NULL);
	entropy->tsc = rdtsc();
}

void crypto_make_nonce(const uint8_t key[KEY_SIZE], uint8_t nonce[NONCE_SIZE])
{
	static br_hmac_drbg_context generator;
	struct entropy entropy = {0};

	gather(&entropy);
	crypto_enter();
	if (!generator.vtable)
		br_hmac_drbg_init(&generator, &br_sha256_vtable, key, KEY_SIZE);
	br_hmac_drbg_update(&generator, &entropy, sizeof(entropy));
	br_hmac_drbg_generate(&generator, nonce, NONCE_SIZE);
	crypto_leave();
}

_Noreturn void stop_on_overflow(void) __asm__("__stack_chk_fail");
void *checked_copy(void *to, const void *from, size_t size, size_t room) __asm__("__memcpy_chk");
void *checked_fill(void *to, int byte, size_t size, size_t room) __asm__("__memset_chk");

void stop_on_overflow(void)
{
	__builtin_trap();
}

void *checked_copy(void *to, const void *from, size_t size, size_t room)
{
	if (size > room)
		stop_on_overflow();
	return memcpy(to, from, size);
}

void *checked_fill(void *to, int byte, size_t size, size_t room)
{
	if (size > room)
		stop_on_overflow();
	return memset(to, byte, size);
}
