#!/bin/bash
# Sockets, and what else servers need from the kernel.
# shellcheck disable=SC2016 # Perl expands these variables.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
BUILD=$BUILD/checked
# shellcheck source=tests/linux.bash
source "$ROOT/tests/linux.bash"

test_loopback() {
	compile linux/loopback
	as_on_linux --smp 2 -- ./loopback
}

test_other_local_addresses() {
	compile linux/loopback
	bareprof record --machine tcg -- ./loopback others >out
	expect_equal 'true answers' 10 "$(grep -c ' = 1, errno 0$' out)"
}

test_the_interface_and_the_name_of_the_machine() {
	LINK=-pie compile linux/interfaces
	as_on_linux -- ./interfaces
	bareprof record --machine tcg -- ./interfaces others >out
	expect_match '^flags 0x10049, ::1 in (ffff:){7}ffff$' out
	expect_match '^gethostbyname.* = 1,' out
}

test_services() {
	compile linux/services
	as_on_linux -- ./services
}

test_another_user() {
	local script='print "$< $> ", $( + 0, " ", (stat ".")[4], "\n"; $> = 0; print $! + 0, "\n"'
	bareprof record --machine tcg --user 12:34 -- perl -e "$script" >out
	expect_equal 'IDs, and the error of becoming root' $'12 12 34 12\n1' "$(cat out)"
	script='$> = 7; mkdir "made"; $> = 0; print((stat "made")[4], " $>\n")'
	bareprof record --machine tcg -- perl -e "$script" >out
	expect_equal 'owner of a new folder, and the user' '7 0' "$(cat out)"
	script='$header = pack "LL", 0x20080522, 0; $sets = "x" x 24;
		for $user (0, 7) { $> = $user; syscall 125, $header, $sets; printf "%x ", unpack "L", $sets }'
	bareprof record --machine tcg -- perl -e "$script" >out
	expect_equal 'capabilities of root and of another' 'ffffffff 0 ' "$(cat out)"
	expect_status 125 bareprof record --user 'no such user' -- true
	expect_match "no user 'no such user'" err
}

test_processes_are_told_apart_by_arguments() {
	echo '$0 = "perl: a title" if $ARGV[0] eq "titled";
		syscall 157, 15, my $name = "perl"; # PR_SET_NAME, to undo the new name
		1 for 1 .. 300000' >spin.pl
	bareprof record --machine tcg -- \
		perl -e 'system "perl", "spin.pl", $_ for "plain\e", "titled"'
	bareprof report >top
	expect_match ' perl  \[perl spin.pl plain[^[:cntrl:]]+\]$' top
	expect_match ' perl  \[perl: a title\]$' top
}

test_arguments_hold_no_value_of_a_variable() {
	bareprof record --machine tcg --env 'TOKEN=hush hush' --capture capture -- \
		sh -c '/bin/true "key=$TOKEN" $TOKEN; /bin/true "$(printf %240s)$TOKEN"; true'
	bareprof report --format raw >records
	expect_match 'true key=\$TOKEN \$TOKEN' records
	expect_equal 'leaks' 0 "$(cat bareprof.pmclog capture | grep -ac hush || true)"
}

# Each idle file is added and polled once. To poll it in each of 1,000 waits would cost far more.
test_epoll_ignores_idle_files() {
	local idle counts=()
	compile linux/services
	for idle in 000 400; do
		bareprof stat --machine vpmu -r 1 -e instructions:k --json -o counts -- ./services $idle
		counts+=("$(jq '.events[0].runs[0]' counts)")
	done
	((counts[1] - counts[0] < 400 * 2000)) || fail "instructions without and with: ${counts[*]}"
}

test_names_resolve_for_configured_families() {
	expect_status 0 bareprof record -- getent ahostsv4 localhost
	expect_match '^127\.0\.0\.1 +STREAM' out
}

run_tests
