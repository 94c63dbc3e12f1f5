#!/bin/bash
# Memory profiles: what they find in real libraries, and their cost beside perf's.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/linux.bash
. "$ROOT/bench/linux.bash"
shopt -s inherit_errexit
export HOME=$WORK # perf's cache and settings
PERIOD=200 NEVER=1000000000

record() {
	bareprof record -d "$@" >out 2>errors || { cat errors >&2 && exit 1; }
}

build() {
	gcc -I"$ROOT" -O2 -g -static "$ROOT/bench/memory/$1.c" -lsqlite3 -llzma -lm -o "$1" 2>errors ||
		{ cat errors >&2 && exit 1; }
}

# first_row PROGRAM PATTERN
first_row() {
	build "$1"
	record --smp 2 -- "./$1"
	bareprof report --format json | jq -r --arg program "$1" --arg pattern "$2" '.memory |
		"  \($program): \(.rows[0].name), \(100 * .rows[0].cycles / .cycles | round)% of the cycles lost  " +
		if .rows[0].name | test($pattern) then "met" else "MISSED" end'
}

known_problems() {
	printf '\nThe first row names the data\n'
	first_row sqlite '^staticMutexes'
	first_row random '^(lock|unsafe_state)'
	first_row xz 'lz_encoder_init'
}

# added_cycles ALONE SAMPLED SAMPLES: how much longer the program's own clock ran, for each sample.
added_cycles() {
	awk -v samples="$3" '$1 == "ticks" { ticks = $2 - ticks }
		END { printf "%.0f\n", ticks / samples; exit samples < 1000 }' "$1" "$2"
}

our_cost() {
	local period
	for period in $NEVER $PERIOD; do
		record --no-chains -e mem-stores:u -c "$period" -- "$BUILD/bench/workloads/sqlite"
		mv out "ours.$period"
	done
	added_cycles ours.$NEVER ours.$PERIOD "$(bareprof report --format json | jq .memory.samples)"
}

# With a fixed period and no chains, Linux lets PEBS write many records for each interrupt.
perf_cost() {
	linux_pack <<-END
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		/tmp/sqlite >alone
		perf mem -t store record -U -q --no-bpf-event -B -N -o /tmp/data -c $PERIOD /tmp/sqlite >sampled
		cp /tmp/data .
	END
	linux_boot_counted -plugin "$BUILD/vpmu/plugin.so,model=skylake,core=modelled"
	added_cycles alone sampled "$(perf report -f -i data --stats | awk '$1 == "SAMPLE" { n = $3 } END { print n }')"
}

# The ideal core, whose clock counts instructions, has no loads and stores to sample.
sample_cost() {
	local ours theirs
	ours=$(our_cost)
	theirs=$(perf_cost)
	heading 'Modelled cycles per memory sample' 'perf mem'
	ratio 'stores, at a fixed period' "$ours" "$theirs" 5
}

# time_reports LABEL [OPTION]
time_reports() {
	record --smp 2 -c 150 "${@:2}" -- ./sqlite
	bareprof report --format perf-data -o perf.data
	heading "$(bareprof report --format json | jq .memory.samples) samples $1, CPU seconds"
	ratio 'memory, beside mem report' "$(cpu_seconds 5 bareprof report --format memory)" \
		"$(cpu_seconds 2 perf mem report --stdio)" 10
	ratio 'sharing, beside c2c report' "$(cpu_seconds 5 bareprof report --format sharing)" \
		"$(cpu_seconds 2 perf c2c report --stdio)" 10
}

report_speed() {
	build sqlite
	time_reports 'of SQLite'
	time_reports 'without call chains' --no-chains
}

for part in ${MEMORY_PARTS:-known_problems sample_cost report_speed}; do
	"$part"
done
