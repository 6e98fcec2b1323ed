#!/bin/bash
# perf record --switch-output and --control: each file stands alone
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/rotation.sh
. "$(dirname "$0")/lib/rotation.sh"

# shellcheck disable=SC2016
three_files='spin child; next_file; sleep 1; next_file; sleep 1; kill $spinner'

case_later_files_name_a_child_and_have_their_own_facts_ids_and_cost() {
	setup
	need_stock_perf
	for options in '' -a '--aio -z' --tail-synthesize '-z --no-no-buildid-cache' -z; do
		rm -rf perf.data* .debug
		# shellcheck disable=SC2086
		record -q --overhead --switch-output $options -- bash -c "$three_files"
		equal "$(nr_files)" 3
		for number in 2 3; do
			file=$(file_number $number)
			names "$file"
			named child
			names "$file" perf-stock
			named child
			perf report -i "$file" --header-only >header
			has header 'HZ'
			perf buildid-list -i "$file" >ids
			has ids '^[0-9a-f]{40} .*/child$'
			perf report -i "$file" --show-profiling-cost >costs 2>/dev/null
			has costs '^# kernel cost : [1-9]'
		done
	done

	# The last of those has filled the cache, which is all that another machine would get.
	rm child
	names "$file"
	named child
}

case_time_and_size_switch_too_and_a_tiny_size_does_not_run_away() {
	setup
	record -q --switch-output=1s -- bash -c 'spin_for child 3.5'
	names "$(file_number 3)"
	named child

	rm perf.data*
	record -q -a -m 1 --switch-output=1K -- bash -c 'spin_for child 3' 2>/dev/null
	holds "$(nr_files) >= 2"
	names "$(file_number 2)"
	has names .
}

case_no_sample_is_lost_or_unnamed_however_fast_the_switches() {
	setup
	need_kernel_option FTRACE_SYSCALLS
	perf record -q -o perf.data -a -e syscalls:sys_enter_lseek --filter 'offset == 4242' \
		--switch-output -- bash -c '
			for _ in {1..60}; do kill -USR2 $PPID; sleep 0.05; done &
			for _ in {1..10}; do perf test -w known seeks 100; done
			wait'
	holds "$(nr_files) >= 5"
	for file in perf.data.2*; do perf script -i "$file" -F comm,tid; done >samples
	equal "$(wc -l <samples)" 1000
	lacks samples '^ *(:|bash)'
	equal "$(find . -name '.perf.data*')" ''
}

case_lost_samples_are_in_the_file_that_lost_them() {
	setup
	need_kernel_option FTRACE_SYSCALLS
	perf record -q -o perf.data -m 1 -e syscalls:sys_enter_lseek --filter 'offset == 4242' \
		--switch-output -- bash -c '
			kill -STOP $PPID
			perf test -w known seeks 2000
			kill -CONT $PPID
			next_file'
	perf report -i "$(file_number 1)" --stats >first 2>/dev/null
	has first LOST_SAMPLES
	perf report -i "$(file_number 2)" --stats >second 2>/dev/null
	lacks second LOST_SAMPLES
}

case_only_the_newest_files_are_kept_and_the_workloads_status_is_perfs() {
	setup
	status=0
	record -q --switch-output=1s --switch-max-files=2 -- sh -c 'sleep 4.5; exit 7' || status=$?
	equal "$status $(nr_files)" '7 2'
}

case_tail_synthesize_names_a_process_that_was_there_and_has_gone() {
	setup
	spin early
	record -q -a --tail-synthesize -- sh -c "sleep 1; kill $spinner; sleep 0.5"
	names perf.data
	named early
}

case_what_starts_while_sampling_is_disabled_is_named() {
	setup
	mkfifo control ack
	for target in '' -a; do
		# shellcheck disable=SC2016
		record -q $target --switch-events --control fifo:control,ack -- bash -c '
			tell() {
				echo "$1" >control
				read -r _ <ack
			}
			tell disable
			spin_for unseen 0.5
			spin late
			tell enable
			sleep 1
			kill $spinner' 2>/dev/null
		names perf.data
		named late
		perf script --show-switch-events -F comm >switches
		lacks switches unseen
	done
}

case_after_a_kill_finished_files_are_whole_and_the_last_says_why_it_is_not() {
	setup
	for options in '' -z; do
		rm -f perf.data*
		# shellcheck disable=SC2016,SC2086
		record -q -m 1 --overhead --switch-output $options -- bash -c \
			'spin child; next_file; sleep 2; kill -9 $PPID $spinner' || true
		perf report -i "$(file_number 1)" --stdio >/dev/null 2>said
		lacks said 'finish|truncated|damaged'
		names perf.data 2>said || true
		named child
		has said 'not finished|never finished|killed'
		refuses 'perf was stopped before' perf report --show-profiling-cost
	done
}

case_restarts_keep_what_each_kill_has_left() {
	setup
	for name in first second third; do
		record -q -m 1 --switch-output -- \
			bash -c "spin $name; sleep 2; kill -9 \$PPID \$spinner" || true
	done
	# As a finisher leaves it that was killed along with perf.
	mv perf.data .perf.data.2020010100000000
	record -q --switch-output true
	equal "$(nr_files) $(find . -name '.perf.data*')" '1 '
	for file in perf.data.unfinished.2*; do
		perf script -i "$file" -F dso,ip 2>/dev/null || true
	done >names
	for name in first second third; do has names "/$name\)"; done
}

case_file_whose_finisher_is_killed_is_named_as_unfinished() {
	setup
	need_selftest fuse_one
	need_kernel_option FUSE_FS
	mkdir dead
	fuse_one dead "$(command -v duty)" &
	daemon=$!
	at_end "kill -9 $daemon; umount -l $PWD/dead"
	wait_for test -e mounted
	dead/duty pool 0 1 &
	at_end "kill -9 $!"
	spinner=$!
	wait_for test -e ready
	kill -STOP $daemon

	# A finisher waits a while for a file that has samples and does not answer.
	perf record -e cpu-clock:u -F 200 -o perf.data -p $spinner --switch-output -- bash -c '
		sleep 0.3; kill -USR2 $PPID
		until compgen -G ".perf.data.2*" >/dev/null; do :; done
		# The file gets that name a moment before there is a finisher.
		while compgen -G ".perf.data.2*" >/dev/null; do
			for task in /proc/[0-9]*/stat; do
				read -r pid name _ parent _ <$task
				[ "$name $parent" != "(perf) $PPID" ] || kill -9 $pid
			done 2>/dev/null
		done' 2>said
	has said 'perf.data.unfinished.2[0-9]* was not finished'
	lacks said 'Cannot save .*libc'
	equal "$(compgen -G 'perf.data.2*' | wc -l) $(compgen -G '*.unfinished.2*' | wc -l)" '1 1'
}

case_file_that_cannot_be_finished_does_not_pass_for_whole() {
	setup
	trap '' XFSZ
	perf record -q -N -e dummy:u -o whole.data true
	for ((kib = 1; kib <= $(stat -c %s whole.data) / 1024 + 4; kib++)); do
		(
			ulimit -f $kib
			perf record -q -N -e dummy:u -o perf.data --timestamp-filename true
		) || true
	done
	compgen -G 'perf.data.unfinished.2*' >/dev/null
	# The limit also keeps perf from making its copy of the vdso, which has the only build id.
	lacking() { perf report -i "$1" --header-only | grep '^# missing' | sed 's/BUILD_ID //'; }
	for file in perf.data.2*; do equal "$(lacking "$file")" "$(lacking whole.data)"; done
}

# spin_beside_a_disk_of SIZE
spin_beside_a_disk_of() {
	setup
	need_disposable_kernel
	spin child
	at_end "kill $spinner"
	mkdir disk
	mount -t tmpfs -o "size=$1" none disk
	at_end "umount $PWD/disk"
}

case_full_disk_ends_it_with_the_cause_and_spoils_no_file() {
	spin_beside_a_disk_of 50m
	# However long the first file takes to finish, there is room until then.
	has_a_file() { [ "$(nr_files)" != 0 ]; }
	{ wait_for has_a_file && ! cat /dev/zero >disk/filler 2>/dev/null; } &
	at_end "kill $! 2>/dev/null"
	refuses 'No space left' timeout 600 perf record -e cpu-clock -F 500 --call-graph dwarf,512 \
		-m 4 -p $spinner -o disk/perf.data --switch-output=200K
	holds "$(nr_files) >= 1"
	names "$(file_number 1)"
	named child
	for file in disk/perf.data*; do
		[ "$(stat -c %s "$file")" -gt 50000 ] || continue
		names "$file" 2>/dev/null || true
		named child
	done
}

case_full_disk_ends_asynchronous_writes_too() {
	spin_beside_a_disk_of 100k
	timeout -s KILL 600 perf record --aio -e cpu-clock -F 500 --call-graph dwarf,512 -m 4 \
		-p $spinner -o disk/perf.data 2>said || echo $? >status
	equal "$(cat status)" 255
	has said 'No space left'
}

# With so small a ring, the write that fails is often the first half of a record that wraps.
case_write_that_fails_anywhere_ends_it() {
	setup
	spin child
	at_end "kill $spinner"
	trap '' XFSZ
	for kib in {40..47}; do
		status=0
		(
			ulimit -f "$kib"
			timeout -s KILL 100 perf record -e cpu-clock -F 500 -m 1 -N \
				--call-graph dwarf,1024 -p $spinner -o "$kib.data" 2>said
		) || status=$?
		equal "$status" 255
		has said 'File too large'
	done
}

case_switching_leaves_no_copy_of_the_vdso_behind() {
	setup
	need_disposable_kernel
	rm -f /tmp/perf-vdso.so-*
	record -q --switch-output -- bash -c "$three_files"
	perf buildid-list -i "$(file_number 2)" >ids
	has ids vdso
	equal "$(find /tmp -name 'perf-vdso.so-*')" ''
}

case_cpu_that_comes_back_is_sampled_again() {
	setup
	need_disposable_kernel
	online=/sys/devices/system/cpu/cpu1/online
	[ -e $online ] || skip "needs a second CPU"
	at_end "echo 1 >$online"
	record -q -a -- bash -c "echo 0 >$online; echo 1 >$online
		taskset -p 2 \$\$; spin_for back 1"
	names perf.data
	named back
	perf script -F comm,cpu >cpus
	has cpus '^ *busy +\[0*1\]'
}

case_cpu_that_was_offline_at_the_start_is_said_to_be_missing() {
	need_disposable_kernel
	online=/sys/devices/system/cpu/cpu1/online
	[ -e $online ] || skip "needs a second CPU"
	at_end "echo 1 >$online"
	echo 0 >$online
	perf record -B -a true 2>said
	lacks said 'was offline'
	perf record -B -C 0 sh -c "echo 1 >$online" 2>said
	lacks said 'was offline'
	echo 0 >$online
	perf record -B -a sh -c "echo 1 >$online" 2>said
	has said '^CPU 1 was offline when perf started'
}

case_event_that_cannot_come_back_with_its_cpu_says_so() {
	need_root
	need_module mock_cycles
	online=/sys/devices/system/cpu/cpu1/online
	[ -e $online ] || skip "needs a second CPU"
	insmod "$PERF_TEST_MODULES/mock_cycles.ko"
	at_end "rmmod mock_cycles; echo 1 >$online"
	perf record -B -a -e odd_cycles/config=0/ sleep 1 2>said
	lacks said 'ended on'
	perf record -B -a -e odd_cycles/config=0/ -e cpu-clock -e '{faults,odd_cycles/config=1/}' \
		sh -c "echo 0 >$online; echo 1 >$online; sleep 1" 2>said
	equal "$(sed -n 's/ after .*//p' said | xargs)" \
		'odd_cycles/config=0/ ended on CPU 1 faults ended on CPU 1'
}

run_cases
