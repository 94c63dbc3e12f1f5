#!/bin/bash
# The modelled core, on programs whose misses and mispredicts are known.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# count MODEL EVENTS CASE [OPTION...]: prints the totals, a line for each event.
count() {
	bareprof stat -r 1 --csv -o counts.csv --machine "vpmu:$1,core=modelled" -e "$2" --start-paused \
		"${@:4}" -- ./causes "$3" >/dev/null
	sed 's/^"[^"]*"//' counts.csv | awk -F, '$3 == "total" { print $6 }'
}

# expect_blamed FUNCTION EVENT PERIOD CASE PERCENT
expect_blamed() {
	bareprof record --machine vpmu:skylake,core=modelled -e "$2:u" -c "$3" --start-paused -o profile \
		-- ./causes "$4"
	bareprof report profile >out
	expect_between "$2 in $1" "$5" 100 "$(awk -v name="$1" '$NF == name { print $1 + 0 }' out)"
}

test_known_misses_and_mispredicts_are_counted_on_both_vendors() {
	compile causes
	for model in skylake zen4; do
		mapfile -t counts < <(count $model L1-dcache-load-misses:u,L1-dcache-loads:u random)
		expect_between "$model's misses" 49500 50100 "${counts[0]}"
		expect_between "$model's loads" 50000 50200 "${counts[1]}"
		expect_between "$model's mispredicts" 24000 26000 "$(count $model branch-misses:u branch)"
	done
}

test_a_stream_is_fast_only_with_the_prefetcher() {
	compile causes
	expect_between "with it" 245000 300000 "$(count skylake cycles:u stream)"
	expect_between "without it" 2000000 2300000 "$(count skylake,prefetch=off cycles:u stream)"
}

test_a_prefetch_instruction_hides_a_miss() {
	compile causes
	expect_between "cycles with it, %" 20 60 \
		$((100 * $(count skylake cycles:u prefetch) / $(count skylake cycles:u visit)))
}

test_samples_point_at_the_instruction_to_blame() {
	compile causes
	expect_blamed the_load L1-dcache-load-misses 503 random 98
	expect_blamed the_load cycles 20011 random 95
	expect_blamed the_division cycles 20011 divide 85
	expect_blamed the_branch branch-misses 251 branch 98
	expect_blamed the_call branch-misses 251 call 98
}

# branch_report MODEL CASE FORMAT
branch_report() {
	bareprof record --machine "vpmu:$1,core=modelled" -b -e instructions:u -c 3001 --start-paused \
		-o profile -- ./causes "$2"
	bareprof report profile --format "$3" >out
}

test_branch_records_have_mispredicts_and_cycles() {
	compile causes
	for model in skylake zen4; do
		branch_report $model branch branches
		expect_between "$model's random branch, %" 40 60 "$(awk '$4 == "the_branch" { print $3 + 0 }' out)"
		expect_between "$model's call, %" 0 1 "$(awk '$5 == "choose" { print $3 + 0 }' out)"
	done
	branch_report skylake visit blocks
	expect_between "a lock on a line in L3" 45 80 "$(awk '$1 + 0 > 30 && $3 > most { most = $3 } END { print most }' out)"
}

test_the_c_library_finds_the_modelled_caches() {
	for row in 'skylake 32 32 256 8192' 'k10 64 64 512 6144' 'zen5 32 48 1024 32768'; do
		bareprof stat -r 1 -e instructions --machine "vpmu:${row%% *},core=modelled" -- getconf -a >out
		expect_equal "KiB" "${row#* }" "$(awk '/^LEVEL[123].*SIZE/ && !/LINE/ { print $2 / 1024 }' out | xargs)"
	done
}

test_top_down_shares_add_up_and_name_the_cause() {
	compile causes
	local events=slots:u,topdown-retiring:u,topdown-bad-spec:u,topdown-fe-bound:u,topdown-be-bound:u
	mapfile -t slots < <(count skylake $events branch)
	expect_between "bad speculation, %" 60 90 $((100 * slots[2] / slots[0]))
	mapfile -t slots < <(count zen4 $events random)
	expect_between "back end, %" 95 100 $((100 * slots[4] / slots[0]))
	expect_between "sum, %" 99 100 $((100 * (slots[1] + slots[2] + slots[3] + slots[4]) / slots[0]))
}

test_instructions_are_those_of_the_ideal_core() {
	compile causes
	bareprof stat -r 1 --machine vpmu:skylake,core=ideal -e instructions:u --start-paused -- ./causes call >out 2>&1
	expect_equal instructions "$(awk '$1 == "instructions:u" { gsub(",", ""); print $2 }' out)" \
		"$(count skylake instructions:u call)"
}

test_string_instructions_give_the_results_of_plain_loops() {
	compile rep
	expect_equal "on the host" "400 of 400 right" "$(./rep)"
	expect_equal "on the model" "400 of 400 right" \
		"$(bareprof record --machine vpmu:skylake,core=modelled -o profile -- ./rep)"
}

test_rdpmc_takes_its_cycles() {
	compile microcode -static -no-pie -nostdlib -e start
	expect_status 25 bareprof stat -r 1 -e cycles --ring0 --machine vpmu:skylake,core=modelled -- ./microcode
}

test_false_sharing_costs_cycles_that_repeat() {
	compile causes
	local shared apart
	shared=$(count skylake cycles:u shared --smp 2)
	apart=$(count skylake cycles:u apart --smp 2)
	expect_between "cycles of a shared line, %" 200 800 $((100 * shared / apart))
	expect_equal "a second run" "$shared" "$(count skylake cycles:u shared --smp 2)"
}

run_tests "$@"
