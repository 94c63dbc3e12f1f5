#!/bin/bash
# NMIs on the kernel's own entry paths, ring-0 programs, and panics.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# instructions_from SYMBOL SYMBOL: the addresses of the kernel's instructions between the two.
instructions_from() {
	objdump -d --start-address="$(address "$1")" --stop-address="$(address "$2")" --no-show-raw-insn "$BUILD/kernel.elf" |
		awk -F: '/^ffffffff[0-9a-f]+:/ { print "0x" $1 }'
}

# address SYMBOL [OFFSET]
address() {
	printf '0x%x\n' $((0x$(nm "$BUILD/kernel.elf" | awk -v name="$1" '$3 == name { print $1 }') + ${2-0}))
}

sweep_entry_paths() {
	compile kernel/entries
	expect_status 0 bareprof record "$@" -- ./entries 6000
	expect_equal output 'harm 0, signals 6000' "$(<out)"

	bareprof report --format raw | awk '$1 == "callchain" { print $9 }' | sort -u >struck
	{
		instructions_from trap_entry nmi_entry
		# The stubs of INT3, which has no error code, and of the page fault, which has one. A
		# faulting instruction does not count, so no overflow falls just before the latter.
		instructions_from trap_stubs trap_entry | grep -A2 "$(address trap_stubs $((3 * 16)))"
		instructions_from trap_stubs trap_entry | grep -A1 "$(address trap_stubs $((14 * 16)))" | tail -1
	} | sort -u >wanted
	expect_between 'instructions on the paths' 80 200 "$(wc -l <wanted)"
	expect_equal 'instructions that no NMI struck' '' "$(comm -13 struck wanted)"

	bareprof report --format folded | grep -E 'by_(system_call|page_fault|signal)|system_call_entry|trap_(entry|exit|stubs)' |
		grep -v '^context_begin;.*exec_first' >chains
	expect_equal 'chains that do not reach _start' '' "$(grep -v '^_start[; ]' chains)"
	expect_equal 'chains with a wrong caller' '' "$(grep by_ chains | grep -vE ';main;by_(system_call|page_fault|signal)[; ]')"
	expect_no_match 'by_system_call;.*page_fault|by_page_fault;.*system_call|\[unknown\]|;0x' chains
	bareprof report >top
	expect_match '^Chains: +100.00% complete' top
	expect_match '^Lost: +none' top
}

test_counter_nmi_on_every_instruction_of_the_entry_paths() {
	sweep_entry_paths --machine vpmu -c 400
}

test_timer_nmi_on_every_instruction_of_the_entry_paths() {
	sweep_entry_paths --machine tcg -c 700
}

test_a_period_too_short_is_limited() {
	compile kernel/entries
	for machine in vpmu tcg; do
		expect_status 0 bareprof record --machine $machine -c 1 -- ./entries 10
		expect_match 'period of .* is limited to [0-9]+, since 1 is too short' err
		expect_equal output 'harm 0, signals 10' "$(<out)"
	done
}

compile_ring0() {
	compile kernel/ring0 -nostdlib -no-pie -e start -DSTEP="$1"
}

# total FUNCTION: its share of the profile with all that it calls, in percent.
total() {
	bareprof report | awk -v name="$1" '$NF == name { print $2 + 0 }'
}

test_ring0_is_sampled_with_interrupts_off() {
	compile_ring0 shares
	for machine in vpmu tcg; do
		expect_status 7 bareprof record --machine $machine --ring0 -c 5000 -- ./ring0
		expect_equal output privileged "$(<out)"
		expect_between "masked on $machine" 74 76 "$(total masked)"
		bareprof report >top
		expect_match '^Lost: +none' top
	done
}

test_ring0_keeps_its_red_zone() {
	compile_ring0 red_zone
	expect_status 42 bareprof record --ring0 -c 1000 -e instructions,CLOCK.PROF -- ./ring0
}

test_an_unclaimed_nmi_is_counted() {
	compile_ring0 stray_nmis
	expect_status 0 bareprof record --ring0 -- ./ring0
	bareprof report --format raw >records
	expect_match 'unclaimed_nmis=3 ' records
}

test_ring0_has_regions() {
	compile_ring0 region
	expect_status 0 bareprof stat --ring0 -e instructions --json -o counts -- ./ring0
	expect_between 'the region' 2000 2006 "$(jq '.events[0].regions[0].runs[0]' counts)"
}

test_ring0_fault_has_a_backtrace() {
	compile_ring0 fault
	expect_status 139 bareprof record --ring0 -- ./ring0
	expect_match 'page fault in ring 0 at address 0x1234' err
	expect_match '#0 .*fault' err
	expect_match '#1 .*start' err
}

test_ring0_with_interrupts_off_can_be_stopped() {
	compile_ring0 endless
	expect_status 124 bareprof record --ring0 --timeout 2 -c 20000 -- ./ring0
	expect_between 'share of spin' 99 100 "$(total spin)"
	bareprof report >top
	expect_no_match 'incomplete' top
}

test_a_panic_reaches_the_host_with_names_and_keeps_the_samples() {
	compile_ring0 sabotage
	expect_status 125 bareprof record --ring0 -c 10000 -- ./ring0
	expect_match 'panic.*invalid instruction' err
	expect_match '#0 .*fpu_save' err
	expect_match '#[1-9] .*run_end' err
	expect_between 'share of spin' 95 100 "$(total spin)"
}

run_tests
