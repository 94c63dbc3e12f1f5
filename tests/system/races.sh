#!/bin/bash
# Four CPUs, with forks, exits and unmaps racing the NMI. tests/long/races.sh tries 100 seeds.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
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
	local machine
	compile kernel/polling
	for machine in vpmu tcg; do
		expect_status 0 bareprof stat -r 1 --machine $machine --smp 2 --timeout 60 -- ./polling
		expect_equal "rounds on $machine" 200 "$(<out)"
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
