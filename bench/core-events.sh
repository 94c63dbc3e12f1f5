#!/bin/bash
# The core model's misses beside cachegrind's, and known counts as Linux's perf reads them.
#   MODELS  the models that Linux boots on; set it to nothing to leave Linux out
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=bench/core.bash
. "$ROOT/bench/core.bash"
# shellcheck source=bench/linux.bash
. "$ROOT/bench/linux.bash"
shopt -s inherit_errexit

# near LABEL OURS THEIRS
near() {
	figure "$1" "$2" "$3"
	figure "  difference, %" "$(awk -v a="$2" -v b="$3" \
		'BEGIN { printf "%.1f", 100 * (a > b ? a - b : b - a) / b }')" - '<=' 5
}

# Prints our misses and cachegrind's in ROUNDS of a workload. On Skylake this event counts the lines
# that loads and stores bring in. L1 is 32 KiB in 8 ways.
misses() {
	local program=("$BUILD/bench/workloads/$1" "$2") ours
	ours=$(MACHINE=vpmu:skylake,prefetch=off counts -e L1-dcache-load-misses:u -- "${program[@]}")
	reference "misses.$1.$2" cachegrind --I1=32768,8,64 --D1=32768,8,64 "${program[@]}" |
		awk -v ours="$ours" '{ print ours + 0, $5 + $8 }'
}

# In the first rounds the kernel brings new pages into L1 as it clears them, unseen by cachegrind.
heading "L1 data misses without prefetching" cachegrind
for entry in $REAL_PROGRAMS; do
	name=${entry%:*}
	misses "$name" "${entry#*:}" >whole
	misses "$name" 2 >first
	read -r ours theirs <whole
	read -r our_first their_first <first
	near "$name" "$ours" "$theirs"
	near "$name, less its first two rounds" $((ours - our_first)) $((theirs - their_first))
done

# perf_count FILE: a count of a whole run, less that of a run that only prepares.
perf_count() {
	awk -F, '/^[0-9]/ { count = $1 - count } END { print count + 0 }' "$1"
}

# Each of 4,000,000 loads walks a ring that is six times the size of L1. Of 2,000,000 calls to one
# of four random targets, no predictor can foresee more than a quarter.
for model in ${MODELS-skylake zen2}; do
	linux_pack <<-END
		for argument in prepare ''; do
			perf stat -x, -e L1-dcache-load-misses:u /cache-l2.b \$argument 2>>misses >/dev/null
			perf stat -x, -e branch-misses:u /branch-indirect.b \$argument 2>>mispredicts >/dev/null
		done
	END
	cp "$BUILD"/bench/core/*/{cache-l2,branch-indirect}.b .
	printf '%s\n' ./*.b | cpio --quiet -o -H newc >>initrd
	linux_boot_counted -plugin "$BUILD/vpmu/plugin.so,model=$model,core=modelled"
	heading "Linux's perf on $model" known
	near "L1 data misses" "$(perf_count misses)" 4000000
	near "mispredicted branches" "$(perf_count mispredicts)" 1500000
done
