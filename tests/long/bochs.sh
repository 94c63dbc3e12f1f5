#!/bin/bash
# What only Bochs emulates: deep sleep, and from version 3 on, AMX.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/bochs.bash
. "$ROOT/tests/bochs.bash"

# idle_samples OPTION...: leaves the samples of the program's CPU and of the other in ./own and ./other.
idle_samples() {
	expect_status 0 bareprof record --image run.iso --then poweroff -a -e cpu-clock -F 1000 "$@" -- sleep 0.1
	boot_bochs 'count=2, ignore_bad_msrs=1'
	expect_status 0 bareprof decode capture
	bareprof report --cpu 0 >own
	bareprof report --cpu 1 >other
}

test_only_unused_cpus_sleep_deeply_and_only_for_turbo() {
	idle_samples
	expect_match '^Clock: .*; unused CPUs: in C6$' other
	expect_between 'percent in C6' 80 100 "$(awk '$NF == "idle_wait_deeply" { print $2 + 0 }' other)"
	expect_match cpu_wait own
	expect_no_match idle_wait_deeply own
	idle_samples --clock base
	expect_match cpu_wait other
	expect_no_match 'idle_wait_deeply|C6' other
}

test_the_shapes_of_amx_tiles_survive_switches_and_signals() {
	(bochs --help cpu 2>&1 || true) | grep sapphire_rapids || skip 'this Bochs has no AMX'
	compile kernel/amx
	expect_status 0 bareprof record --image run.iso --then poweroff -F 5000 -- ./amx
	BOCHS_MODEL=sapphire_rapids boot_bochs ignore_bad_msrs=1
	expect_status 0 bareprof decode capture
	expect_equal tiles 'bytes: 144 64' "$(<out)"
}

run_tests
