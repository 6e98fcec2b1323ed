#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel with 64 CPUs and with security modules. That is one more to build, so this needs ALL=1.
# build: [[ $ARCHES != *x86_64* || ${ALL:-} != 1 ]] || ARCH=x86_64 DEBUG=0 VARIANT=x86_64-large scripts/build.sh kernel policies
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
export TESTKIT=''

setup() {
	need_guest x86_64
	[ "${ALL:-}" = 1 ] || skip "needs ALL=1"
	cp "$cache"/series/tests-x86_64/crowd "$O"/policies/{apparmor,selinux}.bin .
}

large() { DEBUG=0 VARIANT=x86_64-large in_guest x86_64; }

# The limits are those that systemd sets. --wall-clock needs 64,000 descriptors here.
case_ordinary_user_can_watch_1000_threads_on_64_cpus() {
	setup
	CPUS=64 MEM=4G large <<-'END'
		chmod 777 .
		ulimit -Hn 524288
		ulimit -Sn 1024
		setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/work sh -ec '
			pid=$(./crowd 1 1000 0)
			nproc >cpus
			perf waits --json $pid >waits
			perf record -q --wall-clock -p $pid sleep 0.2
			perf script -G -F tid >tids'
	END
	equal "$(cat cpus)" 64
	equal "$(grep -o '"tid": *[0-9]*' waits | sort -u | wc -l)" 1000
	equal "$(sort -u tids | wc -l)" 1000
}

# refusals_are_quiet LSM LOAD ENTER: LOAD loads a policy. After ENTER, a shell may trace nobody.
refusals_are_quiet() {
	setup
	CMDLINE="lsm=$1" large <<-END
		$2
		pid=\$(./crowd 1 20 0)
		echo 0 >/proc/sys/kernel/printk_ratelimit
		sh -ec '$3; exec sh -c "\$0"' "
			perf record -B -e cpu-clock --sleeping-stacks=100 -p \$pid sleep 1 2>said
			sleep 1; dmesg -c >snapshots
			cat /proc/\$pid/syscall 2>refused; sleep 1; dmesg >control"
		perf script -G -F comm,event >samples
	END
	lacks samples 'crowd.*sleeping'
	lacks snapshots '(denied|DENIED).*trace'
	has control '(denied|DENIED).*trace'
}

case_apparmor_does_not_log_each_thread_that_a_snapshot_skips() {
	refusals_are_quiet apparmor 'dd if=apparmor.bin of=/sys/kernel/security/apparmor/.load bs=1M' \
		'printf "exec profiler" >/proc/self/attr/exec'
}

case_selinux_does_not_log_each_thread_that_a_snapshot_skips() {
	refusals_are_quiet selinux 'mount -t selinuxfs none /sys/fs/selinux
		dd if=selinux.bin of=/sys/fs/selinux/load bs=1M' \
		'printf u:r:profiler >/proc/self/attr/current'
}

run_cases
