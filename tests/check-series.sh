#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds the series one patch at a time, each topic on its own, and all of it in configurations that no guest has.
# CHECKS names the parts to run; FROM=NNNN starts the walks at that patch, or its topic.
# docs/development.md says what each part proves.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
parts='kernel-patches perf-patches topics options no-perf i386 smallest clang perf-libelf perf-usual'
for part in ${CHECKS:-}; do
	[[ " $parts " == *" $part "* ]] || die "no check is called '$part': there are $parts"
done
find_patches
first=0
until [[ ${patches[first]##*/} == "${FROM:+$FROM-}"* ]]; do
	((++first < ${#patches[@]})) || die "there is no patches/$FROM-*.patch"
done
[ "$host" = x86_64 ] || die "the checks need an x86_64 machine"
lock_cache
ARCH=$host "$top/scripts/build.sh"
mapfile -t commits < <(git -C "$stack" rev-list --reverse base..)
selftests=tools/testing/selftests/perf_events
perf_code=(tools/{perf,lib,include} ':!tools/perf/Documentation' ':!tools/perf/tests/shell')

# changed FROM TO [PATHSPEC...]
changed() { git -C "$stack" diff --name-only --diff-filter=d "$1" "$2" -- "${@:3}"; }

# quietly COMMAND: fails if it fails or warns.
quietly() {
	"$@" 2>&1 | tee "$tmp/output"
	! grep -i 'warning:' "$tmp/output" || die "there are warnings"
}

# The kernel. These functions build from $source into $objects, for $arch.

use_arch() {
	arch=$1 cross=${1/arm64/aarch64}-linux-gnu- objects=${source%/*}/check-$1
	case $1 in x86_64 | i386) cross='' ;; s390) cross=s390x-linux-gnu- ;; esac
	[ -z "$cross" ] || need "gcc-${cross%-}:${cross}gcc"
	mkdir -p "$objects"
}

kmake() { kernel_make "$source" "$objects" HOSTCC='ccache gcc' ${compiler:+"CC=ccache $compiler"} "$@"; }

# configure [OPTION=y|n]...: the guest's configuration and the series' options, then these.
configure() {
	local setting
	{
		cat "$top"/scripts/configs/{common,"$BASE","${arch/i386/x86_64}"}.config
		series_options | sed 's/.*/CONFIG_&=y/'
		for setting; do echo "CONFIG_$setting"; done
	} | tac | awk -F= '!seen[$1]++' >"$tmp/wanted"
	quietly kmake KCONFIG_ALLCONFIG="$tmp/wanted" allnoconfig
	for setting; do
		state=y
		grep -q "^CONFIG_${setting%=*}=[ym]" "$objects/.config" || state=n
		[ "$state" = "${setting#*=}" ] || die "Kconfig does not allow $setting"
	done
	quietly kmake prepare
}

# Kbuild builds any object that it is asked for, so ask its makefiles which ones they list,
# on their own or as a part of one such as fuse.o.
listed() {
	local makefile=$source/${1%/*}/Kbuild
	# shellcheck disable=SC2016
	local rule='list: ; @echo $(foreach o,$(obj-y) $(obj-m),$o $($(o:.o=-y)))'
	[ -e "$makefile" ] || makefile=${makefile%/*}/Makefile
	sub_make -s -f "$objects/include/config/auto.conf" -f "$makefile" --eval "$rule" list |
		tr ' ' '\n' >"$tmp/listed"
	grep -qxF "${1##*/}${2:-}" "$tmp/listed"
}

# A file in a subfolder is built only if that folder is too.
is_configured() {
	[ -e "$source/$1" ] || return 1
	listed "${1%.c}.o" || return 1
	[[ $1 != */*/* ]] || listed "${1%/*}" /
}

# The names that the series brings into the kernel, as far as the base's headers and assembly can tell.
# The bounds of sections are in no header: the linker script makes them up.
find_new_names() {
	[ ! -e "$tmp/new-names" ] || return 0
	git -C "$stack" diff base HEAD -- arch include kernel | sed -n 's/^+//p' | grep -oE '\w+' |
		sort -u >"$tmp/names"
	grep -rohFwf "$tmp/names" --include='*.[hS]' "$base"/{include,kernel,mm,arch/{x86,s390,arm64}} |
		sort -u | comm -23 "$tmp/names" - | grep -Ev '^__(start|stop)_' >"$tmp/new-names"
}

# sources FROM TO ARCH-FOLDER: the C files that differ. The scheduler compiles idle.c inside another.
sources() {
	changed "$1" "$2" {fs,kernel,mm,net,"$3"}'/*.c' | sed 's|sched/idle.c|sched/build_policy.c|'
}

# compile_kernel [FILE...]: these, kernel/events/ and what the series touches, if configured.
# Without a link, the symbols that may be missing are the series' own and libgcc's.
compile_kernel() {
	local file
	targets=()
	sources base HEAD "arch/${arch/[xi]*86*/x86}" >"$tmp/sources"
	find "$source/kernel/events" -name '*.c' -printf 'kernel/events/%P\n' >>"$tmp/sources"
	for file in "$@" $(sort -u "$tmp/sources"); do
		if is_configured "$file"; then
			targets+=("${file%.c}.o")
		fi
	done
	[ ${#targets[@]} != 0 ] || die "the makefiles list none of the files"
	# An object that is up to date would not repeat its warnings; ccache does.
	env -C "$objects" rm -f "${targets[@]}"
	quietly kmake "${targets[@]}"
	find_new_names
	env -C "$objects" "${cross}nm" -gP "${targets[@]}" >"$tmp/symbols"
	awk 'FILENAME ~ /new-names$/ { new[$1]; next }
		$2 == "U" { wanted[$1]; next }
		$2 !~ /[wv]/ { defined[$1] }
		END {
			for (name in wanted)
				if (!(name in defined) && (name in new || name ~ /^__u?(div|mod|divmod)[dt]i[34]$/)) {
					print "error: nothing defines " name
					missing = 1
				}
			exit missing
		}' "$tmp/new-names" "$tmp/symbols"
}

kernel_with() {
	configure "${@:2}"
	compile_kernel ${1:+"$1"}
}

# perf.

# perf_make OBJECTS ARGS: unoptimised, and with the warnings as errors that perf always has.
perf_make() {
	mkdir -p "$1"
	CCACHE_BASEDIR=${source%/*} PYTHONDONTWRITEBYTECODE=1 sub_make -C "$source/tools/perf" -f Makefile.perf \
		O="$1" CC='ccache gcc' DEBUG=1 BUILD_BPF_SKEL=0 NO_{JEVENTS,LIBLLVM,SLANG,LIBUNWIND,LIBCRYPTO,LIBNUMA}=1 \
		NO_{LIBAUDIT,LIBPFM4,CAPSTONE,LIBBABELTRACE,JVMTI,LIBDEBUGINFOD,SHELLCHECK,RUST,BABELTRACE2}=1 "${@:2}" "$1/perf"
}

# The walks. A function for one patch has the patch in $commit.

# advance FROM TO: a header keeps the base's age, or each would have make rebuild most of perf.
advance() {
	local file copy user
	git -C "$stack" diff "$1" "$2" | GIT_DIR=/dev/null git -C "$source" apply --allow-empty --whitespace=nowarn
	for file in $(changed "$1" "$2" 'tools/perf/*.h' 'tools/lib/*.h'); do
		touch -r "$base/Makefile" "$source/$file"
		# perf includes an installed copy of libperf's, which make would now take for current.
		copy=${source%/*}/perf/libperf/${file#tools/lib/perf/}
		[ ! -e "$copy" ] || cp -p "$source/$file" "$copy"
		for user in $(changed base "$2" 'tools/perf/*.c'); do
			if grep -qE "^#include [<\"](.*/)?${file##*/}[>\"]" "$source/$user"; then
				touch "$source/$user"
			fi
		done
	done
}

copy_base() {
	step "Copying the base" rsync -a --include='/drivers/perf/**' --exclude='/drivers/**.[ch]' \
		--exclude=/Documentation/devicetree "$base/" "$source"
}

# walk NAME FUNCTION PATHSPEC...: goes on after a patch that fails, to name them all.
walk() {
	local i name commit at=base failed=() source=$tmp/$1/linux
	mkdir "$tmp/$1"
	copy_base
	for ((i = first; i < ${#commits[@]}; i++)); do
		commit=${commits[i]} name=${patches[i]##*/}
		[ -n "$(changed "$commit^" "$commit" "${@:3}")" ] || continue
		advance "$at" "$commit"
		at=$commit
		# In the background, because a condition would turn off 'set -e' for all of it.
		step "$1 at ${name%.patch}" "$2" &
		wait $! || failed+=("${name%%-*}")
	done
	rm -rf "${tmp:?}/$1"
	[ ${#failed[@]} = 0 ] || die "$1 does not build cleanly at: ${failed[*]}"
}

touches() { [ -n "$(changed "$commit^" "$commit" "$@")" ]; }

build_samples_and_selftests() {
	local file modules=$source/$selftests/modules
	if touches samples "$selftests"; then
		[ -e "$objects/.config" ] || configure
		kmake headers
		for file in $(changed base "$commit" 'samples/*.c'); do
			quietly gcc -Wall -isystem "$objects/usr/include" "$source/$file" -o "$tmp/sample"
		done
		quietly sub_make -C "$source/$selftests" OUTPUT="$objects" CC='ccache gcc' \
			KHDR_INCLUDES="-isystem $objects/usr/include"
	fi
	for file in $(changed "$commit^" "$commit" "$selftests/modules/*.c"); do
		file=${file#*/modules/}
		if [[ $file == */* ]]; then
			use_arch "${file%/*}"
		else
			use_arch x86_64
		fi
		[ -e "$objects/.config" ] || configure
		quietly kmake M="$modules" "${file%.c}.o"
	done
}

# Code that cannot link without its user may come one patch ahead of that, for review.
next_patch_lists() {
	git -C "$stack" diff "$commit" "${commits[i + 1]:-$commit}" -- "${1%/*}/Makefile" >"$tmp/next"
	grep -qE "^\+.* $(basename "$1" .c)\.o\b" "$tmp/next"
}

kernel_patch() {
	local file name arches='' built=' '
	for name in x86_64 s390 arm64; do
		! touches "arch/${name%_64}" || arches+=" $name"
	done
	for name in ${arches:-x86_64}; do
		use_arch "$name"
		if touches arch fs include init kernel mm net; then
			kernel_with ''
			built+="${targets[*]} "
		fi
	done
	for file in $(sources "$commit^" "$commit" arch); do
		[[ $built == *" ${file%.c}.o "* ]] || next_patch_lists "$file" || die "no makefile builds $file"
	done
	build_samples_and_selftests
}

perf_patch() {
	local file objects=${source%/*}/perf
	# Linux 7.3 builds util/libbfd.c only with a newer binutils than Debian 12 has.
	# perf-usual builds what needs slang, Python or a BPF skeleton.
	local not_built='@(arch/*|ui/browsers/*|util/python.c|util/libbfd.c|util/bpf_off_cpu.c)'
	perf_make "$objects" LIBPERL=1 PYTHON=/usr/bin/python3 PYTHON_CONFIG=/usr/bin/python3-config
	for file in $(changed "$commit^" "$commit" 'tools/perf/*.c'); do
		file=${file#tools/perf/}
		# shellcheck disable=SC2053
		[[ -e $objects/${file%.c}.o || $file == $not_built ]] || die "no makefile builds $file"
	done
}

# The topics. For these, $stack is a copy that has only what a topic's cover letter asks for.

g() { git -C "$stack" -c user.name=check -c user.email=check "$@"; }

# Sets $commit to one commit that has all of the topic, on top of its dependencies.
apply_topic() {
	local name start folder=$top/build/topics
	g checkout -q --detach base
	for name in $(sed -n 's/^  \[\(.*\)\] .*/\1/p' "$folder/$1/0000-cover-letter.txt"); do
		g am -q "$folder/$name"/*.patch
	done
	start=$(g rev-parse HEAD)
	g am -q "$folder/$1"/*.patch
	commit=$(g commit-tree -p "$start" -m "$1" 'HEAD^{tree}')
}

build_topic() {
	use_arch x86_64
	if touches arch fs include init kernel; then
		kernel_with ''
	fi
	build_samples_and_selftests
	if touches "${perf_code[@]}"; then
		perf_patch
	fi
}

check_topics() {
	local letter name number commit at=base failed=() source=$tmp/topics/linux
	need_script_libraries
	"$top/scripts/export.sh" series
	find_new_names
	mkdir "$tmp/topics"
	git clone -q --shared "$stack" "$tmp/topics/stack"
	local stack=$tmp/topics/stack
	copy_base

	for letter in "$patch_dir"/[0-9]*.txt; do
		name=$(basename "$letter" .txt)
		number=${name%%-*} name=${name#*-}
		((10#$number / 100 >= 10#${FROM:-0} / 100)) || continue
		apply_topic "$name"
		advance "$at" "$commit"
		at=$commit
		step "The topic $name" build_topic &
		wait $! || failed+=("$name")
	done
	rm -rf "${tmp:?}/topics"
	[ ${#failed[@]} = 0 ] || die "these do not build cleanly on their dependencies: ${failed[*]}"
}

# The other parts.

check_kernel-patches() { walk kernel kernel_patch arch fs include init kernel mm net samples "$selftests"; }

need_script_libraries() {
	need python3-dev:usr/bin/python3-config libperl-dev:usr/share/doc/libperl-dev \
		python3-setuptools:usr/lib/python3/dist-packages/setuptools
}

check_perf-patches() {
	need_script_libraries
	walk perf perf_patch "${perf_code[@]}"
}

check_options() {
	local option
	use_arch x86_64
	for option in $(series_options); do step "Kernel without $option" kernel_with '' "$option=n"; done
}

# x86 cannot do without PERF_EVENTS. fork.c stands for the many users of perf_event.h.
check_no-perf() {
	use_arch s390
	step "Kernel for s390 without PERF_EVENTS" kernel_with kernel/fork.c {PERF_EVENTS,PROFILING}=n
}

# Everything that the series can do without is off, so that a whole kernel is quick to link.
smallest_kernel() {
	local off
	mapfile -t off < <(sed -En 's/^CONFIG_(.*)=[ym]$/\1=n/p' "$top"/scripts/configs/{common,"$BASE",x86_64}.config |
		grep -Ev '^(EXPERT|PERF_EVENTS|PROCESSOR_SELECT|STACKTRACE|HZ_.*|UNWINDER_.*|KERNEL_GZIP)=')
	kernel_with '' "${off[@]}" CC_OPTIMIZE_FOR_SIZE=y
	kmake vmlinux
}

check_smallest() {
	use_arch i386
	objects+=-smallest
	step "Linking i386 without SMP, MODULES or KALLSYMS" smallest_kernel
}

check_i386() {
	use_arch i386
	step "Kernel for i386 with MODULES but without KALLSYMS" kernel_with '' \
		{64BIT,KALLSYMS,KPROBES,FTRACE}=n {SMP,MODULES}=y
}

# Linux 7.3 needs a newer one than Debian 12's default.
check_clang() {
	local compiler=clang-19
	[ "$BASE" != 6.12 ] || compiler=clang
	need $compiler
	use_arch x86_64
	objects+=-clang
	step "Kernel with clang" kernel_with '' CC_IS_CLANG=y
}

libelf_alone() {
	local objects=$cache/series/perf-libelf
	perf_make "$objects" NO_{LIBBPF,LIBPYTHON,LIBPERL,DWARF,LIBDW,LIBTRACEEVENT,LIBZSTD,ZLIB,LZMA,LIBCAP,DEMANGLE,SDT}=1
	readelf -d "$objects/perf" | sed -n 's/.*NEEDED.*\[\(.*\)\.so.*/\1/p' >"$tmp/libraries"
	grep -qx libelf "$tmp/libraries" || die "perf was built without libelf"
	! grep -Evx 'lib(elf|c|m|dl|rt|pthread)|ld-.*' "$tmp/libraries" || die "perf was built with more than libelf"
}

check_perf-libelf() { step "perf with libelf alone" libelf_alone; }

check_perf-usual() {
	ARCH=$host "$top/packaging/install.sh" build
	# A shared object links with symbols missing, but does not load.
	step "Loading the Python module" env PYTHONPATH="$cache/series/perf-usual/python" \
		/usr/bin/python3 -c 'import perf; perf.cpu_map()'
}

source=$tree
for part in ${CHECKS:-$parts}; do "check_$part"; done
say "Passed: ${CHECKS:-$parts}"
