/* Follows streams of nearby lines, and the stride of each instruction. */
#include "tools/vpmu/core/prefetch.h"

#include "tools/vpmu/core/uarch.h"

#define STREAM_GAP_MAX (UINT64_C(2) * LINE_SIZE)
#define STRIDE_MAX     2048

static unsigned advance(struct stream *stream, uint64_t address, bool foreseen)
{
	*stream = (struct stream){address, (int64_t)(address - stream->address),
				  foreseen ? stream->lead + (stream->lead < LEAD_MAX) : 0};
	return stream->lead;
}

/* A stream is foreseen from its third line on, while it keeps its direction. */
static unsigned follow_stream(struct prefetcher *prefetcher, uint64_t line)
{
	for (size_t i = 0; i < PREFETCH_STREAMS; i++) {
		struct stream *stream = &prefetcher->streams[i];

		if (line - stream->address + STREAM_GAP_MAX > 2 * STREAM_GAP_MAX)
			continue;
		return advance(stream, line, (int64_t)(line - stream->address) * stream->step > 0);
	}
	prefetcher->streams[prefetcher->oldest_stream++ % PREFETCH_STREAMS] =
		(struct stream){.address = line};
	return 0;
}

static unsigned follow_stride(struct stream *stride, uint64_t address)
{
	int64_t step = (int64_t)(address - stride->address);
	bool foreseen = step == stride->step && step && step >= -STRIDE_MAX && step <= STRIDE_MAX;

	return advance(stride, address, foreseen);
}

unsigned prefetcher_lead(struct prefetcher *prefetcher, uint64_t instruction, uint64_t address)
{
	size_t index = (instruction * GOLDEN_RATIO >> 32) % PREFETCH_STRIDES;
	unsigned by_stride = follow_stride(&prefetcher->strides[index], address);

	return (unsigned)max_u64(follow_stream(prefetcher, align_down(address, LINE_SIZE)),
				 by_stride);
}
