# shellcheck shell=bash
# Boots ./stick.img under OVMF, and reaches the FAT partition of an image without mounting it.
FIRMWARE=(-drive "if=pflash,format=raw,readonly=on,file=${OVMF_CODE:-/usr/share/OVMF/OVMF_CODE.fd}"
	-drive "if=pflash,format=raw,snapshot=on,file=${OVMF_VARS:-/usr/share/OVMF/OVMF_VARS.fd}")
PMU=(-plugin "$BUILD/vpmu/plugin.so")
STICK=(-drive 'if=none,id=stick,format=raw,file=stick.img')
# shellcheck disable=SC2034 # the tests choose one
declare -A ATTACH=([usb]='-device qemu-xhci -device usb-storage,id=plug,drive=stick,bootindex=0'
	[nvme]='-device nvme,serial=1,drive=stick,bootindex=0' [sata]='-device ide-hd,drive=stick,bootindex=0')

# boot_uefi BUS [QEMU_OPTION...]: the machine must switch itself off or restart.
boot_uefi() {
	# shellcheck disable=SC2086
	timeout -k 1 "${LIMIT:-200}" qemu-system-x86_64 -nodefaults -display none -no-reboot -M q35 -cpu max -m 256 \
		"${PMU[@]}" "${FIRMWARE[@]}" "${STICK[@]}" ${ATTACH[$1]} "${@:2}"
}

# The partition of ./stick.img, as mtools names it.
volume() {
	echo "stick.img@@$(($(od -An -tu4 -j470 -N4 stick.img) * 512))"
}

# on_stick COMMAND...: runs a command with the partition's files in ./mounted.
on_stick() {
	rm -rf mounted && mkdir mounted
	mcopy -s -i "$(volume)" '::*' mounted
	"$@"
	mcopy -s -o -i "$(volume)" mounted/* ::
}
