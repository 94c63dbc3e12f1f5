# shellcheck shell=bash
# Shared by the benchmarks. Each bench/NAME.sh sources this, runs in an empty folder of its own,
# measures both sides in the same run, and prints each figure with `ratio` or `figure`.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
PATH=$BUILD:$PATH
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
cd "$WORK"

# heading TEXT
heading() {
	printf '\n%-52s %11s %11s %9s  %s\n' "$1" bareprof "${2:-perf}" ratio target
}

# ratio LABEL OURS THEIRS [N]: less is better, and the target is at most 1/N of theirs.
ratio() {
	awk -v label="$1" -v ours="$2" -v theirs="$3" -v n="${4:-}" 'BEGIN {
		share = ours > theirs ? sprintf("%.2fx", ours / theirs) : ours > 0 ? sprintf("1/%.1f", theirs / ours) : 0
		verdict = n == "" ? "" : sprintf("<= 1/%s %s", n, ours != "" && ours * n <= theirs ? "met" : "MISSED")
		printf "  %-50s %11s %11s %9s  %s\n", label, ours, theirs, share, verdict
	}'
}

# figure LABEL OURS THEIRS [OPERATOR TARGET]: OPERATOR is <= or >=. THEIRS may be -.
figure() {
	awk -v label="$1" -v ours="$2" -v theirs="$3" -v operator="${4:-}" -v target="${5:-}" 'BEGIN {
		met = ours != "" && (operator == ">=" ? ours + 0 >= target + 0 : ours + 0 <= target + 0)
		share = theirs + 0 > 0 && (theirs >= 1 || ours < 100 * theirs) ? sprintf("%.2fx", ours / theirs) : ""
		verdict = operator == "" ? "" : operator " " target (met ? " met" : " MISSED")
		printf "  %-50s %11s %11s %9s  %s\n", label, ours, theirs, share, verdict
	}'
}

# seconds COMMAND...: the least wall time of RUNS runs (3 by default). The output is dropped.
seconds() {
	local run start
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		start=$EPOCHREALTIME
		"$@" >/dev/null 2>"$WORK/errors" || { cat "$WORK/errors" >&2 && exit 1; }
		echo "$start $EPOCHREALTIME"
	done | awk 'NR == 1 || $2 - $1 < least { least = $2 - $1 } END { printf "%.3f\n", least }'
}

# cpu_seconds RUNS COMMAND...: the least user plus system time, children included.
cpu_seconds() {
	local run TIMEFORMAT='%U %S'
	for ((run = 0; run < $1; run++)); do
		{ time "${@:2}" >/dev/null 2>errors; } 2>&1 || { cat errors >&2 && exit 1; }
	done | awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { printf "%.3f\n", least }'
}
