#!/bin/bash
# The decode command, on streams that tests/wire/send.c makes from scripts.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

send() {
	"$BUILD/wire/send" "$@"
}

# script SAMPLES: a whole run, with a line of output on each side of its samples.
script() {
	echo sampling
	echo out first
	awk -v count="$1" 'BEGIN {
		for (i = 1; i <= count; i++) {
			x = (x * 69069 + 1) % 4294967296
			printf "%d %x %x 400100\n", i * 1000 + x % 97, 4200000 + x / 2^24, 4300000 + x % 7
		}
	}'
	echo err last
	echo end 0 0
}

samples() {
	bareprof report --format raw "${1:-bareprof.pmclog}" | grep -c '^callchain'
}

# clean SAMPLES [OPTION...]: makes the capture ./clean and its profile ./expected.
clean() {
	script "$1" | send "${@:2}" >clean
	expect_status 0 bareprof decode clean -o expected
}

expect_as_clean() {
	expect_status 0 bareprof decode "$1" -o observed
	cmp expected observed
	expect_equal "output of $1" first "$(<out)"
}

# listen [OPTION...]: decodes a pseudo-terminal, whose other end is file 3 and ./requests.
listen() {
	mkfifo line
	timeout 60 socat PTY,link=port,rawer STDIO <line >requests &
	exec 3>line
	await test -e port
	timeout --foreground -k 5 60 "$BUILD/bareprof-sanitized" decode port -o observed "$@" >out 2>err 3>&- &
	listener=$!
	await compgen -G '.bareprof-*'
}

await() {
	for _ in {1..600}; do
		"$@" >/dev/null && return
		sleep 0.05
	done
	fail "gave up waiting for: $*"
}

expect_listener() {
	local status=0
	wait "$listener" || status=$?
	exec 3>&-
	expect_equal "status, with $(<err)" "$1" "$status"
}

test_no_profile_replaces_its_capture() {
	clean 100
	cp clean capture
	expect_status 2 bareprof decode capture -o capture
	expect_status 2 bareprof top --device capture -o capture
	cmp clean capture
}

test_an_image_takes_only_speeds_that_can_be_read() {
	local baud
	for baud in 49 12000001; do
		expect_status 2 bareprof decode absent --baud $baud
		expect_status 2 bareprof top --device absent --baud $baud
		expect_status 2 bareprof selftest --image image --baud $baud
	done
}

test_file_and_pipe() {
	clean 5000
	expect_equal samples 5000 "$(samples expected)"
	expect_match '^last$' err
	echo earlier >observed
	expect_as_clean - <clean
	expect_equal "the replaced file" earlier "$(<observed.old)"
	bareprof decode clean -o - 2>err | cmp - expected
	expect_match '^first$' err
}

test_captures_as_terminals_save_them() {
	clean 5000
	{
		printf '\033[2JBIOS ~b ~t \xb0\xb1\xb2\r\nGRUB loading\r\n'
		LC_ALL=C sed 's/^/[2024-05-01 10:00:00] /; s/$/\r/' clean
		printf 'login: '
	} >stamped
	tr -d '\000-\040\177-\277\377' <clean >stripped
	tr '\n' '\r' <clean >returns
	LC_ALL=C fold -b -w 80 clean >wrapped
	for capture in stamped stripped returns wrapped; do
		expect_as_clean "$capture"
	done
}

test_text_safe_is_named_and_serves() {
	clean 5000
	tr '\200-\377' '\000-\177' <clean >seven-bit
	iconv -f latin1 -t utf-8 clean >converted
	for capture in seven-bit converted; do
		expect_status 1 bareprof decode "$capture"
		expect_match --text-safe err
	done
	[[ ! -e bareprof.pmclog ]]
	script 5000 | send text-safe | tr '\200-\377' '\000-\177' | iconv -t utf-16 >safe
	expect_as_clean safe
}

test_input_that_is_no_stream() {
	echo earlier >bareprof.pmclog
	seq 20000 | gzip >noise
	expect_status 1 bareprof decode noise
	expect_match 'baud rate' err
	seq 20000 >text
	expect_status 1 bareprof decode text
	expect_match "nothing from bareprof's kernel in 108894 bytes" err
	clean 100
	expect_status 1 bareprof decode expected
	expect_match 'already a profile' err
	expect_status 1 bareprof decode missing
	expect_equal message 'bareprof: cannot open missing: No such file or directory' "$(<err)"
	expect_status 1 bareprof decode .
	expect_match 'holds no results' err
	expect_status 2 bareprof decode
	expect_equal "the earlier profile" earlier "$(<bareprof.pmclog)"
}

test_cut_capture() {
	clean 20000
	head -c 30000 clean >short
	expect_status 1 bareprof decode short
	expect_match 'stops before the end' err
	expect_between samples 9000 11500 "$(samples)"
	bareprof report >out 2>&1
	expect_match incomplete out
}

test_gap_is_counted() {
	clean 80000
	{ head -c 20000 clean && tail -c +30000 clean; } >holed
	expect_status 0 bareprof decode holed
	lost=$(sed -n 's/.*1 gap in the stream cost \([0-9]*\) samples.*/\1/p' err)
	expect_between "lost samples" 50000 65536 "$lost"
	expect_equal "kept samples" $((80000 - lost)) "$(samples)"
	bareprof report --format raw >records
	expect_match '^drop' records
}

test_failed_run() {
	printf 'out not ok 1\nnotice \033[2Jhello\nend 0 1\n' | send >capture
	expect_status 1 bareprof decode capture
	expect_equal output 'not ok 1' "$(<out)"
	expect_match '^bareprof: \\x1b\[2Jhello$' err
	[[ ! -e bareprof.pmclog ]]
}

test_several_boots() {
	{
		script 100 | send 1
		echo GRUB
		script 20000 | send 2 | sed -n 1,40p
		script 300 | send 2
	} >capture
	echo other >bareprof.pmclog.2
	expect_status 0 bareprof decode capture
	expect_equal "first boot" 100 "$(samples bareprof.pmclog.1)"
	expect_between "second boot" 5500 8000 "$(samples bareprof.pmclog.3)"
	expect_equal "last boot" 300 "$(samples)"
	expect_equal "another file" other "$(<bareprof.pmclog.2)"
}

test_files_stay_in_a_fresh_folder() {
	mkdir outside bareprof.pmclog.files
	send >capture <<-END
		file 104755 5 /home/a b/tool
		data abc
		data de
		file 100644 1 /home/a b/tool
		data x
		file 40755 0 /empty
		file 120777 $((${#PWD} + 8)) /link
		data $PWD/outside
		file 100644 0 /link/through
		file 100644 0 /../outside/above
		file 100644 0 /home/../../outside/above
		file 100644 9 /short
		data abc
		end 0 0
	END
	expect_status 1 bareprof decode capture
	expect_equal "files elsewhere" "" "$(find outside bareprof.pmclog.files -mindepth 1)"
	cd bareprof.pmclog.files.2
	expect_equal contents abcde "$(<'home/a b/tool')"
	[[ -x 'home/a b/tool' && ! -u 'home/a b/tool' && -d empty && -L link && ! -e short ]]
	expect_equal "the short file" abc "$(<short.partial)"
	expect_equal refusals 4 "$(grep -c 'cannot save' ../err)"
}

test_full_disk() {
	clean 20000
	echo earlier >bareprof.pmclog
	echo older >bareprof.pmclog.old
	(ulimit -f 500 && expect_status 1 bareprof decode clean)
	expect_match 'cannot write bareprof.pmclog: File too large' err
	expect_equal "earlier profiles" "earlier older" "$(cat bareprof.pmclog{,.old} | xargs)"
	expect_equal "kept samples" $(((500 * 1024 - 216) / 56)) "$(samples bareprof.pmclog.partial)"
}

test_stalled_and_closed_pipes() {
	{ echo bulk 3000000 && script 100; } | send >capture
	expect_equal bytes 3000006 "$(bareprof decode capture | { sleep 1 && wc -c; })"
	rm bareprof.pmclog
	bareprof decode capture 2>err | head -c 10 >/dev/null
	expect_equal messages last "$(<err)"
	expect_equal samples 100 "$(samples)"
}

test_pipe_that_stays_open() {
	clean 100
	mkfifo pipe
	exec 3<>pipe
	cat clean >&3
	LIMIT=30 expect_as_clean - <pipe
}

test_time_remaining() {
	{ echo progress 1024000 && echo bulk 100000; } | send >capture
	cat >watch <<-END
		for part in 0 1 2 3 4 5 6 7; do
			dd if=capture bs=10000 skip=\$part count=1 status=none && sleep 0.5
		done | "$BUILD/bareprof-sanitized" decode - >/dev/null
	END
	TERM=vt100 timeout 60 /usr/bin/script -qc 'sh watch' screen >/dev/null
	expect_match ' 9[0-9][0-9] KiB to come in [0-9]+ s' screen
}

test_live() {
	clean 20000
	listen
	head -n 5 clean >&3
	await grep first out
	tail -n +6 clean >&3
	expect_listener 0
	cmp expected observed
}

test_late_listener() {
	clean 40000 repeated
	listen
	{ tail -c +70000 clean && cat clean; } | head -c -3000 >&3 || true
	expect_listener 0
	cmp expected observed
}

test_cable_pulled_and_put_back() {
	clean 80000
	listen
	head -c 20000 clean >&3
	sleep 0.5
	printf '\0\377\200' >&3
	tail -c +40000 clean >&3
	expect_listener 0
	expect_match '1 gap in the stream' err
	expect_between samples $((80000 - 65536)) 25000 "$(samples observed)"
}

test_timeout() {
	clean 20000
	listen --timeout 2
	head -c 30000 clean >&3
	expect_listener 1
	expect_match 'timed out after 2 s' err
	expect_between samples 9000 11500 "$(samples observed)"
}

test_interrupt_asks_the_machine_to_stop() {
	clean 20000
	listen
	head -n 5 clean >&3
	await grep first out
	kill -INT "$listener"
	await grep bps requests
	tail -n +6 clean >&3
	expect_listener 0
	cmp expected observed
}

run_tests
