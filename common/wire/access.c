/* Codes a sample's load or store against the last one that its instruction made. */
#include "common/wire/model.h"

static uint32_t details_of(const struct access *access)
{
	return access->source | (uint32_t)access->flags << 8 | (uint32_t)access->size << 16;
}

void code_access(struct model *model, uint64_t ip, struct access *access)
{
	struct coder *coder = &model->coder;
	struct access_model *state = &model->state.accesses;
	struct access *last = &state->last[ip * GOLDEN_RATIO >> (64 - MODEL_ACCESS_BITS)];
	uint64_t details = details_of(last);

	details ^= code_number(coder, &state->details, details ^ details_of(access));
	last->source = (uint8_t)details;
	last->flags = (uint8_t)(details >> 8);
	last->size = (uint16_t)(details >> 16);

	size_t source = last->source % COUNT_OF(state->latency);

	last->address = code_near(coder, &state->address, last->address, access->address);
	last->latency = (uint32_t)code_near(coder, &state->latency[source],
					    state->last_latency[source], access->latency);
	state->last_latency[source] = last->latency;
	if (is_decoding(coder))
		*access = *last;
}
