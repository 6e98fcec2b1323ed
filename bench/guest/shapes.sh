#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Work follows the size of the target, whatever its shape and whatever else is running.
# shellcheck source=bench/lib.sh
. ./lib.sh
ulimit -n 100000

start() {
	for _ in 1 2 3; do
		rm -f perf.data
		stopwatch perf record -q -B -a -e dummy -o perf.data --
	done | median
}

# per_thread PROCESSES THREADS: the ns that a replay of those takes for each thread.
per_thread() {
	local before
	before=$(start)
	crowd "$1" "$2" 0 >/dev/null
	calc "($(start) - $before) * 1e6 / ($1 * $2)"
}

dismiss() {
	killall -9 crowd
	while pidof crowd >/dev/null; do sleep 1; done
	sleep 1
}

# watch PID: the ms of CPU that a second of sleeping stacks takes.
watch() {
	perf record -q -B -o perf.data -e cpu-clock -p "$1" --sleeping-stacks=10 --overhead sleep 1
	calc "($(cost tool CPU 5) - $(cost tool start-up 5)) / 1e6"
}

# snapshot CGROUPS: the ms that one snapshot of so many takes. Each holds one process.
snapshot() {
	local groups=() events=()
	for ((i = 0; i < $1; i++)); do
		if [ ! -d /sys/fs/cgroup/$i ]; then
			mkdir /sys/fs/cgroup/$i
			crowd 1 1 0 >/sys/fs/cgroup/$i/cgroup.procs
		fi
		groups+=("$i") events+=(cpu-clock)
	done
	local IFS=,
	perf record -q -B -o perf.data -a -e "${events[*]}" -G "${groups[*]}" \
		--sleeping-stacks --overhead --synth=no true
	calc "$(cost tool 'sleeping stacks' 5) / 1e6"
}

# Stock perf would never end, so this is against a limit.
insmod "$results/stuck.ko"
heading 'beside a task that keeps a lock (ms)' 'whole run' limit
for lock in mmap exec; do
	echo $lock >/proc/perf-stuck &
	stuck=$!
	sleep 0.1
	for target in "-p $stuck" -a; do
		# shellcheck disable=SC2086
		read -r before after _ < <(stopwatch perf record -q -o perf.data --sleeping-stacks $target --)
		row "$lock lock, ${target%% *}" "$(calc "$before + $after")" 2000 '' 1
	done
	kill -9 $stuck
	wait $stuck 2>/dev/null || true
done

heading 'replay, for each thread (ns)' shape '36 x 500'
small=$(per_thread 36 500)
dismiss
row '6 x 3,000' "$(per_thread 6 3000)" "$small" '' 1.3
dismiss

target=$(crowd 1 50 0)
alone=$(watch "$target")
row '1 x 20,000' "$(per_thread 1 20000)" "$small" '' 1.3
heading 'CPU for a second of --sleeping-stacks=10 (ms)' among alone
row '-p of 50 threads, among 20,000 others' "$(watch "$target")" "$alone" '' 1.3
dismiss

few=$(snapshot 100)
heading 'one snapshot of cgroups (ms)' 1,000 100
row -G "$(snapshot 1000)" "$few" '' 13
