#!/bin/bash
# Many boots under real KVM on two models, and the hosts that offer less. CORE=modelled uses that core.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/kvm.bash
. "$ROOT/tests/kvm.bash"
LIMIT=3000
BOOTS=${BOOTS:-20}

expect_steady_results() {
	local boot
	compile pmc/known -nostdlib
	compile known_shares -DROUNDS=500
	boot_host "model=$1" 1 <<-END
		load_kvm
		under_kvm record record -e cycles -c 5003 -o record.pmclog -- ./known_shares
		for boot in \$(seq $BOOTS); do
			under_kvm stat\$boot stat -r 1 -e instructions:u,branches:u -- ./known
		done
	END
	expect_known_shares record
	for boot in $(seq "$BOOTS"); do expect_known_counts "stat$boot"; done
}

test_zen2() {
	expect_steady_results zen2
}

test_zen4() {
	expect_steady_results zen4
}

test_selftest_on_zen4() {
	expect_selftest zen4 1
}

test_selftest_on_two_cpus() {
	expect_selftest zen4 2
}

test_two_cpus() {
	compile pmc/known -nostdlib -DROUNDS=20
	mv known short
	compile pmc/known -nostdlib
	boot_host model=zen4 2 <<-'END'
		load_kvm
		under_kvm stat stat --smp 2 --cpu 1 -r 1 -e instructions:u,branches:u -- ./known
		under_kvm cover cover --smp 2 -- ./short
	END
	expect_known_counts stat
	expect_step cover
	expect_match "^Traced +$((26 * 20 + 4)) " err
}

test_model_keeps_the_bits_that_kvm_keeps() {
	compile kvm/kept_bits -nostdlib -no-pie -e start
	boot_host model=zen4 1 <<-'END'
		load_kvm
		under_kvm bits record --ring0 -e timer -- ./kept_bits
	END
	expect_step bits 48
	expect_status 48 bareprof record --machine vpmu:kvm-amd --ring0 -e timer -- ./kept_bits
}

# Without the plugin the host has no PMU, like most virtual machines.
test_host_without_a_pmu() {
	compile known_shares
	boot_host '' 1 <<-'END'
		load_kvm
		under_kvm stat stat -r 1 -e instructions -- ./known_shares
		step record bareprof record --memory 64M -o record.pmclog -- ./known_shares
	END
	expect_match 'this host has no counters for KVM to pass on' stat.err
	expect_step record
	bareprof report record.pmclog >top
	expect_match '^Machine: kvm' top
	expect_match '^Samples: [1-9][0-9,]* of timer' top
}

test_host_without_svm() {
	compile known_shares
	boot_host model=zen2,svm=off 1 <<-'END'
		load_kvm
		under_kvm stat stat -- ./known_shares
	END
	expect_step stat 125
	expect_match 'this CPU offers neither VMX nor SVM' err
}

run_tests
