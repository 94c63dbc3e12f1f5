#!/bin/bash
# How often the gate is wrong about unmodified benchmark suites, beside the same suites on the host.
# ROUNDS is the number of comparisons of unchanged code. The figures go to the file FIGURES.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

ROUNDS=${ROUNDS:-100}
FIGURES=${FIGURES:-$BUILD/gate-figures}
HOST_SECONDS=${HOST_SECONDS:-0.02}
PLANTS=(none instructions copying misses)

# on_vpmu RESULTS PLANT PADDING COMMAND...: prints the rows that fail against ./base, if it exists.
on_vpmu() {
	local options=(--vary) status=0
	[[ ! -e base ]] || options=(--baseline base --max-increase 1%)
	rm -f "$1"
	timeout 900 "$BUILD/bareprof" stat --machine vpmu,core=modelled "${options[@]}" --json -o "$1" \
		--env "PLANT=$2" --env "PADDING=$3" -- "${@:4}" >out 2>err || status=$?
	((status <= 1)) || fail "$(<err)"
	jq -r '.comparison[]? | select(.verdict == "fail") | .benchmark // .event' "$1"
}

# The same for five runs on the host. 3.2 is Student's t for four rows and eight degrees of freedom.
on_host() {
	for _ in 1 2 3 4 5; do
		PLANT=$2 PADDING=$3 "${@:4}" 2>/dev/null
	done | awk '$3 == "ns" { print $1, $2 } $4 == "ns/op" { print $1, $3 }' >"$1"
	awk 'function mean(s, k) { return sum[s, k] / 5 }
		function variance(s, k) { return (squares[s, k] - sum[s, k] ^ 2 / 5) / 20 }
		{ side = FNR == NR; names[$1]; sum[side, $1] += $2; squares[side, $1] += $2 ^ 2 }
		END { for (k in names)
			if (mean(0, k) - 1.01 * mean(1, k) > 3.2 * sqrt(variance(0, k) + variance(1, k) + 1e-9))
				print k }' base "$1"
}

# campaign WHERE ARGUMENT...: suite0 is unchanged, and each further one has a plant of PLANTS.
campaign() {
	local wrong=0 found=0 count=$((${#PLANTS[@]} - 1)) start=$SECONDS folder rows round plant
	rm -f base
	"$1" base 0 "" ./suite0 "${@:2}" >/dev/null
	for ((plant = 1; plant <= count; plant++)); do
		rows=$("$1" "plant$plant" $plant "" "./suite$plant" "${@:2}")
		[[ $rows == *$'\n'* || ${rows,,} != *"${PLANTS[plant]}"* ]] || found=$((found + 1))
		echo "$name $1: the plant '${PLANTS[plant]}' fails: ${rows//$'\n'/ }" >>"$FIGURES"
	done
	for ((round = 1; round <= ROUNDS; round++)); do
		folder=$(printf "%0$((round * 7 % 200 + 1))d" $round)
		mkdir -p "$folder" && cp suite0 "$folder"
		rows=$("$1" new 0 "$(printf "%0$((round * 53))d" 0)" "$folder/suite0" "${@:2}")
		[[ -z $rows ]] || echo "$name $1: round $round fails: ${rows//$'\n'/ }" >>"$FIGURES"
		[[ -z $rows ]] || wrong=$((wrong + 1))
		rm -r "$folder"
	done
	echo "$name $1: $wrong of $ROUNDS unchanged fail; $found of $count plants alone;" \
		"$((SECONDS - start)) s" >>"$FIGURES"
	[[ $1 == on_host ]] || expect_equal "false failures, and plants found" "0 $count" "$wrong $found"
}

test_google_benchmark() {
	for plant in 0 1 2 3; do
		COMPILER=g++ LINK='-pie' compile gate/google -lbenchmark -DPLANT=$plant
		mv google suite$plant
	done
	campaign on_host "--benchmark_min_time=$HOST_SECONDS"
	campaign on_vpmu --benchmark_min_time=0.0003 --benchmark_format=json
}

test_go_benchmarks() {
	(cd "$ROOT/tests/programs/gate/go" && go test -c -vet=off -o "$OLDPWD/suite0")
	for plant in 1 2 3; do
		cp suite0 suite$plant
	done
	campaign on_host -test.run=- -test.bench=. "-test.benchtime=${HOST_SECONDS}s"
	campaign on_vpmu -test.run=- -test.bench=. -test.benchtime=2ms
}

# The plant is in the library, where it moves other code too: Decode does a 32nd of its work twice.
test_the_benchmarks_of_a_standard_go_package() {
	local source
	PLANTS=(none decode)
	source=$(go env GOROOT)/src/encoding/hex/hex.go
	sed '/^func Decode(/a if len(src) >= 4096 { Decode(dst, src[:len(src)/32]) }' "$source" >planted.go
	printf '{"Replace": {"%s": "planted.go"}}' "$source" >overlay
	go test -c -vet=off -o suite0 encoding/hex
	go test -c -vet=off -o suite1 -overlay overlay encoding/hex
	campaign on_host -test.run=- -test.bench=/4096 "-test.benchtime=${HOST_SECONDS}s"
	campaign on_vpmu -test.run=- -test.bench=/4096 -test.benchtime=2ms
}

test_marks_from_rust_and_go() {
	rustc -O -o from_rust "$ROOT/examples/marks.rs"
	go build -o from_go "$ROOT/examples/marks.go"
	for program in ./from_rust ./from_go; do
		expect_equal "on Linux" 100 "$($program)"
		expect_status 0 bareprof stat --machine vpmu -e instructions:u --json -o counts -- $program
		jq -e '.events[0].regions[0] | .name == "format" and .iterations == [100] and
			.per_iteration > 100 and .per_iteration < 10000' counts
	done
}

run_tests
