#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Probes that are defined here, from another architecture's files, show the truth there.
# build: ARCH=$host scripts/build.sh perf
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
# shellcheck source=tools/perf/tests/shell/lib/probed.sh
. "$top/tools/perf/tests/shell/lib/probed.sh"
perf=$top/build/perf

# define_here_and_fire_there ARCH
define_here_and_fire_there() {
	local vmlinux version
	need_guest "$1"
	vmlinux=$(vmlinux_of "$1")
	# shellcheck disable=SC2016
	"$perf" probe -k "$vmlinux" -D 'defined=vfs_read $params' >vmlinux.probes
	for version in 4 5; do
		"$perf" probe -k "$vmlinux" -m "$(module_of "$1" "probed_dwarf$version")" \
			-D "arguments$version=$PROBED_ARGUMENTS" \
			-D "bitfields$version=$PROBED_BITFIELDS" >>module.probes
	done

	in_guest "$1" <<-'END'
		. /opt/shell/lib/probed.sh
		tracing=/sys/kernel/tracing
		for version in 4 5; do insmod /opt/modules/probed_dwarf$version.ko; done
		cat vmlinux.probes module.probes >$tracing/kprobe_events
		# The kernel's own idea of the arguments, which owes nothing to DWARF.
		echo 'p:probe/truth vfs_read file=$arg1:u64 buf=$arg2:u64 count=$arg3:u64 pos=$arg4:u64' \
			>>$tracing/kprobe_events
		for event in defined truth; do echo 'count == 4242' >$tracing/events/probe/$event/filter; done

		echo 1 >$tracing/events/probe/enable
		dd if=/dev/zero of=/dev/null bs=4242 count=1 status=none
		for version in 4 5; do call_probed probed_dwarf$version; done
		echo 0 >$tracing/events/probe/enable
		cat $tracing/trace >trace

		export -f call_probed
		perf record -q --no-buildid -e probe:arguments5,probe:bitfields5 -- bash -c 'call_probed probed_dwarf5'
	END

	grep ' defined: ' trace >defined
	has trace ' truth: .* count=4242 '
	shows defined "$(sed -n 's/.* truth: ([^)]*) //p' trace)"
	for version in 4 5; do
		grep -E " (arguments|bitfields)$version: " trace >hits
		shows hits "$PROBED_ARGUMENT_VALUES"
		shows hits "$PROBED_BITFIELD_VALUES"
	done

	"$perf" script -f -F trace:trace >printed
	shows printed "$PROBED_ARGUMENT_VALUES"
	shows printed "$PROBED_BITFIELD_VALUES"
}

module_of() { echo "$cache/series/tests-$1$([ "${DEBUG:-}" != 1 ] || echo -debug)/built_modules/$2.ko"; }

case_s390() { define_here_and_fire_there s390; }
case_arm64() { define_here_and_fire_there arm64; }

run_cases
