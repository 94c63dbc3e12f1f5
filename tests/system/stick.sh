#!/bin/bash
# The UEFI loader, and results on the stick. tests/long/sticks.sh tries more machines and failures.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/uefi.bash
. "$ROOT/tests/uefi.bash"

add_run() {
	expect_status 0 bareprof "$1" --image mounted --then poweroff "${@:2}"
}

add_hard_runs() {
	add_run record --ring0 --cpu 1 -- ./panics
	add_run record --timeout 0.1 -e cycles -- sleep 100
	add_run record -e instructions:u -c 20000 -- ./endings print 3
}

test_runs_follow_a_panic_and_a_time_out_with_no_uart() {
	compile command/endings
	compile kernel/panics -nostdlib -no-pie -e call_panic \
		-DPANIC="0x$(nm "$BUILD/kernel.elf" | awk '$3 == "panic" { print $1 }')"
	bareprof record -e instructions:u -c 20000 --machine vpmu -o direct -- ./endings print 3 >expected
	bareprof stat --image stick.img -r 1 -e instructions:u -- ./endings
	on_stick add_hard_runs
	boot_uefi usb -smp 2
	expect_status 0 bareprof decode stick.img -o booted
	cmp expected out
	expect_match 'instructions:u' booted.1
	expect_match 'panic.*the answer is 42' err
	bareprof report booted.3 >top
	expect_match '^Ended:.*time' top
	diff <(bareprof report direct --format folded) <(bareprof report booted --format folded)
	on_stick expect_status 0 bareprof decode mounted -o mounted.pmclog
	cmp booted mounted.pmclog
}

test_awkward_firmware_gets_its_machine_back() {
	compile known_shares -DROUNDS=2000
	expect_status 0 bareprof record --image stick.img --then poweroff -e cpu-clock -- ./known_shares
	mcopy -o -i "$(volume)" "$BUILD/strict.efi" ::EFI/BOOT/BOOTX64.EFI
	boot_uefi nvme -M max-ram-below-4g=128M -m 512 -smp 2 -serial file:serial
	expect_match 'strict: a timer fired; 4.. MiB are no-execute' serial
	expect_no_match 'strict: word' serial
	expect_status 0 bareprof decode serial -o sent
	expect_status 0 bareprof decode stick.img -o saved
	cmp sent saved
}

test_a_folder_keeps_the_loader_of_another_system() {
	mkdir -p system/EFI/BOOT empty
	echo other >system/EFI/BOOT/BOOTX64.EFI
	expect_status 0 bareprof selftest --image system
	expect_match efibootmgr err
	expect_equal 'default loader' other "$(<system/EFI/BOOT/BOOTX64.EFI)"
	expect_status 0 bareprof selftest --image empty
	touch empty/bareprof/0007-0001.capture
	expect_status 0 bareprof selftest --image empty
	expect_match 'added run 8 ' err
	expect_no_match efibootmgr err
	cmp "$BUILD/loader.efi" empty/EFI/BOOT/BOOTX64.EFI
}

test_decode_reads_the_newest_result_of_each_run() {
	expect_status 0 bareprof selftest --image stick.img
	expect_status 1 bareprof decode stick.img
	expect_match 'holds no results' err
	for name in 0001-0001 0001-0002 0002-0001; do
		expect_status 0 bareprof record --machine tcg --capture $name.capture -- echo $name
	done
	mcopy -i "$(volume)" ./*.capture ::bareprof
	expect_status 0 bareprof decode stick.img
	expect_equal output $'0001-0002\n0002-0001' "$(<out)"
	on_stick expect_status 0 bareprof selftest --image mounted
	expect_status 1 bareprof decode stick.img
	expect_match 'run 3 has no result' err
	touch 0003-0001.capture
	expect_status 1 bareprof decode .
	expect_match 'run 3 has no result' err
}

run_tests
