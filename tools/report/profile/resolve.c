/* Resolves each distinct address to its function, once. */
#include <assert.h>
#include <string.h>

#include "tools/report/profile/state.h"

static uint32_t find_function(struct profile *profile, struct function function)
{
	uintptr_t key[] = {(uintptr_t)function.naming.spellings[SPELLING_FULL],
			   (uintptr_t)function.naming.file, (uintptr_t)function.naming.source_line,
			   (uintptr_t)function.image, function.start};
	uint32_t index = intern(&profile->state->function_keys, key, sizeof(key));

	if (index == arrlenu(profile->functions))
		arrput(profile->functions, function);
	return index;
}

/* Demangling is slow, and many addresses share a function, so the raw name is looked up first. */
static struct function describe(struct profile *profile, struct image *image, struct symbol symbol)
{
	struct profile_state *state = profile->state;
	uintptr_t key[] = {(uintptr_t)symbol.name, (uintptr_t)symbol.file, (uintptr_t)image,
			   symbol.start};
	uint32_t index = intern(&state->symbol_keys, key, sizeof(key));

	if (index < arrlenu(state->described))
		return state->described[index];
	/* An address with no file and no name is the same in every process. */
	struct function function = {.image =
					    image->path || symbol.name ? image : profile->images[0],
				    .start = symbol.start,
				    .end = symbol.end};

	function.naming = function_name_of(image, symbol);
	function.naming.in_program = image == profile->images[profile->run.program];
	function.name = function.naming.shown;
	arrput(state->described, function);
	return function;
}

static struct frame make_frame(struct profile *profile, const struct location *location,
			       const struct source_frame *source)
{
	struct image *image = profile->images[location->image];
	struct function function = describe(
		profile, image,
		source->inlined ? (struct symbol){.name = source->inlined, .file = source->home}
				: image_function(image, location->address));
	struct frame frame = {.line = source->line,
			      .file = source->file ? intern_safe(source->file) : NULL};

	function.inlined = source->inlined;
	if (profile->options.name_by_line && frame.file)
		function.naming.source_line =
			intern_format("%s:%u", basename(frame.file), frame.line);
	frame.function = find_function(profile, function);
	return frame;
}

/*
 * Where inlined calls get no frames of their own, an address in inlined code has only one line. For
 * --lines it is the line in the inlined function. For exported formats it is the line of the call.
 */
void location_resolve(struct profile *profile, struct location *location)
{
	const struct profile_options *options = &profile->options;
	bool nested = options->inlines || (options->sources && !options->name_by_line);
	struct source_frame *sources = NULL;

	if (location->frames)
		return;
	lines_find(nested || options->name_by_line ? image_lines(profile->images[location->image])
						   : NULL,
		   location->address, nested, &sources);
	ARRAY_FOREACH(source, sources)
		if (options->inlines || !source->inlined)
			arrput(location->frames, make_frame(profile, location, source));
	arrfree(sources);
}

static bool passes_through(const struct profile *profile, const struct path *path, const char *name)
{
	ARRAY_FOREACH(function, path->functions)
		if (function_is_named(&profile->functions[*function], name))
			return true;
	return false;
}

/* `key` is a scratch array that the caller reuses. */
static uint32_t find_path(struct profile *profile, const struct stack *stack, uint32_t **key)
{
	const uint32_t *locations = stack_locations(profile, stack);
	const char *wanted = profile->options.filter.function;
	struct path path = {.event = stack->event, .end = stack->end};

	assert(profile->locations);
	arrsetlen(*key, 0);
	for (size_t i = 0; i < stack->depth; i++)
		ARRAY_FOREACH(frame, profile->locations[locations[i]].frames)
			arrput(*key, frame->function);
	size_t depth = arrlenu(*key);

	arrput(*key, path.event);
	arrput(*key, path.end);
	uint32_t index = intern(&profile->state->path_keys, *key, arrlenu(*key) * sizeof(**key));
	if (index < arrlenu(profile->paths))
		return index;
	memcpy(arraddnptr(path.functions, depth), *key, depth * sizeof(**key));
	path.is_kept = !wanted || passes_through(profile, &path, wanted);
	arrput(profile->paths, path);
	return index;
}

static void sum_paths(struct profile *profile)
{
	uint32_t *key = NULL;

	ARRAY_FOREACH(path, profile->paths)
		path->tally = (struct tally){0};
	ARRAY_FOREACH(stack, profile->stacks) {
		if (!stack->tally.samples)
			continue;
		if (stack->path == NO_INDEX)
			stack->path = find_path(profile, stack, &key);
		tally_add(&profile->paths[stack->path].tally, stack->tally);
	}
	arrfree(key);
}

static void sum_events(struct profile *profile)
{
	ARRAY_FOREACH(event, profile->events) {
		event->total = (struct tally){0};
		memset(event->ends, 0, sizeof(event->ends));
	}
	ARRAY_FOREACH(path, profile->paths) {
		if (!path->is_kept)
			continue;
		assert(profile->events);
		tally_add(&profile->events[path->event].total, path->tally);
		profile->events[path->event].ends[path->end] += path->tally.samples;
	}
}

static void name_functions(struct profile *profile)
{
	struct function_name **names = NULL;

	ARRAY_FOREACH(function, profile->functions)
		arrput(names, &function->naming);
	function_names_distinguish(names,
				   profile->options.full_names ? SPELLING_FULL : SPELLING_SHORT);
	ARRAY_FOREACH(function, profile->functions)
		function->name = function->naming.shown;
	arrfree(names);
}

void profile_resolve(struct profile *profile)
{
	ARRAY_FOREACH(location, profile->locations)
		location_resolve(profile, location);
	name_functions(profile);
	sum_paths(profile);
	sum_events(profile);
}
