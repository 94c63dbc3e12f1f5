#!/bin/bash
# RUNS mixed runs on one boot of a target, hosts that vanish, lost packets, and two speeds.
# The speeds are printed, and are not checked.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/target.bash
. "$ROOT/tests/target.bash"
LIMIT=${LIMIT:-900}

bareprof() {
	timeout -k 5 "$LIMIT" "$BUILD/bareprof" "$@"
}

test_mixed_runs_count_as_on_a_fresh_boot() {
	compile_endings
	fresh=$(count_endings "$NET")
	for ((run = 0; run < ${RUNS:-200}; run += 8)); do
		expect_status 139 bareprof record --machine "$NET" -- ./endings crash
		expect_status 125 bareprof record --machine "$NET" --ring0 --cpu $((run / 8 % 2)) -- ./panics
		expect_match 'the answer is 42' err
		expect_equal 'after a panic' "$fresh" "$(count_endings "$NET")"
		expect_status 124 bareprof record --machine "$NET" --timeout 0.05 -- ./endings loop
		expect_equal 'after a time-out' "$fresh" "$(count_endings "$NET")"
		expect_status 0 bareprof cover --machine "$NET" --range main -- ./endings
		expect_status 0 bareprof list --machine "$NET"
		expect_equal 'after cover and list' "$fresh" "$(count_endings "$NET")"
	done
}

test_a_host_vanishes_during_a_run() {
	compile command/endings
	fresh=$(count_endings "$NET")
	for machine in "$NET" "$SERIAL"; do
		rm err
		"$BUILD/bareprof" record --machine "$machine" --timeout 2 -- ./endings loop 2>err &
		until grep -qs 'run [0-9]* on' err; do
			kill -0 $! || fail "$(<err)"
			sleep 0.05
		done
		kill -KILL $!
		wait $! || true # until then it holds the serial line's lock
		expect_equal "count on $machine" "$fresh" "$(count_endings "$machine")"
	done
}

test_every_clock_is_put_back_after_a_panic() {
	compile_endings
	compile kernel/board -nostdlib -no-pie -e clock_ratio
	for cpu in 0 1; do
		expect_status 150 bareprof record --machine "$NET" --ring0 --cpu $cpu -- ./board
		expect_status 125 bareprof record --machine "$NET" --ring0 --cpu $((1 - cpu)) -- ./panics
		expect_status 80 bareprof record --machine "$NET" --ring0 --cpu $cpu --clock firmware -- ./board
	done
}

test_interrupts_that_stay_off_do_not_defeat_the_time_out() {
	compile kernel/ring0 -nostdlib -no-pie -e start -DSTEP=endless
	for cpu in 0 1; do
		for command in 'stat -e instructions' 'record -e cpu-clock' 'record -e page-faults' \
			'record -c 1000000000' 'record --start-paused' 'cover --range spin'; do
			# shellcheck disable=SC2086
			LIMIT=40 expect_status 124 bareprof $command --machine "$NET" --timeout 0.2 --ring0 --cpu $cpu -- ./ring0
		done
	done
}

test_a_host_gives_up_on_a_line_of_noise() {
	timeout 200 socat -u /dev/zero pty,link=noise,rawer &
	trap 'kill $!' EXIT
	until [[ -e noise ]]; do sleep 0.05; done
	LIMIT=100 expect_status 125 bareprof record --machine serial:noise -- true
	expect_match 'does not answer' err
}

test_a_silent_caller_is_dropped() {
	compile command/endings
	exec 3<>"/dev/tcp/127.0.0.1/$PORT"
	printf B >&3
	count_endings "$NET"
}

test_packets_are_lost() {
	head -c 4M /dev/urandom >data
	bareprof record --machine "$NET" -- md5sum <data >sum &
	host=$!
	for _ in {1..8}; do
		monitor set_link net off && sleep 0.2
		monitor set_link net on && sleep 0.8
	done
	wait "$host"
	expect_equal sum "$(md5sum <data)" "$(<sum)"
}

test_selftest_reports() {
	bareprof selftest --machine "$NET" >report || true
	expect_match '^1\.\.[0-9]+' report
	expect_match '^ok .* count' report
}

# timed WHAT COMMAND...: notes the wall time, and the CPU time that the target's QEMU took.
timed() {
	local qemu start=$EPOCHREALTIME ticks
	qemu=/proc/$(pgrep -P "$TARGET_PROCESS")/stat
	ticks=$(awk '{ print $14 + $15 }' "$qemu")
	expect_status 0 "${@:2}"
	awk -v what="$1" -v start="$start" -v now="$EPOCHREALTIME" -v ticks="$ticks" \
		'{ printf "# %s: %.2f s, and %.2f s of CPU\n", what, now - start, ($14 + $15 - ticks) / 100 }' \
		"$qemu" >&4
}

test_speeds() {
	expect_status 0 bareprof record --machine "$NET" -- true
	for _ in 1 2 3; do
		timed true bareprof record --machine "$NET" -- true
	done
	head -c "${MEGABYTES:-100}MB" /dev/urandom >data
	timed "${MEGABYTES:-100} MB, new" bareprof record --machine "$NET" --file data -- true
	timed "${MEGABYTES:-100} MB, again" bareprof record --machine "$NET" --file data -- true
}

TARGET_LIMIT=7200 start_target -smp 2 -m 1G
echo "# boot: $SECONDS s, and $(ps -o times= --ppid "$TARGET_PROCESS" | xargs) s of CPU"
exec 4>&1
run_tests
