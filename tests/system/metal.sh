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

run_tests
