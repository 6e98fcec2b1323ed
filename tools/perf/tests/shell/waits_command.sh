#!/bin/bash
# perf waits: its output, its files, its rights, and targets that are stuck
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/waits.sh
. "$(dirname "$0")/lib/waits.sh"

# Leaves a line for each thread: how often it has left a CPU.
switches() { grep ctxt_switches "/proc/$scene"/task/*/status; }

case_deadlocks_come_first_then_chains_and_then_groups() {
	scene lock_waiters cycles
	cycles=$scene
	scene lock_waiters ownerless
	ownerless=$scene
	scene lock_waiters owners
	perf waits --full -p "$ownerless,$scene,$cycles" >text
	equal "$(grep -Eo '^(Deadlock|Chain|[0-9]+ other)' text | tr -d '0-9 ' | uniq | xargs)" \
		'Deadlock Chain other'
	sed -n 's/^Chain of \([0-9]*\) .*/\1/p' text >sizes
	equal "$(head -n 1 sizes)" 3
	equal "$(sort -rn sizes | xargs)" "$(xargs <sizes)"
	has text '^  20 threads \(condition '
}

case_target_is_not_woken() {
	scene lock_waiters cycles
	sleep 0.5
	switches >before
	snapshot -p "$scene" -o waits.data
	switches | diff before -
}

case_stacks_lead_through_the_c_library() {
	scene lock_waiters cycles
	need_kernel_option PERF_EVENTS_EH_FRAME
	snapshot -p "$scene"
	field behind stack >stack
	has stack '"futex_wait.*"pthread_mutex_lock", "lock", "run_waiter"'
	field lock_waiters stack >stack
	has stack '"pause", .*"main", .*"_start"$'
}

# pause() is a leaf in a process with one thread, so its caller is only in a register.
case_frame_pointers_give_a_leafs_caller_and_nothing_stale() {
	scene file_waiters pipes
	snapshot -p "$scene" --call-graph fp
	field empty stack | sed 's/.*"read", //' >callers
	case $(uname -m) in
	x86_64)	has callers '^("read_byte", )?"pipes", "main"' ;;
	# The C library makes a frame without a back chain, so the chain may end there.
	s390x)	has callers '^"read_byte"($|, "pipes", "main")' ;;
	*)	has callers '^"read_byte", "pipes", "main"' ;;
	esac
}

case_stack_of_a_daemon_in_a_chroot_is_whole() {
	need_kernel_option PERF_EVENTS_EH_FRAME
	scene lock_waiters jailed
	wait_for sh -c 'grep -qs "(jailed) S" /proc/[0-9]*/stat'
	snapshot -p "$scene"
	field jailed stack >stack
	has stack '"pthread_mutex_lock", .*"main", .*"_start"$'
}

case_options_that_are_repeated_add_up() {
	scene lock_waiters cycles
	first=$scene
	scene file_waiters locks
	snapshot -p "$first" -p "$scene"
	has json "\"pid\": $first,"
	has json "\"pid\": $scene,"
}

case_a_thousand_threads_in_one_deadlock() {
	scene lock_waiters ring 1000
	snapshot -p "$scene"
	equal "$(grep -c '"deadlocked": true' json)" 1000
}

case_saved_snapshot_reads_the_same_and_any_perf_opens_it() {
	scene lock_waiters cycles
	snapshot -p "$scene" -o waits.data
	perf waits -p "$scene" -o again.data >text
	kill -9 "$scene"
	perf waits -i waits.data --json | diff json -
	perf waits -i again.data | diff text -
	perf inject -i again.data -o injected.data
	perf waits -i injected.data | diff text -
	perf buildid-list -i waits.data --with-hits >hits
	has hits '^[0-9a-f]+ .*/lock_waiters$'
	has hits '^[0-9a-f]+ .*/libc.so'

	need_stock_perf
	perf-stock script -i waits.data -F comm,ip,sym >script
	has script futex_wait
	has script hold_and_take
	equal "$(grep -c '^three' script)" 3
}

case_saved_snapshot_has_frames_but_no_memory() {
	need_kernel_option PERF_EVENTS_WAITS
	need_kernel_option PERF_EVENTS_EH_FRAME
	export DB_PASSWORD=swordfish
	scene lock_waiters cycles
	unset DB_PASSWORD
	grep -aq swordfish "/proc/$scene/environ"
	snapshot -p "$scene" -o waits.data
	lacks waits.data swordfish
	perf evlist -v -i waits.data >attrs
	lacks attrs 'REGS_USER|STACK_USER'
	perf script -i waits.data -F ip,sym >frames
	has frames ' _start$'
}

case_cgroup_is_a_target() {
	scene lock_waiters cycles
	mkdir -p /sys/fs/cgroup/hung/below || skip "needs cgroups at /sys/fs/cgroup"
	at_end "echo $scene >/sys/fs/cgroup/cgroup.procs; rmdir /sys/fs/cgroup/hung{/below,}"
	echo "$scene" >/sys/fs/cgroup/hung/below/cgroup.procs
	snapshot -G hung
	equal "$(deadlocked)" "$CYCLES"
	equal "$(grep -c '"pid"' json)" 9
	refuses 'cannot read the cgroup .*/nowhere' perf waits -G nowhere
}

case_names_stay_text() {
	scene lock_waiters cycles
	sh -c 'printf "a\"\033\n\377" >/proc/self/comm; : >named; sleep 999; true' &
	at_end "kill $!"
	wait_for test -e named
	snapshot -p $!
	has json '"comm": "a\\"\\u001b\\n\\ufffd"'
	perf waits --full -p $! >text
	has text 'a"\\033\\n\\377, thread'
}

case_user_sees_their_own_and_hears_what_more_would_need() {
	scene setpriv --reuid 65534 --regid 65534 --clear-groups lock_waiters cycles
	set_sysctl perf_event_paranoid 2
	set_sysctl yama/ptrace_scope 0
	as_nobody none perf waits --json >json 2>said
	equal "$(deadlocked)" "$CYCLES"
	lacks json '"pid": 1,'
	has said 'leaves out [0-9]+ processes of other users.*CAP_SYS_PTRACE'
	has said 'no kernel frames.*CAP_SYS_ADMIN'
	refuses 'Process 1 .*CAP_SYS_PTRACE' as_nobody none perf waits -p 1

	set_sysctl yama/ptrace_scope 1
	as_nobody none perf waits --json -p "$scene" >json 2>said
	equal "$(field self state) $(deadlocked)" 'S '
	has said 'no stack and no system call for 9 threads.*ptrace_scope'
}

case_task_with_a_lock_held_does_not_hold_it_up() {
	need_module stuck
	insmod "$PERF_TEST_MODULES/stuck.ko"
	at_end 'rmmod stuck'
	for lock in mmap exec; do
		sh -c "printf $lock >/proc/self/comm; echo $lock >/proc/perf-stuck" &
		at_end "kill -9 $!; wait $!"
		wait_for grep -q '^State:.D' /proc/$!/status
	done
	scene file_waiters pipes
	snapshot -a -o waits.data
	waits empty '^pipe:' no-writer
	for lock in mmap exec; do field $lock stack | grep stuck_write; done
	has said 'mmap_lock is held'
	has said 'middle of an exec'
}

# takes NAME WORD: a task of that name goes for one of the locks of the module "stuck".
takes() {
	sh -c "printf $1 >/proc/self/comm; echo $2 >/proc/perf-stuck" &
	at_end "kill -9 $!; wait $!"
	wait_for grep -q "($1) D" /proc/$!/stat
}

case_kernel_lock_leads_to_its_holder() {
	need_module stuck
	need_kernel_option PERF_EVENTS_WAITS_LOCKS
	insmod "$PERF_TEST_MODULES/stuck.ko"
	at_end 'rmmod stuck'
	takes has-mutex mutex
	takes wants-mutex mutex
	takes has-rwsem write
	takes reader read
	takes writer write
	snapshot -a
	waits wants-mutex '^a kernel mutex$' has-mutex
	waits reader '^a kernel rwsem$' has-rwsem
	waits writer '^a kernel rwsem$' has-rwsem
	waits has-mutex '^file '
	equal "$(deadlocked)" ''

	# The holder is followed out of the target.
	snapshot -p "$(field wants-mutex pid)"
	waits wants-mutex '^a kernel mutex$' has-mutex

	# The rwsem goes to the reader, and does not record all readers.
	snapshot -a
	kill -9 "$(field has-rwsem pid)"
	wait_for grep -q stuck_write "/proc/$(field reader pid)/wchan"
	snapshot -a
	waits writer '^a kernel rwsem$'
}

# With proxy execution, the waiter stays on its run queue for as long as the holder runs.
case_thread_behind_a_running_holder_is_blocked() {
	need_module stuck
	insmod "$PERF_TEST_MODULES/stuck.ko"
	at_end 'rmmod stuck'
	taskset 1 sh -c 'echo spin >/proc/perf-stuck' &
	at_end "kill -9 $!; wait $!"
	in_kernel() { [ "$(cut -d' ' -f15 "/proc/$1/stat")" -gt 100 ]; }
	wait_for in_kernel $!
	taskset 1 sh -c 'printf waiter >/proc/self/comm; echo mutex >/proc/perf-stuck' &
	at_end "kill -9 $!; wait $!"
	wait_for grep -q '(waiter) D' /proc/$!/stat
	snapshot -p $!
	equal "$(field waiter state)" D
}

# mount_fuse NAME [FILE]: the daemon has that name too. Leaves its pid in $daemon.
mount_fuse() {
	need_kernel_option FUSE_FS
	mkdir "$1"
	ln -s "$(command -v fuse_one)" "daemon-$1"
	rm -f mounted
	"./daemon-$1" "$@" &
	daemon=$!
	at_end "kill -9 $daemon; umount -l $1"
	wait_for test -e mounted
}

# asleep NAME COMMAND: runs the shell's COMMAND under that name, until it sleeps.
asleep() {
	bash -c "printf $1 >/proc/self/comm; $2" &
	wait_for grep -q "($1) [SD]" /proc/$!/stat
}

case_dead_fuse_mounts_lead_to_their_daemons() {
	need_disposable_kernel
	need_selftest fuse_one
	mount_fuse mute
	mount_fuse dead "$(command -v lock_waiters)"
	scene dead/lock_waiters cycles
	exec 7<dead/other
	at_end "kill -CONT $daemon"
	kill -STOP $daemon
	asleep never 'test -e mute/file'
	asleep lookup 'test -e dead/file'
	asleep reading 'read -r line <&7'
	sleep 1
	snapshot -a -o waits.data
	waits never '^a FUSE request$' daemon-mute
	waits lookup '^a FUSE request$' daemon-dead
	waits reading '^a FUSE request on /.*/dead/other$' daemon-dead
	equal "$(deadlocked)" "$CYCLES"
	has said 'file system of .*/dead/lock_waiters does not answer'
}

case_security_module_that_denies_reading_is_obeyed() {
	need_module deny_read
	scene lock_waiters cycles
	insmod "$PERF_TEST_MODULES/deny_read.ko"
	at_end 'rmmod deny_read'
	refuses 'Permission denied' perf waits -a
	lacks refusal hold_and_take
}

case_bad_input_is_refused() {
	need_kernel_option PERF_EVENTS_WAITS
	refuses "'1,x' is not a list of process ids" perf waits -p 1,x
	refuses 'Process 4000000: No such process' perf waits -p 4000000
	refuses 'only one of' perf waits -a -p 1
	refuses 'fp' perf waits --call-graph lbr
	perf record -q -o perf.data -e cpu-clock true
	refuses 'has no snapshot' perf waits -i perf.data
	refuses 'nowhere/file' perf waits -p $$ -o nowhere/file
	has refusal "\[$$[],]"
}

case_refusal_of_all_events_names_the_setting() {
	need_kernel_option PERF_EVENTS_WAITS
	kernel_config | grep SECURITY_PERF_EVENTS_RESTRICT >/dev/null ||
		skip "needs a kernel with Debian's third level of paranoia"
	set_sysctl perf_event_paranoid 3
	for command in "waits $$" 'record --continuous folder true' 'record --wall-clock true'; do
		# shellcheck disable=SC2086
		refuses '^kernel.perf_event_paranoid is 3.*CAP_SYS_ADMIN' \
			as_nobody perfmon perf $command
		equal "$(wc -l <refusal)" 2
	done
	as_nobody sys_admin perf record -q -e cpu-clock true
}

run_cases
