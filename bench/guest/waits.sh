#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf waits against a debugger's stacks and on the crowd; what --wall-clock costs, and its bias.
# installed too
# shellcheck source=bench/lib.sh
. ./lib.sh

# measure COMMAND: sets ms, cpu and kib, from the second of two runs.
measure() {
	timed "$@" >figures
	timed "$@" >figures
	read -r ms cpu kib <figures
}

# start ARGUMENTS: of duty. Leaves its pid in $duty.
start() {
	rm -f ready
	duty "$@" &
	duty=$!
	until [ -e ready ]; do sleep 0.1; done
	sleep 0.1
}

stop() {
	kill $duty
	wait $duty || true
}

# seconds REGEX FIELDS: the periods of the samples that match.
seconds() { perf script -G -F "period,$2" | awk "/$1/"' { sum += $1 } END { print sum / 1e9 }'; }

# wall_clock_cost TARGET: ms of CPU for each second, without the start and the end.
wall_clock_cost() {
	measure perf record -q -B -o perf.data --wall-clock "$@" sleep 1
	local short=$cpu
	measure perf record -q -B -o perf.data --wall-clock "$@" sleep 11
	calc "($cpu - $short) / 10"
}

heading 'share of 8 s in which a 10 ms cycle sleeps (%)' profile truth
start cycle 10000 3000
perf record -q -B -o perf.data --wall-clock -p $duty sleep 8
row '--wall-clock' "$(calc "$(seconds asleep thread_state) / 8 * 100")" 70 0.95 1.05
perf record -q -B -o perf.data -e cpu-clock -F 99 --sleeping-stacks=10 -p $duty sleep 8
row '--sleeping-stacks=10' "$(calc "$(seconds sleeping event) / 8 * 100")" 70 0.95 1.05
stop

heading '200 resting threads and 4 busy ones, for 3 s' samples 'ticks x 204'
start pool 200 4
perf record -q -B -o perf.data --wall-clock -p $duty sleep 3
row '--wall-clock' "$(perf script -G -F tid | wc -l)" $((300 * 204)) '' 0.1
stop

start pool 1000 0
heading '--wall-clock on 1,000 resting threads (ms)' 'CPU time' 'in'
row -p "$(wall_clock_cost -p $duty)" 1000 '' 0.02
row -a "$(wall_clock_cost -a)" 1000 '' 0.02

heading 'stacks of one process with 1,000 threads (ms)' eu-stack 'perf waits'
measure perf waits -p $duty
grep -Eq '^ +1000 ' output
ours=$ms
if command -v eu-stack >/dev/null; then
	measure eu-stack -p $duty
	row 'whole stacks' "$ms" "$ours" 20
fi
stop

# readers N: leaves the time of a snapshot of so many in $ms.
readers() {
	rm -f ready
	file_waiters readers "$1" &
	until [ -e ready ]; do sleep 0.1; done
	measure perf waits -p $!
	grep -Eq "^ +$1 .* behind " output
	kill $!
	while pidof file_waiters >/dev/null; do sleep 0.1; done
}

heading 'perf waits on the readers of one pipe (ms)' 2,000 200
readers 200
few=$ms
readers 2000
row 'as processes' "$ms" "$few" '' 11

heading 'perf waits -a --call-graph fp' figure limit
grow_crowd 100
measure perf waits -a --call-graph fp
grep -Eq '^ +[0-9]{4} .*crowd' output
small_ms=$ms small_kib=$kib
row 'crowd, ms' "$ms" 100 '' 1
row 'crowd, KiB' "$kib" 62500 '' 1
measure perf waits -a
row 'the same with eh_frame, ms' "$ms" 100
row 'the same with eh_frame, KiB' "$kib" 62500

heading 'growth of perf waits -a --call-graph fp' '10x crowd' crowd
grow_crowd 900
measure perf waits -a --call-graph fp
row ms "$ms" "$small_ms" '' 11
row KiB "$kib" "$small_kib" '' 11
