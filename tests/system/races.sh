#!/bin/bash
# Four CPUs, with forks, exits and unmaps racing the NMI. tests/long/races.sh tries 100 seeds.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
BUILD=$BUILD/checked
# shellcheck source=tests/races.bash
. "$ROOT/tests/races.bash"

test_counters() {
	compile kernel/race
	race vpmu 1
	race vpmu:zen2 2
}

test_timer() {
	compile kernel/race
	race tcg 3 3000
}

test_truly_parallel() {
	compile kernel/race
	race tcg:parallel 4 100000
}

test_a_polling_thread_does_not_starve_another_cpu() {
	local run words
	compile kernel/polling
	for run in {'stat -r 1',record,'record -e timer','record -e page-faults'}' --machine '{vpmu,tcg}; do
		read -ra words <<<"$run"
		expect_status 0 bareprof "${words[@]}" --smp 2 --timeout 60 -- ./polling
		expect_equal "rounds under $run" 200 "$(<out)"
	done
}

test_runs_repeat() {
	compile kernel/race
	race vpmu 5
	grep callchain records >first
	race vpmu 5
	grep callchain records | cmp - first
}

run_tests
