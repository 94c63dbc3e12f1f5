#!/bin/bash
# Chains, cost per sample, highest rate, kernel costs and start-up, beside Linux and perf.
# PERF=last takes perf's figures from the last run, and ONLY='lua xz' chooses workloads.
# The instructions of each function in the NMI handler are left in build/bench/NAME.nmi.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
export BAREPROF_CORE=ideal # its clock counts instructions, as Linux's does here
# shellcheck source=tests/oracle/oracle.bash
. "$ROOT/tests/oracle/oracle.bash"
ALL=(lua sqlite zlib xz png png-fp regex regex-fp phrases phrases-fp)
read -ra NAMES <<<"${ONLY:-${ALL[*]}}"
PROGRAMS=$BUILD/bench/workloads
ROUNDS=3 PERIOD=20000

[[ ${PERF:-} == last ]] || "$ROOT/bench/perf-side" $ROUNDS $PERIOD "${ALL[@]}" >"$BUILD/bench/perf"

# value KEY [FILE]: by default one of perf's figures.
value() {
	awk -v key="$1" '$1 == key { printf "%.10g\n", $2 }' "${2:-$BUILD/bench/perf}"
}

quietly() {
	"$@" >out 2>err || { cat err >&2 && exit 1; }
}

record() {
	quietly bareprof record --machine vpmu -e instructions -c "$@"
	samples_of bareprof.pmclog >samples
}

last_tick() {
	bareprof report --format raw | sed -n 's/^closelog *tsc=//p'
}

# How much later the log closes shows all that sampling took, the last flush too.
# measure_total NAME [-b]
measure_total() {
	local alone
	record 1000000000 "${@:2}" -- "$PROGRAMS/$1" $ROUNDS
	alone=$(last_tick)
	record $PERIOD "${@:2}" -- "$PROGRAMS/$1" $ROUNDS
	echo "$1.total${2:-} $((($(last_tick) - alone) / $(grep -c ^chain samples)))"
}

# measure_handler NAME [-b]
measure_handler() {
	watched record $PERIOD "${@:2}" -- "$PROGRAMS/$1" $ROUNDS
	awk '$1 == "count" && $4 { print $2, $4 }' oracle | in_functions "$BUILD/kernel.elf" |
		awk -v samples="$(grep -c ^chain samples)" '{ sum[$1] += $2 / samples }
			END { for (name in sum) printf "%8.1f %s\n", sum[name], name }' |
		sort -rn >"$BUILD/bench/$1${2:-}.nmi"
	awk -v key="$1.handler${2:-}" '{ sum += $1 } END { printf "%s %.0f\n", key, sum }' \
		"$BUILD/bench/$1${2:-}.nmi"
}

# Of the last run that the oracle watched.
measure_chains() {
	"$ROOT/tests/oracle/compare" -v wrong="$BUILD/bench/$1.wrong" oracle samples |
		awk -v name="$1" '{ printf "%s.chains %.2f\n", name, 100 * $1 / $2 }'
	awk -v name="$1" '$1 == "chain" { frames += NF - 1; count++ }
		END { printf "%s.frames %.0f\n", name, frames / count }' samples
}

for name in "${NAMES[@]}"; do
	measure_total "$name"
	measure_handler "$name"
	measure_chains "$name"
	measure_total "$name" -b
	measure_handler "$name" -b
done >ours

# rows KEY COMMAND TARGET...
rows() {
	for name in "${NAMES[@]}"; do
		"$2" "$name, $(value "$name.frames" ours) frames" "$(value "$name.$1" ours)" \
			"$(value "$name.$1")" "${@:3}"
	done
}

heading "Chains equal to the oracle's, %"
rows chains figure '>=' 99.9
heading 'Instructions per sample, entry to return'
rows handler ratio 5
[[ -n ${ONLY:-} ]] ||
	ratio 'phrases, beside --call-graph dwarf' "$(value phrases.handler ours)" "$(value phrases.dwarf)"
heading 'The same with encoding and sending' 'perf -z'
rows total ratio 3
heading 'With 32 branch records, entry to return' 'perf -b'
rows handler-b ratio 5
heading 'The same with encoding and sending' 'perf -b -z'
rows total-b ratio 3
[[ -z ${ONLY:-} ]] || exit 0

highest_rate() {
	for period in 500 1000 2000 4000; do
		record $period -- "$PROGRAMS/sqlite"
		((!$(value lost samples))) || continue
		echo $(($(grep -c ^chain samples) * 1000000 / $(value ticks out)))
		return
	done
	echo 0
}

heading 'The machine'
figure 'Highest rate with no loss, kHz' "$(highest_rate)" "$(value rate)" '>=' 500
quietly bareprof stat --machine vpmu -r 1 -e instructions -- "$BUILD/bench/kernel-costs"
figure 'Interrupts in 10^9 instructions while counting' "$(value interrupts out)" \
	"$(value interrupts)" '<=' 0
ratio 'Instructions per system call' "$(value call out)" "$(value call)" 2
ratio 'Instructions per page fault' "$(value fault out)" "$(value fault)" 2
ratio 'Instructions per context switch, by a pipe' "$(value switch out)" "$(value switch)" 2
ratio 'Command to profile of a trivial program, s' \
	"$(seconds bareprof record --machine vpmu -- /bin/busybox true)" "$(value start)" 15
