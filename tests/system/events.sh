#!/bin/bash
# Event names of current cores, folders of lists, and events with a second register.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Puts the emulated PMU under --machine tcg, where the command refuses no event as not emulated.
use_model() {
	mkdir -p bin
	printf '#!/bin/sh\nexec %s "$@" -plugin %s,core=ideal,model=%s\n' \
		"${QEMU:=$(command -v qemu-system-x86_64)}" "$BUILD/vpmu/plugin.so" "$1" >bin/qemu-system-x86_64
	chmod +x bin/qemu-system-x86_64
	PATH=$PWD/bin:$PATH
}

offcore() {
	printf 'cpu/event=0xb7,umask=1,offcore_rsp=%s/,' "$@" | sed 's/,$//'
}

test_second_registers_are_shared_out() {
	local run=(--machine tcg --ring0 -- ./second_register)
	compile pmc/second_register -nostdlib -I"$ROOT"
	use_model skylake
	# Equal values share a register, another takes the other one, and the front end's is 0x12.
	expect_status $((1 + 4 + 1 + 0x12)) bareprof stat \
		-e "$(offcore 0x10001 0x10004 0x10001),frontend_retired.l1i_miss" "${run[@]}"
	expect_status 125 bareprof record -e "$(offcore 0x10001 0x10002 0x10004)" "${run[@]}"
	expect_match 'other events hold the second register' err
	expect_status 125 bareprof stat -e "$(offcore 0x8000000000000001)" "${run[@]}"
	expect_match 'refuses the value' err
	expect_status 125 bareprof stat -e cpu/event=0xc4,config1=1/ "${run[@]}"
	expect_match 'no second register' err
	use_model kvm-intel
	expect_status 125 bareprof stat -e "$(offcore 0x10001)" "${run[@]}"
	expect_match 'under KVM' err
}

test_current_cores_have_names() {
	compile pmc/known -nostdlib -DROUNDS=1000
	bareprof stat --machine vpmu:zen5 -e ex_ret_instr:u --json -o counts.json -- ./known
	expect_equal instructions 26004 "$(jq '.events[0].runs[0]' counts.json)"
	expect_status 0 bareprof list --machine vpmu:alderlake --smp 2 l2_miss
	expect_match '^  MEM_LOAD_RETIRED.L2_MISS$' out
	expect_match '^  MEM_LOAD_UOPS_RETIRED.L2_MISS$' out
}

test_cache_names_count_on_the_core_model_or_are_refused() {
	local model names=LLC-loads,LLC-load-misses,L1-icache-load-misses
	compile pmc/known -nostdlib -DROUNDS=1000
	for model in skylake alderlake zen4; do
		bareprof stat --machine vpmu:$model,core=modelled -e $names --json -o counts.json -- ./known
		expect_between "$model: the least count" 1 100000 "$(jq '[.events[].runs[]] | min' counts.json)"
	done
	expect_status 125 bareprof stat --machine vpmu,core=modelled -e r01a3 -- ./known
	expect_match 'does not count this event' err
}

# counted MACHINE [OPTION...]: what the event MINE counts in ./known.
counted() {
	bareprof stat --machine "$@" -e mine:u --json -o counts.json -- ./known
	jq '.events[0].runs[0]' counts.json
}

# MINE is instructions on some cores and branches on others.
test_a_folder_in_the_layout_of_linux() {
	compile pmc/known -nostdlib -DROUNDS=1000
	mkdir -p lists/{hybrid,old,new}
	cat >lists/mapfile.csv <<-'EOF'
		Family-model,Version,Filename,EventType
		GenuineIntel-6-5E-[012],v1,old,core
		GenuineIntel-6-(97|9A),v1,hybrid,core
		AuthenticAMD-23-[[:xdigit:]]+,v1,absent,core
		AuthenticAMD-25-([245][[:xdigit:]]|[[:xdigit:]]),v1,old,core
		AuthenticAMD-25-[[:xdigit:]]+,v1,new,core
	EOF
	echo '[{"EventName": "MINE", "EventCode": "0xc0"}]' >lists/old/a.json
	echo '[{"EventName": "MINE", "EventCode": "0xc2", "BriefDescription": "a\u001b[2Jb"}]' >lists/new/a.json
	echo '[{"EventName": "MINE", "EventCode": "0xc0", "Unit": "cpu_core"},
		{"EventName": "MINE", "EventCode": "0xc4", "Unit": "cpu_atom"}]' >lists/hybrid/a.json
	export BAREPROF_EVENTS=lists
	expect_equal P-core 26004 "$(counted vpmu:alderlake)"
	expect_equal E-core 5001 "$(counted vpmu:alderlake --smp 2 --cpu 1)"
	expect_between 'Zen 4' 5001 5010 "$(counted vpmu:zen4)"
	expect_status 125 bareprof stat --machine vpmu:skylake -e mine -- ./known
	expect_match 'belongs to other CPUs' err
	expect_status 0 bareprof list --machine vpmu:zen4 mine
	expect_match '^      a\\x1b\[2Jb$' out
	expect_no_match /old out
	echo '[{' >lists/new/b.json
	expect_status 125 bareprof stat -e mine -- ./known
	expect_match 'lists/new/b.json:2' err
	BAREPROF_EVENTS=nowhere expect_status 125 bareprof stat -e mine -- ./known
	expect_match 'BAREPROF_EVENTS: cannot read nowhere/mapfile.csv' err
}

test_a_folder_in_the_layout_of_perfmon() {
	compile pmc/known -nostdlib -DROUNDS=1000
	mkdir -p lists/LNL
	cat >lists/mapfile.csv <<-'EOF'
		GenuineIntel-6-BD,V1,/LNL/small.json,hybridcore,0x20,0x000003,Atom
		GenuineIntel-6-BD,V1,/LNL/big.json,hybridcore,0x40,0x000003,Core
	EOF
	echo '{"Events": [{"EventName": "MINE", "EventCode": "0xc0"}]}' >lists/LNL/big.json
	echo '{"Events": [{"EventName": "MINE", "EventCode": "0xc4"}]}' >lists/LNL/small.json
	export BAREPROF_EVENTS=lists
	expect_equal P-core 26004 "$(counted vpmu:lunarlake)"
	expect_equal E-core 5001 "$(counted vpmu:lunarlake --smp 2 --cpu 1)"
}

run_tests
