#!/bin/bash
# HZ and the relocation offset, from perf record to perf report
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

setup() {
	need_root
	need_kernel_option PERF_EVENTS_INJECT
	hz=$(kernel_config | sed -n 's/^CONFIG_HZ=//p')
}

has_facts() {
	perf report --header-only -i "$1" >header
	equal "$(grep -c "^# kernel HZ : $hz\$" header)" 1
	equal "$(grep -Ec '^# kernel relocation offset : 0x[0-9a-f]+$' header)" 1
}

case_every_kind_of_output_has_the_facts() {
	setup
	for options in '' -z --threads --overwrite --per-thread '-a --tail-synthesize'; do
		rm -rf perf.data
		# shellcheck disable=SC2086
		perf record -q -e cpu-clock $options true
		has_facts perf.data
	done
	perf record -q -e cpu-clock -o - true >pipe
	has_facts pipe
	has_facts - <pipe
}

case_every_switched_file_has_the_facts() {
	setup
	perf record -q -e cpu-clock --switch-output=signal \
		-- sh -c 'sleep 0.2; kill -USR2 $PPID; sleep 0.5'
	set -- perf.data.2*
	equal $# 2
	for file; do has_facts "$file"; done
}

# words FILE BYTE: each 64-bit word after the two before it, from that byte on.
words() {
	od -An -v -tx8 -j"$2" "$1" |
		awk '{ for (i = 1; i <= NF; i++) { print old, last, $i; old = last; last = $i } }'
}

# A real offset is a round number, which the place or size of a mapping can equal by chance.
# This one is not, and it reads the same in either byte order.
MARK=5aa5c33c3cc3a55a

# mark_offset FILE OFFSET: puts $MARK in its place. In a pipe, a record can start at any byte.
mark_offset() {
	local byte word record
	# The record's size and id come before it.
	record="(^0018.* 0000000000000002|0018 0000000200000000) $(printf %016x "$2")\$"
	for byte in {0..7}; do
		for word in $(words "$1" "$byte" | awk "/$record/ { print NR - 1 }"); do
			printf '\x5a\xa5\xc3\x3c\x3c\xc3\xa5\x5a' |
				dd of="$1" bs=1 seek=$((byte + 8 * word)) conv=notrunc status=none
		done
	done
	perf report --header-only -i "$1" >header
	equal "$(sed -n 's/^# kernel relocation offset : //p' header)" 0x$MARK
}

case_aslr_takes_the_offset_out_and_leaves_hz() {
	setup
	perf inject -h 2>help || true
	grep -q -- --aslr help || skip "needs perf inject --aslr"
	perf record -q -e cpu-clock -F 1000 -o file -- sh -c "$READ_ZEROES"
	perf record -q -e cpu-clock -F 1000 -o - -- sh -c "$READ_ZEROES" >pipe
	perf record -q -e cpu-clock -F 1000 -z -o packed -- sh -c "$READ_ZEROES"
	perf report --header-only -i file >header
	offset=$(sed -n 's/^# kernel relocation offset : //p' header)
	start=$(sed -n 's/ . _stext$//p; s/ . _text$//p' /proc/kallsyms | sed -n 1p)

	for form in file pipe packed; do
		mark_offset $form "$offset"
		perf inject --aslr -i $form -o hidden.file
		perf inject --aslr -i $form -o - >hidden.pipe
		for hidden in hidden.file hidden.pipe; do
			perf report --header-only -i $hidden >header
			has header "^# kernel HZ : $hz\$"
			lacks header 'relocation offset'
			perf report --stats -i $hidden >stats
			has stats 'SAMPLE events'
			lacks stats 'COMPRESSED2? events'
			for byte in {0..7}; do words $hidden "$byte"; done >after
			lacks after "$MARK|$start"
		done
	done
}

case_dump_and_stats_show_the_records() {
	setup
	perf record -q -e cpu-clock true
	perf report --stats >stats
	has stats 'INJECT events: +2 '
	perf report -D >dump
	has dump "PERF_RECORD_INJECT: kernel HZ : $hz"
	has dump 'PERF_RECORD_INJECT: kernel relocation offset : 0x'
}

case_older_perf_reads_the_same_before_and_after_inject() {
	setup
	need_stock_perf
	$ON_ONE_CPU perf record -q --call-graph fp -e cpu-clock -o file -- sh -c "$READ_ZEROES"
	$ON_ONE_CPU perf record -q --call-graph fp -e cpu-clock -o - -- sh -c "$READ_ZEROES" >pipe
	perf inject -b -i file -o file.injected
	perf inject -i file -o - >file.piped
	perf inject -b -i pipe -o - >pipe.injected
	perf-stock inject -i file -o file.stock-injected
	for data in file* pipe*; do
		has_facts "$data"
		perf script -i "$data" >ours
		perf-stock script -i "$data" >theirs 2>complaints
		has ours vfs_read
		cmp ours theirs
		lacks complaints .
	done
}

case_timer_timeouts_are_shown_as_time() {
	setup
	perf record -q -a -e timer:timer_start -- sh -c 'cat /proc/sys/vm/stat_refresh; sleep 2.2'
	perf script >script
	has script timeout=
	sed -E 's/.*\[timeout=(-?[0-9]+)\].* \((-?[0-9.]+) ms\)$/\1 \2/' script >pairs
	awk -v hz="$hz" 'NF != 2 || ($1 * 1000 / hz - $2) * ($1 * 1000 / hz - $2) > 1e-5' pairs \
		>wrong
	lacks wrong .
	need_stock_perf
	perf-stock script >theirs
	sed -E 's/ \([-0-9.]+ ms\)$//' script | cmp - theirs
}

names_kernel_from_vmlinux() {
	lacks warnings 'WARNING|refused|Couldn'
	perf script -f -k "$VMLINUX" -F ip,sym >script
	has script ' vfs_read$'
	perf report -f -k "$VMLINUX" --stdio --no-children -g none --sort sym >report 2>&1
	has report '\[k\] [a-z]'
	lacks report 'restricted|\[k\] 0x'
}

# With --no-replay, the offset is all that places the kernel.
case_cap_perfmon_is_enough_to_name_the_kernel() {
	setup
	need_vmlinux
	set_sysctl perf_event_paranoid 2
	as_nobody perfmon perf record --no-replay --call-graph fp -e cpu-clock -- \
		sh -c "$READ_ZEROES" 2>warnings
	names_kernel_from_vmlinux
}

case_report_asks_for_vmlinux_if_kallsyms_is_hidden() {
	setup
	set_sysctl perf_event_paranoid 2
	as_nobody perfmon perf record -q -e cpu-clock -- sh -c "$READ_ZEROES"
	as_nobody perfmon perf report --stdio >report 2>warnings
	has warnings 'kallsyms is hidden'
	has warnings 'vmlinux with -k'
	perf --buildid-dir roots report -f --stdio >report 2>warnings
	lacks warnings hidden
}

case_hidden_kallsyms_does_not_spoil_the_cache() {
	setup
	set_sysctl perf_event_paranoid 2
	as_nobody perfmon perf record -q -o blind.data -e cpu-clock -- sh -c "$READ_ZEROES"
	perf record -q -e cpu-clock -- sh -c "$READ_ZEROES"
	cat .debug/*kernel.kallsyms*/*/kallsyms >saved
	has saved '^0*[1-9a-f][0-9a-f]* T vfs_read$'
}

case_masked_kallsyms_does_not_hide_the_names() {
	setup
	need_vmlinux
	mask /proc/kallsyms
	perf record --no-replay --call-graph fp -e cpu-clock -- sh -c "$READ_ZEROES" 2>warnings
	names_kernel_from_vmlinux
}

case_refusal_names_the_setting() {
	setup
	set_sysctl kptr_restrict 2
	perf record -e cpu-clock true 2>warnings
	has warnings 'refused by kernel.kptr_restrict = 2'
	perf report --header-only >header
	has header 'kernel HZ'
	lacks header 'relocation offset'

	perf record -e cpu-clock:u true 2>warnings
	lacks warnings refused

	set_sysctl kptr_restrict 1
	set_sysctl perf_event_paranoid 1
	as_nobody none perf record -e cpu-clock -o user.data true 2>warnings
	has warnings 'refused by kernel.kptr_restrict = 1, without CAP_PERFMON'
}

case_damaged_envelope_is_an_error() {
	setup
	perf record -q -e cpu-clock true
	offset=$(perf report --header-only | sed -n 's/^# data offset *: //p')
	# The size of the first envelope's content.
	printf '\377\377' | dd of=perf.data bs=1 seek=$((offset + 30)) conv=notrunc status=none
	refuses "$(printf %#x "$offset").*(failed to process|processing failed)" perf script
}

# Lockdown cannot be undone: the name makes this case the last.
case_zz_lockdown_refuses_root() {
	setup
	need_disposable_kernel
	need_kernel_option SECURITY_LOCKDOWN_LSM
	echo confidentiality >/sys/kernel/security/lockdown
	mask /proc/kallsyms
	perf record -e cpu-clock true 2>warnings
	has warnings 'refused by kernel lockdown'
	perf report --header-only >header
	has header 'kernel HZ'
	lacks header 'relocation offset'
}

run_cases
