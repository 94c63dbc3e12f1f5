#!/bin/bash
# The checks that other tests share. Each must pass on right input, and fail on input that is
# slightly wrong, grossly wrong or absent.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracle/oracle.bash
. "$ROOT/tests/oracle/oracle.bash"
# shellcheck source=tests/linux.bash
. "$ROOT/tests/linux.bash"
# shellcheck source=tests/races.bash
. "$ROOT/tests/races.bash"

# refused CHECK...: the check fails. It runs as a job, because a condition would turn `set -e` off.
refused() {
	("$@") >/dev/null 2>&1 &
	if wait $!; then
		fail "this check passed on wrong input: $*"
	fi
}

test_equal() {
	expect_equal text 'a*' 'a*'
	refused expect_equal text 'a*' 'a* '
	refused expect_equal pattern abc 'a*'
	refused expect_equal nothing 0 ''
}

test_between() {
	local observed
	for observed in 9 10 99.5 100; do
		expect_between number 9 100 "$observed"
	done
	for observed in 8.99 100.01 -50 90000000000 '' . 1.2.3 50x nan $'50\n50'; do
		refused expect_between number 9 100 "$observed"
	done
	refused expect_between 'no lower bound' '' 100 10
	refused expect_between 'no upper bound' 9 '' 10
}

test_match_and_no_match() {
	seq 200000 >numbers
	: >empty
	expect_match '^200000$' numbers
	refused expect_match '^200001$' numbers
	refused expect_match '' empty
	refused expect_match . missing
	expect_no_match '^200001$' numbers
	refused expect_no_match '^200000$' numbers
	refused expect_no_match . numbers
	refused expect_no_match x missing
	refused expect_no_match '(' numbers
}

test_status() {
	expect_status 3 sh -c 'exit 3'
	refused expect_status 3 sh -c 'exit 4'
	refused expect_status 3 true
	refused expect_status 0 ./missing
}

# chains_with WRONG: 6,000 samples in main, of which the first WRONG have a false caller.
chains_with() {
	local leaf
	leaf=$(address_of known_shares main | sed 's/^0*//')
	seq 6000 | sed "s/.*/chain $leaf 401000 402000/" >oracle
	awk -v wrong="$1" 'NR <= wrong { $3 = 401001 } 1' oracle >samples
}

test_true_chains() {
	local wrong
	compile known_shares
	chains_with 0
	expect_true_chains known_shares
	for wrong in 1 2000 5000 6000; do
		chains_with $wrong
		refused expect_true_chains known_shares
		refused expect_true_chains known_shares mai
	done
	chains_with 2000
	expect_true_chains known_shares main
	: >samples
	refused expect_true_chains known_shares
}

# The checks below run the command, so a stand-in answers for it: a report is ./report, and a run
# prints ./stdout and ./stderr and ends with STATUS.
bareprof() {
	if [[ $1 == report ]]; then
		cat report
	else
		cat stdout && cat stderr >&2 && return "${STATUS:-0}"
	fi
}

test_as_on_linux() {
	: >stderr
	seq 100000 >stdout
	as_on_linux -- seq 100000
	STATUS=1 refused as_on_linux -- seq 100000
	refused as_on_linux -- seq 100001
	refused as_on_linux -- seq 100000 -1 1
	echo 'system call 275 is not implemented' >stderr
	refused as_on_linux -- seq 100000
	seq -f 'system call %g is not implemented' 100000 >stderr
	refused as_on_linux -- seq 100000
	: >stdout
	: >stderr
	refused as_on_linux -- true
}

test_hot() {
	echo 'main;outer;inner 7' >report
	expect_hot inner
	refused expect_hot outer
	: >report
	refused expect_hot inner
}

# race_with SAMPLES TAKEN LOST [RECORD]: a report that starts with the record.
race_with() {
	{
		echo "${4:-}"
		seq -f 'callchain time=%g cpu=0 pid=2' "$1"
		echo "trailer time=0 end=0 status=0 taken=$2 lost=$3"
	} >report
	race vpmu 1
}

test_race() {
	echo finished >stdout
	: >stderr
	race_with 4000 4003 1,2,0
	refused race_with 4000 4004 1,2,0
	refused race_with 0 4000 0,0,0
	refused race_with 100 100 0,0,0
	refused race_with 4000 4000 0,0,0 'exit time=0 pid=2'
}

test_a_skipped_test_fails_in_ci_unless_it_is_listed() {
	printf '#!/bin/sh\necho "ok 1 - works"\necho "ok 2 - %s # SKIP no reason"\n' test_full_disk >listed
	printf '#!/bin/sh\necho "ok 1 - works"\necho "ok 2 - %s # SKIP no reason"\n' test_other >unlisted
	chmod +x listed unlisted
	CI=true expect_status 0 "$ROOT/tests/run" ./listed
	expect_match '^1 passed, 0 failed, 1 skipped$' out
	CI=true expect_status 1 "$ROOT/tests/run" ./unlisted
	expect_match '^1 passed, 1 failed, 0 skipped$' out
	CI='' expect_status 0 "$ROOT/tests/run" ./unlisted
}

test_the_runner_fails_a_file_that_fails_or_ends_early() {
	printf '#!/bin/sh\necho "ok 1 - works"\necho "not ok 2 - breaks"\n' >fails
	printf '#!/bin/sh\necho "ok 1 - works"\nexit 1\n' >ends
	printf '#!/bin/sh\n' >silent
	chmod +x fails ends silent
	for file in fails ends silent; do
		expect_status 1 "$ROOT/tests/run" ./$file
		expect_match ' 1 failed, ' out
	done
}

run_tests
