/* Follows streams of nearby lines, and the stride of each instruction. */
#include "tools/vpmu/core/prefetch.h"

#include "tools/vpmu/core/uarch.h"

#define STREAM_GAP_MAX (UINT64_C(2) * LINE_SIZE)
#define STRIDE_MAX     2048

/* A stream is foreseen from its third line on, while it keeps its direction. */
static bool follow_stream(struct prefetcher *prefetcher, uint64_t line)
{
	for (size_t i = 0; i < PREFETCH_STREAMS; i++) {
		struct stream *stream = &prefetcher->streams[i];

		if (line - stream->address + STREAM_GAP_MAX > 2 * STREAM_GAP_MAX)
			continue;
		int64_t step = (int64_t)(line - stream->address);
		bool foreseen = step * stream->step > 0;
		*stream = (struct stream){line, step};
		return foreseen;
	}
	prefetcher->streams[prefetcher->oldest_stream++ % PREFETCH_STREAMS] =
		(struct stream){line, 0};
	return false;
}

static bool follow_stride(struct stream *stride, uint64_t address)
{
	int64_t step = (int64_t)(address - stride->address);
	bool foreseen = step == stride->step && step && step >= -STRIDE_MAX && step <= STRIDE_MAX;

	*stride = (struct stream){address, step};
	return foreseen;
}

bool prefetcher_foresaw(struct prefetcher *prefetcher, uint64_t instruction, uint64_t address)
{
	size_t index = (instruction * GOLDEN_RATIO >> 32) % PREFETCH_STRIDES;
	bool by_stride = follow_stride(&prefetcher->strides[index], address);

	return follow_stream(prefetcher, align_down(address, LINE_SIZE)) || by_stride;
}
