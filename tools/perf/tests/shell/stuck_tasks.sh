#!/bin/bash
# perf does not wait for a task that sleeps with a lock held
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

setup() {
	need_module stuck
	need_kernel_option PERF_EVENTS_SLEEPING_STACKS
	insmod "$PERF_TEST_MODULES/stuck.ko"
	at_end 'rmmod stuck'
	chmod a+w /proc/perf-stuck
}

# get_stuck mmap|lock|exec [as_nobody CAPABILITY]: leaves the pid in $stuck.
get_stuck() {
	rm -f pid
	"${@:2}" sh -c "echo \$\$ >pid; printf jammed >/proc/self/comm; echo $1 >/proc/perf-stuck" &
	wait_for test -s pid
	stuck=$(cat pid)
	at_end "kill -9 $stuck; wait $!"
	wait_for grep -q '^State:.D' "/proc/$stuck/status"
}

# The locks are held for ever, so any limit tells a wait from none.
bounded() { timeout -s KILL 300 "$@"; }
record() { bounded perf record -e cpu-clock -F 99 "$@" true 2>said; }

shows_its_kernel_stack() {
	bounded perf script -F comm,event,ip,sym --comms jammed >stack
	has stack stuck_write
	bounded perf report --stdio >report
	has report jammed
}

case_task_with_its_mmap_lock_has_a_stack_and_no_maps() {
	setup
	get_stuck mmap
	for target in "-p $stuck" -a; do
		# shellcheck disable=SC2086
		record $target --sleeping-stacks
		has said "maps of process $stuck \(jammed\) are missing.*mmap_lock is held"
		has said 'no user callers for 1 task whose mmap_lock was held'
		equal "$(grep -c 'maps of process' said)" 1
		shows_its_kernel_stack
	done
	# The processes after it still have theirs.
	perf script --show-mmap-events >maps
	has maps 'MMAP2.*/perf$'
}

case_task_with_its_mmap_lock_has_the_maps_that_it_is_not_changing() {
	setup
	need_kernel_option PERF_EVENTS_REPLAY_VMA_LOCKS
	get_stuck lock
	record -p "$stuck" --sleeping-stacks
	lacks said 'maps of process'
	perf script --show-mmap-events >maps
	has maps "MMAP2 $stuck/$stuck: .* r-xp /"
	has maps "MMAP2 $stuck/$stuck: .*\[vdso\]"
}

case_task_in_the_middle_of_an_exec_has_a_stack_and_the_true_cause() {
	setup
	get_stuck exec
	for target in "-p $stuck" -a '-a --namespaces'; do
		# shellcheck disable=SC2086
		record $target --sleeping-stacks
		has said 'no user frames for 1 task in the middle of an exec'
		lacks said ptrace
		shows_its_kernel_stack
	done
}

case_walk_of_proc_does_not_wait_either() {
	setup
	for lock in mmap exec; do
		get_stuck $lock
		record -a --no-replay
		has said "maps of process $stuck \(jammed\) are missing"
	done
}

case_user_hears_of_an_exec_that_is_stuck() {
	setup
	set_sysctl perf_event_paranoid 0
	get_stuck exec as_nobody none
	as_nobody none timeout -s KILL 300 perf record -e cpu-clock:u -F 99 -a true 2>said
	has said "maps of process $stuck \(jammed\) are missing.*middle of an exec"
	refuses "Task $stuck is stuck in the middle of an exec" \
		as_nobody none timeout -s KILL 300 perf record -e cpu-clock:u -p "$stuck" true
}

run_cases
