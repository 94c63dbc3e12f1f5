#!/bin/bash
# Sockets, and what else servers need from the kernel.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
BUILD=$BUILD/checked
# shellcheck source=tests/linux.bash
source "$ROOT/tests/linux.bash"

test_loopback() {
	compile linux/loopback
	as_on_linux --smp 2 -- ./loopback
}

test_other_local_addresses() {
	compile linux/loopback
	bareprof record --machine tcg -- ./loopback others >out
	expect_equal 'true answers' 10 "$(grep -c ' = 1, errno 0$' out)"
}

test_services() {
	compile linux/services
	as_on_linux -- ./services
}

# Each idle file is added and polled once. To poll it in each of 1,000 waits would cost far more.
test_epoll_ignores_idle_files() {
	local idle counts=()
	compile linux/services
	for idle in 000 400; do
		bareprof stat --machine vpmu -r 1 -e instructions:k --json -o counts -- ./services $idle
		counts+=("$(jq '.events[0].runs[0]' counts)")
	done
	((counts[1] - counts[0] < 400 * 2000)) || fail "instructions without and with: ${counts[*]}"
}

run_tests
