#!/bin/bash
# Large writes leave through the host window, and small ones in the stream.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Writes of many sizes to both outputs, which go around the window several times.
write_script() {
	seq 60000 >numbers
	printf '%s\n' 'echo first' '/bin/cat numbers' 'echo between >&2' \
		'/bin/dd if=numbers bs=1000 status=none >&2' 'echo last' >script
	sh script >expected 2>&1
}

test_large_and_small_writes_keep_their_order_and_their_channel() {
	write_script
	bareprof record --machine tcg -- /bin/sh script >both 2>&1
	head -c "$(wc -c <expected)" both | cmp expected -
	expect_status 0 bareprof record --machine tcg -- /bin/sh script
	sh script 2>/dev/null | cmp - out
}

test_a_capture_holds_large_writes() {
	seq 20000 >numbers
	expect_status 0 bareprof record --machine tcg --capture stream -- /bin/cat numbers
	cmp numbers out
	expect_status 0 bareprof decode stream
	cmp numbers out
}

run_tests
