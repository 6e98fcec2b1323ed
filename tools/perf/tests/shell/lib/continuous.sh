#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For the suites of perf record --continuous, whose guests count instructions.

# shellcheck source=cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/cases.sh"
# shellcheck source=spinners.sh
. "$(dirname "${BASH_SOURCE[0]}")/spinners.sh"

need_continuous() {
	need_spinners
	need_kernel_option PERF_EVENTS_BUDGET
	need_kernel_option PERF_EVENTS_WAITS
}

# continuous FOLDER ARGUMENTS: with a file each second.
continuous() { perf record -q --continuous "$1" --switch-output=1s --max-overhead=20% "${@:2}"; }

# near VALUE WANTED MARGIN
near() { holds "$1 >= $2 - $3 && $1 <= $2 + $3"; }

# seconds REGEX OPTIONS: of the samples whose command or function matches.
seconds() {
	perf script -G -F comm,period,ip,sym "${@:2}" |
		awk "/$1/"' { ns += $(NF - 2) } END { print ns / 1e9 }'
}
