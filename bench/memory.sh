#!/bin/bash
# Memory profiles: what they find in real libraries, and their cost beside perf's.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/linux.bash
. "$ROOT/bench/linux.bash"
shopt -s inherit_errexit
export HOME=$WORK # perf's cache and settings
PERIOD=200 NEVER=1000000000
MARKS=$WORK/marks.so,out=$WORK/marks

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

# Each side prints a line for each way of sampling: the samples, the cycles and the instructions
# between the program's two RDTSCs, and all instructions until the profile is whole.
our_side() {
	local options
	mkdir -p marker
	printf '#!/bin/bash\nexec %q "$@" -plugin %q\n' "$(command -v qemu-system-x86_64)" "$MARKS" \
		>marker/qemu-system-x86_64
	chmod +x marker/qemu-system-x86_64
	for options in "-c $NEVER" "-c $PERIOD --no-chains" "-c $PERIOD"; do
		# shellcheck disable=SC2086 # several words
		PATH=$WORK/marker:$PATH record -e mem-stores:u $options -- "$BUILD/bench/workloads/sqlite"
		echo "$(bareprof report --format raw | grep -c ^callchain)" "$(sed -n 's/^ticks 0*//p' out)" \
			"$(tail -3 marks | xargs | awk '{ print $2 - $1, $3 - $1 }')"
	done
}

# A run of no rounds marks the end of each perf command. The first of all only warms up.
perf_side() {
	linux_pack <<-END
		echo 1000000 >/proc/sys/kernel/perf_event_max_sample_rate
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		mount --bind /dev/null /proc/kallsyms # or perf takes far longer to start than to sample
		way=-1
		for options in '-c $NEVER' '-c $NEVER' '-c $PERIOD' '-c $PERIOD -g'; do
			way=\$((way + 1))
			perf mem -t store record --all-user -q --no-bpf-event -B -N -o /tmp/data \$options /tmp/sqlite >out\$way
			/tmp/sqlite 0 >/dev/null
			perf report -i /tmp/data --stats >>out\$way
		done
	END
	linux_boot_counted -plugin "$BUILD/vpmu/plugin.so,model=skylake,core=modelled" -plugin "$MARKS"
	for way in 1 2 3; do
		echo "$(awk '$1 == "ticks" { ticks = $2 } $1 == "SAMPLE" { n = $3 } END { printf "%d %d", n, ticks }' out$way)" \
			"$(tail -$((17 - 4 * way)) marks | xargs | awk '{ print $2 - $1, $3 - $1 }')"
	done
}

# added FILE WAY COLUMN: what each sample adds to the run that takes none.
added() {
	awk -v way="$2" -v column="$3" 'NR == 1 { alone = $column }
		NR == way { printf "%.0f\n", ($column - alone) / $1; exit $1 < 1000 }' "$1"
}

# cost_rows HEADING COLUMN [TARGET]
cost_rows() {
	heading "$1" 'perf mem'
	ratio 'without call chains' "$(added ours 2 "$2")" "$(added theirs 2 "$2")" "${@:3}"
	ratio 'with call chains, beside -g' "$(added ours 3 "$2")" "$(added theirs 3 "$2")" "${@:3}"
}

# The ideal core, whose clock counts instructions, has no stores to sample. So a plugin counts them.
sample_cost() {
	gcc -I"$ROOT" -D_GNU_SOURCE -O2 -shared -fPIC "$ROOT/bench/memory/marks.c" -o marks.so
	our_side >ours
	perf_side >theirs
	cost_rows 'Instructions per store sample, while the program runs' 3 5
	cost_rows 'The same with encoding and sending, or writing' 4
	cost_rows 'Modelled cycles per sample, while the program runs' 2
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
