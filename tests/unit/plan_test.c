/* plan_check accepts a sound plan, and names each kind of damage. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "common/plan.h"
#include "common/unwind_table.h"

struct module {
	struct plan plan;
	char path[8];
	struct event event;
	struct plan_file file;
	uint64_t unwind[8];
	_Alignas(PLAN_PAGE) char data[PLAN_PAGE];
};

#define SPAN(member) \
	((struct plan_span){offsetof(struct module, member), sizeof(((struct module *)0)->member)})

static struct module module;

static void make_sound(void)
{
	module = (struct module){
		.plan = {.magic = PLAN_MAGIC,
			 .version = PLAN_VERSION,
			 .size = sizeof(module),
			 .runs = 1,
			 .events = SPAN(event),
			 .program = SPAN(path),
			 .arguments = SPAN(path),
			 .directory = SPAN(path),
			 .files = SPAN(file)},
		.path = "/bin/ls",
		.file = {.path = SPAN(path),
			 .data = {offsetof(struct module, data), 100},
			 .mode = PLAN_REGULAR,
			 .image.unwind = SPAN(unwind)},
	};
	memcpy(module.unwind, &(struct unwind_table){.size = 1, .rule_count = 1, .row_count = 2},
	       sizeof(struct unwind_table));
}

static void accepts_a_sound_plan(void **state)
{
	(void)state;
	make_sound();
	assert_null(plan_check(&module.plan, sizeof(module)));
	assert_string_equal(plan_check(&module.plan, sizeof(module) - 1), "it is cut short");
	assert_string_equal(plan_check(&module.plan, 8), "it is not a run plan");
}

#define REFUSES(damage, words)                                                  \
	({                                                                      \
		make_sound();                                                   \
		(damage);                                                       \
		const char *problem = plan_check(&module.plan, sizeof(module)); \
		assert_true(problem &&strstr(problem, words));                  \
	})

static void names_damage(void **state)
{
	(void)state;
	REFUSES(module.plan.version++, "version");
	REFUSES(module.plan.first_cpu = PLAN_MAX_CPUS, "range");
	REFUSES(module.plan.events.size--, "events");
	REFUSES(memset(module.event.name, 'x', sizeof(module.event.name)), "an event");
	REFUSES(module.path[7] = 'x', "strings");
	REFUSES(module.plan.arguments.size = 0, "no program");
	REFUSES(module.plan.details = ((struct plan_span){8, UINT64_MAX}), "strings");
	REFUSES(module.plan.files.offset += 4, "list of files");
	REFUSES(module.file.data.offset -= 8, "a file");
	REFUSES(module.plan.size -= 8, "a file");
	REFUSES(module.file.mode = 0, "a file");
	REFUSES(module.file.image.unwind.size -= 8, "a file");
	REFUSES(module.plan.kernel.build_id_size = NOTE_MAX_BUILD_ID + 1, "kernel");
	REFUSES(module.plan.input = SPAN(path), "standard input");
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(accepts_a_sound_plan),
					   cmocka_unit_test(names_damage)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
