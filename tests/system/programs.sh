#!/bin/bash
# Debian's own programs give the output that they give on Linux. tests/long/programs.sh has more.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
BUILD=$BUILD/checked
# shellcheck source=tests/linux.bash
source "$ROOT/tests/linux.bash"

test_xz_with_threads() {
	make_data 20000
	as_on_linux --smp 2 -- xz -1 -T2 --block-size=30k -c data
	expect_hot 'lzma'
}

test_sort_with_temporary_files() {
	make_data 10000
	as_on_linux -- sort -S 64k data
	expect_hot 'memcmp'
}

test_busybox_pipeline() {
	as_on_linux -- busybox sh -c 'seq 1 1000 | sort -r | gzip | sha256sum; yes | head -1; exit 3'
}

test_perl() {
	# shellcheck disable=SC2016 # Perl's variables.
	as_on_linux -- perl -e '$h{$_ % 100}++ for 1 .. 30000; print scalar(keys %h), "\n"'
	expect_hot 'Perl_'
}

test_exceptions() {
	COMPILER=g++ LINK=-pie compile linux/exceptions
	as_on_linux -- ./exceptions
	expect_hot '_Unwind_'
}

test_openmp() {
	LINK=-fopenmp compile linux/openmp
	as_on_linux --smp 4 -- ./openmp
	expect_hot 'main._omp_fn'
}

test_assembly_without_names_or_frame_information() {
	LINK=-s compile linux/assembly -no-pie
	expect_status 0 bareprof record --machine tcg -- ./assembly
	bareprof report >summary
	expect_match '^Samples: 1[0-9]{2} ' summary
	expect_match '^Chains: +100.00% complete' summary
	bareprof report --format folded >chains
	expect_equal 'depths of the chains' 5 "$(awk -F';' '/assembly[^;]*$/ { print NF }' chains | sort -u)"
}

test_two_libraries_at_one_address() {
	local name
	for name in first other; do
		LINK=-shared compile linux/plugin -DWORK=$name
		mv plugin $name
	done
	LINK=-pie compile linux/plugins
	expect_status 0 bareprof record --machine tcg -- ./plugins ./first ./other
	expect_equal addresses 1 "$(uniq out | wc -l)"
	bareprof report --format folded >chains
	expect_between 'samples in the first' 34 46 "$(awk '/;main;first [0-9]+$/ { print $NF }' chains)"
	expect_between 'samples in the other' 72 88 "$(awk '/;main;other [0-9]+$/ { print $NF }' chains)"
}

run_tests
