#!/bin/bash
# Neither QEMU's version nor the host's speed changes a result, and each way of ending is named.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# wrap_qemu BEFORE ARGUMENTS: ./wrapped gets a QEMU that runs the shell command BEFORE, and then the
# real one with ARGUMENTS.
wrap_qemu() {
	mkdir wrapped
	printf '#!/bin/bash\n%s\nexec %q %s\n' "$1" "$(command -v qemu-system-x86_64)" "$2" \
		>wrapped/qemu-system-x86_64
	chmod +x wrapped/qemu-system-x86_64
}

count() {
	bareprof stat --machine vpmu -e instructions:u "$@"
}

test_counts_do_not_follow_qemus_best_cpu() {
	compile command/copies
	wrap_qemu : '"$@" -global max-x86_64-cpu.avx2=off -global max-x86_64-cpu.erms=off'
	count --csv -o usual.csv -- ./copies
	PATH=$PWD/wrapped:$PATH count --csv -o other.csv -- ./copies
	expect_equal counts "$(<usual.csv)" "$(<other.csv)"
}

# A change to these words would turn away every baseline that users have saved.
test_features_are_fixed() {
	count --json -o counts.json -- true
	expect_match '"features": "7ed8b20f febfbfd 19843a9 8001020c 0 0 71 edd3fbfd"' counts.json
}

test_gate_refuses_other_features() {
	compile command/copies
	# shellcheck disable=SC2016
	wrap_qemu : '"${@/,+avx2/}"'
	PATH=$PWD/wrapped:$PATH count --json -o base.json -- ./copies
	expect_status 125 count --baseline base.json --max-increase 1% -- ./copies
	expect_match "baseline's CPU had other features" err
	expect_no_match 'Against the baseline' err
}

test_baseline_without_features() {
	compile command/copies
	count --json -o new.json -- ./copies
	grep -v '"features"' new.json >old.json
	expect_status 0 count --baseline old.json --max-increase 0 -- ./copies
	expect_match '\+0\.000% +pass$' err
	expect_match 'features were not checked' err
	expect_status 0 count --baseline new.json --max-increase 0 -- ./copies
	expect_no_match 'features' err
}

test_comparison_shows_both_commands() {
	count --json -o saved.json -- true FIRST
	sed 's/FIRST/first\\u001b[2J/' saved.json >base.json
	expect_status 0 count --baseline base.json -- true second
	expect_match '^  before: true first.*2J$' err
	expect_match '^  after:  true second$' err
	expect_no_match $'\e' err
}

test_slow_first_read() {
	compile command/flood
	expect_status 0 bareprof record --machine vpmu -- ./flood
	mv out prompt.out
	grep '^clock' err >prompt.clock
	# shellcheck disable=SC2016
	wrap_qemu 'kill -STOP $PPID; (sleep 2; kill -CONT $PPID) &' '"$@"'
	PATH=$PWD/wrapped:$PATH expect_status 0 bareprof record --machine vpmu -- ./flood
	expect_equal "the guest's clock" "$(<prompt.clock)" "$(grep '^clock' err)"
	cmp prompt.out out
}

test_sigterm_is_no_reset() {
	local command status=0
	compile command/endings
	wrap_qemu 'echo $$ >qemu.pid' '"$@"'
	mkfifo output
	PATH=$PWD/wrapped:$PATH bareprof record --machine vpmu -- ./endings loop >output 2>err &
	command=$!
	read -r <output
	kill -TERM "$(<qemu.pid)"
	wait "$command" || status=$?
	expect_equal status 125 "$status"
	expect_match 'QEMU was stopped by a signal' err
	expect_no_match 'reset' err
}

test_triple_fault_shows_the_last_state() {
	compile command/triple_fault -nostdlib -no-pie -e start
	expect_status 125 bareprof record --machine vpmu --smp 2 --ring0 -- ./triple_fault
	expect_match 'the machine reset' err
	expect_match "RIP=$(nm triple_fault | awk '$3 == "fault" { print $1 }') " err
	expect_match 'R12=1122334455667788' err
	expect_match '^  CPU#1$' err
	expect_no_match 'XMM|YMM' err
}

run_tests
