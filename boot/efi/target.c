/* The target's endless loop, and the operations that it gives to common/target/service.h. */
#include <efi.h>
#include <efilib.h>
#include <string.h>

#include "boot/efi/crypto.h"
#include "boot/efi/deadline.h"
#include "boot/efi/ending.h"
#include "boot/efi/listener.h"
#include "boot/efi/memory.h"
#include "boot/efi/target.h"
#include "boot/efi/volume.h"
#include "common/target/service.h"

#define DHCP_PATIENCE_MS 20000
#define TICKS_PER_RETRY  16
#define MAX_CACHE_SIZE   (4 * GIB)
#define CACHE_SHARE      4 /* the cache takes one part in this many of free memory */
#define STATUS_LINES     3

_Static_assert(LOADER_TAG == 0x62700001, "a host must not send a kernel that cannot return to an "
					 "older target, so change TARGET_GREETING too");

static struct target_settings settings;
static struct service service;
static struct listener *caller;
static size_t interface_count, serial_count;
static uint8_t nonce[NONCE_SIZE]; /* made ahead, as a UART would overflow meanwhile */

static bool read_outside_crypto(struct carrier *self, void *bytes, size_t size)
{
	(void)self;
	crypto_leave();
	bool is_done = caller->carrier.read(&caller->carrier, bytes, size);

	crypto_enter();
	return is_done;
}

static bool write_outside_crypto(struct carrier *self, const void *bytes, size_t size)
{
	(void)self;
	crypto_leave();
	bool is_done = caller->carrier.write(&caller->carrier, bytes, size);

	crypto_enter();
	return is_done;
}

/* These two do not call the firmware, because start_cache has claimed the memory already. */
static void *allocate(size_t size)
{
	return pages_allocate(size).data;
}

static void release(void *memory, size_t size)
{
	pages_free((struct bytes){memory, size});
}

/* The kernel gets no UART, where its stream would travel in the clear. */
static const char *run(const struct payload *payload, struct run_stream *stream)
{
	struct run_request request = {
		.plan = {payload->bytes, payload->sizes.plan},
		.kernel = {payload->bytes + payload->sizes.plan, payload->sizes.kernel}};
	struct run_result result = {0};

	crypto_leave();
	network_set_quiet(true);
	const char *problem = run_plan(&request, &result);

	network_set_quiet(false);
	crypto_enter();
	*stream = (struct run_stream){result.stream.data, result.stream.size, result.lost};
	return problem ?: stream->size ? NULL : "the kernel stopped before it had any results";
}

static bool start_cache(void)
{
	for (uint64_t size = min_u64(memory_free() / CACHE_SHARE, MAX_CACHE_SIZE);
	     size >= MIN_CACHE_SIZE; size /= 2) {
		void *memory = pages_allocate_anywhere(size).data;

		if (memory) {
			piece_cache_start(&service.cache, memory, size);
			return true;
		}
	}
	return false;
}

static void show_address(const EFI_IPv4_ADDRESS *address)
{
	if (address)
		Print(u"bareprof: use --machine net:%d.%d.%d.%d:%d\n", address->Addr[0],
		      address->Addr[1], address->Addr[2], address->Addr[3], settings.port);
	else if (interface_count)
		Print(u"bareprof: the network has given no address yet\n");
	else
		Print(u"bareprof: no network; turn on the UEFI network stack in the firmware\n");
}

/* The kernel writes from the top of the screen down, so these lines go at the bottom. */
static void show_status(const EFI_IPv4_ADDRESS *address, const char *problem)
{
	SIMPLE_TEXT_OUTPUT_INTERFACE *screen = ST->ConOut;
	UINTN columns, rows;

	if (!EFI_ERROR(screen->QueryMode(screen, (UINTN)screen->Mode->Mode, &columns, &rows))) {
		screen->SetCursorPosition(screen, 0, rows - STATUS_LINES - 1);
		for (size_t i = 0; i < STATUS_LINES; i++)
			Print(u"%79a\n", "");
		screen->SetCursorPosition(screen, 0, rows - STATUS_LINES - 1);
	}
	show_address(address);
	Print(u"bareprof: serial ports: %ld, at %d baud; runs so far: %ld\n", serial_count,
	      settings.baud, service.runs);
	Print(u"bareprof: %a\n", problem ?: "ready");
}

static const char *serve_caller(void)
{
	static struct carrier carrier = {read_outside_crypto, write_outside_crypto};

	crypto_enter();
	const char *problem = service_serve(&service, &carrier, nonce);

	crypto_leave();
	caller->hang_up();
	crypto_make_nonce(service.key, nonce);
	return problem;
}

/* The screen is slow, so it is drawn only while nobody calls. */
static _Noreturn void serve_forever(const EFI_IPv4_ADDRESS *address)
{
	const char *problem = NULL;
	bool is_shown = false;

	for (unsigned ticks = 1;; ticks++) {
		caller = network_listener.accept()  ? &network_listener
			 : serial_listener.accept() ? &serial_listener
						    : NULL;
		if (caller) {
			problem = serve_caller();
			is_shown = false;
			network_listen();
			continue;
		}
		if (ticks % TICKS_PER_RETRY == 0) {
			const EFI_IPv4_ADDRESS *now = network_listen();

			if (!is_shown || now != address)
				show_status(now, problem);
			address = now;
			is_shown = true;
		}
		sleep_briefly();
	}
}

/* The address is shown before the serial ports are taken, so that a serial console gets it too. */
static const EFI_IPv4_ADDRESS *start_listening(EFI_HANDLE image)
{
	const EFI_IPv4_ADDRESS *address = NULL;

	Print(u"bareprof: starting the network\n");
	interface_count = network_start((uint16_t)settings.port);
	deadline_set(DHCP_PATIENCE_MS);
	while (interface_count && !(address = network_listen()) && !deadline_has_passed())
		sleep_briefly();
	show_address(address);
	serial_count = serial_start(image, settings.baud);
	return address;
}

void target_serve(EFI_HANDLE image)
{
	static CHAR16 name[] = u"" TARGET_FILE;
	EFI_STATUS status = volume_read_start(name, (struct bytes){&settings, sizeof(settings)});

	if (status == EFI_NOT_FOUND)
		return;
	if (EFI_ERROR(status) || !settings.baud ||
	    memcmp(settings.greeting, TARGET_GREETING, sizeof(settings.greeting)) != 0) {
		Print(u"bareprof: %s is damaged, or from another version\n", name);
		return;
	}
	const EFI_IPv4_ADDRESS *address = start_listening(image);

	memcpy(service.key, settings.key, KEY_SIZE);
	crypto_make_nonce(service.key, nonce);
	service.allocate = allocate;
	service.release = release;
	service.run = run;
	if (start_cache())
		serve_forever(address);
	/* The firmware now holds pointers into the loader, which therefore must not exit. */
	ending_note(u"the machine has too little memory");
	ending_carry_out(&(struct ending){.then = PLAN_THEN_HALT});
}
