#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'perf record -a' takes to start and to end, idle and among crowds.
# stock too
# shellcheck source=bench/lib.sh
. ./lib.sh
declare -A ms

# timed NAME PERF OPTIONS: the median of $runs runs goes into ms[PERF NAME start|exit|cpu|memory].
timed() {
	local column=1 what
	for ((run = 0; run < runs; run++)); do
		rm -f perf.data
		stopwatch "$2" record -q -a -o perf.data "${@:3}" --
	done >timings
	for what in start exit cpu memory; do
		ms[$2 $1 $what]=$(cut -d' ' -f$column timings | median)
		column=$((column + 1))
	done
}

# compare TITLE START-TARGET CPU-TARGET: a phase is what leaving it out saves.
compare() {
	local perf
	for perf in perf-stock perf; do
		timed whole $perf
		timed no-tasks $perf --synth=no -B
		echo 2 >/proc/sys/kernel/kptr_restrict
		timed bare $perf --synth=no -B 2>/dev/null
		echo 0 >/proc/sys/kernel/kptr_restrict
	done
	heading "perf record -a, $1 (ms)" stock patched
	phase start 'whole start' '' "$2"
	phase '  kernel and modules' 'no-tasks start' 'bare start'
	phase '  tasks and mappings' 'whole start' 'no-tasks start'
	phase '  the rest' 'bare start' ''
	phase 'exit, with the pass for build ids' 'whole exit' ''
	phase 'total CPU' 'whole cpu' '' "$3"
	phase 'peak memory (KiB)' 'whole memory' '' "${4-1}"
}

# phase NAME FIGURE LESS TARGET
phase() {
	row "$1" "$(calc "${ms[perf-stock $2]} - ${ms[perf-stock $3]:-0}")" \
		"$(calc "${ms[perf $2]} - ${ms[perf $3]:-0}")" "${4:-}"
}

# Per cent of the user-mode samples that lack a DSO or have a wrong name. A task has no name
# after its EXIT, but by then it has left user mode for good.
misnamed() {
	churn ./worker >/dev/null &
	"$1" record -q -B -o perf.data -a -e cpu-clock:u -c 100000 -- sleep 1.5 2>/dev/null
	kill $!
	"$1" script -F comm,ip,dso 2>/dev/null | awk '
		{ wrong += $1 ~ /^:/ || $NF ~ /unknown/ || ($NF ~ /worker/) != ($1 == "worker") }
		END { print 100 * wrong / NR }'
}

# Fills the build-id cache.
for perf in perf perf-stock; do $perf record -q -a -- sleep 0.1; done

runs=5
if on_stock_kernel; then
	compare 'idle, on the stock kernel' 2 '' ''
	exit
fi
compare idle 20 ''
grow_crowd 100
runs=3
compare crowd 15 8
small=${ms[perf whole start]}
grow_crowd 900
runs=1
compare '10x crowd' 15 ''
heading 'growth of the start (ms)' '10x crowd' crowd
row 'patched' "${ms[perf whole start]}" "$small" '' 10

cp "$results/churn" worker
heading 'processes come and go on the 10x crowd (%)' misnamed all
row stock "$(misnamed perf-stock)" 100
row patched "$(misnamed perf)" 100 '' 0.01
