/*
 * Saves what the program wrote, in a new folder beside the profile. Whatever the stream says,
 * nothing is written outside that folder, through a symbolic link, or over anything.
 */
#pragma once

#include <stdio.h>

#include "common/wire/wire.h"

struct guest_files;

/* Makes no folder until there is a file for it. */
struct guest_files *guest_files_open(const char *profile);

/* These take the messages WIRE_FILE, WIRE_FILE_DATA and WIRE_FILE_HOLE. */
void guest_files_begin(struct guest_files *files, const void *message, size_t size);
void guest_files_write(struct guest_files *files, const void *data, size_t size);
void guest_files_skip(struct guest_files *files, const void *message, size_t size);

/* No more data is for the current file. If it is short, it gets ".partial" after its name. */
void guest_files_end(struct guest_files *files);

/* Opens a file that was saved in a top folder, through no link. NULL if there is none. */
FILE *guest_files_read(const struct guest_files *files, const char *folder, const char *name);

/* Says where the files are. Returns false if any could not be saved, as was said at the time. */
bool guest_files_close(struct guest_files *files);
