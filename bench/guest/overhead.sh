#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stated costs and weights against the truth: how much more CPU time the workload takes.
# stock too
# shellcheck source=bench/lib.sh
. ./lib.sh

clock='-e cpu-clock -F 20000'
tracepoint='-e raw_syscalls:sys_enter'
# Name, options of perf record, workload. Each is long enough to drown the noise of starting.
cases=(
	'cpu-clock' "$clock" 'spin 0 300000'
	'cpu-clock, fp, 60 frames' "$clock --call-graph fp" 'spin 60 150000'
	'cpu-clock, --call-graph dwarf' "$clock --call-graph dwarf" 'spin 0 20000'
	'raw_syscalls:sys_enter' "$tracepoint" 'call 0 20'
	'raw_syscalls:sys_enter, fp, 60 frames' "$tracepoint --call-graph fp" 'call 60 20'
)

# The kernel's deferred work, such as freeing the last ring, lands in some runs: take the least.
least() {
	for ((run = 0; run < runs; run++)); do
		rm -f perf.data
		"$@"
	done | sort -n | sed -n 1p
}

# slowdown OPTIONS WORKLOAD: sets $alone and $extra, in ns. The ring is never full.
# shellcheck disable=SC2086
slowdown() {
	alone=$(least work $2)
	extra=$(($(least perf record -q -B -o perf.data -m 32M $1 -- work $2) - alone))
}

runs=3

samples() { perf report --stats | awk '/SAMPLE events/ && !seen++ { print $3 }'; }

per_sample() {
	slowdown "$1" "$2"
	calc "$extra / $(samples)"
}

# each_case FUNCTION: calls it with the number, name, options and workload of each.
each_case() {
	for ((i = 0; i < ${#cases[@]}; i += 3)); do
		"$1" $i "${cases[@]:i:3}"
	done
}

# The first --overhead turns the hooks on for a while, so everything without it comes first.
without() { per_sample "$3" "$4" >"$results/$kernel.$1"; }
kernel=off
! on_stock_kernel || kernel=stock
each_case without
[ $kernel = off ] || exit 0

heading 'per sample of 60 frames (ns)' eh_frame fp
row cpu-clock "$(per_sample "$clock -g" 'spin 60 150000')" "$(cat "$results/off.3")" '' 1.5

off() { row "$2" "$(cat "$results/off.$1")" "$(cat "$results/stock.$1")" '' 1.005; }
heading 'per sample, accounting off (ns)' patched stock
each_case off

on() { row "$2" "$(per_sample "$3 --overhead" "$4")" "$(cat "$results/off.$1")" '' 1.15; }
heading 'per sample, accounting on (ns)' on off
each_case on

stated() {
	slowdown "$3 --overhead" "$4"
	row "$2" "$(calc "$(cost kernel total 5) / 1e3")" "$(calc "$extra / 1e3")" 0.9 1.1
}

heading 'kernel cost (us)' stated true
each_case stated
stated '' 'cpu-clock, eh_frame, 60 frames' "$clock -g" 'spin 60 150000'

profiled() { perf report --show-profiling-cost 2>/dev/null | awk '/^# profiled/ { print $6 }'; }
periods() { perf script -G -F period | awk '{ sum += $1 } END { printf "%.0f\n", sum }'; }

shallow() {
	perf script -F period,ip,sym | awk -v RS= '{ all += $1; if (!/deep/) shallow += $1 }
		END { print 100 * shallow / all }'
}

heading 'weights under a budget' profile truth
perf record -q -B -o perf.data -e cpu-clock -F 20000 -g --max-overhead=1 work spin mixed 600000 >/dev/null
row 'cpu-clock: sum of periods (ms)' "$(calc "$(periods) / 1e6")" "$(calc "$(profiled) / 1e6")" 0.97 1.03
row 'cpu-clock: shallow stacks (%)' "$(shallow)" 75 0.96 1.04
# The probe is on for only a few spans each second, and the estimates need hundreds of them.
perf record -q -B -o perf.data -e raw_syscalls:sys_enter -g --max-overhead=5 work call mixed 100000 >/dev/null
row 'tracepoint: sum of periods (thousands)' "$(calc "$(periods) / 1e3")" 100000 0.97 1.03
row 'tracepoint: shallow stacks (%)' "$(shallow)" 75 0.96 1.04
