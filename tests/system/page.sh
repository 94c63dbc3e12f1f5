#!/bin/bash
# The HTML page and the SVG flame graph in a browser, and the options that each format takes.
# SCREENSHOTS=FOLDER keeps pictures of the pages.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/report.bash
source "$ROOT/tests/report.bash"

# record_phases PROFILE [FLAG...]
record_phases() {
	compile page/phases -pthread "${@:2}" -o "$1.program"
	bareprof record --machine vpmu,core=modelled -e cycles:u,instructions:u,branches:u -c 2000 -o "$1" -- "./$1.program"
}

make_hostile_pages() {
	local name='</script><img src=x onerror="owned=1">]]><script>owned=1</script>&#,'
	sed 's|the inlined call|</script><img src=x onerror="owned=1">|' "$ROOT/tests/programs/report/shapes.c" >'<img>.c'
	gcc -O2 -g -static -o shapes '<img>.c'
	objcopy --redefine-sym "heavy=${name//=/:}" shapes '<img src=x>'
	bareprof record -e instructions:u -c 50000 -o hostile.pmclog -- './<img src=x>' "$name"
	bareprof report hostile.pmclog -f html -o hostile.html
	bareprof report hostile.pmclog -f svg -o hostile.svg
	bareprof diff hostile.pmclog hostile.pmclog -f html -o hostile-diff.html
}

# A browser is slow to start, so one runs all of the checks.
test_pages_in_a_browser() {
	need chromium
	need node
	record_phases slower.pmclog -DPARSE=5
	record_phases bareprof.pmclog
	bareprof report -f html -o page.html
	expect_no_match 'https?://' page.html
	bareprof report -f svg --percent-limit 0 -o graph.svg
	bareprof diff bareprof.pmclog slower.pmclog -f html -o diff.html
	compile page/neighbours -pthread
	bareprof record --machine vpmu,core=modelled --smp 2 -d -c 500 -o memory.pmclog -- ./neighbours
	bareprof report memory.pmclog -f html -o memory.html
	make_hostile_pages
	BUILD=$BUILD timeout 300 node "$ROOT/tests/programs/page/checks.js"
}

test_an_option_that_a_format_ignores_is_an_error() {
	local words
	while read -ra words; do
		expect_status 2 bareprof "${words[@]}" -o made
		expect_match "the format ${words[2]} takes no ${words[3]}" err
	done <<-END
		report -f top --invert
		report -f html --invert
		report -f json --percent-limit 1
		report -f timeline --percent-limit 0
		report -f perf-data --inline
		report -f coverage --lines
		report -f lcov --full-names
		report -f raw --root /
		diff -f html --percent-limit 1
	END
	[[ ! -e made ]] || fail "a refused command left a file"
}

run_tests
