#!/bin/bash
# Functions that share a name stay apart, and coverage that was cut short says so.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/report.bash
source "$ROOT/tests/report.bash"

SOURCES=$ROOT/tests/programs/report

# The functions of namesakes.cc, and their work in units of 10,000 instructions.
declare -A WORK=(['work(int)']=70 ['work(bool)']=30 ['local [namesakes.cc]']=20
	['local [namesakes_other.cc]']=10 ['local [libother.so]']=40)

# build_namesakes BOOL_WORK [FLAG...]
build_namesakes() {
	gcc -O2 -g -shared -fPIC -DENTRY=in_library -DWORK=40 -o libother.so "$SOURCES/namesakes_other.cc"
	gcc -O2 -g -DENTRY=in_other_file -DWORK=10 -DBOOL_WORK="$1" "${@:2}" -o namesakes \
		"$SOURCES"/namesakes{,_other}.cc -L. -lother -Wl,-rpath,"$PWD"
}

record_namesakes() {
	bareprof record -e instructions:u -c 10000 "$@" -- ./namesakes
}

# expect_work WHAT NAME UNITS: standard input has lines of a name, a tab and its samples.
# Periods vary at random, so samples are only close to units.
expect_work() {
	expect_between "$1: $2" $(($3 - 4)) $(($3 + 4)) "$(awk -F'\t' -v name="$2" '$1 == name { print $2 }')"
}

test_namesakes_stay_apart_in_every_format() {
	local name format
	build_namesakes 30
	record_namesakes
	for format in pprof callgrind perf-script; do
		bareprof report -f $format | gzip -dcf >$format.out
		for name in 'work(int)' 'work(bool)' 'local() [namesakes.cc]' 'local() [namesakes_other.cc]' 'local() [libother.so]'; do
			grep -aqF "$name" $format.out || fail "$format lacks $name"
		done
	done
	rm namesakes libother.so # the profile alone must tell them apart
	bareprof report -f folded --invert | sed -E 's/;.* ([0-9]+)$/\t\1/' >folded.out
	bareprof report -f svg | sed -nE 's/.*<title>(.*) \(([0-9]+) samples.*/\1\t\2/p' >svg.out
	bareprof report -f json | jq -r '.events[0].functions[] | [.name, .self.samples] | @tsv' >json.out
	bareprof report -f callgraph | sed -nE 's/^[ 0-9.%]*% +([0-9]+) +(.*)/\2\t\1/p' >callgraph.out
	bareprof report | sed -nE 's/^[ 0-9.%]*% +([0-9]+) +[^ ]+ +(.*)/\2\t\1/p' >top.out
	bareprof report -f html >page
	for name in "${!WORK[@]}"; do
		for format in folded svg json callgraph top; do
			expect_work $format "$name" "${WORK[$name]}" <$format.out
		done
		grep -qF "\"$name\"" page || fail "the page lacks $name"
	done
}

test_namesakes_without_a_source_file_are_numbered() {
	build_namesakes 30
	strip --strip-debug namesakes
	record_namesakes
	bareprof report -f json | jq -r '.events[0].functions[] | [.name, .self.samples] | @tsv' >json.out
	expect_work json 'local #1' 20 <json.out
	expect_work json 'local #2' 10 <json.out
	expect_status 0 bareprof annotate --function 'local #2'
	expect_equal functions 'local #2' "$(sed -n 's/ in .*: self .*//p' out)"
}

test_diff_pairs_namesakes_across_a_rebuild() {
	local name
	build_namesakes 30
	record_namesakes -o old
	build_namesakes 90 -falign-functions=256
	record_namesakes -o new
	plain diff --percent-limit 0 old new >table
	sed -nE 's/^ *([0-9]+)0000 +([0-9]+)0000 .*% +[a-z]+ +(.*)/\3\t\1\t\2/p' table >rows
	for name in "${!WORK[@]}"; do
		expect_work old "$name" "${WORK[$name]}" <rows
		[[ $name == 'work(bool)' ]] || cut -f1,3 rows | expect_work new "$name" "${WORK[$name]}"
	done
	cut -f1,3 rows | expect_work new 'work(bool)' 90
}

# expect_annotated NAME FUNCTION...
expect_annotated() {
	expect_status 0 bareprof annotate --function "$1"
	expect_equal "functions for $1" "$(printf '%s\n' "${@:2}" | sort)" \
		"$(sed -nE 's/^([^ ].*) in \/[^ ]*(: self .*)?$/\1/p' out | sort)"
}

test_annotate_takes_every_printed_name() {
	local name
	build_namesakes 30
	record_namesakes
	for name in "${!WORK[@]}"; do
		expect_annotated "$name" "$name"
	done
	expect_annotated work 'work(int)' 'work(bool)'
	expect_annotated 'local() [namesakes.cc]' 'local [namesakes.cc]'
	expect_annotated match match.part.0
	expect_annotated 'work(int)+0x8' 'work(int)'
	expect_annotated "$(bareprof report --lines | grep -o 'work(bool) .*')" 'work(bool)'
	expect_annotated "$(bareprof report --inline -f folded | sed -nE 's/.*work\(int\);(.*) [0-9]+$/\1/p')" \
		"${!WORK[@]}" match.part.0
	expect_status 1 bareprof annotate --function 'local [elsewhere.cc]'
	expect_status 1 bareprof annotate --function 'work(long)'
}

test_coverage_keeps_namesakes_apart() {
	build_namesakes 1
	bareprof cover --range '_Z4workb' --range 'namesakes:local' --range match -- ./namesakes
	bareprof report >table
	expect_match '^ +200,00[0-9] .*  local \[namesakes\.cc\]$' table
	expect_match '^ +100,00[0-9] .*  local \[namesakes_other\.cc\]$' table
	expect_annotated 'local [namesakes_other.cc]' 'local [namesakes_other.cc]'
	expect_annotated match match.part.0
}

test_coverage_that_was_cut_short_says_so() {
	local format
	printf '%s\n' '#include <signal.h>' 'int main(int count, char **words) { return count > 1 ? raise(SIGKILL) : 3; }' >ends.c
	gcc -g -static -o ends ends.c
	expect_status 3 bareprof cover --trace --range main -o whole -- ./ends
	expect_status 137 bareprof cover --trace --range main -o killed -- ./ends early
	for format in top coverage lcov edges trace umka; do
		expect_status 0 bareprof report -f $format killed
		expect_match 'cut short: signal 9' err
		mv out $format
		expect_status 0 bareprof report -f $format whole
		expect_no_match 'cut short|Incomplete' <(cat out err)
	done
	expect_match '^Incomplete +the run was cut short' coverage
	expect_match '^# Incomplete: the run was cut short' lcov
	genhtml -q -o pages lcov
	bareprof annotate killed >listing
	expect_match '^Incomplete' listing
}

run_tests
