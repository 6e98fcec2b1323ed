#!/bin/bash
# What a profile costs: record --overhead and report --show-profiling-cost
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/overhead.sh
. "$(dirname "$0")/lib/overhead.sh"

setup() {
	need_root
	need_kernel_option PERF_EVENTS_OVERHEAD
}

case_every_kind_of_output_has_exact_counts_and_suits_an_older_perf() {
	setup
	need_stock_perf
	for output in '-o file' '-z -o file' '--threads -o folder' '-o -'; do
		# shellcheck disable=SC2086
		perf record --overhead --call-graph fp $output "${seeks[@]}" 100 >./-.data 2>said
		tail -n 1 said >last
		has last '^\[ perf record: Overhead [0-9.]+ ms, [0-9.]+% of the profiled CPU time'
		input=${output##* }
		input=${input/-/./-.data}
		samples=$(perf-stock script -G -F event -i "$input" | wc -l)
		holds "$samples >= 200"
		costs -i "$input"
		for part in sample callchain tracepoint; do equal "$(sum kernel $part 4)" \
			"$samples"; done
	done
}

case_parts_events_and_cpus_add_up() {
	setup
	perf record -q --overhead -a -e cpu-clock/freq=200/ "${seeks[@]}" 100
	costs
	for scope in kernel event cpu; do equal "$(sum $scope total 5)" \
		"$(stated 'kernel cost')"; done
	parts=$(grep -v ,total, costs | awk -F, '/^kernel/ { n += $5 } END { printf "%.0f", n }')
	equal "$parts" "$(stated 'kernel cost')"
	equal "$(sum tool CPU 5)" "$(stated 'tool cost')"
	holds "$(sum tool start-up 5) > 0 && $(sum tool start-up 5) < $(stated 'tool cost')"
	holds "$(sum tool write 4) > 0 && $(sum kernel side-band 4) > 0"
	holds "$(sum kernel 'interrupt entry (estimated)' 4) > 0"

	perf report --show-profiling-cost >table 2>/dev/null
	for line in '^# kernel cost : [0-9]+ ns$' '^# tool cost : [0-9]+ ns$' multiplexing \
		'context switch' \
		'^  cpu 0 ' '^  syscalls:sys_enter_lseek '; do
		has table "$line"
	done
	perf data convert --to-json json 2>/dev/null
	has json "\"profiling-cost\": .*\"kernel-ns\": $(stated 'kernel cost'),"
}

case_records_are_counted_dumped_scripted_and_injected() {
	setup
	perf record -q --overhead "${seeks[@]}" 10
	perf report --stats >stats
	has stats ' OVERHEAD events'
	has stats ' USER_OVERHEAD events'
	perf report -D >dump 2>/dev/null
	has dump 'PERF_RECORD_OVERHEAD: .* type tracepoint'
	perf script --show-overhead-events >script
	has script \
		'^PERF_RECORD_OVERHEAD: .* type sample, cpu [0-9]+, event syscalls:sys_enter_lseek'
	has script '^PERF_RECORD_USER_OVERHEAD: .* type start-up'
	perf script >script
	lacks script OVERHEAD

	costs
	mv costs before
	perf inject -i perf.data -o injected
	costs -i injected
	cmp before costs
}

case_interval_gives_a_series_that_adds_up() {
	setup
	perf record -q --overhead-interval=50 -e cpu-clock -F 200 -- perf test -w noploop 1
	costs
	holds "$(grep -c '^time,' costs) >= 3"
	holds "$(sum time total 5) <= $(stated 'kernel cost') && $(sum time total 5) > 0"
	perf report --show-profiling-cost >table 2>/dev/null
	has table ' s +[0-9.]+% \|\*{40}$'
}

case_each_switched_file_has_its_own_costs() {
	setup
	perf record -q --overhead --switch-output=signal \
		-e syscalls:sys_enter_lseek --filter 'offset == 4242' -- sh -c '
			perf test -w known seeks 30; kill -USR2 $PPID; sleep 1
			perf test -w known seeks 50'
	for file in perf.data.2*; do
		costs -i "$file"
		sum kernel sample 4
	done >counts
	equal "$(xargs <counts)" '30 50'
}

case_dear_profile_is_warned_of_with_a_remedy() {
	setup
	perf record --overhead --call-graph fp "${seeks[@]}" 20000 2>said
	# Which part that is depends on how busy the machine is.
	part=$(sed -n 's/.*The largest part is \(.*\), at .*/\1/p' said)
	costs
	largest=$(($(sum kernel "$part" 5) + $(sum tool "$part" 5)))
	[ "$part" != "perf's other work" ] || largest=$(sum tool CPU 5)
	for other in sample callchain tracepoint; do
		holds "$largest >= $(sum kernel $other 5)"
	done
	has said '^To cut it, try .* -+[a-zA-Z]'
	perf report --stdio -g none --max-stack 1 2>said >/dev/null
	has said 'Profiling cost [0-9.]+%'
}

# switches_charged OPTION...: for a task that takes 200 naps.
switches_charged() {
	local napper
	sh -c 'kill -STOP $$; exec perf test -w known naps 200' &
	napper=$!
	wait_for grep -q '^State:.T' /proc/$napper/status
	# When the target is gone, perf ends the command and then itself with SIGTERM.
	perf record -q --overhead -e cpu-clock -p $napper "$@" -o - \
		-- sh -c "kill -CONT $napper; exec sleep 600" >perf.data 2>said || [ $? = 143 ]
	costs
	sum kernel 'context switch' 4
}

case_event_that_perf_opens_for_itself_is_charged_too() {
	setup
	alone=$(switches_charged --no-bpf-event)
	holds "$alone >= 400"
	holds "$(switches_charged --switch-output-event syscalls:sys_enter_sync) > 1.5 * $alone"
}

case_bad_requests_are_refused_with_the_cause() {
	setup
	refuses 'not a number of milliseconds' perf record --overhead-interval=0 true
	perf record -q -e cpu-clock true
	refuses 'record with --overhead' perf report --show-profiling-cost
}

case_stat_shows_what_counters_cost() {
	setup
	perf stat --overhead -x, -e task-clock "${seeks[@]}" 100 2>costs
	equal "$(sum kernel tracepoint 4)" "$(grep -m 1 sys_enter_lseek costs | cut -d, -f1)"
	perf stat --overhead -e task-clock -- perf test -w known naps 5 2>table
	has table 'context switch +[1-9]'
	perf stat --overhead -j -e task-clock true 2>json
	has json '^\{"profiling-cost": \{.*\]\}\}$'
}

case_name_that_holds_the_separator_is_quoted() {
	setup
	perf record -q --overhead -e 'cpu-clock/period=1000000,max-stack=3/' \
		-- perf test -w noploop 1
	costs
	has costs '^event,"cpu-clock/period=1000000,max-stack=3/",total,'
}

case_warning_and_summary_agree_and_advise_on_what_was_given() {
	setup
	perf record --overhead -z22 -m 4 --call-graph dwarf -e cpu-clock -c 20000000 -- \
		perf test -w noploop 2 2>said
	has said 'largest part is compression'
	has said 'try a lower level for -z.*dwarf,SIZE, a larger -c or --max-overhead'
	total=$(sed -n 's/.*Overhead .* ms, \([0-9.]*%\) of.*/\1/p' said)
	later=$(sed -n 's/.*After start-up.* ms, \([0-9.]*%\).*/\1/p' said)
	has said "^Profiling cost $total of"
	has said "start-up, that is ([0-9.]+% \\()?$later"
	perf report --stdio -g none --max-stack 1 2>said >/dev/null
	has said "^Profiling cost $total of"
}

case_warning_and_summary_agree_on_a_target_that_hardly_ran() {
	setup
	perf record --max-overhead=0.001 -e cpu-clock sleep 6 2>said
	later=$(sed -n 's/.*target ran for only.* ms, \([0-9.]*% of one CPU\).*/\1/p' said)
	has said "start-up, that is [0-9.]+% \\($later\\)"
}

case_idle_target_gets_a_share_of_one_cpu() {
	setup
	sleep 600 &
	at_end "kill $!"
	wait_for grep -q '(sleep) S' /proc/$!/stat
	perf record --overhead -e cpu-clock -p $! sleep 1 2>said
	has said 'target ran for only 0.000 ms'
	has said 'Overhead [0-9.]+ ms, [0-9.]*[1-9][0-9.]*% of one CPU'
}

case_cost_without_an_estimate_is_named_as_left_out() {
	setup
	perf record -q --overhead -e page-faults -- perf test -w known faults 100
	costs
	holds "$(sum kernel 'event entry (estimated)' 5) > 0"
	lacks costs 'left out.*event entry'

	# Making a uprobe to time takes CAP_SYS_ADMIN, although using one that is there does not.
	need_disposable_kernel
	need_kernel_option UPROBE_EVENTS
	need_selftest duty
	perf probe -q -x "$(command -v duty)" -a test:main=main
	at_end 'perf probe -q -d test:main'
	set_sysctl perf_event_paranoid -1
	setpriv --bounding-set -sys_admin,-perfmon \
		perf record --overhead -e test:main -- duty phases 1 2>said
	has said 'Left out of the overhead: event entry'
	perf report --show-profiling-cost >table 2>/dev/null
	has table '^# left out : event entry'
	has table 'event entry \(estimated\) +1 +not known'
}

case_slow_path_of_other_system_calls_is_named_as_left_out() {
	setup
	perf record -q --overhead -e cpu-clock true
	costs
	lacks costs 'left out.*system calls'
	perf record --overhead -e syscalls:sys_enter_getppid true 2>said
	has said 'Left out of the overhead: .*system calls that are not recorded'
	costs
	has costs '^# left out : .*system calls that are not recorded$'
}

case_throttling_is_told_with_its_share_and_the_setting() {
	setup
	# The rate can be set only while the kernel may lower it too.
	set_sysctl perf_cpu_time_max_percent 99
	set_sysctl perf_event_max_sample_rate 100
	perf record -e cpu-clock -c 200000 -- perf test -w noploop 2 2>said
	has said 'throttled cpu-clock for [5-9][0-9]\.[0-9]% of its time'
	has said 'perf_event_max_sample_rate was 100\. .* larger -c'
	perf report --stdio 2>reported >/dev/null
	equal "$(grep throttled reported)" "$(grep throttled said)"
	refuses 'record with --overhead' perf report --show-profiling-cost

	set_sysctl perf_event_max_sample_rate 100000
	perf record -e cpu-clock -c 100000000 -- perf test -w noploop 1 2>said
	lacks said throttled
}

case_setting_stands_in_for_the_option() {
	setup
	perf config record.overhead-interval=50ms
	perf record -q -e cpu-clock -- perf test -w noploop 1
	costs
	has costs '^time,'
}

# Each exec in the workload would pay for more variables, and no hook would see that.
case_workload_gets_the_users_variables_and_none_of_perfs() {
	unset PERF_BUILDID_DIR DEBUGINFOD_URLS
	export PREFIX=/opt/mine
	env | grep -Ev '^(_|PATH)=' | sort >given
	perf record -q -B -o perf.data -e cpu-clock env | grep -Ev '^(_|PATH)=' | sort >got
	diff given got
}

case_top_shows_its_cost() {
	setup
	top_until 'PerfTop.* cost: [0-9.]+%$'
	perf config top.overhead=false
	top_until 'PerfTop: +[1-9]'
	lacks screen cost:
}

run_cases
