#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a disk changes: a cold page cache, waits for it, and unmounting it.
# machine: ICOUNT=1 SLOW_DISK=50
# shellcheck source=tests/machine/lib.sh
. /opt/lib.sh

drop_caches() {
	sync
	echo 3 >/proc/sys/vm/drop_caches
}

# Sets $pid to a busy redis whose files are on the slow disk, and not in the page cache.
start_cold_redis() {
	mount_slow_disk
	cp /usr/bin/redis-server /lib/x86_64-linux-gnu/libc.so.6 /mnt
	drop_caches
	LD_LIBRARY_PATH=/mnt /mnt/redis-server --save '' --dir /tmp >/dev/null &
	pid=$!
	at_end "kill -9 $pid"
	wait_for redis-cli ping &>/dev/null
	redis-benchmark -q -l -t set,get &>/dev/null &
	at_end "kill $!"
	sleep 1
	drop_caches
}

reads_of_disk() { awk '{ print $1 }' "/sys/block/${disk##*/}/stat"; }

# With -BN, perf itself reads neither file.
case_missing_rules_are_read_in_few_requests() {
	start_cold_redis
	before=$(reads_of_disk)
	perf record -q -g -BN -p $pid sleep 1
	reads=$(($(reads_of_disk) - before))
	holds "$reads >= 2 && $reads <= 10"
}

case_stacks_are_whole_with_a_cold_page_cache() {
	start_cold_redis
	perf record -g -p $pid sleep 3
	perf script -F ip,sym,dso >stacks
	samples=$(awk -v RS= 'END { print NR }' stacks)
	holds "$samples >= 1000 && $(grep -c ' aeMain ' stacks) >= 0.99 * $samples"
	lacks stacks '\(\[unknown\]\)'
}

# Between two requests, the writer runs or waits for the CPU that perf has taken.
find_asleep() { perf waits "$1" >answer && ! grep -Eq '^ +1 +running ' answer; }

case_wait_for_a_slow_disk_is_blamed_on_it() {
	mount_slow_disk
	dd if=/dev/zero of=/mnt/direct bs=4k oflag=direct &
	direct=$!
	dd if=/dev/zero of=/mnt/journal bs=4k oflag=sync &
	synced=$!
	at_end "kill $direct $synced"
	sleep 1
	for pid in $direct $synced; do
		wait_for find_asleep "$pid"
		has answer "\[$pid\], for (I/O on|file) /mnt/"
		perf waits --for 3 "$pid" >answer
		head -n 6 answer >top
		has top 'ended by a disk'
	done
	has top 'ended by jbd2/.*, which meanwhile waited for I/O'
	perf waits -a --for 3 >answer
	lacks answer 'never woken|for the kernel|by a device|for work'
}

# is_held_back_for REGEX: both commands say so of the last job in the background, which then ends.
is_held_back_for() {
	local pid=$!
	at_end "kill -9 $pid"
	sleep 2
	perf waits --for 2 $pid >answer
	sed -n 2,3p answer >top
	has top "waited .*for $1"
	lacks top time-out
	timeout 30 sh -c "until perf waits $pid | grep -q ', for $1'; do :; done"
	kill -9 $pid
}

case_throttled_writer_is_told_from_a_time_out() {
	mount_slow_disk
	at_end sysctl -q "vm.dirty_ratio=$(sysctl -n vm.dirty_ratio)"
	sysctl -q vm.dirty_bytes=100000
	# It goes round in its file, so that it outlasts both commands however fast the disk merges.
	python3 -c 'import itertools, os
for page in itertools.cycle(range(12000)): os.pwrite(1, bytes(4096), page * 4096)' >/mnt/dirty &
	is_held_back_for 'dirty pages'
}

case_frozen_file_system_is_named() {
	mount_slow_disk
	fsfreeze -f /mnt
	touch /mnt/frozen &
	at_end fsfreeze -u /mnt
	is_held_back_for 'its frozen file system'
}

case_memory_limit_is_named() {
	systemd-run -q --scope -p MemoryHigh=10M tail /dev/zero &
	is_held_back_for 'memory, as its cgroup'
}

case_disk_is_unmounted_during_recordings() {
	mount_slow_disk
	cp /opt/selftests/spinner_a /mnt/visitor
	drop_caches
	systemctl start perf-profile
	at_end 'systemctl stop perf-profile'
	perf record -a -g &
	recorder=$!
	wait_for test -s perf.data -a -s /var/lib/perf-profile/perf.data
	sleep 3
	/mnt/visitor plain 2000
	umount /mnt
	# Nobody has it mounted any more, in any namespace.
	test ! -e "/sys/fs/ext4/${disk##*/}"
	kill -INT $recorder
	wait $recorder || true
	systemctl stop perf-profile
	for input in perf.data /var/lib/perf-profile/; do
		perf script -f -i $input --comms visitor -F comm,ip,sym >samples
		has samples ' hot_a'
		has samples ' main$'
	done
}

run_cases
