#!/bin/bash
# More programs that give the output that they give on Linux. One that is not installed is skipped.
# MACHINE=vpmu runs them under the emulated PMU.
# shellcheck disable=SC2016 # The variables in quotes belong to the programs.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/linux.bash
source "$ROOT/tests/linux.bash"
LIMIT=600

needs() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# same [OPTION...] PROGRAM [ARG...]: options have the form --NAME=VALUE, and ./data is at hand.
same() {
	local options=()
	while [[ $1 == --* ]]; do
		options+=("$1")
		shift
	done
	PATH=/usr/local/bin:/usr/bin:/bin needs "$1"
	make_data 30000
	PATH=/usr/local/bin:/usr/bin:/bin as_on_linux "${options[@]}" -- "$@"
}

test_gzip() { same gzip -c data; }
test_sha256sum() { same sha256sum data; }
test_awk() { same awk '{ sum += $1 } END { print sum }' data; }
test_zstd() { same --smp=2 zstd -T2 -c data; }
test_bzip2() { same bzip2 -c data; }
test_grep() { same grep -cP '(\d)\1' data; }
test_sed() { same sed -n 's/1\(.\)1/\1/p' data; }
test_jq() { same jq -s add data; }
test_tar() { same sh -c 'tar -cz --owner=0 --group=0 --numeric-owner data | tar -tvz --utc'; }
test_find() { same find . -name data -size +1k; }
test_openssl() { same openssl dgst -sha512 data; }
test_lua() { same lua5.4 -e 'local t = {} for i = 1, 1e5 do t[i] = tostring(i) end print(#table.concat(t))'; }
test_ruby() { same ruby --disable-gems -e 'p 4.times.map { |i| Thread.new { (1..9999).sum { |x| x * i } } }.map(&:value)'; }
test_tcl() { same sh -c 'echo "after 5; puts [exec echo [expr 2**200]]" | tclsh'; }
test_bc() { same sh -c 'echo "scale=300; 4*a(1)" | bc -l'; }
test_node() { same --smp=2 node -e 'setTimeout(() => console.log([...Array(1e5).keys()].reduce((a, b) => a + b)), 5)'; }
test_php() { same php -r 'echo md5(implode(range(1, 50000))), shell_exec("echo child");'; }
test_ffmpeg() { same ffmpeg -nostdin -v error -f lavfi -i testsrc=d=1:s=160x120 -c:v libx264 -threads 1 -f md5 -; }
test_shellcheck() { same shellcheck --format=gcc "$ROOT/tests/lib.sh" --norc -o all; }
test_bash() { same bash -c 'diff <(seq 5) <(seq 6); timeout 0.1 sleep 9; echo $?; sleep 0.1 & wait; cat <<<end'; }

test_sqlite() {
	same sqlite3 file.db 'pragma journal_mode = wal; create table t(a);
		insert into t select value from generate_series(1, 20000); select sum(a) from t'
	expect_equal 'rows sent back' 20000 "$(sqlite3 "$(find bareprof.pmclog.files -name file.db)" 'select count(*) from t')"
	expect_hot sqlite3
}

test_python() {
	same --smp=2 python3 -c 'import asyncio, json, multiprocessing, subprocess
print(json.dumps(multiprocessing.Pool(2).map(abs, range(-5, 5))))
print(subprocess.check_output(["echo", "child"]), asyncio.run(asyncio.sleep(0.01, "woken")))'
	expect_hot _PyEval_EvalFrameDefault
}

test_git() {
	same sh -c 'git init -q . && git add data && git write-tree'
}

test_make_and_gcc() {
	printf 'all: openmp\n\t@./openmp\n' >Makefile
	cp "$ROOT/tests/programs/linux/openmp.c" .
	same make -s -j2
}

test_rust() {
	needs rustc
	rustc -O -o runtime "$ROOT/tests/programs/linux/runtime.rs"
	as_on_linux --smp 2 -- ./runtime
	expect_hot scramble
}

test_go() {
	needs go
	go build -o runtime "$ROOT/tests/programs/linux/runtime.go"
	as_on_linux -- ./runtime
	as_on_linux --smp 3 -- ./runtime
	expect_hot main.gather
}

run_tests
