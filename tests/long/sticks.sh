#!/bin/bash
# The UEFI loader on each kind of disk, and on sticks that fail. Needs dosfstools and
# grub-efi-amd64-bin.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/uefi.bash
. "$ROOT/tests/uefi.bash"

RUN=(--then poweroff -e instructions:u -c 20000 -- ./endings print 3)

make_stick() {
	compile command/endings
	expect_status 0 bareprof record --image stick.img "${RUN[@]}"
}

folded() {
	expect_status 0 bareprof decode "$1"
	bareprof report --format folded
}

# The other disk looks like a stick too, but has no loader that the firmware would start.
compare_buses() {
	make_stick
	cp stick.img fresh.img
	mdeltree -i "$(volume)" ::EFI
	cp stick.img other.img && mv stick.img other.before
	cp fresh.img stick.img
	boot_uefi usb -smp "$1" -serial file:serial
	folded serial >sent
	expect_match 'three_quarters (29|30)[0-9]$' sent
	for bus in usb nvme sata; do
		cp fresh.img stick.img
		boot_uefi $bus -smp "$1" -drive if=none,id=other,format=raw,file=other.img \
			-device ide-hd,drive=other,bus=ide.1
		folded stick.img | diff sent -
		cmp other.before other.img
	done
}

test_each_bus_with_one_cpu() {
	compare_buses 1
}

test_each_bus_with_eight_cpus() {
	compare_buses 8
}

need_x2apic() {
	qemu-system-x86_64 -version | grep -qE 'version (9|[1-9][0-9])\.' || skip 'x2APIC needs QEMU 9'
}

# The emulated PMU hides x2APIC. Without it, each run switches to that mode, and the loader back.
test_each_bus_after_runs_in_x2apic_mode() {
	need_x2apic
	PMU=()
	compile kernel/board -nostdlib -no-pie -e x2apic_mode
	compile known_shares -DROUNDS=100000
	expect_status 0 bareprof record --image stick.img --ring0 -- ./board
	on_stick expect_status 0 bareprof record --image mounted --then poweroff -e cpu-clock -F 2000 -- ./known_shares
	cp stick.img fresh.img
	for cpus in 1 8; do
		for bus in usb nvme sata; do
			cp fresh.img stick.img
			boot_uefi $bus -smp $cpus
			expect_status 0 bareprof decode stick.img -o "$bus$cpus"
			expect_match 'ended with status 1$' err
			bareprof report "$bus$cpus" >top
			expect_between "half on $bus" 35 65 "$(awk '$NF ~ /^half/ { print $2 + 0 }' top)"
		done
	done
}

# This one boots by BIOS, which starts so many CPUs far sooner.
test_cpus_beyond_256_are_left_out_with_a_message() {
	need_x2apic
	expect_status 0 bareprof record --image run.iso --then poweroff -e page-faults -- nproc
	timeout 300 qemu-system-x86_64 -nodefaults -display none -M q35 -accel tcg,thread=single -cpu max -m 2G \
		-smp 258 -device intel-iommu,intremap=on,eim=on -cdrom run.iso -serial file:serial
	expect_status 0 bareprof decode serial
	expect_equal CPUs 256 "$(<out)"
	expect_match "only 256 of this machine's 258 CPUs" err
}

# Leaves a stick with the result of a first run, and a second run that has none yet.
make_used_stick() {
	make_stick
	expect_status 0 bareprof record --machine vpmu --capture 0001-0001.capture "${RUN[@]:2}"
	mcopy -i "$(volume)" 0001-0001.capture ::bareprof
	on_stick expect_status 0 bareprof record --image mounted "${RUN[@]}"
}

expect_earlier_result() {
	mtype -i "$(volume)" ::bareprof/0001-0001.capture | cmp 0001-0001.capture -
}

test_a_full_stick() {
	make_used_stick
	truncate -s "$(mdir -i "$(volume)" | sed -n 's/ //g; s/bytesfree//p')" filler
	mcopy -i "$(volume)" filler ::
	boot_uefi usb -serial file:serial
	expect_match 'run 2: .*the volume is full' serial
	expect_earlier_result
	dd if=stick.img of=partition bs=4M skip="$(volume | cut -d@ -f3)" iflag=skip_bytes
	/usr/sbin/fsck.fat -n partition
}

test_a_read_only_stick() {
	make_used_stick
	STICK[1]+=,readonly=on
	boot_uefi usb -serial file:serial
	expect_match 'run 2: .*the volume is (read-only|gone or damaged)' serial
	expect_status 0 bareprof decode serial
}

test_a_stick_that_is_pulled_during_the_run() {
	make_used_stick
	mdel -i "$(volume)" '::bareprof/0002.*'
	on_stick expect_status 0 bareprof record --image mounted --then poweroff -e cycles -- sh -c 'echo going; sleep 3'
	touch serial
	{
		timeout 200 sh -c 'until sed "1,/loading run/d" serial | grep -aq .; do sleep 0.1; done'
		echo 'device_del plug'
	} | boot_uefi usb -serial file:serial -monitor stdio
	expect_match 'run 2: .*the volume is gone' serial
	expect_earlier_result
}

# From some write on, no write reaches the stick. The next boot must work as well.
test_a_power_cut_at_each_write() {
	make_used_stick
	cp stick.img used.img
	for ((last = 1; ; last++)); do
		cp used.img stick.img
		for ((state = 1; state <= last; state++)); do
			printf '[set-state]\nevent = "write_aio"\nstate = "%d"\nnew_state = "%d"\n' $state $((state + 1))
		done >rules
		printf '[inject-error]\nevent = "write_aio"\niotype = "write"\nstate = "%d"\n' $state >>rules
		STICK=(-drive 'if=none,id=stick,format=raw,werror=report,file=blkdebug:rules:stick.img')
		boot_uefi nvme -serial file:serial
		expect_earlier_result
		grep -aq 'run 2: saved as' serial && break
		cp stick.img cut.img
	done
	echo "the result took $last writes"
	cp cut.img stick.img
	STICK=(-drive 'if=none,id=stick,format=raw,file=stick.img')
	boot_uefi nvme
	expect_earlier_result
	expect_status 0 bareprof decode stick.img
}

test_a_cd_repeats_its_stream_for_a_late_listener() {
	compile command/endings
	expect_status 0 bareprof record --image stick.img "${RUN[@]:2}"
	STICK[1]+=,media=cdrom
	ATTACH[cd]='-device ide-cd,drive=stick,bootindex=0'
	touch serial
	{
		timeout 200 sh -c 'until grep -aq "switched off" serial; do sleep 0.1; done'
		sleep 5
		echo quit
	} | boot_uefi cd -serial file:serial -monitor stdio
	sed '1,/switched off/d' serial >late
	folded late >stacks
	expect_match 'three_quarters (29|30)[0-9]$' stacks
}

test_a_users_own_grub_on_uefi() {
	make_stick
	printf 'search --set --file /kernel\nmultiboot2 /kernel\nmodule2 /bareprof/0001.plan\nboot\n' >grub.cfg
	grub-mkstandalone -O x86_64-efi --modules='part_msdos fat' --fonts= --locales= --themes= \
		--install-modules='multiboot2 normal search' -o grub.efi boot/grub/grub.cfg=grub.cfg
	mcopy -o -i "$(volume)" grub.efi ::EFI/BOOT/BOOTX64.EFI
	mcopy -i "$(volume)" "$BUILD/kernel.elf" ::kernel
	boot_uefi nvme -smp 2 -serial file:serial
	folded serial >stacks
	expect_match 'three_quarters (29|30)[0-9]$' stacks
}

run_tests
