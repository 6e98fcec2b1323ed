#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For the suites that have perf record write many files.

# shellcheck source=cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/cases.sh"

setup() {
	need_root
	need_kernel_option PERF_EVENTS_REPLAY
	need_selftest duty
}

# The rest is for workloads too, whose parent is perf.
record() { perf record -e cpu-clock -F 200 -o perf.data "$@"; }
nr_files() { find . -name 'perf.data.2*' | wc -l; }
file_number() { find . -name 'perf.data.2*' | sort | sed -n "$1p"; }

# next_file [PID]: has perf switch files, and waits until the old one is there.
next_file() {
	local before
	before=$(nr_files)
	kill -USR2 "${1:-$PPID}"
	until [ "$(nr_files)" -gt "$before" ]; do sleep 0.1; done
}

# spin NAME: starts a copy of a busy program under that name, and leaves its pid in $spinner.
spin() {
	cp "$(command -v duty)" "$1"
	rm -f ready
	"./$1" pool 0 1 &
	spinner=$!
	until [ -e ready ]; do sleep 0.1; done
}

# spin_for NAME SECONDS
spin_for() {
	spin "$1"
	sleep "$2"
	kill $spinner
	wait $spinner || true
}
export -f nr_files next_file spin spin_for

# names FILE [PERF]: leaves each sample's command, function and file in "names".
names() { "${2:-perf}" script -i "$1" -G -F comm,ip,sym,dso | awk '{ print $1, $3, $4 }' >names; }

# named NAME: a program of spin has its names, in "names".
named() {
	has names "^busy spin_until .*/$1\\)"
	lacks names '^busy .*\(\[unknown\]\)'
}
