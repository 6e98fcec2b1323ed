#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf waits --for: how well it shares out the blame, what wakers cost, and how its report grows.
# stock too
# shellcheck source=bench/lib.sh
. ./lib.sh

if on_stock_kernel; then
	ping_pong alone 300 >"$results/stock-ping-pong"
	exit
fi

heading 'ping-pong of 600,000 context switches (ms)' with without
row 'the series, unused, against a stock kernel' "$(ping_pong alone 300)" "$(cat "$results/stock-ping-pong")" '' 1.01
row 'wakers, with a look every 10 ms' "$(ping_pong wakers 300)" "$(ping_pong looks 300)" '' 1.01

# stage SCENE NUMBER
stage() {
	rm -f ready
	culprits "$@" &
	until [ -e ready ]; do sleep 0.1; done
}

heading 'blame for the longer of two holders of a lock (%)' 'perf waits' truth
for us in 500 5000 50000; do
	stage two-holders $us
	perf waits --for 30 --json $! >json
	kill $!
	row "held for $((3 * us)) and $us us in turn" "$(grep -m1 '"lost": true, .*"name": "worker"' json |
		grep -Eo '"ns": [0-9]+, "cause": "thread", [^}]{0,40}"name": "(long|short)"' |
		awk '/long/ { long += $2 } { all += $2 } END { print 100 * long / all }')" 75 0.96 1.04
done

# report THREADS: leaves its time in $ms, and its memory in $kib.
report() {
	ulimit -n 100000
	stage throng "$1"
	perf waits --for 5 -o perf.data $! >/dev/null
	kill $!
	timed perf waits -i perf.data >figures
	grep -q 'ended by compactor' output
	read -r ms _ kib <figures
}

heading 'perf waits -i on 5 s of a convoy' 10,000 1,000
report 1000
few_ms=$ms few_kib=$kib
report 10000
row 'threads, ms' "$ms" "$few_ms" '' 11
row 'threads, KiB' "$kib" "$few_kib" '' 11
