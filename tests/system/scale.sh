#!/bin/bash
# The profiler's own work is not measured, no work grows with the square of the program's size,
# and every system call that answers ENOSYS is named.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# record_many KIND N: prints the instructions of the program, and then of the whole machine.
# The emulated TSC ticks once for each instruction, so it also sees the profiler's work.
record_many() {
	expect_status 0 bareprof record --machine vpmu -e cycles -c 20000 -p instructions -- ./many "$@"
	bareprof report --format raw | sed -nE 's/^count .* cpu=-1 region=-1 count=([0-9]+) .* ticks=/\1 /p'
}

ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.4f", a / b }'
}

# expect_tenfold KIND N: ten times N costs about ten times as much, for the program and in all.
# The upper bound leaves room for the depth of a tree, which grows with the logarithm of N.
expect_tenfold() {
	local none few many i names=("counted instructions" "all instructions")
	compile linux/many
	record_many "$1" 0 >totals
	record_many "$1" "$2" >>totals
	record_many "$1" $(($2 * 10)) >>totals
	{ read -ra none && read -ra few && read -ra many; } <totals
	for i in 0 1; do
		expect_between "growth of ${names[i]} for $1" 8 15 \
			"$(ratio $((many[i] - none[i])) $((few[i] - none[i])))"
	done
}

test_record_and_stat_count_the_same() {
	local recorded
	compile linux/many
	record_many threads 500 >totals
	read -r recorded _ <totals
	expect_status 0 bareprof stat --machine vpmu -r 1 -e instructions --json -o counts -- ./many threads 500
	expect_between 'record over stat' 0.99 1.03 "$(ratio "$recorded" "$(jq '.events[0].runs[0]' counts)")"
	bareprof report --format folded >stacks
	expect_match ';meet_and_spin [0-9]+$' stacks
	expect_no_match 'close_windows|code_map_|thread_catch_up|unwind_forget' stacks
}

# The space remembers 16 unmapped ranges, so the second run overflows that ring.
test_a_sleeping_thread_learns_that_its_stack_has_gone() {
	compile linux/lost_stack
	for more in 0 40; do
		expect_status 0 bareprof record --machine vpmu -e instructions:u -c 10000 -- ./lost_stack $more
		bareprof report --format folded >stacks
		expect_between 'samples in the two spins' 70 90 \
			"$(awk '/spin_on_page / { n += $NF } END { print n }' stacks)"
	done
}

test_threads_grow_tenfold() {
	expect_tenfold threads 60
}

test_threads_that_map_code_grow_tenfold() {
	expect_tenfold compilers 30
}

test_mappings_grow_tenfold() {
	expect_tenfold mappings 200
}

test_sleepers_grow_tenfold() {
	expect_tenfold sleepers 100
}

test_readers_of_the_process_clock_grow_tenfold() {
	expect_tenfold clocks 40
}

test_readers_of_one_pipe_grow_tenfold() {
	expect_tenfold readers 30
}

test_pollers_grow_tenfold() {
	expect_tenfold pollers 30
}

test_processes_grow_tenfold() {
	expect_tenfold processes 40
}

test_searches_for_a_gap_grow_tenfold() {
	expect_tenfold holes 200
}

test_truncations_of_mapped_files_grow_tenfold() {
	expect_tenfold truncations 100
}

test_every_absent_call_is_named_once() {
	local call
	compile linux/absent
	expect_status 0 bareprof record --machine tcg -- ./absent
	expect_equal 'calls that got ENOSYS' 28 "$(<out)"
	for call in userfaultfd rseq pidfd_open openat2 capset pkey_free get_mempolicy set_mempolicy mbind \
		'of this number \(2000\)' 'of this number \(2001\)'; do
		expect_match "^bareprof: the system call $call .*is not implemented" err
	done
	for call in FUTEX_LOCK_PI FUTEX_WAKE_OP 'an unknown operation'; do
		expect_match "^bareprof: $call of the system call futex \(202\) is not implemented" err
	done
	expect_equal messages 14 "$(grep -c ENOSYS err)"
	expect_status 0 bareprof record --machine tcg -- ./absent none
	expect_no_match ENOSYS err
}

run_tests
