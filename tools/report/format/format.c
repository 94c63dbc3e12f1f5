/* The table of formats, and the helpers that they share. */
#include "tools/report/format/format.h"

#include "tools/report/format/coverage.h"

const struct format formats[] = {
	{"top", write_top, 0, 0.1, "functions by self and total share (default)"},
	{"callgraph", write_callgraph, FORMAT_TREE, 0.5, "the tree of calls"},
	{"folded", write_folded, FORMAT_TREE | FORMAT_BARE, 0,
	 "one 'outer;...;leaf COUNT' line for each chain"},
	{"svg", write_svg, FORMAT_TREE, 0.05, "a flame graph"},
	{"html", write_html, FORMAT_SOURCES | FORMAT_TIMES, 0,
	 "one page to explore the profile in"},
	{"timeline", write_timeline, FORMAT_LEAVES_ONLY | FORMAT_TIMES, 0,
	 "counts and the hottest function over time"},
	{"branches", write_branches, FORMAT_BRANCHES | FORMAT_LEAVES_ONLY, 0.1,
	 "the hottest taken branches (record -b)"},
	{"blocks", write_blocks, FORMAT_BRANCHES | FORMAT_LEAVES_ONLY, 0.1,
	 "the straight runs of code between them"},
	{"memory", write_memory, FORMAT_ACCESSES | FORMAT_LEAVES_ONLY, 0.5,
	 "variables and regions by the cycles lost on them (record -d)"},
	{"sharing", write_sharing, FORMAT_ACCESSES | FORMAT_LEAVES_ONLY, 0.5,
	 "the cache lines that CPUs fight over (record -d)"},
	{"raw", write_raw, FORMAT_READS_ITSELF | FORMAT_NO_FUNCTIONS | FORMAT_NO_FILES, 0,
	 "one line for each record"},
	{"json", write_json, 0, 0, "for scripts"},
	{"pprof", write_pprof, FORMAT_FULL_NAMES | FORMAT_SOURCES | FORMAT_BINARY, 0,
	 "for go tool pprof"},
	{"callgrind", write_callgrind, FORMAT_FULL_NAMES | FORMAT_SOURCES, 0,
	 "for KCachegrind and callgrind_annotate"},
	{"perf-script", write_perf_script, FORMAT_FULL_NAMES, 0,
	 "for Firefox Profiler and speedscope"},
	{"perf-data", write_perf_data, FORMAT_NO_FUNCTIONS | FORMAT_BINARY | FORMAT_BARE, 0,
	 "for perf report, BOLT and llvm-profgen"},
	{"coverage", write_coverage, FORMAT_READS_ITSELF, 0,
	 "how much of each function ran (cover)"},
	{"lcov", write_lcov, FORMAT_READS_ITSELF | FORMAT_NO_FUNCTIONS, 0,
	 "the same by line, for genhtml"},
	{"edges", write_edges, FORMAT_READS_ITSELF | FORMAT_NO_FUNCTIONS, 0,
	 "how often each branch was taken (cover)"},
	{"trace", write_trace, FORMAT_READS_ITSELF | FORMAT_NO_FUNCTIONS, 0,
	 "the branches in order (cover --trace)"},
	{"umka", write_umka, FORMAT_READS_ITSELF | FORMAT_NO_FUNCTIONS | FORMAT_BINARY, 0,
	 "the same in the layout of KolibriOS's umka"},
	{0},
};

bool report_shows(const struct report *report, uint32_t event)
{
	return event == report->event ||
	       (report->all_events && report->profile->events[event].total.samples);
}

void print_omitted(FILE *out, size_t count)
{
	if (count)
		fprintf(out, "and %zu more; --percent-limit 0 shows all\n", count);
}
