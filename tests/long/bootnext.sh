#!/bin/bash
# Follows docs/guide-server.md on Debian's Linux, which this downloads. Needs busybox-static, cpio,
# efibootmgr and grub-efi-amd64-bin.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/uefi.bash
. "$ROOT/tests/uefi.bash"

unpack_linux() {
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
		"$(apt-cache depends linux-image-cloud-amd64 | awk '$1 == "Depends:" { print $2; exit }')"
	dpkg-deb --fsys-tarfile ./*.deb |
		tar -x --wildcards './boot/vmlinuz-*' '*/efivarfs.ko' '*/fat/*.ko' '*/nls_ascii.ko' '*/nls_cp437.ko'
	mv boot/vmlinuz-* vmlinuz
}

pack_root() {
	local programs=("$BUILD/bareprof" "$(PATH=$PATH:/usr/sbin command -v efibootmgr)")
	mkdir -p root/{bin,dev,proc,sys,tmp,boot/efi}
	cp /bin/busybox known_shares "${programs[@]}" "$BUILD"/{kernel.elf,kernel.elf32,loader.efi,vdso.so} root/bin
	strip root/bin/bareprof
	find lib -name '*.ko' -exec cp -t root {} +
	ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u | xargs cp -L --parents -t root
	cat >root/init <<-'END'
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
		for module in efivarfs fat vfat nls_ascii nls_cp437; do insmod /$module.ko; done
		mount -t efivarfs efivarfs /sys/firmware/efi/efivars
		until [ -e /dev/nvme0n1p1 ]; do sleep 1; done
		mount -t vfat /dev/nvme0n1p1 /boot/efi
		cd /tmp
		if [ ! -d /boot/efi/bareprof ]; then
			bareprof record --image /boot/efi --then reboot --timeout 10m -e cycles -c 25000 -- known_shares </dev/null
			efibootmgr --create-only --disk /dev/nvme0n1 --part 1 --label bareprof --loader '\bareprof\loader.efi'
			efibootmgr --bootnext "$(efibootmgr | sed -n 's/^Boot\(....\). bareprof.*/\1/p')"
			umount /boot/efi
			reboot -f
		fi
		bareprof decode /boot/efi && bareprof report | sed 's/^/back: /'
		poweroff -f
	END
	chmod +x root/init
	(cd root && find . | cpio --quiet -o -H newc) >initrd
}

make_system_disk() {
	printf 'search --set --file /vmlinuz\nlinux /vmlinuz console=ttyS0 quiet mitigations=off cryptomgr.notests\ninitrd /initrd\nboot\n' >grub.cfg
	mkdir -p EFI/BOOT
	grub-mkstandalone -O x86_64-efi --modules='part_msdos fat' --fonts= --locales= --themes= \
		-o EFI/BOOT/BOOTX64.EFI boot/grub/grub.cfg=grub.cfg
	truncate -s 129M stick.img
	printf 'disk\0\0\0\0\0\0\357\0\0\0\0\10\0\0\0\0\4\0' | dd of=stick.img bs=1 seek=440 conv=notrunc
	printf '\125\252' | dd of=stick.img bs=1 seek=510 conv=notrunc
	mformat -i stick.img@@1M -F -T $((128 * 2048)) ::
	mcopy -i stick.img@@1M -s EFI vmlinuz initrd ::
}

test_linux_reboots_into_a_run_and_reports_it() {
	compile known_shares -DROUNDS=2500
	unpack_linux
	pack_root
	make_system_disk
	ATTACH[system]='-device nvme,serial=1,drive=stick'
	LIMIT=900 boot_uefi system -m 512 -action reboot=reset -serial "file:${CONSOLE:-console}"
	grep -a '^back: ' "${CONSOLE:-console}" >reported
	expect_between half 45 55 "$(awk '$NF ~ /^half/ { print $2 + 0 }' reported)"
	mtype -i stick.img@@1M ::EFI/BOOT/BOOTX64.EFI | cmp EFI/BOOT/BOOTX64.EFI -
}

run_tests
