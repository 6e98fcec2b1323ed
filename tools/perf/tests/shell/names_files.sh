#!/bin/bash
# Files that are gone, changed or in a container keep their names
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/spinners.sh
. "$(dirname "$0")/lib/spinners.sh"

# pid_of NTH [OPTION...]: of the processes sampled as "app", in the order of their first samples.
pid_of() {
	perf script -G -F comm,pid "${@:2}" | awk '$1 == "app" && !seen[$2]++ { print $2 }' |
		sed -n "$1p"
}

case_container_that_came_and_went() {
	need_spinners
	make_container
	cp b box/app
	for options in '' -a -z '-a --threads' '--aio' '-g' '--sleeping-stacks'; do
		rm -rf .debug perf.data
		# shellcheck disable=SC2086
		record $options -- ./contained a plain 600
		named app hot_a
	done
}

case_two_containers_and_the_host_share_a_path() {
	need_spinners
	make_container
	cp d box/app
	record -- sh -c 'for file in a b c; do ./contained $file plain 600; done; box/app plain 600'
	named app hot_a --pid "$(pid_of 1)"
	named app hot_b --pid "$(pid_of 2)"
	named app hot_c --pid "$(pid_of 3)"
	named app hot_d --pid "$(pid_of 4)"

	perf inject -i perf.data -o injected
	named app hot_a -i injected --pid "$(pid_of 1)"
	need_stock_perf
	equal "$(perf-stock script | wc -l)" "$(perf script | wc -l)"
}

case_deleted_or_replaced_before_the_recording() {
	need_spinners
	for variant in a c; do
		for deploy in 'rm app' 'mv next app'; do
			cp $variant app
			cp b next
			start ./app plain 60000
			$deploy
			record -p $pid sleep 0.6
			kill $pid
			named app hot_$variant
			rm -rf app .debug
		done
	done
}

case_replaced_during_the_recording_and_both_run() {
	need_spinners
	cp a app
	record -- sh -c './app plain 600; mv b app; ./app plain 600; rm app'
	named app hot_a --pid "$(pid_of 1)"
	named app hot_b --pid "$(pid_of 2)"
}

case_dwarf_unwinds_through_the_file_that_ran() {
	need_spinners
	cp a app
	record --call-graph dwarf -- sh -c './app plain 600; cp /bin/sh next; mv next app'
	perf script --comm app -F ip,sym --no-inline >frames
	holds "$(grep -c ' outer_a$' frames) >= 0.9 * $(grep -c ' hot_a$' frames)"
	has frames ' main$'
}

case_dwarf_unwinds_through_a_file_that_was_deleted_before() {
	need_spinners
	cp a app
	start ./app plain 60000
	rm app
	record --call-graph dwarf -p $pid sleep 0.6
	perf script -F ip,sym --no-inline >frames
	has frames ' outer_a$'
}

case_user_without_privilege_keeps_a_deleted_program() {
	need_spinners
	cp a app
	start as_nobody none ./app plain 60000
	pid=$(cat started)
	at_end "kill $pid"
	rm app
	as_nobody none perf record -q -e cpu-clock:u -p "$pid" sleep 0.6
	named app hot_a -f
}

case_program_in_a_memfd() {
	need_spinners
	for variant in a c; do
		record -- ./$variant memfd 600
		perf script -F ip,sym,dso >names
		has names "hot_$variant .*memfd:program"
	done
}

case_name_of_a_memfd_does_not_lead_out_of_the_cache() {
	need_spinners
	record -- ./a memfd 600 /../../outside
	find . -name 'outside*' >strays
	lacks strays .
	perf script -F ip,sym >names
	has names hot_a
}

case_archive_reads_alone() {
	need_spinners
	command -v perf-archive >/dev/null || [ -e "$(perf --exec-path)/perf-archive" ] ||
		skip "needs an installed perf"
	make_container
	cp a 'two  spaces'
	record -- sh -c '
		./contained b plain 600
		./contained c plain 600
		./contained a jit 600 jit_one
		./two*s plain 600
		rm two*s'
	perf archive >/dev/null
	equal "$(stat -c %a perf.data.tar.bz2)" 600
	rm -r .debug
	perf archive --unpack >/dev/null
	echo damaged >bad.tar.bz2
	refuses 'tar' perf archive --unpack bad.tar.bz2
	perf script -F ip,sym >names
	for name in hot_a hot_b hot_c jit_one; do has names $name; done
}

case_each_switched_file_has_the_old_program() {
	need_spinners
	cp a app
	start ./app plain 60000
	mv b app
	record -p $pid --switch-output=1s -z sleep 5.5
	kill $pid
	for file in $(ls perf.data.2* | sed '$d'); do named app hot_a -i "$file"; done
}

case_file_that_was_not_caught_gets_no_names() {
	need_spinners
	make_container
	cp b box/app
	record -- sh -c 'kill -STOP $PPID; ./contained a plain 600; kill -CONT $PPID'
	named app '[unknown]'
	says 'box/app: it was gone before perf record could save it'

	mkdir -p "symfs/$PWD/box"
	cp a "symfs/$PWD/box/app"
	named app hot_a --symfs symfs
}

case_file_that_is_touched_or_overwritten_keeps_its_names() {
	need_spinners
	for variants in 'a b' 'c d'; do
		cp "${variants% *}" app
		record -- sh -c "./app plain 600 & touch app; wait
			cp ${variants#* } app; ./app plain 600"
		cp e app
		named app "hot_${variants% *}" --pid "$(pid_of 1)"
		named app "hot_${variants#* }" --pid "$(pid_of 2)"
	done
}

case_file_that_was_overwritten_before_perf_looked_gets_no_names() {
	need_spinners
	cp a app
	record -- sh -c 'kill -STOP $PPID; ./app plain 600
		cp b app; ./app plain 600; kill -CONT $PPID'
	named app '[unknown]' --pid "$(pid_of 1)"
	named app hot_b --pid "$(pid_of 2)"
	says 'app: it was changed before perf record could save it'
}

case_file_that_was_emptied_before_perf_looked_gets_no_names() {
	need_spinners
	cp a app
	record -- sh -c './app plain 600; kill -STOP $PPID
		cp b app; ./app plain 600; : >app; kill -CONT $PPID'
	named app '[unknown]' --pid "$(pid_of 2)"
}

case_killed_recording_and_pipes_keep_the_old_program() {
	need_spinners
	for variant in a c; do
		cp $variant app
		record -o killed.data -- sh -c './app plain 2000; kill -9 $PPID' || true
		perf record -q -e cpu-clock:u -F 250 -o - ./app plain 600 >piped.data 2>/dev/null
		record ./app plain 600
		cp d app
		perf inject -i perf.data -o - >injected.data
		perf inject -b -i piped.data -o with_ids.data
		for file in piped injected with_ids; do named app hot_$variant -i $file.data; done
		perf script -i killed.data -F ip,sym >names 2>/dev/null || true
		has names hot_$variant
		lacks names hot_d
	done
}

case_recording_that_ends_before_its_last_notes_has_no_wrong_name() {
	need_spinners
	cp c app
	perf record -q -e cpu-clock:u -F 250 -o - -- sh -c 'exec >/dev/null; ./app plain 600
		kill -STOP $PPID; cp d app; ./app plain 600; kill -CONT $PPID' >whole.data
	named app hot_d -i whole.data --pid "$(pid_of 2 -i whole.data)"

	# As if perf had been killed after it had drained its rings. A note's text is 36 bytes in.
	at=$(strings -t d whole.data | awk '$2 == 2 && /\/app$/ { at = $1 } END { print at - 36 }')
	head -c "$at" whole.data >perf.data
	named app hot_c --pid "$(pid_of 1)"
	named app '[unknown]' --pid "$(pid_of 2)"
}

case_file_of_another_machine_at_the_same_path_gives_no_names() {
	need_spinners
	cp c app
	perf record -q -e cpu-clock:u -F 250 -o - ./app plain 600 >perf.data 2>/dev/null
	rm -r .debug app
	cp c app
	named app hot_c
	cp d app
	named app '[unknown]'
	says 'app: the file at this path is not the one that ran'
}

case_copies_stop_at_the_limit() {
	need_spinners
	make_container
	cp b box/app
	printf '[record]\ncopy-limit = 1k\n' >.perfconfig
	record -- ./contained a plain 600
	named app '[unknown]'
	says 'box/app: it is gone or has changed, and was not saved'
	perf buildid-cache -a a
	named app hot_a

	rm -r .perfconfig .debug
	record -N -- ./contained c plain 600
	[ ! -e .debug ] || fail "-N has filled the cache"
	says 'box/app: it is gone or has changed, and was not saved'
}

# in_place WHERE ARGUMENT...: runs the spinner a as "app", there.
in_place() {
	case $1 in
	host)	exec shared/app "${@:2}" ;;
	chroot)	exec chroot shared /app "${@:2}" ;;
	mount)	exec nsenter -t "$holder" -m "$PWD/private/app" "${@:2}" ;;
	both)	exec nsenter -t "$holder" -m chroot "$PWD/private" /app "${@:2}" ;;
	esac
}

case_never_less_than_stock_perf() {
	need_spinners
	need_stock_perf
	mkdir shared private
	cp a shared/app
	start unshare -m sh -c 'mount -t tmpfs none private; cp a private/app; exec ./b idle 60000'
	holder=$pid
	id=$(perf buildid-list -i a)
	for where in host chroot mount both; do
		for ends in busy idle both neither; do
			start in_place $where plain 60000
			busy=$pid
			start in_place $where idle 60000
			case $ends in
			busy) gone=$busy ;;
			idle) gone=$pid ;;
			both) gone="$busy $pid" ;;
			neither) gone='' ;;
			esac
			rm -rf .debug
			PERF_BUILDID_DIR=$PWD/stock RECORDER=perf-stock record -a -o stock.data -- \
				perf record -q -a -e cpu-clock:u -F 250 -- \
				sh -c "sleep 0.5; kill $gone 2>&-; sleep 0.1"
			kill $busy $pid 2>/dev/null || true
			echo "in $where, $ends ended"
			perf buildid-list >ids
			has ids "^$id .*/app"
			named app hot_a
			perf-stock buildid-list -i stock.data >listed
			awk '/\/app$/ { print $1 }' listed >stock_ids
			while read -r theirs; do has ids "^$theirs"; done <stock_ids
		done
	done
}

case_perf_in_a_pid_namespace_with_the_proc_of_the_host() {
	need_spinners
	cp a app
	for options in '' --no-replay; do
		unshare -pf perf record -q $options -e cpu-clock:u ./app plain 600 >/dev/null
		named app hot_a
		unshare -pf sh -c "./app plain 60000 >/dev/null & sleep 0.5
			perf record -q $options -e cpu-clock:u -p \$! sleep 0.6
			perf record -q $options -e cpu-clock:u -o all.data -a sleep 0.6
			perf script -F ip,sym >inside"
		named app hot_a
		named app hot_a -i all.data
		has inside hot_a
	done
}

run_cases
