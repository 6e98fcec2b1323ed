#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds what make test-machine needs, in the cache's machine/: the packages of make deb for Debian's
# cloud configuration, and a disk with this machine's release of Debian, which does not have them yet.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"
machine=$cache/machine here=$top/tests/machine
[ "$arch $host $debug" = 'x86_64 x86_64 0' ] || die "the machine is x86_64 on x86_64, and has no DEBUG=1"
grep -qsx ID=debian /etc/os-release || die "the machine is made of this one's packages, so this must be Debian"
lock_cache
"$top/scripts/build.sh"
need qemu-system-x86:qemu-system-x86_64 qemu-utils:qemu-img mmdebstrap fdisk:sbin/sfdisk e2fsprogs:sbin/mkfs.ext4
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

# Debian's configuration, without the modules that the machine does not load.
make_config() {
	cd "$tmp"
	if [ "$BASE" = "$default_base" ]; then
		private_apt update
		private_apt download "linux-config-$BASE"
	else
		from_debian deb trixie-backports download "linux-config-$BASE"
	fi
	dpkg -x linux-config-*.deb unpacked
	mkdir objects
	xzcat "unpacked/usr/src/linux-config-$BASE/config.amd64_none_cloud-amd64.xz" >objects/.config
	sed 's/#.*//' "$here/modules" | xargs -n1 echo >lsmod
	kernel_make "$tree" "$tmp/objects" olddefconfig
	kernel_make "$tree" "$tmp/objects" LSMOD="$tmp/lsmod" localmodconfig
	install -C -m 644 objects/.config "$machine/config"
}

# The package of debugging symbols would only take long to compress.
make_kernel() {
	DEB_BUILD_PROFILES=pkg.linux-upstream.nokerneldbg CONFIG=$machine/config \
		"$top/packaging/kernel-deb.sh" "$machine/deb"
}

make_perf() { "$top/packaging/perf-deb.sh" "$machine/deb"; }

# The machine has no network, so it gets beforehand what apt would fetch for perf.
list_packages() {
	sed 's/#.*//' "$here/packages" | xargs -n1 echo
	dpkg-deb -f "$machine"/deb/linux-perf-series_*.deb Depends | sed 's/ ([^)]*)//g; s/ |[^,]*//g; s/, /\n/g'
}

# Without /sys, no package can load anything into this machine's kernel.
make_files() {
	as_root mmdebstrap --variant=minbase --skip=chroot/mount/sys --include="$(xargs <"$machine/packages")" \
		"$release" "$root"
	as_root cp -r "$here/system/." "$root"
	as_root systemctl --root="$root" enable job.service
	# A getty would take the job's terminal, and the timers would run at every boot.
	as_root systemctl --root="$root" mask serial-getty@hvc0.service \
		{apt-daily,apt-daily-upgrade,dpkg-db-backup,e2scrub_all,fstrim,man-db}.timer
	truncate -s 8G "$tmp/disk"
	echo 'start=2048, type=83, bootable' | /sbin/sfdisk "$tmp/disk"
	as_root /sbin/mkfs.ext4 -L root -E offset=$((2048 * 512)),lazy_itable_init=0 -d "$root" "$tmp/disk" 8191M
	cp "$root"/boot/{vmlinuz,initrd.img}-* "$tmp"
}

# The first boot needs help, and installs the boot loader.
make_disk() {
	local root=$tmp/root
	make_files &
	wait $! || failed=1
	as_root rm -rf --one-file-system "$root"
	[ -z "${failed:-}" ] || exit 1
	cat >"$tmp/job" <<-END
		set -e
		useradd -m -s /bin/bash -G sudo user
		systemctl disable redis-server
		grub-install /dev/vda
		update-grub
	END
	qemu-img convert -O qcow2 "$tmp/disk" "$machine/debian.qcow2"
	DISK=$machine/debian.qcow2 SCRIPT=$tmp/job DIR='' KIT='' "$here/boot.sh" -kernel "$tmp"/vmlinuz-* \
		-initrd "$tmp"/initrd.img-* -append 'root=LABEL=root console=ttyS0 quiet'
}

when_stale "$machine/config.stamp" "Fetching Debian's configuration" make_config -- "$here/modules" "$cache/base.id"
when_stale "$machine/kernel.stamp" "Packaging the machine's kernel" make_kernel -- \
	"$machine/config" "$tree" \( -name tools -o -name Documentation \) -prune -o
when_stale "$machine/perf.stamp" "Packaging the machine's perf" make_perf -- \
	"$top/packaging" "$tree"/tools/{perf,lib,include} -path '*/tests/shell' -prune -o
VARIANT=x86_64-deb "$top/scripts/build.sh" tests
list_packages >"$tmp/packages"
install -C -m 644 "$tmp/packages" "$machine/packages"
when_stale "$machine/disk.stamp" "Installing Debian on a disk" make_disk -- "$machine/packages" "$here/system"
