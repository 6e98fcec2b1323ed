#!/bin/bash
# A folder of recordings as one profile: by the time of day, compared, and exported
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/continuous.sh
. "$(dirname "$0")/lib/continuous.sh"

# Several cases read one folder, which takes long to record.
made=$(mktemp -d)
trap 'rm -rf "$made"' EXIT

set_clock() { date -u -s "$1" >/dev/null; }

# "dir" has hot_a for 3 s from 23:59:57 on, and then hot_b for 3 s from 00:00:03 on.
make_folder() {
	need_continuous
	need_disposable_kernel
	at_end "set_clock @$(date +%s)"
	export TZ=UTC
	if [ -d "$made/dir" ]; then
		set_clock '2031-01-01 00:00:07'
		cp -a "$made/dir" .
		return
	fi

	set_clock '2030-12-31 23:59:55'
	# shellcheck disable=SC2016
	continuous dir -- sh -c '
		at() { until [ "$(date +%S)" = "$1" ]; do sleep 0.05; done; }
		at 57; ./a plain 2800; at 03; ./b plain 2800' >/dev/null
	cp -a dir "$made"
}

case_folder_and_repeated_inputs_are_one_profile() {
	make_folder
	near "$(seconds hot_ -i dir)" 5.6 0.2
	mapfile -t inputs < <(printf -- '--input=%s\n' dir/perf.data.*)
	holds "${#inputs[@]} > 8"
	perf script -i dir >whole 2>said
	lacks said .
	perf script "${inputs[@]}" "${inputs[0]}" | diff whole -
	for file in dir/perf.data.*; do perf script -i "$file" || true; done 2>/dev/null |
		diff whole -

	perf report -i dir --stdio --no-children -g none --sort sym -F period,sym >report
	equal "$(grep -c ' hot_a' report)" 1
	near "$(awk '/ hot_a/ { print $1 / 1e9 }' report)" 2.8 0.1
	perf data convert -i dir --to-json out.json
	has out.json hot_a
	has out.json hot_b
	perf diff dir ./dir >compared
	has compared 'hot_b'
}

case_times_as_people_type_them() {
	make_folder
	for since in 00:00:02 0:00:01.5 '2031-01-01 00:00:02' 2031-01-01T00:00:02Z \
		2030-12-31T19:00:02-05:00 '2031-01-01t05:30:02,0 +0530' ' 00:00:02 '; do
		equal "$(seconds hot_a -i dir --since "$since")" 0
		near "$(seconds hot_b -i dir --since "$since")" 2.8 0.1
	done

	near "$(seconds . -i dir --since 23:59:58 --until 23:59:59)" 1 0.03
	near "$(seconds . -i dir --until 23:59:59 --since 23:59:58.5)" 0.5 0.03
	near "$(seconds hot_ -i dir --since 23:59 --until 00:01)" 5.6 0.2
	near "$(seconds hot_ -i dir --until 2031-01-01)" 2.8 0.1
	near "$(seconds hot_ -i dir --since -1h30m)" 5.6 0.2
	near "$(TZ=EST5 seconds . -i dir --since 18:59:58 --until 18:59:59)" 1 0.03

	refuses 'no samples since 2031-01-01 00:05:00 UTC' perf report -i dir --stdio --since 00:05
	has refusal 'What was recorded is from 2030-12-31 23:59:5. UTC to 2031-01-01 00:00:0'
	refuses 'is not after' perf script -i dir --since 00:00:04 --until 00:00:03
	for time in 25:00 10:60 10 2031-02-30 -15 15m 10:02x ''; do
		refuses 'is not a time' perf script -i dir --since "$time"
	done
	refuses 'more ranges' perf script -i dir --since 00:00 --since 00:01
}

case_range_within_one_file() {
	need_continuous
	perf record -q --continuous dir -- \
		sh -c 'sleep 5; date +%T >from; sleep 4; date +%T >to; sleep 5'
	perf inject -i dir/perf.data.2* -o plain.data
	for input in dir plain.data; do
		perf script -i $input --since "$(cat from)" --until "$(cat to)" -G -F time >range
		near "$(sort -n range | sed -n '1p; $p' | xargs | awk '{ print $2 - $1 }')" 4 0.2
	done
}

case_dumps_that_overlap_count_once() {
	need_continuous
	perf record -q --continuous dir --overwrite --max-overhead=20% &
	at_end "kill -9 $! 2>/dev/null"
	wait_for test -s dir/perf.data
	sleep 1
	refuses 'send its recorder SIGUSR2' perf script -i dir
	for program in a b; do
		./$program plain 500 >/dev/null
		kill -USR2 $!
		sleep 1
	done
	kill $!
	wait $! || true
	near "$(seconds hot_a -i dir)" 0.5 0.05
	near "$(seconds hot_b -i dir)" 0.5 0.05
}

case_step_of_the_clock_is_followed() {
	need_continuous
	need_disposable_kernel
	at_end "set_clock @$(date +%s)"
	export TZ=UTC
	for output in perf.data -; do
		set_clock '2030-06-01 12:00:00'
		perf record -q -e cpu-clock -F 200 -o $output -- sh -c '
			./a plain 1000; date -u -s "2030-06-01 11:00:00"; sleep 0.3; ./b plain 1000
			' >pipe.data 2>/dev/null
		[ $output != - ] || mv pipe.data perf.data
		near "$(seconds hot_a --since '2030-06-01 11:30')" 1 0.05
		equal "$(seconds hot_b --since '2030-06-01 11:30')" 0
		near "$(seconds hot_b --until '2030-06-01 11:30')" 1 0.05
	done
}

case_files_outside_the_range_are_not_read() {
	make_folder
	file=$(find dir -name 'perf.data.*' | sort | sed -n 4p)
	dd if=/dev/urandom of="$file" bs=1 seek=$(($(od -An -tu8 -j40 -N8 "$file") + 600)) \
		count=2000 conv=notrunc status=none
	near "$(seconds hot_b -i dir --since 00:00:02)" 2.8 0.1
	refuses "$file" perf script -i dir
	has refusal hot_b
}

case_report_keeps_the_jit_names_of_an_earlier_boot() {
	need_continuous
	need_disposable_kernel
	continuous dir -- ./a jit 500 jit_before >/dev/null
	echo another >boot
	mount --bind boot /proc/sys/kernel/random/boot_id
	at_end umount /proc/sys/kernel/random/boot_id
	continuous dir -- ./a jit 500 jit_after >/dev/null
	mkdir dir/lost+found
	MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
		perf report -i dir --stdio -g none --no-children >report
	has report ' jit_before$'
	has report ' jit_after$'
	refuses 'reads one file' perf waits -i dir
	perf record -q --threads -o threads -e cpu-clock true
	refuses 'has no snapshot' perf waits -i threads
}

case_foreign_files_are_named_and_skipped() {
	make_folder
	echo notes >dir/README
	perf record -q -o dir/faults.data -e page-faults true
	head -c 50 dir/faults.data >dir/short.data
	refuses 'Skipping dir/README: it is not a recording' perf report -i dir --stdio
	has refusal 'Skipping dir/faults.data: it has other events'
	has refusal 'Skipping dir/short.data: its header is damaged'
	has refusal ' hot_b'
	mkdir empty
	refuses 'empty has no recording' perf report -i empty --stdio

	perf record -q --threads -o threads -e cpu-clock ./a plain 500 >/dev/null
	near "$(seconds hot_a -i threads --since -1h)" 0.5 0.05
}

case_cgroup_is_picked_out_with_those_below_it() {
	need_continuous
	mkdir -p /sys/fs/cgroup/{web/one,web2} || skip "needs cgroups at /sys/fs/cgroup"
	at_end 'rmdir /sys/fs/cgroup/{web/one,web,web2}'
	# shellcheck disable=SC2016
	continuous dir -- bash -c '
		inside() { echo $BASHPID >/sys/fs/cgroup/$1/cgroup.procs; exec "$2" plain 1000; }
		(inside web/one ./a); (inside web2 ./b); ./c plain 1000' >/dev/null
	for name in web /web/ /sys/fs/cgroup/web/one; do
		near "$(seconds hot_a -i dir --cgroups $name)" 1 0.05
		equal "$(seconds 'hot_[bc]' -i dir --cgroups $name)" 0
	done
	near "$(seconds hot_ -i dir --cgroups web2,web)" 2 0.1
	refuses 'No sample is of we\.' perf script -i dir --cgroups we
	perf record -q -e cpu-clock ./a plain 100 >/dev/null
	refuses 'needs a recording of perf record --all-cgroups' perf script --cgroups web
}

case_exports_agree_with_the_report() {
	make_folder
	perf report -i dir --stdio --since 23:59:58 >report
	total=$(sed -n 's/^# Event count (approx.): //p' report)
	perf data convert -i dir --since 23:59:58 --to-folded folded
	equal "$(awk '{ ns += $NF } END { printf "%.0f", ns }' folded)" "$total"
	has folded '^a;_start;.*;main;(.*;)?hot_a [0-9]+$'
	equal "$(sed 's/ [0-9]*$//' folded | sort | uniq -d)" ''

	perf data convert -i dir --since 23:59:58 --to-flamegraph page.html
	grep '^"nodes"' page.html | grep -o '\[[0-9][0-9,]*\]' | tr -d '[]' |
		awk -F, '{ for (i = 6; i <= NF; i += 2) us += $i } END { print us }' >drawn
	equal "$(cat drawn)" $((total / 1000))
	lacks page.html '(src|href)=|https?:'
	equal "$(stat -c %a page.html)" 600
	refuses 'page.html exists' perf data convert -i dir --to-flamegraph page.html
	refuses 'is a recording' perf data convert -f -i dir --to-folded \
		"$(find dir -name 'perf.data.*' | head -n 1)"
	refuses 'No space left' perf data convert -i dir --to-pprof /dev/full
}

case_names_stay_text_in_exports() {
	need_continuous
	cp a '<script>;"x'
	perf record -q -g -e cpu-clock './<script>;"x' plain 300 >/dev/null
	perf data convert --to-flamegraph page.html
	equal "$(grep -o '<script' page.html | wc -l)" 2
	has page.html '"\\u003cscript>;\\"x"'
	perf data convert --to-folded - >folded
	has folded '^<script>:"x;'
}

# Each second, one program works for 0.2 s throughout, and the other for 0.2 s and then for 0.5 s.
case_diff_shows_no_change_for_unchanged_code() {
	need_continuous
	cp b svc-1.0
	cp b svc-1.1
	# shellcheck disable=SC2016
	continuous dir -F 499 -- bash -c '
		phase() {
			for _ in 1 2 3 4; do sleep 1 & ./a plain 200; "$1" plain "$2"; wait; done
		}
		phase ./svc-1.0 200; echo $EPOCHREALTIME >deploy; phase ./svc-1.1 500' >/dev/null
	deploy=$(date -d "@$(cut -d. -f1 deploy)" +%T).$(cut -d. -f2 deploy)
	perf diff dir --until "$deploy" --since "$deploy" >compared
	equal "$(grep -c ' hot_b ' compared)" 1
	has compared ' hot_b  \(svc-1.1\)'
	near "$(awk '/ hot_b / { print $3 }' compared)" 0.3 0.03
	near "$(awk '/ hot_a / { print $3 }' compared)" 0 0.02
	perf data convert -i dir --until "$deploy" --since "$deploy" --to-flamegraph page.html
	# The names of the frames whose parent is the root.
	grep '^"texts"' page.html | cut -d[ -f2- | sed 's/","/"\n"/g' >texts
	grep '^"nodes"' page.html | grep -o '\[0,[0-9]*,' | cut -d, -f2 |
		while read -r text; do sed -n "$((text + 1))p" texts; done >commands
	equal "$(grep -o 'svc-1\..' commands)" svc-1.1
}

run_cases
