#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf waits --for tells a cgroup's io.max from a slow disk. QEMU slows the disk by the host's
# clock, so with ICOUNT=1 it would seem faster on a busy host.
# machine: SLOW_DISK=50
# shellcheck source=tests/machine/lib.sh
. /opt/lib.sh

# write_under LIMIT COMMAND...: leaves perf waits --for's "answer" on it, and its "notes".
write_under() {
	systemd-run -q --scope -p "$1" "${@:2}" &
	at_end "kill -9 $! 2>/dev/null"
	sleep 1
	perf waits --for 3 $! >answer 2>notes
	kill -9 $!
}

# The disk itself takes 50 requests a second.
case_limit_on_io_is_told_from_a_slow_disk() {
	local write='dd if=/dev/zero of=/mnt/limited bs=4k oflag=direct status=none'
	mount_slow_disk
	write_under "IOWriteIOPSMax=$disk 10" sh -c "exec $write"
	has answer 'dd .* for I/O, as its cgroup is at its limit in io.max$'
	lacks answer 'ended by'
	# Bursts, on each CPU in turn.
	write_under "IOWriteBandwidthMax=$disk 40K" sh -c \
		"while :; do for cpu in 1 2; do taskset \$cpu $write count=8; sleep 0.5; done; done"
	has answer 'for I/O, as its cgroup is at its limit'
	for limit in 70 150; do
		write_under "IOWriteIOPSMax=$disk $limit" sh -c "exec $write"
		has answer 'ended by a disk'
		lacks answer 'at its limit'
	done
}

# The kernel rounds these down, to 5, 10 and 20 a second.
case_limit_that_is_not_round_is_named() {
	at_end 'rm /var/tmp/limited'
	for limit in 7 15 25; do
		write_under "IOWriteIOPSMax=/var/tmp $limit" \
			dd if=/dev/zero of=/var/tmp/limited bs=4k oflag=direct status=none
		has answer 'as its cgroup is at its limit in io.max$'
	done
}

case_limit_on_one_disk_is_not_blamed_for_another() {
	local write='dd if=/dev/zero bs=4k oflag=direct status=none'
	mount_slow_disk
	at_end 'pkill -x dd; rm /var/tmp/limited'
	write_under 'IOWriteIOPSMax=/var/tmp 10' sh -c "$write of=/var/tmp/limited & exec $write of=/mnt/slow"
	has answer 'ended by a disk'
	lacks answer 'as its cgroup'
	has notes 'is at its limit in io.max for disk [0-9]+:0\. It uses other disks'
}

run_cases
