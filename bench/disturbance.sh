#!/bin/bash
# What a sample takes from the program, in instructions, modelled cycles and misses, beside perf.
# PERF=last takes perf's figures from the last run, ONLY='lua xz' chooses workloads, and
# CPUS=1 leaves out bareprof's runs with a spare CPU.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra NAMES <<<"${ONLY:-lua sqlite zlib xz png png-fp regex regex-fp phrases phrases-fp}"
ROUNDS=2 PERIOD=20000 CPUS=${CPUS:-1 2} THEIRS=$BUILD/bench/disturbance
# Skylake's codes for the misses of L1D, L1I and L2, and for the page walks of loads.
EVENTS=r0151:u,r0280:u,r3f24:u,r0e08:u

mkdir -p "$THEIRS"
for core in ideal modelled; do
	[[ ${PERF:-} == last ]] ||
		"$ROOT/bench/perf-cycles" "$THEIRS" $core $ROUNDS $PERIOD $EVENTS "${NAMES[@]}"
done
cp "$THEIRS"/* .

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
	awk -v column="$3" 'NR == 1 { alone = $column }
		NR == 2 { cost = ($column - alone) / $1; printf (cost < 100 ? "%.2f" : "%.0f"), cost }' \
		"${1%.*}.alone.$2" "$1.$2"
}

for name in "${NAMES[@]}"; do
	measure record ideal 1 1000000000 "$name" >"$name.alone.ideal"
	measure record modelled 1 1000000000 "$name" -p $EVENTS >"$name.alone.modelled"
	for cpus in $CPUS; do
		measure record ideal "$cpus" $PERIOD "$name" >"$name.$cpus.ideal"
		measure record modelled "$cpus" $PERIOD "$name" -p $EVENTS >"$name.$cpus.modelled"
	done
done

if awk '$2 { print FILENAME ": samples were lost" }' ./*.{ideal,modelled} | grep . >&2; then
	exit 1
fi

target() {
	[[ $1 == phrases* ]] && echo 5 || echo 10
}

# rows TITLE CPUS CORE COLUMN [TARGET]
rows() {
	heading "$1, --smp $2" 'perf -z'
	for name in "${NAMES[@]}"; do
		ratio "$name" "$(per_sample "$name.$2" "$3" "$4")" "$(per_sample "perf.$name.$2" "$3" "$4")" \
			"${5:-$(target "$name")}"
	done
}

for cpus in $CPUS; do
	rows 'Instructions that a sample takes' "$cpus" ideal 4
	rows 'Cycles that a sample takes' "$cpus" modelled 4
	rows 'Extra L1D misses in the program' "$cpus" modelled 5 4
	rows 'Extra L1I misses in the program' "$cpus" modelled 6 4
	rows 'Extra L2 misses in the program' "$cpus" modelled 7 4
	rows 'Extra TLB misses of loads in the program' "$cpus" modelled 8 4
done

heading "After the program's end, for each sample" -
for name in "${NAMES[@]}"; do
	figure "$name, instructions" "$(per_sample "$name.1" ideal 3)" -
	figure "$name, cycles" "$(per_sample "$name.1" modelled 3)" -
done

name=${NAMES[0]}
heading "Cycles that a sample takes from $name under top" 'perf -z'
for cpus in $CPUS; do
	measure top modelled "$cpus" $PERIOD "$name" -p $EVENTS >"$name.$cpus.modelled"
	ratio "--smp $cpus" "$(per_sample "$name.$cpus" modelled 4)" "$(per_sample "perf.$name.$cpus" modelled 4)"
done

heading 'Rate with no loss, on sqlite, kHz' -
ROUNDS=1
for core in ideal modelled; do
	figure "On the $core core, at a period of 300 instructions" \
		"$(measure record $core 1 300 sqlite | awk '{ printf "%.0f", $2 ? 0 : $1 * 1e6 / $4 }')" - '>=' 1000
done
