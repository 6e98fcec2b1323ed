#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For cases that read what a profile cost.

# shellcheck disable=SC2034
seeks=(-e syscalls:sys_enter_lseek -- perf test -w known seeks)
costs() { perf report --show-profiling-cost -t, "$@" >costs 2>warnings; }
# sum SCOPE PART COLUMN
sum() {
	awk -F, -v scope="$1" -v part="$2" -v column="$3" '
		$1 == scope && $3 == part { sum += $column } END { printf "%.0f\n", sum }' costs
}
stated() { sed -n "s/^# $1 : \([0-9]*\) ns$/\1/p" costs; }

# top_until REGEX OPTIONS: perf top ends when its input does.
top_until() {
	: >screen
	{ wait_for grep -Eq "$1" screen; echo q; } |
		perf top --stdio -d 1 -e cpu-clock -F 100 "${@:2}" >screen 2>&1
}
