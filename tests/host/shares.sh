#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Shares and costs, in a guest whose clock counts instructions, so that the host adds no noise.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
export ICOUNT=1

counted() {
	[ "${DEBUG:-}" != 1 ] || skip "the debug kernel has other costs"
	in_guest x86_64
}

# share FILE ONE OTHER: of the periods under either function, in per cent.
share() {
	awk -v RS= "/$2/ { one += \$1 } /$3/ { other += \$1 } END { print 100 * one / (one + other) }" "$1"
}

# Each share rests on at least 800 samples, so 6 points are more than three standard deviations.
case_equal_phases_of_short_threads_have_equal_shares() {
	counted <<-'END'
		for life in '200 2000' '1500 300'; do
			perf record -q -N --wall-clock=1 --call-graph dwarf,1024 duty requests $life
			perf script --no-inline -F period,ip,sym >"stacks-${life% *}"
			perf script -G -F period,thread_state >"states-${life% *}"
		done
		rm perf.data*
	END
	for life in 200 1500; do
		for phase in wait work; do
			part=$(share stacks-$life first_$phase second_$phase)
			holds "$part > 44 && $part < 56"
		done
		lacks states-$life unseen
		# Seconds, of which both recordings have 0.8 or 0.9 at work.
		work=$(awk -v RS= '/(first|second)_work/ { sum += $1 } END { print sum / 1e9 }' stacks-$life)
		holds "$work / ($life == 200 ? 0.8 : 0.9) > 0.88 && $work / ($life == 200 ? 0.8 : 0.9) < 1.12"
	done
}

case_idle_time_earns_no_budget() {
	counted <<-'END'
		echo "alone $(duty calls 10 400)" >took
		for event in raw_syscalls:sys_enter cpu-clock/freq=20000/; do
			echo "$event $(perf record -q -B -o perf.data -a -g -e $event --max-overhead=2% \
				duty calls 10 400)" >>took
			perf script -G --comms duty -F comm | wc -l >>samples
		done
		rm perf.data*
	END
	read -r _ alone <took
	while read -r _ profiled; do holds "$profiled <= $alone * 1.023"; done <took
	holds "$(sort -n samples | sed -n 1p) > 100"
}

case_costs_that_no_rate_changes_leave_a_useful_rate() {
	counted <<-'END'
		perf record -a -g -e cpu-clock -F 99 -z --switch-output=1s --max-overhead=0.1% -o part \
			duty depths 3500 2>said
		for file in part.2*; do perf script -i "$file" -G -F comm | wc -l; done >samples
		rm part.*
	END
	holds "$(wc -l <samples) >= 7 && $(head -n 7 samples | sort -n | sed -n 1p) >= 20"
	has said 'cannot be held'
	has said 'larger size for --switch-output'
}

run_cases
