#!/bin/bash
# Two versions of QEMU give equal counts. OTHER_QEMU is the folder of a second qemu-system-x86_64.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

need_other_qemu() {
	[[ ${OTHER_QEMU-} ]] || skip "OTHER_QEMU names no second QEMU"
	[[ $(qemu-system-x86_64 --version) != "$("$OTHER_QEMU/qemu-system-x86_64" --version)" ]] ||
		fail "OTHER_QEMU has the same version as the QEMU on PATH"
}

expect_equal_counts() {
	local count=(stat --machine vpmu --csv)
	need_other_qemu
	bareprof "${count[@]}" -o usual.csv -- "$@"
	PATH=$OTHER_QEMU:$PATH bareprof "${count[@]}" -o other.csv -- "$@"
	expect_match '"instructions:u",total,"",1,[1-9]' usual.csv
	diff usual.csv other.csv
}

test_memcpy() {
	compile command/copies
	expect_equal_counts ./copies
}

test_sha256() {
	seq 100000 >data
	expect_equal_counts openssl dgst -sha256 data
}

test_python() {
	expect_equal_counts /usr/bin/python3 -c 'print(len(str(sorted(map(str, range(20000))))))'
}

# Each version describes accesses in its own way. A store that is taken for a load runs twice.
test_the_core_model() {
	need_other_qemu
	PATH=$OTHER_QEMU:$PATH "$ROOT/tests/system/core_model.sh" >results || fail "$(<results)"
}

run_tests "$@"
