#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The facts against the kernel's own files, over several boots.
# build: scripts/build.sh perf perf-stock
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
perf=$top/build/perf

# boot ARCH NAME: leaves NAME.data, and sets $offset once it is checked against kallsyms and vmlinux.
boot() {
	local vmlinux linked symbol=_text
	# There, kallsyms starts later.
	[ "$1" != arm64 ] || symbol=_stext
	vmlinux=$(vmlinux_of "$1")
	in_guest "$1" <<-END
		grep ' $symbol\$' /proc/kallsyms >$2.text
		perf --buildid-dir saved record -q -g -e cpu-clock -o $2.data -- $READ_ZEROES
		perf report --header-only -i $2.data >$2.header
		mount --bind /dev/null /proc/kallsyms
		perf record -q --no-replay -g -e cpu-clock -o $2.masked -- $READ_ZEROES
	END
	linked=$(nm "$vmlinux" | sed -n "s/ . $symbol\$//p")
	offset=$(printf %#x $((0x$(cut -d' ' -f1 "$2.text") - 0x$linked)) | sed 's/^0$/0x0/')
	has "$2.header" "^# kernel relocation offset : $offset\$"
	has "$2.header" "^# kernel HZ : $(sed -n 's/^CONFIG_HZ=//p' "${vmlinux%/*}/.config")\$"
}

# link_addresses_fit_vmlinux ARCH DATA: each address of vfs_read lies in it, as nm places it.
link_addresses_fit_vmlinux() {
	local start size address
	read -r start size _ < <(nm -S "$(vmlinux_of "$1")" | grep ' vfs_read$')
	"$perf" script -f -i "$2" -k "$(vmlinux_of "$1")" --link-addresses -F ip,sym >script
	has script ' vfs_read$'
	while read -r address _; do
		holds "$((0x$address - 0x$start)) >= 0 && $((0x$address - 0x$start)) <= $((0x$size))"
	done < <(grep ' vfs_read$' script | sort -u)
}

# Prints the name and the samples of each kernel function.
kernel_rows() {
	"$perf" --buildid-dir saved report -qf "$@" --stdio -g none --no-children -F sample,sym |
		awk '$2 == "[k]" { print $3, $1 }' | sort
}

case_two_kaslr_boots_differ_and_still_compare() {
	boot x86_64 one
	first=$offset
	# One boot in some hundreds lands on the same offset.
	for _ in 1 2 3; do [ "$offset" != "$first" ] || boot x86_64 two; done
	[ "$offset" != "$first" ] || fail "the offset is always $offset"

	for kind in data masked; do
		link_addresses_fit_vmlinux x86_64 one.$kind
		"$perf" diff -f -k "$(vmlinux_of x86_64)" -t, -s sym one.$kind two.$kind >paired
		lacks paired '\[k\] 0x'
		# The hottest kernel function has a baseline and a delta: it was found in both.
		grep '\[k\]' paired | sort -rn | sed -n 1p >hottest
		has hottest '^ *[0-9.]+ *, *[-+][0-9.]+%? *,'
	done

	# With the symbols that each boot has saved, a function has two addresses, but one row.
	kernel_rows -i one.data -i two.data >together
	has together '^[a-z_]+ [0-9]{2,}$'
	{ kernel_rows -i one.data; kernel_rows -i two.data; } |
		awk '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }' | sort | diff - together
}

case_offset_is_zero_with_nokaslr() {
	CMDLINE=nokaslr boot x86_64 fixed
	equal "$offset" 0x0
}

case_wake_up_is_not_missed_with_an_unstable_clock() {
	CMDLINE=tsc=unstable in_guest x86_64 <<-END
		dmesg | grep 'sched_clock: Marking unstable\|Marking TSC unstable'
		waits -t run_just_after_a_replay_is_never_missed >results || { cat results; exit 1; }
	END
	has results '^ok 1 waits.run_just_after'
}

case_s390_states_its_offset_and_x86_reads_it() {
	boot s390 big
	[ "$offset" != 0x0 ] || fail "s390 does not run where it is linked"
	"$perf" report -f --header-only -i big.data >here
	diff <(grep '^# kernel' big.header) <(grep '^# kernel' here)
	link_addresses_fit_vmlinux s390 big.masked
}

case_s390_costs_and_sleeping_stacks_read_the_same_here() {
	in_guest s390 <<-END
		options='-q -a -g -e cpu-clock -F 99 --overhead-interval=100 --max-overhead=5 --sleeping-stacks'
		perf record \$options -o file sleep 0.4
		perf record \$options -o - sleep 0.4 >pipe
		for form in file pipe; do
			perf report -i \$form --show-profiling-cost >\$form.there
			perf script -i \$form --show-overhead-events -G -F comm,tid,period,event,sleep_state >>\$form.there
		done
	END
	for form in file pipe; do
		"$perf" report -f -i $form --show-profiling-cost >here
		"$perf" script -f -i $form --show-overhead-events -G -F comm,tid,period,event,sleep_state >>here
		has here '^# kernel cost : [1-9]'
		has here 'sleeping: +S'
		diff $form.there here
	done
}

case_arm64_states_its_offset() {
	boot arm64 arm
	[ "$offset" != 0x0 ] || fail "the guest booted without KASLR"
	link_addresses_fit_vmlinux arm64 arm.masked
}

run_cases
