#!/bin/bash
# The kernel reports its own faults.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

expect_panic() {
	compile kernel/panics -nostdlib -no-pie -e "$1" \
		-DPANIC="0x$(nm "$BUILD/kernel.elf" | awk '$3 == "panic" { print $1 }')"
	expect_status 125 bareprof record --machine tcg --ring0 -- ./panics
	expect_match "panic.*$2" err
}

test_a_stack_overflow_hits_the_guard_pages() {
	expect_panic overflow 'stack overflow'
}

test_panic_sends_its_message_and_a_backtrace() {
	expect_panic call_panic 'the answer is 42'
	expect_match '#0 .*panic' err
}

test_only_the_checked_kernel_has_debug_assertions() {
	objcopy -O binary "$BUILD/checked/kernel.elf" checked
	expect_match 'counters->pauses' checked
	objcopy -O binary "$BUILD/kernel.elf" plain
	expect_no_match 'counters->pauses' plain
}

run_tests
