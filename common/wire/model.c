/* Codes each field of a sample against a prediction from the samples before it. */
#include "common/wire/model.h"

#define MAX_MISSES 1024 /* after this many, intervals are no longer looked up in a list */
#define HIT_WORTH  3    /* how many misses one hit cancels */

/* A sample's first symbol says what differs from the last one, and how many frames are new. */
#define CHANGED_COUNTER 0x1U
#define CHANGED_THREAD  0x2U
#define CHANGED_SHAPE   0x4U
#define FRESH_SHIFT     3
#define MAX_FRESH       7U

/* A sample's shape says why its chain ended, in the low byte, and which parts it has. */
#define SHAPE_BRANCHES_SHIFT 8 /* the number of branches */
#define SHAPE_ACCESS         0x8000U
#define SHAPE_NEW_DITHER     0x10000U /* its dither does not follow from the last sample's */

/* A sample as the model sees it. The decoder's starts out empty. */
struct outline {
	uint64_t counter, thread;
	uint32_t shape, dither;
	struct tree_node *stack; /* the outer frames, as far as they are known */
	size_t fresh;            /* how many more frames lie between those and frames[0] */
};

void model_reset(struct model *model)
{
	struct tree *tree = &model->tree;
	struct tree_node *empty = &tree->nodes[ROOT_STACKS];

	if (tree->node_count)
		__builtin_memset(&model->state, 0, sizeof(model->state));
	model->last = &model->state.histories[0];
	tree_reset(tree);
	empty->site = tree_intern(tree, ROOT_SITES, 0)->index;
	tree_enlist(tree, &tree->nodes[ROOT_RANKED_STACKS], empty);
}

/* The flag for ring 3 is sent relative to the address, so entering the kernel costs no bits. */
static uint32_t implied_flags(const struct sample *sample)
{
	return sample->frames[0] >> 63 ? 0 : PMCLOG_CHAIN_USER;
}

static struct event_history *history_of(struct model *model, uint64_t counter)
{
	uint64_t row = counter >> 32 & 0xff, cpu = counter >> PMCLOG_CHAIN_CPU_SHIFT;

	return &model->state.histories[(cpu + 257 * row) % MODEL_HISTORIES];
}

ALWAYS_INLINE void find_stack(struct tree *tree, const struct sample *sample,
			      struct outline *outline)
{
	struct tree_node *stack = &tree->nodes[ROOT_STACKS];
	size_t left = sample->depth - 1U;

	for (; left; left--) {
		struct tree_node *child = stack->hint;

		if (unlikely(child->value != sample->frames[left])) {
			child = tree_find(tree, stack, sample->frames[left]);
			if (!child)
				break;
			stack->hint = child;
		}
		stack = child;
	}
	/* An address of 0 matches the hint of a stack that has none. */
	bool astray = stack == &tree->nodes[NODE_NONE];

	outline->stack = astray ? &tree->nodes[ROOT_STACKS] : stack;
	outline->fresh = astray ? sample->depth - 1U : left;
}

ALWAYS_INLINE size_t changes_of(struct model *model, const struct outline *outline)
{
	const struct event_history *last = model->last;
	size_t changes = min_u64(outline->fresh, MAX_FRESH) << FRESH_SHIFT;

	if (unlikely(outline->counter != model->state.counter)) {
		last = history_of(model, outline->counter);
		changes |= CHANGED_COUNTER;
	}
	if (unlikely(outline->thread != last->thread))
		changes |= CHANGED_THREAD;
	if (unlikely(outline->shape != last->shape || outline->dither != last->dither))
		changes |= CHANGED_SHAPE;
	return changes;
}

static void code_shape(struct model *model, struct event_history *last,
		       const struct outline *outline)
{
	uint64_t shape = code_number(
		&model->coder, &model->state.shape,
		outline->shape | (outline->dither != last->dither ? SHAPE_NEW_DITHER : 0));

	last->shape = (uint16_t)shape;
	if (shape & SHAPE_NEW_DITHER)
		last->dither = (uint32_t)code_long_bits(&model->coder, 32, outline->dither);
}

static void code_changes(struct model *model, size_t changes, struct outline outline)
{
	struct coder *coder = &model->coder;
	struct tree *tree = &model->tree;

	if (changes & CHANGED_COUNTER)
		model->state.counter = code_child(coder, &model->state.counters, tree,
						  &tree->nodes[ROOT_COUNTERS], outline.counter)
					       ->value;
	struct event_history *last = model->last = history_of(model, model->state.counter);

	if (changes & CHANGED_THREAD)
		last->thread = code_child(coder, &model->state.threads, tree,
					  &tree->nodes[ROOT_THREADS], outline.thread)
				       ->value;
	if (changes & CHANGED_SHAPE)
		code_shape(model, last, &outline);
}

static bool within_half(uint64_t value, uint64_t of)
{
	return value - of / 2 <= of;
}

/*
 * Codes the time since the last sample against a running average. The average ignores a single
 * pause, but follows a change of period at once.
 */
ALWAYS_INLINE uint64_t code_interval(struct model *model, struct event_history *last,
				     uint64_t interval)
{
	uint64_t *usual = &last->usual_intervals[dither_choice(last->dither)];

	interval = code_near(&model->coder, &model->state.new_interval, *usual, interval);
	if (within_half(interval, *usual))
		*usual += interval / 16 - *usual / 16;
	else if (within_half(interval, last->interval))
		*usual = interval;
	return interval;
}

/* Many TSCs advance in coarse steps, so the very same intervals come again. */
ALWAYS_INLINE uint64_t code_listed_interval(struct model *model, struct event_history *last,
					    uint64_t interval)
{
	struct tree *tree = &model->tree;
	struct tree_node *intervals = &tree->nodes[ROOT_INTERVALS + dither_choice(last->dither)];
	struct tree_node *known =
		is_decoding(&model->coder) ? NULL : tree_find(tree, intervals, interval);

	known = code_listed(&model->coder, &model->state.interval, tree, intervals, known, false);
	if (known) {
		model->state.misses -= min_u64(model->state.misses, HIT_WORTH);
		return known->value;
	}
	interval = code_interval(model, last, interval);
	tree_enlist(tree, intervals, tree_add(tree, intervals, interval));
	model->state.misses++;
	return interval;
}

ALWAYS_INLINE void code_time(struct model *model, struct event_history *last, uint64_t tsc)
{
	if (model->state.misses < MAX_MISSES)
		last->interval = code_listed_interval(model, last, tsc - last->tsc);
	else
		last->interval = code_interval(model, last, tsc - last->tsc);
	last->tsc += last->interval;
	last->dither = dither_next(last->dither);
}

/* Codes frames[fresh] to frames[1], each among the addresses seen under its caller. */
static struct tree_node *code_calls(struct model *model, struct tree_node *stack,
				    const uint64_t *frames, size_t fresh)
{
	struct tree *tree = &model->tree;

	for (; fresh; fresh--) {
		uint64_t address = code_child(&model->coder, &model->state.call, tree,
					      &tree->nodes[stack->site], frames[fresh])
					   ->value;

		stack = tree_add(tree, stack, address);
		stack->hint = &tree->nodes[NODE_NONE];
		stack->site = tree_intern(tree, ROOT_SITES, address)->index;
		tree_enlist(tree, &tree->nodes[ROOT_RANKED_STACKS], stack);
	}
	return stack;
}

/* Codes all but the parts. Returns the node of frames[0], or NULL if the code is invalid. */
ALWAYS_INLINE struct tree_node *code_sample(struct model *model, const struct sample *sample,
					    struct outline *outline)
{
	struct coder *coder = &model->coder;
	struct tree *tree = &model->tree;
	size_t changes = code_symbol(coder, &model->state.changes, changes_of(model, outline));
	size_t fresh = changes >> FRESH_SHIFT;

	if (unlikely(changes & (CHANGED_COUNTER | CHANGED_THREAD | CHANGED_SHAPE)))
		code_changes(model, changes, *outline);
	if (unlikely(fresh == MAX_FRESH))
		fresh = code_number(coder, &model->state.fresh, outline->fresh);
	code_time(model, model->last, sample->tsc);
	struct tree_node *stack =
		code_listed(coder, &model->state.stack[fresh != 0], tree,
			    &tree->nodes[ROOT_RANKED_STACKS], outline->stack, true);

	if (!stack || fresh >= PMCLOG_MAX_FRAMES)
		return NULL;
	outline->stack = fresh ? code_calls(model, stack, sample->frames, fresh) : stack;
	return code_child(coder, &model->state.leaf, tree, &tree->nodes[outline->stack->site],
			  sample->frames[0]);
}

static uint32_t shape_of_parts(const struct sample *sample)
{
	size_t size = sample_part_size(sample_find_part(sample, PART_BRANCHES));

	return (uint32_t)(size / sizeof(struct branch)) << SHAPE_BRANCHES_SHIFT |
	       (sample_find_part(sample, PART_ACCESS) ? SHAPE_ACCESS : 0);
}

/* Returns the payload to code. The encoder finds it in the sample, and the decoder adds it. */
static void *part_to_code(const struct model *model, struct sample *sample,
			  enum sample_part_kind kind, size_t size)
{
	if (is_decoding(&model->coder))
		sample_add_part(sample, sample_next_part(sample), kind, size);
	return sample_find_part(sample, kind)->payload;
}

/* Codes the parts that the shape announces. Returns false if the code is invalid. */
static bool code_parts(struct model *model, struct sample *sample)
{
	size_t count = (model->last->shape & ~SHAPE_ACCESS) >> SHAPE_BRANCHES_SHIFT;

	if (model->last->shape & SHAPE_ACCESS)
		code_access(model, sample->frames[0],
			    part_to_code(model, sample, PART_ACCESS, sizeof(struct access)));
	if (!count || count > SAMPLE_MAX_BRANCHES)
		return !count;
	return code_branches(
		model, sample->frames[0],
		part_to_code(model, sample, PART_BRANCHES, count * sizeof(struct branch)), count);
}

void model_encode(struct model *model, const struct sample *sample)
{
	struct outline outline = {
		.counter = (uint64_t)sample->id << 32 | (sample->flags ^ implied_flags(sample)),
		.thread = (uint64_t)sample->tid << 32 | sample->pid,
		.shape = sample->end,
		.dither = sample->dither,
	};

	if (sample->part_words)
		outline.shape |= shape_of_parts(sample);
	find_stack(&model->tree, sample, &outline);
	code_sample(model, sample, &outline);
	if (sample->part_words)
		code_parts(model, (struct sample *)sample);
}

static bool fill_frames(const struct tree *tree, const struct tree_node *leaf,
			const struct tree_node *stack, struct sample *sample)
{
	size_t depth = 0;

	sample->frames[depth++] = leaf->value;
	for (; stack->parent != NODE_NONE; stack = &tree->nodes[stack->parent]) {
		if (depth == PMCLOG_MAX_FRAMES)
			return false;
		sample->frames[depth++] = stack->value;
	}
	sample->depth = (uint16_t)depth;
	return true;
}

bool model_decode(struct model *model, struct sample *sample)
{
	struct outline outline = {0};
	const struct tree_node *leaf = code_sample(model, sample, &outline);
	const struct event_history *last = model->last;

	if (!leaf || !fill_frames(&model->tree, leaf, outline.stack, sample))
		return false;
	sample->tsc = last->tsc;
	sample->pid = (uint32_t)last->thread;
	sample->tid = (uint32_t)(last->thread >> 32);
	sample->id = (uint32_t)(model->state.counter >> 32);
	sample->flags = (uint32_t)model->state.counter ^ implied_flags(sample);
	sample->end = (uint8_t)last->shape;
	sample->part_words = 0;
	return code_parts(model, sample);
}
