# shellcheck shell=bash
# Boots one target under OVMF for all the tests of a file. Its network reaches nothing, and only
# 127.0.0.1 reaches it. Source this after lib.sh. CARD chooses another network card, such as e1000.
# shellcheck source=tests/uefi.bash
. "$ROOT/tests/uefi.bash"

# monitor COMMAND: prints the answer of the target's QEMU monitor.
monitor() {
	echo "$*" | socat -t 30 - "unix-connect:$TARGET/monitor"
}

stop_target() {
	kill "$TARGET_PROCESS"
	wait "$TARGET_PROCESS"
	rm -rf "$TARGET"
}

# start_target [QEMU_OPTION...]: sets PORT, NET and SERIAL.
start_target() {
	TARGET=$(mktemp -d)
	export XDG_CONFIG_HOME=$TARGET/config
	bareprof target --image "$TARGET/stick.img" --port 7000 2>"$TARGET/err" || fail "$(<"$TARGET/err")"
	# shellcheck disable=SC2086
	env -C "$TARGET" timeout -k 1 "${TARGET_LIMIT:-600}" qemu-system-x86_64 -nodefaults \
		-display none -no-reboot -M q35 -cpu max -m 512 -plugin "$BUILD/vpmu/plugin.so,core=ideal" \
		"${FIRMWARE[@]}" "${STICK[@]}" ${ATTACH[nvme]} -monitor unix:monitor,server=on,wait=off \
		-netdev user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:7000 \
		-device "${CARD:-virtio-net-pci,romfile=},netdev=${CARD_NETDEV:-net}" \
		-chardev pty,id=cable,logfile=console -serial chardev:cable "$@" >"$TARGET/qemu" 2>&1 &
	TARGET_PROCESS=$!
	trap stop_target EXIT
	until grep -qas 'use --machine net:10.0.2.15:7000' "$TARGET/console"; do
		kill -0 "$TARGET_PROCESS" || fail "no target: $(cat "$TARGET/qemu" "$TARGET/console")"
		sleep 0.1
	done
	PORT=$(monitor info usernet | awk '/HOST_FORWARD/ { print $4 }')
	# shellcheck disable=SC2034 # for the tests
	NET=net:127.0.0.1:$PORT SERIAL=serial:$(grep -o '/dev/pts/[0-9]*' "$TARGET/qemu")
}

# Makes ./endings, and ./panics for --ring0.
compile_endings() {
	compile command/endings
	compile kernel/panics -nostdlib -no-pie -e call_panic \
		-DPANIC="0x$(nm "$BUILD/kernel.elf" | awk '$3 == "panic" { print $1 }')"
}

# count_endings MACHINE: prints the instructions that ./endings executes. Its messages are in ./err.
count_endings() {
	expect_status 0 bareprof stat --machine "$1" -r 1 -e instructions:u -- ./endings
	awk '$1 == "instructions:u" { print $2 }' err | grep .
}

# The number that the target gave to the run whose messages are in ./err.
run_number() {
	sed -n 's/^bareprof: run \([0-9]*\) on .*/\1/p' err
}
