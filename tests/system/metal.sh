#!/bin/bash
# What a real machine needs for its measurements to mean something: clock, topology and memory.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# boot MODEL [QEMU_OPTION...]: boots run.iso, and leaves the program's output in ./out.
boot() {
	rm -f capture
	expect_status 0 timeout -k 1 200 qemu-system-x86_64 -nodefaults -display none -no-reboot -cpu max -m 128 \
		-plugin "$BUILD/vpmu/plugin.so,model=$1" -cdrom run.iso -serial file:capture "${@:2}"
	expect_status 0 bareprof decode capture
}

image() {
	expect_status 0 bareprof "$1" --image run.iso --then poweroff "${@:2}"
}

# Each socket is a node with two cores of two threads. The firmware lists a core's threads together.
test_threads_get_whole_cores_and_local_memory_first() {
	compile kernel/topology -pthread
	image record -- ./topology /sys/devices/system/{cpu/cpu2/topology/{core_id,physical_package_id,thread_siblings_list,core_siblings},node/node1/cpulist}
	boot skylake -smp 8,sockets=2,cores=2,threads=2 \
		-object memory-backend-ram,id=low,size=64M -numa node,memdev=low,cpus=0-3 \
		-object memory-backend-file,id=high,size=64M,mem-path=high,share=on -numa node,memdev=high,cpus=4-7
	expect_equal 'APIC IDs and nodes of the threads' '0:0 2:0 4:1 6:1 1:0 3:0 5:1 7:1' "$(head -1 out)"
	expect_equal '/sys' '0 1 2,6 cc 2-3,6-7' "$(tail -n +2 out | xargs)"
	expect_equal 'pages in the second node' 'APIC 4 APIC 5 APIC 6 APIC 7' "$(grep -aoP 'page of \KAPIC \d' high | sort -u | xargs)"
}

# expect_clock MODEL LOW HIGH TEXT: the effective clock, in hundredths of the TSC's rate, and the rest of its line.
expect_clock() {
	boot "$1" -icount shift=0,sleep=off
	bareprof report >top
	expect_match "^Clock: +[0-9]+ MHz effective, $4; microcode: 0x2a$" top
	expect_between "$1's clock" "$2" "$3" "$(awk '$1 == "Clock:" { print $2 / 10 }' top)"
}

test_reports_give_the_clock_and_what_disturbed_it() {
	compile known_shares
	image record -- ./known_shares
	expect_clock skylake 149 151 'set to max by EIST; throttling: none; SMIs: [23]'
	expect_clock lunarlake 129 131 'set to max by HWP; throttling: by power; SMIs: [23]'
	image stat --clock base -r 1 -e instructions -- true
	boot zen5 -icount shift=0,sleep=off
	cat out err >printed
	expect_match '^Clock: (999|100[01]) MHz effective, set to base by CPPC; throttling: unknown; SMIs: unknown; microcode: 0x2a$' printed
}

# ask_monitor MESSAGE COMMAND [QEMU_OPTION...]: boots run.iso, and gives QEMU's monitor the command
# once the capture holds the message. Leaves the answer in ./registers.
ask_monitor() {
	rm -f capture
	{
		timeout 60 sh -c "until '$BUILD/bareprof' decode capture 2>&1 | grep -q '$1'; do sleep 0.1; done"
		printf '%s\nquit\n' "$2"
	} | timeout 100 qemu-system-x86_64 -nodefaults -display none -cpu max -m 128 -monitor stdio \
		-plugin "$BUILD/vpmu/plugin.so" -cdrom run.iso -serial file:capture "${@:3}" >registers
}

# QEMU cannot show a CPU's clock. But a CPU resets its LVTPC only just after putting that back.
test_a_panic_halts_the_other_cpus_in_good_order() {
	compile kernel/panics -nostdlib -no-pie -e call_panic \
		-DPANIC="0x$(nm "$BUILD/kernel.elf" | awk '$3 == "panic" { print $1 }')"
	expect_status 0 bareprof record --image run.iso --ring0 --cpu 1 -- ./panics
	ask_monitor 'is 42' 'info lapic' -smp 2
	expect_match '^LVTPC\s+0x00010000 ' registers
}

test_acpi_mode_lasts_for_the_runs_and_only_if_asked_for() {
	compile kernel/board -nostdlib -no-pie -e acpi_mode
	image record --ring0 -- ./board
	boot skylake # which expects the status 0
	expect_status 0 bareprof record --image run.iso --acpi-mode --ring0 -- ./board
	ask_monitor 'status 1' 'i /h 0x604'
	expect_match 'portw.0x0604. = 0x0000' registers
	expect_status 1 bareprof decode capture -o switched
	expect_match 'status 1' err
	bareprof report switched >top
	expect_match 'SMIs: [0-9]+, in ACPI mode' top
}

test_a_cpu_without_amx_refuses_it() {
	compile kernel/amx
	expect_status 0 bareprof record -- ./amx
	expect_equal answer 'no AMX: Operation not supported; offered: 0' "$(<out)"
}

test_only_real_hardware_takes_a_clock() {
	expect_status 125 bareprof stat --clock base -- true
	expect_match 'is for real hardware' err
	expect_status 125 bareprof stat --acpi-mode -- true
	expect_match 'is for real hardware' err
	expect_status 125 bareprof stat --image run.iso --clock fast -- true
	expect_match 'max, base' err
}

# The scene maps two huge pages, and writes to 1023 of the small ones in them.
test_real_hardware_gets_huge_pages_unasked() {
	local small
	compile linux/scenes
	expect_status 0 bareprof stat -r 1 --json -o counts -e page-faults -- ./scenes write_pages 1023
	small=$(jq '.events[0].median' counts)
	expect_status 0 bareprof stat -r 1 --json -o counts -e page-faults --huge-pages always -- ./scenes write_pages 1023
	expect_equal 'faults saved' 1021 $((small - $(jq '.events[0].median' counts)))
	image record -- cat /sys/kernel/mm/transparent_hugepage/enabled
	boot skylake
	expect_equal policy '[always] madvise never' "$(<out)"
}

run_tests
