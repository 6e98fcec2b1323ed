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
need git perl rsync xz-utils:xz
lock_cache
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

# fetch_backported_source TARBALL
fetch_backported_source() {
	cd "$tmp"
	from_debian deb trixie-backports download "linux-source-$BASE"
	dpkg -x linux-source-*.deb unpacked
	rm -f "$cache/linux-source-$BASE"*.tar.xz
	mv "unpacked/usr/src/linux-source-$BASE.tar.xz" "$1"
}

get_base() {
	local source=${LINUX:-/usr/src/linux-source-$BASE.tar.xz} id
	if [ -z "${LINUX:-}" ] && [ "$BASE" != $default_base ]; then
		# Debian has only its latest. A new name here has every cache fetch that.
		source=$cache/linux-source-7.3.11.tar.xz
		if [ ! -e "$source" ]; then
			step "Fetching Linux $BASE" fetch_backported_source "$source" &
			wait $! || die "Debian's linux-source-$BASE cannot be had here: name a tree or a tarball with LINUX="
		fi
	elif [ -z "${LINUX:-}" ] && ! grep -qsx ID=debian /etc/os-release; then
		need curl ca-certificates:etc/ssl/certs/ca-certificates.crt
		source=$cache/linux-6.12.124.tar.xz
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
	printf '%s\n' "${patches[@]##*/}"
	cat "${patches[@]}"
	for file in $(sed -n 's/^Adds: //p' "${patches[@]}"); do
		added_file "$file"
	done >"$tmp/added"
	xargs -rd '\n' cat <"$tmp/added"
	xargs -rd '\n' stat -c %A <"$tmp/added"
)

# copy_added PATCH FOLDER
copy_added() {
	local file
	added "$1" >"$tmp/added"
	while read -r file; do
		[ -e "$top/backport/$BASE/$file" ] || echo "$file"
	done <"$tmp/added" >"$tmp/shared"
	copy "$top" "$2" <"$tmp/shared"
	if has_backport; then
		comm -23 <(sort "$tmp/added") <(sort "$tmp/shared") | copy "$top/backport/$BASE" "$2"
	fi
}

# apply_patch PATCH [LAST]: of the patch LAST, it keeps the hunks that fit.
apply_patch() {
	local name=${1##*/}
	# First, as a backport may have hunks for them.
	copy_added "$1" "$stack"
	hunks "$1" >"$tmp/hunks"
	if [ -s "$tmp/hunks" ] && ! g apply "$tmp/hunks"; then
		[ "$1" = "${2:-}" ] || die "$name does not fit $base; 'make tree BASE=$BASE PATCH=${name%%-*}' helps to mend it"
		g apply --reject "$tmp/hunks" || find "$stack" -name '*.rej' -exec cat {} \; -delete
	fi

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

# How the files that COMMIT adds differ from the copies that every base starts from.
diff_of_added() {
	local file
	for file in $(g diff --name-only --no-renames --diff-filter=A "$1^" "$1" -- . ':!tools/include/uapi'); do
		g show "$1:$file" >"$tmp/own"
		if ! cmp -s "$(added_file "$file")" "$tmp/own"; then
			echo "diff --git a/$file b/$file"
			git diff --no-index "$(added_file "$file")" "$tmp/own" | sed '1,/^+++ /d' || true
		fi
	done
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
	if has_backport; then
		diff_of_added "$2" | cat "$tmp/patch" - >"$1"
		"$top/scripts/backport.pl" split "$top" "$BASE" "$1" "$base" "${BACKPORT:-}"
	elif ! diff -q -I '^@@ ' "$1" "$tmp/patch" >/dev/null; then
		cp "$tmp/patch" "$1"
		say "Wrote ${1#"$top"/}"
	fi
}

# Is this a file that some patch adds already?
is_added() {
	[ -e "$(added_file "$1")" ] && ours "$1" && g cat-file -e "assembled:$1" 2>/dev/null
}

# A merge, so that the lines which a backport has changed stay out of the copy.
copy_back() {
	local file=$1 copy
	copy=$(added_file "$file")
	g show "assembled:$file" >"$tmp/assembled"
	git merge-file -p "$copy" "$tmp/assembled" "$tree/$file" >"$tmp/merged" ||
		die "$file differs here and in $tree where it was edited: make the two agree, or say BACKPORT=1"
	cat "$tmp/merged" >"$copy"
	say "Wrote ${copy#"$top"/}"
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

# The patch that 'make tree' stopped after, if it did.
last_patch() { sed "/./ s|^|$patch_dir/|" "$cache/last-patch"; }

refresh() {
	local file list=$tmp/to-fold home=$top
	[ -z "${BACKPORT:-}" ] || home=$top/backport/$BASE
	[ -z "${BACKPORT:-}" ] || has_backport || die "BACKPORT=1 is for an older base: patches/ is that of $BASE"
	: >"$list"
	: >"$tmp/new-files"
	for file in ${FILES:-$(edited)}; do
		if ! is_added "$file"; then
			echo "$file" | tee -a "$list" | only_ours >>"$tmp/new-files"
		elif [ -n "${BACKPORT:-}" ]; then
			echo "$file" >>"$list"
		else
			copy_back "$file"
		fi
	done
	[[ -s $list || -n ${BACKPORT:-} ]] || return 0
	[ -n "$chosen" ] || die "say with PATCH=NNNN which patch takes: $(xargs <"$list")"

	build_stack "$(last_patch)"
	sync_tree
	rm "$stack/.git/id"

	add_to_base "$list"
	fold_in "$list"
	copy "$tree" "$home" <"$tmp/new-files"
	write_patches
	find_patches "${PATCH:-}"
}

find_patches "${PATCH:-}"
if [ "$1" = diff ]; then
	base=$2 stack=$tmp/stack
	git init -q "$stack"
	build_stack >&2
	g diff base
	exit
fi

chosen=''
if [ -n "${PATCH:-}" ]; then
	matches=("$patch_dir/$PATCH"-*.patch)
	chosen=${matches[0]:-}
	[ -n "$chosen" ] || die "there is no patches/$PATCH-*.patch"
fi
if [ "$1" = refresh ]; then
	[ -e "$cache/base.id" ] || die "there is no assembled tree yet: run 'make tree'"
	refresh
	chosen=$(last_patch)
else
	get_base
fi
build_stack "$chosen"
sync_tree
echo "${chosen##*/}" >"$cache/last-patch"
if [ -s "$tmp/edited" ]; then
	edited | sed 's|^|not yet saved by make refresh: build/linux/|' >&2
fi
ln -sfn "$tree" "$top/build/linux"
