#include "boot/efi/lease.h"

#include <efilib.h>
#include <string.h>

#define RETRY_SECONDS    30
#define FIRMWARE_SECONDS 90 /* the firmware's own client gets this long before ours steps in */

/* gnu-efi lacks these parts of EFI_DHCP4_PROTOCOL and EFI_IP4_CONFIG2_PROTOCOL. */
static EFI_GUID dhcp4_service = {
	0x9d9a39d8, 0xbd42, 0x4a73, {0xa4, 0xd5, 0x8e, 0xe9, 0x4b, 0xe1, 0x13, 0x80}};
static EFI_GUID dhcp4_protocol = {
	0x8a219718, 0x4ef5, 0x4761, {0x91, 0xc8, 0xc0, 0xf0, 0x4b, 0xda, 0x9e, 0x56}};
static EFI_GUID config2_protocol = {
	0x5b446ed1, 0xe30b, 0x4faa, {0x87, 0x1a, 0x36, 0x54, 0xec, 0xa3, 0x60, 0x80}};

#define CONFIG2_POLICY 1

enum config2_policy {
	POLICY_STATIC,
	POLICY_DHCP
};

enum dhcp4_state {
	DHCP4_STOPPED,
	DHCP4_INIT, /* where an exchange ends if no server answers */
	DHCP4_BOUND = 4,
};

struct dhcp4_config {
	uint32_t discover_tries, *discover_timeouts, request_tries, *request_timeouts;
	uint32_t client_address;
	void *callback, *context;
	uint32_t option_count;
	void *options;
};

struct dhcp4_mode {
	enum dhcp4_state state;
	struct dhcp4_config config;
	uint32_t client_address;
	EFI_MAC_ADDRESS client_mac;
	uint32_t server, router, subnet_mask, lease_time;
	void *reply;
};

struct dhcp4 {
	EFI_STATUS(EFIAPI *get_mode_data)(struct dhcp4 *self, struct dhcp4_mode *mode);
	EFI_STATUS(EFIAPI *configure)(struct dhcp4 *self, struct dhcp4_config *config);
	EFI_STATUS(EFIAPI *start)(struct dhcp4 *self, EFI_EVENT completion);
	void *renew_rebind, *release;
	EFI_STATUS(EFIAPI *stop)(struct dhcp4 *self);
};

struct ip4_config2 {
	EFI_STATUS(EFIAPI *set_data)
	(struct ip4_config2 *self, uint32_t type, UINTN size, void *data);
	EFI_STATUS(EFIAPI *get_data)
	(struct ip4_config2 *self, uint32_t type, UINTN *size, void *data);
};

static EFI_EVENT unwatched; /* without an event, starting the client would wait for its end */

/* Every month counts as 31 days, which at worst renews a lease early. */
static uint64_t seconds_now(void)
{
	EFI_TIME time = {0};

	RT->GetTime(&time, NULL);
	uint64_t days = (time.Year * UINT64_C(12) + time.Month) * 31 + time.Day;

	return ((days * 24 + time.Hour) * 60 + time.Minute) * 60 + time.Second;
}

void lease_open(struct lease *lease, EFI_HANDLE interface)
{
	EFI_SERVICE_BINDING *binding;
	EFI_HANDLE child = NULL;

	*lease = (struct lease){.asked_at = seconds_now(), .ask_after = FIRMWARE_SECONDS};
	if ((!unwatched && EFI_ERROR(BS->CreateEvent(0, TPL_CALLBACK, NULL, NULL, &unwatched))) ||
	    EFI_ERROR(BS->HandleProtocol(interface, &config2_protocol, (void **)&lease->config)) ||
	    EFI_ERROR(BS->HandleProtocol(interface, &dhcp4_service, (void **)&binding)) ||
	    EFI_ERROR(binding->CreateChild(binding, &child)) ||
	    EFI_ERROR(BS->HandleProtocol(child, &dhcp4_protocol, (void **)&lease->dhcp)))
		lease->dhcp = NULL;
}

static bool uses_dhcp(const struct lease *lease)
{
	enum config2_policy policy;

	return !EFI_ERROR(lease->config->get_data(lease->config, CONFIG2_POLICY,
						  &(UINTN){sizeof(policy)}, &policy)) &&
	       policy == POLICY_DHCP;
}

/* All of an interface's clients share one state, so ours lets go of it between exchanges. */
static void stop_asking(struct lease *lease)
{
	lease->dhcp->stop(lease->dhcp);
	lease->dhcp->configure(lease->dhcp, NULL);
	lease->is_asking = false;
}

/* A server that has forgotten us ignores a request for our address, so a retry is a discovery. */
static void ask(struct lease *lease, uint64_t now)
{
	struct dhcp4_config config = {.client_address = lease->was_ignored ? 0 : lease->address};

	lease->was_ignored = true;
	lease->asked_at = now;
	lease->ask_after = RETRY_SECONDS;
	lease->is_asking =
		uses_dhcp(lease) && !EFI_ERROR(lease->dhcp->configure(lease->dhcp, &config));
	if (lease->is_asking && EFI_ERROR(lease->dhcp->start(lease->dhcp, unwatched)))
		stop_asking(lease);
}

/* Returns whether the exchange has ended with another address. */
static bool take_answer(struct lease *lease)
{
	struct dhcp4_mode mode = {0};

	lease->dhcp->get_mode_data(lease->dhcp, &mode);
	if (mode.state > DHCP4_INIT && mode.state != DHCP4_BOUND)
		return false;
	stop_asking(lease);
	if (mode.state != DHCP4_BOUND)
		return false;
	lease->was_ignored = false;
	lease->ask_after = mode.lease_time / 2;
	return mode.client_address != lease->address;
}

/* A new address is asked for again at once, since only an answer tells how long its lease is. */
bool lease_is_replaced(struct lease *lease, EFI_IPv4_ADDRESS address)
{
	if (!lease->dhcp)
		return false;
	if (lease->is_asking)
		return take_answer(lease);

	uint64_t now = seconds_now();

	if (memcmp(&address, &lease->address, sizeof(address)) != 0) {
		memcpy(&lease->address, &address, sizeof(address));
		lease->was_ignored = false;
		lease->asked_at = now;
		lease->ask_after = lease->address ? 0 : FIRMWARE_SECONDS;
	}
	if (now - lease->asked_at >= lease->ask_after)
		ask(lease, now);
	return false;
}

/* The firmware ignores a policy that it has already. */
void lease_restart(struct lease *lease)
{
	for (enum config2_policy policy = POLICY_STATIC; policy <= POLICY_DHCP; policy++)
		lease->config->set_data(lease->config, CONFIG2_POLICY, sizeof(policy), &policy);
	lease->address = 0;
	lease->ask_after = FIRMWARE_SECONDS;
}
