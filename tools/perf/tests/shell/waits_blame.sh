#!/bin/bash
# perf waits: the first lines name the culprit, in a snapshot and over time
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/waits.sh
. "$(dirname "$0")/lib/waits.sh"

# stage SCENE [NUMBER]
stage() {
	need_kernel_option PERF_EVENTS_WAKERS
	need_kernel_option PERF_EVENTS_EH_FRAME
	touch strangers
	at_end 'xargs -r kill -9 <strangers'
	scene culprits "$@"
}

# top ARGUMENTS: leaves the output in "text", and its first 20 lines in "top".
top() {
	perf waits "$@" >text 2>said
	head -n 20 text >top
}

# line N REGEX
line() { sed -n "$1p" text | grep -Eq -- "$2" || fail "$(cat text)"$'\n'"line $1 lacks /$2/"; }

case_running_holder_leads_with_its_stack() {
	stage spinner
	top "$scene"
	line 2 '^ +1 +running  rehasher \[[0-9]+\] in rehash$'
	line 3 '^ +4 .* worker .* in look_up, for mutex index_lock .*, behind rehasher '
	line 4 '^ +30 .* pool '
	has top '^ +rehash \(culprits\)$'
	has top 'command culprits spinner$'
	lacks text 'futex_wait|threads \(pool'
	top --full "$scene"
	has text futex_wait
	has text '30 threads \(pool'
}

case_join_comes_last_and_is_not_held() {
	perf test -w hang &
	at_end "kill -9 $!"
	deadlocks() { top -p $! && grep -q '^Deadlock' text; }
	wait_for deadlocks
	line 2 'DEADLOCK: (debit|audit) '
	line 3 'DEADLOCK: (debit|audit) '
	grep -A1 'waits for thread .* in a join$' text >joiner
	lacks joiner 'held by'
	has text '^ +behind thread [0-9]+ \(debit\)$'
}

case_event_loop_leads_to_the_backend_that_it_has_asked() {
	stage loops 999000
	top "$scene"
	line 2 ' backend \(culprits loops 999000\) \[[0-9]+\] in query_db, for the end of a sleep'
	snapshot -p "$scene" -o waits.data
	for loop in epoller poller selecter; do
		waits $loop \
			'^a reply on TCP socket 127.0.0.1:[0-9]+ -> 127.0.0.1:9000, in an? e?poll' \
			backend
		field $loop watches >watches
		has watches ':9000, to process [0-9]+ \(backend\); 0 bytes to read, '
		has watches ':9000, .* to read, 0 on their way; awaited'
		has watches 'unix socket front.socket, to process [0-9]+ \(client\)'
	done
	perf waits -i waits.data --json | diff json -
}

case_idle_server_and_its_idle_client_blame_nobody() {
	stage loops
	socket='unix socket front.socket'
	snapshot -p "$scene"
	for loop in epoller poller selecter; do
		waits $loop "^events of an? e?poll: 1 client, a connection on $socket, 1 pipe$"
	done
	waits client '^events of a poll: 1 quiet socket, 1 pipe$'
	lacks json '"idle": false|"deadlocked": true'
	top "$scene"
	lacks text 'behind [a-z]+ \[|^Chain'
	top --for 1 "$scene"
	line 1 '^No thread was seen to be held up'
	lacks text 'ended by'
}

case_convoy_is_put_down_to_its_holder() {
	stage convoy
	top --for 3 -o convoy.data "$scene"
	line 2 ' s  4 threads of worker .* waited in look_up for mutex index_lock$'
	line 3 '^ +ended by compactor \[[0-9]+\] in compact, which meanwhile slept '
	line 3 ' slept in usleep, in compact '
	has top '^31 threads were idle throughout'
	perf waits -i convoy.data | diff text -
	perf waits -i convoy.data --json >json
	has json '"threads": 4, "lost": true, .*"function": "look_up".*"cause": "thread"'
	has json '"name": "compactor", "function": "compact", "stack": \[.*"compact", "repeat"'
	equal "$(find /tmp -maxdepth 1 -name 'perf-waits-*')" ''
}

case_any_wall_clock_profile_has_locks_and_wakers() {
	stage convoy
	perf record -q --wall-clock -p "$scene" sleep 2
	top -i perf.data
	line 3 'ended by compactor .* in compact, which meanwhile slept'
	perf report --stdio --no-children -g none --comms worker --sort lock,waker >report
	has report '% +index_lock +[0-9]+:compactor'
	perf script -G -F comm,thread_state,lock,waker >script
	has script '^ *worker +asleep index_lock [0-9]+:compactor'
	has script '^ *compactor +asleep - timer'
	need_stock_perf
	perf-stock script -F comm,ip,sym >stock
	has stock look_up
}

case_lock_that_is_tried_again_is_one_wait() {
	stage retrier
	top --for 4 "$scene"
	line 2 ' s  retrier .* waited in try_again for mutex index_lock$'
	line 3 'ended by compactor .* in compact_rarely, which meanwhile slept'
}

case_empty_queue_leads_to_its_producer() {
	stage producer
	top --for 3 "$scene"
	line 2 ' s  3 threads of consumer .* waited in consume for .*condition variable has_items'
	has top 'ended by producer .* in produce, which meanwhile ran in compute'
}

case_chain_is_followed_through_two_other_processes() {
	stage chain 100
	top --for 3 "$scene"
	line 2 ' s  client .* waited in ask for '
	line 3 '^ {10}ended by relay .* in relay, which meanwhile waited in relay for '
	line 4 '^ {12}ended by backend .* in answer, which meanwhile slept in usleep, in query_db '
	lacks text ' s  (relay|backend)'
}

case_target_with_many_threads_is_recorded_by_cpu() {
	need_selftest crowd
	stage convoy
	stage chain 100
	crowd=$(crowd 1 $((4100 / $(nproc))) 0)
	at_end "kill -9 $crowd"
	top --for 3 -o perf.data "$scene" "$crowd"
	line 2 ' s  client .* waited in ask for '
	line 4 '^ {12}ended by backend .* in answer, which meanwhile slept in usleep, in query_db '
	lacks text ' s  (relay|backend)|worker|compactor'
	perf script -G -F comm >comms
	has comms compactor
}

case_wait_that_never_ends_is_explained_by_a_snapshot() {
	stage spinner
	top --for 1 "$scene"
	line 2 '4 threads of worker .* in look_up for mutex index_lock$'
	has top 'still behind rehasher .*, which meanwhile ran in rehash '
}

case_lock_that_is_tried_in_vain_leads_to_its_holder() {
	stage hopeless
	# The last snapshot may meet it between two tries, and then names nobody.
	leads() { top --for 1 "$scene" && grep -A1 ' s  retrier ' text | grep 'behind rehasher '; }
	wait_for leads
}

case_bystander_in_the_backend_is_not_blamed() {
	stage bystander 999000
	sleep 1
	top "$scene"
	line 2 ' in query_db, '
	top --for 1 "$scene"
	line 3 'still behind backend .* had several threads at work: '
	line 3 'at work: backend .* in query_db, ticker '
}

case_deadlock_is_called_one_over_time() {
	need_kernel_option PERF_EVENTS_WAKERS
	perf test -w hang &
	at_end "kill -9 $!"
	deadlocks() { top --for 0.5 $! && grep -q 'was in this DEADLOCK' text; }
	wait_for deadlocks
}

case_signal_ends_the_recording_and_leaves_nothing() {
	stage convoy
	mkdir tmp
	has_samples() { [ -n "$(find tmp -name perf.data -size +20k)" ]; }
	for signal in TERM HUP; do
		TMPDIR=tmp perf waits --for 600 "$scene" >text &
		wait_for has_samples
		kill -$signal $!
		wait $!
		line 1 '^Where the threads lost their time'
		equal "$(ls tmp)" ''
	done
}

case_throttled_thread_names_its_cgroup() {
	need_kernel_option CFS_BANDWIDTH
	stage cruncher
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/tight
	at_end "echo $scene >/sys/fs/cgroup/cgroup.procs; rmdir /sys/fs/cgroup/tight"
	refuses 'there is no process in tight' perf waits -G tight
	echo '5000 100000' >/sys/fs/cgroup/tight/cpu.max
	echo "$scene" >/sys/fs/cgroup/tight/cgroup.procs
	top --for 2 -G /sys/fs/cgroup/tight
	line 2 ' s  cruncher .* waited in compute for the CPU limit of cgroup /tight$'
}

# With many threads in the cgroup, perf records by CPU.
case_process_that_enters_the_cgroup_later_is_watched() {
	local cgroup=/sys/fs/cgroup/entered
	need_selftest crowd
	stage loops
	mkdir $cgroup || skip "needs cgroups at /sys/fs/cgroup"
	at_end "xargs -r kill -9 <$cgroup/cgroup.procs; wait_for rmdir $cgroup 2>/dev/null"
	for threads in 1 $((4100 / $(nproc))); do
		crowd 1 "$threads" 0 >$cgroup/cgroup.procs
		rm -f waits.data
		perf waits --for 600 -G entered -o waits.data --full >text &
		wait_for test -s waits.data
		sh -c "echo 0 >$cgroup/cgroup.procs; exec sleep 5"
		kill $!
		wait $!
		has text ' s  sleep 5 .* slept'
		lacks text ' s  (epoller|poller|selecter)'
	done
}

case_server_whose_workers_end_has_no_complaint_about_sockets() {
	stage loops
	bash -c 'while :; do for i in {1..20}; do
		sleep 0.0$((RANDOM % 10)) 3<>/dev/udp/127.0.0.1/9 & done; wait; done' &
	at_end "kill -9 $!"
	for _ in {1..3}; do
		top --for 0.2 $!
		lacks said CONFIG_
	done
}

case_helpers_of_perf_have_lost_no_time() {
	stage convoy
	perf record -q --wall-clock -a sleep 2
	top -i perf.data --full
	lacks text ' s  .*perf .* for data on a socket$'
	has text ' s  .*perf .* for a chore of perf \(idle\)$'
}

case_slow_fsync_leads_to_the_file_system() {
	need_disposable_kernel
	need_kernel_option FUSE_FS
	mkdir mount
	fuse_one mount "$0" &
	at_end "kill -9 $!; umount -l mount"
	wait_for test -e mounted
	stage syncer
	top --for 2 "$scene"
	line 2 ' s  committer .* waited in commit for '
	line 3 'ended by fuse_one mount .*, which meanwhile slept in usleep, in flush_slowly '
}

# Without the right to trace it, a user learns nothing of who wakes a thread.
case_only_a_wait_that_goes_on_is_called_never_woken() {
	need_kernel_option PERF_EVENTS_WAKERS
	need_root
	sleep 999 &
	sleeper=$!
	at_end "kill -9 $sleeper"
	wait_for grep -qx sleep /proc/$sleeper/comm
	kill -STOP $sleeper
	as_nobody perfmon perf waits --for 1 $sleeper >text
	has text 'is stopped, never woken$'
	while sleep 0.2; do kill -CONT $sleeper && kill -STOP $sleeper; done &
	at_end "kill -9 $!"
	as_nobody perfmon perf waits --for 2 $sleeper >text
	has text 'is stopped$'
}

case_user_does_not_learn_who_of_other_users_woke_a_thread() {
	need_kernel_option PERF_EVENTS_WAKERS
	set_sysctl perf_event_paranoid 2
	set_sysctl yama/ptrace_scope 0
	mkfifo -m 666 fifo
	bash -c 'printf secretive >/proc/self/comm; while sleep 0.1; do echo; done' >fifo &
	at_end "kill -9 $!"
	setpriv --reuid 65534 --regid 65534 --clear-groups cat <fifo >/dev/null &
	wait_for grep -q cat /proc/$!/comm
	TMPDIR=. as_nobody none perf waits --for 2 -o own.data $! >text 2>said
	has text 'ended by a thread that this user may not see'
	lacks own.data secretive
}

case_command_of_a_process_with_a_lock_held_is_left_out() {
	need_module stuck
	insmod "$PERF_TEST_MODULES/stuck.ko"
	at_end 'rmmod stuck'
	sh -c 'printf locked >/proc/self/comm; echo mmap >/proc/perf-stuck' &
	at_end "kill -9 $!; wait $!"
	wait_for grep -q '^State:.D' /proc/$!/status
	sleep 987 &
	at_end "kill $!"
	wait_for grep -q 987 /proc/$!/cmdline
	snapshot -a
	equal "$(field locked command)" ''
	has json '"command": "sleep 987"'
}

case_bad_times_are_refused() {
	need_kernel_option PERF_EVENTS_WAKERS
	for time in 0 -1 x 3x nan 1e9 ''; do
		refuses 'is not a time' perf waits --for "$time" $$
	done
	refuses 'Process 4000000: No such process' perf waits --for 1 4000000
	refuses 'unlike -i' perf waits --for 1 -i perf.data
}

run_cases
