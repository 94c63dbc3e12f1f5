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

/* Ends the current file. If data is missing, ".partial" is added to its name. */
void guest_files_end(struct guest_files *files);

/* Opens the saved file /FOLDER/NAME without following links. Returns NULL if there is none. */
FILE *guest_files_read(const struct guest_files *files, const char *folder, const char *name);

/* Prints where the files are. Returns false if any could not be saved. */
bool guest_files_close(struct guest_files *files);
