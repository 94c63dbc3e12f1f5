#!/bin/bash
# One image, on every machine that can be emulated.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/bochs.bash
. "$ROOT/tests/bochs.bash"

USB=(-device qemu-xhci -drive 'if=none,id=stick,format=raw,readonly=on,file=run.iso' -device 'usb-storage,drive=stick,bootindex=0')
UEFI=(-drive 'if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE.fd'
	-drive 'if=pflash,format=raw,snapshot=on,file=/usr/share/OVMF/OVMF_VARS.fd')
CLOCK=(-icount 'shift=0,sleep=off' -rtc clock=vm)
COM1=(-serial file:capture)

make_image() {
	compile known_shares -DROUNDS="${ROUNDS:-25000}"
	expect_status 0 bareprof record --image run.iso --then poweroff "${@:--F40000}" -- ./known_shares
}

# The machine must switch itself off.
boot() {
	rm -f capture
	expect_status 0 timeout -k 1 200 qemu-system-x86_64 -nodefaults -display none -no-reboot -cpu max -m 256 \
		"${CLOCK[@]}" "$@"
}

# expect_shares PATTERN: the capture has the known shares, and the pattern in its report.
expect_shares() {
	expect_status 0 bareprof decode capture
	bareprof report >top
	expect_match "$1" top
	expect_between half 48 52 "$(awk '$NF == "half" { print $1 + 0 }' top)"
	expect_between third 28 32 "$(awk '$NF == "third" { print $1 + 0 }' top)"
	expect_between fifth 18 22 "$(awk '$NF == "fifth" { print $1 + 0 }' top)"
}

# The text on the VGA screen, once it matches PATTERN.
await_screen() {

	for _ in $(seq 300); do
		echo "pmemsave 0xb8000 4000 video"
		sleep 0.2
		[[ -s video ]] && tr -d '\007' <video | fold -w 80 >screen && grep -aqE "$1" screen && break
	done
	echo quit
}

# watch_screen PATTERN [QEMU_OPTION...]
watch_screen() {
	await_screen "$1" | timeout -k 1 100 qemu-system-x86_64 -nodefaults -display none -vga std -monitor stdio -cpu max \
		-plugin "$BUILD/vpmu/plugin.so${FAULT:+,fault=$FAULT}" -cdrom run.iso "${@:2}" >/dev/null
	expect_match "$1" screen
}

test_usb_on_bios() {
	make_image
	boot -M pc "${USB[@]}" "${COM1[@]}"
	expect_shares 'timer: HPET'
	expect_between 'TSC rate' 999000000 1001000000 "$(bareprof report --format raw | grep -oP 'tsc_hz=\K\d+')"
	boot -M q35 -no-hpet "${USB[@]}" "${COM1[@]}"
	expect_shares 'timer: PIT'
	boot -M pc,pit=off "${USB[@]}" "${COM1[@]}"
	expect_shares 'timer: HPET'
}

# OVMF's delays would take minutes on the instruction clock, so here it is counters that sample.
test_usb_on_uefi() {
	CLOCK=(-plugin "$BUILD/vpmu/plugin.so")
	make_image -e cycles -c 25000
	for machine in pc q35; do
		boot -M $machine -vga std "${UEFI[@]}" "${USB[@]}" "${COM1[@]}"
		expect_shares '^Lost: +none'
	done
}

test_neither_pit_nor_hpet() {
	ROUNDS=120000 make_image -F 8000
	boot -M q35,pit=off -no-hpet -cdrom run.iso "${COM1[@]}"
	expect_shares 'timer: RTC'
}

# Of the 8 GiB, only the first 64 MiB lie below 4 GiB. The APIC IDs are 0, 1, 2, 4, 5 and 6.
test_high_memory_and_sparse_apic_ids() {
	make_image -F 40000 --cpu 5
	boot -M pc,max-ram-below-4g=64M -m 8G -smp 6,sockets=2,cores=3 -plugin "$BUILD/vpmu/plugin.so" \
		-drive format=raw,snapshot=on,file=run.iso "${COM1[@]}"
	expect_shares 'of cycles'
	expect_equal CPU cpu=5 "$(bareprof report --format raw | awk '$1 == "callchain" { print $6 }' | sort -u)"
}

test_pci_uart() {
	make_image -F 40000 --hold
	boot -M q35 -cdrom run.iso -chardev file,id=cable,path=capture -device pci-serial,chardev=cable
	expect_shares '^Lost: +none'
}

# write_spcr SPACE BITS ACCESS_SIZE ADDRESS: the body of a table for a 16550 at 115200 baud.
write_spcr() {
	printf '%b' "$(printf '\\x%02x' 0 0 0 0 "$1" "$2" 0 "$3" $(($4 & 255)) $(($4 >> 8 & 255)) $(($4 >> 16 & 255)) $(($4 >> 24)))"
	head -c 10 /dev/zero
	printf '\7'
	head -c 21 /dev/zero
} >spcr

# boot_with_memory_uart SHIFT QEMU_OPTION...
boot_with_memory_uart() {
	LINK=-shared compile kernel/uart_plugin -fPIC -I"$ROOT" -DSHIFT="$1"
	boot -cdrom run.iso -plugin ./uart_plugin -chardev file,id=cable,path=capture "${@:2}"
	expect_shares '^Lost: +none'
}

test_a_uart_in_memory() {
	local shift
	make_image
	for shift in 1 2; do
		write_spcr 0 $((8 << shift)) $((shift + 1)) 0xfed40000
		boot_with_memory_uart $shift -acpitable sig=SPCR,rev=2,data=spcr -serial null
	done
	make_image -F 40000 --uart 0xfed40000
	boot_with_memory_uart 0
	make_image -F 40000 --uart 0xfed40000 --baud 57600
	boot_with_memory_uart 2
}

test_the_uart_that_acpi_names_or_the_user_does() {
	make_image
	write_spcr 1 8 1 0x2f8
	boot -cdrom run.iso -acpitable sig=SPCR,rev=2,data=spcr -serial null "${COM1[@]}"
	expect_shares '^Lost: +none'
	make_image -F 40000 --uart com3 --baud 57600
	boot -cdrom run.iso -serial null -serial null "${COM1[@]}"
	expect_shares '^Lost: +none'
}

# With 24 MiB the queue holds 2 MiB, and the program alone would fill it several times.
test_a_full_queue_thins_the_profile_evenly() {
	compile kernel/phases
	expect_status 0 bareprof record --image run.iso --then poweroff --hold -b -e instructions:u -c 1000 -- ./phases
	boot -m 24 -plugin "$BUILD/vpmu/plugin.so" -cdrom run.iso "${COM1[@]}"
	expect_status 0 bareprof decode capture
	bareprof report >top
	expect_match '^Lost:.*thinned' top
	expect_between early 48 52 "$(awk '$NF == "early" { print $2 + 0 }' top)"
	expect_between late 48 52 "$(awk '$NF == "late" { print $2 + 0 }' top)"
}

# Bochs has AVX-512, and its UART keeps to the baud rate.
test_bochs() {
	ROUNDS=8000 make_image -F 80000
	boot_bochs ignore_bad_msrs=1
	expect_shares '^Lost: +none'
	compile kernel/avx512
	expect_status 0 bareprof record --image run.iso --then poweroff -F 50000 -- ./avx512
	boot_bochs ignore_bad_msrs=1
	expect_status 0 bareprof decode capture
	expect_equal 'AVX-512 state' 'harm 0 0' "$(<out)"
}

test_a_paced_link_disturbs_neither_counts_nor_the_selftest() {
	CLOCK+=(-plugin "$BUILD/vpmu/plugin.so")
	expect_status 0 bareprof stat --image run.iso --then poweroff -r 3 --warm-up 0 -e instructions -- \
		awk 'BEGIN { for (i = 0; i < 20000; i++) if (i % 20 == 0) { print i; fflush() } }'
	boot -cdrom run.iso "${COM1[@]}"
	expect_status 0 bareprof decode capture --json -o counts
	expect_equal 'different counts' 1 "$(jq '.events[0].runs | unique | length' counts)"
	expect_status 0 bareprof selftest --image run.iso --then poweroff
	boot -cdrom run.iso "${COM1[@]}"
	expect_status 0 bareprof decode capture
	expect_match '^ok .*pmi.nmi' out
}

test_a_time_limit_in_the_image() {
	expect_status 0 bareprof record --image run.iso --then poweroff --timeout 1 -- sleep 100
	boot -cdrom run.iso "${COM1[@]}"
	bareprof decode capture 2>err || true
	bareprof report >top
	expect_match '^Ended:.*time' top
}

test_the_screen_serves_without_a_uart() {
	compile known_shares
	expect_status 0 bareprof stat --image run.iso -r 3 -e instructions:u -- ./known_shares
	watch_screen ' 20,0[0-9,]+  instructions:u'
	expect_match '^Medians of 3 runs' screen
	expect_equal 'rows of counts' 1 "$(grep -ac instructions:u screen)"
	expect_status 0 bareprof record --image run.iso -- ./known_shares
	watch_screen 'the program was not run'
}

# GRUB gives up on the plan, and starts the kernel without it.
test_the_screen_says_when_the_plan_does_not_fit() {
	head -c 24M /dev/zero >data
	expect_status 0 bareprof record --image run.iso --file data -- true
	watch_screen 'loaded no run plan' -m 20
}

test_the_screen_names_the_port() {
	expect_status 0 bareprof record --image run.iso --uart com2 -- true
	watch_screen 'The results go to the UART at port 0x2f8' -serial null -serial null
}

test_the_screen_ends_with_the_failed_checks() {
	expect_status 0 bareprof selftest --image run.iso
	FAULT=dead-counters watch_screen 'No serial port took' "${CLOCK[@]}"
	expect_match '^not ok 1 - ' screen
}

test_the_screen_breaks_lines_between_words() {
	expect_status 0 bareprof stat --image run.iso -r 1 -e page-faults -- printf '%76s 1234567\n%80s next\n' a b
	watch_screen 'No serial port took'
	expect_match '^    1234567 ' screen
	expect_match '^    next ' screen
}

test_the_pit_measures_the_tsc_where_there_is_no_acpi() {
	expect_status 0 bareprof record --image run.iso -- true
	watch_screen 'CPUs: 1 at (999|1000) MHz' -no-acpi "${CLOCK[@]}"
}

run_tests
