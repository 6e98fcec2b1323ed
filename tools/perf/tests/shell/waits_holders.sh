#!/bin/bash
# perf waits names what each thread waits for, and its holders
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/waits.sh
. "$(dirname "$0")/lib/waits.sh"

owners_are_right() {
	waits plain '^mutex plain \(0x' has-plain
	waits timed '^mutex plain .*time-out' has-plain
	waits far '^mutex far\+0x20000 ' has-far
	waits recursive '^mutex recursive ' has-recursive
	waits robust '^mutex at 0x' has-robust
	waits pi '^PI mutex at 0x' has-pi
	waits shared '^mutex at 0x' has-shared
	waits reader '^rwlock written ' has-written
	waits writer '^rwlock written ' has-written
	waits after-readers '^rwlock only_read .*held by readers'
	waits join 'to end, in a join' has-plain
	waits abandoned '^mutex abandoned .*owner exited'
	waits forked 'no thread of this process holds'
	equal "$(deadlocked)" ''
}

case_locks_in_memory() {
	scene lock_waiters owners
	snapshot -p "$scene"
	owners_are_right
	equal "$(field plain syscall) $(field plain state)" 'futex S'
	holds "$(field has-plain waited_ns) > $(field abandoned waited_ns)"
}

case_locks_in_a_pid_namespace_from_outside() {
	scene unshare -pf lock_waiters owners
	snapshot -p "$scene"
	at_end "kill -9 $(field lock_waiters pid)"
	owners_are_right
}

# The second time, /proc is still that of the outer namespace.
case_in_a_pid_namespace_from_inside() {
	need_root
	need_selftest file_waiters
	for options in '-m --mount-proc' ''; do
		rm -f ready fifo
		# shellcheck disable=SC2016,SC2086
		unshare -pf $options bash -c '
			for scene in "lock_waiters owners" "file_waiters pipes"; do
			$scene & until rm ready 2>/dev/null; do sleep 0.1; done
		done; perf waits --json >json'
		holds "$(field has-plain tid) < 1000 && $(field lock_waiters pid) < 5"
		owners_are_right
		waits empty '^pipe:' no-writer
		waits fifo '^FIFO ' has-fifo
	done
}

case_waits_without_an_owner_get_none() {
	scene lock_waiters ownerless
	snapshot -p "$scene"
	waits condition '^condition variable never'
	waits semaphore '^semaphore empty'
	waits likeness '^futex likeness'
	waits rust '^futex likeness'
	waits stream '^futex '
	waits nap 'sleep'
}

case_file_locks() {
	scene file_waiters locks
	snapshot -p "$scene"
	waits flock '^flock on /.*/a \\"lock\\"$' has-flock
	waits low '^OFD lock on /.*/ranges$' has-low
	waits high '^POSIX lock on /.*/ranges$' has-high
	waits upgrade '^OFD lock on ' shares
}

case_pipes() {
	scene file_waiters pipes
	snapshot -p "$scene"
	waits full '^pipe:.* full$' no-reader
	for name in empty poll select; do waits $name '^pipe:.* empty$' no-writer; done
	waits fifo '^FIFO /.*/fifo, which is empty$' has-fifo
	waits several 'several descriptors'
	waits epoll 'epoll'
}

sockets_are_right() {
	waits unix '^unix socket socket$' unix-server
	waits unix-queued 'not yet accepted' unix-server
	waits pair-full '^unix socket:' has-pair
	waits tcp '^TCP socket 127.0.0.1:[0-9]+ -> 127.0.0.1:[0-9]+$' tcp-server
	waits tcp-queued 'not yet accepted' tcp-server
	waits accept '^a connection on TCP socket 127.0.0.1:'
	! has_kernel_option IPV6 || waits ipv4-client '^TCP socket 127.0.0.1:' ipv6-server
}

case_sockets() {
	scene file_waiters sockets
	snapshot -p "$scene"
	sockets_are_right
}

case_sockets_in_another_network_namespace() {
	scene unshare -n sh -c 'ip link set lo up && exec file_waiters sockets'
	snapshot -p "$scene"
	sockets_are_right
}

case_children() {
	scene file_waiters children
	snapshot -p "$scene"
	waits any '^any child$' first second
	waits one '^child [0-9]+$' wanted
	waits group 'process group' in-group
	waits vfork 'vfork' vforked
}

case_chain_is_followed_out_of_the_target() {
	scene file_waiters locks
	snapshot -p "$scene"
	snapshot -p "$(field flock pid)"
	waits flock '^flock on' has-flock
	equal "$(grep -c '"pid"' json)" 2
	field has-flock stack >stack
	has stack '"main"'
}

case_cycle_of_locks_is_a_deadlock_unless_it_has_a_time_out() {
	scene lock_waiters cycles
	snapshot -p "$scene"
	equal "$(deadlocked)" "$CYCLES"
	perf waits -p "$scene" >text
	sed -n '/^Deadlock of 3 threads/,/^$/p' text >three
	has three 'Queued behind it, 2 threads'
	has three '^ +second-behind, '
	has text '^Chain of 1 waiter in a cycle that something else could end'
}

case_cycle_of_processes_is_a_deadlock_only_if_nothing_else_can_end_it() {
	scene file_waiters cycles
	snapshot -p "$scene"
	equal "$(deadlocked)" 'deadlocked deadlocked'
	field time-out holders >holders
	lacks holders '^$'
}

run_cases
