# Checks `report --format raw` against the order that FreeBSD's pmcstat needs.
function wrong(why) {
	print "record " NR ": " why ": " $0
	failed = 1
	exit 1
}

{
	split("", field)
	for (i = 2; i <= NF; i++)
		field[substr($i, 1, index($i, "=") - 1)] = substr($i, index($i, "=") + 1)
}

NR == 1 && ($1 != "initlog" || field["version"] != "0xa000000") { wrong("not INITIALIZE") }
$1 == "unknown" || $1 == "allocate" { wrong("pmcstat fails on it") }
child != "" && ($1 != "map-out" || field["pid"] != child || field["start"] != "0x0") {
	wrong("the child keeps the mappings that pmcstat copies wrongly")
}
{ child = $1 == "fork" ? field["child"] : "" }
$1 == "allocatedyn" { declared[field["id"]] = 1 }
$1 == "map-in" || $1 == "exec" { mapped[field["pid"]] = 1 }
($1 == "map-in" || $1 == "exec") && field["path"] !~ /^"\// { wrong("the path is not absolute") }
$1 == "exit" || $1 == "exitval" { delete mapped[field["pid"]] }
$1 == "callchain" && !(field["id"] in declared) { wrong("undeclared counter") }
$1 == "callchain" && !(-1 in mapped) { wrong("the kernel is not mapped") }
$1 == "callchain" && field["pid"] != 0 && !(field["pid"] in mapped) { wrong("no such process") }
$1 == "callchain" && field["depth"] + 0 < 1 { wrong("no address") }
$1 == "callchain" { samples++ }

END {
	if (!failed && (!samples || $1 != "closelog"))
		wrong("no samples, or no CLOSELOG")
}
