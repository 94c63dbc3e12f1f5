#!/bin/bash
# `selftest` and `list`, on each model of the emulated PMU and with each planted fault.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/pmc.bash
. "$ROOT/tests/pmc.bash"

test_selftest_passes_on_every_model() {
	local model
	for model in "${MODELS[@]}"; do
		expect_status 0 bareprof selftest --machine "vpmu:$model" --smp 2 --require rings,rdpmc,pmi.nmi,pmi.skid,timer,nmi.nested
		expect_no_match '^not ok' out
		expect_match "^1\.\.$(grep -c '^ok' out)\$" out
		expect_equal "$model: core types" "$([[ $model =~ alderlake|lunarlake ]] && echo 2 || echo 1)" "$(grep -c '^# CPU' out)"
	done
}

test_each_fault_fails_its_check() {
	local model fault check
	while read -r model fault check; do
		expect_status 1 bareprof selftest --machine "vpmu:$model,fault=$fault" </dev/null
		expect_match "^not ok [0-9]+ - $check.*expected.*observed" out
		expect_match '^1\.\.' out
	done <<-EOF
		skylake dead-counters count.instructions
		zen2 dead-counters count.instructions
		skylake lost-pmi pmi.nmi
		zen4 lost-pmi pmi.nmi
		skylake late-pmi pmi.skid
		kvm-amd late-pmi pmi.skid
		skylake uneven-pmi pmi.skid
		zen5 no-debugctl lbr.addresses
		skylake wrong-width width.bits
		k10 wrong-width width.bits
		skylake no-auto-mask pmi.auto-mask
		skylake reversed-lbr lbr.order
		alderlake reversed-lbr lbr.order
		zen5 reversed-lbr lbr.order
	EOF
}

test_selftest_fails_without_counters_or_a_required_check() {
	expect_status 1 bareprof selftest --machine tcg
	expect_match '^not ok 1 - counters.present' out
	expect_status 1 bareprof selftest --machine vpmu:zen2 --require lbr
	expect_match '^not ok .* lbr.order: required, but' out
	expect_match '^ok .* pmi.auto-mask # SKIP' out
	expect_status 2 bareprof selftest --require lb
	expect_match "'lb' is no check" err
}

test_list_describes_each_core_and_finds_vendor_names() {
	expect_status 0 bareprof list --machine vpmu:lunarlake --smp 2
	expect_match '^Lion Cove: .* 10 general counters, 4 fixed counters, 32 branch records' out
	expect_match '^Skymont: .* 8 general counters, 6 fixed counters' out
	expect_match '^  PAGE_FAULT.WRITE ' out
	expect_match '^Vendor events .lnl_skt' out
	expect_status 0 bareprof list --machine vpmu:zen2 BRANCH
	expect_match '^  branches .*r00c2' out
	expect_match '^  RETIRED_TAKEN_BRANCH_INSTRUCTIONS$' out
	expect_no_match '^  cycles' out
}

run_tests
