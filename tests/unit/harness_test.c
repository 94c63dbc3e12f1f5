/* Reading what benchmark harnesses print, and writing their names as Markdown. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "tools/bareprof/counts/benchmarks.h"
#include "tools/bareprof/counts/markdown.h"
#include "tools/bareprof/counts/series.h"

/* The output arrives a byte at a time, as the only run. */
static json_t *document_of(const char *output)
{
	struct functions *functions = functions_open();
	struct benchmarks *benchmarks = benchmarks_open(functions);
	struct note_output *note = test_calloc(1, sizeof(*note) + 1);
	json_t *document = json_object();

	for (; *output; output++) {
		note->bytes[0] = *output;
		benchmarks_note(benchmarks, note, sizeof(*note) + 1);
	}
	benchmarks_close(benchmarks, document);
	functions_close(functions, document);
	test_free(note);
	return document;
}

static void expect_results(const char *output, const char *expected)
{
	json_t *document = document_of(output);
	char text[512] = "";

	JSON_FOREACH(series, i, json_object_get(document, "benchmarks"))
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s=%g~%g;",
			 field_text(series, "name"), field_number(series, "median"),
			 field_number(series, "resolution"));
	json_decref(document);
	assert_string_equal(text, expected);
}

static void reads_googles_table(void **state)
{
	(void)state;
	expect_results("Benchmark      Time      CPU   Iterations\n"
		       "BM_a<int, 2>/8   1.50 us   1.40 us   1000 items_per_second=3M/s\n"
		       "BM_b             10.0 ns   10.0 ns   50\n"
		       "BM_b             12.0 ns   12.0 ns   50\n"
		       "BM_b_mean        11.0 ns   11.0 ns   2\n"
		       "BM_b_median      11.0 ns   11.0 ns   2\n"
		       "BM_b_stddev      1.41 ns   1.41 ns   2\n"
		       "BM_b_cv         12.86 %   12.86 %    2\n"
		       "BM_B_mean           7 ms      7 ms   1\n"
		       "BM_c_BigO        2.00 N    2.00 N\n"
		       "BM_d  ERROR OCCURRED: 'no'\n",
		       "BM_a<int, 2>/8=1500~10;BM_b=11~0.1;BM_B_mean=7e+06~1e+06;");
}

static void reads_googles_json(void **state)
{
	(void)state;
	expect_results("      \"name\": \"BM_\\\"a\",\n"
		       "      \"real_time\": 1.250e+01,\n"
		       "      \"time_unit\": \"us\"\n"
		       "      \"name\": \"BM_failed\",\n"
		       "      \"error_occurred\": true,\n"
		       "      \"real_time\": 0.0e+00,\n"
		       "      \"time_unit\": \"ns\"\n",
		       "BM_\"a=12500~10;");
}

static void reads_googles_csv(void **state)
{
	(void)state;
	expect_results("name,iterations,real_time,cpu_time,time_unit,label,error_occurred\n"
		       "\"BM_a<int, 2>\",852,1654.18,1654.35,ns,\"a label\",\n"
		       "\"BM_b\",10,5,5,us,,\n"
		       "\"BM_failed\",,,,,,true\n",
		       "BM_a<int, 2>=1654.18~0.01;BM_b=5000~0.05;");
}

static void reads_gos_results(void **state)
{
	(void)state;
	expect_results("pkg: one\n"
		       "BenchmarkA/b-4 \t 100\t  12.34 ns/op\t 8 B/op\n"
		       "pkg: two\n"
		       "BenchmarkA/b-4 \tits own output\n"
		       "     100\t  500 ns/op\n",
		       "one.BenchmarkA/b-4=12.34~0.01;two.BenchmarkA/b-4=500~1;");
}

static void names_stay_text_in_markdown(void **state)
{
	json_t *document = document_of("a|`<b>\\|\033 1 ns 1 ns 1\n");
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	(void)state;
	markdown_print(stream, document);
	fclose(stream);
	assert_non_null(strstr(text, "\n| ` a\\|\\x60<b>\\x5c\\|\\x1b ` | ` nanoseconds ` | 1 |"));
	free(text);
	json_decref(document);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_googles_table),         cmocka_unit_test(reads_googles_json),
		cmocka_unit_test(reads_googles_csv),           cmocka_unit_test(reads_gos_results),
		cmocka_unit_test(names_stay_text_in_markdown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
