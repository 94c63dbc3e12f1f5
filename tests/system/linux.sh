#!/bin/bash
# The kernel's system calls beside Linux's, and how runs end.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
BUILD=$BUILD/checked
# shellcheck source=tests/linux.bash
source "$ROOT/tests/linux.bash"

# scene STATUS [OPTION...] -- NAME [AMOUNT]
scene() {
	local command=("${@:2}")
	[[ -e scenes ]] || compile linux/scenes
	expect_status "$1" bareprof record --machine tcg "${command[@]/#SCENE/./scenes}"
}

# count EVENT NAME AMOUNT
count() {
	[[ -e scenes ]] || compile linux/scenes
	bareprof stat --machine tcg -r 1 -e "$1" --json -o counts -- ./scenes "${@:2}"
	jq '.events[0].runs[0]' counts
}

# expect_more EVENT NAME AMOUNT MORE: how many more events the amount causes than none does.
expect_more() {
	expect_equal "more $1 in $2" "$4" $(($(count "$1" "$2" "$3") - $(count "$1" "$2" "${3//?/0}")))
}

test_files() {
	compile linux/files
	seq 1 9000 | cut -c1-3 | tr -d '\n' | awk '{ printf "%.10000s", $0 }' >packed
	as_on_linux --file packed -- ./files
	local name
	for name in packed new empty/twin; do
		cmp "$name" "$(find bareprof.pmclog.files -path "*/$name")"
	done
	expect_equal 'files sent back' 0 "$(find bareprof.pmclog.files -name files -o -name copy | wc -l)"
}

test_memory() {
	compile linux/memory
	as_on_linux -- ./memory
}

test_processes() {
	compile linux/processes
	as_on_linux -- ./processes
}

test_processes_on_three_cpus() {
	compile linux/processes
	as_on_linux --smp 3 -- ./processes
}

test_memory_with_musl() {
	COMPILER=musl-gcc compile linux/memory
	as_on_linux -- ./memory
}

test_signals() {
	LINK=-static-pie compile linux/signals
	as_on_linux -- ./signals
}

test_waiting() {
	LINK='-pie' compile linux/waiting
	as_on_linux -- ./waiting
}

test_sockets() {
	compile linux/sockets
	as_on_linux -- ./sockets
}

test_proc() {
	compile linux/proc
	as_on_linux --smp 2 -- ./proc
	bareprof report --format raw >records
	expect_match 'named worker' records
}

test_proc_keeps_nothing_alive() {
	local ending free
	compile linux/proc_cost
	free=$(bareprof record --machine tcg -- ./proc_cost)
	for ending in close exit exec; do
		expect_status 0 bareprof record --machine tcg -- ./proc_cost "$ending"
		expect_between "KiB kept after $ending" -400 400 $((free - $(<out)))
	done
}

# lookup_cost COUNT: among that many descriptors, threads and processes.
lookup_cost() {
	bareprof stat --machine vpmu -r 1 -e instructions:k --json -o counts -- ./proc_cost among "$1"
	jq '.events[0].regions[0].median' counts
}

test_proc_lookups_cost_the_same_among_many() {
	local few
	compile linux/proc_cost
	few=$(lookup_cost 1)
	expect_between 'instructions among 200' $((few * 9 / 10)) $((few * 11 / 10)) "$(lookup_cost 200)"
}

test_bad_pointers_and_lengths() {
	compile linux/mistakes
	as_on_linux -- ./mistakes
}

test_random_calls_never_harm_the_kernel() {
	compile linux/random_calls
	expect_status 0 bareprof record --machine tcg --memory 256M -- ./random_calls 300
	expect_between 'calls that succeeded' 10000 15000 "$(<out)"
}

test_each_fresh_page_is_one_fault() {
	expect_more PAGE_FAULT.WRITE write_pages 1234 1234
	expect_more PAGE_FAULT.READ read_pages 1234 1234
	expect_more PAGE_FAULT.ALL huge_pages 1025 3
}

test_clocks_need_no_system_call() {
	expect_more syscalls read_clocks 1000 0
}

test_crashes_say_which() {
	scene 139 -- SCENE thread_recurse
	expect_match 'stack overflow' err
	scene 139 -- SCENE wild_write $((0xffffffff80200000))
	expect_match 'segmentation fault: write to 0xffffffff80200000' err
	scene 134 -- SCENE abort
	expect_match 'aborted' err
	expect_status 132 bareprof record --machine tcg -- busybox sh -c 'kill -ILL $$'
	expect_match 'signal sent by process 100' err
	expect_no_match 'CPU feature' err
}

test_stack_grows_to_its_limit() {
	scene 0 -- SCENE recurse 25000
	expect_status 0 bareprof record --machine tcg -- busybox sh -c 'ulimit -s 65536; exec "$@"' - ./scenes recurse 200000
	scene 139 -- SCENE recurse 200000
}

test_fork_bomb_gets_eagain() {
	scene 0 --memory 128M -- SCENE fork_many 100000
	expect_equal output $'child = -1, errno 11\n_exit(1) = 256, errno 0' "$(<out)"
}

test_nothing_leaks() {
	scene 0 -- SCENE churn 100
	expect_between 'KiB lost in 100 rounds' -64 64 "$(<out)"
}

test_deadlock_is_reported() {
	scene 125 -- SCENE deadlock
	expect_match deadlock err
}

test_children_may_finish_but_not_hold_the_run() {
	scene 0 -- SCENE leave_children
	expect_match '= 0, errno 0' out
	expect_match 'left behind' err
}

test_silent_input_holds_up_only_its_reader() {
	local line output
	compile linux/scenes
	mkfifo input output
	bareprof record --machine tcg -- ./scenes await_input <input >output 2>err &
	exec 3>input 4<output
	for _ in 1 2; do
		read -r line <&4
		[[ $line == *' = 0, errno 0' ]] || fail "a wait did not time out: $line"
	done
	printf A >&3
	exec 3>&-
	output=$(cat <&4)
	wait $!
	expect_equal 'the late input' 'byte = 65, errno 0' "$output"
}

test_other_socket_families_fail_quietly() {
	scene 0 -- SCENE ask_too_much
	expect_match '^socket.* = -1, errno 97' out
	expect_match io_uring_setup err
	expect_no_match socket err
}

test_runs_repeat_but_for_the_seed() {
	scene 0 -- SCENE identify
	mv out first
	scene 0 -- SCENE identify
	cmp first out
	scene 0 --seed 2 -- SCENE identify
	expect_equal 'IDs and addresses' "$(head -1 first)" "$(head -1 out)"
	[[ $(tail -1 first) != "$(tail -1 out)" ]] || fail 'another seed gave the same random bytes'
}

test_the_guest_is_described() {
	scene 0 --smp 3 -- SCENE visit_cpus
	expect_equal 'CPUs visited' 012 "$(<out)"
	expect_status 0 bareprof record --machine tcg --smp 3 -- busybox sh -c \
		'cat /sys/devices/system/cpu/online; grep -c "^flags.* sse2" /proc/cpuinfo; cat /proc/self/maps'
	expect_equal CPUs $'0-2\n3' "$(head -2 out)"
	expect_match '^[0-9a-f]+-[0-9a-f]+ r-xp [0-9a-f]{8} .* /.*/busybox$' out
	expect_match '^7fff[0-9a-f]+-7ffffffff000 rw-p .*\[stack\]$' out
}

test_busy_and_idle_time() {
	expect_status 0 bareprof record --machine tcg -- busybox sh -c \
		'until grep -q ^0.05 /proc/uptime; do :; done; sleep 1; cat /proc/stat'
	expect_match '^cpu  [45] 0 0 (99|100) ' out
	expect_match '^cpu0 [45] 0 0 (99|100) ' out
}

run_tests
