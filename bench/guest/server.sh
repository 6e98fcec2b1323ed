#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'perf record -a' takes to start on a machine like a server.
# installed too
# shellcheck source=bench/lib.sh
. ./lib.sh
# shellcheck source=bench/start-lib.sh
. "$results/start-lib.sh"

which="the guests' perf"
! perf check -q feature bpf || which='the installed perf'

# A distribution spreads its modules over some hundreds of folders.
install_modules() {
	local files=(all/*.ko) folder
	for ((i = 0; i < ${#files[@]}; i += 10)); do
		folder=/lib/modules/$(uname -r)/kernel/$((i / 300))/$i
		mkdir -p "$folder"
		mv "${files[@]:i:10}" "$folder"
	done
}

loading() { perf stat -x, -e task-clock "$1" version 2>&1 >/dev/null | cut -d, -f1; }

warm_up
runs=3
compare "$which, idle" 20 '' ''
row 'loading, as perf version takes' "$(loading perf-stock)" "$(loading perf)"

mkdir all
clone_module "$results/busy_b.ko" all 3150
for file in all/m00{001..150}.ko; do insmod "$file"; done
install_modules
compare "$which, 150 modules" '' 10 ''

crowd tracing >/dev/null
grow_crowd 100
crowd 1 20000 0 >/dev/null
crowd 1 1 60000 >/dev/null
runs=1
compare "$which, server" 12 10 ''

timed graph perf -g
timed fp perf --call-graph fp
heading 'start of perf record -a, server (ms)' -g fp
row "$which" "${ms[perf graph start]}" "${ms[perf fp start]}" '' 1.1

# The first walk makes /proc's inodes, as the first run of stock perf has.
procmap_walk >/dev/null
read -r walk threads maps < <(procmap_walk)
((threads > 25000 && maps > 25000))
heading 'tasks and mappings, server (ms)' walker patched
row "$which, against PROCMAP_QUERY" "$walk" "$(calc "${ms[perf whole start]} - ${ms[perf no-tasks start]}")"
