/* Lists the functions and source lines that a page's chains pass through. */
#include "tools/report/format/html_sites.h"

#include "tools/report/format/source.h"

struct site_file {
	const char *path;
	const struct image *image;
	uint32_t *lines; /* those that have a site */
};

void sites_start(struct sites *sites)
{
	sites->functions = json_array();
	sites->list = json_array();
	sites->of_locations = allocate(arrlenu(sites->profile->locations), sizeof(uint32_t *));
}

static const char *kind_of(const struct function *function, const struct profile *profile)
{
	if ((int64_t)function->start < 0)
		return "kernel";
	if (!function->image->path)
		return "other";
	return function->image == profile->images[profile->run.program] ? "program" : "library";
}

static uint32_t find_function(struct sites *sites, uint32_t in_profile)
{
	const struct function *function = &sites->profile->functions[in_profile];
	const char *name = sites->names ? sites->names[in_profile] : function->name;
	uint32_t index = intern(&sites->function_keys, &name, sizeof(name));

	if (index == json_array_size(sites->functions))
		json_array_append_new(sites->functions,
				      json_pack("{ss ss ss sb}", "name", name, "image",
						function->image->name, "kind",
						kind_of(function, sites->profile), "inlined",
						function->inlined));
	return index;
}

static uint32_t find_file(struct sites *sites, const struct frame *frame)
{
	uint32_t index = intern(&sites->file_keys, &frame->file, sizeof(frame->file));
	struct site_file file = {frame->file, sites->profile->functions[frame->function].image,
				 NULL};

	if (index == arrlenu(sites->files))
		arrput(sites->files, file);
	return index;
}

static uint32_t find_site(struct sites *sites, const struct frame *frame)
{
	uint32_t function = find_function(sites, frame->function), file = find_file(sites, frame);
	uint32_t key[] = {function, file, frame->line};
	uint32_t index = intern(&sites->site_keys, key, sizeof(key));

	if (index == json_array_size(sites->list)) {
		json_array_append_new(sites->list,
				      json_pack("[III]", (json_int_t)function, (json_int_t)file,
						(json_int_t)frame->line));
		arrput(sites->files[file].lines, frame->line);
	}
	return index;
}

const uint32_t *sites_of_location(struct sites *sites, uint32_t location)
{
	uint32_t **known = &sites->of_locations[location];

	if (!*known)
		ARRAY_FOREACH(frame, sites->profile->locations[location].frames)
			arrput(*known, find_site(sites, frame));
	return *known;
}

/* A page is often sent to others, so it holds only the lines that chains pass through. */
static json_t *file_json(const struct site_file *file)
{
	const char *found = file->path ? source_find(file->image, file->path) : NULL;
	json_t *texts = json_object();
	size_t last = 0;

	ARRAY_FOREACH(line, file->lines)
		last = max_u64(last, *line);
	const char **all = found ? source_read(file->image, found, 1, last) : NULL;
	ARRAY_FOREACH(line, file->lines)
		if (*line && *line <= arrlenu(all))
			json_object_set_new(texts, intern_format("%u", *line),
					    json_string(all[*line - 1]));
	arrfree(all);
	return json_pack("{ss? so}", "path", file->path, "lines", texts);
}

void sites_finish(struct sites *sites, json_t *object)
{
	json_t *files = json_array();

	ARRAY_FOREACH(file, sites->files) {
		json_array_append_new(files, file_json(file));
		arrfree(file->lines);
	}
	json_object_update_new(object, json_pack("{so so so}", "functions", sites->functions,
						 "files", files, "sites", sites->list));
	for (size_t i = 0; i < arrlenu(sites->profile->locations); i++)
		arrfree(sites->of_locations[i]);
	free(sites->of_locations);
	arrfree(sites->files);
	intern_free(&sites->function_keys);
	intern_free(&sites->file_keys);
	intern_free(&sites->site_keys);
}
