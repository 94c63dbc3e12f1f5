#!/bin/bash
# The drivers of counters and branch records, on each model of the emulated PMU.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/pmc.bash
. "$ROOT/tests/pmc.bash"

BRANCHES=$((5 * ROUNDS + 1))

# Each model with the options that choose each of its core types.
each_core() {
	printf -- '--machine vpmu:%s\n' "${MODELS[@]}"
	printf -- '--machine vpmu:%s --smp 2 --cpu 1\n' alderlake lunarlake
}

test_every_core_counts_exactly_five_times() {
	local options
	compile_known
	while read -ra options; do
		bareprof stat "${options[@]}" -e instructions:u,branches:u -r 5 --json -o counts.json -- ./known </dev/null
		expect_equal "${options[*]}" "[[5,[$INSTRUCTIONS]],[5,[$BRANCHES]]]" \
			"$(jq -c '[.events[].runs | [length, unique]]' counts.json)"
	done < <(each_core)
}

# The pairs of functions that the program's branches go between, as the profile has them.
branch_pairs() {
	bareprof report --format branches | grep -oE '\b(_start|heavy|light)\b.*\b(_start|heavy|light)\b' |
		sed -E 's/^([a-z_]+).*\b(_start|heavy|light)$/\1>\2/' | LC_ALL=C sort -u | xargs
}

test_every_core_samples_with_its_branch_records() {
	local options
	compile_known
	while read -ra options; do
		if [[ ${options[1]} =~ p4|k10|zen2|kvm-amd ]]; then
			expect_status 125 bareprof record "${options[@]}" -b -- ./known </dev/null
			expect_match 'cannot record branches' err
			bareprof record "${options[@]}" -e instructions:u -c 2500 -- ./known </dev/null
		else
			bareprof record "${options[@]}" -e instructions:u -c 2500 -j any,u -- ./known </dev/null
			expect_equal "${options[*]}: branches" \
				'_start>_start _start>heavy _start>light heavy>_start light>_start' "$(branch_pairs)"
		fi
		expect_profile "${options[*]}" 2500 2
	done < <(each_core)
}

# The period is so short that the records reach back past the last NMI.
test_records_hold_each_branch_once_and_none_of_the_handler() {
	ROUNDS=20000
	compile_known
	bareprof record --machine vpmu:skylake -b -e instructions:u -c 100 -- ./known
	bareprof report --format branches --percent-limit 0 >pairs
	expect_between 'returns from heavy' $((ROUNDS - 10)) $ROUNDS "$(awk '$3 ~ /^heavy/ && $4 ~ /^_start/ { print $2 }' pairs | tr -d ,)"
	expect_no_match 'nmi_entry|release' pairs
}

test_branch_filters_keep_their_types() {
	local model
	compile_known
	for model in skylake alderlake zen4; do
		bareprof record --machine vpmu:$model -c 50000 -j call,u -- ./known
		expect_equal "$model: calls" '_start>heavy _start>light' "$(branch_pairs)"
	done
	expect_status 125 bareprof record --machine vpmu:core2 -j call -- ./known
	expect_match 'cannot filter' err
	expect_status 125 bareprof record --machine vpmu:zen4 -j any,k -- ./known
	expect_match 'do not freeze' err
}

# The periods are short and cover the kernel, so that overflows also fall inside the handler.
test_several_sources_sample_together() {
	local model
	compile_known
	for model in nehalem skylake zen2 zen4; do
		bareprof record --machine vpmu:$model -e instructions/period=1000/u,branches/period=200/ \
			-e cycles/period=3000/,timer/period=5000/ -- ./known
		expect_profile "$model: instructions" 1000 2 --event instructions/period=1000/u
		expect_between "$model: branches" $((BRANCHES / 200)) $((2 * BRANCHES / 200)) \
			"$(samples . --event branches/period=200/)"
		expect_between "$model: timer" $((INSTRUCTIONS / 5000)) $((3 * INSTRUCTIONS / 5000)) \
			"$(samples . --event timer/period=5000/)"
	done
}

test_reference_cycles_are_sampled() {
	compile_known
	bareprof record --machine vpmu:skylake -e ref-cycles:u -c 2500 -- ./known
	expect_profile ref-cycles 2500 2
}

test_more_events_than_counters() {
	local events=r00c0:u,r00c4:u,branches:u,branch-instructions:u,inst_retired.any:u,core::br_inst_retired.any:u
	compile_known
	bareprof stat --machine vpmu:core2 -e $events --json -o counts.json -- ./known
	expect_equal counts "[$INSTRUCTIONS,$BRANCHES,$BRANCHES,$BRANCHES,$INSTRUCTIONS,$BRANCHES]" \
		"$(jq -c '[.events[].runs[]]' counts.json)"
	expect_status 125 bareprof record --machine vpmu:core2 -e $events -- ./known
	expect_match 'no counter is left' err
}

test_events_that_cannot_be_counted_say_why() {
	local machine event cause
	compile_known
	while read -r machine event cause; do
		expect_status 125 bareprof stat --machine "$machine" -e "$event" -- ./known </dev/null
		expect_match "$cause" err
	done <<-EOF
		vpmu:haswell skl::inst_retired.any_p belongs to other CPUs
		vpmu:zen2 inst_retired.any belongs to other CPUs
		vpmu:zen2 ref-cycles no such event
		vpmu:zen4 cache-misses emulated PMU
		vpmu:p4 r00c0 Pentium 4
		vpmu:skylake uncore-cycles Nehalem or Westmere
		vpmu:skylake,fault=dead-counters cycles do not count
		tcg cycles offers no counters
		tcg tsc:u one ring
	EOF
}

# The command keeps some of the plugin's options, and the events that it leaves at zero, from users.
use_plugin() {
	add_qemu_options "-plugin $BUILD/vpmu/plugin.so,$1"
}

test_every_legacy_record_format() {
	local format
	for format in 0 1 2 3 4 5 6 7; do
		use_plugin model=skylake,lbr-format=$format
		expect_status 0 bareprof selftest --machine tcg --require lbr,btf
	done
}

# Only cycles count here, so all slots are what the other shares leave.
test_top_down_events_are_sums_of_counters() {
	compile_known
	use_plugin model=skylake
	bareprof stat --machine tcg -e slots:u,topdown-retiring:u,topdown-be-bound:u --json -o counts.json -- ./known
	expect_equal slots "[$((4 * INSTRUCTIONS)),0,$((4 * INSTRUCTIONS))]" "$(jq -c '[.events[].runs[]]' counts.json)"
	expect_status 125 bareprof record --machine tcg -e topdown-be-bound -- ./known
	expect_match 'can only be counted' err
}

test_late_nmis_are_neither_lost_nor_stray() {
	local model
	compile_known
	for model in zen2 zen4 skylake; do
		use_plugin model=$model,skid=60
		bareprof record --machine tcg -e instructions/period=5000/u,cycles/period=4000/u -- ./known
		expect_profile "$model: instructions" 5000 3 --event instructions/period=5000/u
		expect_profile "$model: cycles" 4000 3 --event cycles/period=4000/u
	done
}

# The events that the samples of bareprof.pmclog stand for.
weight() {
	bareprof report --format callgrind | awk '$1 == "summary:" || $1 == "totals:" { n = $2 } END { print n + 0 }'
}

# expect_weight WHAT EVENTS PERCENT
expect_weight() {
	expect_between "$1: events" $(($2 * (100 - $3) / 100)) $(($2 * (100 + $3) / 100)) "$(weight)"
}

# The skid is a third of the first period, and forty times the second.
test_events_during_skid_are_credited() {
	local model period
	ROUNDS=2000000 INSTRUCTIONS=$((26 * 2000000 + 4))
	compile_known
	for model in skylake zen2 kvm-amd; do
		for period in 300000 2500; do
			bareprof record --machine vpmu:$model,fault=late-pmi -e instructions:u -c $period -- ./known
			expect_weight "$model, period $period" $INSTRUCTIONS 3
		done
	done
}

# The handler's way in and out is a tenth of this period.
test_the_handler_is_not_credited_to_the_program() {
	local model
	compile_known
	for model in skylake zen2 zen4; do
		bareprof record --machine vpmu:$model -e instructions -c 1000 -- ./known
		expect_weight $model $INSTRUCTIONS 2
	done
}

# Each process runs for fewer instructions than the skid, so every NMI comes after it has stopped.
test_late_nmis_at_a_context_switch_become_samples() {
	local model skid event counted
	compile pmc/rally -DEXCHANGES=5000
	while read -r model skid event; do
		use_plugin "model=$model,skid=$skid"
		bareprof stat --machine tcg -e "$event" --json -o counts.json -- ./rally </dev/null
		counted=$(jq '.events[0].runs[0]' counts.json)
		expect_status 0 bareprof record --machine tcg -e "$event" -c $((counted / 400)) -- ./rally </dev/null
		expect_no_match 'lost|before the first sample' err
		expect_weight "$model, skid $skid, $event" "$counted" 5
		expect_between "$model, skid $skid, $event: percent under main" 85 100 $((100 * $(samples ';main') / $(samples)))
	done <<-EOF
		skylake 1500 instructions:u
		zen2 1500 instructions:u
		kvm-intel 100000 instructions:u
		zen4 1500 instructions
	EOF
}

# The program turns measuring off and exits before the first NMI comes.
test_samples_that_are_all_lost_bring_no_advice_to_take_more() {
	printf '#include <bareprof.h>\nint main(void) { bareprof_pause(); }' >pause.c
	gcc -O2 -static -I"$ROOT/include" pause.c -o pause
	expect_status 0 bareprof record --machine vpmu:skylake,fault=late-pmi -e instructions:u -c 200 -- ./pause
	expect_match ' 0 samples' err
	expect_match ' 1 lost' err
	expect_no_match 'more often' err
}

test_an_overflow_while_lvtpc_is_masked_does_not_end_sampling() {
	local model
	compile_known
	for model in haswell skylake alderlake nehalem; do
		bareprof record --machine vpmu:$model,fault=masked-overflow -e instructions:u -c 2500 -- ./known
		expect_profile $model 2500 2
	done
}

# Each NMI costs 3,000 events, which is three periods.
test_a_period_that_lets_no_instruction_retire_is_throttled() {
	local model
	ROUNDS=20000
	compile_known
	for model in skylake zen2 zen4; do
		LIMIT=20 expect_status 0 bareprof record --machine vpmu:$model,fault=costly-nmi -e instructions:u -c 1000 -- ./known
		expect_match 'period of instructions:u was raised' err
		expect_between "$model: percent in heavy" 60 85 $((100 * $(samples 'heavy$') / $(samples)))
	done
}

test_a_loop_with_one_branch_is_not_throttled() {
	compile pmc/ten -nostdlib
	expect_status 0 bareprof record --machine vpmu:skylake -e branches:u -c 200 -- ./ten
	expect_no_match 'was raised' err
	bareprof stat --machine vpmu:skylake -e branches:u --json -o counts.json -- ./ten
	local expected=$(($(jq '.events[0].runs[0]' counts.json) / 200))
	expect_between samples $((expected * 98 / 100)) $((expected * 102 / 100)) "$(samples)"
}

test_a_debugctl_that_faults_costs_at_most_the_branch_records() {
	local model
	compile_known
	for model in skylake alderlake zen5 zen4; do
		bareprof record --machine vpmu:$model,fault=no-debugctl -e instructions:u -c 2500 -- ./known
		expect_profile $model 2500 2
	done
	expect_status 125 bareprof record --machine vpmu:zen5,fault=no-debugctl -b -- ./known
	expect_match 'registers of the branch records fault' err
	bareprof record --machine vpmu:zen4,fault=no-debugctl -c 50000 -j call,u -- ./known
	expect_equal 'calls on Zen 4, whose records never freeze' '_start>heavy _start>light' "$(branch_pairs)"
}

test_a_counter_that_wraps_keeps_its_count() {
	compile pmc/wrap -nostdlib -I"$ROOT"
	bareprof stat --machine vpmu:core2 --ring0 -e instructions --json -o counts.json -- ./wrap
	expect_between instructions $((3 << 40)) $(((3 << 40) + 10000)) "$(jq '.events[0].runs[0]' counts.json)"
}

test_uncore_counts_once_for_the_package() {
	compile_known
	bareprof stat --machine vpmu:nehalem --smp 2 -e uncore-cycles --json -o counts.json -- ./known
	expect_between uncore-cycles $INSTRUCTIONS $((INSTRUCTIONS * 11 / 10)) "$(jq '.events[0].runs[0]' counts.json)"
}

test_the_firmware_keeps_its_counters() {
	nasm "$ROOT/tests/programs/pmc/firmware.asm" -o firmware.rom
	od -An -v -tu1 firmware.rom | awk '{ for (i = 1; i <= NF; i++) sum += $i } END { printf "\\x%x", (256 - sum % 256) % 256 }' >sum
	printf '%b' "$(<sum)" >>firmware.rom
	add_qemu_options "-bios bios-256k.bin -option-rom $PWD/firmware.rom"
	compile pmc/firmware_check -nostdlib -I"$ROOT"
	expect_status 0 bareprof record --machine vpmu:skylake --ring0 -e cycles,instructions,branches -c 5000 -- ./firmware_check
	expect_match '3 general counters, 1 fixed counters, 3 counters held by the firmware' err
	expect_between 'samples of cycles' 380 420 "$(samples . --event cycles)"
	expect_status 125 bareprof stat --machine vpmu:skylake --ring0 -e ref-cycles -- ./firmware_check
	expect_match 'free and working' err
	expect_status 0 bareprof selftest --machine vpmu:skylake
	expect_match 'counter 0.*SKIP the firmware holds it' out
}

run_tests
