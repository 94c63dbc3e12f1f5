#!/bin/bash
# The short way through the NMI handler: where it is taken, and that both ways give the same profile.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

ROUNDS=100000
INSTRUCTIONS=$((26 * ROUNDS + 4))

# sample MACHINE OPTION...: leaves the log's text in ./log.
sample() {
	bareprof record --machine "vpmu:$1" -c 2000 "${@:2}" -- ./known
	bareprof report --format raw >log
	expect_between "$*: samples" $((INSTRUCTIONS * 98 / 200000)) $((INSTRUCTIONS * 102 / 200000)) \
		"$(grep -c ^callchain log)"
	expect_match '^trailer .* unclaimed_nmis=0 ' log
}

mean_interval() {
	awk -F '[ =]+' '$1 == "callchain" { if (!count++) first = $3; last = $3 }
		END { printf "%.0f\n", (last - first) / (count - 1) }' log
}

# The model charges 100 cycles for each access to an MSR.
test_the_short_way_is_taken_unless_the_probe_finds_it_broken() {
	local model long
	compile pmc/known -nostdlib -DROUNDS=$ROUNDS
	for model in core2 skylake zen2 zen4 kvm-intel; do
		sample $model,core=modelled,fault=ignored-rearm -e instructions
		long=$(mean_interval)
		sample $model,core=modelled -e instructions
		expect_between "$model: cycles saved" 200 700 $((long - $(mean_interval)))
	done
}

# Beside the program's own, a sample adds only the instructions of the handler's way in and out.
test_another_counter_does_not_see_the_handler() {
	local row counted
	compile pmc/known -nostdlib -DROUNDS=$ROUNDS
	for row in instructions:u,0 instructions,150; do
		sample skylake,core=ideal -e instructions:u -p "${row%,*}"
		counted=$(awk -F '[ =]+' '$1 == "count" && $9 == -1 { print $13 }' log)
		expect_between "$row" $INSTRUCTIONS $((INSTRUCTIONS + ${row#*,} * INSTRUCTIONS / 2000)) "$counted"
	done
}

test_the_long_way_recovers_an_overflow_while_lvtpc_is_masked() {
	compile pmc/known -nostdlib -DROUNDS=$ROUNDS
	sample skylake,core=ideal,fault=masked-overflow -e instructions:u -p branches
}

run_tests
