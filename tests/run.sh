#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs every suite and counts the "ok" and "not ok" lines. A suite is one of
#   a kselftest that the series adds,   run in a guest of its own, for each ARCH
#   a perf test suite that it adds,     likewise
#   a script in tests/host/,            run here once; it boots the guests that it needs
# shellcheck source=tests/suites.sh
. "$(dirname "$0")/suites.sh"
[ "$debug" != 1 ] || ARCH=$arch
export ARCHES=${ARCH:-x86_64 s390} TESTKIT=1 BUILT=1 TIMEOUT=${TIMEOUT:-$((debug ? 5400 : 1200))}

# Prints a line "name command" for each suite that runs in a guest.
guest_suites() {
	local file name
	selftest_suites
	for file in tools/perf/tests/shell/*.sh; do
		name=$(basename "$file" .sh)
		echo "$name /opt/shell/$name.sh $or_all_skipped"
	done
	sed -n 's/^DEFINE_SUITE("\(.*\)", \(.*\));/\2 perf_test "\1"/p' /dev/null tools/perf/tests/*.c
	for file in kernel/events/*_test.c; do
		name=$(basename "$file" .c)
		echo "$name kunit $name"
	done
}

# Fills $chosen from TESTS=, which also takes the names of two groups.
choose_suites() {
	local name asked=${TESTS:-}
	declare -A groups=(
		[guest]=$(cut -d' ' -f1 "$tmp/guest-suites" | xargs)
		[ported]=$(list ported.suites | xargs)
	)

	cut -d' ' -f1 "$tmp/guest-suites" >"$tmp/names"
	basename -s .sh -a tests/host/*.sh >>"$tmp/names"
	chosen=''
	for name in ${asked//,/ }; do
		chosen+=" ${groups[$name]:-$name}"
	done
	for name in $chosen $(list s390.suites); do
		grep -qxF "$name" "$tmp/names" || die "no suite is called '$name'. There are: $(xargs <"$tmp/names")"
	done
}

# runs_in GUEST JOB: unless more is asked for, s390x runs only what can differ there.
runs_in() {
	[[ $1 != s390 || ${ALL:-} = 1 || -n ${ARCH:-}$chosen ]] || list s390.suites | grep -x "$2" >/dev/null
}

is_counted() { list counted.suites | grep -x "$1" >/dev/null; }
wanted() { [[ -z $chosen || "$chosen " == *" $1 "* ]]; }

# The host suites boot many times and try little of the kernel, so DEBUG=1 leaves them out.
host_suites() {
	local name
	[[ $debug != 1 || -n $chosen ]] || return 0
	for name in $(basename -s .sh -a tests/host/*.sh); do
		! wanted "$name" || echo "$name"
	done
}

# A debug kernel is slow to boot and to scan for leaks, so there four suites share a guest. With
# more, a guest that has to start again would lose too much. A counted suite needs its own.
write_jobs() {
	local name command job count=0
	mkdir "$tmp/jobs"
	while read -r name command; do
		wanted "$name" || continue
		# It checks readers against times that hold only if the kernel takes next to none.
		[[ $name != continuous_questions || $debug != 1 || -n $chosen ]] || continue
		job=$tmp/jobs/$name
		if [[ $debug = 1 && -z $chosen ]] && ! is_counted "$name"; then
			job=$tmp/jobs/part-$((count / 4))
			count=$((count + 1))
		fi
		[ -e "$job" ] || cp tests/guest-prelude.sh "$job"
		[[ $name != names_* ]] || command="(keep_an_event_open; trap 'kill \$!' EXIT; $command)"
		echo "{ $command; } || echo \"not ok $name ended with status \$?\"" >>"$job"
	done <"$tmp/guest-suites"
}

build_all() {
	local guest name
	for guest in $ARCHES; do
		ARCH=$guest scripts/build.sh kernel modules perf perf-stock tests
	done
	# What a host suite needs beyond that is on its line "# build: ...".
	for name in $(host_suites); do
		eval "$(sed -n 's/^# build: //p' "tests/host/$name.sh")"
	done
}

# For those lines: the programs of the guest of HOST=1, if this run can boot it.
build_for_host_guest() {
	if [[ $ARCHES == *x86_64* && $host = x86_64 && $debug != 1 ]]; then
		ARCH=x86_64 scripts/build.sh installed servers "$@"
	fi
}

# Only a run for another base compares the two, so that one for the default needs no other source.
build_default_base() {
	if [[ $ARCHES == *x86_64* && $BASE != "$default_base" ]]; then
		BASE=$default_base LINUX='' ARCH=x86_64 DEBUG=0 scripts/build.sh kernel perf perf-stock
		# That has put the other base's programs in build/.
		ARCH=x86_64 DEBUG=0 scripts/build.sh kernel perf perf-stock
	fi
}

guest_suites >"$tmp/guest-suites"
choose_suites
build_all
rm -rf "$logs"
mkdir -p "$logs"

say "Testing on: $ARCHES"
for name in $(host_suites); do
	start "host/$name" sh -c "tests/host/$name.sh $or_all_skipped"
done
write_jobs
for job in "$tmp"/jobs/*; do
	for guest in $ARCHES; do
		runs_in "$guest" "${job##*/}" || continue
		counted=0
		! is_counted "${job##*/}" || counted=1
		# Counted, this guest takes over 7 minutes to get through the first few pauses.
		[ "$BASE/$guest/${job##*/}" != 7.3/s390/budget_pause ] || counted=0
		start "$guest/${job##*/}" env ICOUNT="$counted" ARCH="$guest" SCRIPT="$job" DIR= scripts/guest.sh run
	done
done
sum_up
