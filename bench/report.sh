#!/bin/bash
# Reports beside this host's perf. Both read the same samples: perf gets them as a perf-data export.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export HOME=$WORK # perf's cache and settings
PATIENCE=60

ours() {
	cpu_seconds 5 bareprof report "$@"
}

flat() {
	cpu_seconds "$1" perf report --stdio -g none --no-children "${@:2}"
}

megabytes() {
	command time -f %M -o memory "$@" >/dev/null 2>&1
	awk '{ printf "%.1f\n", $1 / 1024 }' memory
}

# record OPTION... -- PROGRAM...: sets `samples`.
record() {
	bareprof record "$@" >/dev/null 2>errors || { cat errors >&2 && exit 1; }
	bareprof report --format perf-data -o perf.data
	samples=$(bareprof report --format json | jq '.events[0].samples')
}

many_samples() {
	local format graph script
	record -e instructions:u -c 1000 -- "$BUILD/bench/workloads/sqlite" "${ROUNDS:-29}"
	command time -f '%U %S %M' -o graph perf report --stdio >/dev/null
	graph=$(awk '{ print $1 + $2 }' graph)
	script=$(cpu_seconds 1 perf script)

	heading "Report of $samples samples of SQLite, CPU seconds"
	ratio "top, beside report -g none --no-children" "$(ours)" "$(flat 5)" 4
	ratio "top, beside report -g none, which has totals too" "$(ours)" \
		"$(cpu_seconds 1 perf report --stdio -g none)" 10
	for format in callgraph folded svg html json pprof callgrind; do
		ratio "$format, beside report --stdio" "$(ours -f $format)" "$graph" 20
	done
	for format in perf-script raw; do
		ratio "$format, beside script" "$(ours -f $format)" "$script" 10
	done
	ratio "timeline, beside report --sort time,sym" "$(ours -f timeline)" "$(flat 3 --sort time,sym)" 10
	figure "perf-data" "$(ours -f perf-data -o /dev/null)" -

	# The records between the first, INITIALIZE, and the last, CLOSELOG, can be repeated.
	first=$(($(od -An -tu2 -N2 bareprof.pmclog)))
	head -c $first bareprof.pmclog >tenfold.pmclog
	for _ in {1..10}; do tail -c +$((first + 1)) bareprof.pmclog | head -c -16; done >>tenfold.pmclog
	figure "callgraph of the same samples ten times over" "$(ours -f callgraph tenfold.pmclog)" -
	heading "Memory of a call graph, MiB"
	ratio "$samples samples" "$(megabytes bareprof report -f callgraph)" "$(awk '{ printf "%.1f", $3 / 1024 }' graph)"
	figure "the same samples ten times over" "$(megabytes bareprof report -f callgraph tenfold.pmclog)" -
	rm tenfold.pmclog
}

branch_records() {
	record -e instructions:u -b -c 1000 -- "$BUILD/bench/workloads/sqlite" 3
	heading "Report of $samples samples with branches, CPU seconds"
	ratio "branches, beside report -b" "$(ours -f branches)" "$(flat 1 -b)" 10
}

debug_bytes() {
	size -A "$1" | awk '/^\.debug/ { sum += $2 } END { print sum }'
}

# Copies of one C++ unit, each with functions of its own. All of them run, so all are looked into.
link_large_program() {
	local i copies calls=
	g++ -I"$ROOT" -O2 -g -fno-gnu-unique -c "$ROOT/bench/workloads/regex.cc"
	ld -r --force-group-allocation regex.o -o unit.o
	objcopy --dump-section .debug_info=info unit.o
	copies=$((90000000 / $(stat -c %s info)))
	for ((i = 0; i < copies; i++)); do
		objcopy --redefine-sym workload_round=round$i -G round$i unit.o copy$i.o
		calls+="{ unsigned long round$i(void); sum += round$i(); }"
	done
	echo "unsigned long workload_round(void) { unsigned long sum = 0; $calls return sum; }" >all.c
	gcc -I"$ROOT" -O2 -static all.c "$ROOT/bench/workloads/main.c" copy*.o -lstdc++ -lm -o large
}

# perf asks addr2line, which takes minutes here. Where it is stopped, the true ratio is smaller.
patiently() {
	timeout -s KILL "$PATIENCE" "$@" || (($? == 128 + 9))
}

much_debug_information() {
	link_large_program
	record --machine tcg -c 200000 -- ./large
	heading "$samples samples, $(($(debug_bytes large) / 1000000)) MB of DWARF, seconds (perf: up to $PATIENCE)"
	ratio "top --lines, beside report --sort srcline" "$(seconds bareprof report --lines)" \
		"$(RUNS=1 seconds patiently perf report --stdio -g none --no-children --sort srcline)" 10
	# perf adds inlined frames only to chains that it has unwound itself.
	figure "perf-script --inline" "$(seconds bareprof report -f perf-script --inline)" -
	figure "pprof --inline" "$(seconds bareprof report -f pprof --inline)" -
	figure "annotate" "$(seconds bareprof annotate)" -
}

for part in ${REPORT_PARTS:-many_samples branch_records much_debug_information}; do
	"$part"
done
