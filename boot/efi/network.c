/* Listens with the firmware's TCP on every interface, and serves one connection at a time. */
#include <efi.h>
#include <efilib.h>

#include "boot/efi/deadline.h"
#include "boot/efi/lease.h"
#include "boot/efi/listener.h"

#define MAX_INTERFACES 8
#define BUFFER_SIZE    (256 * KIB)
#define TIME_TO_LIVE   64
#define BACKLOG        8
#define SEGMENT_SIZE   1460 /* on Ethernet */

static struct interface {
	EFI_SERVICE_BINDING *binding;
	EFI_SIMPLE_NETWORK *card; /* NULL for a VLAN */
	uint32_t filters;         /* the card's, while it is quiet */
	EFI_TCP4 *tcp;
	EFI_TCP4_CONFIG_DATA configuration;
	EFI_TCP4_LISTEN_TOKEN token;
	struct lease lease;
	bool is_listening, is_accepting;
	volatile bool has_caller;
} interfaces[MAX_INTERFACES];

static size_t interface_count;

static struct {
	const struct interface *interface;
	EFI_HANDLE handle;
	EFI_TCP4 *tcp;
	EFI_TCP4_IO_TOKEN token;
	volatile bool is_done;
} caller;

static void EFIAPI set_flag(EFI_EVENT event, void *flag)
{
	(void)event;
	*(volatile bool *)flag = true;
}

static bool create_event(EFI_TCP4_COMPLETION_TOKEN *token, volatile bool *flag)
{
	return !EFI_ERROR(BS->CreateEvent(EVT_NOTIFY_SIGNAL, TPL_CALLBACK, set_flag, (void *)flag,
					  &token->Event));
}

static bool find_tcp(EFI_HANDLE handle, EFI_TCP4 **tcp)
{
	return !EFI_ERROR(BS->HandleProtocol(handle, &(EFI_GUID)EFI_TCP4_PROTOCOL, (void **)tcp));
}

/* Firmware starts only the drivers that it needs for booting. */
static void connect_all_drivers(void)
{
	EFI_HANDLE *handles;
	UINTN count;

	if (EFI_ERROR(BS->LocateHandleBuffer(AllHandles, NULL, NULL, &count, &handles)))
		return;
	for (size_t i = 0; i < count; i++)
		BS->ConnectController(handles[i], NULL, NULL, TRUE);
	FreePool(handles);
}

static bool open_interface(struct interface *interface, EFI_HANDLE handle, EFI_GUID *service)
{
	EFI_HANDLE child = NULL;

	if (EFI_ERROR(
		    BS->HandleProtocol(handle, &SimpleNetworkProtocol, (void **)&interface->card)))
		interface->card = NULL;
	lease_open(&interface->lease, handle);
	return !EFI_ERROR(BS->HandleProtocol(handle, service, (void **)&interface->binding)) &&
	       !EFI_ERROR(interface->binding->CreateChild(interface->binding, &child)) &&
	       find_tcp(child, &interface->tcp) &&
	       create_event(&interface->token.CompletionToken, &interface->has_caller);
}

size_t network_start(uint16_t port)
{
	static EFI_TCP4_OPTION options = {.ReceiveBufferSize = BUFFER_SIZE,
					  .SendBufferSize = BUFFER_SIZE,
					  .MaxSynBackLog = BACKLOG,
					  .EnableWindowScaling = TRUE};
	EFI_GUID service = EFI_TCP4_SERVICE_BINDING_PROTOCOL;
	EFI_HANDLE *handles;
	UINTN count;

	connect_all_drivers();
	if (!create_event(&caller.token.CompletionToken, &caller.is_done) ||
	    EFI_ERROR(BS->LocateHandleBuffer(ByProtocol, &service, NULL, &count, &handles)))
		return 0;
	for (size_t i = 0; i < count && interface_count < MAX_INTERFACES; i++) {
		interfaces[interface_count].configuration = (EFI_TCP4_CONFIG_DATA){
			.TimeToLive = TIME_TO_LIVE,
			.AccessPoint = {.UseDefaultAddress = TRUE, .StationPort = port},
			.ControlOption = &options};
		interface_count +=
			open_interface(&interfaces[interface_count], handles[i], &service);
	}
	FreePool(handles);
	return interface_count;
}

/* Unless the firmware has a fixed address, the first try starts DHCP, and fails until that ends. */
static void start_listening(struct interface *interface)
{
	EFI_STATUS status = interface->tcp->Configure(interface->tcp, &interface->configuration);

	if (status == EFI_UNSUPPORTED)
		interface->configuration.ControlOption = NULL;
	interface->is_listening = !EFI_ERROR(status);
}

/* This also ends a pending Accept, whose event is signalled. */
static void stop_listening(struct interface *interface)
{
	interface->tcp->Configure(interface->tcp, NULL);
	interface->is_listening = interface->is_accepting = interface->has_caller = false;
}

/* Returns false if the interface has no address. */
static bool listen_on(struct interface *interface, EFI_IPv4_ADDRESS *address)
{
	EFI_TCP4_CONFIG_DATA found = {0};

	if (!interface->is_listening)
		start_listening(interface);
	if (interface->is_listening)
		interface->tcp->GetModeData(interface->tcp, NULL, &found, NULL, NULL, NULL);
	*address = found.AccessPoint.StationAddress;
	if (lease_is_replaced(&interface->lease, *address)) {
		stop_listening(interface);
		lease_restart(&interface->lease);
	}
	return interface->is_listening;
}

const EFI_IPv4_ADDRESS *network_listen(void)
{
	static EFI_IPv4_ADDRESS addresses[MAX_INTERFACES];
	const EFI_IPv4_ADDRESS *first = NULL;

	for (size_t i = 0; i < interface_count; i++)
		if (listen_on(&interfaces[i], &addresses[i]) && !first)
			first = &addresses[i];
	return first;
}

/*
 * Shutting a card down would be quieter still, but its link would take seconds to come back. The
 * filter for chosen multicast groups stays, because turning it on again needs their list.
 */
void network_set_quiet(bool is_quiet)
{
	EFI_TPL level = BS->RaiseTPL(TPL_CALLBACK);

	for (struct interface *each = interfaces; each < interfaces + interface_count; each++) {
		EFI_SIMPLE_NETWORK *card = each->card;

		if (card && is_quiet)
			each->filters = card->Mode->ReceiveFilterSetting &
					~(uint32_t)EFI_SIMPLE_NETWORK_RECEIVE_MULTICAST;
		if (card)
			card->ReceiveFilters(card, is_quiet ? 0 : each->filters,
					     is_quiet ? each->filters : 0, FALSE, 0, NULL);
	}
	BS->RestoreTPL(level);
}

/* After a failure, network_listen sets the interface up afresh. */
static void start_accepting(struct interface *interface)
{
	interface->is_accepting =
		!EFI_ERROR(interface->tcp->Accept(interface->tcp, &interface->token));
	if (!interface->is_accepting)
		stop_listening(interface);
}

static bool accept_on(struct interface *interface)
{
	if (interface->is_listening && !interface->is_accepting)
		start_accepting(interface);
	if (interface->is_accepting)
		interface->tcp->Poll(interface->tcp);
	if (!interface->has_caller)
		return false;
	interface->has_caller = interface->is_accepting = false;
	caller.interface = interface;
	caller.handle = interface->token.NewChildHandle;
	return !EFI_ERROR(interface->token.CompletionToken.Status) &&
	       find_tcp(caller.handle, &caller.tcp);
}

static bool network_accept(void)
{
	for (size_t i = 0; i < interface_count; i++)
		if (accept_on(&interfaces[i]))
			return true;
	return false;
}

/* Configure alone need not tell the host, which would then wait for its own time-out. */
static void reset_connection(void)
{
	static EFI_TCP4_CLOSE_TOKEN token = {.AbortOnClose = TRUE};

	token.CompletionToken.Event = caller.token.CompletionToken.Event;
	caller.tcp->Close(caller.tcp, &token);
	caller.tcp->Configure(caller.tcp, NULL);
}

static void network_hang_up(void)
{
	reset_connection();
	caller.interface->binding->DestroyChild(caller.interface->binding, caller.handle);
}

/* Resetting the connection makes the firmware let go of the token and its buffer. */
static bool complete(EFI_TCP4_RECEIVE start)
{
	caller.is_done = false;
	if (EFI_ERROR(start(caller.tcp, &caller.token)))
		return false;
	while (!caller.is_done) {
		caller.tcp->Poll(caller.tcp);
		if (deadline_has_passed()) {
			reset_connection();
			return false;
		}
	}
	return !EFI_ERROR(caller.token.CompletionToken.Status);
}

/*
 * A poll takes in one packet, and a waiting Receive ends with the first. Gathering them beforehand
 * saves the firmware an allocation and an event for each.
 */
static void take_in_packets(size_t size)
{
	for (size_t i = 0; i < size / SEGMENT_SIZE; i++)
		caller.tcp->Poll(caller.tcp);
}

static bool network_read(struct carrier *self, void *bytes, size_t size)
{
	static EFI_TCP4_RECEIVE_DATA data;

	(void)self;
	deadline_set(PATIENCE_MS);
	caller.token.Packet.RxData = &data;
	for (size_t done = 0; done < size; done += data.DataLength) {
		uint32_t rest = (uint32_t)(size - done);

		take_in_packets(rest);
		data = (EFI_TCP4_RECEIVE_DATA){FALSE, rest, 1, {{rest, (char *)bytes + done}}};
		if (!complete(caller.tcp->Receive))
			return false;
	}
	return true;
}

static bool network_write(struct carrier *self, const void *bytes, size_t size)
{
	static EFI_TCP4_TRANSMIT_DATA data;

	(void)self;
	deadline_set(PATIENCE_MS);
	data = (EFI_TCP4_TRANSMIT_DATA){.Push = TRUE,
					.DataLength = (uint32_t)size,
					.FragmentCount = 1,
					.FragmentTable = {{(uint32_t)size, (void *)bytes}}};
	caller.token.Packet.TxData = &data;
	return complete(caller.tcp->Transmit);
}

struct listener network_listener = {{network_read, network_write}, network_accept, network_hang_up};
