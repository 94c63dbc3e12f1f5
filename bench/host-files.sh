#!/bin/bash
# Programs that find their files on demand, beside the same with exactly those files packed by hand.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
PATH=$BUILD:/usr/bin:/bin

# cpu_seconds ARGUMENT...: the least CPU time of RUNS profiles.
cpu_seconds() {
	local run
	rm -f usage
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		command time -f '%U %S' -ao usage bareprof record -o "$WORK/out/profile" "$@" \
			</dev/null >out/log 2>&1 || { cat out/log >&2 && exit 1; }
	done
	awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { print least }' usage
}

# files_of COMMAND...: a --file option for each file that the command touches on this host. Files in
# the working directory are left out, since the command may make them.
files_of() {
	mkdir native && cp -r source native/
	(cd native && env -i PATH=/usr/bin:/bin HOME=/ strace -f -z -qq -e trace=%file -o ../trace "$@" >/dev/null)
	rm -r native
	grep -oE '"/[^"]*"' trace | tr -d '"' | grep -vE '^/(dev|proc|sys|tmp)/' | sort -u |
		while read -r path; do [[ ! -f $path ]] || echo "--file=$path"; done
}

# compare LABEL COMMAND...
compare() {
	local files served packed
	mapfile -t files < <(files_of "${@:2}")
	served=$(cpu_seconds -- "${@:2}")
	packed=$(cpu_seconds --packed-only --file source "${files[@]}" -- "${@:2}")
	figure "$1, ${#files[@]} files" "$served" "$packed" '<=' "$(awk "BEGIN { print 1.2 * $packed }")"
}

mkdir source out
cat >source/test_arrays.py <<'END'
import numpy
def test_sum(): assert numpy.arange(100).sum() == 4950
def test_product(): assert (numpy.eye(9) @ numpy.eye(9)).trace() == 9
def test_sort(): assert numpy.sort([3, 1, 2]).tolist() == [1, 2, 3]
def test_transform(): assert numpy.fft.fft(numpy.ones(8))[0] == 8
END
printf '#include <stdio.h>\nint main(void) { return puts("built") < 0; }\n' >source/hello.c
printf 'check: hello\n\t./hello\n' >source/Makefile

heading "CPU seconds with files on demand" "by hand"
compare "Ruby" ruby -rjson -rset -e 'puts JSON.generate(Set[1, 2].to_a)'
compare "make with gcc" make -C source CC=gcc
compare "Node" node -e 'console.log(require("crypto").createHash("md5").update("a").digest("hex"))'
compare "pytest with NumPy" python3 -m pytest -q -p no:cacheprovider source
