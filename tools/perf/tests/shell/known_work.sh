#!/bin/bash
# Counters, tracepoints and callchains against known work
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

case_page_faults_are_counted_in_the_function_that_takes_them() {
	perf record -q -e page-faults:u -c 1 -d -- perf test -w known faults 700
	perf report --stdio -n --sort sym >report
	# Besides its pages, the function may fault on its own code or stack.
	has report ' 70[012] +\[\.\] known_faults'
}

case_tracepoint_is_counted_filtered_and_sampled() {
	need_root
	perf stat -x, -o stat -e syscalls:sys_enter_lseek --filter 'offset == 4242' \
		-- perf test -w known seeks 60
	has stat '^60,'
	perf record -q -e syscalls:sys_enter_lseek --filter 'offset == 4243' \
		-- perf test -w known seeks 60
	perf report --stdio -n >report
	has report '100.00% +60 .*offset: 0x0*1093'
}

case_callchain_has_user_functions_above_kernel_frames() {
	need_root
	perf record -q --call-graph fp -e sched:sched_switch --filter 'prev_state == 1' \
		-- perf test -w known naps 5
	perf script -F ip,sym | awk '{ printf NF ? "%s " : "\n", $2 }' >chains
	nest=' schedule .*futex_wait .* known_inner known_middle known_outer '
	equal "$(grep -c "$nest" chains)" 5
	perf report --stdio --no-children -g folded,0,caller,count --sort comm >report
	has report '^5 .*known_outer;known_middle;known_inner;.*;futex_wait;.*schedule'
}

run_cases
