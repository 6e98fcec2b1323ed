#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fuzzes the reading of perf.data, starting from what the guests record, and beside it the kernel's
# finder of rules in .eh_frame, for FUZZ_SECONDS.
# The corpus and any finding are left in build/fuzz; 'build/fuzz/PROGRAM FILE' repeats one.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"
seconds=${FUZZ_SECONDS:-600} out=$top/build/fuzz objects=$cache/series/perf-$host
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "FUZZ_SECONDS='$seconds' is not a number of seconds"
export ARCHES=${ARCH:-x86_64 s390} TIMEOUT=400
need clang libclang-rt-dev:usr/share/doc/libclang-rt-dev llvm:llvm-symbolizer

# Only these are instrumented. They take the place of their copies in perf's own objects.
sources=(data envelope evsel header memswap session tool zstd
	bad-recordings/{bounds,decompress,feature-layout,lost-formats,newer-perf,record-layout,report,sample-check}
	cross-arch/{pipe-header,swap-back} inject/facts names/{digest,file-note,jit-map}
	overhead/{print,table,throttle,warn} replay/map-id waits/{chains,json,print,records,runtime,summary,waits,words}
	wall-clock/detail blame/{explain,holder,json,judge,print,read,timeline}
	export/{flamegraph,folded,pprof,profile} folder/{filter,member} time-of-day/{anchor,parse})

build() {
	local flags name libs
	# Records in a file are not always aligned, and never were.
	local cc=(clang -g -O1 -w '-fsanitize=address,undefined' -fno-sanitize=alignment -fno-sanitize-recover=all)
	mapfile -t flags < <(grep -m 1 '^cmd_' "$objects/util/.session.o.cmd" | tr ' ' '\n' |
		grep -E '^-(I|D[A-Z_])' | grep -Ev 'NDEBUG|FORTIFY')
	# Were perf to notice ASan, it would lay its structs out differently from the other objects.
	flags+=('-D__has_feature(x)=0' -include "$objects/PERF-VERSION-FILE" "-DBASE_${BASE/./_}")
	for name in "${sources[@]/#/$tree/tools/perf/util/}" "$top/tests/fuzz/perf-data"; do
		CCACHE_DIR=${CCACHE_DIR:-$shared/ccache} ccache "${cc[@]}" -fsanitize=fuzzer-no-link "${flags[@]}" \
			-c "$name.c" -o "$tmp/${name//\//-}.o"
	done
	objcopy --localize-symbol=main "$objects/perf-in.o" "$tmp/builtins"
	mapfile -t libs < <(readelf -d "$objects/perf" | sed -n 's/.*NEEDED.*\[\(.*\)\]/-l:\1/p')
	"${cc[@]}" -fsanitize=fuzzer -o "$out/perf-data" -Wl,--allow-multiple-definition "$tmp"/*.o "$tmp/builtins" \
		-Wl,--start-group "$objects"/lib*.a "$objects"/lib*/lib*.a -Wl,--end-group "${libs[@]}"
}

# None has tracepoints: their formats are parsed by libtraceevent, which is not under test.
seed() (
	# shellcheck source=/dev/null
	. "$top/tests/recordings/lib.sh"
	make_recordings callchains compressed registers sideband group stat costs wall waits
	for guest in $ARCHES; do
		for file in "${made:?}/$guest"/*.{data,pipe}; do cp "$file" "$out/corpus/$guest-${file##*/}"; done
		# Two versions of a JIT's map, whose lines are in the notes themselves.
		# shellcheck disable=SC2016 # Perl's variables
		edit 'for my $since (1, 2) {
			my $note = "2 0:0 0 0 $since 9 0 - /tmp/perf-1.map\0\n1000 20 one\n1010 20 two\n";
			$before .= record(67, "\0" x 28 . pack("a68", $note)) if $type == 3;
		}' <"$made/$guest/callchains.pipe" >"$out/corpus/$guest-jit.pipe"
		as_compressed2 <"$made/$guest/compressed.pipe" >"$out/corpus/$guest-compressed2.pipe"
	done
)

# Small libraries of each guest, and the same without a table.
seed_rules() {
	local file
	for file in {,"$shared"/sysroot-*}/lib/*-linux-gnu/lib{dl.so.2,util.so.1,BrokenLocale.so.1}; do
		[ ! -e "$file" ] || cp "$file" "$out/files/$(cksum <"$file" | cut -d' ' -f1)"
	done
	for table in eh-frame-hdr no-eh-frame-hdr; do
		clang -w -O2 -shared -fPIC -s -Wl,--$table,-z,noseparate-code -o "$out/files/$table" "$top/bench/work.c"
	done
}

if [ -z "${BUILT:-}" ]; then
	for guest in $ARCHES; do ARCH=$guest "$top/scripts/build.sh" kernel perf perf-stock; done
	ARCH=$host "$top/scripts/build.sh" perf
fi
export BUILT=1
mkdir -p "$out"/{corpus,files}
seed_rules
step "Recording the seeds" seed
step "Building the fuzzer" build
step "Building the fuzzer of rules" "$top/tests/eh-frame/build.sh" "$out/eh-frame" clang -g -O1 \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all "$top/tests/fuzz/eh-frame.c"

# perf leaves much to exit(), and a damaged count may ask for more memory than there is.
fuzz() {
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 "$out/perf-data" -max_total_time="$seconds" \
		-max_len=32768 -timeout=20 -close_fd_mask=3 -artifact_prefix="$out/" "$out/corpus"
}
step "Fuzzing rules" "$out/eh-frame" -max_total_time="$seconds" -max_len=32768 -timeout=20 \
	-artifact_prefix="$out/eh-frame-" "$out/files" &
rules=$!
step Fuzzing fuzz
wait $rules
say "No finding in the rules: $(tail -n 1 "$cache/log/Fuzzing-rules.log")"
say "No finding in perf.data: $(tail -n 1 "$cache/log/Fuzzing.log")"
