#!/bin/bash
# Start-up time and peak memory with ten times the input, beyond those of a run with none.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# measure MEGABYTES: sets time (seconds) and memory (MB, of QEMU, which has the most).
measure() {
	head -c "$1"MB /dev/urandom >input
	time=$(seconds bareprof record --machine vpmu -- tail -c 1 input </dev/null)
	command time -f %M -o peak bareprof record --machine vpmu -- tail -c 1 input \
		</dev/null >/dev/null 2>&1
	memory=$(($(<peak) / 1000))
}

measure 0
base_time=$time base_memory=$memory
heading "Input size: cost beyond $base_time s and $base_memory MB" "a tenth"
for size in 10 100 1000; do
	measure $size
	extra_time=$(awk "BEGIN { print $time - $base_time }")
	extra_memory=$((memory - base_memory))
	figure "seconds for $size MB" "$extra_time" "${last_time:--}"
	figure "MB of memory for $size MB" "$extra_memory" "${last_memory:--}"
	last_time=$extra_time last_memory=$extra_memory
done
