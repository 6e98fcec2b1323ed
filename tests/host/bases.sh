#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf of each base on the kernel of each, and their recordings in each other's perf.
# build: build_default_base
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
export DEBUG=0 TESTKIT=''

# perf_of BASE series|stock
perf_of() { echo "$(shared=$O cache_of "$1")/$2/perf-x86_64/perf"; }

# Leaves recordings named PERF-on-KERNEL.FORM, and beside each what its own perf printed.
record_everywhere() {
	local kernel name
	[ "$BASE" != "$default_base" ] || skip "runs with the other base, as BASE=${bases[0]}"
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	need_guest x86_64
	for name in "${bases[@]}"; do
		cp "$(perf_of "$name" series)" "perf-$name"
	done

	for kernel in "${bases[@]}"; do
		BASE=$kernel in_guest x86_64 <<-END
			for name in ${bases[*]}; do
				perf=./perf-\$name out=\$name-on-$kernel
				record="\$perf record -a -g -e cpu-clock --overhead --sleeping-stacks"
				\$record -o \$out.file -- $READ_ZEROES 2>\$out.said
				\$record -q -z -o \$out.packed -- $READ_ZEROES
				\$record -q -o - -- $READ_ZEROES >\$out.pipe
				sleep 1000 | cat &
				\$perf waits --full -a -o \$out.waits >\$out.text
			done
		END
	done
	rm perf-*
}

samples() { "$1" script -f -i "$2" -G -F comm,tid,time,period,event,ip 2>said | sort | tr -s ' '; }
costs() { "$1" report -f -i "$2" --show-profiling-cost -t, 2>said | grep -v '^event,'; }

# reads_alike WRITER FILE KERNEL
reads_alike() {
	local reader perf own
	own=$(perf_of "$1" series)
	samples "$own" "$2" >expected
	has expected ' dd .* cpu-clock'
	has expected ' sleeping: '
	samples "$(perf_of "$1" stock)" "$2" | diff expected -

	for reader in "${bases[@]}"; do
		perf=$(perf_of "$reader" series)
		samples "$perf" "$2" | diff expected -
		lacks said 'damaged|failed'
		diff <(costs "$own" "$2") <(costs "$perf" "$2")
		"$perf" report -f -i "$2" --header-only >header
		has header '^# kernel HZ : 250$'
		"$perf" script -f -i "$2" -F ip,sym -k "$(shared=$O cache_of "$3")/series/kernel-x86_64/vmlinux" >names
		has names ' vfs_read$'
	done
}

case_each_perf_records_on_each_kernel_and_the_other_reads_it() {
	record_everywhere
	for writer in "${bases[@]}"; do
		for kernel in "${bases[@]}"; do
			out=$writer-on-$kernel
			lacks "$out.said" 'WARNING|Couldn.t|not available'
			for form in file packed pipe; do
				reads_alike "$writer" "$out.$form" "$kernel"
			done

			for reader in "${bases[@]}"; do
				"$(perf_of "$reader" series)" waits --full -f -i "$out.waits" 2>said | diff "$out.text" -
			done
			has "$out.text" 'waits for pipe:'
		done
	done
}

run_cases
