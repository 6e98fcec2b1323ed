#!/bin/bash
# perf kvm stat record, report and live against known exits
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/kvm_exits.sh
. "$(dirname "$0")/lib/kvm_exits.sh"

# report FILE [OPTION...]: into the file 'table'.
report() { perf kvm -i "$1" stat report --stdio "${@:2}" >table 2>&1 || fail "$(cat table)"; }

# On an emulated debug kernel, perf takes half a minute just to start.
eventually() {
	local deadline=$((SECONDS + 180))
	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*, in: $(cat screen)"
		sleep 0.3
	done
}

# start_live STDIN: sets $live to its pid, and returns once it is counting.
start_live() {
	# It counts the exits of every guest on the machine.
	need_disposable_kernel
	need_kvm_exits
	perf kvm stat live <>"$1" >screen 2>&1 &
	live=$!
	at_end "kill -KILL $live 2>/dev/null"
	eventually grep -q 'Total Samples' screen
}

live_shows_rounds() { [ -z "$(missing_rounds screen "$1")" ]; }
live_has_ended() { ! kill -0 "$live" 2>/dev/null; }

case_report_counts_each_exit_by_vcpu_and_process() {
	need_kvm_exits
	record_exits data
	report data
	has_rounds table 13
	# On s390 an exit is known by its last refinement only.
	lacks table 'UNKNOWN| Instruction | Program interruption |0x.. (SIGP|DIAG) '

	report data --vcpu 5
	has_rounds table 3
	lacks table '% +0\.00us'
	report data --pid "$(perf script -i data -F pid | awk 'NR == 1 { print $1 }')"
	has_rounds table 10

	refuses 'no --event=hcall on (x86|s390), which has: vmexit' \
		perf kvm -i data stat report --stdio --event hcall
}

case_x86_reports_ports_mmio_and_msrs() {
	[ "$(uname -m)" = x86_64 ] || skip "only x86 has these reports"
	need_kvm_exits
	record_exits data
	report data --event ioport
	equal "$(counts table | xargs)" '65 0x10:POUT 26 0x30:PIN'
	report data --event mmio
	equal "$(counts table | xargs)" '26 0x8000:W 13 0x9000:R'
	report data --event msr
	equal "$(counts table | xargs)" '39 0x1b:R'
}

case_pipe_is_read_like_a_file() {
	need_kvm_exits
	record_exits - | tee pipe | report -
	has_rounds table 13
	report pipe --vcpu 0
	has_rounds table 10

	perf record -q -e dummy:u -o - -- true | cat >other
	refuses 'No trace sample' perf kvm -i other stat report --stdio
}

case_older_perf_reads_the_recording() {
	need_stock_perf
	need_kvm_exits
	record_exits data
	diff <(perf script -i data -F tid,time,event) <(perf-stock script -i data -F tid,time,event)
	# On s390 it decodes the exits of IBM's machines only.
	[ "$(uname -m)" != s390x ] || return 0
	report data
	perf-stock kvm -i data stat report --stdio 2>&1 | diff table -
}

case_s390_records_its_cpuid() {
	local cpuid
	[ "$(uname -m)" = s390x ] || skip "only s390 has /proc/sysinfo"
	need_kvm_exits
	cpuid=$(awk '/^(Manufacturer|Type|Model):/ { for (i = 2; i <= NF; i++) print $i }' \
		/proc/sysinfo | xargs | tr ' ' ,)
	[[ $cpuid == *,*,* ]]
	record_exits data
	perf report --header-only -i data >header
	has header "^# cpuid : $cpuid(,|\$)"
}

case_live_shows_a_burst_in_full_and_quits_on_q() {
	mkfifo keys
	start_live keys
	make_exits 0 10
	eventually live_shows_rounds 10
	echo q >keys
	eventually live_has_ended
	wait "$live"
	has_rounds screen 10
}

case_live_shows_the_rest_when_interrupted() {
	start_live /dev/null
	make_exits 0 10
	kill -INT "$live"
	eventually live_has_ended
	wait "$live"
	has_rounds screen 10
}

run_cases
