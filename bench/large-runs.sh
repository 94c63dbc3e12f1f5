#!/bin/bash
# Runs with many CPUs, and with much output. bench/input-size.sh has those with much input.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

# usage COMMAND...: prints its CPU seconds and its peak megabytes. The output goes into a pipe.
usage() {
	command time -f '%U %S %M' -o used "$@" 2>errors | wc -c >size || { cat errors >&2 && exit 1; }
	awk '{ print $1 + $2, int($3 / 1000) }' used
}

heading 'A trivial program on 255 CPUs' 'bare QEMU'
bare=$(usage qemu-system-x86_64 -nodefaults -display none -machine pc,smm=off -bios qboot.rom \
	-accel tcg -icount shift=0,sleep=off -smp 255 -m 2048 -S -monitor stdio <<<quit)
for machine in tcg vpmu,core=ideal vpmu,core=modelled; do
	ours=$(usage bareprof record --machine $machine --smp 255 -- /bin/busybox true)
	ratio "$machine, CPU seconds" "${ours% *}" "${bare% *}"
	ratio "$machine, MB" "${ours#* }" "${bare#* }"
done

heading '1 GB from head -c, CPU seconds' 'into /dev/null'
for machine in vpmu,core=ideal vpmu,core=modelled; do
	dropped=$(usage bareprof record --machine $machine -- sh -c 'head -c 1GB /dev/zero >/dev/null')
	sent=$(usage bareprof record --machine $machine -- head -c 1GB /dev/zero)
	ratio "$machine, $(<size) bytes" "${sent% *}" "${dropped% *}"
done
