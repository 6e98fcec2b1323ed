#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'make demo' runs in the guest.
set -eu

heading() { printf '\n=== %s\n' "$*"; }
show() { printf '$ %s\n' "$*" >&2; "$@"; }
body() { grep -v -e '^#' -e '^ *$' | sed -n "1,$1p" | cut -c1-"${2:-110}"; }

heading "Record a real workload, with callchains and a tracepoint"
show perf record -a -g -F 500 -e cpu-clock -e timer:timer_start --overhead -- \
	sh -c 'dd if=/dev/urandom bs=64k count=64 status=none | gzip | sha256sum; cat /proc/sys/vm/stat_refresh'

heading "The recording holds what the kernel said about itself"
show perf report --header-only | grep '^# kernel'

heading "Where the time went"
show perf report -q --stdio --no-children -g folded,0.2,1,callee --max-stack 5 --comms dd --sort comm,sym |
	body 8

heading "Jiffies, shown as time"
show perf script -G -F trace:event,trace -F sw: 2>/dev/null | grep timeout= | body 3 200

heading "What it cost. An emulator makes everything dear"
show perf report --show-profiling-cost 2>/dev/null

heading "Existing state comes from the kernel, not from /proc"
TIMEFORMAT='%R s'
time show perf record -q -B -a -e dummy true
time show perf record -q -B -a -e dummy --no-replay true
echo "Counted in instructions, the start is over 15 times faster than stock perf's: see 'make bench'."

heading "Why is this service hung?"
perf test -w hang &
until grep -qs reader /proc/$!/task/*/comm; do sleep 0.1; done
sleep 0.3
show perf record -q -e cpu-clock -p $! --sleeping-stacks --call-graph dwarf true
show perf report -q --stdio --no-children --no-inline -g folded,0,callee --sort comm,sleep_state |
	sed -E 's/;(futex_wait|do_futex|__x64|ksys_|x64_sys|do_syscall|entry_SYS|start_thread|\[unknown\])[^;]*//g' | body 12 150
