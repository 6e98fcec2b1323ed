#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs every suite and counts the "ok" and "not ok" lines. A suite is one of
#   a kselftest that the series adds,   run in a guest of its own, for each ARCH
#   a perf test suite that it adds,     likewise
#   a script in tests/host/,            run here once; it boots the guests that it needs
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
[ "$debug" != 1 ] || ARCH=$arch
export ARCHES=${ARCH:-x86_64 s390} TESTKIT=1 BUILT=1 TIMEOUT=${TIMEOUT:-$((debug ? 5400 : 1200))}
logs=$top/build/test-logs
# .ci/run keeps the times of all its steps, and prints them itself.
export TIMES=${TIMES:-$tmp/times}
cd "$top"
# A shell suite ends with 2 if it has skipped every case.
or_all_skipped='|| [ $? = 2 ]'

# Prints a line "name command" for each suite that runs in a guest.
guest_suites() {
	local file name
	find_patches
	for file in $(sed -n 's|^Adds: \(tools/testing/selftests/perf_events/[^/]*\.c\)$|\1|p' "${patches[@]}"); do
		name=$(basename "$file" .c)
		if grep -q TEST_HARNESS_MAIN "$file"; then
			echo "$name /opt/selftests/$name"
		fi
	done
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

# list NAME: one of tests/lists/, without its comments.
list() { sed 's/ *#.*//; /^$/d' "tests/lists/$1"; }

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

wanted() { [[ -z $chosen || "$chosen " == *" $1 "* ]]; }

# The host suites boot many times and try little of the kernel, so DEBUG=1 leaves them out.
host_suites() {
	local name
	[[ $debug != 1 || -n $chosen ]] || return 0
	for name in $(basename -s .sh -a tests/host/*.sh); do
		! wanted "$name" || echo "$name"
	done
}

# A guest that had to start again has passed some tests twice.
drop_passes_before_restart() {
	local restart
	restart=$(awk '/: starting again$/ { line = NR } END { print line + 0 }' "$1")
	[ "$restart" = 0 ] || sed -i "1,$restart { /^ok /d }" "$1"
}

# refuse_new_skips GUEST LOG: a skip fails unless the guest's list has it.
refuse_new_skips() {
	list "$1.skips" | awk -v base="$BASE" -v debug="$debug" '
		FILENAME == "-" {
			if ($1 == "always" || $1 == base || $1 == (debug ? "debug" : "no-debug"))
				expected[$2]
			next
		}
		/^ok .*# SKIP/ && !/# SKIP ARCH= leaves out/ {
			name = $2 ~ /^[0-9]+$/ ? $3 : $2
			if (!(name in expected))
				print "not ok " name " is not in tests/lists/'"$1"'.skips"
		}' - "$2" >"$2.skips"
	cat "$2.skips" >>"$2"
}

# details LOG: all that a suite said if it failed, and otherwise its skips.
details() {
	if grep -aq '^not ok ' "$1"; then
		grep -aEv '^ok |^# +(RUN|OK) ' "$1"
	else
		grep -a '^ok .*# SKIP' "$1" || true
	fi
}

# run_suite LABEL COMMAND: a crash, a kernel warning, a time-out or silence is a failure too.
run_suite() {
	local log=$logs/${1/\//-}.log start=$SECONDS status=0 results
	"${@:2}" >"$log" 2>&1 </dev/null || status=$?
	drop_passes_before_restart "$log"
	refuse_new_skips "${1%/*}" "$log"
	note_time "$1" $((SECONDS - start))
	if ! grep -aEq '^(not )?ok ' "$log"; then
		echo "not ok the suite ran no test" >>"$log"
	elif [ $status != 0 ] && ! grep -aq '^not ok ' "$log"; then
		echo "not ok the suite ended with status $status" >>"$log"
	fi

	# Printed in one piece, as another suite may end at the same time.
	results=$(grep -aEc '^(not )?ok ' "$log")
	printf '%-32s %3d results in %3d s\n' "$1" "$results" $((SECONDS - start)) >"$log.summary"
	details "$log" | tail -n 80 | sed 's/^/    /' >>"$log.summary"
	cat "$log.summary"
}

# Two at a time: a guest is idle for much of its life.
start() {
	while [ "$(jobs -rp | wc -l)" -ge "${JOBS:-2}" ]; do
		wait -n
	done
	run_suite "$@" &
}

# A debug kernel is slow to boot and to scan for leaks, so there four suites share a guest. With
# more, a guest that has to start again would lose too much.
write_jobs() {
	local name command job count=0
	mkdir "$tmp/jobs"
	while read -r name command; do
		wanted "$name" || continue
		job=$tmp/jobs/$name
		if [[ $debug = 1 && -z $chosen ]]; then
			job=$tmp/jobs/part-$((count / 4))
			count=$((count + 1))
		fi
		[ -e "$job" ] || cp tests/guest-prelude.sh "$job"
		[[ $name != names_* || $debug = 1 ]] || echo keep_an_event_open >>"$job"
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
		counted=$(list counted.suites | grep -cx "${job##*/}" || true)
		start "$guest/${job##*/}" env ICOUNT="$counted" ARCH="$guest" SCRIPT="$job" DIR= scripts/guest.sh run
	done
done
wait

if [ "$TIMES" = "$tmp/times" ]; then
	say "Where the time went. Two suites run at a time."
	print_times
fi
# Once more at the end, which may be all that is kept of a long run.
for log in "$logs"/*.log; do
	! grep -aq '^not ok ' "$log" || cat "$log.summary"
done
awk '/^not ok / { failed++ }
	/^ok .*# SKIP/ { skipped++; next }
	/^ok / { passed++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed || !passed
	}' "$logs"/*.log
