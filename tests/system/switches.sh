#!/bin/bash
# Call chains of programs that change stacks. The Go tests use the `go` that is first in PATH.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracle/oracle.bash
. "$ROOT/tests/oracle/oracle.bash"

RECORD=(bareprof record --machine vpmu -e instructions:u -c 997 --)

# chain_ends FILTER: applies a jq filter to the counts of the ways in which chains ended.
chain_ends() {
	bareprof report --format json | jq "first(.. | .chain_ends? // empty) | $1"
}

# count_samples PATTERN: prints how many samples in ./stacks have a chain that matches.
count_samples() {
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }' stacks
}

# expect_callers PATTERN LEAST CALLERS: at least LEAST samples match, and all start with CALLERS.
expect_callers() {
	local all
	all=$(count_samples "$1")
	expect_between "samples in $1" "$2" 100000 "$all"
	expect_equal "samples in $1 under $3" "$all" "$(count_samples "^$3.*$1")"
}

# record_go PROGRAM [FLAG]...: leaves ./stacks, without the package name `runtime` in it.
record_go() {
	command -v go >/dev/null || skip 'go is not installed'
	go build "${@:2}" -o program "$ROOT/tests/programs/$1.go"
	expect_status 0 "${RECORD[@]}" ./program
	bareprof report --format folded | sed -E 's/\.abi0//g; s/(^|;)runtime\./\1/g' >stacks
}

check_system_stack() {
	local main='goexit;main;main.main;'
	expect_between 'allocations under their caller' 500 2000 \
		"$(count_samples "^${main}main.allocate;.*allocLarge;.*systemstack;")"
	expect_callers 'systemstack;.*allocSpan' 500 '(goexit|rt0_go)'
	expect_callers 'main.descend;morestack;newstack' 2000 'goexit;[^;]*;main.growStack'
	expect_callers 'morestack;newstack;copystack' 2000 goexit
	expect_callers 'main.yield;(Gosched;)?mcall;' 40 "$main"
	expect_callers 'time.Now;.*__vdso' 50 "${main}main.readClock"
	expect_between 'signal handlers under their caller' 50 1000 \
		"$(count_samples "^${main}main.takeSignals;.*sigtrampgo")"

	# The scheduler must not be charged to the goroutine that it is about to run.
	expect_callers 'schedule;execute' 20 '(mcall|morestack|mstart)'
	expect_equal 'chains with a false root' "$(chain_ends 'add - .complete')" \
		$(($(count_samples .) - $(count_samples '^(goexit|mcall|morestack|mstart|rt0_go|_start|clone)[; ]')))
	expect_between 'complete chains in 1000' 990 1000 "$(chain_ends '1000 * .complete / add')"
}

test_go_system_stack() {
	record_go system_stack
	check_system_stack
}

test_go_without_debugging_information() {
	record_go system_stack -ldflags=-w
	check_system_stack
}

test_go_and_c_call_each_other() {
	local caller='goexit;main;main.main;main.callC;'
	CGO_ENABLED=1 CC=gcc record_go callback
	expect_callers count_in_c 300 "$caller"
	expect_callers countInGo 300 "$caller"
}

test_swapcontext_and_longjmp_are_true_or_flagged() {
	compile switches
	expect_status 0 watched context="$(address_of switches __start_context)" "${RECORD[@]}" ./switches
	samples_of bareprof.pmclog >samples
	expect_true_chains switches '_*(swapcontext|longjmp|longjmp_cancel)'
	expect_equal 'wrong chains that name a caller' 0 "$(awk '$1 == "seen" && NF > 3' wrong | wc -l)"
	expect_equal 'flagged chains' "$(grep -c ^seen wrong)" "$(chain_ends .bad_rule)"
	expect_between 'flagged chains in 100' 5 25 "$(chain_ends '100 * .bad_rule / add')"
}

test_setcontext_is_true_or_flagged() {
	compile switches
	expect_status 0 "${RECORD[@]}" ./switches setcontext
	bareprof report --format folded >stacks
	local flagged
	flagged=$(chain_ends .bad_rule)
	expect_between 'true chains' 20 100 "$(count_samples ';main;go_back;leave[^;]*;_*setcontext ')"
	expect_equal 'chains without the true caller' "$flagged" \
		$(($(count_samples 'setcontext ') - $(count_samples ';leave[^;]*;_*setcontext ')))
}

run_tests
