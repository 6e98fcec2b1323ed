#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# read.sh PERF OUT: runs the commands below on the recordings in the current folder.
# What each prints, and its status, is left in the folder OUT.
perf=("$1" --buildid-dir "$PWD/symbols") out=$2
export TZ=UTC LC_ALL=C
names='--kallsyms kallsyms --symfs /nonexistent'
records="--show-task-events --show-mmap-events --show-switch-events --show-namespace-events"

# A recording, a label and a command, where @ stands for the input.
commands="
callchains	report	report -i @ --stdio --header -I $names
callchains	script	script -i @ $names
callchains	ids	buildid-list -i @
callchains	inject	inject -b -i @ -o $out/injected
compressed	script	script -i @ $names
compressed	stats	report -i @ --stats
compressed	inject	inject -i @ -o $out/injected
registers	script	script -i @ -F pid,cpu,time,ip,addr,weight,data_src,iregs $names
registers	evlist	evlist -v -i @
registers	mem	report -i @ --mem-mode --stdio -s local_weight,local_p_stage_cyc,comm $names
threads		script	script -i @ $names
threads		inject	inject -i @ -o $out/injected
sideband	script	script -i @ $records $names
sideband	dump	report -i @ -D $names
sideband	repipe	inject -i @ -o -
system		script	script -i @ $records $names
group		report	report -i @ --stdio --group $names
group		dump	script -i @ -D $names
strings		script	script -i @ $names
strings		stats	report -i @ --stats
strings		evlist	evlist -v -i @
strings		inject	inject -i @ -o $out/injected
strings		repipe	inject -i @ -o -
sleeps		repipe	inject -s -i @ -o -
stat		report	stat report -i @
stat		dump	script -i @ -D
intervals	report	stat report -i @
sched		latency	sched -i @ latency
sched		map	sched -i @ map
sched		history	sched -i @ timehist -S $names
kmem		stat	kmem -i @ --caller --alloc stat
trace		trace	trace -i @ -S
syscalls	trace	trace -i @
wall		script	script -i @ -F +thread_state,+waits_for,+lock,+waker $names
wall		blame	waits -i @ --full
waits		text	waits -i @
waits		json	waits -i @ --json
waits		repipe	inject -i @ -o -
"

mkdir -p "$out"
while read -r name label command; do
	for input in "$name".{data,pipe}; do
		[ -e "$input" ] || continue
		result=$out/$input.$label
		# shellcheck disable=SC2086,SC2002 # the command is a list of words; a true pipe
		case $input in
		*.data) "${perf[@]}" ${command/@/$input} </dev/null ;;
		*.pipe) cat "$input" | "${perf[@]}" ${command/@/-} ;;
		esac >"$result" 2>"$result.err"
		echo "status $?" >>"$result.err"
		[ ! -e "$out/injected" ] || mv "$out/injected" "$result"
	done
done <<<"$commands"
chmod -R a+rX "$out"
