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

# The waiters lose 3 parts to one holder for each part that they lose to the other. The 3,000
# looks of --for 30 scatter by 1.4 points, so this takes 15,000.
case_blame_is_shared_as_the_lock_is() {
	counted <<-'END'
		for us in 500 20000; do
			culprits two-holders $us &
			until rm ready 2>/dev/null; do sleep 0.1; done
			perf record -q --wall-clock=1 -p $! sleep 15
			kill $!
			perf waits -i perf.data --json >json-$us
			rm perf.data
		done
	END
	for us in 500 20000; do
		grep -m1 '"lost": true, .*"name": "worker"' json-$us |
			grep -Eo '"ns": [0-9]+, "cause": "thread", [^}]{0,40}"name": "(long|short)"' |
			awk '/long/ { long += $2 } { all += $2 } END { print 100 * long / all }' >part
		holds "$(cat part) > 72 && $(cat part) < 78"
	done
}

case_cheap_profile_draws_no_warning() {
	counted <<-'END'
		perf record --overhead -e cpu-clock -F 10 -- perf test -w noploop 2 2>said
		rm perf.data
	END
	has said Overhead
	lacks said 'Profiling cost'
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

# By frame pointers, half of this budget buys 50 deep samples a second, and an eighth would buy 12.
case_costs_that_no_rate_changes_leave_a_useful_rate() {
	counted <<-'END'
		perf record -a --call-graph fp -e cpu-clock -F 99 -z --switch-output=1s --max-overhead=0.1% \
			-o part duty depths 3500 2>said
		for file in part.2*; do perf script -i "$file" -G -F comm | wc -l; done >samples
		rm part.*
	END
	holds "$(wc -l <samples) >= 7 && $(head -n 7 samples | sort -n | sed -n 1p) >= 20"
	has said 'cannot be held'
	has said 'larger size for --switch-output'
}

# The true cost is how much more CPU time the work takes. Random addresses would change the work.
# That of forks scatters by 0.5% over 200 rounds, which is a tenth of the cost, so they get 2,000.
chores() {
	gcc -O1 -fno-omit-frame-pointer -static "$top/bench/chores.c" -o chores
	{
		echo 'echo 0 >/proc/sys/kernel/randomize_va_space; cp chores /tmp; cd /tmp'
		echo '. /opt/shell/lib/overhead.sh'
		cat
	} | counted
}

case_stated_cost_is_the_true_one() {
	chores <<-'END'
		while read -r event kind rounds; do
			echo "$event $kind $rounds $(./chores $kind $rounds)"
		done >alone <<-WORK
			cpu-clock spin 100
			cpu-clock ping-pong 10000
			cpu-clock fork 2000
			cpu-clock mmap 10000
			page-faults fault 20000
			syscalls:sys_enter_getppid call 20000
		WORK
		while read -r event kind rounds alone _; do
			record="perf record -q -B -o perf.data -m 32M --overhead -e $event -- ./chores $kind"
			$record 0 >/dev/null
			costs
			start=$(stated 'kernel cost')
			rm perf.data
			profiled=$($record $rounds)
			costs
			echo "$kind $(($(stated 'kernel cost') - start)) $((${profiled% *} - alone))"
			rm perf.data
		done <alone >/work/costs
	END
	cat costs
	equal "$(wc -l <costs)" 6
	while read -r _ stated true; do holds "$stated > 0.95 * $true && $stated < 1.05 * $true"; done <costs
}

# With one CPU, the time that passes for the work includes all that perf and the kernel do.
case_slowdown_and_stated_cost_stay_within_the_budget() {
	chores <<-'END'
		alone=$(./chores spin 5000)
		for recording in '1 -g' '5 --call-graph dwarf -z'; do
			profiled=$(perf record -q -B -o perf.data -e cpu-clock -F 20000 --max-overhead=$recording \
				./chores spin 5000)
			costs
			echo "${recording%% *} ${alone#* } ${profiled#* } $(stated 'kernel cost')"
			rm perf.data
		done >/work/spans
	END
	cat spans
	equal "$(wc -l <spans)" 2
	while read -r budget alone profiled kernel; do
		slowdown="100 * ($profiled / $alone - 1)"
		holds "$slowdown > 0.8 * $budget && $slowdown < 1.1 * $budget"
		holds "$kernel > 0 && 100 * $kernel / $profiled < $budget"
	done <spans
}

# What falls in the last pause is guessed, so the storm has to last for many pauses.
case_periods_of_a_paused_tracepoint_add_up_to_its_hits() {
	chores <<-'END'
		alone=$(./chores call 3000000)
		profiled=$(perf record -q -B -o perf.data -e raw_syscalls:sys_enter --max-overhead=5 \
			./chores call 30000000)
		echo "${alone#* } ${profiled#* } $(perf script -F period | awk '{ sum += $1 } END { print sum }')" >/work/storm
	END
	cat storm
	read -r alone profiled periods <storm
	holds "$profiled < 1.05 * 10 * $alone"
	holds "$periods > 0.98 * 3e7 && $periods < 1.02 * 3e7"
}

case_each_resting_thread_has_all_of_its_time() {
	counted <<-'END'
		. /opt/shell/lib/cases.sh
		duty pool 200 1 >/dev/null &
		sleep 0.3
		perf record -q -B --wall-clock -p $! sleep 2
		perf script -G -F comm,tid,period |
			awk '$1 == "resting" || $1 == "busy" { sum[$1 " " $2] += $3 } END {
				for (thread in sum) printf "%s %.0f\n", thread, sum[thread] }' >spans
		rm perf.data
	END
	equal "$(grep -c '^resting ' spans)" 200
	busy=$(awk '$1 == "busy" { print $3 }' spans)
	holds "($busy / 2e9 - 1) ^ 2 < 0.01 ^ 2"
	awk -v busy="$busy" '($3 / busy - 1) ^ 2 > 0.01 ^ 2' spans >unlike
	lacks unlike .
}

run_cases
