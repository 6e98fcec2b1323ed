#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# build.sh config|kernel|modules|perf|perf-stock|tests|menuconfig...: builds for ARCH, if sources changed.
# Five more are for this machine only: "installed" is the perf of make install, "installed-stock" a
# stock perf with the same libraries, "servers" and "culprits" are programs that the tests profile,
# and "policies" are those of the security modules that they try.
# With no argument, it installs the compilers and assembles the tree, and builds nothing.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
lock_cache
need git rsync xz-utils:xz make gcc libc6-dev:usr/include/stdio.h flex bison bc perl ccache \
	pkg-config cpio libelf-dev:usr/include/libelf.h libdw-dev:usr/include/elfutils/libdw.h \
	libc6-dbg:usr/share/doc/libc6-dbg libssl-dev:usr/include/openssl/ssl.h \
	libzstd-dev:usr/include/zstd.h libtraceevent-dev:usr/include/traceevent/event-parse.h
if [ $# != 0 ]; then
	need busybox-static:busybox "qemu-system-$qemu_package:qemu-system-$cpu"
fi
if [ -n "$cross" ]; then
	need "gcc-${cpu/_/-}-linux-gnu:${cross}gcc" \
		"libc6-dev-$debarch-cross:usr/$cpu-linux-gnu/include/stdio.h"
fi
PATCH='' "$top/scripts/tree.sh" assemble
[ $# != 0 ] || exit 0
source=$cache/$flavour/linux

# What the guest needs, and the series' options: those of make menuconfig, or else all.
wanted_config() {
	local chosen=$top/build/options.config
	cat "$top"/scripts/configs/{common,"$BASE","$arch"}.config
	if [ "$debug" = 1 ]; then
		cat "$top/scripts/configs/debug.config"
	fi
	case $variant in
	*-small) cat "$top/scripts/configs/small.config" ;;
	*-large) cat "$top"/scripts/configs/{small,large}.config ;;
	esac
	if [ "$flavour" = stock ]; then
		return
	elif [ -e "$chosen" ]; then
		cat "$chosen"
	else
		series_options | sed 's/.*/CONFIG_&=y/'
	fi
}

# Kconfig silently drops an option whose dependencies are not met, and its tests would then skip.
make_config() {
	local name
	kernel_make "$source" "$kernel" KCONFIG_ALLCONFIG="$kernel/wanted.config" allnoconfig
	[[ $flavour = series && ! -e $top/build/options.config ]] || return 0
	for name in $(series_options); do
		grep -qx "CONFIG_$name=y" "$kernel/.config" && continue
		rm "$kernel/.config"
		die "Kconfig has dropped CONFIG_$name from the $variant kernel"
	done
}

make_kernel() {
	# perf probe's tests need DWARF for one file; it would double the build time for all.
	kernel_make "$source" "$kernel" CFLAGS_read_write.o=-g ${KFLAGS:+"$KFLAGS"} "${image##*/}"
}

make_modules() { kernel_make "$source" "$kernel" CFLAGS_read_write.o=-g modules; }

# fetch_packages STATUS PACKAGE...: downloads into $tmp/archives what a machine with the dpkg
# status file STATUS would need.
fetch_packages() {
	local apt=(-o "APT::Architecture=$debarch" -o "APT::Architectures=$debarch" -o "Dir::State::status=$1")
	rm -rf "$tmp/archives"
	if grep -qx ID=ubuntu /etc/os-release && [ "$debarch" != amd64 ]; then
		sed -n 's|^VERSION_CODENAME=\(.*\)|deb http://ports.ubuntu.com/ \1 main universe|p' \
			/etc/os-release >"$tmp/ports.list"
		apt+=(-o "Dir::Etc::SourceList=$tmp/ports.list" -o Dir::Etc::SourceParts=-)
	fi
	private_apt "${apt[@]}" update
	private_apt "${apt[@]}" install -dy --no-install-recommends "${@:2}"
}

unpack_packages() {
	local file
	for file in "$tmp"/archives/*.deb; do
		dpkg -x "$file" "$1"
	done
}

# Another architecture's packages, unpacked in the cache: no multiarch.
make_sysroot() {
	touch "$tmp/status"
	fetch_packages "$tmp/status" busybox-static bash util-linux libc6-dbg libdw-dev libtraceevent-dev libzstd-dev
	# The cross compiler brings its own C library to link with.
	rm -f "$tmp"/archives/{libc6-dev,linux-libc-dev}_*.deb
	unpack_packages "$sysroot"
	# Absolute links would lead to this machine's own files.
	find "$sysroot" -lname '/*' -printf "$sysroot%l\0%p\0" | xargs -0rn2 ln -sfn
}

# Unpacked too, since installing a server would start it. What this machine has is left out.
make_servers() {
	fetch_packages /var/lib/dpkg/status nginx postgresql procps python3 redis-server redis-tools wrk
	mkdir -p "$shared/servers/usr"
	unpack_packages "$shared/servers"
}

make_installed() {
	local stock=0
	[ "$which" = series ] || stock=1
	PREFIX='' DESTDIR='' STOCK=$stock "$top/packaging/install.sh" stage
}

# shellcheck disable=SC2191
make_perf() {
	local libs=$sysroot/usr/lib/$cpu-linux-gnu options=(NO_{LIBPYTHON,LIBPERL,JEVENTS,LIBBPF,LIBLLVM}=1
		NO_{SLANG,LIBUNWIND,LIBCRYPTO,LIBNUMA,LIBAUDIT,LIBPFM4,CAPSTONE,LIBBABELTRACE}=1
		NO_{JVMTI,LIBDEBUGINFOD,SHELLCHECK,PERF_READ_VDSO32,PERF_READ_VDSOX32,RUST,BABELTRACE2}=1)
	[ "$which" = series ] || options+=(WERROR=0)
	if [ -n "$cross" ]; then
		options+=(PKG_CONFIG=pkg-config EXTRA_CFLAGS="-idirafter $sysroot/usr/include")
		options+=(LDFLAGS="-L$libs -Wl,-rpath-link,$libs:$sysroot/lib/$cpu-linux-gnu")
		export PKG_CONFIG_LIBDIR=$libs/pkgconfig PKG_CONFIG_SYSROOT_DIR=$sysroot
	fi
	CCACHE_BASEDIR=$cache/$which sub_make -C "$cache/$which/linux/tools/perf" -f Makefile.perf \
		O="$objects" ARCH="${arch/x86_64/x86}" CROSS_COMPILE="$cross" CC="ccache ${cross}gcc" \
		"${options[@]}" "$objects/perf"
}

make_tests() {
	kernel_make "$tree" "$kernel" headers
	sub_make -C "$tree/tools/testing/selftests/perf_events" OUTPUT="$objects" ARCH="$arch" \
		CC="ccache ${cross}gcc" KHDR_INCLUDES="-isystem $kernel/usr/include" KDIR="$kernel" \
		CROSS_COMPILE="$cross"
}

build_config() {
	mkdir -p "$kernel"
	wanted_config >"$tmp/wanted.config"
	# With -C, the copy's age says when its content last changed.
	install -C -m 644 "$tmp/wanted.config" "$kernel/wanted.config"
	if [ "$kernel/wanted.config" -nt "$kernel/.config" ]; then
		step "Configuring the $flavour $variant kernel" make_config
		touch "$kernel/.config"
	fi
}

# build_kernel kernel|modules
build_kernel() {
	build_config
	when_stale "$kernel/$1.stamp" "Building the $flavour $variant $1" "make_$1" -- \
		"$kernel/wanted.config" "$source" \( -name tools -o -name Documentation \) -prune -o
	[ "$flavour" = stock ] || ln -sf "$kernel/vmlinux" "$top/build/$variant/"
}

# when_perf_is_stale NAME COMMAND: for the tree $which, whose objects are in $objects.
when_perf_is_stale() {
	when_stale "$objects/stamp" "$1" "$2" -- \
		"$cache/$which"/linux/tools/{perf,lib,include} -path '*/tests/shell' -prune -o
}

# build_perf NAME series|stock
build_perf() {
	local which=$2 objects=$cache/$2/perf-$arch
	when_perf_is_stale "Building $1 for $arch" make_perf
	install -C "$objects/perf" "$top/build/${cross:+$arch/}$1"
}

# build_installed series|stock
build_installed() {
	local which=$1 objects=$cache/$1/perf-usual
	need_installed_perf
	when_perf_is_stale "Building the $which perf as installed" make_installed
}

build_servers() {
	need default-jdk-headless:javac
	when_stale "$shared/servers/stamp" "Fetching the servers" make_servers -- \
		/var/lib/dpkg/status "$top/scripts/build.sh"
}

make_culprits() {
	cd "$shared/culprits"
	rustc -O -C symbol-mangling-version=v0 "$top/tests/culprits/convoy.rs" -o convoy-rust
	musl-gcc -O2 "$top/tests/culprits/convoy.c" -o convoy-musl
	javac -d . "$top/tests/culprits/Service.java"
}

build_culprits() {
	need default-jdk-headless:javac rustc musl-tools:musl-gcc nodejs:usr/bin/node golang-go:go
	when_stale "$shared/culprits/stamp" "Building the culprits" make_culprits -- "$top/tests/culprits"
}

# To install AppArmor would load its profiles into this machine's kernel.
make_policies() {
	local features=$tmp/tools/etc/apparmor.d/abi/3.0
	fetch_packages /var/lib/dpkg/status --reinstall apparmor checkpolicy
	unpack_packages "$tmp/tools"
	export PATH=$tmp/tools/sbin:$tmp/tools/usr/sbin:$tmp/tools/usr/bin:$PATH
	apparmor_parser --config-file /dev/null -QK --kernel-features "$features" \
		--policy-features "$features" -o "$shared/policies/apparmor.bin" "$top/tests/policies/apparmor"
	checkpolicy -U allow -o "$shared/policies/selinux.bin" "$top/tests/policies/selinux"
}

build_policies() {
	when_stale "$shared/policies/stamp" "Building the policies" make_policies -- "$top/tests/policies"
}

build_tests() {
	local objects=$cache/series/tests-$variant
	when_stale "$objects/stamp" "Building the $variant selftests" make_tests -- \
		"$tree/tools/testing/selftests/perf_events" "$kernel/vmlinux"
}

menuconfig() {
	need libncurses-dev:usr/include/ncurses.h
	git -C "$stack" diff base HEAD -- init/Kconfig >"$tmp/hunks"
	sed -n '/^+++ /d; s/^+//p' "$tmp/hunks" >"$tmp/Kconfig"
	SERIES_KCONFIG=$tmp/Kconfig KCONFIG_CONFIG=$top/build/options.config \
		kernel_make "$tree" "$cache/series/menuconfig" KBUILD_KCONFIG="$top/Kconfig" menuconfig
}

if [ -n "$cross" ] && [ ! -e "$sysroot/done" ]; then
	step "Fetching $arch libraries" make_sysroot
	touch "$sysroot/done"
fi
mkdir -p "$top/build/$variant"
for what; do
	case $what in
	kernel | modules) build_kernel "$what" ;;
	perf) build_perf perf series ;;
	perf-stock) build_perf perf-stock stock ;;
	installed) build_installed series ;;
	installed-stock) build_installed stock ;;
	config | servers | culprits | policies | tests) "build_$what" ;;
	menuconfig) menuconfig ;;
	esac
done
