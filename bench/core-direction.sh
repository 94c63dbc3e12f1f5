#!/bin/bash
# Whether modelled cycles tell which program of a pair is faster on this host, and by how much.
#   HALVES  tuning, held-out or both (the default)
#   PAIRS   a pattern for the names of the pairs to run (default: *)
#   PASSES  how often the host runs each program (default: 30)
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/core.bash
. "$ROOT/bench/core.bash"
shopt -s inherit_errexit

# Prints the least nanoseconds of each program. They take turns, so a busy spell spoils few runs.
host_times() {
	local pass program
	for ((pass = 0; pass < ${PASSES:-30}; pass++)); do
		for program in "$BUILD/bench/core/$1"/*.[ab]; do
			echo "${program##*/}" "$("$program" | tail -1)"
		done
	done | awk '!($1 in least) || $3 < least[$1] { least[$1] = $3 }
		END { for (name in least) print name, least[name] }' | sort
}

# KCachegrind's estimate: 10 cycles for an L1 miss or a mispredict, and 100 for a last-level miss.
estimate() {
	{ cachegrind "$1" prepare && cachegrind "$1"; } |
		awk '{ cycles = $1 + 10 * ($2 + $5 + $8 + $11 + $13) + 100 * ($3 + $6 + $9) - cycles }
			END { printf "%.0f\n", cycles }'
}

# Prints the host's time, cycles, instructions and cachegrind's estimate.
measure() {
	local name=${1##*/} ours theirs
	ours=$(counts -e cycles,instructions --start-paused -- "$1")
	theirs=$(reference "estimate.$name" estimate "$1")
	echo "$(awk -v name="$name" '$1 == name { print $2 }' host) $ours $theirs"
}

# Prints a line for each pair, with how many times more the second program takes by each measure.
ratios() {
	local first
	reference "host.$1" host_times "$1" >host
	for first in "$BUILD/bench/core/$1"/${PAIRS:-*}.a; do
		{ measure "$first" && measure "${first%a}b"; } |
			awk -v name="$(basename "$first" .a)" 'NR == 1 { split($0, first) }
				NR == 2 { printf "  %-24s %9.3f %9.3f %13.3f %11.3f\n", name,
					$1 / first[1], $2 / first[2], $3 / first[3], $4 / first[4] }'
	done
}

# right COLUMN: the percentage of pairs in which this measure names the faster program.
right() {
	awk -v column="$1" '{ right += log($2) * log($column) > 0 }
		END { printf "%.1f\n", 100 * right / NR }' judged
}

# error COLUMN: by how many percent this measure's ratio misses the host's, as a geometric mean.
error() {
	awk -v column="$1" '{ miss = log($column / $2); sum += miss < 0 ? -miss : miss }
		END { printf "%.1f\n", 100 * (exp(sum / NR) - 1) }' judged
}

for half in ${HALVES:-tuning held-out}; do
	printf '\n%-26s %9s %9s %13s %11s\n' "Ratios, $half half" host cycles instructions cachegrind
	ratios "$half" | tee all
	awk '$2 >= 1.2 || $2 <= 1 / 1.2' all >judged
	heading "Pairs that differ by 20% on the host, $half half" cachegrind
	figure "pairs" "$(wc -l <judged)" - '>=' 15
	figure "pairs of real code" "$(grep -c real- judged)" - '>=' 5
	figure "right direction by cycles, %" "$(right 3)" "$(right 5)" '>=' 95
	figure "right direction by instructions, %" "$(right 4)" "$(right 5)"
	ratio "typical error of the ratio of cycles, %" "$(error 3)" "$(error 5)" 2
	ratio "typical error of the ratio of instructions, %" "$(error 4)" "$(error 5)"
done
