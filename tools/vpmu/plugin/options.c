/* Parses the plugin's arguments. */
#include "tools/vpmu/plugin/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/vpmu.h"

#define SKID_MAX       1000000000
#define LBR_FORMAT_MAX 7

enum key {
	KEY_MODEL,
	KEY_FAULT,
	KEY_SKID,
	KEY_LBR_FORMAT,
	KEY_MISPREDICT,
	KEY_STATS,
	KEY_CORE,
	KEY_PREFETCH,
	KEY_SVM,
	KEY_COUNT,
};

static const char *const keys[] = {"model", "fault", "skid",     "lbr-format", "mispredict",
				   "stats", "core",  "prefetch", "svm",        NULL};
static const char *const models[] = {VPMU_MODEL_NAMES, NULL};
static const char *const faults[] = {VPMU_FAULT_NAMES, NULL};
static const char *const cores[] = {"ideal", "modelled", NULL};
static const char *const switches[] = {"off", "on", NULL};

_Static_assert(COUNT_OF(faults) == FAULT_NONE + 1, "every fault has a name");

/* Looks up `text`, up to the first character in `ends`. Without text, `choice` is unchanged. */
static bool choose(const char *what, const char *const *names, const char *text, const char *ends,
		   size_t *choice)
{
	if (!text)
		return true;

	size_t length = strcspn(text, ends);
	for (*choice = 0; names[*choice]; ++*choice)
		if (strlen(names[*choice]) == length && memcmp(names[*choice], text, length) == 0)
			return true;
	fprintf(stderr, "vpmu: unknown %s '%.*s'; choose from", what, (int)length, text);
	for (size_t i = 0; names[i]; i++)
		fprintf(stderr, " %s", names[i]);
	fputc('\n', stderr);
	return false;
}

static bool parse_number(const char *what, const char *text, unsigned limit, uint64_t *number)
{
	char *end;

	if (!text)
		return true;
	*number = strtoull(text, &end, 10);
	if (end != text && *end == '\0' && *number <= limit)
		return true;
	fprintf(stderr, "vpmu: %s must be a number from 0 to %u, not '%s'\n", what, limit, text);
	return false;
}

static bool parse_format(struct model *model, const char *text)
{
	uint64_t format = model->stack.format;

	if (text && (model->family != FAMILY_INTEL || model->stack.kind != STACK_LEGACY)) {
		fprintf(stderr, "vpmu: model %s has no choice of lbr-format\n", model->name);
		return false;
	}
	if (!parse_number(keys[KEY_LBR_FORMAT], text, LBR_FORMAT_MAX, &format))
		return false;
	model->stack.format = (unsigned)format;
	return true;
}

bool options_parse(struct options *options, int argc, char *const *argv)
{
	const char *values[KEY_COUNT] = {[KEY_MODEL] = VPMU_DEFAULT_MODEL};
	size_t key = 0, model = 0, fault = FAULT_NONE, mispredicts = false;
	size_t modelled = false, prefetches = true, svm = false;
	uint64_t skid = 0;

	for (int i = 0; i < argc; i++) {
		const char *equals = strchr(argv[i], '=');

		if (!choose("option", keys, argv[i], "=", &key))
			return false;
		values[key] = equals ? equals + 1 : "";
	}
	if (!choose("model", models, values[KEY_MODEL], "", &model) ||
	    !choose("fault", faults, values[KEY_FAULT], "", &fault) ||
	    !choose("mispredict", switches, values[KEY_MISPREDICT], "", &mispredicts) ||
	    !choose("core", cores, values[KEY_CORE], "", &modelled) ||
	    !choose("prefetch", switches, values[KEY_PREFETCH], "", &prefetches) ||
	    !choose("svm", switches, values[KEY_SVM], "", &svm) ||
	    !parse_number(keys[KEY_SKID], values[KEY_SKID], SKID_MAX, &skid))
		return false;
	*options = (struct options){
		.processor = {.model = *model_find(models[model]),
			      .fault = (enum fault)fault,
			      .skid = skid,
			      .has_svm = svm,
			      .mispredicts = mispredicts,
			      .modelled = modelled,
			      .prefetches = prefetches},
		.stats = values[KEY_STATS],
	};
	return parse_format(&options->processor.model, values[KEY_LBR_FORMAT]);
}
