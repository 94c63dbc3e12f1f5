#!/bin/bash
# What a command may replace, what comes back from the guest, and what stays secret.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

record() {
	bareprof record --machine vpmu "$@"
}

send() {
	"$BUILD/wire/send" "$@"
}

# keep FILE...: each holds its own name, which expect_kept checks.
keep() {
	for file; do echo "$file" >"$file"; done
}

expect_kept() {
	for file; do expect_equal "$file" "$file" "$(head -c 100 "$file" | tr -d '\0')"; done
}

# expect_refused STATUS ARGUMENT...
expect_refused() {
	expect_status "$1" bareprof "${@:2}"
	expect_match 'the output would replace' err
}

# capture END STATUS: a run with one sample.
capture() {
	printf '%s\n' sampling '1000 400100' "end $1 $2" | send
}

test_refused_run_replaces_nothing() {
	keep profile profile.old capture
	expect_status 125 bareprof record --machine tcg -b -o profile --capture capture -- true
	expect_kept profile profile.old capture
	[[ -s capture.failed && ! -e profile.failed ]]
}

test_failed_program_replaces_no_counts() {
	keep base.json base.json.failed totals
	expect_status 1 bareprof stat --machine vpmu:skylake,stats=totals --json -o base.json -- false
	expect_kept base.json base.json.failed totals
	expect_match 'base.json is left alone; the new one is base.json.failed.2' err
	expect_match '"instructions"' base.json.failed.2
	expect_status 0 bareprof stat --machine vpmu:skylake,stats=totals --json -o base.json -- true
	expect_match '"instructions"' base.json
	expect_no_match '^totals$' totals
}

test_only_a_whole_run_replaces_a_profile() {
	keep profile profile.old
	capture 8 0 >panic
	printf '%s\n' sampling 'end 0 2' | send >unsampled
	{ echo sampling && seq -f '%g 400100' 1000 9000 && echo bulk 99999 && echo end 0 0; } | send >whole
	head -c -5000 whole >cut-short
	for source in panic unsampled cut-short; do
		expect_status 1 bareprof decode "$source" -o profile
		expect_kept profile profile.old
	done
	bareprof report --format raw profile.failed.3 >records
	expect_equal samples 8001 "$(grep -c '^callchain' records)"
	capture 0 2 >sampled
	expect_status 1 bareprof decode sampled -o profile
	expect_equal "the replaced profile" profile "$(<profile.old)"
}

test_earlier_boot_replaces_nothing() {
	keep profile profile.old
	{ capture 0 0 && echo 'end 7 0' | send 2; } >boots
	expect_status 1 bareprof decode boots -o profile
	expect_kept profile profile.old
	bareprof report --format raw profile.1 >records
	expect_match '^callchain' records
}

test_profile_stays_if_it_cannot_become_old() {
	keep profile
	mkdir profile.old
	capture 0 0 >whole
	expect_status 1 bareprof decode whole -o profile
	expect_kept profile
}

test_no_output_replaces_an_input_of_a_run() {
	mkdir folder
	keep data data.old folder/data
	ln -s data link
	expect_refused 125 record -o data -- wc data
	expect_refused 125 record -o data -- wc data.old
	expect_refused 125 record -o link -- dd if=data
	expect_refused 125 stat --file data -o data -- true
	expect_refused 125 stat -o data -- wc <./link
	expect_refused 125 record -o data --capture data.old -- true
	expect_refused 125 record -o new --capture ./new -- true
	expect_refused 125 stat --machine vpmu:skylake,stats=data -- wc data
	expect_refused 125 stat --machine tcg -o data -- sh -c 'read -r line <data'
	expect_refused 125 stat --machine tcg --file folder:/in -o folder/data -- sh -c ': </in/data'
	expect_kept data data.old folder/data
}

test_baseline_is_an_input() {
	bareprof stat --machine tcg --json -o base.json -- true
	cp base.json copy
	expect_refused 125 stat --machine tcg --baseline base.json --json -o base.json -- true
	cmp base.json copy
}

test_packed_folder_may_hold_earlier_outputs() {
	keep counts data
	expect_status 0 bareprof stat --machine tcg --file . -o counts -- sh -c 'echo [cd]*'
	expect_equal "the guest's files" data "$(<out)"
	expect_match syscalls counts
}

test_no_output_replaces_an_input_of_a_reader() {
	compile known_shares
	record -o profile --capture bareprof.pmclog -- ./known_shares
	sha256sum known_shares profile bareprof.pmclog >sums
	ln profile link
	expect_refused 2 decode bareprof.pmclog
	expect_refused 2 report -o profile - <./link
	expect_refused 2 annotate -o known_shares profile
	expect_refused 2 diff -o profile link link
	sha256sum -c sums
}

test_holes_and_hard_links_come_back() {
	local back=bareprof.pmclog.files$PWD
	compile command/holes
	mkdir native
	truncate -s 8M packed native/packed
	(cd native && ../holes)
	expect_status 0 record --file packed -- ./holes
	for file in small packed; do cmp "native/$file" "$back/$file"; done
	expect_equal "the size of huge" $((100 << 30)) "$(stat -c %s "$back/huge")"
	cmp -i $(((64 << 30) - 8192)) -n 16384 native/huge "$back/huge"
	expect_between "KiB on disk" 1 256 "$(du -sk "$back" | cut -f1)"
	[[ $back/small -ef $back/folder/second && $back/small -ef $back/third ]]
}

test_copies_in_the_guest_keep_their_holes() {
	local back=bareprof.pmclog.files$PWD
	compile command/holes
	expect_status 0 record --timeout 20 --file holes --file /bin/cp -- sh -c './holes && /bin/cp huge small folder'
	cmp "$back/small" "$back/folder/small"
	cmp -i $(((64 << 30) - 8192)) -n 16384 "$back/huge" "$back/folder/huge"
	expect_between "KiB on disk" 1 256 "$(du -sk "$back" | cut -f1)"
}

test_hard_links_stay_in_the_folder() {
	keep outside
	send >links <<-END
		file 120777 ${#PWD} /link
		data $PWD
		file 0 13 /through
		data /link/outside
		file 0 11 /above
		data /../outside
		end 0 0
	END
	expect_status 1 bareprof decode links
	expect_equal refusals 2 "$(grep -c 'cannot save' err)"
	expect_equal "names of the file outside" 1 "$(stat -c %h outside)"
}

test_second_profile_is_refused() {
	capture 0 0 | bareprof decode - -o one
	local size
	size=$(stat -c %s one)
	cat one one >two
	expect_status 1 bareprof report two
	expect_match "holds a second profile; .head -c $size. .* .tail -c \+$((size + 1)). " err
	{ head -c -16 one && cat one; } >unclosed
	expect_status 1 bareprof report --format raw unclosed
	expect_match 'holds a second profile' err
	cat one - <<<other >followed
	expect_status 0 bareprof report followed
	expect_match "ends at byte $size, and what follows was not read" err
}

# expect_only_the_name PROFILE
expect_only_the_name() {
	for format in raw json html; do
		bareprof report --format "$format" "$1" >"shown.$format"
		expect_match TOKEN "shown.$format"
		expect_no_match hunter2 "shown.$format"
	done
}

# A capture is encoded, but one that held this value could not be smaller than its random bytes.
test_values_of_variables_are_not_kept() {
	local value
	value=hunter2$(head -c 30000 /dev/urandom | base64 -w0)
	# shellcheck disable=SC2016 # the guest expands it
	TOKEN=$value expect_status 0 record --env TOKEN --capture capture -- sh -c 'echo ${#TOKEN}'
	expect_equal "the value's length in the guest" 40007 "$(<out)"
	expect_between "bytes in the capture" 500 10000 "$(stat -c %s capture)"
	expect_no_match hunter2 bareprof.pmclog
	expect_only_the_name bareprof.pmclog
}

test_values_in_old_profiles_are_not_shown() {
	printf '%s\n' sampling 'fact env=TOKEN_hunter2' '1000 400100' 'end 0 0' | send >capture
	bareprof decode capture -o profile
	sed s/TOKEN_hunter2/TOKEN=hunter2/ profile >old
	expect_match TOKEN=hunter2 old
	expect_only_the_name old
}

test_values_in_old_captures_reach_no_profile() {
	printf '%s\n' sampling 'fact env=TOKEN=hunter2' '1000 400100' 'end 0 0' | send >capture
	bareprof decode capture -o profile
	expect_match env=TOKEN profile
	expect_no_match hunter2 profile
}

test_image_names_its_variables() {
	expect_status 0 bareprof record --image run.iso --env TOKEN=hunter2 -- true
	expect_match '^bareprof:   TOKEN$' err
	expect_no_match hunter2 err
}

run_tests
