/*
 * Unix sockets, and TCP and UDP on the loopback addresses. There is no protocol stack: a sender
 * copies its bytes straight into the queue of the receiving socket.
 */
#pragma once

#include "kernel/linux/files/file.h"
#include "kernel/linux/sockets/abi.h"

/* A Unix socket has only a path, an Internet socket a host and a port, and netlink neither. */
struct address {
	struct in6_addr host; /* an IPv4 address is held in its IPv4-mapped form */
	uint16_t port;
	uint16_t path_size; /* 0 if unnamed; an abstract name starts with a NUL */
	char path[UNIX_PATH_MAX + 1];
};

/* The open files that travel with a message. It holds a reference to each. */
struct rights {
	SLIST_ENTRY(rights) in_dropped;
	size_t count;
	struct file *files[];
};

/* The options that are plain integers. */
enum socket_option {
	OPTION_REUSE_ADDRESS,
	OPTION_REUSE_PORT,
	OPTION_V6_ONLY,
	OPTION_SEND_BUFFER,
	OPTION_RECEIVE_BUFFER,
	OPTION_KEEP_ALIVE,
	OPTION_KEEP_IDLE,
	OPTION_KEEP_INTERVAL,
	OPTION_KEEP_COUNT,
	OPTION_USER_TIMEOUT,
	OPTION_BROADCAST,
	OPTION_NO_DELAY,
	OPTION_CORK,
	OPTION_QUICK_ACK,
	OPTION_COUNT
};

struct socket_options {
	int values[OPTION_COUNT];
	struct linger linger;
	uint64_t send_timeout, receive_timeout; /* in nanoseconds, or 0 for none */
};

struct socket {
	int family, type;
	unsigned references;
	struct file *file; /* NULL before accept and after close */
	struct socket_options options;
	struct channel channel; /* changes when input arrives or the state changes */
	int error;              /* an errno that the next call reports, or 0 */
	bool is_closed, is_listening, is_connected;
	bool is_connecting; /* connect has said EINPROGRESS, and has not been called again */
	bool input_ended, output_ended;

	struct address local, remote;
	uint64_t name_key; /* 0 unless it is in the table of names */
	LIST_ENTRY(socket) in_names;
	struct socket *peer; /* holds a reference; a UDP socket has only `remote` */
	struct ucred credentials, peer_credentials;

	TAILQ_HEAD(packet_queue, packet) packets;
	TAILQ_HEAD(, socket) unaccepted;
	TAILQ_ENTRY(socket) in_unaccepted;
	size_t queued;       /* the bytes in `packets`, or the sockets in `unaccepted` */
	size_t backlog;      /* as given to listen */
	bool is_full;        /* a sender found no room, and `room` has not changed since */
	struct channel room; /* changes when a full queue shrinks */
};

/* One call that sends or receives. */
struct message {
	struct transfer *transfer;
	int flags;
	bool has_address;
	struct address address; /* the destination, or the sender */
	struct rights *rights;  /* the caller drops what is left here */
	size_t size;            /* of a received packet, even if it did not fit */
};

static inline bool socket_is_tcp(const struct socket *socket)
{
	return socket->family != AF_UNIX && socket->type == SOCK_STREAM;
}

static inline bool socket_is_udp(const struct socket *socket)
{
	return socket->family != AF_UNIX && socket->family != AF_NETLINK &&
	       socket->type == SOCK_DGRAM;
}

/* socket.c */

/* Gives the caller one reference, which socket_close or socket_open takes over. */
struct socket *socket_create(int family, int type);
long socket_open(struct socket *socket, int flags);
void socket_close(struct socket *socket);

struct socket *socket_get(struct socket *socket);
void socket_put(struct socket *socket); /* accepts NULL */

/* Finds a descriptor's socket. Use file_get on its file to keep it open across a sleep. */
long socket_find(struct socket **socket, int number);

/* Wakes whoever waits for the socket's input or state. */
void socket_changed(struct socket *socket);

/* Returns the pending error, negated, and clears it. */
long socket_take_error(struct socket *socket);

/* Converts a time-out option to a deadline. A call that must not block gets one in the past. */
uint64_t socket_deadline(uint64_t timeout, bool nonblocking);

/* Sleeps until the channel changes. Returns -EAGAIN once the deadline has passed. */
long socket_wait(struct channel *channel, uint64_t deadline);

/* address.c: conversion from and to the program's struct sockaddr. */

long address_in(struct address *address, const struct socket *socket, uint64_t from, uint32_t size);

/* `*size` is the room at `to`, and becomes the whole size, which is 0 if `address` is NULL. */
long address_out(const struct address *address, int family, uint64_t to, uint32_t *size);

/* The same, with the size in the program's memory. */
long address_out_sized(const struct address *address, int family, uint64_t to, uint64_t size_at);

struct in6_addr host_from_ipv4(uint32_t host);
bool host_is_ipv4(const struct in6_addr *host);
bool host_is_any(const struct in6_addr *host);
bool host_is_loopback(const struct in6_addr *host);

/* Returns 127.0.0.1 or ::1, whichever is of the same family. */
struct in6_addr host_loopback(const struct in6_addr *host);

/* names.c: which socket has which address. */

long name_bind(struct socket *socket, const struct address *address);

/* Gives an Internet socket an unused port, unless it has a port. */
long name_ensure(struct socket *socket);
void name_release(struct socket *socket);

/* Returns whether another socket's use of an address keeps this socket from it. */
bool name_is_taken(const struct socket *socket, const struct address *address);

/* Finds the socket that `sender` reaches at an address. A wildcard there becomes loopback. */
long name_find(struct socket **found, const struct socket *sender, struct address *address);

/* Returns the address that the receiver at `to` sees the sender's traffic come from. */
struct address name_as_seen(const struct socket *sender, const struct address *to);

/* connection.c */
void connection_join(struct socket *first, struct socket *second);

/* Ends the connections of a socket that is closing. */
void connection_end(struct socket *socket);

/* packets.c: the packets that wait in a socket. */

/* Returns whether the receiver has room. If not, its `room` will change when it shrinks. */
bool packets_has_room(struct socket *receiver, const struct socket *sender);
void packets_shrank(struct socket *socket);

/* Appends one packet, or the next part of a stream. `sender` may be NULL. */
void packets_put(struct socket *receiver, struct message *message, const struct address *sender);

/* Gives the first packet, or as much of a stream as may be read together. */
void packets_take(struct socket *socket, struct message *message);
size_t packets_unread(const struct socket *socket);
void packets_discard(struct socket *socket);

/* exchange.c. These return 0 or an error, and advance the transfer. */
long socket_send(struct socket *socket, struct message *message);
long socket_receive(struct socket *socket, struct message *message);

/* rights.c */

/* Reads the control messages of sendmsg. `*rights` stays NULL if they name no file. */
long rights_in(struct rights **rights, const struct socket *socket, const struct msghdr *header);

/* Gives the files descriptors, and updates the header for recvmsg. `rights` may be NULL. */
void rights_out(const struct rights *rights, struct msghdr *header);

/* These accept NULL. */
struct rights *rights_copy(const struct rights *rights);
void rights_drop(struct rights *rights);

/* interface.c */

/* Takes the start of a netlink request, and queues the kernel's answer in the same socket. */
void interface_answer(struct socket *socket, struct transfer *transfer);

/* Serves the ioctl requests that any socket takes. */
long interface_control(unsigned request, uint64_t address);

/* options.c */
void options_set_defaults(struct socket *socket);
