#!/bin/bash
# perf record --continuous: a folder that stands alone and stays within its limit
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/continuous.sh
. "$(dirname "$0")/lib/continuous.sh"

case_one_option_stands_for_all_and_others_replace_their_parts() {
	need_continuous
	perf record -q --continuous one -- ./a plain 300 >/dev/null
	perf evlist -v -i one/perf.data.2* >events
	has events '^cpu-clock: .*sample_freq }: 99, sample_type: .*CALLCHAIN.*CGROUP.*freq: 1'
	perf report --header-only -i one >header
	has header '^# compressed : Zstd'
	perf report --show-profiling-cost -i one >costs
	has costs '^# budget : 1%'
	equal "$(stat -c %a one)" 700

	perf record -q --continuous two -F 500 --max-overhead=5% -e task-clock -- true
	perf evlist -v -i two/perf.data.2* >events
	has events '^task-clock: .*sample_freq }: 500,'
	lacks events '^cpu-clock'
	perf report --show-profiling-cost -i two >costs
	has costs '^# budget : 5%'

	perf record -q --continuous three --wall-clock --switch-output=1s -- sleep 3
	perf script -i three -G -F comm,period,thread_state >samples
	near "$(awk '$1 == "sleep" { ns += $2 } END { print ns / 1e9 }' samples)" 3 0.1
}

case_copy_of_the_folder_has_its_names() {
	need_continuous
	# The spinners' own system calls are so short that all samples can miss them.
	continuous dir -- sh -c './a plain 1500; ./b plain 1500
		dd if=/dev/zero of=/dev/null bs=1M count=200 status=none' >/dev/null
	cp -r dir copy
	rm -r dir a b
	[ ! -e .debug ]
	mask /sys/kernel/notes
	perf script -i copy -F ip,sym >names
	has names ' hot_a$'
	has names ' hot_b$'
	has names ' (do_syscall_64|__do_syscall|el0_svc)$'
	perf script -i "$(find copy -name 'perf.data.*' | sort | head -n 1)" -F ip,sym >names
	has names ' hot_a$'
}

# What others do while perf starts is compressed, and is in the file before the end of its head.
case_busy_machine_has_its_kernel_saved_too() {
	need_continuous
	while :; do /bin/true; done &
	at_end "kill $!"
	perf record --continuous dir -- dd if=/dev/zero of=/dev/null bs=1M count=2000 2>said
	lacks said damaged
	any 'dir/programs/*kernel.kallsyms*/*/kallsyms'
}

# deploys FIRST LAST: each runs another program of 1 MB, at one path.
deploys() {
	for ((i = $1; i <= $2; i++)); do
		{ cat a; head -c 200000 /dev/urandom; } >new
		chmod +x new
		mv new app
		./app plain 150 >/dev/null
		sleep 0.3
	done
}
export -f deploys

case_folder_stays_within_its_limit_and_keeps_all_names() {
	need_continuous
	# The limit is on top of perf and its libraries, which a low rate would meet only by chance.
	continuous dir -F 2000 -- bash -c 'deploys 1 3'
	limit=$(($(du -sk dir | cut -f1) + 9000))
	echo mine >dir/.notes
	mkdir -p .debug/kept
	for _ in 1 2; do
		continuous dir --keep ${limit}K -- bash -c 'deploys 1 15'
		holds "$(du -sk dir | cut -f1) <= $limit"
	done

	rm app
	perf script -i dir -G -F comm,ip,sym >names
	holds "$(grep -c ' hot_a$' names) > 60"
	lacks names '^ *app .*unknown'
	holds "$(find dir/programs -path '*/app/*' -name elf | wc -l) < 20"
	has dir/.notes mine
	[ -d .debug/kept ]
}

case_old_files_go_with_their_programs() {
	need_continuous
	continuous dir -- ./a plain 1000 >/dev/null
	sleep 5
	continuous dir --keep 4s -- ./b plain 1000 >/dev/null
	perf script -i dir -G -F ip,sym >names
	has names ' hot_b$'
	lacks names ' hot_a$'
	equal "$(find dir/programs -name a)" ''
}

case_second_recorder_is_refused_and_a_reader_sees_the_last_moment() {
	need_continuous
	perf record -q --continuous dir &
	recorder=$!
	at_end "kill -9 $recorder"
	wait_for test -s dir/perf.data
	refuses 'another perf is recording there' perf record --continuous dir true
	chown 65534 dir/perf.data
	refuses 'needs -f' perf script -i dir
	lacks refusal SIGUSR2
	chown 0 dir/perf.data
	./a plain 1000 >/dev/null
	sleep 1
	perf script -i dir --since -1m -G -F ip,sym >names 2>said
	has names ' hot_a$'
	lacks said .

	# What a killed one leaves is kept, with its programs.
	kill -9 $recorder
	wait $recorder || true
	rm a
	# As if it was killed while the file was being finished, and before the next had a header.
	mv dir/perf.data dir/.perf.data.2026123110020000
	touch dir/perf.data
	for _ in before after; do
		perf script -i dir -G -F ip,sym >names 2>said
		has names ' hot_a$'
		has said '^The recorder was cut off at about'
		equal "$(wc -l <said)" 1
		continuous dir -- true
	done
}

case_bad_folders_and_limits_are_refused() {
	need_continuous
	for limit in 0 5 5x -1G '1G,' ''; do
		refuses 'is not a size' perf record --continuous dir --keep "$limit" true
	done
	refuses 'needs --continuous' perf record --keep 1G true
	refuses 'cannot go with -o' perf record --continuous dir -o file true
	perf record --continuous dir --keep 1G --dry-run
	test ! -e dir
	mkdir -p theirs/programs .debug
	refuses 'that perf did not make' perf record --continuous theirs true
	refuses 'outside the build-id cache' perf record --continuous .debug/profiles true
	refuses 'Not a directory' perf record --continuous a/b true
	mkdir full
	mount -t tmpfs -o size=4k none full
	at_end umount full
	echo >full/filler
	refuses 'No space left' perf record --continuous full true
}

run_cases
