#!/bin/bash
# Names with newlines, escapes and broken UTF-8 stay text
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

# spin_as NAME: a copy of bash runs under that name until the case ends. Its pid is in $!.
spin_as() {
	cp "$(command -v bash)" "$1"
	"./$1" -c ': >up; while :; do :; done' &
	at_end "kill $!"
	wait_for test -e up
	rm up
}

has_no_controls() { equal "$(tr -d '\n\t -~' <"$1" | wc -c)" 0; }

case_newline_and_escape_stay_on_their_line() {
	spin_as $'two\nlines\e[2J'
	# The kernel and /proc write such a name differently, and newer perfs can ask either.
	perf record -h >usage 2>&1 || true
	for options in '' $(sed -n 's/^ *\(--no-replay\) .*/\1/p' usage); do
		perf record -q $options -e cpu-clock:u -F 200 -p $! -- sh -c 'sleep 0.5' $'\e[2J'
		perf script -F comm,ip,dso >script
		has script '^ *two\\nlines\\033\[2J .*/two\\012lines\\033\[2J\)$'
		perf report --stdio --sort comm,dso >report
		has report '% +two\\nlines\\033\[2J +two\\012lines\\033\[2J'
		perf report --stdio -v --header >verbose 2>/dev/null
		perf script --show-task-events --show-mmap-events >events
		perf buildid-list >ids
		perf report --mmaps >mmaps
		for file in script report verbose events ids mmaps; do
			has_no_controls $file
			lacks $file '^lines'
		done
	done
}

# Terminals take U+009B for an escape and a bracket.
case_letters_are_kept_but_not_the_controls_of_unicode() {
	spin_as $'\xc2\xa9\xc3\xa9\xc2\x9b2J'
	perf record -q -e cpu-clock:u -F 200 -p $! sleep 0.3
	perf script -F comm | tr -d ' ' | sort -u >script
	equal "$(cat script)" $'\xc2\xa9\xc3\xa9''\302\2332J'
}

case_name_in_a_tracepoint_stays_on_its_line() {
	need_root
	cp "$(command -v bash)" $'two\nlines\e[2J'
	perf record -q -e sched:sched_process_exec -- ./two*J -c :
	perf script -F trace:trace >script
	equal "$(wc -l <script)" 1
	has script '^filename=./two\?lines\?\[2J pid='
	perf report --stdio --sort filename >report
	has report '% +./two\?lines'
}

# in_json NAME: leaves in "found" what the samples of a program of that name have for it.
in_json() {
	spin_as "$1"
	perf record -q -e cpu-clock:u -F 200 -p $! sleep 0.3
	perf data convert -f --to-json out.json 2>/dev/null
	sed -n 's/^\t*"comm": "\(.*\)",$/\1/p' out.json | sort -u >found
	kill -STOP $!
	at_end "kill -CONT $!"
}

case_json_is_valid_whatever_the_name() {
	# The kernel cuts this one inside its eighth letter.
	in_json 'обработчик'
	equal "$(cat found)" 'обработ\ufffd'
	# Latin-1, too long a form, half of a UTF-16 pair, and a newline.
	in_json $'\xe9-\xc0\xaf-\xed\xa0\x80\n.'
	equal "$(cat found)" '\ufffd-\ufffd\ufffd-\ufffd\ufffd\ufffd\n.'
}

run_cases
