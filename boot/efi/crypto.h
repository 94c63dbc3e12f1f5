/* What BearSSL needs in order to run under firmware, and the target's randomness. */
#pragma once

#include "common/target/protocol.h"

/*
 * Debian builds BearSSL for Linux: it keeps data below the stack pointer, where an interrupt would
 * overwrite it, and reads its stack guard through FS. So it may run only between these two calls,
 * where interrupts are off, and the firmware only outside them.
 */
void crypto_enter(void);
void crypto_leave(void);

/* Makes a nonce that no connection has had, in this boot or another. Call it outside those two. */
void crypto_make_nonce(const uint8_t key[KEY_SIZE], uint8_t nonce[NONCE_SIZE]);
