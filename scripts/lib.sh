# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths, settings and progress output that every script shares.
set -euo pipefail
shopt -s nullglob inherit_errexit
export LC_ALL=C

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

say() { printf '==> %s\n' "$*" >&2; }

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck source=scripts/bases.sh
. "$top/scripts/bases.sh"
choose_base

# Each base has a cache of its own. What they have in common is in $shared.
shared=$(realpath -m "${O:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-series}")
[[ $shared =~ ^[[:alnum:]_./+-]+$ ]] ||
	die "Kbuild cannot work in '$shared': choose a path without spaces or punctuation with O="
cache=$(cache_of "$BASE")
base=$cache/stock/linux tree=$cache/series/linux stack=$cache/stack
mkdir -p "$cache/log" "$top/build"
# A script that was killed has left its folder behind; one that lives holds a lock on it.
# One that ends meanwhile takes its folder away under find, which is no error.
find "$cache" -maxdepth 1 -name 'tmp.*' -mmin +1 -exec flock -n {} rm -rf {} \; 2>/dev/null || true
tmp=$(mktemp -d "$cache/tmp.XXXXXX")
exec 8<"$tmp"
flock 8

clean_up() {
	jobs -p | xargs -r kill 2>/dev/null || true
	rm -rf "$tmp"
}

trap clean_up EXIT

host=$(uname -m | sed 's/aarch64/arm64/; s/s390x/s390/')
arch=${ARCH:-x86_64} debug=${DEBUG:-0}
case $arch in
x86_64)	cpu=x86_64 debarch=amd64 image=arch/x86/boot/bzImage qemu_package=x86 ;;
s390)	cpu=s390x debarch=s390x image=arch/s390/boot/bzImage qemu_package=s390x ;;
arm64)	cpu=aarch64 debarch=arm64 image=arch/arm64/boot/Image qemu_package=arm ;;
*)	die "unknown ARCH '$arch': use x86_64, s390 or arm64" ;;
esac
cross=$cpu-linux-gnu- sysroot=$shared/sysroot-$arch variant=$arch
[ "$arch" != "$host" ] || cross='' sysroot=''
[ "$debug" != 1 ] || variant=$arch-debug
# A test can have a kernel of its own: VARIANT names it, and KFLAGS is for its make.
variant=${VARIANT:-$variant}
flavour=series
[ "${STOCK:-0}" != 1 ] || flavour=stock
kernel=$cache/$flavour/kernel-$variant

# Kbuild and perf's makefiles give these names meanings of their own. Without CCACHE_DEPEND,
# ccache would preprocess every file that it has not seen, and then the compiler would again.
sub_make() {
	env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u O -u ARCH -u DEBUG -u PREFIX \
		CCACHE_DIR="${CCACHE_DIR:-$shared/ccache}" CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 \
		KBUILD_BUILD_USER=perf KBUILD_BUILD_HOST=series make -kj"$(nproc)" --no-print-directory "$@"
}

# kernel_make SOURCE OBJECTS ARGS: relative paths let two trees share ccache's objects.
# Kbuild would build everything again for another CC, so that has no path of this checkout in it.
kernel_make() {
	PATH=$PATH:$top/scripts CCACHE_BASEDIR=${1%/*} sub_make -C "$1" O="$2" ARCH="$arch" \
		CROSS_COMPILE="$cross" CC="cached-cc ${cross}gcc" "${@:3}"
}

# step NAME COMMAND: runs COMMAND into a log, and shows that it is alive.
step() {
	local log=$cache/log/${1//[^[:alnum:]]/-}.log start=$SECONDS pid ticks=0 lines last
	say "$1"
	"${@:2}" >"$log" 2>&1 </dev/null &
	pid=$!
	while kill -0 $pid 2>/dev/null; do
		sleep 0.1
		ticks=$((ticks + 1))
		if ((ticks % 200 == 0)); then
			lines=$(wc -l <"$log")
			last=$(tail -n 1 "$log")
			printf '    %4d s, %d lines: %.60s\n' $((SECONDS - start)) "$lines" "$last" >&2
		fi
	done
	if ! wait $pid; then
		tail -n 30 "$log" >&2
		die "'$1' failed; its log is $log"
	fi
	note_time "$1" $((SECONDS - start))
}

# when_stale STAMP NAME COMMAND -- FIND-ARGS: an interrupted step leaves no stamp, so it is redone.
when_stale() {
	local stamp=$1 name=$2 command=$3 newer
	shift 4
	if [ -e "$stamp" ]; then
		newer=$(find "$@" -newer "$stamp" -print -quit)
		[ -n "$newer" ] || return 0
	fi
	mkdir -p "${stamp%/*}"
	rm -f "$stamp"
	touch "$stamp.new"
	step "$name" "$command"
	mv "$stamp.new" "$stamp"
}

# note_time WHAT SECONDS
note_time() { printf '%d\t%s\n' "$2" "$BASE: $1" >>"${TIMES:-/dev/null}"; }

# The longest of what was noted, and the rest together.
print_times() {
	sort -rn "$TIMES" | awk -F'\t' '
		NR <= 25 { printf "%5.1f min  %s\n", $1 / 60, $2; next }
		{ rest += $1 }
		END { if (rest) printf "%5.1f min  %d shorter ones\n", rest / 60, NR - 25 }'
}

# One writer at a time in the cache. Scripts that the holder starts inherit the lock.
lock_cache() {
	[ -z "${CACHE_LOCKED:-}" ] || return 0
	exec 9>"$shared/lock"
	if ! flock -n 9; then
		say "Waiting for another make that uses $shared"
		flock 9
	fi
	export CACHE_LOCKED=1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		sudo "$@"
	fi
}

# need PACKAGE[:PROOF]...: PROOF is a command, or a file, that shows the package is there.
need() {
	local item proof missing=()
	for item; do
		proof=${item#*:}
		[ -e "/$proof" ] || command -v "$proof" >/dev/null || missing+=("${item%%:*}")
	done
	[ ${#missing[@]} != 0 ] || return 0
	command -v apt-get >/dev/null || die "install what Debian calls: ${missing[*]}"
	[ "$(id -u)" = 0 ] || sudo true || die "ask root to run: apt-get install ${missing[*]}"
	step "Updating the package lists" as_root apt-get update
	say "Missing: ${missing[*]}"
	step "Installing packages" as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y --no-install-recommends "${missing[@]}"
}

# What the perf of make install has beyond the guests' perf.
need_installed_perf() {
	need g++ clang llvm:llvm-strip python3-dev:usr/bin/python3-config libslang2-dev:usr/include/slang.h \
		python3-setuptools:usr/lib/python3/dist-packages/setuptools libperl-dev:usr/share/doc/libperl-dev \
		libnuma-dev:usr/include/numa.h liblzma-dev:usr/include/lzma.h
}

# The features of the series that a configuration can turn on and off, without CONFIG_.
series_options() {
	awk '/^\+config PERF_/ { name = $2; next }
		name && /^\+\tbool "/ { print name }
		{ name = "" }' "$top"/patches/*.patch
}

# private_apt OPTION|COMMAND...: apt-get with its lists and downloads in $tmp. It takes no root,
# and changes nothing on this machine.
private_apt() {
	mkdir -p "$tmp"/{lists,archives}/partial
	apt-get -o "Dir::Cache=$tmp" -o "Dir::State::Lists=$tmp/lists" -o Debug::NoLocking=1 "$@"
}

# from_debian deb|deb-src SUITE COMMAND...: for a suite that this machine's own apt knows nothing of.
from_debian() {
	local keys=/usr/share/keyrings/debian-archive-keyring.gpg
	local apt=(-o "Dir::Etc::SourceList=$tmp/sources.list" -o Dir::Etc::SourceParts=- -o APT::Architecture=amd64)
	need "debian-archive-keyring:$keys"
	echo "$1 [arch=amd64 signed-by=$keys] http://deb.debian.org/debian $2 main" >"$tmp/sources.list"
	private_apt "${apt[@]}" --error-on=any update
	private_apt "${apt[@]}" "${@:3}"
}
