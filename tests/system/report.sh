#!/bin/bash
# report, annotate, diff and top on real profiles.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/report.bash
source "$ROOT/tests/report.bash"

line_of() {
	grep -n "$1" "$ROOT/tests/programs/report/shapes.c" | cut -d: -f1
}

test_formats_agree() {
	record_shapes -b
	plain report >top
	expect_match '^Machine: vpmu.*emulated' top
	expect_match '^Lost: +none$' top
	expect_match '^Chains: +100.00% complete$' top
	expect_between heavy 58 62 "$(column 1 heavy)"
	expect_between middle 18 22 "$(column 2 middle)"

	local samples
	samples=$(total_samples)
	expect_match "^Samples: $samples of instructions:u" top
	expect_equal raw "$samples" "$(bareprof report -f raw | grep -c ^callchain)"
	expect_equal json "$samples" "$(bareprof report -f json | jq '[.events[0].stacks[].samples] | add')"
	expect_equal timeline "$samples" "$(plain report -f timeline | awk '$1 ~ /^[0-9.]+$/ { sum += $2 } END { print sum }')"
	expect_equal pipe "$samples" "$(total_samples - < <(cat bareprof.pmclog))"
	bareprof report -f svg -o flame.svg
	expect_equal svg "all ($samples samples, 100.00%)" "$(xmllint --xpath 'string(//*[local-name()="title"])' flame.svg | sed 's/,//')"

	bareprof report -f callgraph >graph
	expect_equal callee light "$(grep -A1 ' middle$' graph | awk 'END { print $NF }')"
	bareprof report -f folded --invert >inverted
	expect_match '^light;middle;main;' inverted
	plain report -f branches >taken
	expect_match '^ (5[89]|6[01])\.[0-9]+% +[0-9]+  heavy\+0x[0-9a-f]+ +heavy\+0x' taken
	plain report --function light >callers
	expect_match '^ 6[4-9]\.[0-9]+% +[0-9]+  middle$' callers
}

# The order and the mappings that FreeBSD's pmcstat needs in order to name a sample.
test_logs_suit_freebsd() {
	local link start
	for link in -static -static-pie -pie; do
		LINK=$link compile report/shapes
		bareprof record -c 50000 -- ./shapes
		bareprof report -f raw >records
		awk -f "$ROOT/tests/programs/report/freebsd-order.awk" records
		grep -E '^(map-in|exec) ' records | while read -r kind _ _ first second _; do
			[[ $kind == exec && $link == -static-pie ]] && fail "PROCEXEC names a static PIE"
			[[ $kind == map-in ]] || continue
			start=$(readelf -lW "$(cut -d'"' -f2 <<<"$second")" | awk '$1 == "LOAD" && /E 0x/ { print "(" $3 " & -" $NF ")"; exit }')
			expect_equal "start of $second" $((start + $(grep -F " $second" records | grep -om1 'bias=[^ ]*' | cut -d= -f2))) $((${first#*=}))
		done
		# With its notes made meaningless, the log is what FreeBSD's reader sees.
		LC_ALL=C sed 's/\x00PB\x01/\x00XX\x01/g' bareprof.pmclog >plain.pmclog
		expect_equal "$link" "$(column 3 heavy)" "$(column 3 heavy plain.pmclog --root /)"
	done
}

test_processes_and_counts() {
	compile report/shapes
	bareprof record -e instructions:u -c 20000 -p branches:u -E --file shapes -- sh -c './shapes & ./shapes; wait'
	bareprof report -f raw | awk -f "$ROOT/tests/programs/report/freebsd-order.awk"
	plain report >top
	expect_equal "rows of threads" 2 "$(grep -cE '^ (49|50)\.[0-9]+% .* shapes$' top)"
	expect_equal "rows of counts" 2 "$(grep -cE '^ +40[0-9]{5} +[0-9]+  shapes +branches:u$' top)"
	expect_match "^Counted: $(bareprof report -f json | jq '[.counts[] | select(.pid).count] | add') branches:u" top
	expect_between "heavy in one" 440 520 "$(column 3 heavy --pid "$(awk '/% .* shapes$/ { print $3; exit }' top)")"
}

test_freebsd_logs() {
	local logs=$SHARED/data/pmclog cpu counts=()
	[[ -d $logs ]] || skip "FreeBSD's logs are not in $logs"
	expect_equal v10 $((2550 + 2568)) "$(total_samples "$logs/v10-forwarding.pmc.out")"
	for cpu in 3 2 1 0; do
		counts+=("$(total_samples --cpu $cpu "$logs/v3-xeon.pmc.out")")
	done
	expect_equal v3 "4384 4409 4401 4448" "${counts[*]}"
}

test_inlines_lines_and_debug_files() {
	local id
	record_shapes
	bareprof report -f folded --inline >inlined
	expect_match ';main;heavy;spin [0-9]+$' inlined
	bareprof report -f folded --inline --lines >lines
	expect_match ";heavy shapes.c:$(line_of 'the inlined call');spin shapes.c:$(line_of 'the hot line') " lines

	objcopy --only-keep-debug shapes shapes.debug
	objcopy --strip-all --add-gnu-debuglink=shapes.debug shapes
	bareprof report -f folded --inline --lines | cmp - lines
	id=$(readelf -n shapes | awk '/Build ID/ { print $3 }')
	mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
	mv shapes.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	bareprof report -f folded --inline >without
	expect_no_match spin without
	bareprof report -f folded --inline --lines --root root | cmp - lines
}

test_stripped_functions_are_told_apart() {
	compile report/shapes
	strip -o shapes.stripped shapes
	bareprof record -e instructions:u -c 5000 -- ./shapes.stripped
	expect_between heavy 58 62 "$(column 1 "shapes.stripped+0x$(nm shapes | awk '$3 == "heavy" { sub(/^0*/, ""); print $1 }')")"
	mkdir root
	cp shapes root/shapes.stripped
	expect_between "heavy, from an unstripped copy" 58 62 "$(column 1 heavy --root root)"
}

test_a_symbol_without_a_size_names_only_its_own_code() {
	LINK=-rdynamic compile report/sizeless
	strip -o stripped sizeless
	bareprof record -e instructions:u -c 5000 -- ./stripped
	expect_between shown 23 27 "$(column 1 shown)"
	expect_between hidden 72 77 "$(column 1 "stripped+0x$(nm sizeless | awk '$3 == "hidden" { sub(/^0*/, ""); print $1 }')")"
}

test_generated_code_is_named_by_its_map() {
	compile report/generated
	bareprof record -e instructions:u -c 5000 -- ./generated
	rm -r bareprof.pmclog.files
	expect_between first 31 35 "$(column 1 first)"
	expect_between second 31 35 "$(column 1 second)"
	expect_equal "names for memory that was used twice" "" "$(column 1 old)$(column 1 new)"
}

test_stubs_are_named() {
	local link
	for link in -static -pie -Wl,-z,ibtplt; do
		LINK=$link compile report/stubs -fno-builtin
		bareprof record -e instructions:u -c 5000 -- ./stubs
		expect_between "$link" 2 12 "$(column 1 strlen@plt)"
	done
}

test_deep_chains_are_marked() {
	compile report/shapes
	bareprof record -e instructions:u -c 20000 -- ./shapes deep
	bareprof report -f folded >chains
	expect_equal frames 513 "$(awk -F';' '/^\[cut\];recurse/ { print NF }' chains)"
	plain report >top
	expect_match "complete; $(awk '/^\[cut\]/ { print $2 }' chains) cut at 512" top
}

test_a_rebuilt_or_missing_binary_gives_no_wrong_name() {
	local id
	for id in sha1 none; do
		compile report/shapes -Wl,--build-id=$id
		record_shapes -b
		bareprof report -f folded >before
		bareprof report -f branches --percent-limit 0 >taken
		compile report/shapes -Wl,--build-id=$id -Dheavy=wrong -DHEAVY=1
		expect_status 0 bareprof report -f folded --inline
		cmp before out
		expect_match 'shapes has changed since it was profiled' err
		expect_status 1 bareprof annotate

		# Cut before the names, as when the host was switched off.
		head -c 20000 bareprof.pmclog >cut.pmclog
		expect_status 0 bareprof report -f folded cut.pmclog
		expect_match '^shapes\+0x' out
		expect_no_match wrong out
		rm shapes
		expect_status 0 bareprof report -f folded
		cmp before out
		expect_no_match . err
		bareprof report -f branches --percent-limit 0 | cmp - taken
	done
}

test_bad_input() {
	record_shapes
	head -c $(($(stat -c %s bareprof.pmclog) / 2 | 1)) bareprof.pmclog >cut.pmclog
	expect_status 0 bareprof report cut.pmclog
	expect_match 'cut short' err
	expect_match '^Warning: incomplete' out
	expect_between "samples kept" 1000 2000 "$(total_samples cut.pmclog)"
	expect_status 1 bareprof report absent
	expect_status 1 bareprof report shapes
	expect_match 'not a pmclog' err
	expect_status 1 bareprof report --event cycles
	expect_match 'it has instructions:u' err
	expect_status 1 bareprof report --function heav
	expect_match "did you mean 'heavy'" err
	expect_status 1 bareprof report -f branches -o kept
	expect_match 'record -b' err
	expect_equal "files left" "" "$(find . -name kept -o -name '.bareprof-*')"
	expect_status 1 bareprof report -o /dev/full
	expect_match 'No space left' err
	expect_status 2 bareprof report -o ./bareprof.pmclog
	for option in --format=xml --time=2,1 --pid=1- --percent-limit=x; do
		expect_status 2 bareprof report $option
	done
	bareprof report -f raw 2>err | head -1 >/dev/null
	expect_no_match . err
}

test_annotate() {
	record_shapes
	bareprof annotate >out
	expect_match '^heavy in ' out
	expect_match '^(100|.99)\.[0-9]+% +[0-9.]+% +[0-9]+ +spin\(HEAVY' out
	expect_match "^ 2[0-9]\.[0-9]+% .* dec r.. +; shapes.c:$(line_of 'the hot line')\$" out
	bareprof annotate --function middle >out
	expect_match '^ {8}(100|.99)\.[0-9]+% .* call 0x[0-9a-f]+ <light>' out
}

test_coverage_is_annotated() {
	compile report/shapes
	bareprof cover --range middle -- ./shapes
	bareprof report - < <(cat bareprof.pmclog) >out
	expect_match ' 20 .* middle$' out
	bareprof annotate >out
	expect_match '^ +20 +[0-9]+ +light\(2 \* UNIT\);$' out
	expect_match '^ +20 .* call 0x[0-9a-f]+ <light>' out
	expect_status 1 bareprof annotate --function heavy
	expect_status 1 bareprof report -f svg
	expect_match 'holds coverage' err
}

# If heavy's samples were scattered, a change of this size would be within the noise.
test_diff_finds_a_small_change_in_a_function_that_runs_long() {
	record_shapes
	compile report/shapes -DHEAVY=6.4
	record_shapes
	bareprof diff >out
	expect_match 'The main change is in heavy ' out
	bareprof diff --total >out
	expect_match ' more +heavy$' out
	expect_no_match ' middle$' out
}

test_diff_tells_change_from_noise() {
	record_shapes
	record_shapes --seed 7 -c 7000
	bareprof diff --percent-limit 0 >out
	expect_no_match '%  (more|less) ' out
	bareprof diff >out
	expect_match 'No function changed by more than the noise' <(head -1 out)
	expect_match 'record -c' out
	expect_no_match ' heavy$' out
	compile report/shapes -DHEAVY=9
	record_shapes
	bareprof diff --percent-limit 0 >out
	expect_between heavy 47 53 "$(awk '$5 == "more" && $6 == "heavy" { print $3 + 0 }' out)"
	expect_match 'noise +light$' out
	bareprof diff >out
	expect_match '^instructions:u: \+[23][0-9.]+% in all. The main change is in heavy ' <(head -1 out)
	expect_match '^ +[0-9],[0-9]{3},[0-9]{3} +1[0-9],[0-9]{3},[0-9]{3} .* more +heavy$' out
	expect_match '^[0-9]+ functions are within the noise' out
	expect_no_match ' light$' out
	bareprof diff --format svg -o diff.svg
	xmllint --noout diff.svg
	expect_match '>heavy \(.*fill="#ff' diff.svg
	expect_match '>middle \(.*fill="#e1e1e1' diff.svg
}

test_top() {
	compile report/shapes -DHEAVY=2000
	TERM=xterm script -qec "$(printf %q "$BUILD/bareprof-sanitized") top --capture capture -- ./shapes" screen >/dev/null
	expect_match '[0-9]+ samples of instructions.* on vpmu' screen
	expect_match '^Lost: +none' screen
	expect_status 0 bareprof top --device - <capture
	expect_match '^ 9[0-9.]+% .* heavy$' err
	expect_equal "files left" "" "$(find . -name '*.pmclog')"
}

run_tests
