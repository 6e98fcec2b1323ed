#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Known KVM exits, from the perf_events selftests. For use with cases.sh.
# On x86 their program kvm_exits, which has to be on the PATH, runs a guest.
# On s390 their module of that name fires the tracepoints.

need_kvm_exits() {
	local module
	need_root
	case $(uname -m) in
	x86_64)
		command -v kvm_exits >/dev/null || skip "needs the selftests' kvm_exits"
		[ ! -e /dev/kvm ] || return 0
		need_disposable_kernel
		for module in "${PERF_TEST_MODULES:-}"/{irqbypass,kvm,kvm-amd}.ko; do
			[ ! -e "$module" ] || insmod "$module" || break
		done
		[ -e /dev/kvm ] || skip "needs /dev/kvm" ;;
	s390x)
		need_disposable_kernel
		[ -e "${PERF_TEST_MODULES:-}/kvm_exits.ko" ] || skip "needs PERF_TEST_MODULES" ;;
	*)
		skip "nothing makes known exits on $(uname -m)" ;;
	esac
}

# make_exits VCPU ROUNDS
make_exits() {
	if [ "$(uname -m)" = s390x ]; then
		insmod "$PERF_TEST_MODULES/kvm_exits.ko" vcpu_id="$1" rounds="$2"
		rmmod kvm_exits
	else
		kvm_exits "$1" "$2"
	fi
}

# record_exits FILE|- [OPTION...]: 10 rounds on vcpu 0, then 3 on vcpu 5 in another process.
record_exits() {
	export -f make_exits
	perf kvm -o "$1" stat record -q "${@:2}" -- bash -c 'make_exits 0 10 && make_exits 5 3'
}

# Prints "count name" for the exits of one round.
exits_per_round() {
	if [ "$(uname -m)" = s390x ]; then
		printf '%s\n' '7 Wait state' '6 0xB2 STSI' '5 0xEB LCTLG' '4 SIGP external call' \
			'3 DIAG (0x500) KVM virtio functions' '2 Prog Specification' \
			'1 External interruption'
	elif grep -qw svm /proc/cpuinfo; then
		printf '%s\n' '7 io' '4 cpuid' '3 msr' '1 hlt'
	else
		printf '%s\n' '7 IO_INSTRUCTION' '4 CPUID' '3 MSR_READ' '1 HLT'
	fi
}

# counts FILE: prints "count name" for each row, summed over all the tables in FILE.
counts() {
	sed -En 's/^ *(.*[^ ]) +([0-9]+) +[0-9.]+% +[^ ]+% .*/\2 \1/p' "$1" |
		awk '{ n = $1; sub(/^[0-9]+ /, ""); sum[$0] += n }
		     END { for (name in sum) print sum[name], name }' | sort -rn
}

# missing_rounds FILE ROUNDS: prints the rows that FILE should have, and does not.
missing_rounds() {
	local count name rows
	rows=$'\n'$(counts "$1")$'\n'
	while read -r count name; do
		[[ $rows == *$'\n'"$((count * $2)) $name"$'\n'* ]] || echo "$((count * $2)) $name"
	done < <(exits_per_round)
}

has_rounds() {
	local missing
	missing=$(missing_rounds "$@")
	[ -z "$missing" ] || fail "$1 lacks: $missing, in: $(cat "$1")"
}
