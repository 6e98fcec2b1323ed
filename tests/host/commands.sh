#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The make targets, as their user sees them.
# build: scripts/export.sh series
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"
unset TESTKIT MAKEFLAGS
base=$cache/stock/linux
guest=${ARCHES%% *}

# The part of the base that the series can tell from the whole.
small_base() {
	mkdir "$1"
	cp "$base/Makefile" "$1"
	git -C "$cache/stack" ls-tree -r --name-only base |
		env -C "$base" xargs cp --parents -t "$HOME/$1"
}

contents() (
	cd "$1"
	find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum
)

case_git_am_and_apply_give_the_assembled_tree() {
	small_base mailed
	small_base 'my tree'
	git -C mailed init -q
	git -C mailed add -Af
	git -C mailed -c user.name=test -c user.email=test commit -qm base
	git -C mailed -c user.name=test -c user.email=test am -q "$top"/build/series/*.patch
	# The base follows from the tree.
	env -u BASE make -C "$top" apply LINUX="$HOME/my tree"
	diff <(contents mailed) <(contents 'my tree')
	env -C 'my tree' find . -type f -exec cmp {} "$cache/series/linux/{}" \; >differences
	lacks differences .
	cmp mailed/{,tools/}include/uapi/linux/perf_inject.h
	lacks "$top/build/series/0000-cover-letter.txt" 'HERE \*\*\*'
	refuses 'already has the series' make -C "$top" apply LINUX="$HOME/my tree"
}

case_each_topic_is_short_and_applies_on_what_its_letter_names() {
	small_base linux
	git() { command git -C linux -c user.name=test -c user.email=test "$@"; }
	git init -q
	git add -Af
	git commit -qm base
	git tag base

	for folder in "$top"/build/topics/*; do
		letter=$folder/0000-cover-letter.txt
		has "$letter" '^Subject: \[PATCH 0+/([1-9]|0[1-9]|1[0-8])\] '
		has "$letter" "^The base is Linux $BASE\."
		lacks "$letter" 'HERE \*\*\*|^Depends:'
		git checkout -q --detach base
		for name in $(sed -n 's/^  \[\(.*\)\] .*/\1/p' "$letter"); do
			git am -q "$top/build/topics/$name"/*.patch
		done
		git am -q "$folder"/*.patch
	done

	# Between them, they have each patch once.
	subjects() { grep -h '^Subject: ' "$@" | sed 's/^[^]]*] //' | cut -c1-30 | sort; }
	diff <(subjects "$top"/build/series/*.patch) <(subjects "$top"/build/topics/*/*.patch)
}

case_dist_holds_the_whole_series_under_a_versioned_name() {
	make -C "$top" dist 2>said
	has said "Wrote build/perf-series-$BASE\.[0-9]+-[0-9]{8}.*\.tar\.gz\$"
	tar -xf "$top/$(grep -o 'build/perf-series-.*' said)"
	has perf-series-*/0000-cover-letter.txt '^Subject: \[PATCH 0+/'
	equal "$(printf '%s\n' perf-series-*/*.patch | wc -l)" "$(git -C "$cache/stack" rev-list --count base..)"
	diff -r -x README -x COPYING perf-series-* "$top/build/series"
}

case_apply_leaves_a_tree_that_does_not_fit_untouched() {
	small_base linux
	sed -i 's/^VERSION = .*/VERSION = 6/; s/^PATCHLEVEL = .*/PATCHLEVEL = 6/' linux/Makefile
	refuses "needs Linux $BASE.y, but this is 6.6" make -C "$top" apply LINUX="$HOME/linux"
	cp "$base/Makefile" linux
	sed -i 's/_perf_ioctl(event, cmd, arg)/other(event)/' linux/kernel/events/core.c
	contents linux >before
	refuses 'inject-ioctl.patch does not fit' make -C "$top" apply LINUX="$HOME/linux"
	contents linux | diff before -
	refuses 'not a Linux source tree' make -C "$top" apply LINUX="$HOME"
}

own_checkout() {
	small_base linux
	echo pristine >linux/README
	mkdir repo
	tar -C "$top" -c --exclude=./build --exclude=./.git . | tar -x -C repo
	export O=$HOME/cache LINUX=$HOME/linux
	make -C repo tree
}

case_refresh_carries_edits_back_and_loses_none() {
	own_checkout
	printf 'docs: Say more\n\nWhy.\n---\n' >repo/patches/9990-more.patch
	echo more >>repo/build/linux/README
	echo new >repo/build/linux/NEWS
	echo '/* edited */' >>repo/build/linux/kernel/events/inject.c
	make -C repo tree
	refuses 'which patch takes: NEWS README' make -C repo refresh
	make -C repo refresh PATCH=9990
	has repo/patches/9990-more.patch '^\+more$'
	has repo/patches/9990-more.patch '^Adds: NEWS$'
	has repo/NEWS new
	has repo/kernel/events/inject.c edited
	diff -r -x 9990-more.patch repo/patches "$top/patches"
	diff -r repo/backport "$top/backport"

	echo mine >repo/build/linux/NEWS
	echo theirs >repo/NEWS
	refuses 'NEWS has edits' make -C repo tree
	has repo/build/linux/NEWS mine
}

case_backport_keeps_only_what_differs_and_notices_when_it_is_outdated() {
	has_backport || skip "$BASE has no backport"
	own_checkout
	own=repo/backport/$BASE

	# The backport has hunks for this file. An edit elsewhere in it is for both bases.
	echo '/* both */' >>repo/build/linux/kernel/events/replay_lock.c
	make -C repo refresh
	diff <(cat "$top/kernel/events/replay_lock.c"; echo '/* both */') repo/kernel/events/replay_lock.c

	echo '/* alone */' >>repo/build/linux/kernel/events/inject.c
	make -C repo refresh PATCH=0910 BACKPORT=1
	cmp {repo,"$top"}/kernel/events/inject.c
	has "$own"/0910-*.patch '^\+/\* alone \*/$'
	diff -r repo/patches "$top/patches"

	sed -i '/^+.*perf_event_state_revoked/I s/$/ /' repo/patches/0910-*.patch
	refuses 'replaces a hunk that has changed in patches/: kernel/events/core.c' make -C repo tree
	make -C repo tree PATCH=0910
	# The changed hunk fits, so mending it means taking out what this base lacks.
	sed -i '/PERF_EVENT_STATE_REVOKED/,+2d' repo/build/linux/kernel/events/core.c
	make -C repo refresh PATCH=0910 BACKPORT=1
	make -C repo tree
	cmp {repo/build,"$cache/series"}/linux/kernel/events/core.c
}

case_run_prints_returns_files_and_fails_with_the_script() {
	mkdir 'a $dir'
	echo in >'a $dir/given file'
	printf 'cat given*; echo err >/dev/stderr; perf-stock --version; echo out >"new file"; sleep 99 &\nexit 3\n' >job.sh
	refuses 'failed with status 3' make -C "$top" run ARCH="$guest" SCRIPT="$HOME/job.sh" DIR="$HOME/a \$dir"
	has refusal '^in$'
	has refusal '^err$'
	has refusal "^perf version $BASE"
	has 'a $dir/new file' out
}

case_demo_is_short_and_its_frames_have_names() {
	need_guest x86_64
	make -C "$top" demo ARCH=x86_64 >shown 2>&1
	holds "$(wc -l <shown) < 50"
	has shown 'DEADLOCK: debit .* in hang_debit, for mutex journal .*, behind audit'
	has shown 'ended by compactor .* in hang_compact, which meanwhile slept'
	lacks shown 'unknown|(;|\] |\+)0x[0-9a-f]+'
}

case_run_fails_on_a_kernel_warning_or_a_time_out() {
	echo 'echo "<4>WARNING: CPU: 0 PID: 1 at a test" >/dev/kmsg' >job.sh
	refuses 'kernel complained' make -C "$top" run ARCH="$guest" SCRIPT="$HOME/job.sh"
	echo 'sleep 1000' >job.sh
	refuses 'longer than TIMEOUT=2' make -C "$top" run ARCH="$guest" SCRIPT="$HOME/job.sh" TIMEOUT=2
}

# The jobs print the lines of an oops. Only in the second is the breakpoint gone from memory.
case_run_starts_again_only_for_a_breakpoint_that_is_gone() {
	oops() { printf 'echo "<0>Oops: int3: 0000" >/dev/kmsg\necho "<0>Code: 41 54 %s <1f> 44 00" >/dev/kmsg\n' "$1"; }
	oops cc >job.sh
	refuses 'kernel complained' make -C "$top" run ARCH="$guest" SCRIPT="$HOME/job.sh"
	lacks refusal 'starting again'

	oops 0f >job.sh
	refuses 'starting again' env BOOTS=2 make -C "$top" run ARCH="$guest" SCRIPT="$HOME/job.sh"
}

case_kernel_builds_notice_a_new_file_for_incbin() {
	mkdir source
	echo '.incbin "payload"' >source/wrap.S
	# shellcheck disable=SC2016
	printf 'all:\n\t$(CC) -Wp,-MMD,wrap.d -c -o wrap.o wrap.S\n' >source/Makefile
	# ccache keeps nothing that is made from a file of this very second.
	touch -d yesterday source/wrap.S
	for payload in earlier current; do
		echo $payload >source/payload
		ARCH=$guest bash -c '. "$0/scripts/lib.sh"; kernel_make "$1" "$1"' "$top" "$HOME/source"
		grep -q $payload source/wrap.o
	done
}

case_bad_settings_are_refused_with_the_cause() {
	refuses "unknown ARCH 'mips'" make -C "$top" kernel ARCH=mips
	refuses "unknown BASE '5.4'" make -C "$top" kernel BASE=5.4
	refuses 'without spaces' make -C "$top" kernel O="$HOME/a b"
	refuses 'is not a file' make -C "$top" run SCRIPT=missing.sh
	refuses 'HOST=1 needs an x86_64 guest' make -C "$top" shell HOST=1 ARCH=s390
	refuses "no suite is called 'nothing'" make -C "$top" test TESTS=nothing
}

case_install_refuses_a_prefix_that_cannot_work() {
	touch file
	refuses 'not an absolute path' make -C "$top" install PREFIX=here
	refuses 'without spaces' make -C "$top" install PREFIX="$HOME/a b"
	refuses "file' is not a folder" make -C "$top" install PREFIX="$HOME/file/usr" ARCH=
}

case_deb_refuses_a_configuration_that_cannot_work() {
	echo text >text
	echo CONFIG_S390=y | gzip >s390.gz
	refuses 'name a kernel configuration' make -C "$top" deb
	refuses 'is not a file' make -C "$top" deb CONFIG=missing
	refuses 'is not a kernel configuration' make -C "$top" deb CONFIG="$HOME/text"
	refuses 'is not for x86_64' make -C "$top" deb CONFIG="$HOME/s390.gz" ARCH=x86_64
}

case_check_series_refuses_an_unknown_part_or_patch() {
	refuses "no check is called 'nothing'" make -C "$top" check-series CHECKS='clang nothing'
	refuses 'there is no patches/0001-' make -C "$top" check-series FROM=0001
}

run_cases
