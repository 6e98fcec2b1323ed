#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'make demo' runs in the guest.
set -eu

heading() { printf '\n=== %s\n' "$*"; }
show() { printf '$ %s\n' "$*" >&2; "$@"; }
body() { grep -v -e '^#' -e '^ *$' | sed -n "1,$1p" | cut -c1-"${2:-110}"; }

heading "Record a real workload, with callchains and a tracepoint"
show perf record -a -g -e cpu-clock -e timer:timer_start -- \
	sh -c 'head -c 4000000 /dev/urandom | gzip | sha256sum; cat /proc/sys/vm/stat_refresh; sleep 1'

heading "The recording holds what the kernel said about itself"
show perf report --header-only | grep '^# kernel'

heading "Where the time went"
show perf report --stdio --no-children -g folded,5,callee --max-stack 5 \
	--comms head,gzip,sha256sum --sort comm,dso,sym | body 12

heading "Jiffies, shown as time"
show perf script -G -F trace:event,trace -F sw: 2>/dev/null | grep timeout= | body 3 200
