# shellcheck shell=bash
# Completion for bash. Commands and options come from bareprof's own --help.

_bareprof_words() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_bareprof() {
	local program=$1 word=$2 previous=$3 i

	if ((COMP_CWORD == 1)); then
		_bareprof_words "--help --version $("$program" --help |
			awk '/^Commands:/, /^$/ { if (/^ /) print $1 }')" "$word"
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done
	case $previous in
	--machine) _bareprof_words "kvm vpmu tcg net: serial:" "$word" ;;
	--then) _bareprof_words "poweroff halt reboot" "$word" ;;
	--clock) _bareprof_words "max base firmware" "$word" ;;
	--huge-pages) _bareprof_words "always madvise" "$word" ;;
	--uart) _bareprof_words "com1 com2 com3 com4" "$word" ;;
	-f | --format)
		_bareprof_words "$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
			awk '/^Formats:/, /^$/ { if (/^  [a-z]/) print $1 }')" "$word"
		;;
	-e | --event | -p | --count-event)
		_bareprof_words "cycles instructions branches branch-misses cache-references
			cache-misses L1-dcache-load-misses L1-icache-load-misses LLC-loads
			LLC-load-misses dTLB-load-misses iTLB-load-misses
			page-faults context-switches syscalls timer tsc" "$word"
		;;
	*)
		[[ $word != -* ]] || _bareprof_words "$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')" "$word"
		;;
	esac
}

complete -o default -F _bareprof bareprof
