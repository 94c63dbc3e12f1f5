#!/bin/bash
# Each export, read by the tool that it is meant for. A test skips where its tool is absent.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/report.bash
source "$ROOT/tests/report.bash"

perf() {
	command perf --buildid-dir "$PWD/cache" "$@"
}

test_perf_data() {
	need perf
	LINK=-pie compile report/shapes
	record_shapes -b -e branches:u
	bareprof report -f perf-data -o perf.data
	perf report --stdio --no-children --no-branch-stack -g none -n --sort sym >flat
	expect_match "of event 'instructions:u'" flat
	expect_equal heavy "$(column 3 heavy)" "$(awk '$4 == "heavy" { print $2 }' flat)"
	expect_equal samples $(($(total_samples -e instructions:u) + $(total_samples -e branches:u))) "$(perf script -F tid | wc -l)"

	bareprof report -e instructions:u -f perf-data -o perf.data
	perf report --stdio --children --no-branch-stack -g none --sort sym >totals
	expect_equal middle "$(column 2 middle -e instructions:u)" "$(awk '$4 == "middle" { print $1 + 0 }' totals)"
	perf report --stdio -b -g none --no-children -n --sort symbol_from,symbol_to >branches
	expect_equal "branches within heavy" \
		"$(plain report -e instructions:u -f branches --percent-limit 0 | awk '$3 ~ /^heavy/ && $4 ~ /^heavy/ { sum += $2 } END { print sum }')" \
		"$(awk '$4 == "heavy" && $6 == "heavy" { print $2 }' branches)"

	LINK=-pie compile report/shapes -Dheavy=wrong
	bareprof report -f perf-data -o perf.data
	perf report --stdio --sort sym --no-branch-stack >rebuilt
	expect_no_match wrong rebuilt
}

test_perf_names_the_kernel() {
	need perf
	local name
	compile report/shapes
	bareprof record -e instructions:k -c 2000 -- ./shapes
	bareprof report -f perf-data -o perf.data
	perf report --stdio --no-children -g none -n --sort sym >flat 2>err
	expect_no_match . err
	name=$(bareprof report -f json | jq -r 'first(.events[0].functions[] | select(.kernel)).name')
	expect_equal "$name" "$(column 3 "$name")" "$(awk -v name="$name" '$4 == name { print $2 }' flat)"
}

test_bolt_rebuilds_from_branch_records() {
	local bolt
	bolt=$(compgen -c llvm-bolt- | grep -x 'llvm-bolt-[0-9]*' | sort -V | tail -1) || skip "BOLT is not installed"
	need perf
	LINK=-no-pie compile report/shapes -Wl,--emit-relocs
	record_shapes -b --no-chains
	bareprof report -f perf-data -o perf.data
	HOME=$PWD "$bolt" shapes -p perf.data -o bolted -reorder-blocks=ext-tsp -reorder-functions=hfsort >log
	expect_match 'traces mismatching disassembled function contents: 0' log
	expect_match ' [3-9] out of [0-9]+ functions in the binary .* have non-empty execution profile' log
	bareprof record -e instructions:u -c 5000 -- ./bolted
	expect_between heavy 58 62 "$(column 1 heavy)"
}

test_pprof() {
	need go
	record_shapes
	bareprof report -f pprof --inline -o profile.pb.gz
	GOCACHE=$PWD/cache go tool pprof -sample_index=samples -top -noinlines profile.pb.gz >top
	expect_match "Total samples = $(total_samples)\b" top
	expect_match '^File: shapes' top
	expect_match emulated top
	expect_equal heavy "$(column 3 heavy)" "$(awk '$6 == "heavy" { print $1 }' top)"
	expect_equal middle "$(column 2 middle)" "$(awk '$6 == "middle" { print $5 + 0 }' top)"
	GOCACHE=$PWD/cache go tool pprof -top -lines profile.pb.gz >lines
	expect_match 'spin .*shapes.c:14 \(inline\)' lines
}

test_pprof_knows_every_name_of_the_timer() {
	local event
	need go
	compile report/shapes
	for event in timer cpu-clock Task-Clock:u; do
		bareprof record -e $event -- ./shapes
		bareprof report -f pprof -o profile.pb.gz
		GOCACHE=$PWD/cache go tool pprof -raw profile.pb.gz >raw
		expect_match '^PeriodType: .* nanoseconds$' raw
	done
}

test_callgrind() {
	need callgrind_annotate
	record_shapes
	bareprof report -f callgrind -o callgrind.out
	callgrind_annotate --show=samples --show-percs=no callgrind.out 2>err | tr -d , >self
	expect_no_match . err
	expect_match "^ *$(total_samples) +PROGRAM TOTALS" self
	expect_match "^ *$(column 3 heavy) +.*shapes.c:heavy " self
	expect_match '^ *[0-9]{4} .*the inlined call' self
	callgrind_annotate --show=samples --show-percs=no --inclusive=yes --auto=no callgrind.out | tr -d , >total
	expect_match "^ *$(total_samples --function middle) +.*:middle\b" total
	expect_match "^ *$(total_samples --function recurse) +.*:recurse\b" total
}

# Of the two names of __libc_start_main, perf takes the one that ends in _impl.
words() {
	awk '/^#/ { next } /^\t/ { sub(/(_impl)?(\+0x.*)?$/, "", $2); print $2, $3; next } { $1 = $1; print }' "$1"
}

# perf's own text for the same samples is what Firefox Profiler and speedscope were written for.
test_perf_script() {
	need perf
	record_shapes
	bareprof report -f perf-data -o perf.data
	perf script --no-inline -F comm,pid,tid,cpu,time,period,event,ip,sym,dso --ns >theirs
	bareprof report -f perf-script >ours
	cmp <(words theirs) <(words ours)
}

test_hostile_names_stay_text() {
	local format name=$'=</script><script>document.title="owned"</script>;\'&\e[2J' folder=$'<b>;"\e[2J\n x'
	compile report/shapes
	mkdir "$folder"
	objcopy --redefine-sym "heavy=${name/=/}" --prefix-symbols== shapes "$folder/$folder"
	bareprof record -b -e instructions:u -c 20000 -- "./$folder/$folder" "$name"
	for format in top callgraph folded svg html timeline branches blocks raw json callgrind perf-script; do
		bareprof report -f $format -o $format
		expect_no_match $'\e' $format
	done
	bareprof annotate >listing
	bareprof diff bareprof.pmclog bareprof.pmclog --percent-limit 0 >difference
	expect_no_match $'\e' <(cat listing difference)
	expect_equal "folded frames" "$(awk -F';' '/light [0-9]+$/ && !/middle/ { print NF }' folded)" "$(awk -F';' '/owned/ { print NF }' folded)"
	expect_equal json "${name/$'\e'/\\x1b}" "$(jq -r '.events[0].functions[0].name' json)"
	expect_equal "scripts in the SVG" 1 "$(xmllint --xpath 'count(//*[local-name()="script"])' svg)"
}

run_tests
