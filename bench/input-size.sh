#!/bin/bash
# Start-up time and peak memory with ten times the input, beyond those of a run with none.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

shared_kilobytes() {
	awk '$1 == "Shmem:" { print $2 }' /proc/meminfo
}

# measure MEGABYTES: sets time (CPU seconds) and memory (MB), from the fastest of three runs. The
# memory is QEMU's own, and the growth of the system's shared memory once the input has been read.
measure() {
	local before
	head -c "$1"MB /dev/urandom >input
	rm -f usage shared ready
	mkfifo ready
	for _ in 1 2 3; do
		before=$(shared_kilobytes)
		{ read -r <ready && echo $(($(shared_kilobytes) - before)) >>shared; } |
			command time -f '%U %S %M' -ao usage bareprof record --machine vpmu -- \
				sh -c 'tail -c 1 input >/dev/null; echo; cat' 1<>ready 2>/dev/null
	done
	read -r time memory < <(paste usage shared | awk '{ print $1 + $2, int(($3 + $4) / 1000) }' | sort -n)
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
