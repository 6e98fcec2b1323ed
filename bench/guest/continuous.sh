#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Questions to a folder of 144 files and of 1,440, and a folder that has to stay within its limit.
# A file here has a second at 99 Hz, not a minute, since an emulator takes that long for it.
# shellcheck source=bench/lib.sh
. ./lib.sh

# record FOLDER SECONDS [OPTIONS]: a new program is deployed every 10 seconds.
record() {
	# shellcheck disable=SC2016
	perf record -q --continuous "$1" --switch-output=1s --max-overhead=50% "${@:3}" -- bash -c '
		for ((i = 0; i < $0; i++)); do
			((i % 10)) || { { cat "$1"; echo $i; } >new; chmod +x new; mv new app; }
			sleep 1 & ./app plain 20; wait
		done' "$2" "$results/spinner_a" >/dev/null
}

# measure ARGUMENTS: leaves the time in $ms, and the memory in $kib.
measure() {
	timed "$@" >figures
	read -r ms _ kib <figures
}

record day 1440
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
perf data convert -i day --to-flamegraph day.html
row 'the flame graph of the day, against 5 MB (kB)' $(($(stat -c %s day.html) / 1000)) 5000 '' 1

heading 'after 1,000 rotations and 100 deploys' folder limit
limit=$(($(du -sk day | cut -f1) / 4))
record kept 1000 --keep ${limit}K
rm app
row 'size (KiB)' "$(du -sk kept | cut -f1)" $limit '' 1
perf script -i kept -G -F comm,ip,sym | awk '$1 == "app"' >samples
row 'samples of the program that have names, of all' "$(grep -vc unknown samples)" "$(wc -l <samples)" 1
