#!/bin/bash
# A JIT's samples get the names that its map had at their time
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/spinners.sh
. "$(dirname "$0")/lib/spinners.sh"

# Starts a JIT whose map lists jit_one, and sets $map, and $code to the address of that.
start_jit() {
	need_spinners
	start ./a jit 600000 jit_one
	map=/tmp/perf-$pid.map
	at_end "rm -f $map"
	read -r code _ <"$map"
}

# in_order [OPTION...]: the names of the JIT's samples, without those that repeat. A gap between
# two different names is the change from one to the other, if it is short.
in_order() {
	perf script -F ip,sym "$@" | awk '{ print $2 }' | uniq -c | awk '
		{ n[NR] = $1; name[NR] = $2 }
		END { for (i = 1; i <= NR; i++) if (name[i] != "[unknown]" || n[i] > 125 ||
			i == 1 || i == NR || name[i - 1] == name[i + 1]) print name[i] }' | xargs
}

case_last_line_for_an_address_wins() {
	start_jit
	for ((i = -50; i < 50; i++)); do
		printf '%x 100 jit_dead\n' $((0x$code + i * 0x100 - 8))
	done >"$map"
	echo "$code 40 jit_two" >>"$map"
	for options in '' -N -B; do
		record $options -p $pid sleep 0.6
		named a jit_two
	done
}

is_open() {
	for link in /proc/[0-9]*/fd/*; do readlink "$link" || true; done >links
	grep -qx "$1" links
}

# systemd does this to a service with PrivateTmp=.
case_map_that_is_removed_at_the_exit_has_its_names() {
	need_spinners
	need_root
	need_kernel_option INOTIFY_USER
	start unshare -m sh -c 'mount -t tmpfs none /tmp; exec ./a jit 600000 jit_one'
	map=/proc/$pid/root/tmp/perf-$pid.map
	mv "$map" listed
	perf record -q -e cpu-clock:u -p $pid &
	recorder=$!
	at_end "kill -9 $recorder 2>/dev/null"
	wait_for is_open /tmp
	kill -STOP $recorder
	cp listed "$map"
	wait_for is_open "/tmp/perf-$pid.map"
	rm "$map"
	kill -9 $pid
	kill -CONT $recorder
	wait $recorder
	named a jit_one
}

case_map_reads_as_people_save_it() {
	start_jit
	for format in '%s 40 jit_two\r\n' '%s 40 jit_two' '\xef\xbb\xbf%s 40 jit_two\n' \
		'\n0x%s 0x40 jit_two\n\n'; do
		# shellcheck disable=SC2059
		printf "$format" "$code" >"$map"
		record -p $pid sleep 0.6
		equal "$(in_order)" jit_two
	done
}

case_address_that_is_reused_during_the_recording_has_both_names() {
	start_jit
	for write in '>>' '>'; do
		for output in perf.data -; do
			echo "$code 40 jit_one" >"$map"
			perf record -q -e cpu-clock:u -F 250 -p $pid -o $output -- \
				sh -c "sleep 2; echo $code 40 jit_two $write$map; sleep 1" >piped
			[ ! -s piped ] || mv piped perf.data
			equal "$(in_order)" 'jit_one jit_two'
			perf report --stdio -s sym >report
			has report jit_one
			has report jit_two
		done
	done
}

# The name of a sample must be that of a line which was, or may have been, the last at its time.
case_address_that_is_reused_faster_than_perf_looks_gets_no_wrong_name() {
	# While a hypervisor stops the CPU that keeps the time, files get times that are long past.
	local online=/sys/devices/system/cpu/cpu1/online
	if [[ -n ${DISPOSABLE_KERNEL:-} && -e $online ]]; then
		echo 0 >$online
		at_end "echo 1 >$online"
	fi

	start_jit
	for write in '>>' '>'; do
		echo "$code 40 jit_0" >"$map"
		echo 0 0 0 >written
		perf record -q -k realtime -e cpu-clock:u -F 250 -p $pid -- bash -c "sleep 1
			for i in {1..40}; do
				before=\$EPOCHREALTIME
				echo $code 40 jit_\$i $write$map
				echo \$i \$before \$EPOCHREALTIME >>written
				sleep 0.02
			done; sleep 1"
		perf script -F time,ip,sym >samples
		awk 'NR == FNR { from[$1] = $2; until[$1 - 1] = $3; next } sub(/jit_/, "", $3) &&
			($1 + 0 < from[$3] || ($3 in until && $1 + 0 > until[$3]))' \
			written samples >wrong
		lacks wrong .
		has samples ' jit_0$'
		has samples ' jit_40$'
	done
}

case_finished_file_keeps_its_answer() {
	start_jit
	record -p $pid --switch-output=signal -- sh -c "sleep 1; kill -USR2 \$PPID
		until ls perf.data.2* 2>/dev/null; do sleep 0.1; done
		echo $code 40 jit_two >$map; sleep 1"
	set -- perf.data.2*
	equal "$(in_order -i "$1")" jit_one
	equal "$(in_order -i "$2" | sed 's/.* //')" jit_two
}

case_map_that_is_written_afterwards_fills_the_gaps() {
	start_jit
	for before in '' '1000 10 jit_other'; do
		echo "$before" >"$map"
		record -p $pid sleep 0.6
		named a '[unknown]'
		echo "$code 40 jit_two" >"$map"
		named a jit_two
	done
}

case_map_of_another_process_with_the_pid_is_not_used() {
	start_jit
	record -a -- sh -c "sleep 0.6; kill $pid; sleep 0.5"
	echo "$code 40 jit_two" >"$map"
	named a jit_one

	start_jit
	touch -t 202001010000 "$map"
	record -p $pid sleep 0.6
	named a '[unknown]'
}

case_map_is_saved_once_however_often_it_is_recorded_or_grows() {
	start_jit
	for round in 1 2 3; do
		record -o $round.data -p $pid sleep 0.4
		record -p $pid sleep 0.4
		echo "$code 40 jit_$round" >>"$map"
	done
	equal "$(find .debug -type f -path '*/perf-*.map/*' | wc -l)" 1
	rm "$map"
	named a jit_one -i 1.data
	named a jit_2 -i 3.data
}

run_cases
