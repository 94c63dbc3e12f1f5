#!/bin/bash
# What is packed for the guest: the program's libraries, files and environment.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

run() {
	bareprof record --machine tcg --packed-only "$@"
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
	mv program child
	expect_status 0 bareprof record -- sh -c 'env -i LSAN_OPTIONS=verbosity=1 ./chi*'
	expect_equal 'output of a child that is found on demand' ok "$(<out)"
	expect_match 'AddressSanitizer Init done' err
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

test_missed_files() {
	local script="echo start; read name <first; cat \$name"
	echo second >first
	echo found >second
	run -- sh -c "$script" >out 2>err || true
	expect_match 'missed files' err
	expect_match "^bareprof:   $PWD/first\$" err
	expect_equal output start "$(<out)"
}

test_listed_folder() {
	mkdir -p folder/sub
	touch folder/a folder/sub/b
	expect_status 0 run -- sh -c 'echo folder/*' folder
	expect_match "$PWD/folder/ \(listed" err
	expect_output 'folder/a folder/sub/b' --file folder -- sh -c 'echo folder/a* folder/*/*'
}

test_too_much_is_refused() {
	truncate -s 17G huge
	expect_status 125 run -- cat huge
	expect_match 'huge brings the run.s files to 174[0-9]{2} MiB, and the limit is 16384' err
	expect_status 125 bareprof record --image image -- cat huge
	expect_match 'huge brings the run.s files to 174[0-9]{2} MiB, and the limit is 1900' err
}

run_tests
