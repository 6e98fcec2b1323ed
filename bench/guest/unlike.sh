#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The stated kernel cost of unlike work, against how much more CPU time that work takes.
# shellcheck source=bench/lib.sh
. ./lib.sh

cp "$results/chores" .
cpu_time() { "$@" | cut -d' ' -f1; }

# stated NAME OPTIONS KIND ROUNDS: less the cost of no rounds, which is that of starting.
# shellcheck disable=SC2086,SC2206
stated() {
	local record=(perf record -q -B -o perf.data -m 32M --overhead $2 --) alone profiled start
	"${record[@]}" ./chores $3 0 >/dev/null
	start=$(cost kernel total 5)
	rm perf.data

	# Accounting stays on for a second after its last user.
	sleep 2
	alone=$(cpu_time ./chores $3 $4)
	profiled=$(cpu_time "${record[@]}" ./chores $3 $4)
	row "$1" "$(calc "($(cost kernel total 5) - $start) / 1e3")" \
		"$(calc "($profiled - $alone) / 1e3")" 0.95 1.05
	rm perf.data
}

heading 'kernel cost of unlike work (us)' stated true
stated 'a spinning loop' '-e cpu-clock' spin 300
stated 'a context-switch ping-pong' '-e cpu-clock' ping-pong 20000
for _ in {1..10}; do stated 'fork and exec' '-e cpu-clock' fork 200; done | sort -k6g >forks
sed -n '1s/exec        /exec, least /p; 5s/exec        /exec, median/p; 10s/exec        /exec, most  /p' forks
stated 'mmap and munmap' '-e cpu-clock' mmap 25000
stated 'page-faults' '-e page-faults' fault 40000
stated 'page-faults, -c 1' '-e page-faults -c 1' fault 40000
stated 'syscalls:sys_enter_getppid' '-e syscalls:sys_enter_getppid' call 20000

perf probe -q -a 'called=__task_pid_nr_ns'
perf probe -q -a 'returned=__task_pid_nr_ns%return'
stated 'a kprobe' '-e probe:called' call 20000
stated 'a kretprobe' '-e probe:returned*' call 20000

perf probe -q -x ./chores -a with_frame -a leaf
stated 'a uprobe on a function with a frame' '-e probe_chores:with_frame' probes 20000
stated 'a uprobe on a leaf' '-e probe_chores:leaf' probes 20000
