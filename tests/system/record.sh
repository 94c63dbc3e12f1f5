#!/bin/bash
# record: options, statuses, and each way in which a run can end.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

record() {
	bareprof record --machine vpmu "$@"
}

# samples_in FUNCTION: how many samples of ./bareprof.pmclog have this leaf.
samples_in() {
	bareprof report --format folded 2>/dev/null |
		awk -v leaf="$1" '$1 ~ "(^|;)" leaf "$" { sum += $2 } END { print sum + 0 }'
}

# The two loops that come before each ending are 8,000,000 instructions.
expect_samples_kept() {
	expect_between "samples in three_quarters" 20 28 "$(samples_in three_quarters)"
}

# Leaves the command's process id in $command, once its program is running.
start_looping() {
	compile command/endings
	mkfifo output
	env --default-signal=INT "$BUILD/bareprof-sanitized" record --machine vpmu --timeout 60 \
		-- ./endings loop >output 2>err &
	command=$!
	read -r <output
	qemu=$(pgrep -P "$command")
}

is_running() {
	[[ $(ps -o stat= -p "$1") == [^Z]* ]]
}

test_status_and_summary() {
	compile command/endings
	expect_status 42 record -- ./endings exit 42
	expect_match '^bareprof: 3[0-9] samples from vpmu:skylake in bareprof.pmclog$' err
	expect_equal "lines of messages" 1 "$(wc -l <err)"
	cp bareprof.pmclog first
	expect_status 0 record -c 80000 -- ./endings
	cmp first bareprof.pmclog.old
	expect_between "samples at -c 80000" 68 82 "$(samples_in three_quarters)"
}

test_frequency_and_no_chains() {
	compile command/endings
	expect_status 0 bareprof record --machine tcg -F 20000 --no-chains -- ./endings
	bareprof report --format folded >stacks
	expect_no_match ';' stacks
	expect_between "samples in 6 ms at 20 kHz" 110 130 "$(samples_in three_quarters)"
}

test_capture_decodes_to_the_same_profile() {
	compile command/endings
	mkdir 'a b,c=d'
	expect_status 0 record -b --capture 'a b,c=d/bytes' -o 'a b,c=d/profile' -- ./endings
	expect_status 0 bareprof decode 'a b,c=d/bytes' -o decoded
	cmp 'a b,c=d/profile' decoded
}

# Four periods in a random order would take two bits each, were the order not known to the decoder.
test_the_dither_of_periods_is_not_sent() {
	local rounds words
	gcc -O2 -static -xc - -o spin <<<'int main(int n, char **v) { for (long i = n * 2000000; i--;) __asm__(""); }'
	for rounds in 1 21; do
		mapfile -t words < <(seq "$rounds")
		record -e instructions:u -c 2000 --capture "bytes$rounds" -- ./spin "${words[@]}" 2>err
		echo "$(wc -c <"bytes$rounds") $(bareprof report --format raw | grep -c ^callchain)"
	done >sizes
	expect_between "bits for 100 samples" 100 250 \
		"$(awk '{ bytes = $1 - bytes; count = $2 - count } END { print int(800 * bytes / count) }' sizes)"
}

test_runs_repeat_and_follow_the_seed() {
	local seed
	for seed in 1 1 2; do
		record --seed $seed -c 5000 -- sh -c 'date +%s.%N; od -N8 /dev/urandom' \
			/usr/bin/date /usr/bin/od >out 2>err
		bareprof report --format raw | grep -i '^call\|^sample' >>out
		expect_between "lines" 50 1000 "$(wc -l <out)"
		cksum <out
	done >sums
	expect_equal "runs alike" "2 1" "$(uniq -c sums | awk '{ print $1 }' | xargs)"
}

test_programs_that_cannot_run() {
	compile command/endings
	echo text >text
	head -c 5000 endings >short
	objcopy -O elf32-i386 endings small
	printf '#!/bin/sh\r\nexit\r\n' >dos
	chmod +x text short dos
	install -m 644 endings plain
	while read -r status name message; do
		expect_status "$status" record -- "$name"
		expect_match "$message" err
	done <<-EOF
		127 ./absent No such file
		127 endings not on PATH; for the file here, put ./
		127 ./dos DOS line ends
		126 ./text neither an ELF executable nor a #! script
		126 ./small 32-bit
		126 ./short cut short
		126 ./plain no execute permission
		126 /tmp not a regular file
	EOF
	[[ ! -e bareprof.pmclog ]] || fail "a profile was written"
}

test_wrong_options() {
	while IFS='|' read -r options message; do
		read -ra words <<<"$options"
		expect_status 125 bareprof record "${words[@]}" -- true
		expect_match "$message" err
	done <<-EOF
		-c 0|-c takes a number
		-c 10 -F 10|not both
		-e nonsense|nonsense
		--machine vpmu:486|skylake
		--memory 1Q|--memory takes a size
		--timeout -1|--timeout takes seconds
		--cpu 2|add --smp 3
		-C 3-1|-C takes a list
		--baud 9600|needs --image
		--image x --machine tcg|does not go with it
		--file absent|cannot pack absent
		-o absent/profile|cannot write absent/profile
		--frobnicate|unrecognized
	EOF
	expect_status 2 bareprof frobnicate
	expect_equal "files left" "err out" "$(find . -mindepth 1 -printf '%P\n' | sort | xargs)"
}

test_crash() {
	compile command/endings
	expect_status 139 record -- ./endings crash
	expect_match 'killed by SIGSEGV' err
	expect_match 'write_nowhere' err
	expect_samples_kept
}

test_stack_overflow() {
	compile command/endings
	expect_status 139 record -- ./endings overflow
	expect_match 'stack overflow' err
	expect_samples_kept
}

test_exhausted_memory() {
	compile command/endings
	expect_status 137 record --memory 128M -- ./endings exhaust
	expect_match 'out of memory.*--memory' err
	expect_samples_kept
}

test_illegal_instructions() {
	compile command/endings
	expect_status 132 record -- ./endings avx512
	expect_match "'vpxord zmm0, zmm0, zmm0' needs the CPU feature AVX512F" err
	expect_status 132 record -- ./endings trap
	expect_match 'trapped on purpose' err
}

test_unknown_system_call() {
	compile command/endings
	expect_status 0 record -- ./endings unknown
	expect_equal "its result" -1 "$(<out)"
	expect_match 'system call kexec_load \(246\) is not implemented' err
}

test_timeout() {
	compile command/endings
	expect_status 124 record --timeout 5 -- ./endings loop
	expect_match 'stopped by the time-out of 5 s' err
	expect_no_match 'incomplete' err
	expect_samples_kept
}

test_timeout_before_the_kernel_listens() {
	compile command/endings
	expect_status 124 record --timeout 0.001 -- ./endings loop
	expect_no_match 'did not answer' err
}

test_interrupt_flushes() {
	local status=0
	start_looping
	kill -INT "$command"
	wait "$command" || status=$?
	expect_equal status 130 "$status"
	expect_no_match 'incomplete' err
	expect_samples_kept
	! is_running "$qemu" || fail "QEMU is still running"
}

test_kill_leaves_no_qemu() {
	start_looping
	kill -KILL "$command"
	wait "$command" || true
	for _ in {1..100}; do
		is_running "$qemu" || return 0
		sleep 0.1
	done
	kill "$qemu"
	fail "QEMU is still running"
}

test_death_of_qemu() {
	local status=0
	start_looping
	kill -KILL "$qemu"
	wait "$command" || status=$?
	expect_equal status 125 "$status"
	expect_match 'QEMU was killed by signal 9' err
	expect_match 'incomplete' err
}

test_no_qemu() {
	compile command/endings
	expect_status 125 env PATH=/nowhere "$BUILD/bareprof-sanitized" record -- ./endings
	expect_match 'qemu-system-x86' err
}

test_guest_that_kvm_has_paused() {
	printf '#!/bin/sh\necho "KVM internal error. Suberror: 1" >&2\nexec sleep 60\n' \
		>qemu-system-x86_64
	chmod +x qemu-system-x86_64
	PATH=$PWD:$PATH LIMIT=30 expect_status 125 record -- true
	expect_match 'Suberror: 1' err
	expect_match 'KVM cannot run the kernel' err
}

test_full_disk() {
	compile command/endings
	expect_status 125 record -o /dev/full -- ./endings
	expect_match 'No space left' err
	unshare -rm true || skip "a small disk needs a mount namespace"
	mkdir disk
	cat >script <<-EOF
		mount -t tmpfs -o size=64k none disk && echo earlier >disk/profile
		"$BUILD/bareprof-sanitized" record --machine vpmu -c 2000 -o disk/profile -- ./endings
		echo "status \$?" && cp -a disk after
	EOF
	timeout 120 unshare -rm sh script >out 2>err
	expect_match '^status 125$' out
	expect_match 'No space left' err
	expect_equal "the earlier profile" earlier "$(<after/profile)"
	bareprof report after/profile.partial --format folded >stacks 2>err
	expect_match 'quarter\S* [0-9]{3}$' stacks
}

test_truncated_log() {
	compile command/endings
	record -- ./endings more 40 2>err
	truncate -s "$(($(stat -c %s bareprof.pmclog) / 2 + 1))" bareprof.pmclog
	bareprof report >shown 2>&1 || true
	expect_match 'incomplete|cut' shown
	expect_samples_kept
}

test_no_output_replaces_an_input() {
	cp /usr/bin/wc wc
	echo words >data
	for outputs in 'record --capture wc' 'record --capture ./data' 'record -o wc' 'record --image wc' \
		'stat -o data' 'record --capture same -o same'; do
		# shellcheck disable=SC2086 # several words
		expect_status 125 bareprof $outputs -- ./wc data
		expect_match 'the output would replace' err
	done
	cmp wc /usr/bin/wc
	expect_equal data words "$(<data)"
}

test_diff_and_formats_refuse_what_they_cannot_compare_or_filter() {
	compile known_shares
	bareprof record -e instructions -o both -- ./known_shares
	bareprof record -e instructions:u -o user -- ./known_shares
	expect_status 1 bareprof diff both user
	expect_match 'both samples instructions, and user does not' err
	bareprof cover --range main -- ./known_shares
	expect_status 2 bareprof report --pid 5
}

test_a_passing_selftest_passes_in_a_closed_pipe() {
	bareprof selftest | head -1 >first
	bareprof list | head -1 >first
}

test_large_output_survives_the_change_from_uart_to_console() {
	head -c 4000000 /dev/urandom >data
	bareprof record -- cat data | { sleep 1 && cmp - data; }
}

test_stalled_pipe_loses_nothing() {
	compile command/endings
	record -- ./endings print 150000 2>err | (read -r first && sleep 2 && echo "$first" && cat) >out
	seq 150000 | cmp - out
}

test_closed_pipe() {
	compile command/endings
	record -- ./endings print 1000000000 2>err | head -n 2 >out ||
		expect_equal statuses "141 0" "${PIPESTATUS[*]}"
	expect_equal output "1 2" "$(xargs <out)"
	expect_equal "lines of messages" 1 "$(wc -l <err)"
	expect_samples_kept
}

test_progress_only_on_a_terminal() {
	compile command/endings
	TERM=xterm script -qec "'$BUILD/bareprof-sanitized' record --machine vpmu --timeout 2 \
		-- ./endings loop" screen >/dev/null || true
	expect_match 'running on vpmu:skylake, [0-9]+ s' screen
}

run_tests
