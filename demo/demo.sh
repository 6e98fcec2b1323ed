#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'make demo' runs in the guest.
set -euo pipefail

heading() { printf '\n=== %s\n' "$*"; }

show() {
	printf '$ %s\n' "$*" >&2
	"$@"
}

# The summary, without the stacks.
brief() { sed '/^$/,$d'; }

heading "Record a workload, with callchains and a tracepoint"
show perf record -q -a -g -F 500 -e cpu-clock -e timer:timer_start --overhead -- \
	sh -c 'dd if=/dev/urandom of=/dev/null bs=64k count=256 status=none; cat /proc/sys/vm/stat_refresh'

heading "Where the time went"
show perf report -q --stdio --no-children -g none --comms dd --sort sym | sed -n '/%/p' | sed -n 1,3p

heading "A whole stack of Debian's bash, which has no frame pointers"
show perf record -q -o bash.data -g -e cpu-clock -- bash -c 'for ((i = 0; i < 20000; i++)); do :; done'
perf script -i bash.data -F ip,sym --no-inline | awk -v RS= '/evalexp/ && !shown++' |
	awk '$2 != "[unknown]" { printf "%s%s", named++ ? " < " : "", $2 } END { print "" }' | fold -sw 100

heading "What the kernel said about itself, and jiffies shown as time"
show perf report --header-only | grep '^# kernel'
perf script -G -F trace:trace -F sw: 2>/dev/null | grep -o 'function=.*' | sed -n 1p

heading "What it cost. An emulator makes everything dear"
show perf report --show-profiling-cost 2>/dev/null | sed -n '/In the kernel/,/interrupt entry/p'

heading "Why is this service hung?"
perf test -w hang &
until grep -qs reader /proc/$!/task/*/comm; do sleep 0.1; done
sleep 0.3
show perf waits $! | brief

heading "Why is this one slow?"
perf test -w hang convoy &
until grep -qs worker /proc/$!/task/*/comm; do sleep 0.1; done
show perf waits --for 3 $!
