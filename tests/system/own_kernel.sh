#!/bin/bash
# The example of another kernel that takes bareprof's sampler.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_its_output_decodes() {
	expect_status 1 timeout -k 1 60 qemu-system-x86_64 -nodefaults -cpu max -display none -no-reboot \
		-icount shift=0,sleep=off -plugin "$BUILD/vpmu/plugin.so" -device isa-debug-exit,iobase=0xf4 \
		-serial file:capture -kernel "$BUILD/own-kernel.elf32"
	expect_status 0 bareprof decode capture
	bareprof report --root "$BUILD" >top
	expect_match '^Chains: +100.00% complete' top
	expect_between heavy 73 77 "$(awk '$NF == "heavy" { print $2 + 0 }' top)"
}

run_tests
