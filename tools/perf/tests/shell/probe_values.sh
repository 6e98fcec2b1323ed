#!/bin/bash
# perf probe fetches known arguments and bitfields, and perf prints them
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/probed.sh
. "$(dirname "$0")/lib/probed.sh"

# load MODULE: sets $module and $file.
load() {
	module=$1 file=${PERF_TEST_MODULES:-}/$1.ko
	need_disposable_kernel
	[ -e "$file" ] || skip "needs PERF_TEST_MODULES"
	insmod "$file"
	at_end "rmmod $module"
}

# record_call EVENT: leaves one hit in perf.data, and perf script's view of it in 'printed'.
record_call() {
	export -f call_probed
	perf record -q --no-buildid -e "$1" -- bash -c "call_probed $module"
	perf script -F trace:trace >printed
}

record_probe() {
	perf check -q feature dwarf || skip "needs a perf with libdw"
	perf probe -m "$file" --add "known=$1"
	at_end "echo -:probe/known >>/sys/kernel/tracing/kprobe_events"
	record_call probe:known
}

bitfields_are_right() {
	load "$1"
	record_probe "$PROBED_BITFIELDS"
	shows printed "$PROBED_BITFIELD_VALUES"
	refuses 'too_wide spans more than' perf probe -m "$file" -D 'probed packed->too_wide'
}

case_bitfields_in_dwarf_4() { bitfields_are_right probed_dwarf4; }
case_bitfields_in_dwarf_5() { bitfields_are_right probed_dwarf5; }

case_arguments_keep_their_sign() {
	load probed_dwarf5
	record_probe "$PROBED_ARGUMENTS"
	shows printed "$PROBED_ARGUMENT_VALUES"
	perf report --stdio --sort trace -w 8,200 >table
	shows table "$PROBED_ARGUMENT_VALUES"
	perf report --stdio --sort half,byte,uhalf >table
	has table ' -12 +-3 +(65000|0xfde8)'
}

case_tracepoint_fields_keep_their_sign() {
	load narrow
	record_call narrow:narrow_fields
	equal "$(cat printed)" \
		'100%d a,(b plain=65524 [   -12] half=-12 byte=-12 bytes=12,-12 halves=12,-12'
}

run_cases
