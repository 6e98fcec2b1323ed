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
touched() { sed -n 's|^diff --git a/\([^ ]*\) .*|\1|p' /dev/null "$@"; }
ours() { [ ! -e "$base/$1" ]; }

# copy FROM TO <FILES: each keeps its path.
copy() (
	cd "$1"
	xargs -rd '\n' cp --parents -t "$2"
)

# Of the files on stdin, those that the base has, and those that it has not.
only_theirs() {
	local file
	while read -r file; do
		ours "$file" || echo "$file"
	done
}

only_ours() {
	local file
	while read -r file; do
		! ours "$file" || echo "$file"
	done
}

# commit_all OPTION...
commit_all() {
	g add -Af
	g commit -q --allow-empty "$@"
}

# Lists the files of $tree that differ from what was put there.
edited() {
	local file
	[ -e "$tree.stamp" ] || return 0
	GIT_INDEX_FILE=$tmp/index g read-tree assembled
	GIT_INDEX_FILE=$tmp/index g --work-tree="$tree" diff --name-only --diff-filter=M

	# The stack does not know the other files, so those are compared with the base.
	g ls-tree -r --name-only assembled | sort >"$tmp/known"
	find "$tree" -type f -cnewer "$tree.stamp" -printf '%P\n' | sort >"$tmp/recent"
	comm -13 "$tmp/known" "$tmp/recent" | sed -E '/(~|\.rej|\.orig|\.swp|\.pyc)$/d' >"$tmp/others"
	while read -r file; do
		cmp -s "$base/$file" "$tree/$file" || echo "$file"
	done <"$tmp/others"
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
	git init -q "$stack"
	commit_all -m base
	g tag assembled
	touch "$tree.stamp"
}

get_base() {
	local source=${LINUX:-/usr/src/linux-source-6.12.tar.xz} id
	if [ -z "${LINUX:-}" ] && ! grep -qsx ID=debian /etc/os-release; then
		need curl ca-certificates:etc/ssl/certs/ca-certificates.crt
		source=$cache/linux-6.12.122.tar.xz
		if [ ! -e "$source" ]; then
			step "Downloading Linux" curl -fLo "$tmp/download" \
				"https://cdn.kernel.org/pub/linux/kernel/v6.x/${source##*/}"
			mv "$tmp/download" "$source"
		fi
	elif [ -z "${LINUX:-}" ]; then
		need "linux-source-6.12:$source"
	fi
	[ -e "$source" ] || die "LINUX=$source: no such tree or tarball"
	id=$(find "$(realpath "$source")" -name .git -prune -o -type f -printf '%p %s %T@\n' | cksum)
	[ "$id" != "$(cat "$cache/base.id" 2>/dev/null)" ] || return 0
	if [ -e "$cache/base.id" ] && [ -n "$(edited)" ]; then
		die "the base has changed, but $tree has edits: save them, then delete $cache/base.id"
	fi
	step "Unpacking the base" unpack "$source"
	echo "$id" >"$cache/base.id"
}

# Everything that a stack is made from: the patches, and the files that they add with their modes.
print_inputs() (
	cd "$top"
	printf '%s\n' "${patches[@]##*/}"
	cat "${patches[@]}"
	sed -n 's/^Adds: //p' "${patches[@]}" >"$tmp/added"
	xargs -rd '\n' cat <"$tmp/added"
	xargs -rd '\n' stat -c %A <"$tmp/added"
)

# apply_patch PATCH [LAST]: of the patch LAST, it keeps the hunks that fit.
apply_patch() {
	local name=${1##*/}
	hunks "$1" >"$tmp/hunks"
	if [ -s "$tmp/hunks" ] && ! g apply "$tmp/hunks"; then
		[ "$1" = "${2:-}" ] || die "$name does not fit $base; 'make tree PATCH=${name%%-*}' helps to mend it"
		g apply --reject "$tmp/hunks" || find "$stack" -name '*.rej' -exec cat {} \; -delete
	fi

	added "$1" >"$tmp/added"
	copy "$top" "$stack" <"$tmp/added"
	mkdir -p "$stack/tools"
	sed -n '\|^include/uapi/|p' "$tmp/added" | copy "$top" "$stack/tools"
	message "$1" | commit_all --cleanup=whitespace -F -
}

# build_stack [LAST]: stops after the patch LAST.
build_stack() {
	local patch id last=${1:-}
	id="$(print_inputs | cksum) ${last##*/}"
	[ "$id" != "$(cat "$stack/.git/id" 2>/dev/null)" ] || return 0

	say "Applying the series to Linux $(linux_version "$base")"
	rm -rf "${stack:?}"/* "$stack"/.git/{id,index,index.lock,rebase-merge}
	g symbolic-ref HEAD refs/heads/series
	g update-ref -d HEAD
	touched "${patches[@]}" | sort -u | only_theirs | copy "$base" "$stack"
	commit_all -m base
	g tag -f base >/dev/null

	for patch in "${patches[@]}"; do
		apply_patch "$patch" "$last"
		[ "$patch" != "$last" ] || break
	done
	echo "$id" >"$stack/.git/id"
}

sync_tree() {
	local file from mode
	edited >"$tmp/edited"
	g diff --name-only --no-renames assembled HEAD >"$tmp/changed"

	# Nothing is written until it is sure that no edit would be lost.
	while read -r file; do
		from=$stack/$file
		[ -e "$from" ] || from=$base/$file
		if grep -qxF "$file" "$tmp/edited" && ! cmp -s "$from" "$tree/$file"; then
			die "$tree/$file has edits that the repository would overwrite: move it away first"
		fi
		printf '%s %s\n' "$from" "$tree/$file"
	done <"$tmp/changed" >"$tmp/copies"

	while read -r from file; do
		if [ -e "$from" ]; then
			mode=$(stat -c %a "$from")
			install -CD -m "$mode" "$from" "$file"
		else
			rm -f "$file"
		fi
	done <"$tmp/copies"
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
	if ! diff -q -I '^@@ ' "$1" "$tmp/patch" >/dev/null; then
		cp "$tmp/patch" "$1"
		say "Wrote ${1#"$top"/}"
	fi
}

# Is this a file that some patch adds already?
is_added() {
	[ -e "$top/$1" ] && ours "$1" && g cat-file -e "assembled:$1" 2>/dev/null
}

copy_back() {
	local file=$1
	g show "assembled:$file" >"$tmp/assembled"
	if ! cmp -s "$tmp/assembled" "$top/$file" && ! cmp -s "$tree/$file" "$top/$file"; then
		die "$file was edited both here and in $tree: make the two agree"
	fi
	cp -v "$tree/$file" "$top/$file"
}

# A file that no patch has touched yet has to be in the bottom commit before one can.
add_to_base() {
	local new_base
	g checkout -q --detach base
	only_theirs <"$1" | copy "$base" "$stack"
	commit_all -m base
	new_base=$(g rev-parse HEAD)
	g rebase -q --onto HEAD base series
	g tag -f base "$new_base" >/dev/null
}

# fold_in LIST: the files of that list, as $tree has them, become part of the patch $chosen.
fold_in() {
	local commits index
	mapfile -t commits < <(g rev-list --reverse base..)
	for index in "${!patches[@]}"; do
		[ "${patches[index]}" != "$chosen" ] || break
	done

	copy "$tree" "$stack" <"$1"
	commit_all --fixup "${commits[index]}"
	GIT_SEQUENCE_EDITOR=: g rebase -q -i --autosquash base >&2 ||
		die "the edits overlap a later patch: put them aside, and redo them after 'make tree PATCH=$PATCH'"
}

write_patches() {
	local commits index
	mapfile -t commits < <(g rev-list --reverse base..)
	for index in "${!commits[@]}"; do
		write_patch "${patches[index]}" "${commits[index]}"
	done
}

refresh() {
	local file last list=$tmp/to-fold
	: >"$list"
	for file in ${FILES:-$(edited)}; do
		if is_added "$file"; then
			copy_back "$file"
		else
			echo "$file" >>"$list"
		fi
	done
	[ -s "$list" ] || return 0
	[ -n "$chosen" ] || die "say with PATCH=NNNN which patch takes: $(xargs <"$list")"

	last=$(cat "$cache/last-patch")
	build_stack "$last"
	sync_tree
	rm "$stack/.git/id"

	add_to_base "$list"
	fold_in "$list"
	only_ours <"$list" | copy "$tree" "$top"
	write_patches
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
	matches=("$top/patches/$PATCH"-*.patch)
	chosen=${matches[0]:-}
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
if [ -s "$tmp/edited" ]; then
	edited | sed 's|^|not yet saved by make refresh: build/linux/|' >&2
fi
ln -sfn "$tree" "$top/build/linux"
