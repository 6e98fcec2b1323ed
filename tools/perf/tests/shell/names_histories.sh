#!/bin/bash
# Random deploys during a recording give no sample a wrong name
# SPDX-License-Identifier: GPL-2.0
#
# Each case tries PERF_HISTORIES histories, from the seed PERF_HISTORY_SEED on.

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/spinners.sh
. "$(dirname "$0")/lib/spinners.sh"

STEPS=7

# pick WORD...: leaves one of them in $picked.
pick() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	shift $((seed / 65536 % $#))
	picked=$1
}

# runs FILE VARIANT MS all|some: prints a command that runs FILE under a name of its own.
# "truth" gets that name, the function, and how many of its samples must have a name.
runs() {
	local need=$4 function=hot_$2
	[ "$2" != s ] || need=some function=hot_a
	nr=$((nr + 1))
	ln -s "$1" run$nr
	echo "run$nr $function $need" >>truth
	echo "./run$nr plain $3"
}

# Prints a command that changes "app", and leaves in $now what that then is.
changes() {
	local next
	pick a b c d e
	next=$picked
	pick "$@"
	case $picked in
	cp)	echo "cp $next app" ;;
	cp-p)	echo "cp -p $next app" ;;
	mv)	echo "cp $next next; mv next app" ;;
	rm)	echo "rm app; cp $next app" ;;
	strip)	echo 'cp s next; mv next app'; next=s ;;
	touch)	echo 'touch app'; next=$now ;;
	esac
	now=$next
}

step() {
	pick run change brief run change during container unmount switch
	case $picked in
	run)	runs app "$now" 600 all ;;
	# It may be over, and its file changed, before perf has heard of it.
	brief)	runs app "$now" 30 some
		changes cp cp-p mv rm strip touch ;;
	change)	changes cp cp-p mv rm strip touch ;;
	during)	echo ': >started; {'
		runs app "$now" 600 all
		echo '} >started & until [ -s started ]; do sleep 0.01; done'
		changes mv rm strip touch
		echo wait ;;
	container)
		pick a b c d e
		echo "unshare -mpf sh -ec 'mount -t tmpfs none box; cp $picked box/app"
		runs box/app "$picked" 600 all
		echo "'" ;;
	unmount)
		pick a b c d e
		echo "mount -t tmpfs none box; cp $picked box/app"
		runs box/app "$picked" 600 all
		echo 'umount box' ;;
	switch)	echo 'kill -USR2 $PPID' ;;
	esac
}

write_history() {
	local nr=0 now=a
	rm -f run* truth app perf.data*
	cp a app
	for ((i = 0; i < STEPS; i++)); do step; done
	runs app "$now" 100 all
}

# Prints what is amiss with the samples on its input.
judge() {
	awk 'NR == FNR { wanted[$1] = $2; need[$1] = $3; next }
		!($1 in wanted) || $2 != "U" { next }
		$4 == wanted[$1] { right[$1]++ }
		$4 != wanted[$1] && $4 ~ /^(hot|outer)_/ && $4 !~ substr(wanted[$1], 4) "$" {
			print $1, "is wrongly", $4
		}
		$4 == "[unknown]" && need[$1] == "all" { print $1, "lacks a name" }
		END {
			for (run in need)
				if (need[run] == "all" && !right[run]) print run, "has no sample"
		}
	' truth - | sort | uniq -c
}

# histories NUMBER OPTION...: the number gives each case histories of its own.
histories() {
	local first=${PERF_HISTORY_SEED:-1} seed
	need_spinners
	mkdir box
	at_end 'umount box 2>/dev/null'
	for ((history = first; history < first + ${PERF_HISTORIES:-1}; history++)); do
		seed=$((history * 7919 + $1))
		write_history >script
		perf record -q -e cpu-clock:u -F 250 "${@:2}" -- \
			sh -ec 'exec >/dev/null; . ./script' >piped
		[ ! -s piped ] || mv piped perf.data

		# Another build is there by the time that anybody reads it.
		pick a b c d e
		cp "$picked" app
		for file in perf.data*; do
			perf script -i "$file" -G -F comm,misc,ip,sym
		done | judge >amiss
		[ ! -s amiss ] || fail "seed $history: $(cat amiss truth script)"
		pick keep rm keep
		[ "$picked" = keep ] || rm -r .debug
	done
}

case_file() { histories 1 -o perf.data; }
case_compressed() { histories 2 -o perf.data -z; }
case_pipe() { histories 3 -o -; }
case_rotation() { histories 4 -o perf.data --switch-output=1s; }

# overwrite_and_dump COMMAND: which runs after each build.
overwrite_and_dump() {
	need_spinners
	need_kernel_option PERF_EVENTS_REPLAY
	mkfifo started
	for build in a b c d; do ln -s app "run_$build"; done
	perf record -q -e cpu-clock:u -F 250 -o perf.data --overwrite --switch-output=signal -- \
		sh -ec 'for build in a b c d; do
			cp $build app
			./run_$build plain 500 >started &
			read pid <started
			kill -USR2 $PPID
			wait
			eval "$0"
		done' "$1"
	for build in a b c d; do echo "run_$build hot_$build some"; done >truth
	for file in perf.data*; do perf script -i "$file" -G -F comm,misc,ip,sym; done >samples
	judge <samples >amiss
	lacks amiss .
	has samples 'run_d .* hot_d$'
}

case_program_that_is_overwritten_and_starts_just_before_a_dump() { overwrite_and_dump :; }

# As other processes come and go, perf forgets a file that none of them maps.
case_forgotten_program_that_is_overwritten_and_starts_just_before_a_dump() {
	overwrite_and_dump 'seq 12 | xargs -n 1 sh -c "usleep 50000"'
}

case_flight_recorder() {
	need_kernel_option PERF_EVENTS_REPLAY
	histories 5 -o perf.data --overwrite --switch-output=signal
}

run_cases
