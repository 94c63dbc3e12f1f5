# shellcheck shell=bash
# Shared by the tests of the PMU drivers, which run pmc/known.c and know its counts.

# shellcheck disable=SC2034 # the tests use it
MODELS=(p4 core2 nehalem haswell skylake alderlake lunarlake k10 zen2 zen4 zen5 kvm-intel kvm-amd)
ROUNDS=200000
INSTRUCTIONS=$((26 * ROUNDS + 4))

compile_known() {
	compile pmc/known -nostdlib -DROUNDS=$ROUNDS
}

# samples [PATTERN [OPTION...]]: those of bareprof.pmclog whose chain matches.
samples() {
	bareprof report --format folded "${@:2}" | awk -v pattern="${1:-.}" '$1 ~ pattern { n += $NF } END { print n + 0 }'
}

# expect_profile WHAT PERIOD PERCENT [OPTION...]: the total is within PERCENT, and the shares are right.
expect_profile() {
	local all expected=$((INSTRUCTIONS / $2))
	all=$(samples . "${@:4}")
	expect_between "$1: samples" $((expected * (100 - $3) / 100)) $((expected * (100 + $3) / 100)) "$all"
	expect_between "$1: percent in heavy" 69 77 $((100 * $(samples 'heavy$' "${@:4}") / all))
	bareprof report --format raw >records
	expect_match '^trailer .* unclaimed_nmis=0 ' records
}

# Puts a QEMU with more options first on PATH.
add_qemu_options() {
	mkdir -p bin
	printf '#!/bin/sh\nexec %s "$@" %s\n' "${QEMU:=$(command -v qemu-system-x86_64)}" "$*" >bin/qemu-system-x86_64
	chmod +x bin/qemu-system-x86_64
	PATH=$PWD/bin:$PATH
}
