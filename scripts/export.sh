#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# export.sh series: the whole series, and each of its topics, as mail for git am.
# export.sh apply: the series applied to the tree LINUX.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
lock_cache
# Few maintainers would open a longer thread.
max_topic_patches=18
find_patches
letters=("$patch_dir"/[0-9]*.txt)

# Whoever runs this is the author of the mail.
author_name=$(git -C "$top" config user.name || id -un)
author_email=$(git -C "$top" config user.email || echo "$(id -un)@localhost")
export GIT_CONFIG_GLOBAL=/dev/null

g() { git -C "$tmp/stack" -c "user.name=$author_name" -c "user.email=$author_email" "$@"; }

# with_figures LETTER: {{ROW:N}} stands for the Nth cell after the cells ROW in a table of docs/figures.md.
# {{ROW:N:WIDTH}} is padded on the left.
with_figures() {
	FIGURES=$top/docs/figures.md perl -pe '
		BEGIN { open my $file, "<", $ENV{FIGURES} or die; @rows = <$file> }
		s<\{\{(.+?):(\d+)(?::(\d+))?\}\}><
			my ($row, $cell, $width) = ("| $1 |", $2, $3 // 0);
			my @found = grep { index($_, $row) == 0 } @rows;
			@found == 1 or die "error: $ARGV: " . @found . " rows of figures.md start with $row\n";
			my $figure = (substr($found[0], length $row) =~ m{ (.*?) \|}g)[$cell - 1];
			defined $figure or die "error: $ARGV: the row $row of figures.md has no cell $cell\n";
			sprintf "%*s", $width, $figure>ge' "$1"
}

# write_mail FOLDER START LETTER: the commits after START, and a cover letter with that file's text.
write_mail() {
	g format-patch -q --cover-letter --no-signature --find-renames -o "$1" "$2"
	with_figures "$3" >"$tmp/with-figures"
	FROM="From: $author_name <$author_email>" LETTER=$tmp/with-figures perl -0pi -e '
		open my $file, "<", $ENV{LETTER} or die;
		my ($subject, $blurb) = split /\n\n/, <$file>, 2;
		s/^From: series <series>$/$ENV{FROM}/m;
		s/^series \(/Patches (/m;
		s/\*\*\* SUBJECT HERE \*\*\*/$subject/;
		s/\*\*\* BLURB HERE \*\*\*\n/$blurb/' "$1"/*.patch
	# As git send-email takes it, but so that 'git am *.patch' does not.
	mv "$1"/0000-cover-letter.{patch,txt}
}

# patches/NNNN-NAME.txt is the letter of the topic NAME, which has the patches up to the next letter.
name_of() {
	local file=${1##*/}
	basename "${file#*-}" .txt
}

# Each of these has a list for each topic: of indexes into $patches, and of earlier topics.
declare -A own needed

read_topics() {
	local letter name index other
	for letter in "${letters[@]}"; do
		name=$(name_of "$letter")
		needed[$name]=''
		for other in $(sed -n '/^---$/,$s/^Depends: //p' "$letter"); do
			[[ -v needed[$other] ]] || die "${letter##*/} depends on '$other', which is no earlier topic"
			needed[$name]+="${needed[$other]} $other "
		done
	done

	for index in "${!patches[@]}"; do
		name=$(name_of "${letters[0]}")
		for letter in "${letters[@]}"; do
			[[ $letter < ${patches[index]} ]] || break
			name=$(name_of "$letter")
		done
		own[$name]+=" $index"
	done
}

# letters_before NAME: those of all the topics that it needs, in the order of the series.
letters_before() {
	local letter
	for letter in "${letters[@]}"; do
		if [[ " ${needed[$1]}" == *" $(name_of "$letter") "* ]]; then
			echo "$letter"
		fi
	done
}

# pick TOPIC: adds its commits from the whole series.
pick() {
	local index
	for index in ${own[$1]}; do
		g cherry-pick --ff --allow-empty "${commits[index]}" &>"$tmp/said" ||
			die "${patches[index]##*/} does not apply on the dependencies of '$1': $(grep CONFLICT "$tmp/said")"
	done
}

# apply_mail TOPIC FOR: as a reader of the letter of the topic FOR would.
apply_mail() {
	g am -q "$top/build/topics/$1"/*.patch &>"$tmp/said" ||
		die "'$1' does not apply after the other dependencies of '$2': $(grep error "$tmp/said")"
}

# topic_letter LETTER: its text, and then what it depends on.
topic_letter() {
	local letter before
	mapfile -t before < <(letters_before "$(name_of "$1")")
	sed '/^---$/,$d' "$1"
	printf '\nThe base is Linux %s. ' "$(linux_version "$base")"
	if [ ${#before[@]} = 0 ]; then
		echo "No other series has to be applied first."
		return
	fi

	printf 'Apply these series first, in this order:\n\n'
	for letter in "${before[@]}"; do
		printf '  [%s] %s\n' "$(name_of "$letter")" "$(head -n 1 "$letter")"
	done
}

write_topic() {
	local name before letter start count
	name=$(name_of "$1")
	count=$(wc -w <<<"${own[$name]:-}")
	if ((count == 0 || count > max_topic_patches)); then
		die "the topic '$name' has $count patches, and has to have from 1 to $max_topic_patches"
	fi

	g checkout -q --detach base
	mapfile -t before < <(letters_before "$name")
	for letter in "${before[@]}"; do
		apply_mail "$(name_of "$letter")" "$name"
	done
	start=$(g rev-parse HEAD)
	pick "$name"

	topic_letter "$1" >"$tmp/letter"
	write_mail "$top/build/topics/$name" "$start" "$tmp/letter"
}

if [ "$1" = series ]; then
	PATCH='' "$top/scripts/tree.sh" assemble
	git clone -q --shared "$stack" "$tmp/stack"
	mapfile -t commits < <(g rev-list --reverse base..)
	rm -rf "$top"/build/{series,topics}

	write_mail "$top/build/series" base "$patch_dir/cover-letter.txt"
	say "Wrote a cover letter and ${#commits[@]} patches to build/series"

	read_topics
	for letter in "${letters[@]}"; do
		write_topic "$letter"
	done
	say "Wrote the same as ${#letters[@]} separate series to build/topics"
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
