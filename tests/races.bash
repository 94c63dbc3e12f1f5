# shellcheck shell=bash
# Shared by the quick and the long test of NMIs that race forks, exits and unmaps.

# race MACHINE SEED: needs ./race.
race() {
	expect_status 0 bareprof record --machine "$1" --seed "$2" --smp 4 -c "${3:-1500}" -- ./race 40
	expect_equal "output with seed $2" finished "$(<out)"
	bareprof report --format raw >records
	awk '$1 == "callchain" { reported++; if ($4 in gone) late++ }
		$1 == "exit" { gone[$3] = 1 }
		$1 == "create" { delete gone[$3] }
		$1 == "trailer" {
			taken = substr($5, 7)
			for (n = split(substr($NF, 6), lost, ","); n; n--)
				reported += lost[n]
		}
		END { print taken, reported, late + 0 }' records >sums
	local taken accounted late
	read -r taken accounted late <sums
	# Parallel CPUs run on the host's clock, so their number of samples depends on the host.
	if [[ $1 == tcg:parallel ]]; then
		expect_between "samples with seed $2" 50 10000000 "$taken"
	else
		expect_between "samples with seed $2" 2500 6000 "$taken"
	fi
	expect_equal "samples reported or lost with seed $2" "$taken" "$accounted"
	expect_equal "samples after their process's exit with seed $2" 0 "$late"
}
