#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One snapshot of every thread's kernel stack, written to the recording, against reading /proc.
# shellcheck source=bench/lib.sh
. ./lib.sh

# snapshot THREADS: prints the ms that it took.
snapshot() {
	perf record -q -B -o perf.data -a -e dummy --all-kernel --sleeping-stacks --overhead --synth=no true
	[ "$(perf report --stats | awk '/SAMPLE events/ && !seen++ { print $3 }')" -ge "$1" ] || exit 1
	calc "$(cost tool 'sleeping stacks' 5) / 1e6"
}

heading 'kernel stacks of sleeping threads (ms)' /proc perf
grow_crowd 100
small=$(snapshot 5000)
row crowd "$(proc_stacks)" "$small" 5
grow_crowd 900
large=$(snapshot 50000)
row '10x crowd' "$(proc_stacks)" "$large"
heading 'growth of a snapshot (ms)' '10x crowd' crowd
row perf "$large" "$small" '' 11
