#!/bin/bash
# The cost of `cover` follows the range and not the program: SQLite, with one function traced.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
export BAREPROF_CORE=ideal # its clock counts instructions
PROGRAM=$BUILD/bench/workloads/sqlite LUA=$BUILD/bench/workloads/lua

# spent COMMAND...: the instructions of the program's rounds, with all that was added to them.
spent() {
	bareprof "$@" 2>err | awk '$1 == "ticks" { printf "%.0f\n", $2 }'
}

# edges PROFILE: all but those of the loop that prints the digits of the program's own time.
edges() {
	bareprof report --format edges "$1" >all
	cut -d' ' -f1 all | addr2line -fe "$LUA" | awk 'NR % 2' >functions
	paste functions all | grep -v '^_itoa_word'
}

# On a PMU whose interrupts are lost, each taken branch traps.
heading 'cover of all of Lua, CPU seconds' 'by branch'
ratio 'in batches' "$(cpu_seconds 2 bareprof cover -o batches --machine vpmu -- "$LUA")" \
	"$(cpu_seconds 2 bareprof cover -o traps --machine vpmu:skylake,fault=lost-pmi -- "$LUA")" 5
edges traps >expected
figure "Edges whose counts differ, of $(wc -l <expected)" "$(edges batches | diff expected - | grep -c '^[<>]')" - '<=' 0

for machine in vpmu tcg; do
	heading "cover on $machine" record
	alone=$(spent record --machine $machine -c 1000000000 -- "$PROGRAM")
	for range in sqlite3RunParser sqlite3BtreeInsert sqlite3VdbeExec; do
		total=$(spent cover --machine $machine --range $range -- "$PROGRAM")
		traced=$(awk '$1 == "Traced" { print $2 }' err | tr -d ,)
		figure "Instructions, $traced of them in the range" "$total" "$alone"
		figure '  added for each in the range' $(((total - alone) / traced)) -
		figure '  seconds' "$(RUNS=1 seconds bareprof cover --machine $machine --range $range -- "$PROGRAM")" \
			"$(seconds bareprof record --machine $machine -- "$PROGRAM")"
	done
done
