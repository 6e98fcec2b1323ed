#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The stated cost of sampling cycles against the truth. Only the arm64 guest has a PMU.
# shellcheck source=bench/lib.sh
. ./lib.sh

perf stat -e cycles true 2>&1 | grep '[0-9] *cycles' >/dev/null || exit 0

# stated NAME OPTIONS WORKLOAD
# shellcheck disable=SC2086
stated() {
	local alone with
	alone=$(work $3)
	with=$(perf record -q -B -o perf.data -m 32M --overhead $2 -- work $3)
	row "$1" "$(calc "$(cost kernel total 5) / 1e3")" "$(calc "($with - $alone) / 1e3")" 0.95 1.05
}

work spin 0 1000 >/dev/null
heading 'kernel cost (us)' stated true
stated 'cycles, a fixed period' '-e cycles -c 50000' 'spin 0 100000'
stated 'cycles, 20 kHz' '-e cycles -F 20000' 'spin 0 100000'
stated 'cycles, fp, 60 frames' '-e cycles -c 50000 --call-graph fp' 'spin 60 100000'
