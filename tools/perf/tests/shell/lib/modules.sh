#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For cases that profile the selftests' busy modules.

setup() {
	need_module busy_a
	need_kernel_option PERF_EVENTS_REPLAY
	at_end 'for name in a b p; do rmmod busy_$name; done 2>/dev/null'
	cp "$PERF_TEST_MODULES"/busy_?.ko .
}

install_modules() {
	folder=/lib/modules/$(uname -r)/perf-test
	mkdir -p "$folder"
	cp busy_?.ko "$folder"
	at_end "rm -r $folder"
}

spin() { echo "echo ${2:-200} >/sys/module/busy_$1/parameters/spin_ms"; }
text_of() { cat "/sys/module/busy_$1/sections/.text"; }
record() { ${RECORDER:-perf} record -q -e cpu-clock:k -F 500 "$@"; }

names() {
	${READER:-perf} script -F ip,sym,dso --show-kernel-path "$@" |
		awk '{ print $2, $3 }' | uniq >names
}

# The memory of a module is free again only after a grace period, and a flush of vmalloc's.
unload() {
	rmmod "busy_$1"
	sleep 0.3
}

# x86 frees the huge page that modules share when the last one goes, and puts the next elsewhere.
keep_module_page() { insmod busy_a.ko; }

export -f unload
