#!/bin/bash
# Existing tasks and mappings: the kernel's replay against /proc
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

setup() {
	need_root
	need_kernel_option PERF_EVENTS_REPLAY
	need_selftest crowd
	at_end 'killall -9 crowd'
}

# state FILE: its records about the tasks in $pids. Only the kernel knows an inode's generation.
state() {
	local pid
	pid="($(tr ' \n' '||' <<<"$pids")none)"
	perf script -f -i "$1" --show-task-events --show-mmap-events --show-namespace-events |
		sed -En 's/ [0-9]+\]:/]:/; s/^.*PERF_RECORD_//p' |
		sed -En "\#^(COMM.*:$pid/[0-9]+\$|FORK\($pid:|(MMAP2?|NAMESPACES) $pid/)#p" | sort
}

# compare [as_nobody CAPABILITY] OPTIONS: leaves the files replayed and walked. It fails if the
# first of them did not come from the kernel after all.
compare() {
	# On a slow kernel, the walk would give up on a process after half a second.
	local as=() walk=(--no-replay --proc-map-timeout 600000)
	if [ "$1" = as_nobody ]; then
		as=("$1" "$2")
		shift 2
	fi
	rm -rf ./*.data
	files_opened "${as[@]}" perf record -q -B -e cpu-clock:u -c 1000000000 -o replayed.data \
		"$@" true
	lacks opened '^/proc/[0-9/task]*/maps$'
	"${as[@]}" perf record -q -B -e cpu-clock:u -c 1000000000 -o walked.data "${walk[@]}" "$@" \
		true
	state replayed.data >replayed
	state walked.data >walked
	# The walk has no room for the longest path.
	diff <(sed '/toolong$/d' walked) <(sed '/xxx$/d' replayed)
}

case_odd_tasks_and_names_match_proc() {
	setup
	pids="1 2 $(crowd 2 5 8; crowd files; crowd chroot)"
	unshare -pf sh -c 'crowd 1 3 4 && touch up && exec sleep 999' >/dev/null &
	at_end "kill -9 $!"
	until [ -e up ]; do sleep 0.1; done
	pids+=" $(pidof crowd)"
	compare -a -d --namespaces
	for name in 'gone \(deleted\)' 'with some spaces' 'new\\012line' 'r-xp //anon' '\[vdso\]' \
		"$HOME/inside" NAMESPACES; do
		has replayed "$name"
	done
	! has_kernel_option ANON_VMA_NAME ||
		equal "$(grep -c '\[anon\(_shmem\)\?:code cache\]' replayed)" 2
	equal "$(sed -n 's/^.* r-xp \(.*xxx\)$/\1/p' replayed | wc -c)" 4096
	equal "$(grep -c '^COMM: crowd' replayed)" 15
}

case_wrapped_pids_match_proc() {
	setup
	set_sysctl pid_max 1000
	while [ "$(sh -c 'echo $$')" -lt 700 ]; do crowd 1 100 0 | xargs kill -9; done
	pids=$(crowd 1 400 0)
	compare -a
	holds "$(ls "/proc/$pids/task" | sort -n | sed -n 1p) < $pids"
	equal "$(grep -c '^COMM' replayed)" 400
}

# /proc shows no mappings for such a process.
case_zombie_leader_has_its_threads_maps() {
	setup
	pids=$(crowd zombie)
	until grep -q zombie "/proc/$pids/status"; do sleep 0.1; done
	compare -a --synth=task
	equal "$(grep -c '^COMM' replayed)" 2
	perf record -q -B -a -e dummy true
	state perf.data >maps
	equal "$(grep -c MMAP2 maps)" "$(cat "/proc/$pids"/task/*/maps | grep -c ' ..x. ')"
}

case_targets_and_options_keep_their_meaning() {
	setup
	pids=$(crowd 2 3 8)
	first=${pids%%$'\n'*}
	compare -p "$first"
	equal "$(grep -c '^COMM' replayed)" 3
	compare -t "$(cd "/proc/$first/task" && printf "%s\n" * | grep -vxm 1 "$first")"
	equal "$(grep -c '^COMM' replayed)" 2
	compare -a --buildid-mmap
	has replayed 'MMAP2.*<[0-9a-f]{40}>.*crowd'
	for options in -z --threads --overwrite '-G /'; do
		# shellcheck disable=SC2086
		compare -a $options
		has replayed 'MMAP2.*crowd'
	done
	perf record -q -a --synth=no -e dummy true
	perf script --show-task-events --show-mmap-events >nothing
	lacks nothing crowd
}

case_pipes_and_switched_files_have_the_state_for_any_perf() {
	setup
	need_stock_perf
	pids=$(crowd 1 3 8)
	perf record -q -a -e cpu-clock -o - true >pipe
	perf record -q -a -e cpu-clock -F 99 --switch-output=signal \
		-- sh -c 'sleep 0.2; kill -USR2 $PPID; sleep 0.5'
	set -- pipe perf.data.2*
	equal $# 3
	for file; do
		state "$file" >ours
		equal "$(grep -c '^COMM' ours)" 3
		(perf() { perf-stock "$@"; }; state "$file") | cmp - ours
	done
}

case_tasks_that_are_refused_come_from_proc() {
	setup
	set_sysctl perf_event_paranoid 0
	own=$(as_nobody none "$(command -v crowd)" 1 2 4)
	pids="$own $(crowd 1 1 4)"
	compare as_nobody none -a
	equal "$(grep -c '^COMM' replayed)" 3
	has replayed "MMAP2 $own/"
	# Of the two, only root's had to be looked up.
	has opened "^/proc/${pids##* }/"
	lacks opened "^/proc/$own/"
}

# The events are opened, and inherited, well before they are enabled: perf waits for its output.
case_child_forked_while_perf_starts_has_its_name_and_maps() {
	setup
	cp "$(command -v bash)" late
	mkfifo go
	bash -c 'read -r <go; ./late -c ": >up; while :; do :; done"; true' &
	parent=$!
	at_end 'killall -9 late'
	mkfifo output
	exec 3<>output
	dd if=/dev/zero of=output bs=4k count=16 status=none

	perf record -q -e cpu-clock:u -F 200 -p $parent -o - sleep 1 >output &
	wait_for grep -qs pipe_write /proc/$!/stack
	echo >go
	wait_for test -e up
	exec 4<output 3>&-
	tail -c +65537 <&4 >pipe

	perf script -i pipe -F comm,ip,dso >samples
	has samples '^ *late .*/late\)$'
	lacks samples '^ *:|unknown'
}

# Samples lie between the maps only if perf has read the rings meanwhile.
case_rings_are_drained_during_the_replay() {
	setup
	pid=$(crowd 1 1 10000)
	bash -c 'while :; do :; done' &
	at_end "kill $!"
	perf record -q -B -d -e cpu-clock:u -c 500000 -p "$pid,$!" true
	perf report -D --disable-order 2>/dev/null |
		grep -Eo 'PERF_RECORD_(SAMPLE|MMAP2|FINISHED_ROUND)' | uniq >order
	holds "$(grep -c MMAP2 order) > 2"
	# A reader that sorts by time must still see every map before any sample.
	sed '/FINISHED_ROUND/,$!d' order >later
	lacks later MMAP2
}

case_configuration_can_ask_for_build_ids_in_mappings() {
	setup
	perf record -q -e cpu-clock true
	perf evlist -v >default
	lacks default 'build_id: 1'
	perf config record.build-id=mmap
	perf record -q -e cpu-clock true
	perf evlist -v >configured
	has configured 'build_id: 1'
}

case_kernel_and_module_maps_have_the_form_that_stock_perf_writes() {
	setup
	need_stock_perf
	need_module busy_b
	insmod "$PERF_TEST_MODULES/busy_b.ko"
	at_end 'rmmod busy_b'
	for options in '' -B -z --buildid-mmap; do
		for perf in perf perf-stock; do
			$perf record -q -a -e cpu-clock --no-buildid-mmap $options -- \
				sh -c "insmod $PERF_TEST_MODULES/busy_p.ko; rmmod busy_p"
			perf-stock script --show-mmap-events |
				sed -En 's/.*(PERF_RECORD_MMAP2?) -1\/0: .* (\[.*)/\1 \2/p' \
					>$perf.maps
		done
		has perf-stock.maps 'busy_b'
		grep -v busy_p perf.maps | diff perf-stock.maps -
		# Stock perf has none for a module that comes later.
		has perf.maps "^$(sed -n '1s/ .*//p' perf-stock.maps) \[busy_p\]$"
	done
}

case_kernel_starts_and_ends_where_stock_perf_says() {
	setup
	need_stock_perf
	extent() {
		"$@" -q -e cpu-clock --no-buildid-mmap -o perf.data true
		perf-stock script --show-mmap-events |
			sed -En 's/.*: \[(0x.*\)) @ .* \[kernel.kallsyms\]/\1 /p'
	}
	extent perf-stock record >stock
	has stock text
	extent perf record --no-replay | diff stock -
	# Otherwise the kernel states only its text, and kallsyms on s390 has _edata all the same.
	! has_kernel_option KALLSYMS_ALL || extent perf record | diff stock -
}

# The cache, less the kernel: whether the kernel is hit is up to chance.
cached() { (cd "$1" && find . -type f ! -name kallsyms | sort); }

case_build_ids_of_an_old_process_are_those_of_stock_perf() {
	setup
	need_stock_perf
	crowd 2 2 4 >/dev/null
	cp "$(command -v bash)" spinner
	./spinner -c 'while :; do :; done' &
	at_end "kill $!"
	sleep 0.5
	for perf in perf perf-stock; do
		$perf --buildid-dir "$HOME/$perf" record -q --no-buildid-mmap -e cpu-clock:u -p \
			"$!,$(pidof crowd | tr ' ' ,)" sleep 0.5
		perf buildid-list | sort >$perf.ids
	done
	has perf.ids spinner
	has perf.ids vdso
	lacks perf.ids crowd
	diff perf-stock.ids perf.ids
	cached perf >ours
	lacks ours crowd
	cached perf-stock | while read -r file; do test -f "perf/$file"; done

	perf record -q -a --buildid-all -e dummy true
	perf buildid-list >all
	has all crowd
}

case_top_names_an_old_process_without_proc() {
	setup
	cp "$(command -v bash)" spinner
	./spinner -c 'while :; do :; done' &
	at_end "kill $!"
	sleep 0.5
	mask "/proc/$!/task/$!/maps"
	mkfifo keys
	perf top --stdio -e cpu-clock:u -F 200 -d 1 --sort comm,dso <>keys >top 2>&1 &
	at_end "kill $!"
	for _ in {1..300}; do grep -q % top || sleep 0.2; done
	for _ in {1..100}; do grep -q '% *spinner' top || sleep 0.2; done
	has top '% +spinner +spinner'
}

# A thread that is not woken has its poll() time out, which is the only way for that to return 0.
case_side_band_thread_is_woken_at_exit() {
	setup
	set -- /sys/kernel/tracing/events/syscalls/sys_exit_*poll
	call=${1##*/}
	perf record -q -e "syscalls:$call" -o outer.data -- \
		perf record -q -B -e cpu-clock -F 1 -a \
		--switch-output-event syscalls:sys_enter_reboot true
	perf script -i outer.data -F pid,tid,trace | awk -F '[/ ]+' '$(NF - 2) != $(NF - 1)' |
		tail -n 1 >last
	has last ' 0x1$'
}

case_example_client_lists_a_process() {
	setup
	need_selftest perf-replay
	pid=$(crowd 1 3 8)
	perf-replay "$pid" >listed
	equal "$(grep -c '^thread [0-9]* crowd$' listed)" 3
	has listed '^code .* \[kernel.kallsyms\]_'
	# The kernel and its modules come before the process.
	diff <(sed -n '/^thread /,$s/^code \([^ ]*\) .*/\1/p' listed) \
		<(sed -n 's/^0*\([^-]*\)-0*\([^ ]*\) ..x.*/\1-\2/p' "/proc/$pid/maps")
}

run_cases
