#!/bin/bash
# Plain -g gives whole stacks of programs without frame pointers
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

# Distributions build bash without frame pointers, and it exports its functions.
NEST='f() { if (($1)); then f $(($1 - 1)); else for ((i = 0; i < turns; i++)); do :; done; fi; }'

record() {
	need_kernel_option PERF_EVENTS_EH_FRAME
	perf record -q -e cpu-clock -F 999 "$@"
}

# Leaves a line for each sample: its frames, from the inside out.
stacks() {
	${READER:-perf} script -F ip,sym --no-inline "$@" |
		awk -v RS= '{ for (i = 2; i <= NF; i += 2) printf "%s ", $i; print "" }' >stacks
}

# all_under INNER OUTER: many stacks have the one function, and each of those the other beyond it.
all_under() {
	grep -E "(^| )($1) " stacks >inner
	holds "$(wc -l <inner) >= ${LEAST:-20}"
	equal "$(grep -Evc -- "($1) (.* )?$2 " inner || true)" 0
}

report() { perf report --stdio "$@" 2>said >/dev/null; }

case_stock_perf_reads_whole_stacks_that_hold_no_memory() {
	need_stock_perf
	record -g -- bash -c "$NEST; turns=10000 f 5"
	READER=perf-stock stacks
	all_under execute_arith_for_command\|evalexp main
	perf evlist -v >attrs
	lacks attrs 'REGS_USER|STACK_USER'
	report
	lacks said Callers
}

# With LD_BIND_NOT, every call of a library goes through the dynamic loader.
case_lazy_binding() {
	LD_BIND_NOT=1 record -g -- perf test -w known seeks 20000
	perf script -F ip,sym,dso --no-inline |
		awk -v RS= '/\/ld[-6].*lseek|\/ld[-6].*known_/' >bound
	holds "$(grep -c known_seeks bound) >= 20"
	report
	lacks said Callers
}

# The kernel has to sort the rules of a static program itself, which may take a sample or two.
case_static_program() {
	need_selftest spinner_a
	record -g -- spinner_a plain 1000 >/dev/null
	stacks --time 50%-100%
	all_under hot_a 'outer_a .*main .*_start'
}

case_short_programs_that_are_deleted() {
	record -g -- bash -c "for i in {1..10}; do
		cp $(command -v bash) brief; ./brief -c '$NEST; turns=500 f 2'; rm brief; done"
	stacks --comms brief
	holds "$(wc -l <stacks) >= 50"
	report --comms brief
	lacks said Callers
}

case_every_kind_of_event() {
	need_root
	need_kernel_option PERF_EVENTS_EH_FRAME
	perf record -q -g -e page-faults -c 1 -o faults.data -- perf test -w known faults 100
	stacks -i faults.data
	LEAST=100 all_under known_faults 'known_outer .*main .*_start'
	perf record -q -g -e syscalls:sys_enter_lseek -o seeks.data -- perf test -w known seeks 50
	stacks -i seeks.data
	LEAST=100 all_under known_seeks 'known_outer .*main .*_start'
}

case_sleeper_needs_no_option() {
	need_root
	need_kernel_option PERF_EVENTS_SLEEPING_STACKS
	mkfifo never
	bash -c 'f() { read -r <>never; }; f' &
	at_end "kill $!"
	wait_for grep -qs ') S' /proc/$!/stat
	sleep 0.5
	record --sleeping-stacks -p $! true
	stacks
	LEAST=1 all_under read_builtin main
}

case_sample_program() {
	need_kernel_option PERF_EVENTS_EH_FRAME
	need_selftest perf-stack
	perf-stack >frames
	has frames '^whole$'
	holds "$(wc -l <frames) >= 4"
}

case_trace_has_the_option_too() {
	need_root
	need_kernel_option PERF_EVENTS_EH_FRAME
	perf trace -g -e lseek -o said -- perf test -w known seeks 5
	equal "$(grep -c known_outer said)" 10
	has said ' _start '
}

case_report_says_that_the_limit_cut_the_stacks() {
	record -g -- bash -c "$NEST; turns=10000 f 60"
	report
	has said '^Callers are missing from [0-9.]+% of the samples:$'
	has said "bash: the stack is deeper than the recording's limit$"
	has said 'Raise kernel.perf_event_max_stack'
	report -q
	lacks said .

	record --call-graph eh_frame,3 -- bash -c "$NEST; turns=3000 f 0"
	stacks
	equal "$(awk 'NF > most { most = NF } END { print most }' stacks)" 3
	refuses 'not a number of frames' perf record --call-graph eh_frame,deep true
	perf record --call-graph eh_frame,5000 true 2>said
	has said 'allows only 127 frames'

	set_sysctl perf_event_max_stack 1024
	record -g -- bash -c "$NEST; turns=10000 f 60"
	report
	lacks said Callers
	report --max-stack 100
	has said 'Raise --max-stack'
}

case_report_gives_its_advice_once_for_many_files() {
	record --call-graph eh_frame,3 -- bash -c "for i in {1..8}; do
		cp $(command -v bash) copy\$i; ./copy\$i -c '$NEST; turns=2000 f 0'; done"
	report
	equal "$(grep -c 'Raise kernel' said)" 1
	equal "$(grep -c 'deeper than' said)" 4
	has said '%  the same in [0-9]+ other files$'
}

case_report_says_that_frame_pointers_led_astray() {
	[ "$(uname -m)" = x86_64 ] || skip "only x86 follows any frame pointer"
	record --call-graph fp -- bash -c "$NEST; turns=10000 f 5"
	report
	has said 'its frame pointer leads outside any mapping'
	has said 'Record with --call-graph eh_frame'
}

run_cases
