#!/bin/bash
# The HTML page of a large profile in Chromium.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

gcc -O2 -g -static -o chains "$ROOT/bench/chains.c"
bareprof record --machine vpmu,core=ideal -e instructions:u -c 200 -- ./chains 230000 2>/dev/null
bareprof report --format html -o page.html
heading "Page of $(bareprof report --format folded |
	awk '{ sum += $NF } END { print sum " samples, " NR " chains" }'), CPU seconds" -
figure "size, MB" "$(stat -c %s page.html | awk '{ printf "%.1f", $1 / 1e6 }')" -
timeout 600 node "$ROOT/bench/page.js" | while read -r seconds action; do
	figure "$action" "$seconds" - '<=' "$([[ $action == open ]] && echo 2 || echo 0.2)"
done
