#!/bin/bash
# tests/long/fuzz.sh SECONDS CORPUS [HARNESS...]: runs each harness of tests/fuzz/ for that long.
# CORPUS is a folder to keep inputs in; put profiles in CORPUS/pmclog to start from them.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
seconds=${1:?how many seconds for each harness?}
corpus=$(realpath -m "${2:?which folder for the corpus?}")
harnesses=("${@:3}")
((${#harnesses[@]})) || harnesses=(wire pmclog plan target)

"$root/scripts/install-packages" clang libclang-rt-dev
make -s -C "$root" build/bareprof build/wire/send "${harnesses[@]/#/build/fuzz/}"
mkdir -p "$corpus"/{wire,pmclog,plan,target,scratch}
cd "$corpus/scratch"
printf '%s\n' sampling '10 401000 402000' '20 401004 402000' 'out text' 'end 0 0' |
	"$root/build/wire/send" >capture
"$root/build/bareprof" decode capture -o ../pmclog/seed >/dev/null
{ printf '\0' && cat capture; } >../wire/seed
head -c 2048 /dev/zero >../plan/seed
printf '\x02\x11\x05\x10\x02\x10\x01\x12\x10\x12\x01\x06\x00\x0b\x00' >../target/seed # a whole run

for harness in "${harnesses[@]}"; do
	"$root/build/fuzz/$harness" "../$harness" -max_total_time="$seconds" -max_len=8192 \
		-rss_limit_mb=1024 -malloc_limit_mb=256 -timeout=60 -close_fd_mask=3 \
		-artifact_prefix="$corpus/$harness-"
done
