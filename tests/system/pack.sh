#!/bin/bash
# What goes into the guest: the program's libraries, files, environment and standard input.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

run() {
	bareprof record --machine tcg "$@"
}

# expect_output TEXT ARGUMENT...: the run succeeds, prints TEXT and misses nothing.
expect_output() {
	expect_status 0 run "${@:2}"
	expect_equal output "$1" "$(<out)"
	expect_no_match 'missed files' err
}

# library FILE CODE [FLAG...]
library() {
	mkdir -p "$(dirname "$1")"
	gcc -shared -fPIC -o "$1" -xc - "${@:3}" <<<"$2"
}

# ./bin/program prints outer(), and needs libouter.so, which needs libinner.so.
make_program() {
	library lib/deep/libinner.so 'int inner(void) { return 6; }'
	library lib/libouter.so 'int inner(void); int outer(void) { return 7 * inner(); }' -Llib/deep -linner
	mkdir -p bin
	gcc -o bin/program -xc - -Llib -louter -Wl,-rpath-link,lib/deep "$@" \
		<<<'int outer(void), printf(const char *, ...); int main(void) { printf("%d", outer()); }'
}

test_path_links_and_arguments() {
	mkdir -p real/deep other
	echo one >real/deep/first
	echo two >other/second
	ln -s real/deep shortcut
	ln -s ../../other/second real/deep/link
	expect_output $'one\ntwo\none' -- cat shortcut/first shortcut/link shortcut/../deep/first
	echo tw >patterns
	expect_output two -- grep --file=patterns other/second
	expect_output two -- grep -fpatterns other/second
}

test_rpath_is_inherited_and_origin_follows_links() {
	make_program -Wl,--disable-new-dtags,-rpath,"\$ORIGIN/../lib:\${ORIGIN}/../lib/deep"
	ln -s bin/program link
	expect_output 42 -- ./link
}

test_missing_library_and_library_path() {
	make_program -Wl,--enable-new-dtags,-rpath,"\$ORIGIN/../lib:\$ORIGIN/../lib/deep"
	expect_status 127 run -- bin/program
	expect_match 'libouter.so needs libinner.so, which was not found.*LD_LIBRARY_PATH' err
	expect_output 42 --env LD_LIBRARY_PATH=lib/deep -- bin/program
}

test_musl() {
	musl-gcc -o program -xc - <<<'int puts(const char *); int main(void) { puts("musl"); }'
	expect_output musl -- ./program
}

test_address_sanitizer() {
	gcc -fsanitize=address -o program -xc - <<<'int puts(const char *); int main(void) { puts("ok"); }'
	expect_output ok -- ./program
	expect_match 'LSAN_OPTIONS=detect_leaks=0$' err
}

test_scripts() {
	printf '#!/usr/bin/env sh\necho "$%d"\n' 1 >inner
	printf '#! %s/inner two words\n' "$PWD" >outer
	chmod +x inner outer
	expect_output 'two words' -- ./outer
}

test_file_option() {
	mkdir -p tree/sub
	echo deep >tree/sub/file
	echo colon >a:b
	expect_output $'deep\ndeep\ncolon\ncolon' --file tree --file tree:/opt/moved --file a:b \
		--file a:b:/lib/ -- sh -c \
		"for f in tree/sub/file /opt/moved/sub/file a:b /lib/a:b; do read l <\$f; echo \$l; done"
}

test_file_option_replaces_and_enters() {
	mkdir tree
	echo old >tree/file
	echo new >other
	expect_output $'new\nnew' --file tree --file other:tree/file --file other:/usr \
		-- cat tree/file /usr/other
}

test_pipe_as_an_argument() {
	expect_status 1 run -- cat <(echo text)
	expect_match 'is a pipe, which the program will not find' err
}

test_input_from_a_terminal() {
	(sleep 1 && printf 'typed\n\004') |
		script -qec "'$BUILD/bareprof-sanitized' record --machine tcg --timeout 60 -- tr a-z A-Z" screen
	expect_match TYPED screen
}

test_environment_is_small_and_fixed() {
	PASSED='a b' HIDDEN=1 expect_output \
		$'PATH=/usr/local/bin:/usr/bin:/bin\nHOME=/root\nPASSED=a b\nA=b=c' \
		--env PASSED --env A=b=c --env HOME=/root -- env
}

test_locale() {
	printf 'é' >text
	expect_output '2 text' -- wc -m text
	expect_status 0 run --env LANG=C.UTF-8 -- wc -m text
	expect_equal characters '1 text' "$(<out)"
}

test_missed_files_and_auto_files() {
	local script="echo start; read name <first; cat \$name"
	echo second >first
	echo found >second
	run -- sh -c "$script" >out 2>err || true
	expect_match 'missed files' err
	expect_match "^bareprof:   $PWD/first\$" err
	expect_match 'run this again with --auto-files' err
	expect_output $'start\nfound' --auto-files -- sh -c "$script"
	expect_equal summaries 1 "$(grep -c 'samples\? from' err)"
}

# counted_run ARGUMENT...: expect_output, which leaves a line in ./boots for each boot.
counted_run() {
	mkdir -p wrapper
	printf '#!/bin/sh\necho >>boots\nexec %s "$@"\n' "$(command -v qemu-system-x86_64)" \
		>wrapper/qemu-system-x86_64
	chmod +x wrapper/*
	PATH=$PWD/wrapper:$PATH expect_output "$@"
}

test_second_miss_brings_its_kind() {
	local i
	for i in {1..9}; do
		mkdir -p "parts/$i"
		echo ". parts/$((i + 1))/part.sh" >"parts/$i/part.sh"
	done
	echo 'echo end' >parts/9/part.sh
	counted_run end --auto-files -- sh -c '. parts/1/part.sh'
	expect_equal boots 3 "$(wc -l <boots)"
}

# The first two boots end during the sleep, so only the third misses the late file.
test_auto_files_settles_the_start_first() {
	echo early >early
	echo late >late
	counted_run $'early\nlate' --auto-files -- busybox sh -c 'cat early; sleep 60; cat late'
	expect_equal boots 4 "$(wc -l <boots)"
}

test_auto_files_repeats_after_a_time_out() {
	echo found >file
	mkfifo pipe
	expect_status 124 run --auto-files --timeout 2 -- busybox sh -c 'sleep 9; cat file; cat' <>pipe
	expect_equal output found "$(<out)"
}

test_listed_folder() {
	mkdir -p folder/sub
	touch folder/a folder/sub/b
	expect_status 0 run -- sh -c 'echo folder/*' folder
	expect_match "$PWD/folder/ \(listed" err
	expect_output 'folder/a folder/sub/b' --auto-files -- sh -c 'echo folder/a* folder/*/*'
}

test_too_much_is_refused() {
	truncate -s 3G huge
	expect_status 125 run -- cat huge
	expect_match 'huge brings the run.s files to 307[0-9] MiB, and the limit is' err
}

test_input_from_a_file() {
	seq 5 >numbers
	{ read -r && expect_output $'5\n4\n3\n2' -- tac; } <numbers
	expect_output '' -- cat <&-
}

test_input_from_a_pipe() {
	seq 200000 | expect_output "$(seq 200000 | cksum)" -- cksum
}

# Over the serial port this would take minutes.
test_late_pipe_is_packed_in_another_boot() {
	(sleep 3 && seq 2000000) | LIMIT=60 expect_output "$(seq 2000000 | cksum)" -- cksum
	expect_equal "lines of messages" 1 "$(grep -c 'samples\? from' err)"
	[[ ! -e bareprof.pmclog.old ]] || fail "the first boot left a profile"
}

test_pipe_is_served_once_the_program_has_printed() {
	mkfifo answers
	exec 3<>answers
	(echo question && read -r <&3 && seq 8000) |
		run -- sh -c 'read line; echo answer; cksum' /usr/bin/cksum 2>err | tee answers >out
	expect_equal output "answer $(seq 8000 | cksum)" "$(xargs <out)"
}

test_pipe_that_never_closes() {
	mkfifo pipe
	expect_output hello -- echo hello <>pipe
	expect_status 124 run --timeout 1 -- cat <>pipe
}

test_streamed_input_survives_auto_files() {
	echo more >file
	(sleep 1 && echo late) | expect_output $'late\nmore' --auto-files -- sh -c 'cat; cat file'
}

run_tests
