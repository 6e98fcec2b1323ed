#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tree.sh assemble|refresh: from the repository to a Linux tree, and back.
# tree.sh diff DIR: the whole series as one diff against DIR.
#
# $stack is a git repository with one commit per patch, over only those files of the base that
# the series touches. $tree gets the files of its commit "assembled", and only when their
# content changes, so that make has nothing to redo and edits in $tree survive.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need git rsync xz-utils:xz
lock_cache
patches=("$top"/patches/[0-9]*.patch)
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

g() { git -C "$stack" -c user.name=series -c user.email=series "$@"; }
message() { sed '/^---$/,$d' "$1"; }
added() { sed -n '/^diff --git /Q; /^---$/,$s/^Adds: //p' "$1"; }
hunks() { sed -n '/^diff --git /,$p' "$1"; }
copy() { (cd "$1" && xargs -rd '\n' cp --parents -t "$2"); }
ours() { [ ! -e "$base/$1" ]; }

# Lists the files of $tree that differ from what was put there.
edited() {
	local file
	[ -e "$tree.stamp" ] || return 0
	{ find "$tree" -type f -cnewer "$tree.stamp" -printf '%P\n'; g ls-tree -r --name-only assembled; } |
		sort -u | sed -E '/(~|\.rej|\.orig|\.swp|\.pyc)$/d' >"$tmp/candidates"
	GIT_INDEX_FILE=$tmp/index g read-tree assembled
	GIT_INDEX_FILE=$tmp/index g --work-tree="$tree" diff --name-only --diff-filter=M
	g ls-tree -r --name-only assembled | sort | comm -13 - "$tmp/candidates" |
		while read -r file; do cmp -s "$base/$file" "$tree/$file" || echo "$file"; done
}

unpack() {
	mkdir "$tmp/linux"
	if [ -d "$1" ]; then
		rsync -a --exclude=/.git "$1/" "$tmp/linux"
	else
		XZ_OPT=-T0 tar -xf "$1" -C "$tmp/linux" --strip-components=1 --no-same-owner
	fi
	linux_version "$tmp/linux"
	ours=$tmp/linux/kernel/events/inject.c
	[ ! -e "$ours" ] || die "'$1' already has the series: LINUX= names a pristine base"
	rm -rf "$cache"/{base.id,stock,series,stack}
	mkdir "$cache"/{stock,series}
	mv "$tmp/linux" "$base"
	cp -a --reflink=auto "$base" "$tree"
	git init -q "$stack" && g commit -q --allow-empty -m base && g tag assembled
	touch "$tree.stamp"
}

get_base() {
	local source=${LINUX:-/usr/src/linux-source-6.12.tar.xz} id
	if [ -z "${LINUX:-}" ] && ! grep -qsx ID=debian /etc/os-release; then
		need curl ca-certificates:etc/ssl/certs/ca-certificates.crt
		source=$cache/linux-6.12.122.tar.xz
		[ -e "$source" ] || step "Downloading Linux" curl -fLo "$tmp/download" \
			"https://cdn.kernel.org/pub/linux/kernel/v6.x/${source##*/}"
		[ -e "$source" ] || mv "$tmp/download" "$source"
	elif [ -z "${LINUX:-}" ]; then
		need "linux-source-6.12:$source"
	fi
	[ -e "$source" ] || die "LINUX=$source: no such tree or tarball"
	id=$(find "$(realpath "$source")" -name .git -prune -o -type f -printf '%p %s %T@\n' | cksum)
	[ "$id" != "$(cat "$cache/base.id" 2>/dev/null)" ] || return 0
	[ ! -e "$cache/base.id" ] || [ -z "$(edited)" ] ||
		die "the base has changed, but $tree has edits: save them, then delete $cache/base.id"
	step "Unpacking the base" unpack "$source"
	echo "$id" >"$cache/base.id"
}

# build_stack [LAST]: stops after the patch LAST, of which it keeps the hunks that fit.
build_stack() {
	local patch file id
	id=$(for patch in "${patches[@]}"; do echo "${patch##*/} ${1:-}"; cat "$patch"
		added "$patch" | (cd "$top" && xargs -rd '\n' sh -c 'cat "$@" && stat -c %A "$@"' -)
	done | cksum)
	[ "$id" != "$(cat "$stack/.git/id" 2>/dev/null)" ] || return 0
	say "Applying the series to Linux $(linux_version "$base")"
	rm -rf "${stack:?}"/* "$stack"/.git/{id,index,index.lock,rebase-merge}
	g symbolic-ref HEAD refs/heads/series && g update-ref -d HEAD
	cat /dev/null "${patches[@]}" | sed -n 's|^diff --git a/\([^ ]*\) .*|\1|p' | sort -u |
		while read -r file; do ours "$file" || echo "$file"; done | copy "$base" "$stack"
	g add -Af && g commit -q --allow-empty -m base && g tag -f base >/dev/null
	for patch in "${patches[@]}"; do
		if hunks "$patch" >"$tmp/hunks" && [ -s "$tmp/hunks" ] && ! g apply "$tmp/hunks"; then
			file=${patch##*/}
			[ "$patch" = "${1:-}" ] ||
				die "$file does not fit $base; 'make tree PATCH=${file%%-*}' helps to mend it"
			g apply --reject "$tmp/hunks" || find "$stack" -name '*.rej' -exec cat {} \; -delete
		fi
		added "$patch" | copy "$top" "$stack"
		added "$patch" | sed -n '\|^include/uapi/|p' | (mkdir -p "$stack/tools" && copy "$top" "$stack/tools")
		g add -Af && message "$patch" | g commit -q --allow-empty --cleanup=whitespace -F -
		[ "$patch" != "${1:-}" ] || break
	done
	echo "$id" >"$stack/.git/id"
}

sync_tree() {
	local file from
	edited >"$tmp/edited"
	g diff --name-only --no-renames assembled HEAD | while read -r file; do
		from=$stack/$file
		[ -e "$from" ] || from=$base/$file
		if grep -qxF "$file" "$tmp/edited" && ! cmp -s "$from" "$tree/$file"; then
			die "$tree/$file has edits that the repository would overwrite: move it away first"
		fi
		printf '%s %s\n' "$from" "$tree/$file"
	done >"$tmp/changes"
	while read -r from file; do
		if [ -e "$from" ]; then install -CD -m "$(stat -c %a "$from")" "$from" "$file"; else rm -f "$file"; fi
	done <"$tmp/changes"
	g tag -f assembled >/dev/null
}

# write_patch PATCH COMMIT: leaves a patch alone if only its line numbers have moved.
write_patch() {
	{
		message "$1"
		echo ---
		g diff --name-only --no-renames --diff-filter=A "$2^" "$2" -- . ':!tools/include/uapi' |
			sed 's/^/Adds: /'
		g diff --diff-filter=M "$2^" "$2" | sed '/^index /d'
	} >"$tmp/patch"
	diff -q -I '^@@ ' "$1" "$tmp/patch" >/dev/null || { cp "$tmp/patch" "$1"; say "Wrote ${1#"$top"/}"; }
}

refresh() {
	local file files=() commit i=0
	for file in ${FILES:-$(edited)}; do
		if [ -e "$top/$file" ] && ours "$file" && g cat-file -e "assembled:$file" 2>/dev/null; then
			g show "assembled:$file" | cmp -s - "$top/$file" || cmp -s "$tree/$file" "$top/$file" ||
				die "$file was edited both here and in $tree: make the two agree"
			cp -v "$tree/$file" "$top/$file"
		else
			files+=("$file")
		fi
	done
	[ ${#files[@]} != 0 ] || return 0
	[ -n "$chosen" ] || die "say with PATCH=NNNN which patch takes: ${files[*]}"
	build_stack "$(cat "$cache/last-patch")"
	sync_tree
	rm "$stack/.git/id"
	# A file that no patch has touched yet joins the bottom commit first.
	g checkout -q --detach base
	for file in "${files[@]}"; do ours "$file" || echo "$file"; done | copy "$base" "$stack"
	g add -Af && g commit -q --allow-empty -m base
	commit=$(g rev-parse HEAD)
	g rebase -q --onto HEAD base series && g tag -f base "$commit" >/dev/null
	printf '%s\n' "${files[@]}" | copy "$tree" "$stack"
	while [ "${patches[i++]}" != "$chosen" ]; do :; done
	g add -Af && g commit -q --fixup "$(g rev-list --reverse base.. | sed -n "${i}p")"
	GIT_SEQUENCE_EDITOR=: g rebase -q -i --autosquash base >&2 ||
		die "the edits overlap a later patch: put them aside, and redo them after 'make tree PATCH=$PATCH'"
	for file in "${files[@]}"; do ! ours "$file" || echo "$file"; done | copy "$tree" "$top"
	i=0
	for commit in $(g rev-list --reverse base..); do write_patch "${patches[i++]}" "$commit"; done
}

if [ "$1" = diff ]; then
	base=$2 stack=$tmp/stack
	git init -q "$stack"
	build_stack >&2
	g diff base
	exit
fi

chosen=''
if [ -n "${PATCH:-}" ]; then
	for chosen in "$top/patches/$PATCH"-*.patch; do break; done
	[ -n "$chosen" ] || die "there is no patches/$PATCH-*.patch"
fi
if [ "$1" = refresh ]; then
	[ -e "$cache/base.id" ] || die "there is no assembled tree yet: run 'make tree'"
	refresh
	chosen=$(cat "$cache/last-patch")
else
	get_base
fi
build_stack "$chosen"
sync_tree
echo "$chosen" >"$cache/last-patch"
[ ! -s "$tmp/edited" ] || edited | sed 's|^|not yet saved by make refresh: build/linux/|' >&2
ln -sfn "$tree" "$top/build/linux"
