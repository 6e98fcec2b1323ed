#!/bin/bash
# perf record and perf top hold the budget of --max-overhead
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/overhead.sh
. "$(dirname "$0")/lib/overhead.sh"

setup() {
	need_root
	need_kernel_option PERF_EVENTS_BUDGET
}

case_budget_lowers_the_rate_and_says_so() {
	setup
	# A slow kernel would pause the tracepoint before it lowers the rate, but for a second user.
	perf stat -e syscalls:sys_enter_lseek -o /dev/null -- \
		perf record --max-overhead=2% -e syscalls:sys_exit_lseek "${seeks[@]}" 20000 2>said
	has said 'breaks paired tracepoints'
	has said 'rate lowered [0-9.]+ times \]$'
	costs
	has costs '^# budget : 2%, for which the rate was lowered'
	has costs '^# skipped tracepoint hit : [1-9]'
	holds "$(sum kernel sample 4) < $(sum kernel tracepoint 4) / 2"

	for budget in 1 1% 0.5% .5 100; do
		perf record --max-overhead=$budget -e cpu-clock -c 1000000 true 2>said
		lacks said paired
	done
	perf evlist -v >attr
	has attr PERIOD
}

case_budget_that_cannot_be_held_says_so_while_recording() {
	setup
	perf record --max-overhead=0.001% -e cpu-clock -- sh -c '
		until grep -q "cannot be held" said; do /bin/true; done' 2>said
	has said 'The budget of 0.001% cannot be held'
	has said '^The largest part is'
	lacks said 'try.* -F'
}

case_pmu_with_a_fixed_rate_is_refused_with_the_cause() {
	setup
	need_module fixed_rate
	insmod "$PERF_TEST_MODULES/fixed_rate.ko"
	at_end 'rmmod fixed_rate'
	perf record -q -a -e fixed_rate/config=0/ true
	refuses 'cannot hold fixed_rate.*rate that the kernel cannot lower' \
		perf record --max-overhead=1% -a -e fixed_rate/config=0/ true
}

# budgeted_event [OPTION...]: the event and the precision of a recording with a budget.
budgeted_event() {
	perf record -N --max-overhead=1% "$@" true 2>said || fail "$(cat said)"
	perf evlist -v | grep -v '^dummy' >attr
}

case_default_event_is_one_that_can_keep_the_budget() {
	setup
	need_module mock_cycles
	[ ! -e /sys/bus/event_source/devices/cpu ] || skip "this machine's own PMU takes the cycles"
	at_end 'rmmod mock_cycles'

	insmod "$PERF_TEST_MODULES/mock_cycles.ko" plain=1
	perf record -q -N true
	perf evlist -v | grep 'cycles.*precise_ip: 3'
	budgeted_event
	has attr cycles
	lacks attr precise_ip
	refuses 'cannot hold cycles' perf record --max-overhead=1% -e cycles:pp true
	rmmod mock_cycles

	insmod "$PERF_TEST_MODULES/mock_cycles.ko"
	budgeted_event -a
	has attr '^cpu-clock'
	has said '^Sampling cpu-clock'
	top_until 'PerfTop.*cpu-clock' --max-overhead=1%
}

case_bad_budgets_are_refused_with_the_cause() {
	setup
	refuses 'leaves no room' perf record --max-overhead=0 true
	refuses 'more than 100%' perf record --max-overhead=100.5% true
	for text in lots -1 1%% nan 1e1 % ''; do
		refuses 'not a percentage' perf record --max-overhead="$text" true
	done
	refuses 'cannot go with --no-period' perf record --max-overhead=1 --no-period true
}

case_setting_stands_in_for_the_option() {
	setup
	perf config record.max-overhead=3%
	perf record -q -e cpu-clock true
	costs
	has costs '^# budget : 3%'
	perf record -q --no-max-overhead -e cpu-clock true
	costs
	lacks costs '^# budget'
	perf config record.max-overhead=lots
	refuses 'not a percentage' perf record true
}

case_top_takes_a_budget() {
	setup
	top_until 'PerfTop.* cost: [0-9.]+%, over budget' --max-overhead=0.0001%
}

run_cases
