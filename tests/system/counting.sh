#!/bin/bash
# hwpmc's four modes, software events, and the marks of bareprof.h.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# count EVENT [REGION]: its first run, from ./counts.
count() {
	jq --arg event "$1" --arg region "${2-}" '.events[] | select(.name == $event) |
		if $region == "" then . else .regions[] | select(.name == $region) end | .runs[0]' counts
}

# field RECORD KEY: that value of each such record in the profile.
field() {
	bareprof report --format raw | awk -v type="$1" '$1 == type' | grep -oP " $2=\K\S+"
}

test_marks_do_nothing_on_linux() {
	compile kernel/marks
	expect_equal output "done" "$(./marks)"
	g++ -fsyntax-only -Wall -Wextra -Werror -x c++ "$ROOT/include/bareprof.h"
	gcc -fsyntax-only -std=c89 -pedantic -Wall -Werror "$ROOT/include/bareprof.h"
}

# Each of the six inner regions is 1,000,001 instructions, and loads two registers for its mark.
test_regions_count_exactly_and_without_the_kernels_part() {
	compile kernel/marks
	for model in skylake zen2; do
		expect_status 0 bareprof stat --machine vpmu:$model --smp 2 -r 1 --json -o counts \
			-e instructions:u,instructions,branches,user.tick -- ./marks
		expect_equal 'inner instructions:u' 6000018 "$(count instructions:u inner)"
		expect_equal 'inner instructions' 6000018 "$(count instructions inner)"
		expect_equal 'inner branches' 3000000 "$(count branches inner)"
		expect_between 'outer instructions' 10000020 10000100 "$(count instructions:u outer)"
		expect_between 'all, without the pause' 10000000 10050000 "$(count instructions:u)"
		expect_equal 'events outside the pause' 25 "$(count user.tick)"
	done
}

test_marks_in_a_profile() {
	compile kernel/marks
	expect_status 0 bareprof record -e instructions -c 10000 -- ./marks
	bareprof report --format folded >stacks
	expect_match ';measured [0-9]+$' stacks
	expect_no_match hidden stacks
	expect_equal 'entries and exits of regions' 16 "$(field scope entered | wc -l)"
	expect_equal 'user data' $((0xc0ffee)) $(($(field userdata value)))

	expect_status 0 bareprof record -e user.tick -c 1 -- ./marks
	bareprof report --format folded >stacks
	expect_match '^_start;.*;main;announce(;bareprof_[a-z]+)* 25$' stacks
}

test_misused_marks_are_explained() {
	compile kernel/marks
	expect_status 125 bareprof record -- ./marks bad-name
	expect_match 'name given to bareprof.h, at 0x10, cannot be read' err
	expect_status 125 bareprof record -- ./marks unclosed
	expect_match 'is a bareprof_end missing' err
	expect_status 125 bareprof stat --start-paused -- ./marks open
	expect_match 'never called bareprof_resume' err
}

test_a_region_ends_with_its_thread() {
	compile kernel/marks
	expect_status 0 bareprof stat -r 1 --json -o counts -e instructions:u -- ./marks open
	expect_between 'the open region' 600000 605000 "$(count instructions:u open)"
}

test_turns_are_told_only_when_taken() {
	compile kernel/sharing
	expect_status 0 bareprof stat --file sharing -- sh -c './sharing 9000000; echo'
	expect_no_match 'take turns' err
	expect_status 0 bareprof stat -- ./sharing 9000000 9000000
	expect_match 'take turns' err
}

test_processes_that_share_a_cpu_count_as_they_do_alone() {
	compile kernel/sharing
	local alone=() rounds
	for rounds in 20000000 15000000; do
		expect_status 0 bareprof record -E -p instructions:u -- ./sharing $rounds
		alone+=("$(field exitval count | head -1)")
	done
	expect_between 'the first alone' 40000000 40001000 "${alone[0]}"
	expect_status 0 bareprof record -E -W -p instructions:u -- ./sharing 20000000 15000000
	expect_equal 'counts at exit' "${alone[1]} ${alone[0]}" "$(field exitval count | head -2 | xargs)"
	expect_between switches 19 24 "$(field cswval count | wc -l)"
	expect_equal 'sum over switches' "$(field count count | tail -1)" "$(field cswval count | awk '{ sum += $1 } END { print sum }')"
}

test_threads_that_switch_often_are_sampled_in_full() {
	compile kernel/turns
	expect_status 0 bareprof record -e cycles -c 10000 -p instructions -- ./turns
	expect_between 'percent of the events that samples stand for' 95 105 \
		$((100 * 10000 * $(field callchain cpu | wc -l) / $(field count count)))
}

test_children_can_be_left_out() {
	compile kernel/sharing
	expect_status 0 bareprof stat --no-inherit -r 1 --json -o counts -e instructions:u -- ./sharing 5000000
	expect_between 'the parent alone' 11000 17000 "$(count instructions:u)"
}

# The parent waits on CPU 0, and its children run on CPUs 1 and 2.
test_system_wide_on_chosen_cpus() {
	compile kernel/sharing
	expect_status 0 bareprof stat --smp 3 -C 2 -r 1 --json -o counts -e instructions:u -- ./sharing 3000000 5000000
	expect_between 'CPU 2' 10000000 10001000 "$(count instructions:u)"
	expect_status 0 bareprof record --smp 3 -C 1 -c 10000 -- ./sharing 3000000 5000000
	expect_equal 'CPUs with samples' 1 "$(field callchain cpu | sort -u)"
	expect_between samples 580 630 "$(field callchain cpu | wc -l)"
}

test_idle_time_is_sampled_system_wide() {
	expect_status 0 bareprof record --machine tcg -a -F 1000 -- sleep 0.2
	bareprof report --format folded >stacks
	expect_between 'idle samples' 190 210 "$(awk '/cpu_sleep/ { sum += $NF } END { print sum }' stacks)"
}

test_software_events_sample_beside_hardware() {
	compile kernel/entries
	expect_status 0 bareprof record -e instructions -c 10000 -p syscalls,PAGE_FAULT.WRITE -- ./entries 1000
	expect_between 'system calls' 3000 3030 "$(field count count | sed -n 1p)"
	expect_between 'write faults' 1000 1030 "$(field count count | sed -n 2p)"

	expect_status 0 bareprof record -e page-faults,syscalls -c 1 -- ./entries 1000
	bareprof report --event page-faults --format folded >stacks
	expect_match '^_start;.*;main;by_page_fault 1000$' stacks
	bareprof report --event syscalls --format folded >stacks
	expect_match '^_start;.*;main;by_system_call 1000$' stacks
}

test_clocks_switches_and_the_lock() {
	compile kernel/sharing
	expect_status 0 bareprof stat -r 1 --json -o counts -e CLOCK.HARD,CLOCK.STAT,CLOCK.PROF,context-switches,LOCK.FAILED -- ./sharing 25000000 25000000
	expect_between CLOCK.HARD 99 102 "$(count CLOCK.HARD)"
	expect_between CLOCK.STAT 12 13 "$(count CLOCK.STAT)"
	expect_between CLOCK.PROF 805 825 "$(count CLOCK.PROF)"
	expect_between context-switches 24 32 "$(count context-switches)"
	expect_equal 'LOCK.FAILED on one CPU' 0 "$(count LOCK.FAILED)"

	compile kernel/race
	expect_status 0 bareprof record --smp 4 -e LOCK.FAILED,CLOCK.PROF -c 1 -- ./race 100
	bareprof report --event LOCK.FAILED --format folded >stacks
	expect_match ';work;.*kernel_lock_contended [0-9]+$' stacks
}

test_no_interrupt_while_counting() {
	expect_status 0 bareprof record -c 1000000000 -e page-faults -p instructions -- awk 'BEGIN { for (i = 0; i < 300000; i++) s += i }'
	expect_between ticks 50000000 200000000 "$(field trailer ticks)"
	expect_equal interrupts 0 "$(field trailer interrupts)"
}

run_tests
