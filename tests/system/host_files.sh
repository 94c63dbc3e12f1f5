#!/bin/bash
# Files and standard input that the guest gets from the host as the program needs them.
# shellcheck disable=SC2016
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

run() {
	bareprof record --machine tcg "$@"
}

# expect_output TEXT ARGUMENT...: the run succeeds and prints TEXT.
expect_output() {
	expect_status 0 run "${@:2}"
	expect_equal output "$1" "$(<out)"
}

# expect_script TEXT SCRIPT: the same for a script, whose text names no file to pack.
expect_script() {
	expect_output "$1" -- busybox sh -c "$2"
}

test_names_arrive_on_demand() {
	mkdir -p tree/sub
	echo tree/link >first
	echo found >tree/sub/second
	ln -s sub/second tree/link
	expect_script $'found\ntree\ntree/link\ntree/sub\ntree/sub/second' \
		'cat $(cat first); find tree | sort'
}

test_changes_stay_in_the_guest() {
	mkdir -p tree/full tree/moved/deep
	echo old | tee tree/{gone,cut,grown,full/file,moved/deep/file} >/dev/null
	cp -a tree before
	expect_script $'cut full grown there\nkept' 'cd tree; rm gone; echo new >cut; echo new >>grown
		mv moved there; test -e gone || echo *; rmdir full || echo kept'
	diff -r before tree
	cd "bareprof.pmclog.files$PWD/tree"
	expect_equal "files sent back" 'new old new old' "$(cat cut grown there/deep/file | xargs)"
}

test_devices_proc_and_sys_are_not_served() {
	mkdir tree
	mkfifo tree/fifo
	ln -s /proc/version tree/version
	ln -s "$(realpath --relative-to=tree /sys/class)" tree/class
	ln -s /dev/ptmx tree/ptmx
	touch tree/file
	expect_script $'class file ptmx version\nfile' 'cd tree; echo *
		for path in * fifo /tmp/../proc/version /proc/self/root/sys/class /proc/1; do
			test ! -e $path || echo $path
		done'
}

test_files_that_the_user_may_not_read() {
	local user=()
	((EUID)) || user=(setpriv '--bounding-set=-dac_override,-dac_read_search')
	mkdir closed
	echo secret | tee hidden >closed/file
	chmod 0 hidden closed
	expect_status 1 "${user[@]}" "$BUILD/bareprof" record --machine tcg --timeout 60 -- \
		busybox sh -c 'cat hidden closed/file'
	chmod 700 closed
	expect_equal output '' "$(<out)"
	expect_match 'hidden.*Permission denied' err
}

test_contents_reach_no_profile_or_capture() {
	seq -f 'secret%g' 1000 >file
	seq -f 'secret%g' 1000 | expect_output '2000' --capture capture -- busybox sh -c 'cat file - | wc -l'
	expect_status 0 bareprof decode capture -o decoded
	expect_equal "output in the capture" 2000 "$(<out)"
	cat capture decoded bareprof.pmclog >all
	expect_no_match secret all
}

test_served_files_are_inputs() {
	echo precious >file
	expect_status 125 run -o file -- busybox sh -c 'cat file'
	expect_match 'would replace .*file, which is an input' err
	expect_status 125 bareprof stat --machine vpmu --csv -o file -- busybox sh -c 'cat file'
	expect_equal file precious "$(<file)"
	expect_status 0 run -o file -- busybox ls -a
	expect_equal listing '. .. err out' "$(xargs <out)"
}

test_hard_links_stay_links() {
	mkdir a b
	echo one >a/file
	ln a/file b/file
	local script='stat -c %h a/file; echo two >>a/file; cat b/file'
	expect_script $'2\none\ntwo' "$script"
	expect_output $'2\none\ntwo' --packed-only --file a --file b -- busybox sh -c "$script"
}

test_libraries_bring_their_unwind_tables() {
	gcc -O1 -shared -fPIC -o spin.so -xc - \
		<<<'int spin(void) { for (volatile int i = 0; i < 5000000; i++); return 0; }'
	gcc -O1 -o loader -xc - <<<'#include <dlfcn.h>
		int main(void) { return ((int (*)(void))dlsym(dlopen("./spin.so", 2), "spin"))() > 0; }'
	expect_status 0 run -- ./loader
	expect_status 0 bareprof report --format folded
	expect_match '_start;.*;main;spin ' out
}

test_counts_equal_those_with_everything_packed() {
	local count=(stat --machine 'vpmu,core=ideal' --smp 2 -r 2 -e 'instructions:k,instructions:u,cycles' --csv)
	local program=(busybox sh -c 'cat tree/* & md5sum tree/*; wait')
	mkdir tree
	seq 20000 | split -l 5000 - tree/
	expect_status 0 bareprof "${count[@]}" -o served.csv -- "${program[@]}"
	expect_status 0 bareprof "${count[@]}" -o packed.csv --packed-only --file tree -- "${program[@]}"
	expect_match 'instructions:k.*,[0-9]{6}' served.csv
	diff served.csv packed.csv

	# The two plans differ, and so do the cache lines that the profiler touches.
	count=(stat --machine 'vpmu,core=modelled' -r 1 -e 'instructions:u,cycles' --json)
	expect_status 0 bareprof "${count[@]}" -o served.json -- "${program[@]}"
	expect_status 0 bareprof "${count[@]}" -o packed.json --packed-only --file tree -- "${program[@]}"
	expect_equal instructions "$(jq '.events[0].runs[0]' packed.json)" "$(jq '.events[0].runs[0]' served.json)"
	expect_between 'ratio of cycles' 0.995 1.005 \
		"$(jq -s '.[0].events[1].runs[0] / .[1].events[1].runs[0]' served.json packed.json)"
}

test_input_from_a_file() {
	seq 5 >numbers
	{ read -r && expect_output $'5\n4\n3\n2' -- tac && expect_equal rest 2 "$(head -1)"; } <numbers
	expect_output '' -- cat <&-
}

test_input_may_be_polled() {
	(echo one && sleep 1 && echo two) | expect_script 'one two 1' 'read -t 99 a; read -t 99 b; read -t 99; echo $a $b $?'
}

test_input_from_a_terminal() {
	(sleep 1 && printf 'typed\n\004') |
		script -qec "'$BUILD/bareprof-sanitized' record --machine tcg --timeout 60 -- tr a-z A-Z" screen
	expect_match TYPED screen
}

test_clocks_stand_still_for_a_late_pipe() {
	(sleep 1 && seq 200000) | expect_script "$(seq 200000 | cksum) 0.0" \
		'echo $(cksum) $(cut -c1-3 /proc/uptime)'
}

test_input_is_read_only_as_the_program_reads() {
	seq 4 | {
		expect_status 0 bareprof stat --machine vpmu -- busybox true
		expect_status 0 bareprof stat --machine vpmu -r 2 -- busybox sh -c 'read x; test $x = 1'
		expect_script 2 'read x; echo $x'
		expect_equal rest '3 4' "$(xargs)"
	}
}

test_counts_do_not_depend_on_the_writer() {
	local count=(stat --machine vpmu -r 2 -e instructions --csv)
	seq 9000 | expect_status 0 bareprof "${count[@]}" -o quick.csv -- busybox md5sum
	(seq 10 && sleep 1 && seq 11 9000) | expect_status 0 bareprof "${count[@]}" -o slow.csv -- busybox md5sum
	expect_equal output "$(seq 9000 | md5sum)" "$(<out)"
	diff quick.csv slow.csv
}

test_input_may_answer_the_output() {
	mkfifo answers
	exec 3<>answers
	(echo question && read -r <&3 && seq 8000) |
		run -- sh -c 'read line; echo answer; cksum' 2>err | tee answers >out
	expect_equal output "answer $(seq 8000 | cksum)" "$(xargs <out)"
}

test_pipe_that_never_closes() {
	mkfifo pipe
	expect_script ended 'exec 3<&0; cat <&3 & sleep 0.1; echo ended; kill $!' <>pipe
	expect_status 124 run --timeout 0.5 -- cat <>pipe
	expect_status 124 bareprof stat --machine vpmu --timeout 0.5 -- cat <>pipe
}

test_auto_files_packs_what_the_rehearsal_read() {
	mkdir tree
	echo used >tree/opened
	echo secret-of-the-host >tree/listed
	ln tree/opened tree/linked
	echo piped | expect_status 0 bareprof record --auto-files --image image --then poweroff -- \
		busybox sh -c 'cat tree/opened -; stat -c "%n %s %h" tree/*'
	expect_match " 5  $PWD/tree/opened\$" err
	expect_no_match 'tree/listed' err
	expect_no_match secret-of-the-host image
	timeout 120 qemu-system-x86_64 -nodefaults -display none -m 512 -serial file:capture -cdrom image
	expect_status 0 bareprof decode capture
	expect_equal output 'used piped tree/linked 5 2 tree/listed 19 1 tree/opened 5 2' "$(xargs <out)"
}

run_tests
