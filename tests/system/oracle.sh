#!/bin/bash
# Samples, chains and branch records, against what the oracle saw the machine do.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/oracle/oracle.bash
. "$ROOT/tests/oracle/oracle.bash"

# record [ORACLE OPTION]... -- ARGUMENT...: leaves ./oracle, ./samples and ./out.
record() {
	local options=()
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	expect_status 0 watched "${options[@]}" bareprof record --machine "${MACHINE:-vpmu}" "${@:2}"
	samples_of bareprof.pmclog >samples
}

# both_ways CHECK: with and without frame pointers.
both_ways() {
	compile chains
	"$1"
	compile chains -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
	"$1"
}

check_shares() {
	local name share
	bareprof report --format folded >stacks
	for name in half:50 third:30 fifth:20; do
		share=$(awk -v leaf="${name%:*}" '{ all += $NF } $1 ~ ";" leaf "$" { own += $NF }
			END { print 100 * own / all }' stacks)
		expect_between "share of $name" $((${name#*:} - 2)) $((${name#*:} + 2)) "$share"
	done
}

test_shares_and_totals_on_vpmu() {
	compile known_shares
	record -- -e instructions:u -c 2000 -- ./known_shares
	check_shares
	local samples instructions
	samples=$(grep -c ^chain samples)
	instructions=$(awk '$1 == "count" && length($2) < 16 { sum += $3 } END { print sum }' oracle)
	expect_between 'instructions' 20000000 20100000 "$instructions"
	expect_between 'samples times period' $((instructions * 98 / 100)) $((instructions * 102 / 100)) \
		$((samples * 2000))
}

test_shares_on_tcg() {
	compile known_shares
	MACHINE=tcg record -- -e timer -c 4000 -- ./known_shares
	check_shares
	expect_true_chains known_shares
}

# The kernel's probes at boot raise the same NMIs in a run that is too short for any sample.
test_every_pmi_is_reported_or_lost() {
	local probes
	compile known_shares
	record -- -c 1000000000 -- ./known_shares
	probes=$(grep -c ^chain oracle || true)
	record -- -c 3000 -- ./known_shares
	expect_between PMIs 6000 8000 $(($(grep -c ^chain oracle) - probes))
	expect_equal 'samples and losses' $(($(grep -c ^chain oracle) - probes)) \
		"$(awk '$1 == "chain" { sum++ } $1 == "lost" { sum += $2 } END { print sum }' samples)"
}

test_every_branch_was_taken() {
	record -- -b -e instructions:u -c 50000 -- "$BUILD/bench/workloads/sqlite"
	awk 'NR == FNR { if ($1 == "edge") taken[$2, $3]; next }
		$1 == "branch" && length($2) < 16 && length($3) < 16 { print (($2, $3) in taken ? "taken" : $0) }' \
		oracle samples >branches
	expect_no_match ^branch branches
	expect_between 'branches' 15000 30000 "$(wc -l <branches)"
}

plain_stacks() {
	record -- -e instructions:u -c 997 -- ./chains leaves library stubs realigned
	expect_true_chains chains
}

test_leaves_prologues_glibc_stubs_and_realigned_stacks() {
	both_ways plain_stacks
}

# musl has neither call-frame information nor frame pointers.
test_musl() {
	COMPILER=musl-gcc compile chains -Wl,--unresolved-symbols=ignore-all
	record -- -e instructions:u -c 997 -- ./chains leaves library
	expect_true_chains chains
}

# With neither symbols nor call-frame information, only RBP and the fix-ups are left.
test_frame_pointers_alone() {
	compile chains -O0 -g0 -fcf-protection -fno-asynchronous-unwind-tables
	strip -o stripped chains
	record -- -e instructions:u -c 997 -- ./stripped leaves deep
	expect_true_chains chains
}

test_stripped_program() {
	compile chains
	strip -o stripped chains
	record -- -e instructions:u -c 997 -- ./stripped leaves library
	expect_true_chains chains
}

# LD_BIND_NOT sends every call through the PLT's slow path and the loader's resolver.
test_shared_libraries_and_lazy_binding() {
	LINK=-Wl,-z,lazy compile chains
	record -- -e instructions:u -c 997 --env LD_BIND_NOT=1 -- ./chains stubs leaves
	expect_true_chains chains
}

signal_frames() {
	record handler="$(address_of chains handler)" restorer="$(address_of chains __restore_rt)" -- \
		-e instructions:u -c 499 -- ./chains signals
	expect_true_chains chains
}

test_signal_frames() {
	both_ways signal_frames
}

# Halfway through a switch of stacks there is no one true chain.
other_stacks() {
	record context="$(address_of chains __start_context)" -- \
		-e instructions:u -c 997 -- ./chains coroutines jumps threads
	expect_true_chains chains '_*(swapcontext|longjmp|longjmp_cancel|clone3)'
}

test_coroutines_longjmp_and_threads() {
	both_ways other_stacks
}

deep_stacks() {
	record -- -e instructions:u -c 997 -- ./chains deep
	expect_true_chains chains
	expect_equal 'longest chain' 512 "$(awk 'NF > most { most = NF } END { print most - 1 }' samples)"
}

test_deep_recursion_keeps_its_innermost_frames() {
	both_ways deep_stacks
}

test_kernel_chains_go_on_into_the_program() {
	compile chains
	record -- -e instructions -c 1999 -- ./chains kernel
	expect_match '^chain ffff.* 4[0-9a-f]{5}$' samples
	expect_true_chains chains
}

test_real_programs() {
	local name
	for name in lua png-fp; do
		record -- -c 20011 -- "$BUILD/bench/workloads/$name"
		expect_true_chains "$BUILD/bench/workloads/$name" '_*longjmp(_chk)?'
	done
}

# Without symbols no rules are inferred, so the walk must follow RBP.
test_a_wild_stack_ends_one_chain_and_nothing_else() {
	compile wild_stacks -Wl,--no-eh-frame-hdr 2>linker-complaints
	strip -o stripped wild_stacks
	record -- -e instructions:u -c 997 -- ./stripped
	expect_equal output 749925000 "$(<out)"
	expect_true_chains wild_stacks 'wild_.*'
	sed -n 's/^chain //p' samples | in_functions wild_stacks | grep ^wild_ >wild
	expect_equal 'functions sampled' 15 "$(cut -d' ' -f1 wild | sort -u | wc -l)"
	expect_between 'longest wild chain' 1 6 "$(awk 'NF > most { most = NF } END { print most }' wild)"
	expect_no_match ' ffff' wild
	expect_match '^lost 0$' samples
}

run_tests
