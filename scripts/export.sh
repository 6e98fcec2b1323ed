#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# export.sh series|apply: the series as mail for git am, or applied to the tree LINUX.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
lock_cache
out=$top/build/series

# The real mail is made from the commits in $stack; whoever runs this is the author.
write_series() {
	local name email
	PATCH='' "$top/scripts/tree.sh" assemble
	name=$(git -C "$top" config user.name || id -un)
	email=$(git -C "$top" config user.email || echo "$(id -un)@localhost")
	rm -rf "$out"
	GIT_CONFIG_GLOBAL=/dev/null git -C "$stack" -c "user.name=$name" -c "user.email=$email" \
		format-patch -q --cover-letter --no-signature --find-renames -o "$out" base
	FROM="From: $name <$email>" LETTER=$top/patches/cover-letter.txt perl -0pi -e '
		open my $file, "<", $ENV{LETTER} or die; my ($subject, $blurb) = split /\n\n/, <$file>, 2;
		s/^From: series <series>$/$ENV{FROM}/m; s/^series \(/Patches (/m;
		s/\*\*\* SUBJECT HERE \*\*\*/$subject/; s/\*\*\* BLURB HERE \*\*\*\n/$blurb/' "$out"/*.patch
	# As git send-email takes it, but so that 'git am *.patch' does not.
	mv "$out"/0000-cover-letter.{patch,txt}
}

if [ "$1" = series ]; then
	write_series
	say "Wrote a cover letter and $(git -C "$stack" rev-list --count base..) patches to build/series"
	exit
fi

[ -n "${LINUX:-}" ] || die "name the tree to patch: make apply LINUX=dir"
version=$(linux_version "$LINUX")
target=$(realpath "$LINUX")
[ ! -e "$target/kernel/events/inject.c" ] || die "'$LINUX' already has the series"
# A stack of its own over the user's files: no other base is needed, and the cache is left alone.
"$top/scripts/tree.sh" diff "$target" >"$tmp/series.diff"
# Outside any repository, git apply patches plain files, all or none.
GIT_DIR=/dev/null git -C "$target" apply --whitespace=nowarn "$tmp/series.diff" ||
	die "the series does not fit '$LINUX', which is unchanged"
say "Patched Linux $version in $LINUX"
