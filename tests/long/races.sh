#!/bin/bash
# tests/system/races.sh with 100 seeds on each machine.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/races.bash
. "$ROOT/tests/races.bash"

test_counters() {
	compile kernel/race
	for seed in $(seq 100); do
		race vpmu "$seed"
	done
}

test_truly_parallel() {
	compile kernel/race
	for seed in $(seq 100); do
		race tcg:parallel "$seed" 100000
	done
}

run_tests
