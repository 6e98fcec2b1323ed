#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --max-overhead against the whole slowdown. There is one CPU, so the time that passes for the
# work includes all that perf and the kernel do meanwhile.
# shellcheck source=bench/lib.sh
. ./lib.sh

time_passed() { "$@" | cut -d' ' -f2; }

# slowdown BUDGET OPTIONS KIND ROUNDS: in per cent of $alone.
# shellcheck disable=SC2086
slowdown() {
	local profiled
	rm -f perf.data
	profiled=$(time_passed perf record -q -B -o perf.data --max-overhead=$1 $2 -- chores $3 $4)
	calc "100 * ($profiled - $alone) / $alone"
}

# held NAME OPTIONS KIND ROUNDS
held() {
	alone=$(time_passed chores "$3" "$4")
	for budget in 1 5; do
		row "$1" "$(slowdown $budget "${@:2}")" $budget 0.7 1.1
	done
}

clock='-e cpu-clock -F 20000'
heading 'whole slowdown under a budget (%)' true budget
held -g "$clock -g" spin 3000
held '--call-graph dwarf -z' "$clock --call-graph dwarf -z" spin 3000
# One look at these threads costs as much as 1% of 1.4 s, so a short run would count looks.
held '--wall-clock=1, 1,000 waking threads' '--wall-clock=1' wakers 16000
held '--sleeping-stacks=10, the same' "$clock --sleeping-stacks=10" wakers 4000
held 'idle, busy, idle, busy; after a second each' "$clock -g" bursts 2000

heading 'slowdown of bursts of calls with -a -g (%)' true budget
for load in 10 50 100; do
	alone=$(duty calls $load 2000)
	for event in raw_syscalls:sys_enter cpu-clock/freq=20000/; do
		for budget in 1 2; do
			rm -f perf.data
			profiled=$(perf record -q -B -o perf.data -a -g -e $event --max-overhead=$budget \
				duty calls $load 2000)
			row "$load% load, $event" "$(calc "100 * ($profiled / $alone - 1)")" $budget '' 1.15
		done
	done
done

calls=20000000
periods() { perf script -G -F period | awk '{ sum += $1 } END { printf "%.0f\n", sum }'; }
alone=$(time_passed chores call $calls)
for budget in 1 5; do
	heading "a raw_syscalls:sys_enter storm under $budget%" profile truth
	row 'whole slowdown, against the budget (%)' \
		"$(slowdown $budget '-e raw_syscalls:sys_enter' call $calls)" $budget '' 1.5
	row 'sum of periods, against the calls (thousands)' "$(calc "$(periods) / 1e3")" \
		$((calls / 1000)) 0.98 1.02
done
