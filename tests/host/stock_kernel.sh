#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The patched perf on a kernel without the series. With ALL=1 that is the base's own. Otherwise it is
# the usual one, with a library in perf that refuses the new ioctls as the base's kernel does.
# build: [[ $ARCHES != *x86_64* || ${ALL:-} != 1 ]] || ARCH=x86_64 STOCK=1 DEBUG=0 VARIANT=x86_64-small scripts/build.sh kernel
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
export TESTKIT=''

without_the_series() {
	if [ "${ALL:-}" = 1 ]; then
		STOCK=1 DEBUG=0 VARIANT=x86_64-small in_guest x86_64
	else
		gcc -Wall -Werror -shared -fPIC "$top/tests/no-ioctls.c" -o no-ioctls.so
		{ echo 'export LD_PRELOAD=/work/no-ioctls.so'; cat; } | in_guest x86_64
	fi
}

case_record_does_what_stock_perf_does_silently() {
	without_the_series <<-END
		$ON_ONE_CPU perf record -a -C 0 -g -e cpu-clock -- $READ_ZEROES 2>said
		perf report --header-only >header
		perf script >ours
		perf-stock script >theirs
		perf record -v -e cpu-clock true 2>verbose
	END
	lacks said '^[^[]'
	lacks header '^# kernel'
	has ours vfs_read
	cmp ours theirs
	has verbose 'relocation offset: (Inappropriate ioctl|Not a tty)'
}

case_costs_are_perfs_own_and_what_needs_the_kernel_is_refused() {
	without_the_series <<-END
		perf record --overhead -e cpu-clock -- $READ_ZEROES 2>said
		perf report --show-profiling-cost >costs
		! perf record --max-overhead=1 -e cpu-clock -o no.data -- touch ran 2>budget || exit
		! perf record --sleeping-stacks -e cpu-clock -o no.data -- touch ran 2>stacks || exit
		! perf record --wall-clock -o no.data -- touch ran 2>wall || exit
		! perf waits 2>waits || exit
		! perf record --call-graph eh_frame -e cpu-clock -o no.data -- touch ran 2>rules || exit
	END
	has said "Overhead [0-9.]+ ms in perf; the kernel's cost is not available"
	has costs '^# kernel cost : not available'
	has costs '^# tool cost : [1-9][0-9]* ns'
	has budget 'needs a kernel with CONFIG_PERF_EVENTS_BUDGET'
	has stacks 'needs a kernel with CONFIG_PERF_EVENTS_SLEEPING_STACKS'
	has wall 'needs a kernel with CONFIG_PERF_EVENTS_WAITS'
	has waits 'needs a kernel with CONFIG_PERF_EVENTS_WAITS'
	has rules 'needs a kernel with CONFIG_PERF_EVENTS_EH_FRAME'
	[ ! -e ran ] || fail "the workload ran"
}

run_cases
