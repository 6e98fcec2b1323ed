#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For the suites of perf waits, whose JSON has a line for each thread.

# shellcheck source=cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/cases.sh"

# scene COMMAND: starts one of the selftests' waiters, and leaves its pid in $scene.
scene() {
	need_root
	need_kernel_option PERF_EVENTS_WAITS
	need_selftest lock_waiters
	rm -f ready
	"$@" &
	scene=$!
	at_end "kill -9 $scene 2>/dev/null"
	wait_for test -e ready
}

# Any limit tells a wait for ever from none.
snapshot() { timeout -s KILL 600 perf waits --json "$@" >json 2>said; }

# field COMM KEY: of each thread with that name, without quotes or brackets.
field() {
	local string='"(([^"\\]|\\.)*)"' array='\[([^]]*)\]' word='([a-z0-9]+)'
	grep -F "\"comm\": \"$1\"," json |
		sed -E "s/.*\"$2\": ($string|$array|$word).*/\\2\\4\\5/"
}

# waits COMM REGEX [HOLDER...]: what it waits for, and the names of all its holders.
waits() {
	local holder ids
	field "$1" waits_for >words
	has words "$2"
	ids=$(for holder in "${@:3}"; do field "$holder" tid; done | sort -n | xargs)
	equal "$1: $(field "$1" holders | sort -u | tr -d ,)" "$1: $ids"
}

# What deadlocked() says of "lock_waiters cycles".
# shellcheck disable=SC2034
printf -v CYCLES 'self%s' "$(printf ' three%.0s' 1 2 3)"

# The names of the threads that are deadlocked.
deadlocked() { sed -n 's/.*"comm": "\([^"]*\)".*"deadlocked": true.*/\1/p' json | sort | xargs; }
