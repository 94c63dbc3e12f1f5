#!/bin/bash
# Precise samples and samples of memory, by PEBS and IBS on the emulated PMU.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# record MACHINE MODE ROUNDS OPTION...: leaves the addresses in ./out, and in ./samples a line for
# each sample: its instruction, and then any address, latency, source and flags.
record() {
	[[ -e precise ]] || compile pmc/precise
	expect_status 0 bareprof record --machine "vpmu:$1" "${@:4}" -o profile -- ./precise "$2" "$3"
	expect_no_match lost err
	bareprof report profile --format raw | awk '
		$1 == "access" { gsub(/[a-z]+=/, ""); access = $3 " " $4 " " $5 " " $6 }
		$1 == "callchain" { print $9, access; access = "" }' >samples
}

address() {
	sed -n "s/^$1 //p" out
}

# percent PATTERN: of the samples
percent() {
	awk -v pattern="^$1" '$0 ~ pattern { n++ } END { print int(100 * n / NR) }' samples
}

test_precise_samples_land_on_the_missing_load_despite_skid() {
	local model
	for model in haswell skylake alderlake zen4; do
		record "$model,core=modelled,skid=200" miss 2000 -e cycles:upp -c 3001
		expect_between "$model, percent at the load" 50 90 "$(percent "$(address load) ")"
	done
	record skylake,core=modelled,skid=200 miss 2000 -e cycles:u -c 3001
	expect_between "ordinary samples, percent at the load" 0 1 "$(percent "$(address load) ")"
	record skylake,core=modelled,skid=200 miss 9000 -e MEM_LOAD_RETIRED.L3_MISS:up -c 50
	expect_between "misses, percent at the load" 90 100 "$(percent "$(address load) ")"
}

test_loads_and_stores_have_their_address_source_and_latency() {
	local model loads stores
	for model in haswell skylake alderlake lunarlake 'alderlake --smp 2 --cpu 1' 'lunarlake --smp 2 --cpu 1' zen2 zen5; do
		local -a words period=100
		read -ra words <<<"$model"
		[[ $model == zen* ]] && period=701
		record "${words[0]},core=modelled" miss 30000 "${words[@]:1}" -e mem-loads:u,mem-stores:u -c $period
		loads=$(grep -cE "^$(address load) $(address loaded) [0-9]{3} 6 0x1$" samples)
		stores=$(grep -cE "^$(address store) $(address stored) [0-9] 1 0x2$" samples)
		expect_between "$model, loads that the samples stand for" 20000 40000 $((loads * period))
		expect_between "$model, stores that the samples stand for" 20000 40000 $((stores * period))
		expect_equal "$model, samples of the two" $((loads + stores)) \
			"$(grep -cE "^($(address load)|$(address store)) " samples)"
	done
}

# total EVENT: the events that the samples in ./profile stand for.
total() {
	bareprof report profile --format memory | sed -n "s/^Samples: .* of $1.*, \([0-9,]*\) in all/\1/p" | tr -d ,
}

test_without_chains_one_interrupt_brings_many_samples() {
	local model words
	for model in skylake alderlake 'lunarlake --smp 2 --cpu 1'; do
		read -ra words <<<"$model"
		record "${words[0]},core=modelled,skid=200,stats=stats" miss 10000 "${words[@]:1}" --no-chains \
			-e mem-loads:u,mem-stores:u -c 20
		expect_between "$model, loads" 450 560 "$(grep -cE "^$(address load) $(address loaded) [0-9]{3} 6 0x1$" samples)"
		expect_between "$model, stores" 450 560 "$(grep -cE "^$(address store) $(address stored) [0-9] 1 0x2$" samples)"
		expect_between "$model, interrupts" 5 50 "$(sed -n 's/^pmis //p' stats)"
	done
}

test_batches_reach_every_instruction_of_a_loop_and_keep_the_total() {
	record skylake,core=modelled stores 100000 --no-chains -e mem-stores:u -c 600
	grep " $(address stored) " samples | cut -d' ' -f1 | sort | uniq -c | awk '{ print $1 }' | sort -n >counts
	expect_equal stores 6 "$(wc -l <counts)"
	expect_between 'the most samples of a store, less the fewest' 0 12 $(($(tail -1 counts) - $(head -1 counts)))
	expect_between 'all stores' 595000 610000 "$(total mem-stores)"
	record alderlake calls 20000 --no-chains -e instructions:upp -c 3000
	bareprof report profile >top
	expect_match ' 4,6[0-9]{2},[0-9]{3} in all' top
}

test_a_batch_belongs_to_the_thread_and_the_mapping_of_its_time() {
	local cpus
	compile pmc/remap -pthread
	for cpus in 1 2; do
		expect_status 0 bareprof record --machine vpmu,core=modelled --smp $cpus -d --no-chains \
			-e mem-stores:u -c 47 -o profile -- ./remap
		for thread in 100:main 101:other; do
			bareprof report profile --format json --tid "${thread%:*}" | jq -r '.memory.rows[] | .name as $file |
				.code[] | select(.function | test("_(first|second)$")) | "\($file) \(.function)"' | sort >uses
			expect_equal "$cpus CPUs" "/tmp/first ${thread#*:}_first /tmp/second ${thread#*:}_second" "$(xargs <uses)"
		done
	done
}

test_records_that_overflow_the_buffer_are_counted_as_lost() {
	local kept lost
	compile pmc/precise
	expect_status 0 bareprof record --machine vpmu,core=modelled,fault=late-pmi --no-chains -e mem-stores:u \
		-c 1000 -o profile -- ./precise stores 200000
	bareprof report profile --format raw >records
	kept=$(grep -c ^callchain records)
	lost=$(sed -n 's/^trailer.* lost=\([0-9]*\),.*/\1/p' records)
	expect_between 'samples lost' 200 900 "$lost"
	expect_between 'samples kept or lost' 1080 1320 $((kept + lost))
}

test_precise_sampling_is_tried_only_if_an_event_may_need_it() {
	compile pmc/precise
	expect_status 0 bareprof stat --machine vpmu,stats=plain -r 1 -e instructions -- ./precise calls 1
	expect_status 0 bareprof record --machine vpmu,stats=tried -e cycles:P -c 100000000 -- ./precise calls 1
	expect_equal 'PMIs of the trial' 2 $(($(sed -n 's/^overflows //p' tried) - $(sed -n 's/^overflows //p' plain)))
}

test_data_option_samples_loads_and_stores() {
	record skylake,core=modelled miss 20000 -d
	expect_match "^$(address load) $(address loaded) " samples
	expect_match "^$(address store) $(address stored) " samples
	expect_no_match '^[^ ]+ $' samples
}

# One counter can overflow in the code by which the NMI of the other is entered or left.
test_the_handler_is_not_sampled() {
	local model
	for model in haswell skylake alderlake zen4; do
		record "$model,core=modelled" calls 20000 -e mem-loads/ldlat=3/,mem-stores -c 211
		bareprof report profile --format=folded --event mem-stores >folded
		bareprof report profile --format=folded --event mem-loads/ldlat=3/ >>folded
		expect_match ';calls;left ' folded
		expect_no_match 'nmi|^claim|^release' folded
	done
	record skylake,core=modelled calls 100000 --no-chains -e mem-loads/ldlat=3/,mem-stores -c 211
	bareprof report profile --format=folded --event mem-stores >folded
	expect_match '^left ' folded
	expect_no_match 'nmi|^claim' folded
}

test_chains_are_those_of_the_record_and_not_of_the_nmi() {
	local machine name
	for machine in skylake,skid=0 skylake,skid=70 haswell,skid=200 lunarlake,skid=200 zen4,skid=130; do
		record "$machine" calls 9000 -e cycles:upp -c 3001
		bareprof report profile --format=folded | grep -E 'left|right' >folded
		for name in left right; do
			expect_between "$machine, samples in ${name}_leaf" 130 220 \
				"$(sed -n "s/.*;main;calls;$name;${name}_leaf //p" folded)"
		done
		sed -E '/;main;calls;(left(;left_leaf)?|right(;right_leaf)?) /d' folded >wrong
		expect_no_match . wrong
	done
}

test_without_branch_records_a_late_sample_gets_no_callers() {
	record zen2,skid=70 calls 3000 -e cycles:upp -c 3001
	bareprof report profile --format=folded >folded
	expect_match 'left_leaf ' folded
	expect_no_match 'left;right|right;left|calls;(left|right)_leaf' folded
}

test_a_precise_event_and_an_ordinary_one_share_interrupts() {
	local events
	for events in instructions:upp,branches:u branches:u,instructions:upp; do
		record skylake,skid=200 calls 20000 -e $events -c 1000
		bareprof report profile --event instructions:upp >top
		expect_match '^Samples: 4,[4-7][0-9]{2} of instructions' top
	done
}

test_the_default_event_of_an_image_is_precise() {
	compile pmc/precise
	bareprof record -c 3001 --image run.iso --then poweroff -- ./precise miss 2000
	timeout -k 1 100 qemu-system-x86_64 -nodefaults -display none -no-reboot -cpu max -m 256 \
		-icount shift=0,sleep=off -plugin "$BUILD/vpmu/plugin.so,model=skylake,skid=200,core=modelled" \
		-serial file:serial -cdrom run.iso
	expect_status 0 bareprof decode serial -o profile
	bareprof report profile --format=raw >raw
	expect_between "samples at the load" 80 200 "$(grep -cE "depth=[0-9]+ $(address load) .* " raw)"
	expect_match 'name="cycles"' raw
}

test_branch_events_name_the_branch() {
	record skylake calls 3000 -e branches:up -c 101
	objdump -d precise | awk '/[\t ](j[a-z]+|call|ret|syscall)( |$)/ { print "0x" $1 }' | tr -d : >branches
	expect_between samples 200 400 "$(wc -l <samples)"
	expect_equal "samples at other instructions" "" "$(comm -23 <(tr -d ' ' <samples | sort -u) <(sort branches))"
	record skylake,core=modelled,skid=50 calls 10 -e branch-misses:up -c 3
	expect_between mispredicts 50 5000 "$(wc -l <samples)"
	expect_equal "mispredicts at other instructions" "" "$(comm -23 <(tr -d ' ' <samples | sort -u) <(sort branches))"
}

test_what_cannot_be_precise_is_refused() {
	local machine event message
	compile pmc/precise
	while read -r machine event message; do
		expect_status 125 bareprof record --machine "vpmu:$machine" -e "$event" -- ./precise
		expect_match "$message" err
	done <<-END
		nehalem cycles:p needs working PEBS
		kvm-amd cycles:p hypervisor offers no precise
		skylake,core=modelled cache-misses:p only cycles and events of retirement
		zen4 branches:p precise only for cycles
		skylake mem-loads ideal core
		skylake timer:p only the events of a core
	END
	record nehalem calls 1000 -e cycles:P -c 3001
	expect_between "samples where :P is not precise" 100 1000 "$(wc -l <samples)"
}

test_selftest_finds_planted_faults() {
	local model
	for model in skylake zen4; do
		expect_status 1 bareprof selftest --machine vpmu:$model,core=modelled,fault=imprecise-ip
		expect_equal "$model, failed" precise.instruction "$(awk '/^not ok/ { print $5 }' out | uniq)"
		expect_status 1 bareprof selftest --machine vpmu:$model,core=modelled,fault=wrong-address
		expect_equal "$model, failed" precise.data "$(awk '/^not ok/ { print $5 }' out | uniq)"
	done
}

run_tests
