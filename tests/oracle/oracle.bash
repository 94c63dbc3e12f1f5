# shellcheck shell=bash
# Runs bareprof under the oracle. Needs ROOT and BUILD.

# address_of FILE SYMBOL
address_of() {
	nm "$1" | awk -v name="$2" '$3 == name && !found++ { print $1 } END { exit !found }'
}

# watched [OPTION=VALUE]... COMMAND...: every QEMU that the command starts writes ./oracle.
watched() {
	local options
	options=out=$PWD/oracle,nmi=$(address_of "$BUILD/kernel.elf" nmi_entry)
	options+=,stubs=$(address_of "$BUILD/kernel.elf" trap_stubs)
	options+=,syscall=$(address_of "$BUILD/kernel.elf" system_call_entry)
	while [[ $1 == *=* ]]; do
		options+=,$1
		shift
	done
	mkdir -p watcher
	printf '#!/bin/bash\nexec %q "$@" -plugin %q\n' "$(command -v qemu-system-x86_64)" \
		"$BUILD/oracle.so,$options" >watcher/qemu-system-x86_64
	chmod +x watcher/qemu-system-x86_64
	PATH=$PWD/watcher:$PATH "$@"
}

# samples_of PROFILE: `chain` lines like the oracle's, `branch FROM TO` lines, and `lost N`.
samples_of() {
	"$BUILD/bareprof" report "$1" --format raw | sort -s -n -t= -k2,2 | awk '
		$1 == "callchain" { sub(/.*depth=[0-9]+/, "chain"); gsub(/0x/, ""); print }
		$1 == "sample" {
			gsub(/0x/, "")
			for (i = 2; i <= NF; i++)
				if (split($i, part, "/") == 4)
					print "branch", part[1], part[2]
		}
		$1 == "trailer" {
			sub(/.*lost=/, "")
			for (i = split($1, part, ","); i; i--)
				lost += part[i]
			print "lost", lost
		}'
}

# in_functions FILE: passes on lines that start with an address, with its function's name instead.
in_functions() {
	awk 'function padded(hex) { return substr("0000000000000000", length(hex) + 1) hex }
		NR == FNR { if ($2 ~ /^[tTwWi]$/ && $3 !~ /\.end$/) { start[++count] = $1 ""; name[count] = $3 } next }
		{
			address = padded($1)
			high = count
			for (low = 1; low < high;)
				if (start[middle = int((low + high + 1) / 2)] <= address)
					low = middle
				else
					high = middle - 1
			$1 = name[low]
			print
		}' <(nm -n "$1") -
}

# expect_true_chains PROGRAM [PATTERN]: every chain in ./samples equals its twin in ./oracle, except
# for those taken in functions that match the pattern. It needs tests/lib.sh.
expect_true_chains() {
	local equal total
	: >wrong
	# On its first way into the program, the kernel has the entry point as its return address. The
	# oracle learns of return addresses only from calls and traps, so that frame is not compared.
	sed -i "/^chain ffff/s/ $(printf %x $((0x$(address_of "$1" _start) + 1)))\$//" oracle samples
	read -r equal total < <("$ROOT/tests/oracle/compare" -v wrong=wrong oracle samples)
	expect_between 'true chains' 300 "$total" "$equal"
	sed -n 's/^seen chain //p' wrong | in_functions "$1" >wrong-functions
	expect_equal "chains that are wrong, such as $(head -4 wrong | cut -c-400)" $((total - equal)) \
		"$(grep -cE "^(${2:-none})( |$)" wrong-functions)"
}
