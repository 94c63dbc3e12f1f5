#!/bin/bash
# --image: what is written and said, and that GRUB boots it to the profile of a direct boot.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# boot QEMU_OPTION...: leaves the serial bytes in ./serial.
boot() {
	timeout -k 1 60 qemu-system-x86_64 -nodefaults -display none -no-reboot -cpu max -m 256 \
		-icount shift=0,sleep=off -plugin "$BUILD/vpmu/plugin.so,model=skylake" \
		-serial file:serial "$@"
}

test_grub_gives_the_same_profile() {
	local options=(-e instructions:u -c 20000 -b)
	compile command/endings
	bareprof record "${options[@]}" --machine vpmu -o direct -- ./endings print 3 >expected
	bareprof record "${options[@]}" --image 'run, 1.iso' --then poweroff -- ./endings print 3
	mv 'run, 1.iso' run.iso
	boot -cdrom run.iso
	expect_status 0 bareprof decode serial -o booted
	cmp expected out
	for format in folded branches; do
		diff <(bareprof report direct --format "$format" | grep -vE '^(Machine|Clock):') \
			<(bareprof report booted --format "$format" | grep -vE '^(Machine|Clock):')
	done
	bareprof report booted --format folded >stacks
	expect_match 'main;three_quarters (29|30)[0-9]$' stacks
}

test_counts_from_a_raw_disk() {
	compile command/endings
	bareprof stat -e instructions:u -r 2 --machine vpmu --json -o direct.json -- ./endings
	bareprof stat -e instructions:u -r 2 --image disk.img --then reboot -- ./endings
	boot -drive file=disk.img,format=raw
	expect_status 0 bareprof decode serial --json -o booted.json
	expect_equal counts "$(jq -c '.events[0].runs' direct.json)" \
		"$(jq -c '.events[0].runs' booted.json)"
}

test_coverage_on_a_machine_with_several_cpus() {
	compile cover/flow
	bareprof cover --range traced --image run.iso --then poweroff -- ./flow threads
	boot -smp 4 -cdrom run.iso
	expect_status 0 bareprof decode serial
	expect_no_match 'take turns' err
	bareprof report >table
	expect_match '^ +176,000 +8,000 .* traced$' table
}

test_it_says_what_it_holds() {
	echo secret >notes
	mkdir temporary
	{ sleep 1.5 && echo input; } | TMPDIR=$PWD/temporary bareprof record --image run.iso --baud 9600 -- cat notes 2>err
	expect_match " 7  $PWD/notes\$" err
	expect_match '/libc\.so\.6$' err
	expect_match ' 6  standard input$' err
	expect_match 'dd if=.* of=/dev/sdX' err
	expect_match 'Secure Boot.*BitLocker' err
	expect_match 'decode .* --baud 9600' err
	rmdir temporary
	xorriso -indev run.iso -report_el_torito plain >catalog 2>&1
	expect_match 'boot img.*BIOS' catalog
	expect_match 'boot img.*UEFI' catalog
}

test_only_regular_files() {
	mkfifo pipe
	ln -s /dev/null link
	for target in pipe link -; do
		expect_status 125 bareprof record --image "$target" -- true
		expect_match 'not a regular file' err
	done
}

run_tests
