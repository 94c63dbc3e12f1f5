/* Processes and threads: their names, and which image lies at each address. */
#include <string.h>

#include "tools/report/profile/state.h"

struct logged_process *profile_process(struct profile *profile, uint32_t pid)
{
	struct profile_state *state = profile->state;
	uint32_t index = intern(&state->process_keys, &pid, sizeof(pid));

	if (index == arrlenu(state->processes))
		arrput(state->processes, (struct logged_process){0});
	return &state->processes[index];
}

uint32_t thread_find(struct profile *profile, uint32_t tid)
{
	struct profile_state *state = profile->state;
	uint32_t index = intern(&state->thread_keys, &tid, sizeof(tid));

	if (index == arrlenu(state->threads))
		arrput(state->threads, (struct logged_thread){0});
	return index;
}

uint32_t image_find(struct profile *profile, const char *path, struct build_id id)
{
	struct {
		const char *path;
		struct build_id id;
		uint32_t pad;
	} key = {path ? intern_text(path) : NULL, id, 0};
	uint32_t index = intern(&profile->state->image_keys, &key, sizeof(key));

	if (index == arrlenu(profile->images))
		arrput(profile->images, image_new(path, id, profile->options.root));
	return index;
}

static void note_change(struct profile *profile, struct logged_process *process)
{
	process->serial = profile->state->serial;
	profile->generation++;
}

/* Returns the index of the first mapping that ends after `address`. */
static size_t first_after(const struct mapping *mappings, uint64_t address)
{
	return COUNT_UP_TO(mappings, end, address);
}

static void insert(struct mapping **mappings, size_t at, struct mapping mapping)
{
	size_t after = arrlenu(*mappings) - at;

	arrput(*mappings, mapping);
	memmove(*mappings + at + 1, *mappings + at, after * sizeof(mapping));
	(*mappings)[at] = mapping;
}

/* Returns whether anything was mapped there. */
static bool mappings_remove(struct mapping **mappings, uint64_t start, uint64_t end)
{
	size_t at = first_after(*mappings, start);
	bool changed = false;

	while (start < end && at < arrlenu(*mappings) && (*mappings)[at].start < end) {
		struct mapping below = (*mappings)[at], above = below;

		arrdel(*mappings, at);
		below.end = start;
		above.start = end;
		if (above.start < above.end)
			insert(mappings, at, above);
		if (below.start < below.end)
			insert(mappings, at++, below);
		changed = true;
	}
	return changed;
}

void mappings_add(struct mapping **mappings, struct mapping mapping)
{
	mappings_remove(mappings, mapping.start, mapping.end);
	if (mapping.start < mapping.end)
		insert(mappings, first_after(*mappings, mapping.start), mapping);
}

const struct mapping *mappings_find(const struct mapping *mappings, uint64_t address)
{
	size_t at = first_after(mappings, address);

	return at < arrlenu(mappings) && mappings[at].start <= address ? &mappings[at] : NULL;
}

static void unmap(struct profile *profile, uint32_t pid, uint64_t start, uint64_t end)
{
	struct logged_process *process = profile_process(profile, pid);

	if (mappings_remove(&process->mappings, start, end))
		note_change(profile, process);
}

void process_map(struct profile *profile, uint32_t pid, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	struct logged_process *process = profile_process(profile, pid);

	if (!profile->run.program && pid != PMCLOG_KERNEL_PID)
		profile->run.program = mapping.image;
	mapping.serial = profile->state->serial;
	mappings_add(&process->mappings, mapping);
	note_change(profile, process);
}

void process_add_image(struct profile *profile, const struct note_image *note)
{
	struct build_id id = {.size = (uint32_t)min_u64(note->build_id_size, sizeof(id.bytes))};

	memcpy(id.bytes, note->build_id, id.size);
	process_map(profile, note->pid,
		    (struct mapping){.start = note->start,
				     .end = note->end,
				     .bias = note->bias,
				     .image = image_find(profile, note->path, id)});
}

/* The notes directly before a PROCEXEC describe the new program, so their mappings stay. */
static void exec(struct profile *profile, const struct pmclog_exec *record)
{
	struct logged_process *process = profile_process(profile, record->pid);

	for (size_t at = arrlenu(process->mappings); at-- > 0;)
		if (process->mappings[at].serial <= profile->state->before_notes)
			arrdel(process->mappings, at);
	if (!process->name || !profile->run.is_ours)
		process->name = intern_safe(basename(record->path));
	note_change(profile, process);
	if (!profile->run.is_ours)
		freebsd_exec(profile, record);
}

static void copy_process(struct profile *profile, const struct pmclog_fork *record)
{
	struct logged_process parent = *profile_process(profile, record->parent);
	struct logged_process *child = profile_process(profile, record->child);

	if (record->parent == record->child)
		return;
	arrfree(child->mappings);
	ARRAY_FOREACH(mapping, parent.mappings)
		arrput(child->mappings, *mapping);
	arrfree(child->data);
	ARRAY_FOREACH(mapping, parent.data)
		arrput(child->data, *mapping);
	child->name = parent.name;
	child->arguments = parent.arguments;
	note_change(profile, child);
}

static void name_process(struct profile *profile, const struct pmclog_process *record)
{
	profile_process(profile, record->pid)->name =
		intern_field(record->name, sizeof(record->name));
	profile->generation++;
}

void process_set_arguments(struct profile *profile, const struct note_arguments *note)
{
	profile_process(profile, note->pid)->arguments = intern_safe(note->text);
}

static void name_thread(struct profile *profile, const struct pmclog_thread *record)
{
	uint32_t index = thread_find(profile, record->tid);

	profile->state->threads[index].name = intern_field(record->name, sizeof(record->name));
	profile->generation++;
}

/* Exits are ignored, because in FreeBSD's logs another CPU's samples may follow them. */
void process_add_record(struct profile *profile, const struct pmclog_header *record)
{
	const struct pmclog_map_in *in = (const void *)record;
	const struct pmclog_map_out *out = (const void *)record;

	if (record->type == PMCLOG_MAP_IN && !profile->run.is_ours)
		freebsd_map_in(profile, in->pid, in->path, in->start);
	else if (record->type == PMCLOG_MAP_OUT)
		unmap(profile, out->pid, out->start, out->end);
	else if (record->type == PMCLOG_PROCEXEC)
		exec(profile, (const void *)record);
	else if (record->type == PMCLOG_PROCFORK)
		copy_process(profile, (const void *)record);
	else if (record->type == PMCLOG_PROC_CREATE)
		name_process(profile, (const void *)record);
	else if (record->type == PMCLOG_THR_CREATE)
		name_thread(profile, (const void *)record);
}

void processes_forget(struct profile *profile)
{
	struct profile_state *state = profile->state;

	ARRAY_FOREACH(process, state->processes) {
		arrfree(process->mappings);
		arrfree(process->data);
		*process = (struct logged_process){0};
	}
	ARRAY_FOREACH(thread, state->threads)
		*thread = (struct logged_thread){0};
	note_joiner_free(&state->joiner);
	state->end = state->branch_count = state->access.flags = 0;
	profile->generation++;
}

static const struct mapping *find_mapping(struct profile *profile, uint32_t pid, uint64_t address)
{
	return mappings_find(profile_process(profile, pid)->mappings, address);
}

static uint32_t unmapped_image(struct profile *profile, uint32_t pid)
{
	return profile->run.is_ours ? image_find(profile, NULL, generated_code_id(pid)) : 0;
}

uint32_t profile_locate_anew(struct profile *profile, uint32_t pid, uint64_t address)
{
	const struct mapping *mapping =
		find_mapping(profile, pid, address)
			?: find_mapping(profile, PMCLOG_KERNEL_PID, address);
	struct location location = {.image =
					    mapping ? mapping->image : unmapped_image(profile, pid),
				    .address = mapping ? address - mapping->bias : address};
	uint64_t key[] = {location.image, location.address};
	uint32_t index = intern(&profile->state->location_keys, key, sizeof(key));

	if (index == arrlenu(profile->locations))
		arrput(profile->locations, location);
	return index;
}
