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

test_no_measured_run_has_cold_caches() {
	MACHINE=vpmu,core=modelled
	compile gate/work
	save -e cycles -- ./work fixed 1000
	expect_between spread 0 2 "$(jq '.events[0].spread_percent' base.json)"
}

# The work lasts about 20 ms, in which the other thread would wake 200 times.
test_a_dozing_thread_does_not_cut_time_slices_short() {
	compile gate/work
	save -e context-switches -- ./work dozing 40000
	expect_between switches 4 50 "$(jq '.events[0].runs | max' base.json)"
	save -e context-switches --warm-up 0 -- ./work dozing 40000
	expect_between 'switches beside a plain run' 200 1000 "$(jq '.events[0].runs | min' base.json)"
}

test_varied_runs_on_tcg_and_on_several_cpus() {
	compile gate/work
	for options in '--machine tcg' '--smp 2 -e instructions'; do
		# shellcheck disable=SC2086
		{
			save $options -- ./work dozing 1000
			gate 0 $options -- ./work dozing 1000
			gate 1 $options -- ./work dozing 2000
		}
		expect_equal "grew most with $options" changing "$(jq -r '.grown[0].name' new.json)"
	done
}

# boot_varied ROUNDS: leaves the stream of an image in ./stream.
boot_varied() {
	expect_status 0 bareprof stat --vary -e instructions --image run.iso --then poweroff -- ./work fixed "$1"
	timeout 100 qemu-system-x86_64 -nodefaults -display none -cpu max -m 128 -icount shift=0,sleep=off \
		-plugin "$BUILD/vpmu/plugin.so,core=ideal" -cdrom run.iso -serial file:stream
}

test_varied_runs_in_an_image() {
	compile gate/work
	boot_varied 1000
	expect_status 0 bareprof decode stream --json -o base.json
	jq -e '.varied and (.events[0] | (.runs | length) == 5 and .fast_clock > 0)' base.json
	expect_status 0 bareprof decode stream --baseline base.json --max-increase 1%
	boot_varied 1300
	expect_status 1 bareprof decode stream --baseline base.json --max-increase 1% --json -o new.json
	expect_equal failed instructions "$(rows fail)"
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
