#!/bin/bash
# perf record --sleeping-stacks shows why a service is hung
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

# setup [as_nobody CAPABILITY]: leaves the hung service's pid in $hung.
setup() {
	need_root
	need_kernel_option PERF_EVENTS_SLEEPING_STACKS
	"$@" sh -c 'echo $$ >pid; exec perf test -w hang' &
	asleep='\((debit|audit|reader)\) S'
	until [ "$(cat "/proc/$(cat pid)"/task/*/stat | grep -Ec "$asleep")" = 3 ]; do
		sleep 0.2
	done 2>/dev/null
	hung=$(cat pid)
	at_end "kill $hung"
	sleep 0.3
}

record() { perf record -q -e cpu-clock -F 99 "$@"; }

# Leaves a line for each sleeping sample: its comm, and then its frames.
chains() {
	${READER:-perf} script -f -F comm,event,ip,sym "$@" | grep -v cpu-clock |
		awk -v RS= '{ for (i = 4; i <= NF; i += 2) $1 = $1 " " $i; print $1 }' >chains
}

case_dwarf_names_the_functions_that_wait_for_each_other() {
	setup
	record -p "$hung" --sleeping-stacks --call-graph dwarf true
	perf report --stdio --no-children --no-inline -g folded,0,callee --sort comm >report
	has report "of event 'sleeping'"
	has report 'futex_wait.*mutex_lock.*;hang_debit'
	has report 'futex_wait.*mutex_lock.*;hang_audit'
	has report 'pipe_read.*;hang_read_byte;hang_next_request;hang_serve'
}

case_frame_pointers_give_the_readers_callers_to_any_perf() {
	setup
	[[ $(uname -m) == @(x86_64|s390x|aarch64) ]] ||
		skip "this architecture gives only the user IP"
	record -p "$hung" --sleeping-stacks true
	chains
	equal "$(wc -l <chains)" 4
	has chains '^reader .*pipe_read .* hang_next_request hang_serve'

	need_stock_perf
	mv chains ours
	READER=perf-stock chains
	cmp ours chains
	# With no other software event, and perf script's own choice of fields.
	perf record -q -e syscalls:sys_enter_reboot -p "$hung" --sleeping-stacks true
	perf-stock script >script
	has script hang_serve
}

case_every_kind_of_target_has_its_own_scope() {
	setup
	record -a --sleeping-stacks true
	chains
	has chains ^debit
	has chains "^$(cat /proc/1/comm) "
	lacks chains ^kthreadd
	# Repeated, because kthreadd is awake now and then.
	record -a --sleeping-idle --sleeping-stacks=100 -o - sleep 0.5 >pipe
	chains -i pipe
	has chains ^kthreadd

	reader=$(grep -l reader "/proc/$hung"/task/*/comm | cut -d/ -f5)
	for options in '' --per-thread -z --threads; do
		rm -rf perf.data
		record -t "$reader" $options --sleeping-stacks true
		chains
		equal "$(cut -d' ' -f1 chains)" reader
	done

	record --sleeping-stacks=50 -- sh -c 'sleep 1; true'
	chains
	equal "$(cut -d' ' -f1 chains | grep -v '^perf' | sort -u | xargs)" 'sh sleep'

	mkdir /sys/fs/cgroup/hung || skip "needs the perf_event controller at /sys/fs/cgroup"
	at_end "echo $hung >/sys/fs/cgroup/cgroup.procs; rmdir /sys/fs/cgroup/hung"
	echo "$hung" >/sys/fs/cgroup/hung/cgroup.procs
	record -a -G hung --sleeping-stacks true
	chains
	equal "$(wc -l <chains)" 4
}

case_repeated_samples_weigh_the_time_between_them_and_are_not_cpu_time() {
	setup
	record -p "$hung" --sleeping-stacks=20 --overhead sleep 1
	perf script -G -F comm,time,period,event | awk '$1 == "reader"' | tr -d : >samples
	lacks samples cpu-clock
	holds "$(wc -l <samples) > 1"
	# The first stands for an interval before it. A snapshot's own length is the margin.
	awk 'NR == 1 { first = $2 } NR > 1 { sum += $3 } $3 % 20000000 { odd = 1 }
		END { gap = ($2 - first) - sum / 1e9; exit odd || gap * gap > 0.25 * 0.25 }' samples
	perf report --show-profiling-cost -t, >costs 2>/dev/null
	has costs "^tool,,sleeping stacks,$(wc -l <samples),[1-9]"
}

case_state_is_a_sort_key_and_a_field() {
	setup
	sleep 999 &
	at_end "kill -9 $!"
	until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.1; done
	kill -STOP $!
	until grep -q '(sleep) T' /proc/$!/stat; do sleep 0.1; done
	record -p "$hung,$!" --sleeping-stacks true
	perf report --stdio --no-children -g none --sort comm,sleep_state >report
	has report ' sleep +T'
	has report ' reader +S'
	perf script -G -F comm,sleep_state >script
	has script ' sleep +T'
}

case_user_gets_user_frames_and_hears_of_what_is_missing() {
	setup as_nobody none
	set_sysctl yama/ptrace_scope 0
	as_nobody none perf record -e cpu-clock:u -p "$hung" --sleeping-stacks true 2>warnings
	has warnings 'lack kernel frames'
	lacks warnings skipped
	chains
	has chains '^reader '
	lacks chains pipe_read

	set_sysctl yama/ptrace_scope 1
	as_nobody none perf record -e cpu-clock:u -p "$hung" --sleeping-stacks true 2>warnings
	has warnings 'skipped 4 tasks'
}

case_user_can_record_callchains_at_the_default_paranoia() {
	setup as_nobody none
	set_sysctl perf_event_paranoid 2
	set_sysctl yama/ptrace_scope 0
	as_nobody none perf record -o perf.data -g -p "$hung" true
	as_nobody none perf record -o perf.data -p "$hung" --sleeping-stacks --call-graph dwarf true
	chains --no-inline
	has chains '^debit .*hang_debit'
}

case_files_of_the_stacks_are_hits_for_perf_archive() {
	setup
	for mode in fp dwarf; do
		record -p "$hung" --sleeping-stacks --call-graph $mode true
		perf buildid-list --with-hits >hits
		has hits '^[0-9a-f]+ .*/perf$'
		has hits '^[0-9a-f]+ .*/libc.so'
	done
}

case_ticks_are_spread_over_the_interval() {
	setup
	record -p "$hung" --sleeping-stacks=100ms sleep 4
	perf script -G -F comm,time | awk '$1 == "reader" { print int($2 * 50) % 5 }' |
		sort | uniq -c >fifths
	equal "$(awk '$1 >= 3' fifths | wc -l)" 5
}

case_bad_interval_is_refused() {
	refuses "'0' is not a number of milliseconds" perf record --sleeping-stacks=0 true
	refuses "'soon' is not a number of milliseconds" perf record --sleeping-stacks=soon true
}

run_cases
