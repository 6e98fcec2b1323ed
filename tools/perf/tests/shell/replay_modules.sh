#!/bin/bash
# Samples in modules get the right names
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/modules.sh
. "$(dirname "$0")/lib/modules.sh"

case_a_large_module_does_not_cover_its_neighbour() {
	setup
	install_modules
	insmod busy_p.ko
	insmod busy_b.ko
	unload p
	insmod busy_a.ko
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
	keep_module_page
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

case_module_loaded_twice_is_named_both_times() {
	setup
	install_modules
	record -a -- sh -c "for i in 1 2; do insmod busy_b.ko; $(spin b); rmmod busy_b; done"
	READER='timeout -s KILL 300 perf' names
	holds "$(grep -c '^busy_b_spin ' names) >= 2"
	timeout -s KILL 300 perf report --stdio >report 2>said
	has report busy_b_spin
	lacks said 'Map missing'
}

# random_steps SEED: prints a script. Whatever spins in a module takes that module's name first.
random_steps() {
	local name state=$1 loaded=" "
	for _ in {1..24}; do
		state=$(((state * 1103515245 + 12345) % 2147483648))
		name=m0000$((state / 65536 % 6 + 1))
		if [[ $loaded != *" $name "* ]]; then
			echo "insmod $name.ko"
			loaded+="$name "
		elif ((state / 1048576 % 4)); then
			echo "rmmod $name; sleep 0.05"
			loaded=${loaded/ $name / }
			continue
		fi
		echo "(printf $name >/proc/self/comm"
		echo "echo 60 >/sys/module/$name/parameters/spin_ms)"
	done
}

# Half of the modules are installed. One of the others has no names once it is unloaded.
case_random_loads_and_unloads_never_give_a_wrong_name() {
	setup
	need_selftest clone_module
	install_modules
	clone_module busy_b.ko . 6
	cp m0000[123].ko "$folder"
	at_end 'for i in 1 2 3 4 5 6; do rmmod m0000$i; done 2>/dev/null'

	for seed in 1 2 3; do
		random_steps $seed >steps
		record -a -- sh -e steps
		for moment in 'as they were left' 'all unloaded'; do
			echo "seed $seed, modules $moment"
			timeout -s KILL 300 perf script -F comm,ip,sym >samples
			awk '$3 ~ /^m0.*_spin$/ && $3 != $1 "_spin"' samples >wrong
			lacks wrong .
			awk '$1 ~ /^m0000[123]$/ && $3 == "[unknown]"' samples >unnamed
			lacks unnamed .
			for name in $(grep -o 'printf m0000[123]' steps | cut -d' ' -f2); do
				has samples " ${name}_spin$"
			done
			awk '/^m0/ { print $1 }' /proc/modules | xargs -r rmmod
		done
		perf script --show-mmap-events |
			sed -En 's/.*MMAP -1.0: .(0x[0-9a-f]*).*(m0[0-9]*)(.ko|])$/\1 \2/p' >>places
	done
	holds "$(sort -u places | cut -d' ' -f1 | uniq -d | wc -l) > 0"
}

case_files_are_looked_for_only_once_a_module_is_hit() {
	setup
	install_modules
	insmod busy_a.ko
	insmod busy_b.ko
	files_opened record -- sh -c "$READ_ZEROES"
	lacks opened '^/lib/modules/.*perf-test'

	files_opened record -- sh -c "$(spin a); $(spin b)"
	equal "$(grep -c "^$folder/*$" opened)" 1
	lacks opened busy_p
}

case_inject_adds_only_the_modules_that_were_hit() {
	setup
	install_modules
	insmod busy_a.ko
	insmod busy_b.ko
	for options in -B --buildid-mmap; do
		record $options -- sh -c "$(spin b)"
		for mode in -b --jit; do
			perf inject $mode -i perf.data -o injected
			perf buildid-list -i injected >ids
			lacks ids busy_a
			names -i injected
			has names '^busy_b_spin '
		done
	done
}

case_inject_of_build_ids_into_maps_keeps_the_names() {
	setup
	install_modules
	insmod busy_b.ko
	for options in '' --no-replay; do
		record $options -- sh -c "$(spin b)"
		perf inject --mmap2-buildid-all -i perf.data -o injected
		names -i injected
		has names '^busy_b_spin '
	done
	# Only a map that the kernel has stated may pass for exact.
	perf script -i injected --show-mmap-events >maps
	has maps 'MMAP2 .* ---[ps] .*busy_b.ko$'
}

# No sample lands in stuck.ko, which only calls the scheduler.
case_module_that_is_only_a_caller_has_its_path() {
	setup
	need_module stuck
	install_modules
	cp "$PERF_TEST_MODULES/stuck.ko" "$folder"
	insmod "$folder/stuck.ko"
	at_end 'rmmod stuck'
	perf record -q --call-graph fp -e context-switches -c 1 -- \
		sh -c 'echo exec >/proc/perf-stuck & sleep 1; kill -9 $!; wait'
	perf script --show-mmap-events >maps
	has maps "MMAP .* $folder/stuck.ko$"
}

case_compressed_module_is_named_from_its_file() {
	setup
	install_modules
	gzip "$folder/busy_b.ko"
	record -- sh -c "insmod busy_b.ko; $(spin b); rmmod busy_b"
	names
	has names '^busy_b_spin .*/busy_b.ko.gz'
}

case_module_outside_lib_modules_is_named_from_the_first_sample() {
	setup
	insmod busy_b.ko
	record -- sh -c "$(spin b 1500)"
	perf script -F time,ip,sym | grep busy_b_spin | tr -d : | awk '{ print $1 }' >stamps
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
	insmod busy_a.ko
	insmod busy_b.ko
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
	$ON_ONE_CPU perf record -e cpu-clock -- sh -c "$READ_ZEROES; $(spin b)" 2>warnings
	lacks warnings '^[^[]'
	names -k "$VMLINUX"
	has names '^busy_b_spin '
	perf script -k "$VMLINUX" -F ip,sym,dso --show-kernel-path >all
	has all ' read_zero .*vmlinux'
	lacks all 'unknown. .*(vmlinux|kernel)'
}

run_cases
