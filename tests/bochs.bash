# shellcheck shell=bash
# boot_bochs [CPU-SETTINGS]: boots ./run.iso, until ./capture holds a whole run.
# Bochs survives SIGTERM, so timeout has to kill it.
boot_bochs() {
	command -v bochs >/dev/null || skip 'Bochs is not installed'
	cat >bochsrc <<-EOF
		megs: 128
		cpu: model=${BOCHS_MODEL:-corei7_skylake_x}, ips=100000000, reset_on_triple_fault=0${1:+, $1}
		romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
		vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
		vga: extension=none
		display_library: term
		ata0-master: type=cdrom, path=run.iso, status=inserted
		boot: cdrom
		com1: enabled=1, mode=file, dev=capture
		clock: sync=none
		speaker: enabled=0
		sound: driver=dummy
		panic: action=fatal
		log: bochs.log
	EOF
	echo c >continue.rc
	rm -f capture
	TERM=vt100 timeout -k 0.1 200 bochs -q -f bochsrc -rc continue.rc >bochs.out 2>&1 &
	local bochs=$!
	until "$BUILD/bareprof" decode capture -o whole >/dev/null 2>&1 || ! kill -0 $bochs; do
		sleep 0.3
	done
	kill $bochs || true
	wait $bochs || true
}
