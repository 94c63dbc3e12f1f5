# shellcheck shell=bash
# Runs bareprof under real KVM on any computer. QEMU emulates SVM, so Debian's Linux can be a KVM
# host inside it, and passes the emulated PMU on to its own guests.
# KVM_HOST names the folder of another Linux, and HOST_PROGRAM another QEMU, or another program, to
# install in it.
KVM_HOST=${KVM_HOST:-$BUILD/kvm-host}
HOST_PROGRAM=${HOST_PROGRAM:-/usr/bin/qemu-system-x86_64}

# The host's files: busybox, bareprof, QEMU, the modules, and this folder's files in /out.
pack_host() {
	local programs=(*)
	mkdir -p root/{bin,dev,etc,proc,sys,tmp,out,lib/bareprof,usr/bin,usr/share/qemu}
	[[ ! -e ${programs[0]} ]] || cp "${programs[@]}" root/out
	cp /bin/busybox root/bin
	strip -o root/bin/bareprof "$BUILD/bareprof"
	cp -r "$BUILD"/{kernel.elf,kernel.elf32,vdso.so,vpmu} root/lib/bareprof
	cp "$KVM_HOST"/*.ko root
	cp -L /usr/share/qemu/{qboot.rom,multiboot*.bin,kvmvapic.bin} root/usr/share/qemu
	ldd "$HOST_PROGRAM" "$BUILD/bareprof" | awk '/^\t/' | grep -o '/[^ ]*' | sort -u |
		xargs cp -L --parents -t root
	cp "$HOST_PROGRAM" root/usr/bin
	echo 'nobody:x:65534:65534::/tmp:/bin/sh' >root/etc/passwd
	cat >root/init <<-'END'
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t devtmpfs dev /dev
		ln -s /proc/self/fd /dev/fd
		export PATH=/bin:/usr/bin
		load_kvm() {
			insmod /kvm.ko "$@" && insmod /kvm-amd.ko
		}
		step() {
			name=$1
			shift
			"$@" >"$name.out" 2>"$name.err" </dev/null
			echo $? >"$name.status"
			echo "$name ended at $(cat /proc/uptime)"
		}
		under_kvm() {
			label=$1 command=$2
			shift 2
			step "$label" bareprof "$command" --machine kvm --memory 64M --timeout 60 "$@"
		}
		insmod /irqbypass.ko && insmod /ccp.ko
		cd /out && . /script
		dmesg >dmesg
		stty -F /dev/ttyS1 raw
		tar -cz $(find . -type f ! -perm -100) >/dev/ttyS1
		poweroff -f
	END
	chmod +x root/init
	cat >root/script
	(cd root && find . | cpio --quiet -o -H newc) >initrd
	rm -r root
}

# boot_host PLUGIN_OPTIONS CPUS: runs the shell script on standard input in the host, and brings
# back the files that it makes. In it, `load_kvm [PARAMETER...]` loads the modules, and
# `step NAME COMMAND...` leaves NAME.out, NAME.err and NAME.status. `under_kvm NAME ARGUMENT...` is
# a step that runs bareprof with --machine kvm. The results stay in the folder $RESULTS.
boot_host() {
	local options='console=ttyS0 quiet panic=-1 nmi_watchdog=0'
	local for_speed='mitigations=off cryptomgr.notests rodata=off no_timer_check tsc=reliable init_on_alloc=0'
	local plugins=()
	[[ ! $1 ]] || plugins+=(-plugin "$BUILD/vpmu/plugin.so,core=${CORE:-ideal},svm=on,$1")
	(($2 == 1)) || plugins+=(-plugin "$BUILD/vpmu/turns.so")
	pack_host
	timeout -k 5 "${LIMIT:-500}" qemu-system-x86_64 -nodefaults -display none -no-reboot \
		-accel tcg -icount shift=0,sleep=off -cpu max,vendor=AuthenticAMD -smp "$2" -m 1G \
		"${plugins[@]}" -serial file:console -serial file:results.tgz -kernel "$KVM_HOST/vmlinux" -initrd initrd \
		-append "$options $for_speed" </dev/null || :
	rm initrd
	RESULTS=$PWD
	tar -xzmf results.tgz || fail "the host did not finish: $(tail -n 40 console)"
}

# expect_step NAME [STATUS]: copies the step's output to ./out and ./err.
expect_step() {
	cp "$RESULTS/$1.out" out
	cp "$RESULTS/$1.err" err
	[[ $(<"$RESULTS/$1.status") == "${2:-0}" ]] ||
		fail "$1: status $(<"$RESULTS/$1.status"): $(grep -hv '^ok ' out err | head -c 3000)"
}

# expect_known_counts STEP: of `stat` on pmc/known.c, whose 200,000 rounds it must count exactly.
expect_known_counts() {
	expect_step "$1"
	expect_match '^on kvm, ' err
	expect_match '^instructions:u +5,200,004$' err
	expect_match '^branches:u +1,000,001$' err
}

# expect_known_shares STEP: of `record -o STEP.pmclog` on known_shares.c.
expect_known_shares() {
	local share
	expect_step "$1"
	bareprof report "$RESULTS/$1.pmclog" >top
	expect_match '^Lost: +none' top
	expect_match '^Samples: [0-9,]+ of cycles' top
	expect_match '^Chains: +100.00% complete' top
	for share in half:50 third:30 fifth:20; do
		expect_between "$share" $((${share#*:} - 2)) $((${share#*:} + 2)) \
			"$(awk -v name="${share%:*}" '$NF == name { print $1 + 0 }' top)"
	done
}

# expect_selftest MODEL CPUS. It has a boot of its own, since the faster ideal core has no caches and
# no branch predictor to check.
expect_selftest() {
	CORE=modelled boot_host "model=$1" "$2" <<-END
		load_kvm
		under_kvm selftest selftest --smp $2
	END
	expect_step selftest
	expect_match '^ok .* - count.instructions \(counter 5\): ' out
	expect_match '^ok .* - count.cache \(counter 5, cache-misses, a flushed line\): ' out
	expect_match '^ok .* - count.mispredicts \(counter 5, a random branch\): ' out
	expect_match '^ok .* - pmi\.skid .*observed' out
}
