#!/bin/bash
# What a sample takes from the program, in instructions, modelled cycles and misses, beside perf.
# PERF=last takes perf's figures from the last run, ONLY='lua xz' chooses workloads, and
# CPUS=1 leaves out the runs with a spare CPU.
# perf's instructions are those that bench/sampling.sh last measured, on one CPU.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
ALL=(lua sqlite zlib xz png png-fp regex regex-fp phrases phrases-fp)
read -ra NAMES <<<"${ONLY:-${ALL[*]}}"
ROUNDS=3 PERIOD=20000 CPUS=${CPUS:-1 2}
# Skylake's codes for the misses of L1D, L1I and L2, and for the page walks of loads.
EVENTS=r0151:u,r0280:u,r3f24:u,r0e08:u

[[ -s $BUILD/bench/perf ]] || "$ROOT/bench/perf-side" $ROUNDS $PERIOD "${ALL[@]}" >"$BUILD/bench/perf"
[[ ${PERF:-} == last ]] ||
	"$ROOT/bench/perf-cycles" $ROUNDS $PERIOD $EVENTS "${ALL[@]}" >"$BUILD/bench/perf-cycles"

# measure COMMAND CORE CPUS PERIOD NAME [OPTION...]: prints the samples taken and lost, the ticks
# from the program's exit to the log's end, the ticks of the rounds, and any counts.
measure() {
	bareprof "$1" -o bareprof.pmclog --machine "vpmu:skylake,core=$2" --smp "$3" -e instructions:u \
		-c "$4" "${@:6}" -- "$BUILD/bench/workloads/$5" $ROUNDS >out 2>err || { cat err >&2 && exit 1; }
	bareprof report --format raw | awk -F '[ =]+' '$1 == "callchain" { samples++ }
		$1 == "exit" || $1 == "closelog" { after = $3 - after }
		$1 == "count" && $9 == -1 { counts = counts " " $13 }
		$1 == "trailer" { taken = $9 } $1 == "ticks" { ticks = $2 + 0 }
		END { printf "%d %d %.0f %.0f%s\n", samples, taken - samples, after, ticks, counts }' out -
}

# per_sample NAME.WAY CORE COLUMN: how much that column of `measure` grew for each sample.
per_sample() {
	awk -v column="$3" 'NR == 1 { alone = $column } NR == 2 { printf "%.4g\n", ($column - alone) / $1 }' \
		"${1%.*}.alone.$2" "$1.$2"
}

# The same for perf, which takes as many samples of the same program.
perf_per_sample() {
	awk -v key="$1" -v alone="${1%.*}.alone" -v column="$(($2 - 2))" -v samples="$(cut -d' ' -f1 "$1.modelled")" \
		'$1 == alone { base = $column } $1 == key { printf "%.5g\n", ($column - base) / samples }' \
		"$BUILD/bench/perf-cycles"
}

for name in "${NAMES[@]}"; do
	measure record ideal 1 1000000000 "$name" >"$name.alone.ideal"
	measure record modelled 1 1000000000 "$name" -p $EVENTS >"$name.alone.modelled"
	for cpus in $CPUS; do
		measure record ideal "$cpus" $PERIOD "$name" >"$name.$cpus.ideal"
		measure record modelled "$cpus" $PERIOD "$name" -p $EVENTS >"$name.$cpus.modelled"
	done
done

target() {
	[[ $1 == phrases* ]] && echo 5 || echo 10
}

# modelled_rows TITLE CPUS COLUMN [TARGET]
modelled_rows() {
	heading "$1, --smp $2" 'perf -z'
	for name in "${NAMES[@]}"; do
		ratio "$name" "$(per_sample "$name.$2" modelled "$3")" "$(perf_per_sample "$name.$2" "$3")" \
			"${4:-$(target "$name")}"
	done
}

for cpus in $CPUS; do
	heading "Instructions that a sample takes, --smp $cpus" 'perf -z'
	for name in "${NAMES[@]}"; do
		ratio "$name" "$(per_sample "$name.$cpus" ideal 4)" \
			"$(sed -n "s/^$name.total //p" "$BUILD/bench/perf")" "$(target "$name")"
	done
	modelled_rows 'Cycles that a sample takes' "$cpus" 4
	modelled_rows 'Extra L1D misses in the program' "$cpus" 5 4
	modelled_rows 'Extra L1I misses in the program' "$cpus" 6 4
	modelled_rows 'Extra L2 misses in the program' "$cpus" 7 4
	modelled_rows 'Extra TLB misses of loads in the program' "$cpus" 8 4
done

heading "After the program's end, for each sample" ''
for name in "${NAMES[@]}"; do
	figure "$name, instructions" "$(per_sample "$name.1" ideal 3)" -
	figure "$name, cycles" "$(per_sample "$name.1" modelled 3)" -
done

name=${NAMES[0]}
heading "Cycles that a sample takes from $name under top" 'perf -z'
for cpus in $CPUS; do
	measure top modelled "$cpus" $PERIOD "$name" -p $EVENTS >"$name.$cpus.modelled"
	ratio "--smp $cpus" "$(per_sample "$name.$cpus" modelled 4)" "$(perf_per_sample "$name.$cpus" 4)"
done

heading 'Rate with no loss, on sqlite'
ROUNDS=1
figure 'At a period of 500 instructions, kHz' \
	"$(measure record ideal 1 500 sqlite | awk '{ printf "%.0f", $2 ? 0 : $1 * 1e6 / $4 }')" \
	"$(sed -n 's/^rate //p' "$BUILD/bench/perf")" '>=' 1000
