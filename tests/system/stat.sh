#!/bin/bash
# stat: its formats, its parts, and the gate against a baseline.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

count() {
	bareprof stat --machine vpmu "$@"
}

test_table() {
	compile command/endings
	expect_status 0 count -- ./endings print 2
	expect_equal output "1 2" "$(xargs <out)"
	expect_match '^instructions:u +8,0[0-9]{2},[0-9]{3}$' err
	expect_match '^page-faults +[0-9]+$' err
	expect_match '^Emulated' err
	expect_status 7 count -e cycles,instructions -- ./endings exit 7
	expect_match '^cycles ' err
	expect_no_match 'per cycle|elapsed|GHz' err
	expect_equal "files" "endings err out" "$(echo *)"
}

test_json_runs_are_exact_and_output_is_shown_once() {
	compile command/endings
	expect_status 0 count -e branches:u -r 3 --warm-up 1 --json -o one.json -- ./endings more 1
	expect_status 0 count -e branches:u -r 3 --json -o two.json -- ./endings more 2
	expect_equal "runs" "3 1" "$(jq '.events[0].runs | length, (unique | length)' one.json | xargs)"
	expect_between "branches of one more call" 1000000 1000040 \
		"$(jq -s '.[1].events[0].median - .[0].events[0].median' one.json two.json)"
	expect_status 0 count -r 3 -- ./endings print 1
	expect_equal output 1 "$(<out)"
}

test_rows_keep_their_order_across_passes() {
	local events=branches:u,branches:k,branches,instructions:u,instructions:k,instructions,page-faults
	expect_status 0 count -e $events --json -o counts -- true
	expect_equal rows $events "$(jq -r '[.events[].name] | join(",")' counts)"
}

test_regions_and_csv() {
	compile command/regions
	expect_status 0 count -e instructions:u -r 2 --csv -o counts.csv -- ./regions 1000 50
	expect_match 'region =spin, "fast" +100,0[0-9]{2} +0% +100(\.0[0-9])? per iteration' err
	expect_match '^machine,event,scope,name,run,count,iterations$' counts.csv
	expect_match "^\"vpmu:skylake\",\"instructions:u\",region,\"'=spin, \"\"fast\"\"\",2,1000[0-9]{2},1000\$" \
		counts.csv
}

test_cpus_and_processes() {
	compile command/endings
	expect_status 0 count --smp 2 -E -r 2 --warm-up 1 -e instructions:u --json -o counts.json \
		-- sh -c './endings & ./endings more 1; wait' ./endings
	jq -e '.events[0] | .median == ([.cpus[].median] | add) and (.cpus | length) == 2' counts.json
	expect_equal "millions in each process" "8 10" "$(jq '[.events[0].processes[] |
		select(.name | endswith("endings")) | .median / 1e6 | floor] | sort[]' counts.json | xargs)"
}

test_gate() {
	compile command/regions
	count -e instructions:u --json -o base.json -- ./regions 1000 100
	expect_status 0 count --baseline base.json --max-increase 0% -- ./regions 1000 100
	expect_status 0 count --baseline base.json --max-increase 2.1% -- ./regions 1000 102
	expect_status 1 count --baseline base.json --max-increase 1% -- ./regions 1000 102
	expect_match 'region .*\+2\.000%  fail' err
	expect_status 0 count --baseline base.json -- ./regions 1000 102

	# A benchmark that times itself does fewer rounds when it gets slower, and more when faster.
	expect_status 1 count --baseline base.json --max-increase 1% -- ./regions 500 110
	expect_status 0 count --baseline base.json --max-increase 1% -- ./regions 2000 90
}

test_baselines_that_do_not_fit() {
	compile command/endings
	count -e instructions:u --json -o base.json -- ./endings
	expect_status 125 bareprof stat --machine vpmu:zen4 --baseline base.json -- ./endings
	expect_match 'another kind of machine' err
	expect_status 125 count -e branches --baseline base.json -- ./endings
	expect_match 'no counts of branches' err
	head -c 50 base.json >cut.json
	expect_status 125 count --baseline cut.json -- ./endings
	expect_match 'not JSON' err
	(printf '\xef\xbb\xbf' && sed 's/$/\r/' base.json) >windows.json
	expect_status 0 count --baseline windows.json --max-increase 0 -- ./endings
}

test_partial_counts_are_not_saved() {
	compile command/endings
	echo earlier >counts.json
	expect_status 124 count --timeout 1 --json -o counts.json -- ./endings loop
	expect_status 139 count --json -o counts.json -- ./endings crash
	expect_match 'partial' err
	expect_equal "the file" earlier "$(<counts.json)"
}

test_every_run_gets_all_of_a_slow_pipe() {
	(echo 1 && sleep 1.5 && seq 2 1000) |
		expect_status 0 count -e instructions:u -r 2 --json -o counts.json -- wc -l
	expect_equal output 1000 "$(<out)"
	jq -e '.events[0].runs | length == 2 and .[0] == .[1]' counts.json
	mkfifo pipe
	expect_status 0 count -- echo hello <>pipe
	expect_equal output hello "$(<out)"
}

test_an_event_that_cannot_be_counted_is_an_error() {
	expect_status 125 bareprof stat --machine tcg -e instructions -- true
	expect_match 'instructions' err
	expect_no_match '^instructions +0' err
	expect_status 125 count -e cache-misses -- true
	expect_match 'cache-misses: .*the emulated PMU counts only' err
}

run_tests
