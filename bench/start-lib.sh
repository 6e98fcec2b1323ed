# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Timing 'perf record -a', for the scripts in bench/guest/. They set how many $runs to take.
runs=1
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

# compare TITLE START-TARGET CPU-TARGET: a phase is timed by running again without it.
compare() {
	local perf
	for perf in perf-stock perf; do
		timed whole $perf
		timed no-tasks $perf --synth=no
		echo 2 >/proc/sys/kernel/kptr_restrict
		timed bare $perf --synth=no 2>/dev/null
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

# Each perf's first run fills the build-id cache.
warm_up() {
	for perf in perf perf-stock; do
		$perf record -q -a -- sleep 0.1
	done
}
