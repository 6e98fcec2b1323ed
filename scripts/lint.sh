#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Checks what the series adds. Files that Linux already has are not its business.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
lock_cache
need sparse shellcheck python3-sphinx:sphinx-build python3-yaml:usr/lib/python3/dist-packages/yaml
cd "$top"
find_patches
mapfile -t kernel_files < <(sed -En 's,^Adds: ((arch|fs|include|kernel)/.*),\1,p' "${patches[@]}")

# FILE_PATH_CHANGES asks about MAINTAINERS for any new file; the perf entry's patterns cover ours.
# CAMELCASE finds only libc's and libdw's names. perf test wants line 2 of a shell suite for its
# description, so SPDX tags are checked here instead. The rest object
# to any for_each macro, to tests that know their architecture, and to a longer list in a help text.
checkpatch() {
	sed -n 's/^Adds: //p' "${patches[@]}" | while read -r file; do
		head -n 3 "$tree/$file" | grep -q 'SPDX-License-Identifier: GPL-2.0' || die "$file has no SPDX tag"
	done
	cd "$cache/log"
	printf '%s\0' "$top"/build/series/*.patch | xargs -0 -P "$(nproc)" -n 4 \
		"$tree/scripts/checkpatch.pl" --root="$tree" --strict --no-signoff -q --show-types \
		--ignore FILE_PATH_CHANGES,CAMELCASE,SPDX_LICENSE_TAG \
		--ignore MACRO_ARG_REUSE,ARCH_DEFINES,SPLIT_STRING
}

# Linux 7.3 refuses the sparse of Debian 12 and 13, which does not know __typeof_unqual__.
build_sparse() {
	cd "$tmp"
	from_debian deb-src forky source --download-only sparse
	mkdir sparse
	tar -xf sparse_*.orig.tar.* -C sparse --strip-components=1
	sub_make -C sparse sparse
	install sparse/sparse "$sparse"
}

# Warnings in the base's headers pass; a warning in an added file fails.
compile() {
	local sources
	mapfile -t sources < <(printf '%s\n' "${kernel_files[@]}" | grep -E "^(fs|kernel|arch/${arch/x86_64/x86})/.*c$")
	mkdir -p "$kernel-lint"
	install -C -m 644 "$kernel/.config" "$kernel-lint/.config"
	kernel_make "$tree" "$kernel-lint" olddefconfig prepare
	env -C "$kernel-lint" rm -f "${sources[@]/%.c/.o}"
	kernel_make "$tree" "$kernel-lint" CC="${cross}gcc" CHECK="$sparse" W=1 C=1 \
		"${sources[@]/%.c/.o}" 2>&1 | tee "$tmp/log"
	[ "$(grep -c '^  CHECK .*\.c$' "$tmp/log")" -ge ${#sources[@]} ] || die "sparse did not run"
	printf '%s:\n' "${kernel_files[@]}" >"$tmp/added"
	! grep -Ff "$tmp/added" "$tmp/log" | grep -E 'warning|error'
}

sphinx() {
	# An extension of Linux 7.3 needs the folder to have this name, and MAINTAINERS beside it.
	local pages=$tmp/Documentation
	mkdir "$pages"
	touch "$tmp/MAINTAINERS"
	cp Documentation/*/*.rst "$pages"
	printf 'Pages\n=====\n.. toctree::\n   :glob:\n\n   *\n' >"$pages/index.rst"
	srctree=$tree sphinx-build -q -b html -c "$tree/Documentation" -D kerneldoc_srctree="$tree" \
		-D kerneldoc_bin="$tree/scripts/kernel-doc" -w "$tmp/warnings" "$pages" "$tmp/html"
	# Those that name no file are about optional converters for figures.
	! grep -E '\.(rst|h)\b' "$tmp/warnings"
}

if [ "${1:-}" = compile ]; then
	sparse=sparse
	if [ "$BASE" != 6.12 ]; then
		sparse=$cache/sparse
		[ -e "$sparse" ] || step "Building sparse" build_sparse
	fi
	"$top/scripts/build.sh" config
	step "sparse and W=1 for $arch" compile
	exit
fi
"$top/scripts/export.sh" series
mapfile -t shell < <(find ./* -path ./build -prune -o -type f -name '[!.]*.sh' -print)
shell+=(.ci/run scripts/{cached-cc,init,init-host} tests/machine/init)
# At the level that perf's own build asks for.
step shellcheck shellcheck -x -P SCRIPTDIR -S warning "${shell[@]}"
step checkpatch checkpatch
step kernel-doc env -C "$tree" scripts/kernel-doc -none -Wall -Werror "${kernel_files[@]}"
step Sphinx sphinx
for guest in ${ARCH:-x86_64 s390}; do ARCH=$guest "$top/scripts/lint.sh" compile; done
say "Lint is clean"
