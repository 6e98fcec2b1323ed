#!/bin/bash
# Samples in modules get the right names
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

setup() {
	need_disposable_kernel
	need_kernel_option PERF_EVENTS_REPLAY
	[ -e "${PERF_TEST_MODULES:-}/busy_a.ko" ] || skip "needs PERF_TEST_MODULES"
	at_end 'for name in a b p; do rmmod busy_$name; done 2>/dev/null'
	cp "$PERF_TEST_MODULES"/busy_?.ko .
}

install_modules() {
	folder=/lib/modules/$(uname -r)/perf-test
	mkdir -p "$folder" && cp busy_?.ko "$folder"
	at_end "rm -r $folder"
}

spin() { echo "echo ${2:-200} >/sys/module/busy_$1/parameters/spin_ms"; }
text_of() { cat "/sys/module/busy_$1/sections/.text"; }
record() { ${RECORDER:-perf} record -q -e cpu-clock:k -F 500 "$@"; }
names() {
	${READER:-perf} script -F ip,sym,dso --show-kernel-path "$@" |
		awk '{ print $2, $3 }' | uniq >names
}

case_a_large_module_does_not_cover_its_neighbour() {
	setup
	install_modules
	insmod busy_p.ko && insmod busy_b.ko && unload p && insmod busy_a.ko
	record -- sh -c "$(spin b)"
	names
	has names '^busy_b_spin .*(/busy_b.ko|kcore)'
	lacks names busy_a

	# The map starts at .text, which on s390 is not where the module does.
	perf script --show-mmap-events >maps
	has maps "\\[$(text_of b | sed 's/0x0*/0x/')\\(.*busy_b.ko"
	need_stock_perf
	READER=perf-stock names
	has names '^busy_b_spin '
}

# The memory of a module is free again only after a grace period, and a flush of vmalloc's.
unload() { rmmod "busy_$1" && sleep 0.3; }
export -f unload

case_module_loaded_meanwhile_is_named_with_its_init_code() {
	setup
	install_modules
	for output in '-o file' '-z -o file' '-a --threads -o folder' '-o -'; do
		# shellcheck disable=SC2086
		record $output \
			-- bash -c "insmod busy_a.ko init_ms=200; $(spin a); rmmod busy_a" >./-.data
		input=${output##* }
		names -i "${input/-/./-.data}"
		has names '^busy_a_init '
		has names '^busy_a_spin .*/busy_a.ko'
	done
	need_stock_perf
	equal "$(perf-stock script -i ./-.data | wc -l)" "$(perf script -i ./-.data | wc -l)"
	# An older perf puts the running kernel's maps from kcore in place of the recorded ones.
	[ ! -e /proc/kcore ] || return 0
	READER=perf-stock names -i ./-.data
	has names busy_a
}

case_hit_in_init_code_puts_the_module_in_the_cache() {
	setup
	install_modules
	record -- sh -c 'insmod busy_a.ko init_ms=200; rmmod busy_a'
	rm "$folder"/*
	names
	has names '^busy_a_init '
}

case_module_at_the_address_of_another_has_its_own_names() {
	setup
	install_modules
	for _ in 1 2 3 4 5; do
		insmod busy_p.ko
		before=$(text_of p)
		record -- bash -c "$(spin p); unload p; insmod busy_b.ko; $(spin b)"
		[ "$(text_of b)" != "$before" ] || break
		unload b
	done
	equal "$(text_of b)" "$before"
	names
	equal "$(grep -o '^busy_._spin' names | uniq | xargs)" 'busy_p_spin busy_b_spin'
}

case_module_outside_lib_modules_is_named_from_the_first_sample() {
	setup
	insmod busy_b.ko
	record -- sh -c "$(spin b 1500)"
	perf script -F time,ip,dso | grep busy_b | tr -d : | awk '{ print $1 }' >stamps
	window=$(head -n 1 stamps),$(sed -n 3p stamps)
	names --time "$window"
	has names '^busy_b_spin '

	need_vmlinux
	rmmod busy_b
	names -k "$VMLINUX"
	has names '^busy_b_spin '
}

case_installed_file_of_another_build_is_not_used() {
	setup
	install_modules
	cp busy_p.ko "$folder/busy_b.ko"
	insmod busy_b.ko
	record -- sh -c "$(spin b)"
	rmmod busy_b
	names
	has names '^busy_b_spin '
	find .debug -name kallsyms >cached
	has cached busy_b
}

case_modules_without_files_share_one_copy_of_kallsyms() {
	setup
	insmod busy_a.ko && insmod busy_b.ko
	record -- sh -c "$(spin a); $(spin b)"
	rmmod busy_a busy_b
	stat -c %i .debug/*busy_?*/*/kallsyms >inodes
	equal "$(wc -l <inodes) $(uniq inodes | wc -l)" '2 1'
	names
	has names '^busy_a_spin '
	has names '^busy_b_spin '
}

case_masked_proc_files_hide_no_names() {
	setup
	need_vmlinux
	install_modules
	insmod busy_b.ko
	mask /proc/kallsyms /proc/modules
	perf record -e cpu-clock -- sh -c "$READ_ZEROES; $(spin b)" 2>warnings
	lacks warnings '^[^[]'
	names -k "$VMLINUX"
	has names '^busy_b_spin '
	has names '^[a-z].*vmlinux'
}

run_cases
