#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What grows with the number of CPUs: the start, descriptors, memory, and the cost of a snapshot.
# many CPUs
# shellcheck source=bench/lib.sh
. ./lib.sh

declare -A figure
# The clock counts the instructions of all CPUs, at 8 ns each, so their samples have to be few.
clock=(-e cpu-clock -F 10)
threads=$(crowd 1 1000 0)

# start PERF NAME TARGET...: the time to start, the descriptors and the peak memory.
start() {
	local before memory
	read -r before _ _ memory < <(stopwatch "$1" record -q -o perf.data "${clock[@]}" "${@:3}" --)
	figure[$1 $2 ms]=$before figure[$1 $2 KiB]=$memory
	# shellcheck disable=SC2016
	figure[$1 $2 descriptors]=$("$1" record -q -B -o perf.data "${clock[@]}" "${@:3}" -- \
		sh -c 'ls /proc/$PPID/fd | wc -l')
}

# compare NAME START-TARGET TARGET...
compare() {
	local what
	for perf in perf-stock perf; do start $perf "$1" "${@:3}"; done
	heading "perf record $1, $(nproc) CPUs" stock patched
	row 'start (ms)' "${figure[perf-stock $1 ms]}" "${figure[perf $1 ms]}" "$2"
	for what in descriptors KiB; do
		row "$what" "${figure[perf-stock $1 $what]}" "${figure[perf $1 $what]}"
	done
}

# In ns, by the scope of a ring.
snapshot_of_a_thread() {
	perf record -q -B -o perf.data "${clock[@]}" -p "$1" --sleeping-stacks --overhead true
	calc "$(cost tool 'sleeping stacks' 5) / 1000"
}

# As systemd sets them.
ulimit -Hn 524288
ulimit -Sn 1024

# The first run of each perf fills the build-id cache.
for perf in perf perf-stock; do $perf record -q "${clock[@]}" -a true; done
if [ "$(nproc)" = 2 ]; then
	snapshot_of_a_thread "$threads" >"$results/snapshot.2"
	exit
fi

compare '-p, 1,000 threads' 1 -p "$threads"
heading 'a snapshot, for each thread (ns)' "$(nproc) CPUs" '2 CPUs'
row --sleeping-stacks "$(snapshot_of_a_thread "$threads")" "$(cat "$results/snapshot.2")" '' 1.3
kill "$threads"
compare '-a, idle' 15 -a
grow_crowd 100
compare '-a, crowd' 15 -a
compare '-a, crowd, small rings' '' -a -m 8
