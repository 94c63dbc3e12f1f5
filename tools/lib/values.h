/* The values of options. A bad one is a usage error that names `option`. */
#pragma once

#include <argp.h>

#include "common/base.h"

/* Ends the command as argp_error does, with the user's text made safe for a terminal. */
PRINTF(1, 2) _Noreturn void usage_error(const char *format, ...);

/* A decimal number, or hexadecimal after 0x. */
uint64_t parse_number(const char *option, const char *text, uint64_t low, uint64_t high);

/* For --baud, at either end of the link. */
uint32_t parse_baud(const char *text);

/* Bytes, with K, M, G or T for powers of 1024. */
uint64_t parse_size(const char *option, const char *text, uint64_t low, uint64_t high);

/* A positive time such as 90, 1.5, 10m or 2h. */
double parse_seconds(const char *option, const char *text);

/* Sets the bits of a list such as 0,2-5 in a mask of `count` bits. */
void parse_list(const char *option, const char *text, uint64_t *mask, uint32_t count);

/* The index of the first `length` bytes of `text` among `count` names. */
size_t parse_choice(const char *option, const char *text, size_t length, const char *const *names,
		    size_t count);
