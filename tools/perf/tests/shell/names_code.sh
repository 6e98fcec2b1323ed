#!/bin/bash
# Code that is in no file gets its own name, or the report says why not
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/spinners.sh
. "$(dirname "$0")/lib/spinners.sh"

# before_and_during NAME HOW [ARGUMENT]: it gets that name, whenever the code was mapped.
before_and_during() {
	record ./a "$2" 500 "${@:3}"
	named a "$1"
	already "$@"
}

already() {
	start ./a "$2" 60000 "${@:3}"
	record -p $pid sleep 0.6
	kill $pid
	named a "$1"
}

case_jit_in_a_memfd() {
	need_spinners
	before_and_during jit_one jit-memfd jit_one
}

case_perf_map_goes_with_its_container() {
	need_spinners
	make_container
	record -- sh -c './contained a jit 600 jit_one; ./contained a jit-memfd 600 jit_two'
	tally app
	has tally '[0-9]{2} jit_one'
	has tally '[0-9]{2} jit_two'
}

case_perf_map_of_a_later_process_does_not_change_an_earlier_recording() {
	need_spinners
	start ./a jit 60000 jit_one
	record -o first.data -p $pid sleep 0.6
	second=$(sed s/jit_one/jit_two/ "/tmp/perf-$pid.map")
	echo "$second" >"/tmp/perf-$pid.map"
	record -p $pid sleep 0.6
	rm "/tmp/perf-$pid.map"
	named a jit_one -i first.data
	named a jit_two
}

case_what_stands_in_for_a_perf_map_is_not_copied_or_waited_for() {
	need_spinners
	echo 'not for the cache' >private
	start ./a unlisted 60000
	map=/tmp/perf-$pid.map
	at_end "umount $map 2>/dev/null; rm -f $map"
	for kind in link fifo mount; do
		rm -f "$map"
		case $kind in
		link)	ln -s "$PWD/private" "$map" ;;
		fifo)	mkfifo "$map" ;;
		mount)	touch "$map"
			mount --bind private "$map" ;;
		esac
		RECORDER='timeout -s KILL 300 perf' record -p $pid sleep 0.6
		READER='timeout -s KILL 300 perf' named a '[unknown]'
		mkdir -p .debug
		grep -rl 'not for the cache' .debug >copies || true
		lacks copies .
	done
}

case_text_moved_to_anonymous_memory() {
	need_spinners
	before_and_during hot_a moved
	already hot_a moved-library
	before_and_during jit_one jit-in-program jit_one
}

case_jit_does_not_get_the_names_of_a_library() {
	need_spinners
	before_and_during '[unknown]' over-library
	before_and_during '[unknown]' after-library
	says 'JIT code without a map'
}

case_mappings_come_back_after_an_overflow() {
	need_spinners
	for options in '' -a -z; do
		# shellcheck disable=SC2086
		record -m 1 $options -- taskset 1 sh -c 'kill -STOP $PPID; ./b plain 1000
			(sleep 0.5; kill -CONT $PPID) & exec ./a plain 2000' 2>/dev/null
		perf script --show-lost-events >lost 2>said
		has lost PERF_RECORD_LOST
		lacks said 'out of order'
		named a hot_a
		holds "$(awk '{ print $1; exit }' tally) > 50"
	done
}

case_replays_after_losses_are_few() {
	need_spinners
	start ./a idle 60000
	cat >overflows <<-'END'
		for round in 1 2 3 4 5 6 7 8 9 10; do
			kill -STOP $PPID
			for run in $(seq 20); do ./b plain 1; done
			kill -CONT $PPID
			sleep 0.1
		done
	END
	record -a -m 1 -- taskset 1 sh overflows 2>/dev/null
	perf script --show-task-events -F time >tasks 2>/dev/null
	awk -v task="COMM: a:$pid/" 'index($0, task) && $1 + 0 { print $1 + 0 }' tasks >replays
	has replays .
	awk 'NR > 1 && $1 - last < 0.5 { print } { last = $1 }' replays >hasty
	lacks hasty .
}

kernel_names() {
	perf script -G -F comm,ip,sym "${@:2}" | awk -v comm="$1" '$1 == comm { print $3 }' >names
}

case_bpf_program_keeps_its_name_whatever_is_loaded_later() {
	need_spinners
	need_kernel_option BPF_JIT
	start ./b bpf 60000 early
	kill -STOP $pid
	# The first samples make perf read kcore, before the program is announced.
	EVENT=cpu-clock record -- sh -c "
		$READ_ZEROES
		./a bpf 300 first
		sleep 0.3
		./a bpf 300 second
		$READ_ZEROES"
	kill -9 $pid
	sleep 0.5
	for name in newer1 newer2 newer3; do
		start ./b bpf 60000 $name
		kill -STOP $pid
	done
	kernel_names a
	has names '^bpf_prog_.*_first$'
	has names '^bpf_prog_.*_second$'
	lacks names '^bpf_prog_.*_(newer.|early)$'
	kernel_names dd
	lacks names 'bpf_prog'
}

case_bpf_program_from_before_the_recording() {
	need_spinners
	need_kernel_option BPF_JIT
	start ./a bpf 60000 early
	EVENT=cpu-clock files_opened record -N -p $pid sleep 0.6
	lacks opened kallsyms
	kill $pid
	sleep 0.5
	start ./b bpf 60000 newer
	kernel_names a
	has names '^bpf_prog_.*_early$'
	lacks names newer
	perf script --show-bpf-events >records
	equal "$(grep -c 'KSYMBOL.*_early' records)" 1
}

case_kprobe_pages_from_before_the_recording() {
	local trace=/sys/kernel/tracing page
	need_disposable_kernel
	need_kernel_option KPROBE_EVENTS
	echo 'p:perf_test_page vfs_statx' >>$trace/kprobe_events
	at_end "echo -:perf_test_page >>$trace/kprobe_events"
	page=$(awk '/ (kprobe_insn_page|ftrace_trampoline)\t/ { print $1; exit }' /proc/kallsyms)
	[ -n "$page" ] || skip "this kernel made no stub for the probe"
	EVENT=cpu-clock record -a true
	perf script --show-bpf-events >records
	has records "KSYMBOL addr ${page#"${page%%[!0]*}"} "
}

case_cgroups_and_namespaces_come_from_the_kernel() {
	need_spinners
	need_kernel_option CGROUP_PERF
	mkdir /sys/fs/cgroup/perf-names || skip "needs a cgroup file system"
	at_end 'sleep 0.5; rmdir /sys/fs/cgroup/perf-names'
	start unshare -m ./a plain 60000
	echo $pid >/sys/fs/cgroup/perf-names/cgroup.procs
	files_opened record -a --all-cgroups --namespaces sleep 0.5
	lacks opened '^/sys/fs/cgroup/'
	perf report --stdio --sort cgroup,comm >report
	has report '/perf-names +a *$'
	perf script --show-namespace-events >records
	grep -A2 "NAMESPACES $pid/$pid" records >links
	has links "mnt: [0-9]+/$(printf %#x "$(stat -Lc %i /proc/$pid/ns/mnt)")"
}

case_report_is_silent_when_all_is_named() {
	need_spinners
	record ./a plain 600
	perf report --stdio 2>said >/dev/null
	lacks said .
}

case_report_says_what_is_wrong_with_a_file() {
	need_spinners
	cp a app
	record ./app plain 600
	record -N --buildid-mmap -o with_ids.data ./app plain 600
	rm -r app .debug
	says "^ +[0-9]{2,}\.[0-9]%  $PWD/app: not found"
	has said '^Names are missing from [0-9.]+% of the samples'
	has said 'perf archive'
	cp b app
	says 'app: the file at this path is not the one that ran'
	says 'app: its build id differs' -i with_ids.data
	perf report --stdio -q 2>said >/dev/null
	lacks said 'Names are missing'

	# busybox is stripped wherever it comes from.
	record busybox awk 'BEGIN { while (i++ < 300000) j += i }'
	says 'busybox: stripped'
}

case_report_says_that_stacks_were_cut_short() {
	need_spinners
	record --call-graph dwarf,4096 ./a deep 400
	says 'callchains: cut short by the size of the stack dump'
	record --call-graph dwarf,40000 ./a deep 400
	perf report --stdio >/dev/null 2>said
	lacks said 'cut short'
}

case_report_says_that_the_kernel_is_hidden() {
	set_sysctl kptr_restrict 2
	# shellcheck disable=SC2086
	EVENT=cpu-clock record $READ_ZEROES 2>/dev/null
	says '%  .*: kernel.kptr_restrict hides'
}

run_cases
