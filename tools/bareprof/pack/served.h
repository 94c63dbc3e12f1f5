/*
 * The files that a guest under QEMU can ask for: the packed ones, laid over the host's own. Each
 * answer is kept, so that every run of a boot finds the same. The process has one such set.
 */
#pragma once

#include "common/host_call.h"
#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/pack/writer.h"

/* Packing must be over. What is served goes to `writer`, which must stay valid. */
void served_start(struct writer *writer, const struct input *input, bool packed_only);

/* Copies the packed files and compiles their tables now, so that the guest need not wait for it. */
void served_prepare_packed(void);

/* Answers any call but those for a stream of input. The call is the guest's, and is not trusted. */
enum host_result served_answer(struct host_call *call);

/* Packs all that the guest has seen. Of a file that it did not open, the contents are left out. */
void served_pack(void);

/* Whether this is an output of the command, or a temporary file for one. */
bool served_hides(const char *path);
