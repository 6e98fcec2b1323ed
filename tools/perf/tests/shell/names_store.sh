#!/bin/bash
# Saved programs are private, whole and few, and saving them harms nothing
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/spinners.sh
. "$(dirname "$0")/lib/spinners.sh"

# copies_of FILE: how many inodes in the cache have its contents.
copies_of() {
	find .debug -type f | while read -r file; do
		! cmp -s "$1" "$file" || stat -c %i "$file"
	done | sort -u | wc -l
}

# new_disk FOLDER [OPTIONS]
new_disk() {
	mkdir "$1"
	mount -t tmpfs -o "${2:-rw}" none "$1"
	at_end "umount $PWD/$1 2>/dev/null"
}

# in_background OPTION...: records until the case ends, and sets $recorder.
in_background() {
	perf record -e cpu-clock:u -F 250 -o perf.data "$@" 2>said &
	recorder=$!
	at_end "kill -9 $recorder 2>/dev/null"
	wait_for test -s perf.data
}

files_are() { [ "$(compgen -G 'perf.data.2*' | wc -l)" -ge "$1" ]; }

case_other_users_can_read_nothing_that_is_saved() {
	need_spinners
	# As an older perf, or the stock one, has left it.
	mkdir -p ".debug$PWD" .debug/tmp .debug/.build-id
	chmod -R 755 .debug
	cp a app
	chmod 4755 app
	EVENT=cpu-clock record -- sh -c './app plain 600; rm app
		./b memfd 600; ./c jit 600 jit_one'
	for text in hot_a hot_b jit_one; do grep -rq $text .debug; done
	any '.debug/?kernel.kallsyms?/*/kallsyms'
	as_nobody none find .debug -type f -exec cat {} + >seen 2>/dev/null || true
	equal "$(wc -c <seen)" 0
	equal "$(find .debug -name elf -perm +7177)" ''
	equal "$(stat -c %a ".debug$PWD/app")" 700
}

# Each file system has a worker of its own, and the deep path keeps them busy together.
case_workers_make_the_same_folders_at_once() {
	need_spinners
	deep=$PWD$(printf '/f%.0s' $(seq 400))
	for variant in a b c d; do
		mkdir -p "$deep/$variant"
		mount -t tmpfs none "$deep/$variant"
		at_end "umount $deep/$variant"
		cp $variant "$deep/$variant/app"
	done
	for _ in 1 2 3 4 5; do
		rm -rf .debug
		# shellcheck disable=SC2016
		perf record -e cpu-clock:u -F 1000 sh -c 'for app; do $app plain 100 & done; wait' \
			sh "$deep"/?/app >/dev/null 2>said
		lacks said 'Cannot save'
		equal "$(find ".debug$deep" -name elf | sed 's|/app/.*||' | sort -u | wc -l)" 4
	done
}

case_copy_outlasts_an_overwrite_for_stock_perf_too() {
	need_spinners
	need_stock_perf
	cp a app
	# This leaves a hard link.
	RECORDER=perf-stock record -o stock.data ./app plain 300
	record ./app plain 600
	cp b app
	named app hot_a
	READER=perf-stock named app hot_a
}

case_spoiled_or_stripped_entry_gives_way() {
	need_spinners
	need_stock_perf
	for first in a s; do
		rm -rf .debug app
		cp $first app
		RECORDER=perf-stock record ./app plain 300
		[ $first = s ] || cp b app
		cp a other
		record ./other plain 600
		rm other
		named other hot_a
		READER=perf-stock named other hot_a
	done
}

case_stripped_program_takes_the_names_of_its_twin() {
	need_spinners
	record ./s plain 600
	says '/s: stripped'
	perf buildid-cache -a a
	named s hot_a
}

case_two_builds_with_one_build_id_keep_their_own_names() {
	need_spinners
	equal "$(perf buildid-list -i b)" "$(perf buildid-list -i e)"
	cp b app
	record -o first.data ./app plain 600
	cp e app
	record ./app plain 600
	named app hot_e
	named app hot_b -i first.data
	rm -r .debug
	named app '[unknown]' -i first.data
	named app hot_e
}

case_same_contents_are_saved_once() {
	need_spinners
	cp c one
	cp c two
	record -- sh -c './one plain 300; ./two plain 300; touch one; ./one plain 300'
	record ./two plain 300
	equal "$(copies_of c)" 1
}

case_program_without_samples_is_not_saved() {
	need_spinners
	start ./b idle 60000
	record -a ./a plain 600
	equal "$(copies_of a) $(copies_of b)" '1 0'
}

case_cache_may_be_relative() {
	need_spinners
	cp a app
	RECORDER='perf --buildid-dir symbols' record -- sh -c './app plain 600; rm app'
	READER='perf --buildid-dir symbols' named app hot_a
}

case_unmount_goes_as_without_perf() {
	need_spinners
	shared_kib() { awk '/^Shmem:/ { print $2 }' /proc/meminfo; }
	for options in '' '--overwrite --switch-output=signal'; do
		rm -rf perf.data* disk
		# shellcheck disable=SC2086
		in_background -a $options
		new_disk disk
		cp a b disk
		head -c 60000000 /dev/zero >disk/data
		before=$(shared_kib)
		disk/b plain 1 >/dev/null
		disk/a plain 2000 >/dev/null
		umount disk
		holds "$(shared_kib) < $before - 30000"
		kill $recorder
		wait $recorder || true
		named a hot_a -i perf.data*
	done
}

case_user_without_privilege_holds_up_no_unmount() {
	need_spinners
	new_disk disk
	cp a disk/app
	as_nobody none perf record -q -e cpu-clock:u -o perf.data -- \
		sh -c 'disk/app plain 600; touch ran
			until [ -e unmounted ]; do sleep 0.1; done' >/dev/null &
	at_end 'touch unmounted'
	wait_for test -e ran
	umount disk
	touch unmounted
	wait $!
	named app hot_a -f
}

case_deleted_program_frees_its_space_under_the_flight_recorder() {
	need_spinners
	need_kernel_option PERF_EVENTS_REPLAY
	new_disk disk
	in_background -a --overwrite --switch-output=signal
	cp a disk/app
	disk/app plain 2000 >/dev/null
	rm disk/app
	equal "$(stat -f -c '%f' disk)" "$(stat -f -c '%b' disk)"
	kill -USR2 $recorder
	wait_for any 'perf.data.2*'
	named app hot_a -i perf.data.2*
}

case_limit_on_copies_is_for_each_file_and_says_when_it_is_reached() {
	need_spinners
	printf '[record]\ncopy-limit = %d\n' $(($(stat -c %s c) * 3 / 2)) >.perfconfig
	start ./c plain 60000
	first=$pid
	start ./d plain 60000
	in_background -p "$first,$pid" --switch-output=signal
	wait_for grep -q 'Cannot save .*/[cd] in .*: record.copy-limit is reached' said
	equal $(($(copies_of c) + $(copies_of d))) 1
	kill -USR2 $recorder
	wait_for any 'perf.data.2*'
	sleep 1
	kill $recorder
	wait $recorder || true
	equal "$(copies_of c) $(copies_of d)" '1 1'
}

case_cache_that_is_full_or_cannot_be_written_is_named() {
	need_spinners
	new_disk .debug size=256k
	perf record -e cpu-clock:u -o perf.data ./c plain 600 2>said >/dev/null
	has said "Cannot save $PWD/c in $PWD/.debug: No space left"
	equal "$(find .debug/.partial -type f)" ''
	named c hot_c

	mount -o remount,ro .debug
	perf record -e cpu-clock:u -o perf.data ./c plain 600 2>said >/dev/null
	has said "Cannot save $PWD/c in $PWD/.debug: Read-only"
	cp d c
	named c '[unknown]'
}

case_limit_on_processes_is_named_and_the_program_keeps_its_names() {
	need_root
	need_spinners
	as_nobody none bash -c './c plain 3000 & ulimit -u 1
		exec perf record --no-bpf-event -e cpu-clock:u -p $!' 2>said >/dev/null
	has said "Cannot save $PWD/c in .*: Resource temporarily unavailable"
	chown 0 perf.data
	named c hot_c
}

case_half_a_copy_is_removed_by_the_next_recording() {
	need_spinners
	mkdir -p .debug/.partial
	touch -t 202001010000 .debug/.partial/orphan
	record ./a plain 300
	equal "$(find .debug/.partial -type f)" ''
}

# systemd refuses openat2() to a service with DynamicUser or RestrictSUIDSGID.
case_saving_needs_no_openat2() {
	need_spinners
	need_kernel_option FTRACE_SYSCALLS
	make_container
	perf stat -x, -o counts -e syscalls:sys_enter_openat2 -- \
		perf record -q -e cpu-clock:u -o perf.data -- \
		sh -c './contained b plain 600; ./contained c jit 600 jit_one' >/dev/null
	has counts '^0,.*openat2'
	tally app
	has tally '[0-9]{2} hot_b'
	has tally '[0-9]{2} jit_one'
}

case_stuck_file_system_stops_neither_rotation_nor_the_end() {
	need_spinners
	need_selftest fuse_one
	need_kernel_option FUSE_FS
	mkdir dead
	fuse_one dead a &
	daemon=$!
	at_end "kill -9 $daemon; umount -l $PWD/dead"
	wait_for test -e mounted
	start dead/stuck plain 600000
	stuck=$pid
	kill -STOP $daemon
	cp b app
	start ./app plain 600000
	rm app

	in_background -p "$stuck,$pid" --switch-output=1s
	wait_for files_are 3
	kill $recorder
	wait $recorder || true
	has said 'Cannot save .*/dead/stuck .*: a file system does not answer'
	kill -CONT $daemon
	named app hot_b -i "$(compgen -G 'perf.data.2*' | sort | sed -n 1p)"
}

case_copies_leave_half_of_the_disk_to_the_recording() {
	need_spinners
	mkdir small
	size=$(($(stat -c %s a) + 4096))
	mount -t tmpfs -o size=$((10 * size)) none small
	at_end "umount $PWD/small"
	for i in {1..9}; do cat a - <<<"$i" >"app$i"; chmod +x "app$i"; done
	perf --buildid-dir small record -e cpu-clock:u -F 500 \
		sh -c 'for app in app?; do ./$app plain 300; done' >/dev/null 2>said
	has said 'Cannot save .*: No space left'
	holds "$(stat -f -c '%a / %b' small) >= 0.45"
}

case_stuck_cache_does_not_keep_perf_from_ending() {
	need_spinners
	need_selftest fuse_one
	need_kernel_option FUSE_FS
	mkdir dead
	fuse_one dead &
	at_end "kill -9 $!; umount -l $PWD/dead"
	wait_for test -e mounted
	start ./a plain 600000
	timeout -s KILL 120 perf --buildid-dir dead/cache record -e cpu-clock -F 500 -p "$pid" \
		sleep 1 2>said
	has said 'Nothing more is saved in .*/dead/cache'
	named a hot_a

	timeout -s KILL 300 perf --buildid-dir dead/cache record -e cpu-clock -F 500 -p "$pid" \
		--switch-output=1s -o part sleep 3 2>said
	holds "$(compgen -G 'part.2*' | wc -l) >= 2"
}

case_stock_perf_names_the_last_build_at_a_path() {
	need_spinners
	need_stock_perf
	for builds in 'a b' 'b a'; do
		# shellcheck disable=SC2086
		perf record -q -e cpu-clock -F 500 sh -c \
			'for build; do cp $build new; mv new app; ./app plain 400; done' \
			- $builds >/dev/null
		perf-stock script -G -F ip,sym >samples
		equal "$(grep -o 'hot_.$' samples | tail -n 1)" "hot_${builds#* }"
		perf-stock script -v -F ip 2>said >/dev/null
		equal "$(grep -c 'build id event received for .*/app:' said)" 1
	done
}

run_cases
