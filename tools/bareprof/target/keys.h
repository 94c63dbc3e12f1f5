/* The keys of the user's targets, one file each in the config folder. Any failure is fatal. */
#pragma once

#include "common/target/protocol.h"

void fill_randomly(void *bytes, size_t size);

/* Keeps a key where only the user can read it, and returns the file's path. */
const char *key_save(const uint8_t key[KEY_SIZE]);

/* Reads the key of the target that `machine` names, which has said that its key has this `id`. */
void key_load(const char *machine, const uint8_t id[KEY_ID_SIZE], uint8_t key[KEY_SIZE]);
