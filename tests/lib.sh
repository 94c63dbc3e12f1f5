# shellcheck shell=bash
# Shared by the system tests. A test file sources this, defines test_* functions and ends with
# run_tests. Each function runs under `set -e` in an empty folder of its own.
# Arguments to the test file choose functions by name: tests/system/record.sh test_crash
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
ONLY=("$@")
# The ideal core is faster, and its clocks count instructions exactly. A test of the core model asks
# for it with `--machine vpmu,core=modelled`.
export BAREPROF_CORE=${BAREPROF_CORE-ideal}

# The command under test, with sanitizers and a time-out.
bareprof() {
	timeout -k 5 "${LIMIT:-120}" "$BUILD/bareprof-sanitized" "$@"
}

# compile NAME [FLAG...]: tests/programs/NAME.c becomes ./NAME, static unless LINK says otherwise.
compile() {
	"${COMPILER:-gcc}" -O2 -g -D_GNU_SOURCE "${LINK--static}" -I"$ROOT/include" -o "${1##*/}" \
		"$ROOT/tests/programs/$1".c* "${@:2}"
}

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$SCRATCH/skipped"
	exit 0
}

# expect_equal WHAT EXPECTED OBSERVED
expect_equal() {
	[[ $2 == "$3" ]] || fail "$1: expected '$2', observed '$3'"
}

# expect_between WHAT LOW HIGH OBSERVED
expect_between() {
	local number='-?[0-9]+(\.[0-9]+)?'
	[[ "$2 $3 $4" =~ ^$number\ $number\ $number$ ]] &&
		awk -v low="$2" -v high="$3" -v x="$4" 'BEGIN { exit !(x >= low && x <= high) }' && return
	fail "$1: expected $2 to $3, observed '$4'"
}

# expect_match PATTERN FILE, and its opposite
expect_match() {
	grep -aqE -- "$1" "$2" || fail "no line matches '$1' in $2: $(head -c 2000 "$2")"
}

expect_no_match() {
	local status=0
	grep -aE -m3 -- "$1" "$2" || status=$?
	((status != 0)) || fail "a line matches '$1' in $2"
	((status == 1)) || fail "$2 could not be searched for '$1'"
}

# expect_status STATUS COMMAND...: leaves the command's output in ./out and ./err.
expect_status() {
	local status=0
	"${@:2}" >out 2>err || status=$?
	[[ $status == "$1" ]] || fail "${*:2}: expected status $1, observed $status: $(head -c 2000 err)"
}

run_tests() {
	local name number=0 failed=0 status
	((${#ONLY[@]})) || mapfile -t ONLY < <(compgen -A function test_)
	for name in "${ONLY[@]}"; do
		SCRATCH=$(mktemp -d)
		mkdir "$SCRATCH/work"
		(
			set -eEuo pipefail
			trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
			cd "$SCRATCH/work"
			"$name"
		) >"$SCRATCH/log" 2>&1 </dev/null
		status=$?
		number=$((number + 1))
		if ((status)); then
			echo "not ok $number - $name"
			sed 's/^/# /' "$SCRATCH/log"
			failed=1
		elif [[ -e $SCRATCH/skipped ]]; then
			echo "ok $number - $name # SKIP $(<"$SCRATCH/skipped")"
		else
			echo "ok $number - $name"
		fi
		rm -rf "$SCRATCH"
	done
	return $failed
}
