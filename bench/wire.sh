#!/bin/bash
# The serial stream: its bytes and instructions for each sample, and the speed of decoding it.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
export BAREPROF_CORE=ideal # its clock counts instructions, as Linux's does here
# shellcheck source=bench/linux.bash
. "$ROOT/bench/linux.bash"
WORKLOADS='lua sqlite png-fp regex-fp'
ROUNDS=${ROUNDS:-40}
PERIOD=50000
RUNS=9

quotient() {
	awk -v a="$1" -v b="$2" -v places="${3:-2}" 'BEGIN { printf "%.*f\n", places, a / b }'
}

samples() {
	bareprof report "$1" --format raw | grep -c '^callchain'
}

# each FILE: its bytes for each of $count samples.
each() {
	quotient "$(wc -c <"$1")" "$count"
}

# encoder_instructions SCRIPT
encoder_instructions() {
	valgrind --tool=callgrind --callgrind-out-file=/dev/null --toggle-collect='wire_*' \
		"$BUILD/wire/send" <"$1" 2>&1 >/dev/null | awk '/Collected/ { print $4 }'
}

# recorded NAME TARGET: a stream of samples with real timing.
recorded() {
	{ echo sampling && xz -dc "$SHARED/data/samples/$1.txt.xz" && echo end 0 0; } >script
	"$BUILD/wire/send" <script >capture
	bareprof decode capture -o profile
	count=$(samples profile)
	xz -9 -c profile >profile.xz
	figure "$1: bytes a sample" "$(each capture)" - '<=' "$2"
	ratio "$1: the same, beside xz -9" "$(each capture)" "$(each profile.xz)" 1
	figure "$1: instructions to encode a sample" \
		"$(quotient "$(encoder_instructions script)" "$count" 0)" - '<=' 700
	ratio "$1: seconds to decode, beside xz -d" "$(seconds bareprof decode capture -o -)" \
		"$(seconds xz -dc profile.xz)" 2
}

output() {
	echo bulk 10000000 >script
	"$BUILD/wire/send" <script >capture
	figure "output: bytes a byte" "$(quotient "$(wc -c <capture)" 10000000)" -
	figure "output: instructions a byte" "$(quotient "$(encoder_instructions script)" 10000000 1)" -
	printf 'out %09d\n' {1..20000} >script
	"$BUILD/wire/send" <script >capture
	figure "a flushed write of 10 bytes: bytes" "$(quotient "$(wc -c <capture)" 20000 0)" -
	figure "a flushed write of 10 bytes: instructions" \
		"$(quotient "$(encoder_instructions script)" 20000 0)" -
}

run_perf() {
	linux_pack <<-END
		for name in $WORKLOADS; do
			perf record -q --no-bpf-event -B -N -g -z -e cpu-clock -c $PERIOD -o data /tmp/\$name $ROUNDS
			perf report -i data --header --stats >\$name.perf
		done
		rm data*
	END
	# shellcheck disable=SC2119
	linux_boot_counted
}

# live NAME OPTION...: leaves ./capture and ./profile.
live() {
	bareprof record -c $PERIOD "${@:2}" --capture capture -o profile -- \
		"$BUILD/bench/workloads/$1" "$ROUNDS" >/dev/null 2>errors || { cat errors >&2 && exit 1; }
	count=$(samples profile)
}

compare_live() {
	live "$1" --machine vpmu
	xz -9 -c profile >packed
	ratio "$1: bytes a sample, beside perf -z" "$(each capture)" "$(awk '/^# data size/ { size = $5 }
		$1 == "SAMPLE" { printf "%.2f\n", size / $3; exit }' "$1.perf")" 3
	ratio "$1: the same, beside xz -9" "$(each capture)" "$(each packed)" 1
	live "$1" --machine vpmu -b
	zstd -3 -q -c profile >packed
	ratio "$1: with branch records, beside zstd -3" "$(each capture)" "$(each packed)" 2
}

heading 'The serial stream' other
if [[ -d $SHARED/data/samples ]]; then
	recorded coremark 3.0
	recorded lua 4.0
	recorded sqlite 4.0
else
	echo "  recorded streams skipped: there is no $SHARED/data/samples"
fi
output
run_perf
for name in $WORKLOADS; do
	compare_live "$name"
done
