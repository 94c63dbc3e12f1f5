/* What the address of a load or store belongs to: a variable of an image, or a mapping. */
#pragma once

#include "common/mapping.h"
#include "tools/report/profile/profile.h"

#define DATA_PAGE_SHIFT 12

/* What a NOTE_MAPPING says, apart from its addresses. Equal ones are stored once. */
struct mapped_data {
	const char *path; /* safe to show; empty unless it is a file */
	uint64_t inode;
	uint32_t kind;
	uint32_t depth;
	uint32_t callers[MAPPING_MAX_CALLERS]; /* locations, innermost first */
};

/* Its pointers are valid until the next record. All are NULL if nothing is known. */
struct data_place {
	const struct mapping *mapping; /* of the data; for a variable, of its image's code */
	const struct symbol *variable;
	const struct mapped_data *data; /* NULL for a variable */
	uint16_t below, above; /* so many bytes on each side of the address have this place too */
};

/* The place of an address of that process, or of the kernel, at the current record. */
struct data_place profile_locate_data(struct profile *profile, uint32_t pid, uint64_t address);

/* Interned text for a mapping, such as "[heap]". It needs a resolved profile. */
const char *mapped_data_name(const struct profile *profile, const struct mapped_data *data);

static inline bool is_kernel_address(uint64_t address)
{
	return (int64_t)address < 0;
}
