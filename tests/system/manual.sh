#!/bin/bash
# The manual: its links lead somewhere, and the tutorial does what it says.
# shellcheck disable=SC2016 # the backquotes are those of Markdown
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# anchors PAGE: the name that each heading has in a link.
anchors() {
	sed -En '/^```/,/^```/d; s/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# links PAGE: where each link leads, unless that is on the web.
links() {
	sed '/^```/,/^```/d' "$1" | grep -oP '\]\(\K(?!https?:)[^)]+' || true
}

# broken_links PAGE...
broken_links() {
	local page link target
	for page; do
		for link in $(links "$page"); do
			target=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || target=$page
			[[ -e $target ]] || { echo "$page: $link" && continue; }
			[[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <(anchors "$target") || echo "$page: $link"
		done
	done
}

test_links_resolve() {
	printf '# A b\n[1](#a-b) [2](page.md#a-b) [3](#c) [4](absent.md)\n' >page.md
	expect_equal "planted links" $'./page.md: #c\n./page.md: absent.md' "$(broken_links ./page.md)"
	expect_equal "broken links" "" "$(broken_links "$ROOT"/*.md "$ROOT"/docs/{,*/}*.md)"
}

test_readme_lists_every_page() {
	local page
	links "$ROOT/README.md" >listed
	for page in "$ROOT"/docs/{,*/}*.md; do
		expect_match "^${page#"$ROOT"/}\$" listed
	done
}

test_sources_name_existing_pages() {
	local pages page
	pages=$(cd "$ROOT" && grep -rIohE 'docs/[a-z0-9/-]+\.md' -- *.md arch bench boot common drivers \
		examples include kernel mk packaging scripts tests tools | sort -u)
	for page in $pages; do
		[[ -e $ROOT/$page ]] || fail "$page is mentioned, but does not exist"
	done
}

# Lines as they are compared: figures may differ with the compiler, and so may the widths of columns.
# A function that is gone from one profile may keep a sample in another.
without_figures() {
	sed -E '/^status /! s/[0-9][0-9,.]*/N/g; s/gone/-N%/; s/ +/ /g; s/^ //'
}

# Types the tutorial's commands into one shell, and looks for each line of output that it shows.
test_tutorial() {
	local line
	mkdir build
	touch failed
	ln -s "$BUILD/bareprof-sanitized" build/bareprof
	ln -s "$ROOT/examples" examples
	sed -n '/^```console$/,/^```$/p' "$ROOT/docs/tutorial.md" | grep -vxE '```.*|\.\.\.|' >shown
	{
		echo "trap 'echo \"\$BASH_COMMAND\" >>\"$PWD/failed\"' ERR"
		sed -n 's/^\$ //p' shown
	} >commands
	env -u BAREPROF_CORE timeout -k 5 300 bash commands >output 2>&1

	expect_equal "failed commands" "$(grep -c '^status 1$' shown)" "$(wc -l <failed)"
	without_figures <output >observed
	while read -r line; do
		grep -qxF -- "$line" observed || fail "the tutorial shows '$line', but the output is: $(<output)"
	done < <(grep -v '^\$ ' shown | without_figures)
	expect_between "change in cycles" -95 -80 "$(grep -oP '^cycles: \K-[0-9.]+' output)"
}

run_tests
