#!/bin/bash
# Encoding after the program's end, or on a spare CPU: the log is whole and in order either way.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# sample COMMAND OPTION...: leaves the log's text in ./log. Each sample has about 1,650 bytes.
sample() {
	expect_status 0 bareprof "$1" -o bareprof.pmclog --machine "vpmu:skylake,core=${CORE:-ideal}" \
		-e instructions:u -c "${PERIOD:-1000}" "${@:2}"
	bareprof report --format raw >log
}

# No sample is lost, and each lies between the start and the exit of its process.
expect_whole_and_in_order() {
	expect_match "^trailer .* taken=$(grep -c ^callchain log) .* lost=[0,]+$" log
	expect_equal "samples outside their process's life" 0 "$(awk -F '[ =]+' '
		$1 == "create" { alive[$5] = 1 } $1 == "fork" { alive[$7] = 1 } $1 == "exit" { alive[$5] = 0 }
		$1 == "callchain" && !alive[$7] { wrong++ } END { print wrong + 0 }' log)"
}

# The ticks that pass between two samples of one child, on average. The parent is process 100.
mean_interval() {
	awk -F '[ =]+' '$1 == "callchain" { if (last[$7] && $7 != 100) { sum += $3 - last[$7]; count++ } last[$7] = $3 }
		END { printf "%.0f\n", sum / count }' log
}

test_record_leaves_encoding_to_the_end_and_top_does_not() {
	local live
	compile postponed
	sample top -- ./postponed 2
	live=$(mean_interval)
	sample record -- ./postponed 2
	expect_whole_and_in_order
	expect_between "instructions saved on each sample" 500 10000 $((live - $(mean_interval)))
}

# On the modelled core each CPU has its own time. One child at a time leaves the third CPU idle.
test_a_spare_cpu_encodes_for_top() {
	local alone CORE=modelled PERIOD=5000
	compile postponed
	sample top -- ./postponed 10
	alone=$(mean_interval)
	sample top --smp 3 -- ./postponed 10
	expect_whole_and_in_order
	expect_between "cycles saved on each sample" 200 10000 $((alone - $(mean_interval)))
}

# With this memory a ring has 2 MiB or less, and the samples need more than four.
test_full_rings_lose_nothing() {
	compile postponed
	for cpus in 1 2 3; do
		sample record --memory 64M --smp $cpus -- ./postponed 15
		expect_between samples 2600 10000 "$(grep -c ^callchain log)"
		expect_whole_and_in_order
	done
}

# The samples of a software event wait in the backlog, which they fill many times.
test_a_full_backlog_loses_nothing() {
	compile postponed
	expect_status 0 bareprof record --machine tcg --memory 64M -e page-faults -c 1 -- ./postponed 300
	bareprof report --format raw >log
	expect_between "words of frames" 65536 10000000 "$(grep ^callchain log | wc -w)"
	expect_whole_and_in_order
}

test_a_panic_sends_the_samples_that_waited() {
	compile postponed -nostdlib -no-pie -e spin_and_panic \
		-DPANIC="0x$(nm "$BUILD/kernel.elf" | awk '$3 == "panic" { print $1 }')"
	expect_status 125 bareprof record --machine vpmu:skylake,core=ideal -e instructions -c 10000 \
		--ring0 --hold -- ./postponed
	expect_match 'panic.*on purpose' err
	expect_between samples 95 105 "$(bareprof report --format raw | grep -c ^callchain)"
}

# A second counter says how many samples there must be.
ENDINGS=(record --machine 'vpmu:skylake,core=ideal' -e instructions:u -c 100000 -p instructions:u --memory 64M)

expect_all_that_waited() {
	local due
	bareprof report --format raw >log
	due=$(awk -F '[ =]+' '$1 == "count" && $9 == -1 { printf "%.0f", $13 / 100000 }' log)
	expect_between "$1: samples" $((due * 9 / 10)) $((due * 11 / 10 + 1)) "$(grep -c ^callchain log)"
	expect_between "$1: periods" "${2:-100}" 1000000 "$due"
	expect_whole_and_in_order
}

test_a_program_that_fails_leaves_the_samples_that_waited() {
	local row
	compile endings
	for row in crash:132 deadlock:125 memory:137; do
		expect_status "${row#*:}" bareprof "${ENDINGS[@]}" --smp 2 -- ./endings "${row%:*}"
		expect_all_that_waited "$row"
	done
}

test_a_run_that_is_stopped_leaves_the_samples_that_waited() {
	local recorder
	compile endings
	expect_status 124 bareprof "${ENDINGS[@]}" --timeout 2 -- ./endings spin
	expect_all_that_waited time-out 1
	{ bareprof "${ENDINGS[@]}" -- ./endings print 2>err || true; } | head -1 >out
	expect_all_that_waited 'closed output'
	mkfifo printed
	timeout -k 5 120 "$BUILD/bareprof-sanitized" "${ENDINGS[@]}" -- ./endings spin >printed 2>err &
	recorder=$!
	{ read -r && kill -TERM $recorder && cat; } <printed
	expect_status 143 wait $recorder
	expect_all_that_waited SIGTERM
}

run_tests
