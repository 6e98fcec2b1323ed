# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For the scripts in bench/guest/. They share their folder with the programs of bench/.
set -euo pipefail
PATH+=:$PWD results=$PWD
cd /tmp
echo 4194304 | tee /proc/sys/kernel/pid_max >/proc/sys/kernel/threads-max
ulimit -u unlimited
# So that each run copies the same amount of stack, and crosses the same pages.
echo 0 >/proc/sys/kernel/randomize_va_space

on_stock_kernel() { ! zcat /proc/config.gz | grep PERF_EVENTS_REPLAY >/dev/null; }
calc() { awk "BEGIN { printf \"%.10g\\n\", $* }"; }
median() { sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

# heading TITLE LEFT RIGHT
heading() { printf '\n%-52s %10s %10s %8s   %s\n' "$1" "$2" "$3" ratio target; }

# row NAME LEFT RIGHT [LOWEST [HIGHEST]]: bounds are for LEFT / RIGHT.
row() {
	awk -v name="$1" -v left="$2" -v right="$3" -v low="${4:-}" -v high="${5:-}" 'BEGIN {
		ratio = right > 0 ? left / right : 0
		target = low == "" ? (high == "" ? "" : "<= " high) : high == "" ? ">= " low : low " to " high
		missed = left == "" || (low != "" && ratio < low) || (high != "" && (ratio > high || right <= 0))
		printf "  %-50s %10.1f %10.1f %8.3f   %s%s\n", name, left, right, ratio, target, missed ? "  MISSED" : ""
	}'
}

# grow_crowd PROCESSES: each has 50 threads and 400 mappings.
grow_crowd() { crowd "$1" 50 400 >/dev/null; }

# cost SCOPE PART COLUMN: from the table of perf.data. Column 4 is the count, and 5 the time.
cost() {
	perf report --show-profiling-cost -t, 2>/dev/null |
		awk -F, -v scope="$1" -v part="$2" -v column="$3" '$1 == scope && $3 == part { print $column }'
}
