#!/bin/bash
# What the emulated PMU adds to QEMU's own time.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
export BAREPROF_CORE=ideal # bench/core-speed.sh times the core model

# cpu_seconds ARGUMENT...: the least CPU time of three runs of bareprof, QEMU included.
cpu_seconds() {
	rm -f used
	for _ in 1 2 3; do
		command time -a -o used -f '%U %S' bareprof "$@" >out 2>err || { cat err >&2 && exit 1; }
	done
	awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { print least }' used
}

heading "CPU seconds on the emulated PMU" "no PMU"
for name in lua xz; do
	program=("$BUILD/bench/workloads/$name" 10)
	plain=$(cpu_seconds stat -r 1 --machine tcg -e tsc -- "${program[@]}")
	for run in "stat -r 1 -e instructions" record "record -b"; do
		read -ra words <<<"$run"
		used=$(cpu_seconds "${words[@]}" --machine vpmu -- "${program[@]}")
		ratio "$name, $run" "$used" "$plain"
	done
done
