#!/bin/bash
# The compiler checks each handler of a system call against the table in kernel/linux/calls.def.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# compiles TYPES DEFINITION: prints whether a table with one call and its handler compile together.
compiles() {
	mkdir -p kernel/linux
	echo "CALL(read, $1);" >kernel/linux/calls.def
	printf '#include "kernel/linux/calls.c"\n%s { return 0; }\n' "$2" >handler.c
	gcc -std=gnu11 -ffreestanding -fsyntax-only -w -I. -I"$ROOT" handler.c && echo yes || echo no
}

test_handlers_must_match_the_table() {
	local six='int a, unsigned b, long c, size_t d, uint32_t e, uint64_t f'
	local types='int, unsigned, long, size_t, uint32_t, uint64_t'
	expect_equal 'no argument' yes "$(compiles void 'long sys_read(void)')"
	expect_equal 'six arguments' yes "$(compiles "$types" "long sys_read($six)")"
	expect_equal 'seven arguments' no "$(compiles "$types, int" "long sys_read($six, int g)")"
	expect_equal 'extra argument' no "$(compiles int 'long sys_read(int a, int b)')"
	expect_equal 'other type' no "$(compiles int 'long sys_read(long a)')"
	expect_equal 'other result' no "$(compiles int 'int sys_read(int a)')"
	expect_equal pointer no "$(compiles 'char *' 'long sys_read(char *a)')"
	expect_equal double no "$(compiles double 'long sys_read(double a)')"
}

run_tests
