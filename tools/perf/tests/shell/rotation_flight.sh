#!/bin/bash
# perf record --overwrite: a dump names what it holds, and holds a bounded amount
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/rotation.sh
. "$(dirname "$0")/lib/rotation.sh"

# However long a dump takes on a busy host, nothing in such a ring is overwritten.
ROOMY=16M

case_each_dump_names_processes_that_have_gone() {
	setup
	need_stock_perf
	for options in -a '-a -z' '' '-e page-faults/no-overwrite/'; do
		rm -f perf.data*
		# shellcheck disable=SC2086
		record -q --overwrite -m $ROOMY --switch-output $options -- bash -c \
			'spin_for first 0.5; next_file; spin_for second 0.5'
		for perf in perf perf-stock; do
			names "$(file_number 1)" $perf
			named first
			names "$(file_number 2)" $perf
			named second
			# With an event that is not overwritten, each sample is written once.
			if [[ $options == *no-overwrite* ]]; then
				lacks names /first
			else
				named first
			fi
		done
	done
}

case_dump_just_after_another_reaches_as_far_back_and_has_lost_nothing() {
	setup
	record -q -a -g -F 500 --overwrite -m $ROOMY --sleeping-stacks --switch-output -- bash -c \
		'spin_for early 0.3; spin steady; next_file; next_file; next_file; kill $spinner'
	for number in 1 3 4; do
		perf script -i "$(file_number $number)" --show-lost-events -G \
			-F comm,tid,event,ip,dso >samples 2>said
		grep -c '/early)' samples >>counts
		lacks samples LOST
		lacks said 'lost|overload'
		equal "$(awk '/sleeping/ { print $2 }' samples | sort | uniq -d)" ''
	done
	equal "$(uniq counts | wc -l)" 1
}

case_two_kinds_of_ring_draw_no_complaint() {
	setup
	record --overwrite -a true 2>said
	has said 'Captured and wrote'
	lacks said libperf
}

case_mapping_outlives_the_samples_around_it() {
	setup
	record -q --overwrite -m 1 -- bash -c 'spin_for long 3'
	names perf.data
	named long
	holds "$(wc -l <names) < 2 * $(getconf PAGESIZE 2>/dev/null || echo 65536) / 32"
}

case_unloaded_module_keeps_its_names() {
	setup
	need_module busy_a
	at_end 'rmmod busy_a busy_b 2>/dev/null'
	mkdir -p "/lib/modules/$(uname -r)/perf-test"
	at_end "rm -r /lib/modules/$(uname -r)/perf-test"
	cp "$PERF_TEST_MODULES"/busy_?.ko "/lib/modules/$(uname -r)/perf-test"
	insmod "$PERF_TEST_MODULES/busy_a.ko"
	record -q -a --overwrite --tail-synthesize -- sh -c "
		echo 500 >/sys/module/busy_a/parameters/spin_ms
		rmmod busy_a
		sleep 0.5
		insmod $PERF_TEST_MODULES/busy_b.ko"
	names perf.data
	has names ' busy_a_spin '
	lacks names ' busy_b_spin '
}

case_old_side_band_is_dropped_with_the_samples_that_need_it() {
	setup
	spin steady
	at_end "kill $spinner"
	record -q -a --overwrite -m 4 -- bash -c '
		spin_for old 0.3
		for _ in {1..400}; do /bin/true; done
		spin_for recent 0.3'
	names perf.data
	named steady
	named recent
	lacks names '^:[0-9].*unknown'
	perf script --show-task-events >tasks
	holds "$(grep -c 'exec: true' tasks || true) < 300"
}

case_each_dump_and_each_file_has_fresh_sleeping_stacks() {
	setup
	need_kernel_option PERF_EVENTS_SLEEPING_STACKS
	cp "$(command -v duty)" later
	for options in '--overwrite --sleeping-stacks' '--overwrite --sleeping-stacks=100' \
		--sleeping-stacks --sleeping-stacks=1000s; do
		rm -f perf.data* ready
		# shellcheck disable=SC2016,SC2086
		record -q -a --switch-output $options -- bash -c '
			./later pool 1 0 &
			until [ -e ready ]; do sleep 0.1; done
			next_file
			sleep 0.3
			next_file
			kill $!'
		perf script -i "$(file_number 2)" -G -F comm,event >events
		has events 'later +sleeping'
	done
}

case_wall_clock_adds_up_in_each_dump() {
	setup
	need_kernel_option PERF_EVENTS_WAITS
	spin busy
	at_end "kill $spinner"
	perf record -q -o perf.data --wall-clock --overwrite -z --switch-output -p $spinner -- \
		bash -c 'sleep 1; next_file; sleep 2; next_file'
	names "$(file_number 2)"
	named busy
	perf script -i "$(file_number 2)" -G -F tid,period |
		awk '{ sum[$1] += $2 } END { for (tid in sum) print sum[tid] / 1e9 }' |
		sort -g >seconds
	holds "$(head -n 1 seconds) > 2 && $(tail -n 1 seconds) < 1.05 * $(head -n 1 seconds)"
}

# The full pipe keeps perf in the middle of its loop until the workload has ended.
case_end_that_comes_while_perf_writes_still_gives_the_dump() {
	setup
	need_kernel_option PERF_EVENTS_OVERHEAD
	record -q --overwrite --overhead-interval=1 -o - \
		-- bash -c 'spin_for late 4; touch over' | {
		wait_for test -e over
		sleep 1
		cat >perf.data
	}
	names perf.data
	named late
}

case_ordinary_user_has_room_for_both_rings() {
	setup
	set_sysctl perf_event_paranoid 2
	ulimit -l 64
	as_nobody none perf record -q -e cpu-clock -F 200 -o perf.data --overwrite -- \
		bash -c 'spin_for mine 0.5'
	chown 0 perf.data
	names perf.data
	named mine
}

run_cases
