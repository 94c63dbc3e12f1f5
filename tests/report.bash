# shellcheck shell=bash
# Shared by the tests of reports and exports.

# record_shapes [OPTION...]: ./shapes and its profile. heavy, light and recurse get 60, 30 and 10%.
record_shapes() {
	[[ -e shapes ]] || compile report/shapes
	bareprof record -e instructions:u -c 5000 "$@" -- ./shapes
}

# plain COMMAND...: runs bareprof, and takes the separators out of the numbers that it prints.
plain() {
	bareprof "$@" | sed -E ':again; s/([0-9]),([0-9]{3})/\1\2/; t again'
}

# column NUMBER FUNCTION [OPTION...]: Self (1), Total (2) or Samples (3) in the default report.
column() {
	plain report "${@:3}" | NAME=$2 awk -v n="$1" '$5 == ENVIRON["NAME"] && $2 ~ /%$/ { print $n + 0 }'
}

total_samples() {
	bareprof report --format folded "$@" | awk '{ sum += $NF } END { print sum }'
}

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}
