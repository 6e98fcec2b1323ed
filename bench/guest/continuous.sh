#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Questions to a folder of 144 files and of 1,440, and a folder that has to stay within its limit.
# A file here has a second of samples, not a minute, because a day would take an emulator days.
# shellcheck source=bench/lib.sh
. ./lib.sh

# "kept" has a limit, and "day" gets links to all that is ever in it. Every tenth second has a deploy.
record() {
	# shellcheck disable=SC2016
	perf record -q --continuous kept --keep ${limit}K --switch-output=1s --max-overhead=50% -- bash -c '
		for ((i = 0; i < 1440; i++)); do
			((i % 10)) || { { cat "$0"; echo $i; } >new; chmod +x new; mv new app; }
			((i % 50 < 49)) || cp -al kept/programs kept/perf.data.2* day 2>/dev/null
			./app plain 15 & sleep 1
		done' "$results/spinner_a" >/dev/null
	cp -al kept/.continuous kept/programs kept/perf.data.2* day 2>/dev/null || true
}

# To a terminal, perf would write its progress among the figures.
off_terminal() { { "$@" 2>&1 >&3 | cat >&2; } 3>&1; }

# measure ARGUMENTS: leaves the time in $ms, and the memory in $kib.
measure() {
	off_terminal timed "$@" >figures
	read -r ms _ kib <figures
}

limit=40000
mkdir day
record
mapfile -t files < <(ls day/perf.data.2*)
mkdir tenth
cp -a day/.continuous day/programs "${files[@]:0:144}" tenth

heading 'a folder of perf record --continuous' folder other
for folder in tenth day; do
	nr=$(find $folder -name 'perf.data.2*' | wc -l) one=$folder/${files[100]#*/}
	ended=$(date -r "$one" '+%F %T')
	measure perf report -i "$one" --stdio
	one_ms=$ms
	measure perf report -i $folder --stdio --since "$ended.1" --until "$ended.6"
	row "$nr files: half of one, against that file (ms)" "$ms" "$one_ms" '' 2

	# Twelve files stand for all.
	# shellcheck disable=SC2016
	measure sh -c 'for file; do perf-stock --buildid-dir day/programs report -i $file --stdio; done' - \
		"${files[@]:100:12}"
	loop_ms=$(calc "$ms * $nr / 12")
	measure perf report -i $folder --stdio
	row "$nr files: a loop of stock perf, against all (ms)" "$loop_ms" "$ms" 5
	[ $folder = day ] || tenth_kib=$kib
done
row 'memory for the day, against a tenth (KiB)' "$kib" "$tenth_kib" '' 2
off_terminal perf data convert -i day --to-flamegraph day.html
row 'the flame graph of the day, against 5 MB (kB)' $(($(stat -c %s day.html) / 1000)) 5000 '' 1

heading 'after 1,440 rotations and 144 deploys' folder limit
rm app
row 'size (KiB)' "$(du -sk kept | cut -f1)" $limit '' 1
off_terminal perf script -i kept -G -F comm,ip,sym | awk '$1 == "app"' >samples
row 'samples of the program that have names, of all' "$(grep -vc unknown samples)" "$(wc -l <samples)" 1
