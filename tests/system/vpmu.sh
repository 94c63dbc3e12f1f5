#!/bin/bash
# The emulated PMU under a small guest of its own. QEMU=PATH tries another emulator.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

CLOCK=(-icount 'shift=0,sleep=off')
FINISHED=3

# emulate PLUGIN_OPTIONS QEMU_OPTION...
emulate() {
	timeout -k 1 20 "${QEMU:-qemu-system-x86_64}" -nodefaults -display none -no-reboot -cpu max \
		-debugcon stdio -device isa-debug-exit,iobase=0xf4,iosize=4 \
		-plugin "$BUILD/vpmu/plugin.so,$1" "${@:2}"
}

assemble() {
	nasm -Werror -I"$ROOT/tests/programs/vpmu" -o guest "$ROOT/tests/programs/vpmu/guest.asm"
}

# run_guest PLUGIN_OPTIONS QEMU_OPTION...: leaves the guest's lines in ./out.
run_guest() {
	assemble
	expect_status "$FINISHED" emulate "$@" -kernel guest
}

value() {
	awk -v name="$1" '$1 == name { print $2 }' "${2:-out}"
}

# Each number follows from reading guest.asm.
expect_known_answers() {
	diff - <(grep -vE '^(interrupted.ticks|others)' out) <<-EOF
		counted_loop.instructions 300002
		counted_loop.branches 100001
		repeats.instructions 6
		repeats.branches 1
		restarts.instructions 7
		restarts.branches 1
		faults_at_the_end.instructions 3
		faults_at_the_end.branches 1
		devices.instructions 6
		devices.branches 1
		crosses_pages.instructions 4
		crosses_pages.branches 1
		interrupted.instructions 100008
		interrupted.branches 100001
		halt.instructions 11
		read.instructions 3
		reserved.faults 2
		sweep.exact 700
		sweep.nmis 700
		hops.offset 14
		masked.nmis 0
		own.nmis 1
		records.count 2
		records.from $((0x400000))
		records.to $((0x400000))
		trap_flag.traps 18
		btf_once.traps 12
		btf_once.debugctl 0
		btf.traps 4
		yields.instructions 10002
		yields.branches 5001
	EOF
}

test_known_answers() {
	run_guest stats=stats "${CLOCK[@]}"
	expect_known_answers
	expect_between "timer interrupts inside the loop" 900 1100 "$(value interrupted.ticks)"
	expect_equal "PMIs" 702 "$(value pmis stats)"
	expect_equal "masked PMIs" 1 "$(value masked stats)"
	expect_equal "overflows" 703 "$(value overflows stats)"
}

test_among_other_cpus() {
	run_guest model=skylake "${CLOCK[@]}" -smp 4
	expect_known_answers
	expect_equal "instructions of three other CPUs" $((3 * 2003)) "$(value others.instructions)"
}

test_from_a_grub_iso() {
	mkdir -p tree/boot/grub
	assemble
	cp guest tree/boot
	printf 'multiboot /boot/guest\nboot\n' >tree/boot/grub/grub.cfg
	grub-mkrescue -d /usr/lib/grub/i386-pc --install-modules='multiboot normal' --fonts= \
		--locales= --themes= -o guest.iso tree
	expect_status "$FINISHED" emulate model=skylake "${CLOCK[@]}" -cdrom guest.iso
	expect_known_answers
}

test_skid() {
	run_guest skid=3 "${CLOCK[@]}"
	expect_equal "offset of the PMI after 7 + 3 jumps" 20 "$(value hops.offset)"
}

test_kvm_drops_btf() {
	run_guest model=kvm-intel "${CLOCK[@]}"
	expect_equal "traps" 18 "$(value btf.traps)"
}

test_bad_options() {
	expect_status 1 emulate model=i386
	expect_match "unknown model 'i386'; choose from p4 core2 " err
	expect_status 1 emulate fault=lost
	expect_match "unknown fault 'lost'; choose from dead-counters " err
	expect_status 1 emulate modle=zen4
	expect_match "unknown option 'modle'" err
	expect_status 1 emulate skid=-1
	expect_match "skid must be a number from 0 to" err
	expect_status 1 emulate model=zen4,lbr-format=3
	expect_match "zen4 has no choice of lbr-format" err
	expect_status 1 emulate stats=absent/stats
	expect_match "cannot write absent/stats: No such file" err
	expect_status 1 emulate model=skylake -smp 1,maxcpus=2
	expect_match "none hot-plugged" err
}

test_start_up_check_names_what_fails() {
	expect_status 1 emulate model=skylake -cpu max,apic=off
	expect_match 'cannot find the local APIC' err
}

run_tests
