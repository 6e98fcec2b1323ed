#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What it takes to save a program of 100 MB, and whether the rings are drained meanwhile.
# shellcheck source=bench/lib.sh
. ./lib.sh

cp "$results/spinner_a" large
head -c 100000000 /dev/zero >>large
# On a file system of its own, stock perf has to copy too, as it does to most home folders.
mkdir home
mount -t tmpfs none home
export HOME=$PWD/home
# perf takes a file that has only just changed to be changing still.
sleep 2

declare -A figures
# measure PERF NAME: the CPU time that the recording adds to the program's, in ms.
measure() {
	local cpu
	read -r _ cpu _ < <(timed "$1" record -q -e cpu-clock:u -F 4000 -m 4 -o perf.data -- \
		sh -c './large plain 2000 >/dev/null')
	figures[$1 $2 cpu]=$(calc "$cpu - 2000")
	figures[$1 $2 written]=$("$1" script -F ip | wc -l)
	figures[$1 $2 lost]=$("$1" script --show-lost-events 2>/dev/null |
		awk '/PERF_RECORD_LOST/ { sum += $NF } END { print sum + 0 }')
}

for perf in perf-stock perf; do
	measure $perf cold
	measure $perf warm
	rm -r home/.debug
done

heading 'perf record of a 100 MB program (ms)' stock patched
for cache in cold warm; do
	row "$cache cache, CPU time" "${figures[perf-stock $cache cpu]}" "${figures[perf $cache cpu]}" 1
done

# The ring holds an eighth of a second, which is less than the copy takes.
heading 'samples while it is saved' taken written
written=${figures[perf cold written]}
row patched $((written + ${figures[perf cold lost]})) "$written" '' 1
