#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An architecture whose kernel moves, and that has no override: arm64, with its own renamed away.
# build: [[ $ARCHES != *arm64* ]] || ARCH=arm64 VARIANT=arm64-weak KFLAGS=CFLAGS_perf_inject.o=-Dperf_inject_get_relocate_offset=unused_offset scripts/build.sh kernel
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"

case_offset_is_refused_and_perf_still_records() {
	VARIANT=arm64-weak TESTKIT='' in_guest arm64 <<-END
		grep ' _stext\$' /proc/kallsyms >text
		perf record -v --no-replay -g -e cpu-clock -- $READ_ZEROES 2>said
		perf report --header-only >header
		perf script >script
	END
	linked=$(nm "$cache/series/kernel-arm64-weak/vmlinux" | sed -n 's/ . _stext$//p')
	lacks text "^$linked"
	has said 'relocation offset: Operation not supported'
	has header '^# kernel HZ : 1000$'
	lacks header 'relocation offset'
	has script vfs_read
}

run_cases
