#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the series adds to each event, whether or not anybody uses it.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"

# size_in stock|series: of struct perf_event in that tree's header, compiled as the series' core.c is.
size_in() {
	local objects command
	objects=$(dirname "$(vmlinux_of "${ARCHES%% *}")")
	command=$(sed -n '1 { s/^[^=]*= *cached-cc //; s/ -Wp,-MMD[^ ]*//; s/ -c -o .*//; p }' \
		"$objects/kernel/events/.core.o.cmd")
	printf '#include "%s"\nint size = sizeof(struct perf_event);\n' \
		"$cache/$1/linux/include/linux/perf_event.h" >size.c
	(cd "$objects" && eval "$command" -S -o - "$HOME/size.c") |
		awk '$1 == "size:" { getline; print $2 }'
}

case_an_event_grows_by_32_bytes_at_most() {
	stock=$(size_in stock)
	series=$(size_in series)
	holds "$stock > 1000 && $series > $stock && $series - $stock <= 32"
}

run_cases
