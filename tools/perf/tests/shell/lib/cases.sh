#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For suites made of case_* functions. Each case runs under 'set -e' in a folder
# of its own, which is also its $HOME, and fails at the first command that fails,
# even inside a pipeline. In "a && b", though, a failure of a goes unnoticed.
#
# Cases that need more than perf skip unless it is provided:
#   VMLINUX             the running kernel's vmlinux
#   PERF_TEST_MODULES   the folder of the perf_events selftests' modules
#   perf-stock          on the PATH: an older perf, to check that it can read along
#   crowd and the like  on the PATH: programs of the perf_events selftests
#   DISPOSABLE_KERNEL   set if the kernel's settings may be changed
#
# If CASES is set, only the cases run whose names match that regular expression.

skip() {
	echo "$*" >"$HOME/.skipped"
	exit 2
}

fail() {
	echo "$*"
	exit 1
}

need_root() { [ "$(id -u)" = 0 ] || skip "needs root"; }
need_vmlinux() { [ -r "${VMLINUX:-}" ] || skip "needs VMLINUX"; }
need_stock_perf() { command -v perf-stock >/dev/null || skip "needs perf-stock"; }
need_selftest() { command -v "$1" >/dev/null || skip "needs the selftests' $1"; }

need_disposable_kernel() {
	need_root
	[ -n "${DISPOSABLE_KERNEL:-}" ] || skip "needs DISPOSABLE_KERNEL"
}

kernel_config() { zcat /proc/config.gz 2>/dev/null || cat "/boot/config-$(uname -r)"; }
has_kernel_option() { kernel_config | grep -x "CONFIG_$1=y" >/dev/null; }
need_kernel_option() { has_kernel_option "$1" || skip "needs CONFIG_$1"; }

need_module() {
	need_disposable_kernel
	[ -e "${PERF_TEST_MODULES:-}/$1.ko" ] || skip "needs PERF_TEST_MODULES"
}

# at_end COMMAND: runs when the case ends, however it ends; the last one given runs first.
at_end() { cleanups="$*; ${cleanups:-}"; }

# set_sysctl NAME VALUE: until the case ends.
set_sysctl() {
	need_disposable_kernel
	at_end "echo $(cat "/proc/sys/kernel/$1") >/proc/sys/kernel/$1"
	echo "$2" >"/proc/sys/kernel/$1"
}

# mask FILE...: as a container does, until the case ends.
mask() {
	need_disposable_kernel
	for file; do
		mount --bind /dev/null "$file"
		at_end "umount $file"
	done
}

# as_nobody CAPABILITY|none COMMAND
as_nobody() {
	local caps=+$1
	[ "$1" != none ] || caps=-all
	setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps "$caps" --ambient-caps \
		"$caps" "${@:2}"
}

# has FILE REGEX and lacks FILE REGEX
has() {
	if ! grep -Eq -- "$2" "$1"; then
		head -n 40 "$1"
		fail "$1 lacks /$2/"
	fi
}

lacks() {
	[ -e "$1" ] || fail "no $1"
	! grep -E -m 10 -- "$2" "$1" || fail "$1 has /$2/"
}

# any PATTERN: some file matches it.
any() { compgen -G "$1" >/dev/null; }

equal() { [ "$1" = "$2" ] || fail "'$1' is not '$2'"; }
# holds EXPRESSION: as awk sees it.
holds() { awk "BEGIN { exit !($1) }" || fail "not true: $1"; }
# refuses REGEX COMMAND: it fails, and says so.
refuses() {
	! "${@:2}" >refusal 2>&1 || fail "accepted: ${*:2}"
	has refusal "$1"
}

# wait_for COMMAND: until it succeeds, for at most ten minutes of a slow machine's.
wait_for() {
	for _ in {1..6000}; do
		! "$@" || return 0
		sleep 0.1
	done
	fail "never true: $*"
}

# files_opened COMMAND: runs it, and leaves in "opened" the paths that perf tried to open.
files_opened() {
	local trace=/sys/kernel/tracing
	need_disposable_kernel
	need_kernel_option KPROBE_EVENTS
	echo 'p:perf_test_open do_sys_openat2 path=+0($arg2):ustring' >>$trace/kprobe_events
	echo 1 >$trace/events/kprobes/perf_test_open/enable
	echo >$trace/trace
	"$@" || touch failed
	echo 0 >$trace/events/kprobes/perf_test_open/enable
	sed -n 's/^ *perf[-a-z]*-[0-9].* path="\(.*\)"$/\1/p' $trace/trace >opened
	echo '-:perf_test_open' >>$trace/kprobe_events
	[ ! -e failed ] || fail "failed: $*"
	has opened .
}

# Spends its time in the kernel, under vfs_read().
export READ_ZEROES="dd if=/dev/zero of=/dev/null bs=4k count=10000 status=none"

# For a case that accepts no warning. If a hypervisor stops one CPU while it writes a record,
# perf can finish two rounds on another, and then rightly warns that the record is out of order.
export ON_ONE_CPU="taskset -c 0"

run_cases() {
	local name folder status=2 result
	for name in $(compgen -A function case_ | grep -E "${CASES:-}"); do
		folder=$(mktemp -d "${TMPDIR:-/tmp}/perf-test.XXXXXX")
		chmod 777 "$folder"
		(
			cd "$folder" || exit
			export HOME=$folder PERF_BUILDID_DIR=$folder/.debug
			trap 'set +e; eval "${cleanups:-}"' EXIT
			trap 'echo "line $LINENO: $BASH_COMMAND"' ERR
			set -eE -o pipefail
			"$name"
		) >"$folder.log" 2>&1
		result=$?
		if [ $result = 0 ]; then
			echo "ok ${name#case_}"
			[ $status = 1 ] || status=0
		elif [ -e "$folder/.skipped" ]; then
			echo "ok ${name#case_} # SKIP $(cat "$folder/.skipped")"
		else
			sed 's/^/# /' "$folder.log"
			echo "not ok ${name#case_}"
			status=1
		fi
		rm -rf "$folder" "$folder.log"
	done
	exit $status
}
