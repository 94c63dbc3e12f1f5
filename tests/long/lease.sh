#!/bin/bash
# A target renews its DHCP lease, and follows the server to another address. QEMU's leases last a day.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/target.bash
. "$ROOT/tests/target.bash"

# Counts the server's answers to requests: DHCP's magic number, and then a message type of 5.
acknowledgements() {
	od -An -v -tx1 "$TARGET/packets" | tr -d '\n' | grep -o '63 82 53 63 35 01 05' | wc -l
}

# eventually COMMAND...
eventually() {
	for _ in {1..60}; do
		"$@" && return
		sleep 1
	done
	fail "never true: $*"
}

has_acknowledgements() {
	(($(acknowledgements) == $1))
}

skip_a_year() {
	compile kernel/board -nostdlib -no-pie -e skip_a_year
	expect_status 0 bareprof record --machine "$NET" --ring0 -- ./board
}

# The firmware asks once, and the loader asks at once again to learn how long the lease is.
test_a_lease_is_renewed_only_when_due() {
	eventually has_acknowledgements 2
	expect_status 0 bareprof list --machine "$NET"
	sleep 35
	has_acknowledgements 2
	skip_a_year
	eventually has_acknowledgements 3
	expect_status 0 bareprof list --machine "$NET"
}

# The clock is moved over the serial line, when the old network is gone already.
test_a_refused_lease_is_replaced() {
	monitor set_link net off
	monitor netdev_add user,id=other,net=10.0.3.0/24,restrict=on,hostfwd=tcp:127.0.0.1:0-:7000
	monitor netdev_add hubport,id=second,hubid=0,netdev=other
	NET=$SERIAL skip_a_year
	port=$(monitor info usernet | awk '/HOST_FORWARD.*10.0.3.15/ { print $4 }')
	eventually timeout 3 "$BUILD/bareprof" list --machine "net:127.0.0.1:$port"
}

# The card is on a hub, where the first network can be exchanged for another.
CARD_NETDEV=card start_target -netdev hubport,id=card,hubid=0 -netdev hubport,id=first,hubid=0,netdev=net \
	-object filter-dump,id=dump,netdev=card,file=packets,maxlen=400
run_tests
