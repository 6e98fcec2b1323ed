#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Both guests record. The s390 guest and this machine read it all, and must print the same.
# build: scripts/build.sh perf perf-stock
# shellcheck disable=SC2317 # run_cases calls the cases
# shellcheck source=tests/recordings/lib.sh
. "$(dirname "$0")/../recordings/lib.sh"
perf=$top/build/perf
guests='x86_64 s390'
if [ "$ARCHES" != "$guests" ]; then
	echo "ok cross_arch # SKIP ARCH= leaves out one of its two guests"
	exit
fi

make_recordings callchains compressed registers threads sideband system group strings sleeps dwarf \
	unnamed stat intervals sched kmem trace syscalls wall waits || exit
for guest in $guests; do
	env -C "$made/$guest" ../read.sh "$perf" here
done
(cd "$made" && in_guest s390 <<-'END') || exit
	for guest in x86_64 s390; do (cd $guest && ../read.sh perf s390); done
	for file in s390/here/*.inject; do
		perf-stock script -f -i $file -F comm,tid,time,event,ip,sym --kallsyms s390/kallsyms \
			--symfs /nonexistent >$file.stock 2>&1 || true
	done
	perf script -i s390/dwarf.data -F ip >s390/unwound
	perf script -i x86_64/dwarf.data -F ip >x86_64/not-unwound 2>x86_64/not-unwound.err
	perf script -i s390/unnamed.data -F ip,sym >s390/another-boot
	perf script -i x86_64/unnamed.data -F ip,sym >x86_64/unnamed 2>&1
END

# same RECORDING: every command succeeds, and says the same in both places.
same() {
	local guest file
	for guest in $guests; do
		for file in "$made/$guest/here/$1".*.err; do
			has "$file" '^status 0$'
			diff "$file" "${file/\/here\//\/s390\/}"
			file=${file%.err}
			case $file in
			*.inject) ;;
			*.repipe) cmp "$file" "${file/\/here\//\/s390\/}" ;;
			# A true pipe's time is that of the reading, and each reader has its own copy of the vdso.
			*) diff -a -I '^# captured on' -I '^ */tmp/perf-vdso' "$file" "${file/\/here\//\/s390\/}" | head -n 20
			   equal "${PIPESTATUS[0]}" 0 ;;
			esac
		done
	done
}

# all RECORDING LABEL REGEX: it is in the output for each guest, as a file and as a pipe.
all() {
	for file in "$made"/{x86_64,s390}/here/"$1".*."$2"; do
		has "$file" "$3"
	done
}

case_callchains() {
	same callchains
	all callchains script '[a-z]\+0x[0-9a-f]+ \(\[kernel'
	has "$made/s390/here/callchains.pipe.report" '^# arch : s390x$'
}

case_wall_clock() {
	same wall
	all wall script ' asleep sleep'
}

case_waits_read_as_they_were_shown() {
	same waits
	for guest in $guests; do diff "$made/$guest"/{waits.live,here/waits.data.text}; done
	all waits json '"debit".*"mutex journal .*"deadlocked": true.*"hang_debit"'
}

case_compressed() {
	same compressed
	all compressed stats 'SAMPLE events: +[1-9]'
}

case_threads() {
	same threads
	all threads script ' dd .* page-faults'
}

case_system_wide() {
	same system
	all system script 'SWITCH_CPU_WIDE OUT.*next pid/tid'
}

case_groups() {
	same group
	all group report 'group \{ page-faults, task-clock \}|task-clock'
}

case_kmem() {
	same kmem
	all kmem stat 'Total bytes requested: [1-9]'
}

case_addresses_and_registers() {
	same registers
	all registers script '\[001\].*ABI:2 '
	all registers evlist 'clockid: 1\b'
}

case_side_band() {
	same sideband
	for record in 'SWITCH OUT' NAMESPACES 'MMAP2 .*<[0-9a-f]{40}>\]: r-xp /bin/busybox'; do
		all sideband script "PERF_RECORD_$record"
	done
}

case_tracepoints_with_strings() {
	same strings
	all strings script 'sched_process_exec: filename=/bin/sh pid='
	all strings stats 'SAMPLE events: +[1-9]'
	all strings evlist 'config: 0x[0-9a-f]+ \(sched:sched_process_exec\)'
}

case_stat() {
	same stat
	all stat report.err '[0-9]\.[0-9]{2} msec task-clock'
	all stat report.err ' 1 +sched:sched_process_exec'
	for file in "$made"/{x86_64,s390}/stat.pipe; do "$perf" report --header-only -f -i "$file" >header; done
}

case_stat_reports_the_intervals_that_it_printed_live() {
	same intervals
	for guest in $guests; do
		# perf 7.3 shows no metrics for events that are named with -e.
		[ "$BASE" != 6.12 ] || has "$made/$guest/intervals.live" 'CPUs utilized'
		diff "$made/$guest/intervals.live" <(grep -v '^status' "$made/$guest/here/intervals.data.report.err")
	done
	all intervals report.err ' S-?[0-9] .* cpu-clock'
}

case_stock_perf_reads_the_additions_to_stat_and_trace() {
	cd "$made/x86_64"
	"$top/build/perf-stock" stat report -i - <stat.pipe 2>&1 | diff - <(grep -v '^status' here/stat.pipe.report.err)
	diff <("$top/build/perf-stock" script -f -i trace.data) <("$perf" script -f -i trace.data)
}

case_sched() {
	same sched
	all sched latency '^ +usleep:'
	all sched map ' usleep:'
	all sched history 'usleep\['
}

case_trace() {
	same trace
	all trace trace.err 'chdir\(filename: 0x[0-9a-f]+\) += -1 ENOENT'
	same syscalls
	all syscalls trace.err 'exit_group\(arg0: 42,'
}

case_inject_between_pipes_changes_nothing() {
	for file in "$made"/{x86_64,s390}/{sideband,strings}.pipe; do
		cmp "$file" "${file%/*}/here/${file##*/}.repipe"
	done
}

case_inject_merges_sched_stat() {
	same sleeps
	"$perf" script -i - -F event,trace <"$made/s390/here/sleeps.data.repipe" >merged
	has merged 'prev_comm=.* next_comm='
}

# Each recording is rewritten on the other byte order, and read by stock perf on its own.
# Without --symfs, that machine alone would name a sample in its programs or its vdso.
case_inject_writes_what_stock_perf_reads() {
	local fields file name
	for file in "$made"/{x86_64/s390,s390/here}/*.inject; do
		name=${file##*/}
		fields=(-F 'comm,tid,time,event,ip,sym' --kallsyms "${file%/*/*}/kallsyms" --symfs /nonexistent)
		[ -e "$file.stock" ] || "$top/build/perf-stock" script -f -i "$file" "${fields[@]}" >"$file.stock" 2>&1
		"$perf" script -f -i "${file%/*/*}/${name%.inject}" "${fields[@]}" >expected
		has expected '[0-9]: '
		diff expected "$file.stock" | head -n 20
		cmp expected "$file.stock"
	done
}

case_inject_keeps_the_machine_and_the_build_ids() {
	local here=$made/s390/here
	"$perf" report --header-only -i - <"$here/strings.data.repipe" >from-file
	"$perf" report --header-only -f -i "$here/strings.pipe.inject" >from-pipe
	has from-file '^# arch : s390x$'
	has from-pipe '^# arch : s390x$'
	"$perf" script -i - <"$here/strings.data.repipe" | diff - "$here/strings.data.script"
	"$perf" buildid-list -f -i "$here/compressed.data.inject" >ids
	has ids 'kernel.kallsyms'
}

case_inject_refuses_to_mix_byte_orders() {
	refuses "this machine's byte order" "$perf" inject --jit -f -i "$made/s390/group.data" -o out
}

case_another_kernel_is_not_named_from_this_one() {
	for file in "$made"/{x86_64,s390}/unnamed.{data,pipe}; do
		"$perf" script -f -i "$file" -F ip,sym >names 2>advice
		has advice '^No kallsyms or vmlinux for the recorded kernel \('"$BASE"'.* -k, .* --kallsyms'
		has names '\[unknown\]'
		lacks names '[0-9a-f] [a-z_]+$'
	done
	has "$made/x86_64/unnamed" '^No kallsyms or vmlinux for the recorded kernel'
	# The same kernel still is, though it has been booted again.
	has "$made/s390/another-boot" '[0-9a-f] [a-z_]+$'

	"$perf" script -f -i "$made/s390/unnamed.data" -F ip,sym -k "$(vmlinux_of s390)" >names
	has names '[0-9a-f] [a-z_]+$'
	"$perf" script -f -i "$made/s390/unnamed.data" -F ip,sym -k "$(vmlinux_of x86_64)" >names 2>&1
	has names 'is not for the architecture of the recording'
	lacks names '^ *[0-9a-f]+ [a-z_]+$'
}

# shellcheck disable=SC2016 # Perl's variables
case_another_build_of_this_release_is_not_named_either() {
	# The kernel's map grows by a page, as if it had been configured differently.
	edit 'substr($body, 16, 8) = u64(get("Q", $body, 16) + 4096) if $body =~ /\[kernel.kallsyms\]_/' \
		<"$made/s390/unnamed.data" >rebuilt.data
	in_guest s390 <<<'perf script -f -i rebuilt.data -F ip,sym >names 2>&1'
	has names '^No kallsyms or vmlinux for the recorded kernel'
}

case_another_architectures_programs_are_not_named_from_this_ones() {
	mkdir -p root/bin
	cp "$perf" root/bin/busybox
	"$perf" script -v -f -i "$made/s390/registers.pipe" --symfs root -F ip,sym >names 2>log
	has log 'Ignoring .*/bin/busybox, which is for another architecture'
	"$perf" inject -b -i "$made/s390/registers.pipe" -o injected
	"$perf" buildid-list -i injected >ids
	lacks ids "$("$perf" buildid-list -i /bin/busybox)"
}

case_inject_does_not_cache_this_kernels_symbols() {
	"$perf" inject -b -f -i "$made/s390/callchains.data" -o injected
	"$perf" buildid-list -i injected >ids
	has ids 'kernel.kallsyms'
	equal "$(find . -name kallsyms)" ''
}

case_cache_lines_are_those_of_the_recording() {
	local size
	for size in 64 4096; do
		# One cache in the feature CACHE, and that size in CLN_SIZE.
		# shellcheck disable=SC2016 # Perl's variables
		edit 'my $feat = $type == 80 && length $body > 8 ? get("Q", $body) : 0;
			$body = u64(34) . u32('$size') . u32(0) if $feat == 34;
			$before = record(80, u64(20) . join("", map u32($_), 1, 1, 1, '$size', 1, 1) .
				(u32(4) . "D\0\0\0") x 3) if $feat == 3;
			$type = 68 if $feat == 20' <"$made/x86_64/registers.pipe" >pipe
		"$perf" report -i pipe --stdio -q --mem-mode --sort dcacheline >lines
		grep -Eo '0x[0-9a-f]{8,}' lines >"addresses-$size"
	done
	has addresses-64 '[^0]0$'
	lacks addresses-4096 '[^0].?.?$'
}

case_the_build_id_cache_travels() {
	"$perf" --buildid-dir "$made/s390/symbols" script -f -i "$made/s390/sleeps.data" >names
	has names ' schedule\+0x'
}

# first_frames FILE: of each callchain that perf script has printed.
first_frames() { awk -v RS= '{ print $1 }' "$1"; }

case_another_architectures_stack_is_unwound_as_it_is_there() {
	[ "$BASE" != 6.12 ] || skip "perf 6.12 unwinds only its own architecture"
	"$perf" --buildid-dir "$made/s390/symbols" script -f -i "$made/s390/dwarf.data" -F ip >frames
	awk -v RS= 'NF > 3' frames >deep
	has deep '[0-9a-f]'
	diff "$made/s390/unwound" frames
}

case_another_architectures_stack_is_not_unwound() {
	[ "$BASE" = 6.12 ] || skip "perf $BASE unwinds it"
	"$perf" script -f -i "$made/s390/dwarf.data" -F ip >frames 2>warning
	for file in warning "$made/x86_64/not-unwound.err"; do
		equal "$(grep -c 'Cannot unwind' "$file")" 1
	done
	has frames '[0-9a-f]'
	diff <(first_frames "$made/s390/unwound") <(tr -d ' \t' <frames | grep .)

	"$perf" script -f -i "$made/x86_64/dwarf.data" -F ip -G >ips
	diff <(tr -d ' ' <ips) <(first_frames "$made/x86_64/not-unwound")
}

run_cases
