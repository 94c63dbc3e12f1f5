# shellcheck shell=bash
# Shared by the tests of reports and exports.

# record_shapes [OPTION...]: ./shapes and its profile. heavy, light and recurse get 60, 30 and 10%.
record_shapes() {
	[[ -e shapes ]] || compile report/shapes
	bareprof record -e instructions:u -c 5000 "$@" -- ./shapes
}

# column NUMBER FUNCTION [OPTION...]: Self (1), Total (2) or Samples (3) in the default report.
column() {
	bareprof report "${@:3}" | NAME=$2 awk -v n="$1" '$5 == ENVIRON["NAME"] && $2 ~ /%$/ { print $n + 0 }'
}

total_samples() {
	bareprof report --format folded "$@" | awk '{ sum += $NF } END { print sum }'
}

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# render PAGE: prints the page's elements once its scripts have run.
render() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --user-data-dir="$PWD/browser")
	((EUID)) || options+=(--no-sandbox)
	timeout 120 chromium "${options[@]}" --dump-dom "file://$PWD/$1" 2>/dev/null
}
