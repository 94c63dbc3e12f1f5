#!/bin/bash
# Runs on a target, which boots once for the whole file. tests/long/target.sh makes many more.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/target.bash
. "$ROOT/tests/target.bash"

kib_sent() {
	sed -n 's/^bareprof: run .*: sent \([0-9]*\) of .*/\1/p' err
}

test_counts_repeat_after_a_crash_a_panic_and_a_time_out() {
	compile_endings
	fresh=$(count_endings "$NET")
	expect_status 139 bareprof record --machine "$NET" -- ./endings crash
	expect_status 125 bareprof record --machine "$NET" --ring0 -- ./panics
	expect_match 'panic.*the answer is 42' err
	expect_status 124 bareprof record --machine "$NET" --timeout 0.1 -- ./endings loop
	compile kernel/ring0 -nostdlib -no-pie -e start -DSTEP=endless
	expect_status 124 bareprof record --machine "$NET" --timeout 1 --ring0 -c 20000 -- ./ring0
	expect_status 124 bareprof stat --machine "$NET" --timeout 0.1 --ring0 -e instructions -- ./ring0
	expect_no_match NMI err
	expect_equal count "$fresh" "$(count_endings "$NET")"
}

test_each_command_works_as_under_qemu() {
	compile command/endings
	for machine in vpmu "$NET"; do
		bareprof record --machine "$machine" -e instructions:u -c 20000 -o "${machine%%:*}" \
			-- ./endings print 20000 >"${machine%%:*}.out"
	done
	cmp vpmu.out net.out
	diff <(bareprof report vpmu --format folded) <(bareprof report net --format folded)
	expect_status 7 bareprof top --machine "$NET" -e instructions:u -c 20000 -- ./endings exit 7
	expect_match three_quarters err
	expect_status 0 bareprof cover --machine "$NET" --range main -o covered -- ./endings
	bareprof report covered >table
	expect_match main table
	for machine in "$NET" "$SERIAL"; do
		expect_status 0 bareprof list --machine "$machine" branch
		expect_match branch-misses out
	done
}

test_only_changed_files_are_sent() {
	compile command/endings
	head -c 200K /dev/urandom >big
	head -c 50K /dev/urandom >another
	expect_status 0 bareprof record --machine "$NET" --file big -- ./endings
	expect_between 'KiB at first' 200 5000 "$(kib_sent)"
	expect_status 0 bareprof record --machine "$NET" --file another --file big -- ./endings moved
	# The plan's tables and padding add about 21 KiB. One more piece of a file would add 32.
	expect_between 'KiB with one more file' 50 80 "$(kib_sent)"
}

# Runs ./endings through a relay, which keeps what the host sent in ./sent.
record_conversation() {
	timeout 120 socat -d -d -r sent tcp-listen:0,bind=127.0.0.1 "tcp:127.0.0.1:$PORT" 2>relay &
	until grep -qs listening relay; do sleep 0.05; done
	count_endings "net:127.0.0.1:$(sed -n '/listening/s/.*://p' relay)"
	wait $!
}

# Sends standard input, and checks that the target says nothing after its welcome.
expect_rejection() {
	timeout 60 socat -t 50 - "tcp:127.0.0.1:$PORT" >answer 2>/dev/null || true
	expect_between "bytes in answer to $1" 0 72 "$(wc -c <answer)"
}

test_bad_callers_run_nothing() {
	compile command/endings
	fresh=$(record_conversation)
	before=$(run_number)
	expect_no_match endings sent
	expect_rejection 'a replay' <sent
	head -c 80 sent | expect_rejection 'a cut message'
	{ head -c 40 sent && head -c 100000 /dev/zero | tr '\0' '\377'; } >huge
	expect_rejection 'a huge message' <huge
	XDG_CONFIG_HOME=$PWD expect_status 125 bareprof record --machine "$NET" -- ./endings
	expect_match 'needs the key' err
	cp -a "$XDG_CONFIG_HOME/bareprof" .
	head -c 32 /dev/urandom >"$(echo bareprof/*.key)"
	XDG_CONFIG_HOME=$PWD expect_status 125 bareprof record --machine "$NET" -- ./endings
	expect_match 'the key here may not be' err
	expect_equal count "$fresh" "$(count_endings "$NET")"
	expect_equal 'next run' $((before + 1)) "$(run_number)"
}

test_a_kernel_with_a_wild_entry_point_is_refused() {
	cp "$BUILD"/{bareprof-sanitized,kernel.elf,kernel.elf32,vdso.so} .
	printf '\0\0\0\201' | dd of=kernel.elf32 bs=1 seek=24 conv=notrunc
	BUILD=$PWD expect_status 1 bareprof list --machine "$NET"
	expect_match "the kernel's file is damaged" err
}

test_endless_zeros_on_the_serial_port_shut_nobody_out() {
	timeout 100 cat /dev/zero >"${SERIAL#serial:}" &
	trap 'kill $!' EXIT
	sleep 1.5 # QEMU looks once a second whether the terminal has been opened
	LIMIT=30 expect_status 0 bareprof list --machine "$NET" branch
}

test_each_stick_has_its_own_private_key() {
	export XDG_CONFIG_HOME=$PWD/config
	mkdir one two
	expect_status 0 bareprof target --image one
	expect_status 0 bareprof target --image two
	expect_status 1 cmp {one,two}/bareprof/target.key
	expect_equal modes '600 600 600 600' \
		"$(stat -c %a config/bareprof/* one/bareprof/target.key "$TARGET/stick.img" | xargs)"
	expect_status 1 bareprof list --image one
	expect_match 'is a target' err
	expect_status 125 bareprof record --machine net: -- true
	expect_match 'net:HOST' err
	expect_status 125 bareprof record --machine "$NET" --memory 1G -- true
	expect_match 'all its memory' err
}

start_target -smp 1
run_tests
