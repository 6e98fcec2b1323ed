#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings that are truncated, damaged or from a newer perf, in both byte orders.
# build: scripts/build.sh perf perf-stock
# shellcheck disable=SC2016 # Perl's variables
# shellcheck disable=SC2317 # run_cases calls the cases
# shellcheck source=tests/recordings/lib.sh
. "$(dirname "$0")/../recordings/lib.sh"
perf=$top/build/perf
make_recordings callchains compressed strings sideband stat intervals kmem || exit

each() {
	for guest in $ARCHES; do
		printf '%s\n' "${@/#/$made/$guest/}"
	done
}

# perf fails on a damaged recording, having printed what it could.
samples() { { "$perf" script -f -G -F tid,time -i "$1" 2>said || true; } | wc -l; }

# offset_of TYPE N <RECORDING: of its Nth record of that type.
offset_of() { { edit 'print STDERR $offset if $type == '"$1"' && ++$::n == '"$2" >/dev/null; } 2>&1; }

# damaged FILE OFFSET: every reader says where, and fails without crashing.
damaged() {
	local command status
	for command in script 'report --stdio' 'report --stats' 'inject -o out'; do
		status=0
		# shellcheck disable=SC2086
		timeout 20 "$perf" $command -f -i "$1" >printed 2>said || status=$?
		has said "truncated or damaged at offset $(printf %#x "$2") "
		equal "$status" 1
	done
}

case_a_cut_in_the_records_leaves_those_before_it() {
	for file in $(each callchains.{data,pipe}); do
		at=$(offset_of 9 4 <"$file")
		for more in 3 20; do
			head -c $((at + more)) "$file" >short
			damaged short "$at"
			equal "$(samples short)" 3
		done
	done
}

case_a_cut_in_the_features_leaves_all_samples() {
	for file in $(each {callchains,compressed,strings}.data); do
		end=$("$perf" report -f --header-only -i "$file" | sed -n 's/^# feat offset *: //p')
		for size in "$end" $((end + 500)); do
			head -c "$size" "$file" >short
			! "$perf" script -f -i short >printed 2>said || fail "accepted"
			has said 'truncated or damaged at offset'
			equal "$(samples short)" "$(samples "$file")"
		done
	done
}

case_a_cut_in_the_header_is_named() {
	for file in $(each callchains.data); do
		for size in 50 150; do
			head -c "$size" "$file" >short
			refuses 'truncated or damaged at offset' "$perf" report -i short
		done
	done
	for file in $(each strings.pipe); do
		head -c 300 "$file" >short
		for command in report evlist 'sched latency' trace; do
			# shellcheck disable=SC2086
			refuses 'truncated or damaged at offset' "$perf" $command -i short
		done
	done
}

case_an_unfinished_recording_is_read() {
	for file in $(each callchains.data); do
		end=$("$perf" report -f --header-only -i "$file" | sed -n 's/^# feat offset *: //p')
		head -c "$end" "$file" | perl -0777pe 'substr($_, 48, 8) = "\0" x 8' >killed
		damaged killed "$end"
		equal "$(samples killed)" "$(samples "$file")"
	done
}

case_a_record_without_a_size_ends_the_reading() {
	for file in $(each callchains.{data,pipe}); do
		edit '$size = 0 if $type == 9 && ++$::n == 4' <"$file" >bad
		damaged bad "$(offset_of 9 4 <"$file")"
		equal "$(samples bad)" 3
	done
}

case_a_bad_record_is_left_out() {
	for file in $(each callchains.{data,pipe}); do
		# A callchain that is longer than its sample.
		edit 'substr($body, 24, 16) = u64(5000) x 2 if $type == 9 && ++$::n == 4' <"$file" >bad
		damaged bad "$(offset_of 9 4 <"$file")"
		equal "$(samples bad)" $(($(samples "$file") - 1))
	done
	for file in $(each sideband.{data,pipe}); do
		edit 'substr($body, 8, 8) = u64(1 << 40) if $type == 16 && !$::n++' <"$file" >bad
		damaged bad "$(offset_of 16 1 <"$file")"
	done
}

case_a_string_outside_its_tracepoint_is_not_followed() {
	for file in $(each strings.data); do
		# The sample of the exec need not come first, as each CPU has a ring of its own.
		edit 'if ($type == 9 && $body =~ m{/bin/sh} && !$::n++) {
			substr($body, index($body, "/bin/sh") - 12, 4) = u32(0x8ffff); print STDERR $offset }' \
			<"$file" >bad 2>offset
		damaged bad "$(cat offset)"
	done
}

case_a_feature_that_claims_too_much_is_left_out() {
	for file in $(each callchains.pipe); do
		# No events, each with an attr of 2 GiB.
		edit 'substr($body, 8, 8) = u32(0) . u32(1 << 31) if $type == 80 && get("Q", $body) == 12' <"$file" >bad
		refuses 'truncated or damaged at offset .* too short for its feature' "$perf" script -i bad
		equal "$(samples bad)" "$(samples "$file")"
	done
}

case_absurd_tracing_data_is_given_up() {
	for file in $(each strings.data); do
		perl -0777pe 's/(header_event\0).{8}/$1\x7f\0\0\0\0\0\0\x7f/s' <"$file" >bad
		refuses 'tracepoint formats are missing' timeout 20 "$perf" script -i bad
		equal "$(samples bad)" "$(samples "$file")"
	done
}

case_a_pipe_whose_events_are_spoilt_is_refused() {
	for guest in $ARCHES; do
		edit '$type = 65 if $type == 64' <"$made/$guest/stat.pipe" >bad
		refuses 'comes before any event is described' "$perf" stat report -i bad
		edit 'substr($body, 8, 8) = u64(0xf0000000) if $type == 64' <"$made/$guest/strings.pipe" >bad
		status=0
		"$perf" sched -i bad latency 2>said >printed || status=$?
		has said 'tracepoint formats are missing'
		equal "$status" 1
	done
}

case_commands_do_without_the_features() {
	for guest in $ARCHES; do
		head -c $(($(offset_of 77 1 <"$made/$guest/intervals.data") + 24)) "$made/$guest/intervals.data" >short
		refuses 'msec|cpu-clock' "$perf" stat report -i short
		head -c -2000 "$made/$guest/callchains.data" >short
		refuses 'Converted and wrote' "$perf" data convert --force --to-json out -i short
	done
}

case_a_command_that_fails_says_so_in_its_status() {
	for file in $(each callchains.pipe); do
		# An index of ids with one that no event has.
		edit 'substr($body, 8, 8) = u64(1 << 40) if $type == 69' <"$file" >bad
		for command in report 'data convert --force --to-json out'; do
			# shellcheck disable=SC2086
			refuses 'failed to process type: 69|processing failed .*\(69\)' "$perf" $command -i bad
		done
	done
}

case_a_record_that_cannot_be_decompressed_is_named() {
	for file in $(each compressed.pipe); do
		# Spoil zstd's magic number, which is in the first compressed record of either type.
		edit 'print STDERR $offset if ($type == 81 || $type == 83) && $body =~ s/\x28\xb5\x2f\xfd/junk/ && !$::n++' \
			<"$file" >bad 2>offset
		refuses "offset $(printf %#x "$(cat offset)") .* cannot be decompressed" "$perf" report -i bad
	done
}

# The rest of the stream depends on what was lost, so zstd must not be asked again.
case_zstd_stream_is_not_used_after_an_error() {
	for file in $(each compressed.pipe); do
		edit '$before = record(81, "junk" x 2) x 2 if $type == 81 || $type == 83' <"$file" >bad
		refuses 'cannot be decompressed' "$perf" report -i bad
		equal "$(grep -c 'failed to decompress' refusal)" 1
	done
}

case_odd_forks_and_maps_crash_nothing() {
	for file in $(each sideband.pipe); do
		# A task that is its own parent, in another process.
		edit 'substr($body, 0, 16) = join "", map u32($_), 7, 8, 9, 9 if $type == 7;
			$before = record(3, u32(7) . u32(9) . "x" . "\0" x 7 . substr $body, 24) if $type == 7' \
			<"$file" >bad
		"$perf" report --stdio -i bad >printed 2>&1
		# A program that is first mapped as if it were a module.
		edit 'if ($type == 10 && $body =~ /busybox/ && !$::n++) { $misc = 1 }' <"$file" >bad
		"$perf" report --stdio -i bad >printed 2>&1
	done
}

case_a_tracepoint_may_have_no_raw_data() {
	for file in $(each strings.pipe); do
		edit 'substr($body, 24, 8) = u64(get("Q", $body, 24) & ~(1 << 10)) if $type == 64' <"$file" >bare
		"$perf" report --stdio -s trace -i bare >printed
		has printed '100.00% +N/A'
	done
}

case_half_a_topology_is_printed() {
	for file in $(each callchains.data); do
		# Feature 13 without dies. Its strings have so much padding that perf looks for them anyway.
		perl -0777pe 'my $o = /^PERFILE2/ ? "<" : ">"; my ($at, $size, $bits) = unpack "x40 (QQ x16 Q)$o", $_;
			$at += $size + 16 * unpack "%b*", pack "Q", $bits & (1 << 13) - 1;
			my $topology = pack "((L L a128)2 x16)$o", (1, 128, "0-1") x 2;
			substr($_, $at, 16) = pack "(QQ)$o", length, length $topology;
			$_ .= $topology . pack "L$o", 1000' <"$file" >odd
		"$perf" report --header-only -I -i odd >header
		has header '^# sibling threads : 0-1$'
	done
}

case_a_numa_node_may_have_no_cpus() {
	for file in $(each kmem.pipe); do
		edit 'sub node { u32($_[0]) . u64(1) x 2 . u32(64) . pack "a64", $_[1] }
			$body = u64(14) . u32(2) . node(0, "0-1") . node(1, "") . u32(0)
				if $type == 80 && get("Q", $body) == 13' <"$file" >numa
		MALLOC_CHECK_=3 "$perf" kmem -i numa stat >summary
		has summary 'Cross CPU allocations'
	done
}

case_compressed2_is_read() {
	for file in $(each compressed.pipe); do
		as_compressed2 <"$file" >newer
		"$perf" report --stats -i newer >stats
		has stats 'COMPRESSED2 events'
		equal "$(samples newer)" "$(samples "$file")"

		edit 'substr($body, 0, 8) = u64(70000) if $type == 83' <newer >bad
		damaged bad "$(offset_of 83 1 <newer)"
	done
}

# warns_once FILE ORIGINAL
warns_once() {
	"$perf" report --stats -i "$1" >stats 2>said
	equal "$(cat said)" "$(grep -m 1 '^Skipping unknown' said)"
	has said .
	equal "$(samples "$1")" "$(samples "$2")"
	"$perf" inject -i "$1" -o injected
	equal "$(samples injected)" "$(samples "$2")"
}

case_unknown_records_are_skipped() {
	# The first types that this base lacks, of the kernel's and of perf's.
	local next='23, 87'
	[ "$BASE" != 6.12 ] || next='22, 84'
	for file in $(each strings.pipe); do
		edit '$before = join "", map record($_, "x" x 16), '"$next"', 47, 49, 63, 111, 127, 70000 if $type == 9' \
			<"$file" >newer
		warns_once newer "$file"
	done
}

case_unknown_features_are_skipped() {
	for file in $(each strings.pipe); do
		# Two more features, which moves the mark that ends them.
		edit 'if ($type == 80 && length $body == 8) {
			my $end = get("Q", $body);
			$before = record(80, u64($end) . "x" x 8) . record(80, u64($end + 1) . "x" x 8);
			$body = u64($end + 2) }' \
			<"$file" >newer
		warns_once newer "$file"
	done
	for file in $(each callchains.data); do
		perl -0777pe 'substr($_, 88, 8) = "\0\0\0\1\1\0\0\0"' <"$file" >newer
		warns_once newer "$file"
	done
}

# It splits its long records into parts of 65,535 bytes, and has tracepoint formats in one of those.
case_simpleperfs_files_are_not_called_damaged() {
	for file in $(each strings.pipe); do
		edit '$before = record(32772, "x" x 65527) . record(32772, "x" x 9) . record(32773, "") if $type == 9' \
			<"$file" >android
		warns_once android "$file"
		"$perf" report --stats -i android 2>said >stats
		has said "Android's simpleperf"
	done

	# Its own feature, 129, in place of the first, which is that of the formats.
	need_guest x86_64
	perl -0777pe 'my ($at, $size) = unpack "x40 (QQ)<", $_;
		my $n = unpack "%32b*", substr $_, 72, 32;
		substr($_, 72, 1) ^= "\2"; substr($_, 88, 1) = "\2";
		substr($_, $at + $size, 16 * $n) =~ s/(.{16})(.*)/$2$1/s' <"$made/x86_64/strings.data" >android
	"$perf" report --stats -i android 2>said >stats
	lacks said 'damaged|newer'
}

case_thread_map_whose_size_has_wrapped_is_passed_over() {
	for file in $(each strings.pipe); do
		for threads in 2731 3000 5461; do
			edit '$body = substr u64('$threads') . "\0" x 65536, 0, (16 + 24 * '$threads') % 65536 - 8
				if $type == 73' <"$file" >wrapped
			"$perf" script -i wrapped >printed
			equal "$(samples wrapped)" "$(samples "$file")"
		done
	done
}

case_a_larger_attr_is_read() {
	for file in $(each callchains.data); do
		# Its one attr, with 8 more bytes, moves to the end of the file.
		perl -0777pe 'my $o = /^PERFILE2/ ? "<" : ">"; my ($size, $at) = unpack "x16 (QQ)$o", $_;
			my $attr = substr $_, $at, $size; substr($attr, -16, 0) = "\0" x 8;
			substr($attr, 4, 4) = pack "L$o", $size - 8;
			substr($_, 16, 24) = pack "(QQQ)$o", $size + 8, length, $size + 8; $_ .= $attr' <"$file" >newer
		equal "$(samples newer)" "$(samples "$file")"
	done
	for file in $(each strings.pipe); do
		edit 'if ($type == 64) { $::was = get("L", $body, 4); substr($body, $::was, 0) = "\0" x 8;
			substr($body, 4, 4) = u32($::was + 8) }' <"$file" >newer
		equal "$(samples newer)" "$(samples "$file")"
	done
}

# The same places are hit each time, though what is there differs from run to run.
case_no_stray_bytes_crash_a_reader() {
	for file in $(each {callchains,compressed,sideband,stat}.{data,pipe}); do
		command='report --stdio --header -I'
		[[ $file != */stat.* ]] || command='stat report'
		for seed in {1..10}; do
			perl -0777pe 'srand '"$seed"'; for my $n (1 .. 4) { substr($_, rand length, 1) = chr rand 256 }' \
				<"$file" >bad
			# shellcheck disable=SC2086
			perl -e 'alarm 20; exec @ARGV' "$perf" $command -i bad >printed 2>&1 || status=$?
			[[ ${status:-0} -lt 129 || $status -gt 160 ]] || fail "$file, seed $seed: status $status"
		done
	done
}

run_cases
