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
	waits ceiling '^mutex at 0x' has-ceiling
	waits stream '^stdio lock ' has-stream
	waits misused '^mutex m \(' has-misused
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
		rm -f ready fifo*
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

case_mutex_that_pid_namespaces_share_has_an_owner_only_if_one_thread_fits() {
	scene lock_waiters containers
	snapshot -p "$scene"
	waits same-id 'id 1 in an unknown pid namespace$'
	waits no-such-id '^mutex at 0x[0-9a-f]+$' has-third
	equal "$(deadlocked)" ''
}

case_deadlock_that_the_kernel_refused_to_complete() {
	need_kernel_option PERF_EVENTS_EH_FRAME
	scene lock_waiters refused
	snapshot -p "$scene"
	equal "$(deadlocked)" "$CYCLES"
}

case_waits_without_an_owner_get_none() {
	scene lock_waiters ownerless
	snapshot -p "$scene"
	waits condition '^condition variable never'
	waits semaphore '^semaphore empty'
	waits likeness '^futex likeness'
	waits rust '^futex likeness'
	waits nap 'sleep'

	perf waits -p "$scene" >text
	equal "$(grep -A1 '^Found' text | xargs)" "Found no cycle of waits without a way out. \
5 threads wait without a time-out on locks or futexes whose owner perf cannot see."
	perf waits --full -p "$scene" >text
	has text '^ +2 of them wait for semaphore other'
	has text '^ +thread [0-9]+ waits for semaphore empty'
}

case_file_locks() {
	scene file_waiters locks
	snapshot -p "$scene"
	waits flock '^flock on /.*/a \\"lock\\"$' has-flock
	waits low '^OFD lock on /.*/ranges$' has-low
	waits high '^POSIX lock on /.*/ranges$' has-high
	waits upgrade '^OFD lock on ' shares
	waits mapped '^flock on /.*/mapped$' has-mapped
}

case_pipes() {
	scene file_waiters pipes
	snapshot -p "$scene"
	waits full '^pipe:.* full$' no-reader
	for name in empty poll select; do waits $name '^pipe:.* empty$' no-writer; done
	waits fifo '^FIFO /.*/fifo, which is empty$' has-fifo
	waits several '^events of a poll: 2 pipes$'
	waits epoll '^events of an epoll: 1 pipe$'
	waits timed-epoll 'epoll: 1 pipe, with a time-out$'
	waits idle '^FIFO /.*/fifo-idle, which is empty$'
	waits opening 'open the other end of FIFO fifo-unopened$'
	equal "$(deadlocked)" ''
}

case_splices_wait_for_the_side_that_blocks() {
	scene file_waiters splices
	snapshot -p "$scene"
	for name in splice-in tee-in; do waits $name '^pipe:.* empty$' no-writer; done
	for name in splice-out tee-out vmsplice; do waits $name '^pipe:.* full$' no-reader; done
	waits splice-socket '^unix socket:' no-sender
	waits sendfile '^unix socket:' no-receiver
}

case_descriptor_that_was_reused_has_no_holder() {
	scene file_waiters reused
	snapshot -p "$scene"
	waits reader 'descriptor [0-9]+, which may have been closed'
	waits after '^unix socket:' innocent
	equal "$(deadlocked)" ''
}

case_descriptor_in_flight_may_end_a_wait() {
	scene file_waiters in-flight
	snapshot -p "$scene"
	waits sender '^pipe:' sender
	equal "$(deadlocked)" ''
	has said 'on its way through a unix socket'
}

case_backlogs_lead_to_their_listeners_however_long_they_are() {
	need_disposable_kernel
	scene unshare -n sh -c 'echo 10000 >/proc/sys/net/core/somaxconn && ip link set lo up &&
		exec file_waiters backlogs'
	snapshot -p "$scene"
	waits path '^unix socket full, whose backlog is full$' path-server
	waits name '^unix socket @full, whose backlog is full$' name-server
	waits tcp '^TCP socket 127.0.0.1:.*, not yet connected$' tcp-server
	waits long '^unix socket long, not yet accepted$' long-server
	equal "$(field pair holders | sort -n | xargs)" "$(field has-pair pid | sort -n | xargs)"
}

sockets_are_right() {
	waits unix '^unix socket socket$' unix-server
	waits unix-queued 'not yet accepted' unix-server
	waits pair-full '^unix socket:' has-pair
	waits tcp '^TCP socket 127.0.0.1:[0-9]+ -> 127.0.0.1:[0-9]+$' tcp-server
	waits tcp-queued 'not yet accepted' tcp-server
	waits accept '^a connection on TCP socket 127.0.0.1:'
	waits udp '^UDP socket 127.0.0.1:[0-9]+ -> 127.0.0.1:' udp-server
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
	equal "$(deadlocked)" 'deadlocked deadlocked polling polling'
	field time-out holders >holders
	lacks holders '^$'

	# As a debugger would.
	for pid in $(field polling pid); do
		kill -STOP "$pid"
		wait_for grep -q '^State:.T' "/proc/$pid/status"
		kill -CONT "$pid"
		wait_for grep -q '^State:.S' "/proc/$pid/status"
	done
	snapshot -p "$scene"
	equal "$(deadlocked)" 'deadlocked deadlocked polling polling'
}

case_cycle_of_processes_is_no_deadlock_if_perf_cannot_see_everybody() {
	scene setpriv --reuid 65534 --regid 65534 --clear-groups file_waiters cycles
	set_sysctl perf_event_paranoid 2
	set_sysctl yama/ptrace_scope 0
	as_nobody none perf waits --json >json 2>said
	equal "$(deadlocked)" ''
	field deadlocked holders >holders
	lacks holders '^$'

	rm ready
	unshare -pfm --mount-proc bash -c 'file_waiters cycles &
		until [ -e ready ]; do sleep 0.1; done
		perf waits' >text 2>said
	lacks text '^Deadlock'
	has text 'in a cycle that something else could end'
	has said 'outside this pid namespace'
}

# PERF_GRAPHS and PERF_GRAPH_SEED ask for more, or for others.
case_random_graphs() {
	local first=${PERF_GRAPH_SEED:-1}
	need_root
	need_kernel_option PERF_EVENTS_WAITS
	need_selftest wait_graph
	need_kernel_option PERF_EVENTS_EH_FRAME
	for seed in $(seq "$first" $((first + ${PERF_GRAPHS:-8} - 1))); do
		timeout -s KILL 600 wait_graph "$seed" >>counts || fail "seed $seed"
	done
	has counts '^[1-9]'
}

run_cases
