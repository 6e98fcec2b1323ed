#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record.sh NAME...: in a guest, records each as NAME.data and NAME.pipe, in the current folder.
set -euo pipefail
perf() { command perf --buildid-dir "$PWD/symbols" "$@"; }
work=(sh -c 'dd if=/dev/zero of=/dev/null bs=4k count=2000 status=none; usleep 20000; true')
# shellcheck disable=SC2016 # for that shell
leave_a_sleeper='sleep 1000 & echo $! >sleeper
	until grep -q "(sleep) S" /proc/$!/stat; do usleep 1000; done'

# record NAME -o OUTPUT
record() {
	local out=("${@:2}") small=(-q -m 64 "${@:2}")
	case $1 in
	callchains)	perf record "${small[@]}" -g -e cpu-clock -c 1000000 -- "${work[@]}" ;;
	compressed)	perf record "${small[@]}" -z -g -e cpu-clock -c 1000000 -- "${work[@]}" ;;
	registers)	perf record "${small[@]}" -d -I -W --sample-cpu -k monotonic --no-buildid-mmap \
				-e page-faults -c 8 -- taskset 2 true ;;
	threads)	perf record "${small[@]}" --threads -z -e page-faults -c 4 -- "${work[@]}" ;;
	sideband)	perf record "${small[@]}" --switch-events --namespaces --buildid-mmap \
				-e page-faults -c 8 -- unshare -u "${work[@]}" ;;
	system)		perf record "${small[@]}" -a --switch-events -e cpu-clock -c 5000000 -- usleep 20000 ;;
	group)		perf record "${small[@]}" -e '{page-faults,task-clock}:S' -c 8 -- true ;;
	strings)	perf record "${small[@]}" -e sched:sched_process_exec,sched:sched_process_exit -- "${work[@]}" ;;
	sleeps)		perf record "${small[@]}" -g \
				-e sched:sched_switch,sched:sched_stat_runtime -- "${work[@]}" ;;
	dwarf)		perf record "${small[@]}" --call-graph dwarf,1024 -e page-faults:u -c 8 -- true ;;
	unnamed)	perf record "${small[@]}" -B --no-buildid-mmap --no-replay \
				-e cpu-clock:k -c 1000000 -- "${work[@]}" ;;
	stat)		perf stat record "${out[@]}" -e task-clock,page-faults,sched:sched_process_exec -- true 2>/dev/null ;;
	intervals)	perf stat record "${out[@]}" -I 50 -a --per-socket -e cpu-clock,page-faults -- usleep 200000 \
				2>"intervals${3//*.data/}.live" ;;
	sched)		perf sched record "${small[@]}" -- "${work[@]}" ;;
	kmem)		perf kmem record "${small[@]}" -- true ;;
	trace)		perf trace record "${small[@]}" -- sh -c 'read -r line </etc/passwd; cd /nowhere; exit 0' 2>/dev/null ;;
	costs)		perf record "${small[@]}" --overhead-interval=50 --max-overhead=5 -e page-faults -- "${work[@]}" ;;
	# Only a look names a sleep, and on a busy host only the last look is sure to come in time.
	wall)		perf record "${small[@]}" --wall-clock=2 -- "${work[@]/true/"$leave_a_sleeper"}"
			kill "$(<sleeper)" ;;
	waits)		perf test -w hang &
			: >waits.live
			until grep -q '^Deadlock' waits.live; do
				sleep 0.1
				perf waits -p $! "${out[@]}" >waits.live
			done
			kill $! ;;
	syscalls)	perf record "${small[@]}" -e 'raw_syscalls:*' -- sh -c 'exit 42' || true ;;
	esac
}

for name; do
	record "$name" -o "$name.data"
	[[ $name == @(threads|waits) ]] || record "$name" -o - >"$name.pipe"
done
# Every 16th symbol is as good for comparing, and much quicker to load.
awk 'NR % 16 == 0 || / (_s?text|_etext)$/' /proc/kallsyms >kallsyms
chmod -R a+rX .
