#!/bin/bash
# make install and make deb, and the manual page and completion that they carry.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# profiles_from PREFIX: as an ordinary user, in a folder with an awkward name.
profiles_from() {
	local as_user=()
	((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	chmod a+rx "$SCRATCH"
	mkdir -m 777 'a folder, with commas'
	cd 'a folder, with commas' || exit
	compile command/endings
	expect_status 0 timeout 120 "${as_user[@]}" "$1/bin/bareprof" record --machine vpmu -- ./endings
	expect_status 0 "${as_user[@]}" "$1/bin/bareprof" report --format folded
	expect_match 'main;three_quarters 2[0-9]$' out
}

install_to() {
	env -u MAKEFLAGS make -s -C "$ROOT" B="$BUILD" "$@"
}

test_install_and_uninstall() {
	local stage="$PWD/stage, 1"
	install_to install-files DESTDIR="$stage" PREFIX='/opt/bare prof'
	profiles_from "$stage/opt/bare prof"
	install_to uninstall DESTDIR="$stage" PREFIX='/opt/bare prof'
	expect_equal "files left" "" "$(find "$stage" -type f)"
}

test_deb() {
	install_to install-files DESTDIR="$PWD/tree" PREFIX=/usr
	"$ROOT/packaging/make-deb" tree .
	dpkg-deb --field bareprof_*.deb >fields
	expect_match '^Depends: .*libdw1.*qemu-system-x86' fields
	expect_match "^Version: $(bareprof --version | cut -d' ' -f2)\$" fields
	dpkg-deb --extract bareprof_*.deb unpacked
	rm -r tree
	profiles_from "$PWD/unpacked/usr"
}

test_manual_has_every_option() {
	local command option
	MANWIDTH=1000 man --warnings -l "$BUILD/bareprof.1" >manual 2>warnings
	expect_equal warnings "" "$(<warnings)"
	for command in $(bareprof --help | awk '/^Commands:/, /^$/ { if (/^ /) print $1 }'); do
		bareprof help "$command" >usage
		expect_match '^Examples?:' usage
		grep -oE '^  (-., |    )--[a-z0-9-]+' usage | cut -c7- | while read -r option; do
			[[ $option == --help || $option == --usage ]] || expect_match "$option" manual
		done
	done
}

test_manual_has_every_variable() {
	local variables variable
	variables=$(grep -rohP '"\KBAREPROF_[A-Z_]+(?=")' "$ROOT/tools")
	for variable in $variables; do
		expect_match "^\.B $variable\$" "$BUILD/bareprof.1"
	done
}

# completions WORD...: what is offered for the last word.
completions() {
	COMP_WORDS=("$BUILD/bareprof" "$@")
	COMP_CWORD=$#
	_bareprof "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

test_completion() {
	# shellcheck source=packaging/bareprof.bash
	source "$ROOT/packaging/bareprof.bash"
	expect_equal commands "record report" "$(completions re)"
	expect_equal options "--markdown --max-increase --machine" "$(completions stat --ma)"
	expect_equal formats "perf-script perf-data" "$(completions report --format perf)"
	expect_equal machines "vpmu" "$(completions record --machine v)"
	[[ $(completions record -- sha256s) == *sha256sum* ]] || fail "no program is offered"
}

run_tests
