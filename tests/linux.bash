# shellcheck shell=bash
# For tests that take this host's Linux as the reference.

# as_on_linux [OPTION...] -- PROGRAM [ARG...]: the output and status are those of a run on the host.
# That run comes second, because it may change the files. The guest's output is left in ./out.
as_on_linux() {
	local options=() expected=0 observed=0
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	bareprof record --machine "${MACHINE:-tcg}" "${options[@]}" -- "$@" >out 2>err || observed=$?
	timeout -k 5 60 env -i PATH=/usr/local/bin:/usr/bin:/bin HOME=/ "$@" >expected 2>/dev/null ||
		expected=$?
	[[ -s expected ]] || fail "$1 printed nothing on the host, and ended with status $expected"
	diff -a expected out | head -20 || fail "$1: the output differs from Linux's: $(tail -5 err)"
	expect_equal "status of $1" "$expected" "$observed"
	sed '/(1000)/d' err >messages
	expect_no_match 'is not implemented' messages
}

# expect_hot PATTERN: some chain of the last profile ends in a function that matches.
expect_hot() {
	bareprof report --format folded >chains
	expect_match "(^|;)[^;]*($1)[^;]* [0-9]+\$" chains
}

make_data() {
	seq 1 "$1" | awk '{ print $1 * 7919 % 100003 }' >data
}
