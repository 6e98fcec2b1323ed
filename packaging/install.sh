#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# install.sh build|stage|install: perf for this machine, with the features that the guests go without.
# "stage" installs it in the cache, for the guest of HOST=1; with STOCK=1, the base's own perf.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
[ "$1" = stage ] || flavour=series
prefix=${PREFIX:-/usr/local} objects=$cache/$flavour/perf-usual stage=$tmp/stage
[ "$1" != stage ] || stage=$objects/staged
[[ $prefix == /* ]] || die "PREFIX='$prefix' is not an absolute path"
[[ $prefix =~ ^[[:alnum:]_./+@-]+$ ]] ||
	die "perf's makefiles cannot install to '$prefix': choose a PREFIX= without spaces or punctuation"
prefix=$(realpath -ms "$prefix")
[ "$arch" = "$host" ] || [ -z "${ARCH:-}" ] || die "perf is installed for this machine only: drop ARCH=$arch"
destination=${DESTDIR:-}$prefix existing=${DESTDIR:-}$prefix
while [ ! -e "$existing" ]; do existing=$(dirname "$existing"); done
[ -d "$existing" ] || die "cannot install to '$destination': '$existing' is not a folder"
writer=()
if [ "$1" = install ] && [ ! -w "$existing" ]; then
	sudo true 2>/dev/null || die "you may not write to '$existing': choose another PREFIX=, such as $HOME/.local"
	writer=(sudo)
fi

ARCH=$host "$top/scripts/build.sh"
lock_cache
need_installed_perf

# The system's Python, which outlives a virtual environment. libbpf is the one in the tree.
# Loading libLLVM would take longer than all the rest of perf record's start.
# shellcheck disable=SC2191
usual_make() {
	local options=(NO_{LIBLLVM,SHELLCHECK,RUST,BABELTRACE2}=1 LIBPERL=1
		PYTHON=/usr/bin/python3 PYTHON_CONFIG=/usr/bin/python3-config)
	[ "$flavour" = series ] || options+=(WERROR=0)
	CCACHE_BASEDIR=$cache/$flavour PYTHONDONTWRITEBYTECODE=1 sub_make -C "$cache/$flavour/linux/tools/perf" \
		-f Makefile.perf O="$objects" CC='ccache gcc' "${options[@]}" prefix="$prefix" DESTDIR="$stage" "$@"
}

# perf's build drops a feature that it cannot find, and goes on.
build() {
	local feature
	usual_make "$@"
	for feature in libelf dwarf libtraceevent zstd bpf bpf_skeletons libslang libpython libperl; do
		"$objects/perf" check feature "$feature" || die "perf was built without $feature"
	done
}

mkdir -p "$objects"
if [ "$1" = build ]; then
	step "Building perf with its usual features" build all
	exit
elif [ "$1" = stage ]; then
	rm -rf "$stage"
	build install-tools
	exit
fi

need asciidoc-base:asciidoc xmlto docbook-xsl:usr/share/xml/docbook/stylesheet/docbook-xsl
# Staged first: a failed build installs nothing, and root builds nothing in a user's cache.
step "Building perf with its usual features" build install-tools
# asciidoc runs the first python3 that it finds, and takes a page's date from git unless told.
PATH=/usr/bin:$PATH KBUILD_BUILD_TIMESTAMP=$(date -R) step "Building the man pages" usual_make install-man
staged=$stage$prefix
# bash-completion looks here under /usr/local and ~/.local, but never in their etc/.
install -Dm 644 "$tree/tools/perf/perf-completion.sh" "$staged/share/bash-completion/completions/perf"
rm -rf "${staged:?}/etc"
mkdir -p "$staged/lib/systemd/system"
sed "/^ExecStart=/s|/usr|$prefix|" "$top/packaging/perf-profile.service" \
	>"$staged/lib/systemd/system/perf-profile.service"
"${writer[@]}" mkdir -p "$destination"
"${writer[@]}" rsync -rlHI --keep-dirlinks "$staged/" "$destination"
say "Installed $("$objects/perf" --version) in $destination"
