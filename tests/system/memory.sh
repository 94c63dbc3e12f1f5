#!/bin/bash
# The memory and sharing reports, on programs whose costly data is known.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# record_data SCENE [OPTION...]
record_data() {
	bareprof record -d --machine vpmu,core=modelled --smp 2 "${@:2}" -- ./data_layout "$1"
	bareprof report --format json >report.json
}

# expect_json FILTER EXPECTED
expect_json() {
	expect_equal "$1" "$2" "$(jq -r "$1" report.json)"
}

test_each_kind_of_memory_is_named() {
	local line name
	LINK=-pie compile data_layout
	line=$(grep -n 'malloc(WORDS' "$ROOT/tests/programs/data_layout.c" | cut -d: -f1)
	record_data places
	expect_json '.memory.rows[0] | "\(.name) \(.size) \(.code[0].function)"' 'big_table 4194304 wander'
	for name in "[allocated in make_index data_layout.c:$line]" '[heap]' '[stack]' '[thread stacks]'; do
		expect_json "any(.memory.rows[]; .name == \"$name\" and any(.code[]; .function == \"wander\"))" true
	done
	expect_json '[.memory.rows[] | select(.name == "[unknown]")] | length' 0

	bareprof report --format perf-data -o perf.data
	HOME=$PWD perf mem report --stdio -n --sort symbol_daddr,dso_daddr >theirs
	expect_equal "perf's samples of big_table" "$(jq '.memory.rows[0].samples' report.json)" \
		"$(awk '/ big_table\+/ { sum += $2 } END { print sum }' theirs)"
	expect_match '\[heap\]' theirs

	rm data_layout
	bareprof report --format memory >out
	expect_match '% .* big_table \(4,096 KiB\)$' out
}

test_false_sharing_is_told_from_true() {
	local fields='[.sharing.lines[0].users[] | "\(.offset) \(.field) \(.cpu)"] | unique | join(", ")'
	compile data_layout
	record_data false
	expect_json '.sharing.lines[0].verdict' false
	expect_json "$fields" '16 statistics.workers[0].hits 0, 32 statistics.workers[1].hits 1'
	bareprof report --format sharing >out
	expect_match 'statistics, line 0x[0-9a-f]+: false sharing' out
	bareprof report --format perf-data -o perf.data
	HOME=$PWD perf c2c report --stdio >theirs
	expect_match "$(jq -r '.sharing.lines[0].address' report.json)" theirs

	record_data true
	expect_json '.sharing.lines[0].verdict' true
	expect_json "$fields" '16 statistics.workers[0].hits 0, 16 statistics.workers[0].hits 1'
	record_data heap -c 150
	expect_json '.sharing.lines[0] | "\(.name) \(.verdict) \([.users[] | select(.samples > 5).field] | unique)"' \
		'[heap] false ["queue->head","queue->tail"]'
	record_data padded
	expect_json 'any(.sharing.lines[]; .name == "statistics")' false
}

test_a_plain_profile_has_no_data() {
	compile data_layout
	bareprof record --machine vpmu -- ./data_layout places
	expect_status 1 bareprof report --format memory
	expect_match 'record -d' err
	bareprof report --format raw >out
	expect_no_match '^(mapping|variables)' out
}

run_tests
