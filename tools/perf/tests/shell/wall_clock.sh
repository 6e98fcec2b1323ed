#!/bin/bash
# perf record --wall-clock accounts for all of each thread's time
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/waits.sh
. "$(dirname "$0")/lib/waits.sh"
# shellcheck source=lib/overhead.sh
. "$(dirname "$0")/lib/overhead.sh"

setup() {
	need_root
	need_kernel_option PERF_EVENTS_WAITS
	need_selftest duty
}

record() {
	perf record -q -N -o perf.data "$@"
	perf script -G -F comm,tid,period,thread_state,waits_for >samples 2>said
	lacks said . >&2
}

# spent COMM [STATE [WAITS_FOR]]: in nanoseconds.
spent() {
	awk -v comm="$1" -v state="${2:-}" -v kind="${3:-}" '$1 == comm &&
		(state == "" || $4 == state) && (kind == "" || $5 == kind) { sum += $3 }
		END { printf "%.0f", sum }' samples
}

# near VALUE TRUTH PERCENT
near() { holds "($1) >= ($2) * (1 - $3 / 100) && ($1) <= ($2) * (1 + $3 / 100)"; }

case_periods_add_up_to_the_lifetime_in_any_perf() {
	setup
	for options in '' -z '--call-graph dwarf' '-k monotonic' -a; do
		# shellcheck disable=SC2086
		record --wall-clock=5ms $options duty phases 700 >lived
		read -r tid lifetime <lived
		near "$(awk -v tid="$tid" '$2 == tid { sum += $3 } END { print sum }' samples)" \
			"$lifetime" 5
		for kind in sleep pipe mutex; do near "$(spent phases asleep $kind)" 7e8 30; done
		near "$(spent phases running) + $(spent phases runnable)" 7e8 30
		holds "$(spent duty asleep join) > 2e9"

		command -v perf-stock >/dev/null || continue
		perf-stock script -G -F tid,period | awk '{ print $1, $2 }' | sort >theirs
		awk '{ print $2, $3 }' samples | sort | diff - theirs
	done
}

case_report_splits_by_state_and_has_the_stacks() {
	setup
	record --wall-clock --call-graph dwarf duty phases 400 >/dev/null
	equal "$(perf evlist)" wall-clock
	perf report --stdio --no-children --no-inline -g none >report
	has report 'phases +asleep +mutex '
	has report 'phases +running +- '
	perf script -F ip,sym --no-inline >frames
	for name in sleep_on_pipe sleep_on_mutex spin_until; do has frames $name; done
	perf buildid-list --with-hits | grep '/duty$'
}

case_recursion_counts_once_in_children() {
	setup
	record --wall-clock --call-graph dwarf duty depths 300
	for keys in '' '--sort time,sym --time-quantum 1000000s'; do
		# shellcheck disable=SC2086
		perf report -q --stdio --no-inline -g none $keys >report
		has report descend
		holds "$(awk '/%/ { print $1 + 0 }' report | sort -rn | sed -n 1p) <= 100"
	done
	scene lock_waiters ownerless
	record --wall-clock -p "$scene" sleep 0.3
	perf report -q --stdio -g none --sort thread_state,dso >report
	holds "$(awk '/%/ { print $1 + 0 }' report | sort -rn | sed -n 1p) <= 100"
}

case_children_that_exist_already_are_followed() {
	setup
	scene file_waiters children
	record --wall-clock -p "$scene" sleep 0.3
	holds "$(spent any asleep child) > 2e8 && $(spent second asleep) > 2e8"
	record --wall-clock --no-inherit -p "$scene" sleep 0.3
	equal "$(awk '{ print $1 }' samples | sort -u)" file_waiters
}

# Some of them exit after perf has read the rings, and before it looks at the threads.
case_last_sleep_of_a_thread_has_its_name() {
	setup
	# shellcheck disable=SC2016
	record --wall-clock=1 \
		sh -c 'for _ in $(seq 150); do usleep 20000 & usleep 20000; done; wait'
	lacks samples '^ *:[0-9]+ .* asleep'
	holds "$(spent usleep asleep) > 20 * 2e7"
}

case_window_inside_a_sleep_has_its_part_of_it() {
	setup
	record --wall-clock sleep 3
	read -r end < <(perf script -G -F time,period | awk '$2 > 2e9 { print $1 + 0 }')
	window=$(awk "BEGIN { printf \"%.1f,%.1f\", int($end) - 1, int($end) - 0.5 }")
	equal "$(perf script -G -F period --time "$window" | xargs)" 500000000
	perf report -q --stdio --no-children -g none -F period,time --time "$window" >report
	equal "$(awk 'NF { print $1 }' report | uniq -c | xargs)" '5 100000000'

	whole=$(spent sleep)
	perf script -G -F comm,tid,period --time 20%-70% >samples
	near "$(spent sleep)" "$whole / 2" 10
}

case_worker_in_step_with_the_tick_has_its_true_running_time() {
	setup
	scene duty cycle 10000 3000
	# Compare shares, as the recording also covers the time that bash takes to start.
	# shellcheck disable=SC2016
	record --wall-clock=10 -p "$scene" bash -c '
		read -r before _ <$0
		start=$EPOCHREALTIME
		sleep 4
		read -r after _ <$0
		echo "($after - $before) / 1e9 / ($EPOCHREALTIME - $start)"' \
		"/proc/$scene/schedstat" >share
	near "$(spent duty running) / $(spent duty)" "$(cat share)" 20
	holds "$(spent duty asleep sleep) > $(spent duty running) / 10"
}

# The thread has a CPU to itself, but for a moment that is much shorter than the interval.
case_preemption_that_no_snapshot_shows_has_a_stack() {
	setup
	[ "$(nproc)" -ge 2 ] || skip "needs two CPUs"
	scene duty pool 0 1
	taskset -ap 2 "$scene" >/dev/null
	taskset 1 perf record -q -N -o perf.data --wall-clock=200 -p "$scene" \
		sh -c 'sleep 1; taskset 2 true; sleep 0.5'
	perf script -G -F comm,ip,dso,thread_state >samples
	has samples '^ *busy .*runnable'
	lacks samples '^ *busy .*\(\[unknown\]\)'
}

case_resting_threads_are_written_once() {
	setup
	scene duty pool 200 4
	began=$EPOCHREALTIME
	record --wall-clock -p "$scene" sleep 3
	ended=$EPOCHREALTIME
	holds "$(grep -c '^ *resting .* asleep' samples) <= 2 * 200"

	# A thread's time starts when the first snapshot reaches it, and the busy ones come last.
	awk '$1 == "resting" && $4 == "asleep" && $5 == "signal" { sum[$2] += $3 }
		END { for (tid in sum) printf "%.0f\n", sum[tid] }' samples | sort -n >rested
	equal "$(wc -l <rested)" 200
	near "$(head -n 1 rested)" "$(spent busy) / 4" 5
	holds "$(tail -n 1 rested) < ($ended - $began) * 1e9"
	holds "$(spent busy runnable) > $(spent busy) / 4 || $(nproc) >= 4"
}

case_time_in_a_throttled_or_frozen_cgroup_is_not_lost() {
	setup
	need_kernel_option CFS_BANDWIDTH
	scene duty pool 1 1
	group=/sys/fs/cgroup/slow
	mkdir $group
	at_end "echo $scene >/sys/fs/cgroup/cgroup.procs; rmdir $group"
	echo "$scene" >$group/cgroup.procs
	echo '10000 100000' >$group/cpu.max
	for target in "-p $scene" '-a -G slow'; do
		# shellcheck disable=SC2086
		record --wall-clock $target sleep 3
		near "$(spent busy)" "$(spent resting)" 5
		holds "$(spent busy throttled) > 0.6 * $(spent busy)"
		holds "$(spent busy running) < 0.2 * $(spent busy)"
		equal "$(spent sleep)" 0
	done

	echo max >$group/cpu.max
	record --wall-clock -p "$scene" sh -c "sleep 1; echo 1 >$group/cgroup.freeze; sleep 2"
	echo 0 >$group/cgroup.freeze
	near "$(spent busy frozen)" 2e9 25
}

case_each_rotated_file_has_its_own_span() {
	setup
	scene duty pool 1 0
	perf record -q --wall-clock --switch-output=1s -o part -p "$scene" sleep 3.5
	for file in part.*; do perf script -i "$file" -G -F comm,period; done >all
	holds "$(grep -c resting all) >= 3"
	holds "$(awk '$1 == "resting" && $2 > most { most = $2 } END { print most }' all) < 3e9"
}

case_user_can_record_their_own() {
	setup
	set_sysctl perf_event_paranoid 2
	as_nobody none perf record -o perf.data --wall-clock duty phases 300 >lived 2>said
	has said 'lack kernel frames'
	perf script -f -G -F comm,tid,period,thread_state,waits_for >samples
	holds "$(spent phases asleep mutex) > 1e8 && $(spent phases running) > 0"
}

case_more_threads_than_a_thread_map_has_room_for() {
	setup
	ulimit -n 20000
	scene duty pool 2800 0
	perf record -q -B -e cpu-clock -p "$scene" true
	perf script >samples
	! command -v perf-stock >/dev/null || perf-stock script >samples
	refuses 'room for 2729 threads' perf stat record -e cpu-clock -p "$scene" true
}

case_bad_options_are_refused() {
	refuses "'10us' is not a number of milliseconds" perf record --wall-clock=10us true
	refuses 'cannot go with --threads' perf record --wall-clock --threads true
	refuses 'cannot go with -C' perf record --wall-clock -C 0 true
	refuses 'cannot go with --sleeping-stacks' perf record --wall-clock --sleeping-stacks true
}

case_budget_stretches_snapshots_and_keeps_their_weight() {
	need_root
	need_kernel_option PERF_EVENTS_BUDGET
	need_kernel_option PERF_EVENTS_WAITS
	need_selftest duty
	duty pool 100 0 &
	at_end "kill $!"
	wait_for test -e ready
	for option in '--sleeping-stacks=1 -e cpu-clock' --wall-clock=1; do
		# shellcheck disable=SC2086
		perf record -q -B --max-overhead=2% $option -p $! sleep 3
		costs
		holds "$(sum tool 'sleeping stacks' 4) < 100"
		seconds=$(perf script -G -F tid,period | awk -v tid=$! '$1 == tid { sum += $2 }
			END { print sum / 1e9 }')
		holds "$seconds > 2.9"
	done
}

# Where -u is a filter on samples, which those of a snapshot would pass by, it is refused.
case_uid_does_not_record_other_users() {
	setup
	setpriv --reuid 65534 --regid 65534 --clear-groups sleep 1000 &
	at_end "kill $!"
	wait_for grep -q '(sleep) S' "/proc/$!/stat"
	for option in --wall-clock '--sleeping-stacks -e cpu-clock'; do
		# shellcheck disable=SC2086
		if perf record -B $option -u 65534 usleep 200000 2>said; then
			equal "$(perf script -G -F comm | sort -u | xargs)" sleep
		else
			has said '^-u cannot filter'
		fi
	done
}

run_cases
