/* Copies that may touch the program's memory. */
#pragma once

#include "common/base.h"

/*
 * Like memcpy, but a page fault that cannot be resolved ends the copy. Returns how many bytes are
 * left, so 0 on success. Not in NMI.
 */
size_t copy_checked(void *to, const void *from, size_t size);
