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
		sed -En '/\/new$/N; s/\n/\\012/; s/ [0-9]+\]:/]:/; s/^.*PERF_RECORD_//p' |
		grep -E "^(COMM.*:$pid/[0-9]+$|FORK\($pid:|(MMAP2?|NAMESPACES) $pid/)" | sort
}

# compare [as_nobody CAPABILITY] OPTIONS: leaves the files replayed and walked.
compare() {
	local as=()
	[ "$1" != as_nobody ] || { as=("$1" "$2"); shift 2; }
	rm -rf ./*.data
	"${as[@]}" perf record -v -B -e cpu-clock:u -c 1000000000 -o replayed.data "$@" true 2>log
	lacks log 'does not replay 0x1?0?[4c]:'
	"${as[@]}" perf record -q -B -e cpu-clock:u -c 1000000000 -o walked.data --no-replay "$@" \
		true
	state replayed.data >replayed
	state walked.data >walked
	diff walked replayed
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
	equal "$(sed -n 's/^.* r-xp \(.*xxx\)$/\1/p' replayed | wc -c)" 4096
	equal "$(grep -c '^COMM: crowd' replayed)" 15
}

case_wrapped_pids_match_proc() {
	setup
	set_sysctl pid_max 1000
	while [ "$(sh -c 'echo $$')" -lt 700 ]; do crowd 1 100 0 | xargs kill -9; done
	pids=$(crowd 1 400 0)
	compare -a
	holds "$(ls "/proc/$pids/task" | sort -n | head -n 1) < $pids"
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

	pids=$(as_nobody none "$(command -v crowd)" 2 3 8)
	compare -u nobody
	equal "$(grep -c '^COMM' replayed)" 6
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
		$perf --buildid-dir "$HOME/$perf" record -q -e cpu-clock:u -p \
			"$!,$(pidof crowd | tr ' ' ,)" sleep 0.5
		perf buildid-list | sort >$perf.ids
	done
	has perf.ids spinner
	has perf.ids vdso
	lacks perf.ids crowd
	diff perf-stock.ids perf.ids
	diff <(cached perf-stock) <(cached perf)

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
	call=$(basename "$(ls -d /sys/kernel/tracing/events/syscalls/sys_exit_*poll | head -n 1)")
	perf record -q -e "syscalls:$call" -o outer.data -- \
		perf record -q -B -e dummy -a --switch-output-event syscalls:sys_enter_reboot true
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
