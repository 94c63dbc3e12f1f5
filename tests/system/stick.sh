#!/bin/bash
# The UEFI loader, and results on the stick. tests/long/sticks.sh tries more machines and failures.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/uefi.bash
. "$ROOT/tests/uefi.bash"

add_run() {
	expect_status 0 bareprof "$1" --image mounted --then poweroff "${@:2}"
}

add_hard_runs() {
	add_run record --ring0 --cpu 1 -- ./panics
	add_run record --timeout 0.1 -e cycles -- sleep 100
	add_run record -e instructions:u -c 20000 -- ./endings print 3
}

test_runs_follow_a_panic_and_a_time_out_with_no_uart() {
	compile command/endings
	compile kernel/panics -nostdlib -no-pie -e call_panic \
		-DPANIC="0x$(nm "$BUILD/kernel.elf" | awk '$3 == "panic" { print $1 }')"
	bareprof record -e instructions:u -c 20000 --machine vpmu -o direct -- ./endings print 3 >expected
	bareprof stat --image stick.img -r 1 -e instructions:u -- ./endings
	on_stick add_hard_runs
	boot_uefi usb -smp 2
	expect_status 0 bareprof decode stick.img -o booted
	cmp expected out
	expect_match 'instructions:u' booted.1
	expect_match 'panic.*the answer is 42' err
	bareprof report booted.3 >top
	expect_match '^Ended:.*time' top
	diff <(bareprof report direct --format folded) <(bareprof report booted --format folded)
	on_stick expect_status 0 bareprof decode mounted -o mounted.pmclog
	cmp booted mounted.pmclog
}

run_tests
