# shellcheck shell=bash
# Shared by bench/core-*.sh, which judge the emulated core against the host and against valgrind.
#   MACHINE    the machine to judge (default: vpmu)
#   REFERENCE  an absolute path of a folder that keeps the host's and valgrind's figures. Figures
#              that are already there are used again, so empty it when the programs change.
MACHINE=${MACHINE:-vpmu}
REFERENCE=${REFERENCE:-$WORK/reference}
mkdir -p "$REFERENCE"

# The real programs, each with enough rounds for some hundreds of millions of instructions.
# shellcheck disable=SC2034 # the scripts use it
REAL_PROGRAMS=${REAL_PROGRAMS:-lua:20 sqlite:20 zlib:10 xz:20 png:20 regex:10}

# The emulated CPU has no AVX-512, so the C library must not choose such code on the host.
export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD

# quietly COMMAND...: drops the command's output, and shows its messages only if it fails.
quietly() {
	"$@" >/dev/null 2>"$WORK/errors" || { cat "$WORK/errors" >&2 && exit 1; }
}

# reference NAME COMMAND...: prints the command's output, which is kept under this name.
reference() {
	if [[ ! -s $REFERENCE/$1 ]]; then
		"${@:2}" >"$WORK/fresh"
		mv "$WORK/fresh" "$REFERENCE/$1"
	fi
	cat "$REFERENCE/$1"
}

# counts OPTION... -- PROGRAM...: the totals of `bareprof stat`, on one line.
counts() {
	quietly bareprof stat --csv -o counts.csv --machine "$MACHINE" "$@"
	sed 's/^"[^"]*"//' counts.csv | awk -F, '$3 == "total" { printf "%s ", $6 } END { print "" }'
}

# cachegrind [OPTION...] PROGRAM...: prints Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim.
cachegrind() {
	quietly valgrind --tool=cachegrind --cache-sim=yes --branch-sim=yes \
		--cachegrind-out-file=cachegrind.out "$@"
	sed -n 's/^summary: //p' cachegrind.out
}

# least_cpu_seconds COMMAND...: the least CPU time of RUNS runs (3 by default), children included.
least_cpu_seconds() {
	local run
	rm -f used
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		quietly command time -a -o used -f '%U %S' "$@"
	done
	awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { print least }' used
}
