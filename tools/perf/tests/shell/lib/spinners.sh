#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For cases that profile the selftests' spinners.

need_spinners() {
	need_root
	need_selftest spinner_a
	for variant in a b c d e s; do cp "$(command -v "spinner_$variant")" "$variant"; done
}

# Without kernel samples, nothing has to read kallsyms, which takes long in an emulator.
record() { ${RECORDER:-perf} record -q -e "${EVENT:-cpu-clock:u}" -F 250 "$@" >/dev/null; }

has_started() {
	kill -0 "$pid" || fail "the spinner has ended"
	[ -s started ]
}

# start COMMAND: runs a spinner until the case ends, and waits until it spins. It sets $pid.
start() {
	rm -f started
	"$@" >started &
	pid=$!
	at_end "kill -9 $pid 2>/dev/null"
	wait_for has_started
}

# tally COMM [OPTION...]: leaves in "tally" the names of its user-mode samples, with counts.
tally() {
	${READER:-perf} script -G -F comm,misc,ip,sym "${@:2}" >samples
	awk -v comm="$1" '$1 == comm && $2 == "U" { print $4 }' samples |
		sort | uniq -c | sort -rn >tally
}

# named COMM NAME [OPTION...]: from its first sample with that name to its last, all have it.
# Before and after, it is in the C library. No sample has the name of another spinner, or none.
named() {
	tally "$1" "${@:3}"
	awk -v name="$2" '$2 != name' tally >others
	lacks others ' (hot|jit)_|unknown'
	awk -v comm="$1" '$1 == comm && $2 == "U" { print $4 }' samples | uniq -c >stretches
	awk -v name="$2" '$2 == name { nr++; all += $1 } END { exit nr != 1 || all < 10 }' \
		stretches || fail "$1 is not always $2: $(cat stretches)"
}

# says REGEX [OPTION...]: of what the report could not name.
says() {
	perf report --stdio "${@:2}" >report 2>said
	has said "$1"
	lacks report 'Names are missing'
}

# Takes FILE ARGUMENT..., and runs that file as ./box/app. Its box and its /tmp end with it.
make_container() {
	mkdir box
	cat >contained <<-'END'
		#!/bin/sh
		[ $$ = 1 ] || exec unshare -mpf "$0" "$@"
		mount -t tmpfs none box
		cp "$1" box/app
		shift
		mount -t tmpfs tmp /tmp
		exec box/app "$@"
	END
	chmod +x contained
}
