#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series as a tarball in build/, named after its base and the commit that it was made from.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
lock_cache
"$top/scripts/export.sh" series
version=$(linux_version "$base")
if [ -e "$top/.git" ]; then
	revision=$(git -C "$top" log -1 --date=format:%Y%m%d --format=%cd.g%h)
	[ -z "$(git -C "$top" status --porcelain)" ] || revision+=.dirty
else
	revision=$(date +%Y%m%d)
fi
name=perf-series-$version-$revision

mkdir "$tmp/$name"
cp "$top"/build/series/* "$top/COPYING" "$tmp/$name"
cat >"$tmp/$name/README" <<END
Patches for perf in Linux $BASE.y, made against $version.
0000-cover-letter.txt says what they do. In a git tree of Linux:

    git am /path/to/$name/*.patch
    make olddefconfig

The new options are on by default. Build the kernel and tools/perf as usual.
END
tar -czf "$tmp/tarball" -C "$tmp" --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX "$name"
mv "$tmp/tarball" "$top/build/$name.tar.gz"
say "Wrote build/$name.tar.gz"
