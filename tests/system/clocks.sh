#!/bin/bash
# The modelled core as users get it: the guest's clocks, and the defaults of each command.
# The times here are the guest's own, which are results: they repeat exactly.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
unset BAREPROF_CORE

# own_time CPUS MODE: leaves the program's figures in ./MODE.CPUS, and the counts in ./counts.
own_time() {
	[[ -e own_time ]] || compile own_time
	expect_status 0 bareprof stat --machine vpmu --smp "$1" -e cycles,task-clock --json -o counts \
		-- ./own_time "$2"
	expect_no_match 'keep time' err # the kernel leaves out a CPU whose TSC goes back
	mv out "$2.$1"
}

# percent NAME FILE NAME FILE: the first figure as a percentage of the second.
percent() {
	echo $((100 * $(sed -n "s/^$1 //p" "$2") / $(sed -n "s/^$3 //p" "$4")))
}

test_a_programs_own_timer_sees_the_caches() {
	own_time 1 tables
	expect_between "a large table's time, in percent of a small one's" 500 10000 \
		"$(percent large tables.1 small tables.1)"
	expect_between "nanoseconds for each cycle" 0.99 1.01 \
		"$(jq '.events[1].median / .events[0].median' counts)"
}

test_each_cpu_has_its_own_time() {
	own_time 1 compute
	own_time 4 compute
	expect_between "CPU time on four CPUs, in percent" 99 102 "$(percent cpu compute.4 cpu compute.1)"
	expect_between "wall time on four CPUs, in percent" 24 27 "$(percent wall compute.4 wall compute.1)"
}

test_clocks_never_go_back_and_runs_repeat() {
	local cpus
	for cpus in 1 4; do
		own_time $cpus order
		expect_match '^reversals 0$' order.$cpus
		cat order.$cpus counts >first
		own_time $cpus order
		cat order.$cpus counts | diff first -
	done
}

# Even a value that the kernel only copies and sums changes its cycles now and then.
test_the_hosts_time_does_not_reach_the_machine() {
	compile command/endings
	bareprof record --machine vpmu --capture first -- ./endings
	sleep 1
	bareprof record --machine vpmu --capture second -- ./endings
	cmp first second
}

test_a_sleep_takes_its_time_and_no_cycles() {
	own_time 2 sleep
	expect_between "nanoseconds" 100000000000 100000200000 "$(sed -n 's/^wall //p' sleep.2)"
	expect_between "cycles" 1 10000000 "$(jq '.events[0].median' counts)"
}

# share FUNCTION: its own percentage in the last profile.
share() {
	bareprof report | awk -v name="$1" '$0 ~ " " name "( |$)" { print $1 + 0 }'
}

test_record_finds_what_instructions_miss() {
	gcc -O2 -g -static -o matrix "$ROOT/examples/matrix.c"
	bareprof record --machine vpmu -- ./matrix
	expect_between "the share of the columns" 60 99 "$(share sum_by_columns)"
	expect_between "the share of the rows" 1 15 "$(share sum_by_rows)"
	bareprof report >top
	expect_match '^Machine: .*modelled' top
	expect_match ' cycles' top
	bareprof report --format json | jq -e '.modelled and .emulated'
}

test_timer_samples_follow_cycles() {
	compile own_time
	local cpus
	for cpus in 1 4; do
		bareprof record --machine vpmu --smp $cpus -e timer -c 50000 -- ./own_time compute >figures
		echo "sampled $(bareprof report --format json | jq '.events[0].weight')" >>figures
		expect_between "the samples' weight, in percent of the CPU time" 93 103 \
			"$(percent sampled figures cpu figures)"
	done
}

test_stat_shows_the_models_figures() {
	compile command/endings
	expect_status 0 bareprof stat --machine vpmu --json -o counts -- ./endings
	expect_match '^Emulated.*modelled' err
	local row
	for row in cycles instructions:u branch-misses:u cache-misses 'instructions per cycle' elapsed; do
		expect_match "^$row +[0-9]" err
	done
	expect_no_match 'effective clock|SMIs' err
	expect_equal "top-down shares" "4 100" "$(jq '[.metrics[] |
		select(.name | test("retiring|speculation|bound")).value] | length, (add | round)' counts | xargs)"
}

test_only_counts_are_compared_across_cores() {
	compile command/endings
	bareprof stat --machine vpmu,core=ideal --json -o plain.json -- ./endings
	expect_status 0 bareprof stat --machine vpmu --baseline plain.json --max-increase 0.1% -- ./endings
	local event
	for event in cycles:u task-clock r003c; do
		bareprof stat --machine vpmu,core=ideal -e $event --json -o time.json -- ./endings
		expect_status 125 bareprof stat --machine vpmu --baseline time.json -- ./endings
		expect_match "$event came from the ideal core" err
	done
	expect_status 0 bareprof stat --machine vpmu:skylake,core=ideal --baseline time.json -- ./endings
}

test_only_counts_are_compared_across_versions_of_the_model() {
	local events=instructions,r00c4,cycles,r00c5 event
	compile command/endings
	bareprof stat --machine vpmu -e $events --json -o now.json -- ./endings
	jq 'del(.core_version)' now.json >old.json
	for event in cycles r00c5; do
		expect_status 125 bareprof stat --machine vpmu -e $event --baseline old.json -- ./endings
		expect_match "$event came from another version of the core model" err
	done
	expect_status 0 bareprof stat --machine vpmu -r 1 -e instructions,r00c4 --baseline old.json -- ./endings
	jq '.benchmarks = [{benchmark: "one", runs: [1]}]' old.json >suite.json
	expect_status 125 bareprof stat --machine vpmu -e instructions --baseline suite.json -- ./endings
	expect_match "benchmarks came from another version" err
	expect_status 0 bareprof stat --machine vpmu -r 1 --baseline now.json -- ./endings
}

test_selftest_knows_the_misses() {
	local model
	for model in skylake zen4; do
		expect_status 0 bareprof selftest --machine vpmu:$model --require count.cache,count.mispredicts
		expect_match '^ok .*count.mispredicts.*random branch' out
	done
}

test_a_wrong_core_is_refused() {
	expect_status 125 bareprof stat --machine vpmu,core=real -- true
	expect_match 'ideal, modelled' err
	BAREPROF_CORE=real expect_status 125 bareprof stat --machine vpmu -- true
	expect_match 'BAREPROF_CORE takes one of' err
}

run_tests
