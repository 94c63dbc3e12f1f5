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

# added_instructions SAMPLES: for each, between the boots that wrote ./$NEVER and ./$PERIOD.
added_instructions() {
	awk -v samples="$1" '$1 ~ /^instructions:/ { count += NR == FNR ? -$2 : $2 }
		END { printf "%.0f\n", count / samples; exit samples < 1000 }' $NEVER $PERIOD
}

# our_cost OPTION...: it includes encoding and sending.
our_cost() {
	local period
	for period in $NEVER $PERIOD; do
		record --machine "vpmu,stats=$period" -e mem-stores:u -c "$period" "$@" -- \
			"$BUILD/bench/workloads/sqlite"
	done
	added_instructions "$(bareprof report --format json | jq .memory.samples)"
}

# boot_perf PERIOD
boot_perf() {
	mkdir "linux.$1"
	cd "linux.$1"
	linux_pack <<-END
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		perf mem -t store record -U -q --no-bpf-event -B -N -o /tmp/data -c $1 /tmp/sqlite
		stat -c %s /tmp/data >size
	END
	linux_boot_counted -plugin "$BUILD/vpmu/plugin.so,model=skylake,core=modelled,stats=../$1"
}

# It includes writing to a file in memory. Samples are counted from that file's size, since reading
# it would add instructions. Each has a header and six words: IP, TID, TIME, ADDR, WEIGHT, DATA_SRC.
perf_cost() {
	local first
	(boot_perf $NEVER) &
	first=$!
	(boot_perf $PERIOD)
	wait $first
	added_instructions $((($(<linux.$PERIOD/size) - $(<linux.$NEVER/size)) / 56))
}

sample_cost() {
	local flat chains theirs
	flat=$(our_cost --no-chains)
	chains=$(our_cost)
	theirs=$(perf_cost)
	heading 'Instructions per memory sample' 'perf mem'
	ratio 'without call chains, like perf' "$flat" "$theirs" 5
	ratio 'with call chains' "$chains" "$theirs"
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
