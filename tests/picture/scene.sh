#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest of HOST=1: redis serves throughout, and a backup is compressed in the middle.
set -e
cd /tmp
redis-server --save '' >/dev/null &
until redis-cli ping &>/dev/null; do sleep 1; done
date -s 10:02:00 >/dev/null
perf record -q --continuous profiles -F 999 --max-overhead=10% --switch-output=2s -- sh -c '
	timeout 6 sh -c "while sleep 0.05; do redis-benchmark -q -n 200 -t set,lrange_100; done" &
	sleep 2
	timeout 2 gzip -9 </usr/local/bin/perf
	wait' >/dev/null
perf data convert -i profiles --to-flamegraph /work/page.html
perf data convert -i profiles --until 10:02:02 --since 10:02:02 --to-flamegraph /work/change.html
