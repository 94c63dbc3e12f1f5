/* A plan that plan_check accepts must be safe to read as the kernel reads it. */
#include <stdlib.h>
#include <string.h>

#include "common/plan.h"
#include "tests/fuzz/fuzz.h"

static volatile size_t sink;

static void read_span(const struct plan *plan, struct plan_span span)
{
	if (!span.size)
		return;
	const volatile char *bytes = plan_at(plan, span);

	sink += (size_t)(bytes[0] + bytes[span.size - 1]);
}

static void read_strings(const struct plan *plan, struct plan_span span)
{
	for (size_t at = 0; at < span.size; at++)
		at += strlen((const char *)plan_at(plan, span) + at);
	sink += span.size;
}

static void read_image(const struct plan *plan, const struct plan_image *image)
{
	read_strings(plan, image->host_path);
	read_span(plan, image->unwind);
	if (image->build_id_size > sizeof(image->build_id))
		abort();
}

static void read_file(const struct plan *plan, const struct plan_file *file)
{
	read_strings(plan, file->path);
	read_span(plan, file->data);
	read_image(plan, &file->image);
}

static void read_plan(const struct plan *plan)
{
	const struct plan_span texts[] = {plan->about, plan->program, plan->arguments,
					  plan->environment, plan->directory};
	const struct plan_file *files = plan_at(plan, plan->files);

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		read_strings(plan, texts[i]);
	for (size_t i = 0; i < plan->files.size / sizeof(*files); i++)
		read_file(plan, &files[i]);
	read_span(plan, plan->events);
	read_span(plan, plan->input);
	read_span(plan, plan->details);
	read_image(plan, &plan->kernel);
	read_file(plan, &plan->vdso);
	if (plan->events.size / sizeof(struct event) > PLAN_MAX_EVENTS)
		abort();
}

/* The first fields are put right in every other input, so that the fuzzer gets past them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct plan *plan = calloc(size + !size, 1);

	memcpy(plan, data, size);
	if (size >= sizeof(*plan) && data[0] % 2 == 0) {
		plan->magic = PLAN_MAGIC;
		plan->version = PLAN_VERSION;
		plan->size = size;
	}
	if (!plan_check(plan, size))
		read_plan(plan);
	free(plan);
	return 0;
}
