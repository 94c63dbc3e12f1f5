#!/bin/bash
# Reports beside this host's perf. Both read the same samples: perf gets them as a perf-data export.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export HOME=$WORK # perf's cache and settings

# compare LABEL TARGET OUR_OPTIONS PERF_COMMAND: perf is slow enough for one run to tell.
compare() {
	local options
	read -ra options <<<"$3"
	ratio "$1" "$(seconds bareprof report "${options[@]}")" "$(RUNS=1 seconds bash -c "$4")" "$2"
}

megabytes() {
	command time -f %M -o memory "$@" >/dev/null 2>&1
	awk '{ printf "%.1f\n", $1 / 1024 }' memory
}

# record OPTION... -- PROGRAM...: sets `samples`.
record() {
	bareprof record -e instructions:u "$@" >/dev/null
	bareprof report --format perf-data -o perf.data
	samples=$(bareprof report --format json | jq '.events[0].samples')
}

# The least that turns perf's text into folded stacks; the usual Perl script takes longer.
fold="awk '/^\t/ { s = \$2 (s ? \";\" s : \"\") } /^\$/ { n[s]++; s = \"\" } END { for (s in n) print s, n[s] }'"

record -c 1000 -- "$BUILD/bench/workloads/sqlite" "${ROUNDS:-29}"
heading "Report of $samples samples of SQLite, seconds"
ratio "top, beside report -g none --no-children" "$(seconds bareprof report)" \
	"$(seconds perf report --stdio -g none --no-children)" 4
graph=$(RUNS=1 seconds perf report --stdio)
for format in callgraph svg html json pprof callgrind; do
	ratio "$format, beside report --stdio" "$(seconds bareprof report -f $format)" "$graph" 20
done
compare "folded, beside script | awk" 20 "-f folded" "perf script | $fold"
compare "perf-script, beside script" 10 "-f perf-script" "perf script"
compare "raw, beside report -D" 10 "-f raw" "perf report -D"
compare "timeline, beside report --sort time,sym" 10 "-f timeline" \
	"perf report --stdio -g none --no-children --sort time,sym"
figure "perf-data" "$(seconds bareprof report -f perf-data -o /dev/null)" -

# Without its last record, CLOSELOG, a log can be followed by itself.
heading "Memory of a call graph, MiB"
ratio "$samples samples" "$(megabytes bareprof report -f callgraph)" "$(megabytes perf report --stdio)"
for _ in {1..10}; do head -c -16 bareprof.pmclog; done >tenfold.pmclog
figure "the same samples ten times over" "$(megabytes bareprof report -f callgraph tenfold.pmclog)" -
rm tenfold.pmclog

record -b -c 1000 -- "$BUILD/bench/workloads/sqlite" 1
heading "Report of $samples samples with branch records, seconds"
compare "branches, beside report -b" 10 "-f branches" "perf report --stdio -b -g none --no-children"

# Copies of one C++ unit, each with its own functions and all of them run.
g++ -I"$ROOT" -O2 -g -fno-gnu-unique -c "$ROOT/bench/workloads/regex.cc"
ld -r --force-group-allocation regex.o -o unit.o
debug_bytes() {
	size -A "$1" | awk '/^\.debug/ { sum += $2 } END { print sum }'
}
copies=$((130000000 / $(debug_bytes unit.o)))
for ((i = 0; i < copies; i++)); do
	objcopy --redefine-sym workload_round=round$i -G round$i unit.o copy$i.o
	calls+="{ unsigned long round$i(void); sum += round$i(); }"
done
echo "unsigned long workload_round(void) { unsigned long sum = 0; $calls return sum; }" >all.c
gcc -I"$ROOT" -O2 -static all.c "$ROOT/bench/workloads/main.c" copy*.o -lstdc++ -lm -o large
record -c 200000 -- ./large
heading "Report of $samples samples, $(($(debug_bytes large) / 1000000)) MB of DWARF, seconds"
compare "top --lines, beside report --sort srcline" 10 --lines \
	"perf report --stdio -g none --no-children --sort srcline --no-inline"
compare "folded --inline, beside script --inline | awk" 10 "-f folded --inline" "perf script --inline | $fold"
figure "pprof --inline" "$(seconds bareprof report -f pprof --inline)" -
hottest=$(bareprof report -f json | jq -r '.events[0].functions[0].name')
ratio "annotate" "$(seconds bareprof annotate)" "$(RUNS=1 seconds perf annotate --stdio -s "$hottest")" 10
