#!/bin/bash
# bareprof cover, by each method: vpmu reads the LBR in batches, its zen2 has BTF, and tcg only the trap flag.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracle/oracle.bash
. "$ROOT/tests/oracle/oracle.bash"
MACHINES=(vpmu tcg)
declare -A TRAPS_AT=([vpmu]='batch of branches' [vpmu:zen2]='taken branch' [tcg]=instruction)

cover() {
	expect_status "${STATUS:-0}" bareprof cover --machine "${machine:-vpmu}" "$@"
}

# row_of FUNCTION: the instructions that it ran, and its calls.
row_of() {
	bareprof report --format coverage | awk -v name="$1" '$NF == name { print $1, $2 }' | tr -d ,
}

# expect_true_edges ORACLE_OPTION PROGRAM [ARG...]: for a static program, traced whole.
# FAULTS instructions never complete, and only the oracle counts those.
expect_true_edges() {
	local machine
	for machine in "${!TRAPS_AT[@]}"; do
		expect_status 0 watched "$1" bareprof record --machine "$machine" -c 1000000000 -- "${@:2}"
		mv out expected
		awk '$1 == "edge" && length($2) < 8 { print $2, $3, $4 }' oracle | sort >true
		cover -- "${@:2}"
		cmp expected out
		expect_match "each ${TRAPS_AT[$machine]}" err
		expect_between edges 300 100000 "$(wc -l <true)"
		bareprof report --format edges | cut -d' ' -f-3 | sort | diff true - | head >&2
		expect_equal 'instructions run' \
			"$(awk '$1 == "count" && length($2) < 8 { sum += $3 } END { print sum - faults }' faults="${FAULTS:-0}" oracle)" \
			"$(awk '$1 == "Traced" { print $2 }' err | tr -d ,)"
	done
}

test_edges_equal_the_oracles_in_real_code() {
	compile cover/text
	expect_true_edges handler=0 ./text
}

test_edges_equal_the_oracles_with_exceptions() {
	COMPILER=g++ compile cover/exceptions
	expect_true_edges handler=0 ./exceptions
}

test_edges_equal_the_oracles_with_signals_and_longjmp() {
	compile cover/flow
	FAULTS=10 expect_true_edges "handler=$(address_of flow handler),restorer=$(address_of flow __restore_rt)" \
		./flow signals
}

# A PMU whose interrupts are late or missing would lose branch records, so it must step instead.
test_batches_only_where_no_record_is_lost() {
	local machine row
	LINK='-pie' compile cover/flow
	machine=tcg cover -- ./flow signals
	bareprof report --format edges >expected
	for row in nehalem:batch haswell:batch alderlake:batch zen4:batch core2:taken zen5,fault=late-pmi:taken \
		skylake,fault={late-pmi,uneven-pmi,lost-pmi,dead-counters}:taken; do
		machine=vpmu:${row%:*}
		cover -- ./flow signals
		expect_match "at each ${row#*:}" err
		bareprof report --format edges | cmp expected -
	done
}

test_batches_on_several_cpus() {
	local kind
	LINK='-pie' compile cover/flow
	for kind in threads:8000 unmaps:1000; do
		cover --smp 3 --range traced -- ./flow "${kind%:*}"
		expect_match 'each batch' err
		expect_equal "$kind" "$((22 * ${kind#*:})) ${kind#*:}" "$(row_of traced)"
	done
}

# More runs than the kernel's table holds, so it is sent in parts and the host adds them up.
test_many_branches() {
	printf '%s\n' '.globl main' '.type main, @function' "main: mov \$3, %eax" '2: .rept 60000' 'jmp 1f' \
		'nop' '1:' '.endr' 'dec %eax' 'jnz 2b' 'ret' '.size main, . - main' >many.s
	gcc -static -z noexecstack many.s -o many
	cover --range main -- ./many
	expect_equal counts '180008 1' "$(row_of main)"
	expect_equal 'jumps taken 3 times' 60000 "$(bareprof report --format edges | grep -c ' 3 many$')"
}

# A call of `traced` is 22 instructions.
test_counts_are_exact_whatever_interrupts_them() {
	local machine kind
	LINK='-pie' compile cover/flow
	for machine in "${MACHINES[@]}"; do
		for kind in signals:30 timers:3000 threads:8000 processes:70 pauses:5; do
			cover --range traced --range repeat -- ./flow "${kind%:*}"
			expect_equal "$kind on $machine" "$((22 * ${kind#*:})) ${kind#*:}" "$(row_of traced)"
		done
	done
}

test_counts_are_exact_on_several_cpus() {
	local machine kind
	LINK='-pie' compile cover/flow
	for machine in vpmu:alderlake tcg:parallel; do
		for kind in threads:8000 unmaps:1000 processes:70 resumes:6; do
			cover --smp 3 --cpu 1 --trace --range traced -- ./flow "${kind%:*}"
			expect_no_match 'take turns' err
			expect_equal "$kind on $machine" "$((22 * ${kind#*:})) ${kind#*:}" "$(row_of traced)"
			expect_equal "steps of $kind on $machine" $((11 * ${kind#*:})) "$(bareprof report --format trace | wc -l)"
		done
	done
}

# Both libraries are loaded at one address. A call is 22 instructions.
test_libraries_that_are_loaded_unloaded_and_loaded_again() {
	local machine name range
	for name in first other; do
		LINK=-shared compile cover/plugin -DWORK=$name
		mv plugin $name
	done
	LINK='-pie' compile linux/plugins
	for machine in "${MACHINES[@]}"; do
		for range in ./first ./first:first; do
			cover --range $range -- ./plugins ./first ./other ./first
			expect_equal addresses 1 "$(uniq out | wc -l)"
			expect_equal "$range on $machine" '44 2' "$(row_of first)"
		done
		cover --range ./first:first --range ./other:other -- ./plugins ./first ./other ./first
		expect_equal "both on $machine" '44 2 22 1' "$(row_of first) $(row_of other)"
	done
}

test_a_crash_keeps_the_counts() {
	compile cover/flow
	STATUS=132 cover -- ./flow crash
	expect_equal counts '22 1' "$(row_of traced)"
}

ticks() {
	bareprof report --format raw | sed -n 's/^trailer.* ticks=\([0-9]*\).*/\1/p'
}

test_code_beside_a_range_is_not_stepped() {
	local alone traced neighbour
	compile cover/flow -falign-functions=1
	traced=$(address_of flow traced) neighbour=$(address_of flow neighbour)
	expect_equal page $((0x$traced >> 12)) $((0x$neighbour >> 12))
	expect_status 0 bareprof record --machine vpmu -c 1000000000 -- ./flow outside
	alone=$(ticks)
	cover --range traced -- ./flow outside
	expect_equal counts '110 5' "$(row_of traced)"
	expect_between 'instructions of the whole run' "$alone" $((alone * 102 / 100)) "$(ticks)"
}

test_code_beside_a_range_may_be_rewritten() {
	compile cover/rewrite
	cover --range traced -- ./rewrite
	expect_equal output 123 "$(<out)"
	expect_equal counts '3 3' "$(row_of traced)"
}

test_ranges() {
	local machine start
	LINK='-pie' compile cover/flow
	cover --range libc -- ./flow signals
	expect_match '^File .*/libc\.so' err
	expect_equal 'calls of raise' 10 "$(row_of raise | cut -d' ' -f2)"
	cover --range raise --range 'flow:tra*' -- ./flow signals
	expect_match '^Functions +2 of 2 ' err
	start=0x$(address_of flow traced)
	for machine in "${MACHINES[@]}"; do
		# Only the DEC of the loop, which is entered and left without a branch.
		cover --range "$(printf '%#x-%#x' $((start + 5)) $((start + 8)))" -- ./flow signals
		expect_equal counts '300 0' "$(row_of traced)"
	done
	COMPILER=g++ compile cover/exceptions
	cover --range nest::descend -- ./exceptions
	expect_equal 'calls, and entries of the cold part' '4 10' \
		"$({ row_of nest::descend && row_of nest::descend.cold; } | cut -d' ' -f2 | sort -n | xargs)"
}

test_bad_options_are_refused() {
	local start
	compile cover/flow
	start=0x$(address_of flow traced)
	STATUS=125 cover --range nothing -- ./flow
	expect_match 'no function or file of that name' err
	STATUS=125 cover --range flow:nothing -- ./flow
	expect_match 'has no function of that name' err
	STATUS=125 cover --range ./absent -- ./flow
	expect_match 'No such file' err
	STATUS=125 cover --range 0x10-0x20 -- ./flow
	expect_match 'no code at' err
	STATUS=125 cover --range 0x20 -- ./flow
	expect_match 'START below END' err
	STATUS=125 cover --range "$(printf '%#x-%#x' $((start + 1)) $((start + 8)))" -- ./flow
	expect_match 'no instruction starts' err
	STATUS=125 cover -a -- ./flow
	expect_match 'not whole CPUs' err
}

test_ring0() {
	local machine
	compile cover/ring0 -nostdlib -no-pie -e start
	for machine in "${MACHINES[@]}"; do
		STATUS=3 cover --ring0 -- ./ring0
		row_of traced >>rows
		STATUS=3 cover --ring0 --range traced -- ./ring0
		row_of traced >>rows
	done
	expect_equal 'different results' 1 "$(sort -u rows | wc -l)"
	expect_match ' 7$' rows
}

test_a_jump_to_a_functions_start_is_no_call() {
	printf '%s\n' '.globl main' '.type main, @function' 'main: dec %edi' 'jg main' 'js 1f' 'jmp main' \
		'1: xor %eax, %eax' 'ret' '.size main, . - main' >loop.s
	gcc -static -z noexecstack loop.s -o loop
	cover --range main -- ./loop a b
	expect_equal counts '13 1' "$(row_of main)"
}

test_trace_in_order_and_as_umka() {
	local machine start
	compile cover/flow
	start=$((0x$(address_of flow traced)))
	for machine in "${MACHINES[@]}"; do
		cover --trace --range traced -- ./flow pauses
		bareprof report --format trace | cut -d' ' -f3- >"$machine"
	done
	cmp vpmu tcg
	expect_equal steps 55 "$(wc -l <vpmu)"
	expect_equal 'first steps' "$(printf '0 %x\n%x %x' $start $((start + 8)) $((start + 5)))" "$(head -2 vpmu)"
	bareprof report --format umka -o umka
	od -An -v -w8 -tx4 umka | sed -E 's/ 0*([0-9a-f])/ \1/g; s/^ //' |
		cmp - <(printf '%x %x\n' $start $((start + 11)) && cat vpmu)

	LINK='-pie' compile cover/flow
	cover --trace --range traced -- ./flow pauses
	expect_status 1 bareprof report --format umka -o umka
	expect_match '32-bit addresses' err
	cover --range traced -- ./flow pauses
	expect_status 1 bareprof report --format trace
	expect_match 'cover --trace' err
}

# Prints FILE:LINE and whether it ran. gcov also lists the heads of functions, which have no code.
gcov_lines() {
	LINK='-pie' compile "cover/$1" -O0 --coverage -lm
	"./$1" >/dev/null
	gcov --json-format --stdout "$1"*.gcda |
		jq -r '.files[] | .file as $file | .lines[] | "\($file):\(.line_number) \(.count)"' |
		awk '{ sum[$1] += $2 } END { for (line in sum) print line, (sum[line] > 0) }' | sort
}

test_lines_agree_with_gcov() {
	local name machine file line
	for name in image hash text; do
		gcov_lines $name >expected
		LINK='-pie' compile cover/$name -O0 -lm
		for machine in "${MACHINES[@]}"; do
			cover -- ./$name
			bareprof report --format lcov -o "$machine.info"
		done
		cmp vpmu.info tcg.info
		awk -F'[:,]' '$1 == "SF" { file = $2 } $1 == "DA" { print file ":" $2, ($3 > 0) }' tcg.info |
			sort | join expected - >both
		expect_between "lines of $name" $(($(wc -l <expected) * 80 / 100)) 10000 "$(wc -l <both)"
		expect_match ' 1 1$' both
		expect_match ' 0 0$' both
		awk -F'[: ]' '$3 != $4 { print $1, $2 }' both | while read -r file line; do
			sed -n "${line}p" "$file"
		done >differing
		# A line with only a label has a NOP on one of the ways through it.
		expect_equal "lines that differ in $name" '' "$(grep -vE '^ *[a-z]+:;$' differing)"
	done
	genhtml --branch-coverage -o html tcg.info >summary 2>errors
	expect_equal "genhtml's complaints" '' "$(<errors)"
	expect_match "lines.*\($(grep -c '^DA:.*,[1-9][0-9]*$' tcg.info) of $(grep -c ^DA: tcg.info) lines" summary
	expect_match "branches.* of $(grep -c ^BRDA: tcg.info) branches" summary
}

# What Go, Rust and builds outside the source tree leave in their debugging information.
test_lcov_suits_genhtml_whatever_the_compiler_says() {
	mkdir build
	printf '%s\n' 'int pair(void) { return 0; }' '#line 1 "<autogenerated>"' 'int main(void) { return pair(); }' \
		'#ifdef ABSENT' '#line 1 "/absent/library.c"' 'void library(void) {}' '#endif' >source.c
	(cd build && gcc -g ../source.c -o ../whole && gcc -g -DABSENT ../source.c -o ../partial)
	objcopy --redefine-sym 'pair=pair[a,b]' whole
	cover -- ./whole
	expect_status 0 bareprof report --format lcov -o info
	expect_no_match genhtml err
	expect_equal files "SF:$(realpath source.c)" "$(grep ^SF: info)"
	expect_match '^FNDA:1,pair\[a;b\]$' info
	genhtml -q -o html info
	cover -- ./partial
	expect_status 0 bareprof report --format lcov -o info
	expect_match '/absent/library.c; give genhtml --ignore-errors source' err
	genhtml -q --ignore-errors source -o html info
}

test_calls_through_the_plt_have_names() {
	LINK='-pie' compile cover/flow
	cover -- ./flow signals
	expect_equal calls 10 "$(row_of raise@plt | cut -d' ' -f2)"
}

test_a_rebuilt_program_gives_no_wrong_names() {
	compile cover/flow
	cover --range traced -- ./flow pauses
	compile cover/flow -O1
	expect_status 1 bareprof report --format coverage
	expect_match 'as it was traced' err
	expect_status 0 bareprof report --format edges
	expect_match ' 45 flow$' out
	head -c -100 bareprof.pmclog >short
	expect_status 0 bareprof report short --format edges
	expect_match 'counts are missing' err
}

run_tests
