#!/bin/bash
# Modules keep their names after they are unloaded
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"
# shellcheck source=lib/modules.sh
. "$(dirname "$0")/lib/modules.sh"

# The maps that a flight recorder writes at its end have no time, and overtake the others.
case_map_at_the_tail_does_not_take_an_earlier_ones_build_id() {
	setup
	install_modules
	keep_module_page
	for _ in 1 2 3 4 5; do
		record -a --tail-synthesize -- bash -c \
			"insmod busy_p.ko; cat /sys/module/busy_p/sections/.text >before
			$(spin p); unload p; insmod busy_b.ko; $(spin b)"
		[ "$(text_of b)" != "$(cat before)" ] || break
		unload b
	done
	equal "$(text_of b)" "$(cat before)"
	rmmod busy_b
	names
	equal "$(grep -o '^busy_._spin' names | uniq | xargs)" 'busy_p_spin busy_b_spin'
}

# perf needs a turn on a CPU to fetch the symbols, and a module that spins cannot be preempted.
case_module_from_elsewhere_is_named_after_it_has_gone() {
	setup
	for options in '' -z -a; do
		rm -rf .debug
		insmod busy_a.ko
		record $options -- bash -c "
			sleep 0.5
			$(spin a)
			unload a
			insmod busy_b.ko
			sleep 0.5
			$(spin b)
			unload b"
		names
		grep busy_._spin names | uniq >spins
		equal "$(xargs <spins)" 'busy_a_spin ([busy_a]) busy_b_spin ([busy_b])'
	done
}

case_module_whose_file_is_newer_is_named_after_it_has_gone() {
	setup
	install_modules
	insmod "$folder/busy_b.ko"
	cp busy_p.ko "$folder/busy_b.ko"
	record -- sh -c "sleep 0.5; $(spin b); rmmod busy_b"
	names
	has names '^busy_b_spin '
	lacks names busy_p
}

run_cases
