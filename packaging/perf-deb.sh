#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-deb.sh FOLDER: the perf of make install, as a package for this machine's release of Debian.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
source=$tmp/package
if [[ -n $cross && -n ${ARCH:-} ]]; then
	say "perf is packaged for this machine only, so there is no package of it for $arch"
	exit
fi
lock_cache
need build-essential:usr/share/build-essential debhelper:dh
mkdir -p "$source" "$1"
cp -r "$top/packaging/debian" "$source"
cp "$top/COPYING" "$source/debian/copyright"
PREFIX=/usr DESTDIR=$source/staged "$top/packaging/install.sh" install
# debhelper 13.11 looks for units only here.
mv "$source/staged/usr/lib" "$source/staged"

# With the time in its version, apt takes each package for an upgrade of the one before.
cat >"$source/debian/changelog" <<-END
	linux-perf-series ($(linux_version "$tree")+$(date -u +%Y%m%d%H%M%S)) unstable; urgency=low

	  * Built with make deb.

	 -- perf <perf@series>  $(date -R)
END
step "Packaging perf" env -C "$source" -u MAKEFLAGS -u MAKELEVEL -u MFLAGS dpkg-buildpackage -b -nc -uc
rm -f "$1"/linux-perf-series_*.deb
mv "$tmp"/linux-perf-series_*.deb "$1"
say Wrote "$1"/linux-perf-series_*.deb
