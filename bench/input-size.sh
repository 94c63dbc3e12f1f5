#!/bin/bash
# Start-up time and peak memory with ten times the input, beyond those of a run with none.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# measure MEGABYTES: sets time (CPU seconds) and memory (MB, of QEMU), from the fastest of three runs.
measure() {
	head -c "$1"MB /dev/urandom >input
	rm -f usage
	for _ in 1 2 3; do
		command time -f '%U %S %M' -ao usage \
			bareprof record --machine vpmu -- tail -c 1 input </dev/null >/dev/null 2>&1
	done
	read -r time memory < <(awk '{ print $1 + $2, int($3 / 1000) }' usage | sort -n)
}

measure 0
base_time=$time base_memory=$memory
heading "Input size: cost beyond $base_time s and $base_memory MB" "a tenth"
for size in 10 100 1000; do
	measure $size
	extra_time=$(awk "BEGIN { print $time - $base_time }")
	extra_memory=$((memory - base_memory))
	figure "CPU seconds for $size MB" "$extra_time" "${last_time:--}"
	figure "MB of memory for $size MB" "$extra_memory" "${last_memory:--}"
	last_time=$extra_time last_memory=$extra_memory
done
