#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The start of every script that the tests run in a guest.
set -o pipefail
export VMLINUX=/opt/vmlinux PERF_TEST_MODULES=/opt/modules DISPOSABLE_KERNEL=1
PATH+=:/opt/selftests
if [ -e /dev/ram0 ]; then
	mkswap /dev/ram0 >/dev/null
	swapon /dev/ram0
fi

# perf_test DESCRIPTION: one of the suites that are compiled into perf.
perf_test() {
	perf test -v "$1" 2>&1 | sed -E 's/^ *[0-9.]+: (.*[^ ]) *: Ok$/ok \1/; t
		s/^ *[0-9.]+: (.*[^ ]) *: Skip(.*)/ok \1 # SKIP\2/; t
		s/^ *[0-9.]+: (.*[^ ]) *: FAILED!/not ok \1/; t
		s/^/# /'
}

# kunit MODULE
kunit() {
	insmod /opt/modules/kunit.ko enable=1 autorun=1 || return
	insmod "/opt/modules/$1.ko" || return
	dmesg | sed -En 's/^ +((not )?ok |# )/\1/p'
}

# The kernel patches its code when the first event on a task is opened, and after the last is
# closed. Each time, QEMU may trip over a stale breakpoint, and the whole job has to start again.
# A suite that records a hundred times keeps one event open instead.
keep_an_event_open() {
	perf-stock stat -e task-clock -o /dev/null sleep 86400 &>/dev/null &
}
