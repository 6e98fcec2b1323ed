#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel-deb.sh FOLDER: kernel packages, from the configuration CONFIG with the series' options on.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
objects=$cache/series/kernel-$arch-deb config=$tmp/config
[ -n "${CONFIG:-}" ] || die "name a kernel configuration: make deb CONFIG=/boot/config-$(uname -r)"
[[ -f $CONFIG && -r $CONFIG ]] || die "CONFIG='$CONFIG' is not a file that can be read"
zcat -f <"$CONFIG" >"$config" || die "CONFIG='$CONFIG' is damaged"
grep -q '^CONFIG_.*=y$' "$config" || die "CONFIG='$CONFIG' is not a kernel configuration"
grep -qx "CONFIG_${arch^^}=y" "$config" || die "CONFIG='$CONFIG' is not for $arch: say which with ARCH="

lock_cache
"$top/scripts/build.sh"
need build-essential:usr/share/build-essential debhelper:dh kmod:usr/share/doc/kmod python3 zstd lz4 openssl
# Without pahole, Kconfig would drop BTF in silence.
! grep -qx CONFIG_DEBUG_INFO_BTF=y "$config" || need dwarves:pahole
edit() { "$tree/scripts/config" --file "$config" "$@"; }

# A distribution's configuration names keys that only the distribution has.
for option in SYSTEM_TRUSTED_KEYS SYSTEM_REVOCATION_KEYS MODULE_SIG_KEY; do
	file=$(edit --state $option)
	case $file in '' | undef | n | pkcs11:* | certs/signing_key.pem) continue ;; esac
	env -C "$tree" test ! -e "$file" || continue
	say "There is no $file: CONFIG_$option goes back to its default"
	edit --undefine $option
done
mapfile -t options < <(series_options)
for option in PERF_EVENTS "${options[@]}"; do edit --enable "$option"; done

mkdir -p "$objects"
cp "$config" "$objects/.config"
step "Configuring the packaged kernel" kernel_make "$tree" "$objects" olddefconfig
for option in "${options[@]}"; do
	grep -qx "CONFIG_$option=y" "$objects/.config" ||
		die "CONFIG='$CONFIG' lacks something that CONFIG_$option depends on: see $tree/init/Kconfig"
done

# The suffix keeps these packages apart from the distribution's. They land beside the objects.
rm -f "$cache"/series/*.{deb,buildinfo,changes}
step "Building the kernel packages" kernel_make "$tree" "$objects" LOCALVERSION=-perf bindeb-pkg
mkdir -p "$1"
# The pattern in the guide has to match one kernel.
rm -f "$1"/linux-{image,headers,libc}-*_"$debarch".deb
for file in "$cache"/series/*.deb; do
	mv "$file" "$1"
	say "Wrote $1/${file##*/}"
done
