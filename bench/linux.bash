# shellcheck shell=bash
# Boots Debian's Linux, with perf and the benchmarks' programs, in the QEMU that bareprof uses.

# The shell script on standard input becomes ./initrd. It starts in /out, whose files
# come back to the current folder.
linux_pack() {
	rm -rf root
	mkdir -p root/{bin,dev,proc,sys,out,tmp}
	cp /bin/busybox /usr/bin/perf "$BUILD"/bench/{kernel-costs,counted} root/bin
	find "$BUILD/bench/workloads" -type f -executable -exec cp -t root/tmp {} +
	ldd /usr/bin/perf | grep -o '/[^ ]*' | xargs cp -L --parents -t root
	cat - <(echo 'stty -F /dev/ttyS1 raw; tar -cz . >/dev/ttyS1; poweroff -f') >root/script
	cat >root/init <<-'END'
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t devtmpfs dev /dev
		cd /out && exec sh -e /script
	END
	chmod +x root/init
	(cd root && find . | cpio --quiet -o -H newc) >initrd
}

# linux_boot [QEMU OPTION...]
linux_boot() {
	timeout -k 5 1800 qemu-system-x86_64 -accel tcg -cpu max -m 1024 -nodefaults -display none \
		-no-reboot -serial file:console -serial file:results.tgz -kernel "$BUILD/bench/vmlinuz" \
		-initrd initrd -append 'console=ttyS0 quiet panic=-1' "$@" </dev/null
	tar -xzmf results.tgz || { cat console >&2 && exit 1; }
}

QUICK_BOOT='console=ttyS0 quiet panic=-1 cryptomgr.notests rodata=off'

# linux_boot_counted [QEMU OPTION...]: on the instruction clock, as bareprof's machines are. The
# kernel is the decompressed one and skips its self-tests, which saves nine tenths of a boot.
linux_boot_counted() {
	linux_boot -icount shift=0,sleep=off -kernel "$BUILD/kvm-host/vmlinux" -append "$QUICK_BOOT" "$@"
}
