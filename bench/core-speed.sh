#!/bin/bash
# The CPU time of a default `record`, beside valgrind's with its cache and branch simulations.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/core.bash
. "$ROOT/bench/core.bash"
shopt -s inherit_errexit

# valgrind_seconds TOOL PROGRAM...
valgrind_seconds() {
	least_cpu_seconds valgrind --tool="$1" --cache-sim=yes --branch-sim=yes "--$1-out-file=out" "${@:2}"
}

heading "CPU seconds of record with the core model" valgrind
for entry in $REAL_PROGRAMS; do
	name=${entry%:*}
	program=("$BUILD/bench/workloads/$name" $((2 * ${entry#*:})))
	ours=$(least_cpu_seconds bareprof record --machine "$MACHINE" -o profile -- "${program[@]}")
	for target in cachegrind:1 callgrind:3; do
		tool=${target%:*}
		theirs=$(reference "$tool-seconds.$name" valgrind_seconds "$tool" "${program[@]}")
		ratio "$name, against $tool" "$ours" "$theirs" "${target#*:}"
	done
done
