#!/bin/bash
# Linux's own drivers and perf on the models of PEBS and IBS. PERF names another perf, and KVM_HOST
# the folder of another Linux.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
PERF=${PERF:-/usr/bin/perf}
HOST_PROGRAM=$PERF CORE=modelled
# shellcheck source=tests/kvm.bash
. "$ROOT/tests/kvm.bash"

# expect_share WHAT LEAST PATTERN FILE: the percentage of lines that match.
expect_share() {
	expect_between "$1, samples" 100 1000000 "$(wc -l <"$4")"
	expect_between "$1, percent" "$2" 100 $((100 * $(grep -cE -- "$3" "$4") / $(wc -l <"$4")))
}

address() {
	sed -n "s/^$1 0x//p" cycles.out | head -1
}

# samples FILE FIELDS: those that the test program took in ring 3.
samples() {
	"$PERF" script -f -i "$1" --symfs symbols --comms precise -F "comm,$2" | awk '$NF !~ /^ffff/ { $1 = ""; print }'
}

# expect_right_addresses MODEL CPUS PERIOD [OPTION]. The program runs once on each of 1 or 2 CPUs.
expect_right_addresses() {
	compile pmc/precise
	boot_host "model=$1,svm=off,skid=200" "$2" <<-END
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		mount --bind /dev/null /proc/kallsyms # or perf takes far longer to start than to sample
		quick='--no-bpf-event -B -N ${4:-}'
		each='for mask in $(seq -s' ' "$2"); do taskset \$mask ./precise \$0 20000; done'
		step cycles perf record \$quick -e cycles:pp -c 20011 -o cycles.data sh -c "\$each" miss
		step memory perf mem record \$quick -c $3 -o memory.data sh -c "\$each" mixed
	END
	expect_step cycles
	expect_step memory
	expect_no_match 'unchecked MSR|WARNING|NMI received|Unexpected number of pebs' dmesg
	mkdir symbols && ln -s .. symbols/out
	samples cycles.data ip >cycles
	# MFENCE stalls too, and a fixed period can go back and forth between the two.
	expect_share 'cycles at the load' 30 " $(address load)$" cycles
	samples memory.data ip,addr,data_src >memory
	grep " $(address load)$" memory >loads
	expect_share 'loads with their address, from memory' 99 "^ $(address loaded) .*OP LOAD.*RAM" loads
	samples memory.data addr,data_src,ip,sym | grep 'OP STORE.* stores$' >stores
	expect_share 'stores with their address, to L1' 99 "^ $(address stored) .*OP STORE.*L1" stores
}

test_haswell() {
	expect_right_addresses haswell 1 101
}

test_skylake() {
	expect_right_addresses skylake 1 101
}

test_alderlake() {
	expect_right_addresses alderlake 2 101
}

test_lunarlake() {
	expect_right_addresses lunarlake 2 101
}

# IBS cannot tell threads apart, so perf samples the whole machine.
test_zen2() {
	expect_right_addresses zen2 1 4096 -a
}

test_zen4() {
	expect_right_addresses zen4 1 4096 -a
}

run_tests
