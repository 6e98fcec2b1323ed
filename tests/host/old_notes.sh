#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The notes and the cache entries of format version 2 still give their names.
# build: scripts/build.sh perf
# shellcheck disable=SC2016 # Perl's variables
# shellcheck source=tests/recordings/lib.sh
. "$(dirname "$0")/../recordings/lib.sh"
perf=$top/build/perf
made_up=00112233445566778899aabbccddeeff00112233

# Leaves a pipe without notes of "app", which is that spinner, and puts another in its place.
record_bare() {
	in_guest x86_64 <<-END
		cp /opt/selftests/spinner_? .
		cp spinner_$1 app
		perf record -q -B --no-buildid-mmap -e cpu-clock:u -o - ./app $2 600 jit_one >bare 2>pid
		cp /tmp/perf-*.map . 2>/dev/null || true
	END
}

# add_note FATE ID PATH: as version 2 wrote it, with no time, size or digest.
add_note() {
	FATE=$1 ID=$2 FILE=$3 edit 'if ($type == 10 && substr($body, 64) =~ m{^/work/app\0}) {
		my @inode = $ENV{FILE} eq "/work/app" ? unpack("x32 L L Q Q", $body) : (0) x 4;
		my $text = sprintf "%d %d:%d %d %d %s", $ENV{FATE}, @inode, $ENV{FILE};
		my $entry = pack("l H40 C x3 Z*", -1, $ENV{ID}, length($ENV{ID}) / 2, $text);
		$entry .= "\0" x (-length($entry) % 8);
		$before = pack("L S S", 67, 1 << 15, 8 + length $entry) . $entry;
	}' <bare >noted
}

# add_entry ID PATH FILE
add_entry() {
	install -D "$3" ".debug$2/$1/elf"
	mkdir -p ".debug/.build-id/${1:0:2}"
	ln -s "../..$2/$1" ".debug/.build-id/${1:0:2}/${1:2}"
}

top_name() {
	"$perf" script -f -i "$1" -F ip,sym | awk '{ print $2 }' | sort | uniq -c | sort -rn |
		awk 'NR == 1 { print $2 }'
}

case_copy_under_its_build_id() {
	record_bare a plain
	id=$("$perf" buildid-list -i spinner_a)
	add_entry "$id" /work/app spinner_a
	add_note 2 "$id" /work/app
	equal "$(top_name bare) $(top_name noted)" '[unknown] hot_a'
}

case_copy_under_an_id_that_perf_made_up() {
	record_bare c plain
	add_entry $made_up /work/app spinner_c
	add_note 3 $made_up /work/app
	equal "$(top_name bare) $(top_name noted)" '[unknown] hot_c'
	"$perf" buildid-list -f -i noted --copies >ids
	has ids "^$made_up /work/app"
}

case_copy_of_a_perf_map() {
	record_bare a jit
	map=$(echo perf-*.map)
	add_entry $made_up "/tmp/$map" "$map"
	add_note 3 $made_up "/tmp/$map"
	equal "$(top_name bare) $(top_name noted)" '[unknown] jit_one'
}

run_cases
