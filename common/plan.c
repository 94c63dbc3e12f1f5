/* Checks a run plan, so that the kernel can trust its offsets and sizes. */
#include "common/plan.h"

#include "common/unwind_table.h"

static bool span_fits(const struct plan *plan, struct plan_span span)
{
	return span.offset % 8 == 0 && span.offset <= plan->size &&
	       span.size <= plan->size - span.offset;
}

/* Whether the span holds strings. An empty span does. */
static bool holds_strings(const struct plan *plan, struct plan_span span)
{
	return span_fits(plan, span) &&
	       (!span.size || ((const char *)plan_at(plan, span))[span.size - 1] == '\0');
}

static bool holds_path(const struct plan *plan, struct plan_span span)
{
	return holds_strings(plan, span) && span.size && *(const char *)plan_at(plan, span) == '/';
}

static bool holds_array(const struct plan *plan, struct plan_span span, size_t item_size)
{
	return span_fits(plan, span) && span.size % item_size == 0;
}

static bool holds_pages(const struct plan *plan, struct plan_span span)
{
	return span_fits(plan, span) && span.offset % PLAN_PAGE == 0 &&
	       align_up(span.size, PLAN_PAGE) <= plan->size - span.offset;
}

/* Checks only the sizes, because reading every row of every table would slow each boot. */
static bool holds_unwind_table(const struct plan *plan, struct plan_span span)
{
	if (!span_fits(plan, span) || span.size < sizeof(struct unwind_table))
		return false;
	const struct unwind_table *table = plan_at(plan, span);
	return table->rule_count &&
	       unwind_table_size(table->size, table->rule_count, table->row_count) <= span.size;
}

static bool image_is_sound(const struct plan *plan, const struct plan_image *image)
{
	return holds_strings(plan, image->host_path) && image->build_id_size <= NOTE_MAX_BUILD_ID &&
	       (!image->unwind.size || holds_unwind_table(plan, image->unwind));
}

static bool file_is_sound(const struct plan *plan, const struct plan_file *file)
{
	if (!holds_path(plan, file->path) || !image_is_sound(plan, &file->image))
		return false;
	switch (file->mode & PLAN_TYPE_MASK) {
	case PLAN_REGULAR:
		return holds_pages(plan, file->data);
	case PLAN_LINK:
		return holds_strings(plan, file->data) && file->data.size;
	case PLAN_FOLDER:
		return span_fits(plan, file->data);
	default:
		return false;
	}
}

static const char *check_files(const struct plan *plan)
{
	if (!holds_array(plan, plan->files, sizeof(struct plan_file)))
		return "the list of files is damaged";
	const struct plan_file *files = plan_at(plan, plan->files);
	for (size_t i = 0; i < plan->files.size / sizeof(*files); i++)
		if (!file_is_sound(plan, &files[i]) || files[i].first_name > i)
			return "the entry of a file is damaged";
	if (!holds_pages(plan, plan->input))
		return "standard input is damaged";
	if (!image_is_sound(plan, &plan->kernel))
		return "the kernel's entry is damaged";
	if (!holds_strings(plan, plan->vdso.path) || !holds_pages(plan, plan->vdso.data) ||
	    !image_is_sound(plan, &plan->vdso.image))
		return "the vDSO's entry is damaged";
	return NULL;
}

static const char *check_events(const struct plan *plan)
{
	if (!holds_array(plan, plan->events, sizeof(struct event)) ||
	    plan->events.size > PLAN_MAX_EVENTS * sizeof(struct event))
		return "the list of events is damaged";
	const struct event *events = plan_at(plan, plan->events);
	for (size_t i = 0; i < plan->events.size / sizeof(*events); i++)
		if (events[i].name[sizeof(events[i].name) - 1] ||
		    (events[i].source == EVENT_GENERIC && events[i].config >= GENERIC_EVENTS))
			return "an event is damaged";
	return NULL;
}

static const char *check_program(const struct plan *plan)
{
	if (!holds_strings(plan, plan->about) || !holds_strings(plan, plan->program) ||
	    !holds_strings(plan, plan->arguments) || !holds_strings(plan, plan->environment) ||
	    !holds_strings(plan, plan->directory) || !span_fits(plan, plan->details))
		return "a list of strings is damaged";
	if (plan_runs_program(plan) &&
	    (!plan->program.size || !plan->arguments.size || !holds_path(plan, plan->directory)))
		return "it names no program or no working directory";
	return NULL;
}

const char *plan_check(const struct plan *plan, size_t size)
{
	if (size < sizeof(*plan) || plan->magic != PLAN_MAGIC)
		return "it is not a run plan";
	if (plan->version != PLAN_VERSION)
		return "it comes from another version of bareprof";
	if (plan->size > size)
		return "it is cut short";
	if (plan->command > PLAN_LIST || plan->then > PLAN_THEN_REBOOT ||
	    plan->input_kind > PLAN_INPUT_STREAM || plan->cpus > PLAN_MAX_CPUS ||
	    plan->first_cpu >= PLAN_MAX_CPUS || !plan->runs || plan->clock > PLAN_CLOCK_FIRMWARE)
		return "a setting is out of range";
	const char *problem = check_events(plan);
	if (!problem)
		problem = check_program(plan);
	return problem ? problem : check_files(plan);
}
