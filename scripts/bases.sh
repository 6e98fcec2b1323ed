# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# The releases of Linux that carry the series, and which of them a command means.

# patches/ is written for the first. Each of the others has a folder in backport/.
bases=(7.3 6.12)
default_base=6.12

# cache_of BASE
cache_of() {
	if [ "$1" = $default_base ]; then
		echo "$shared"
	else
		echo "$shared/$1"
	fi
}

has_backport() { [ "$BASE" != "${bases[0]}" ]; }

# find_patches [FROM]: sets $patch_dir to a folder that has the patches and letters of $BASE, and
# fills $patches. From the patch FROM on, the backport may be outdated.
find_patches() {
	patch_dir=$top/patches
	if has_backport; then
		patch_dir=$tmp/patches
		mkdir -p "$patch_dir"
		"$top/scripts/backport.pl" join "$top" "$BASE" "$patch_dir" "$@"
	fi
	patches=("$patch_dir"/[0-9]*.patch)
}

# added_file PATH: where this repository keeps the file that a patch of $BASE adds there.
added_file() {
	if [ -e "$top/backport/$BASE/$1" ]; then
		echo "$top/backport/$BASE/$1"
	else
		echo "$top/$1"
	fi
}

version_in_makefile() { sed -En 's/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' | paste -sd.; }

# linux_version DIR: prints a version such as 6.12.N, or fails if it is not one of $BASE.
linux_version() {
	local version
	[ -f "$1/Makefile" ] && [ -f "$1/kernel/events/core.c" ] ||
		die "'$1' is not a Linux source tree"
	version=$(version_in_makefile <"$1/Makefile")
	[[ $version == "$BASE".* ]] ||
		die "the series needs Linux $BASE.y, but this is $version. Its bases are: ${bases[*]}"
	echo "$version"
}

# Prints nothing if LINUX is neither a tree nor a tarball of one. Whoever uses it says so.
version_of_linux() {
	if [ -d "$LINUX" ]; then
		cat "$LINUX/Makefile"
	else
		tar -xOf "$LINUX" --occurrence --wildcards --no-wildcards-match-slash '*/Makefile'
	fi 2>/dev/null | version_in_makefile
}

is_base() { [[ " ${bases[*]} " == *" $1 "* ]]; }

# Exports BASE, so that the scripts which this one starts need not open a tarball again.
choose_base() {
	local version
	if [[ -z ${BASE:-} && -n ${LINUX:-} ]]; then
		version=$(version_of_linux || true)
		! is_base "${version%.*}" || BASE=${version%.*}
	fi
	export BASE=${BASE:-$default_base}
	is_base "$BASE" || die "unknown BASE '$BASE'. The bases are: ${bases[*]}"
}
