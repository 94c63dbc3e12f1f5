#!/bin/bash
# How far the functions' shares of modelled cycles lie from their shares of time on this host.
# perf reads all three profiles, so that the functions have the same names in each.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/core.bash
. "$ROOT/bench/core.bash"
shopt -s inherit_errexit

# Prints the samples and the name of each function in perf.data.
samples() {
	perf script -f -i perf.data -F ip,sym -G --no-demangle 2>/dev/null |
		awk '{ count[$2]++ } END { for (name in count) print count[name], name }' | sort -rn
}

# on_host PROGRAM ROUNDS: the host runs many more rounds, because it samples less often.
on_host() {
	quietly perf record -N -e cpu-clock:u -c 100000 -o perf.data -- "$1" $((50 * $2))
	samples
}

# emulated EVENT PROGRAM ROUNDS
emulated() {
	quietly bareprof record --machine "$MACHINE" -e "$1:u" -c 10007 -o profile -- "${@:2}"
	quietly bareprof report profile --format perf-data -o perf.data
	samples
}

# distance FILE: the percentage of samples that would have to move to give the host's shares.
distance() {
	awk '{ count[FILENAME, $2] = $1; total[FILENAME] += $1; names[$2] }
		END {
			for (name in names) {
				gap = count["host", name] / total["host"] - count[FILENAME, name] / total[FILENAME]
				if (gap > 0) sum += gap
			}
			printf "%.1f\n", 100 * sum
		}' host "$1"
}

heading "Samples in the wrong function, %" instructions
for entry in $REAL_PROGRAMS; do
	name=${entry%:*}
	program=("$BUILD/bench/workloads/$name" "${entry#*:}")
	reference "samples.$name" on_host "${program[@]}" >host
	for event in cycles instructions; do
		emulated $event "${program[@]}" | tee "$REFERENCE/last-$event.$name" >"$event.txt"
	done
	echo "$(distance cycles.txt) $(distance instructions.txt)" >>distances
	read -r ours theirs < <(tail -1 distances)
	ratio "$name" "$ours" "$theirs"
done
read -r ours theirs < <(awk '{ a += $1; b += $2 } END { printf "%.1f %.1f\n", a / NR, b / NR }' distances)
ratio mean "$ours" "$theirs" 2
