#!/bin/bash
# Sampling by each timer device, and the fall-back to it where counters do not work.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/pmc.bash
. "$ROOT/tests/pmc.bash"
# shellcheck source=tests/bochs.bash
. "$ROOT/tests/bochs.bash"

test_each_timer_device_samples() {
	local device period percent options
	ROUNDS=8000000 INSTRUCTIONS=$((26 * 8000000 + 4))
	compile_known
	while read -r device period percent options; do
		add_qemu_options "$options"
		bareprof list --machine tcg >listed </dev/null
		expect_match "timer: $device\$" listed
		bareprof record --machine tcg -c "$period" -- ./known </dev/null
		expect_profile "$device" "$period" "$percent"
		bareprof record --machine tcg --smp 2 --cpu 1 -c "$period" -- ./known </dev/null
		expect_profile "$device, two CPUs" "$period" "$percent"
	done <<-EOF
		HPET 50000 2
		PIT 50000 2 -machine hpet=off
		RTC 250000 15 -machine hpet=off,pit=off
	EOF
}

test_the_timer_is_fair_to_busy_cpus() {
	local cpus
	compile pmc/threads -pthread
	for cpus in 2 3 4; do
		bareprof record --machine tcg --smp $cpus -e timer:u -c 80000 -- ./threads $cpus
		expect_between "$cpus CPUs: samples" $((cpus * 470)) $((cpus * 540)) "$(samples)"
		expect_between "$cpus CPUs: samples of the first thread" 470 540 "$(samples ';main;')"
		expect_between "$cpus CPUs: percent in heavy" 69 81 $((100 * $(samples 'heavy$') / $(samples)))
	done
}

# The third CPU is never started, so it must get no NMI.
test_the_timer_is_forwarded_where_it_cannot_be_broadcast() {
	compile pmc/threads -pthread
	add_qemu_options -smp 3
	bareprof record --machine tcg:parallel --smp 2 -e timer -c 200000 -- ./threads 2
	expect_between 'samples of the second thread' 1 100000 "$(samples start_thread)"
}

# Its steps are 10 instructions long here, and so is the loop.
test_the_timer_lands_on_every_instruction() {
	compile pmc/ten -nostdlib
	bareprof record --machine tcg -e timer:u -c 1000 -- ./ten
	bareprof report --format raw | awk '$1 == "callchain" { n[$NF]++ } END { for (at in n) if (n[at] > 350) print at }' >hit
	expect_equal 'instructions with their share of samples' 10 "$(wc -l <hit)"
}

# Their turns are shorter than the PIT can be aimed at.
test_the_timer_samples_threads_that_switch_often() {
	local options counted
	compile pmc/rally
	for options in '' '-machine hpet=off'; do
		add_qemu_options "$options"
		bareprof stat --machine tcg -e timer --json -o counts.json -- ./rally
		counted=$(($(jq '.events[0].runs[0]' counts.json) / 100000))
		bareprof record --machine tcg -c 100000 -- ./rally
		expect_between "samples $options" $((counted * 8 / 10)) $((counted * 13 / 10)) "$(samples)"
	done
}

test_the_timer_keeps_to_a_ring() {
	printf '#include <unistd.h>\nint main(void) { for (int i = 0; i < 50000; i++) getppid(); }' >calls.c
	gcc -O2 -static calls.c -o calls
	local all user kernel
	bareprof record --machine tcg -e timer -c 2000 -- ./calls
	all=$(samples)
	bareprof record --machine tcg -e timer:u -c 2000 -- ./calls
	user=$(samples)
	expect_equal 'kernel samples of timer:u' 0 "$(samples ring3_system_call)"
	bareprof record --machine tcg -e timer:k -c 2000 -- ./calls
	kernel=$(samples)
	expect_between 'user samples' 100 $((all / 2)) "$user"
	expect_between 'user and kernel samples' $((all * 95 / 100)) $((all * 105 / 100)) $((user + kernel))
}

test_broken_counters_leave_the_timer() {
	local fault
	compile_known
	for fault in dead-counters lost-pmi wrong-width; do
		expect_status 0 bareprof record --machine vpmu:skylake,fault=$fault -e timer -c 2500 -- ./known
		expect_match 'counters that do not work|no overflow interrupts' err
		expect_profile $fault 2500 4
	done
}

# Bochs advertises counters that read as zero or, with ignore_bad_msrs=0, fault.
test_bochs_is_found_out_and_sampled_by_the_timer() {
	local ignore
	compile_known
	bareprof record --image run.iso --then poweroff --hold -c 100000 -- ./known
	for ignore in 1 0; do
		boot_bochs ignore_bad_msrs=$ignore
		expect_status 0 bareprof decode capture
		expect_match '7 counters that do not work' err
		bareprof report >top
		expect_match '^Samples: .* of timer' top
		expect_between "ignore_bad_msrs=$ignore: percent in heavy" 67 79 $((100 * $(samples 'heavy$') / $(samples)))
	done
}

run_tests
