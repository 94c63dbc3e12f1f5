#!/bin/bash
# Memory profiles: what they find in real libraries, and their cost beside perf's.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/linux.bash
. "$ROOT/bench/linux.bash"
export HOME=$WORK # perf's cache and settings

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

# our_cost OPTION...: how much later the log closes, for each sample. It includes encoding and sending.
our_cost() {
	local period ticks=0
	for period in 1000000000 "$PERIOD"; do
		record --machine vpmu,core=ideal -e mem-stores:u -c "$period" "$@" -- "$BUILD/bench/workloads/sqlite"
		bareprof report --format raw >raw
		ticks=$(($(sed -n 's/^closelog *tsc=//p' raw) - ticks))
	done
	echo $((ticks / $(grep -c ^access raw)))
}

perf_cost() {
	awk '$1 == "ticks" { ticks = $2 - ticks } $1 == "SAMPLE" { samples = $3 }
		END { printf "%.0f\n", ticks / samples }' alone "$1"
}

# Both clocks count instructions. perf's buffer never fills, so its writer's work is not counted.
sample_cost() {
	PERIOD=2000
	linux_pack <<-END
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		run() {
			perf mem -t store record -U -q --no-bpf-event -B -N -m 4096 -o /tmp/data "\$@" /tmp/sqlite
			perf report -i /tmp/data --stats
		}
		/tmp/sqlite >alone
		run -c $PERIOD >flat
		run -c $PERIOD -g >chains
	END
	linux_boot_counted -plugin "$BUILD/vpmu/plugin.so,model=skylake"
	heading 'Instructions per memory sample' 'perf mem'
	ratio 'without call chains' "$(our_cost --no-chains)" "$(perf_cost flat)" 5
	ratio 'with call chains' "$(our_cost)" "$(perf_cost chains)" 5
}

report_speed() {
	build sqlite
	record --smp 2 --no-chains -c "${REPORT_PERIOD:-20}" -- ./sqlite
	bareprof report --format perf-data -o perf.data
	heading "Report of $(bareprof report --format json | jq .memory.samples) samples of SQLite, CPU seconds"
	ratio 'memory, beside mem report' "$(cpu_seconds 5 bareprof report --format memory)" \
		"$(cpu_seconds 2 perf mem report --stdio)" 10
	ratio 'sharing, beside c2c report' "$(cpu_seconds 5 bareprof report --format sharing)" \
		"$(cpu_seconds 2 perf c2c report --stdio)" 10
}

for part in ${MEMORY_PARTS:-known_problems sample_cost report_speed}; do
	"$part"
done
