#!/bin/bash
# --machine kvm on real KVM, in Debian's Linux on an emulated Zen 2. One boot serves most tests.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/kvm.bash
. "$ROOT/tests/kvm.bash"
RESULTS=$(mktemp -d)
trap 'rm -rf "$RESULTS"' EXIT

# Where only bareprof's advice is of interest, it is given no QEMU to start.
run_in_host() {
	compile pmc/known -nostdlib -DROUNDS=20
	mv known short
	compile pmc/known -nostdlib
	compile known_shares -DROUNDS=500
	compile command/endings
	boot_host model=zen2 2 <<-'END'
		PATH=/bin under_kvm absent stat -- ./known
		load_kvm
		step denied su nobody -c 'bareprof stat --machine kvm -- /bin/busybox true'
		PATH=/bin under_kvm branches record -b -- ./known
		PATH=/bin under_kvm large stat --memory 2G -- ./known
		PATH=/bin under_kvm many stat --smp 3 -- ./known
		echo 1 >/proc/sys/kernel/nmi_watchdog
		PATH=/bin under_kvm watchdog stat -e instructions -- ./known
		echo 0 >/proc/sys/kernel/nmi_watchdog

		under_kvm stat stat -r 1 -e instructions:u,branches:u -- ./known
		under_kvm record record --smp 2 --cpu 1 -e cycles -c 5003 -o record.pmclog -- ./known_shares
		under_kvm cover cover -o cover.pmclog -- ./short

		rmmod kvm_amd && rmmod kvm && load_kvm enable_pmu=0
		PATH=/bin under_kvm disabled stat -e instructions -- ./known
		bareprof record --memory 100M -o timer.pmclog -- ./endings loop 2>timer.err | {
			read -r looping
			qemu=$(pidof qemu-system-x86_64)
			grep -h Cpus_allowed_list /proc/$qemu/task/*/status /proc/$(pidof bareprof)/status >affinities
			grep VmRSS /proc/$qemu/status >resident
			usleep 5000
			kill -INT $(pidof bareprof)
			cat >timer.out
		}
	END
}

test_stat_counts_exactly() {
	expect_known_counts stat
	expect_no_match '^bareprof:' err
}

test_record_on_two_cpus() {
	expect_known_shares record
	expect_match '^Machine: kvm, 2 CPUs' top
}

test_cover() {
	expect_step cover
	expect_match "^Traced +$((26 * 20 + 4)) " err
	mkdir root && ln -s "$RESULTS" root/out
	bareprof report --root root --format coverage "$RESULTS/cover.pmclog" >rows
	expect_match "^ *$((19 * 20)) +20 .* heavy$" rows
}

test_selftest() {
	expect_selftest zen2 1
}

test_device_is_absent() {
	expect_step absent 125
	expect_match '/dev/kvm is not there' err
}

test_device_may_not_be_opened() {
	expect_step denied 125
	expect_match 'you may not open /dev/kvm' err
}

test_watchdog() {
	expect_match 'NMI watchdog holds a counter' "$RESULTS/watchdog.err"
}

test_branch_records_on_amd() {
	expect_match "does not pass on AMD's branch records" "$RESULTS/branches.err"
}

test_pmu_disabled() {
	expect_match 'because of kvm.enable_pmu=0' "$RESULTS/disabled.err"
	bareprof report "$RESULTS/timer.pmclog" >top
	expect_match '^Machine: kvm$' top
	expect_match '^Samples: [1-9][0-9,]* of timer' top
}

test_guest_has_a_core_to_itself() {
	expect_equal 'threads on CPU 1' 1 "$(grep -cE '\s1$' "$RESULTS/affinities")"
	expect_equal 'threads that may leave CPU 0' 1 "$(grep -cvE '\s0$' "$RESULTS/affinities")"
	expect_match 'they are not pinned' "$RESULTS/many.err"
}

test_memory_is_preallocated() {
	expect_between 'resident KiB' $((100 * 1024)) $((250 * 1024)) "$(awk '{ print $2 }' "$RESULTS/resident")"
	expect_match 'it is not preallocated' "$RESULTS/large.err"
}

(cd "$RESULTS" && run_in_host)
run_tests
