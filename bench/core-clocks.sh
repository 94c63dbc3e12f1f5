#!/bin/bash
# The modelled core's clocks: whether they repeat, what moves them, and what diff can see by them.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=bench/core.bash
source "$ROOT/bench/core.bash"
shopt -s inherit_errexit
unset BAREPROF_CORE
ROUNDS=${ROUNDS:-10}
SEEDS=${SEEDS:-3}

cycles() {
	quietly bareprof stat --machine vpmu -e cycles --json -o counts "$@"
	jq '.events[0].median' counts
}

# spread LABEL [OPERATOR TARGET]: how far the largest number on standard input lies above the smallest.
spread() {
	local percent
	percent=$(sort -n | awk 'NR == 1 { least = $1 } END { printf "%.4f\n", 100 * ($1 - least) / least }')
	figure "$1" "$percent" - "${@:2}"
}

heading "Spread of modelled cycles, in percent" ""
gcc -O2 -static -o own_time "$ROOT/tests/programs/own_time.c"
for cpus in 1 4; do
	for _ in 1 2 3 4 5; do cycles --smp $cpus -- ./own_time order; done |
		spread "five runs of four threads at a lock, --smp $cpus" '<=' 0
done
for name in lua sqlite xz; do
	cp "$BUILD/bench/workloads/$name" .
	for _ in 1 2 3; do cycles -- "./$name" 2; done | spread "$name, three runs" '<=' 0
	for length in 1 17 60 200; do
		folder=$(printf "%0${length}d" 0)
		mkdir -p "$folder" && cp "$name" "$folder"
		cycles -- "$folder/$name" 2
	done | spread "$name, paths of 1 to 200 more characters"
	for length in 1 24 100 700 3000; do
		cycles --env "PADDING=$(printf "%0${length}d" 0)" -- "./$name" 2
	done | spread "$name, environments of 1 to 3,000 more bytes"
done

heading "Four threads: four CPUs as a multiple of one" ""
for cpus in 1 4; do
	bareprof stat --machine vpmu --smp $cpus -e cycles -- ./own_time compute >times.$cpus 2>/dev/null
done
figure "CPU time" "$(awk '/^cpu/ { n[++i] = $2 } END { printf "%.3f", n[2] / n[1] }' times.[14])" - '<=' 1.02
figure "wall time" "$(awk '/^wall/ { n[++i] = $2 } END { printf "%.3f", n[2] / n[1] }' times.[14])" - '<=' 0.26

# The function takes 2% of the time, and then 2.5%. A step is a multiplication and an addition.
heading "diff puts a 0.5% regression first, of $SEEDS tries" ""
for name in lua sqlite xz; do
	gcc -I"$ROOT" -O2 -g -static -o regression "$ROOT/bench/regression.c" \
		"$ROOT/bench/workloads/$name.c" "$BUILD/bench/core/workload.o" -llua5.4 -lsqlite3 -llzma -lm 2>/dev/null
	plain=$(cycles -- ./regression "$ROUNDS" 0)
	steps=$((plain * 1000000 / ($(cycles -- ./regression "$ROUNDS" 1000000) - plain) / 200))
	found=0 alarms=0
	for ((seed = 1; seed <= SEEDS; seed++)); do
		for parts in 4 5; do
			quietly bareprof record --machine vpmu --seed "$seed" -o "$seed.$parts" -- \
				./regression "$ROUNDS" $((parts * steps))
		done
		bareprof diff "$seed.4" "$seed.5" >changes
		if grep -q 'The main change is in regressed ' changes; then found=$((found + 1)); fi
		for ((other = 1; other < seed; other++)); do
			bareprof diff "$other.4" "$seed.4" >changes
			if grep -q 'The main change' changes; then alarms=$((alarms + 1)); fi
		done
	done
	figure "$name, $((plain / 1000000)) million cycles" "$found" - '>=' "$SEEDS"
	figure "  false alarms, of $((SEEDS * (SEEDS - 1) / 2)) pairs of seeds" "$alarms" -
done
