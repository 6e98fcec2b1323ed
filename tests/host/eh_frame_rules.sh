#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's rule finder, built for this machine, against libdw for every row of real programs.
# build: need nodejs:node python3:usr/bin/python3
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"

# agree FILE...: no rule differs or is left out, and none takes more than a quarter of a sample's steps.
agree() {
	"$top/tests/eh-frame/build.sh" compare gcc -O2 -Wall -Werror "$top/tests/eh-frame/compare.c" \
		-Wl,--no-as-needed -ldw -lelf
	./compare "$@" >rows
	equal "$(wc -l <rows)" $#
	equal "$(awk '$1 < 100 || $2 || $3 || $4 > 4096' rows)" ''
}

# libraries_of GUEST CPU
libraries_of() {
	need_guest "$1"
	local root=$O/sysroot-$1
	agree "$root"/bin/{bash,busybox} "$root/lib/$2-linux-gnu"/{libc.so.6,libm.so.6,ld*.so.1} \
		"$root/usr/lib/$2-linux-gnu"/lib{dw,elf,zstd,traceevent}.so.1
}

case_libraries_and_runtimes_of_this_machine() {
	need_guest x86_64
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	agree /usr/lib/x86_64-linux-gnu/{libc.so.6,ld-linux-x86-64.so.2,libstdc++.so.6,libcrypto.so.3} \
		/usr/bin/python3 "$(command -v node)" "$(command -v busybox)"
}

case_libraries_of_s390x() { libraries_of s390 s390x; }
case_libraries_of_arm64() { libraries_of arm64 aarch64; }

run_cases
