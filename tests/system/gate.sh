#!/bin/bash
# The gate: what it varies, what it judges, and what it says of a failure.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

MACHINE=vpmu

save() {
	expect_status 0 bareprof stat --machine $MACHINE --vary --json -o base.json "$@"
}

# gate STATUS ARGUMENT...: leaves the comparison in new.json.
gate() {
	expect_status "$1" bareprof stat --machine $MACHINE --baseline base.json --max-increase 1% \
		--json -o new.json "${@:2}"
}

rows() {
	jq -r --arg verdict "$1" '[.comparison[] | select(.verdict == $verdict) |
		.benchmark // .region // .event] | join(" ")' new.json
}

test_runs_vary_seed_and_addresses() {
	LINK='-pie' compile gate/work
	save -- ./work
	expect_equal "lines of output" 5 "$(wc -l <out)"
	expect_equal "different values" "5 5 5 5 5" \
		"$(jq '.benchmarks[].runs | unique | length' base.json | xargs)"
}

test_runs_vary_time_slices() {
	compile gate/work
	save -e context-switches -- sh -c './work fixed 10000 & ./work fixed 10000; wait'
	jq -e '.events[0].runs | unique | length > 1' base.json
}

test_only_cycles_are_judged_and_the_function_is_named() {
	MACHINE=vpmu,core=modelled
	compile gate/work
	save -- ./work fixed 1000
	gate 0 -- ./work fixed 1000
	expect_equal passed cycles "$(rows pass)"
	gate 1 -- ./work fixed 1300
	expect_equal failed cycles "$(rows fail)"
	expect_equal "grew most" changing "$(jq -r '.grown[0].name' new.json)"
	gate 1 -e instructions,syscalls --capture stream -- ./work fixed 1300
	expect_equal "failed and passed" "instructions syscalls" "$(rows fail) $(rows pass)"
	expect_status 1 bareprof decode stream --baseline base.json --max-increase 1% --markdown -o note.md
	expect_match '^\| . total . \| . instructions . \|.*\| \*\*fail\*\* \|$' note.md
	expect_match '^\| . changing . \|' note.md
}

test_work_that_follows_the_clock_is_not_judged_by_its_total() {
	compile gate/work
	for mode in timed alarm; do
		save -- ./work $mode 1000
		gate 125 -- ./work $mode 4000
		expect_match 'give it a fixed amount of work' err
	done
	save -e instructions -- ./work marked 1000
	gate 1 -- ./work marked 4000
	expect_equal failed work "$(rows fail)"
}

test_a_baseline_without_varied_runs() {
	MACHINE=vpmu,core=modelled
	compile gate/work
	bareprof stat --machine $MACHINE -e cycles --json -o base.json -- ./work fixed 1000
	gate 1 -- ./work fixed 1300
	gate 125 -- ./work timed 1300
}

test_google_benchmark() {
	local run=(-e instructions -r 2 -- ./google '--benchmark_filter=instr|copy'
		--benchmark_min_time=0.001 --benchmark_format=json)
	COMPILER=g++ LINK='-pie' compile gate/google -lbenchmark
	save "${run[@]}"
	COMPILER=g++ LINK='-pie' compile gate/google -lbenchmark -DPLANT=1
	gate 1 "${run[@]}"
	expect_equal failed BM_instructions "$(rows fail)"
	expect_equal "other rows" "instructions " "$(rows self-timed) $(rows new)"
	expect_equal "grew most" mix "$(jq -r '.comparison[].grown[0].name // empty' new.json)"
}

test_go_benchmarks() {
	local run=(-e instructions -r 6 -- ./suite -test.run=- -test.bench='Instr|Copy' -test.benchtime=2000x)
	(cd "$ROOT/tests/programs/gate/go" && go test -c -vet=off -o "$OLDPWD/suite")
	save "${run[@]}"
	gate 1 --env PLANT=1 "${run[@]}"
	expect_equal failed suite.BenchmarkInstructions "$(rows fail)"
}

test_written_files_come_back_once() {
	save -- sh -c 'echo result >>/tmp/made'
	expect_equal "the file" result "$(cat bareprof.files*/tmp/made)"
}

run_tests
