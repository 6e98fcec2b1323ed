#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'perf record -a' takes to start and to end, idle and among crowds.
# stock too
# shellcheck source=bench/lib.sh
. ./lib.sh
# shellcheck source=bench/start-lib.sh
. "$results/start-lib.sh"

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

warm_up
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
