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
cd "$top"
# A shell suite ends with 2 if it has skipped every case.
or_all_skipped='|| [ $? = 2 ]'

# Prints a line "name command" for each suite that runs in a guest.
guest_suites() {
	local file name
	grep -l TEST_HARNESS_MAIN tools/testing/selftests/perf_events/*.c | while read -r file; do
		name=$(basename "$file" .c) && echo "$name /opt/selftests/$name"
	done
	for file in tools/perf/tests/shell/*.sh; do
		name=$(basename "$file" .sh) && echo "$name /opt/shell/$name.sh $or_all_skipped"
	done
	sed -n 's/^DEFINE_SUITE("\(.*\)", \(.*\));/\2 perf_test "\1"/p' /dev/null tools/perf/tests/*.c
	for file in kernel/events/*_test.c; do
		name=$(basename "$file" .c) && echo "$name kunit $name"
	done
}

wanted() { [[ -z ${TESTS:-} || " ${TESTS//,/ } " == *" $1 "* ]]; }
# The host suites boot many times, and try little of the kernel.
host_wanted() { wanted "$1" && [[ $debug != 1 || -n ${TESTS:-} ]]; }

# run_suite LABEL COMMAND: a crash, a kernel warning, a time-out or silence is a failure too.
run_suite() {
	local log=$logs/${1/\//-}.log start=$SECONDS status=0
	"${@:2}" >"$log" 2>&1 </dev/null || status=$?
	# A guest that had to start again has passed some tests twice.
	tac "$log" | sed '/: starting again$/,${/^ok /d}' | tac >"$log.once" && mv "$log.once" "$log"
	if ! grep -aEq '^(not )?ok ' "$log"; then
		echo "not ok the suite ran no test" >>"$log"
	elif [ $status != 0 ] && ! grep -aq '^not ok ' "$log"; then
		echo "not ok the suite ended with status $status" >>"$log"
	fi
	{
		printf '%-32s %3d results in %3d s\n' "$1" "$(grep -aEc '^(not )?ok ' "$log")" $((SECONDS - start))
		if grep -aq '^not ok ' "$log"; then grep -aEv '^ok |^# +(RUN|OK) ' "$log"; else grep -a '^ok .*# SKIP' "$log"; fi |
			tail -n 80 | sed 's/^/    /' || true
	} >"$log.summary"
	cat "$log.summary"
}

# Two at a time: a guest is idle for much of its life.
start() {
	while [ "$(jobs -rp | wc -l)" -ge "${JOBS:-2}" ]; do wait -n; done
	run_suite "$@" &
}

names=$(guest_suites | cut -d' ' -f1; basename -s .sh -a tests/host/*.sh)
for name in ${TESTS:+${TESTS//,/ }}; do
	grep -qxF "$name" <<<"$names" || die "no suite is called '$name'. There are: $(xargs <<<"$names")"
done
for guest in $ARCHES; do ARCH=$guest scripts/build.sh kernel modules perf perf-stock tests; done
rm -rf "$logs" && mkdir -p "$logs"

# What a host suite needs beyond that is on its line "# build: ...".
for file in tests/host/*.sh; do
	! host_wanted "$(basename "$file" .sh)" || eval "$(sed -n 's/^# build: //p' "$file")"
done
say "Testing on: $ARCHES"
for file in tests/host/*.sh; do
	name=$(basename "$file" .sh)
	! host_wanted "$name" || start "host/$name" sh -c "$file $or_all_skipped"
done
# A debug kernel takes minutes to boot and to scan for leaks, so there two guests share the suites.
mkdir "$tmp/jobs" && turn=0
while read -r name command; do
	wanted "$name" || continue
	job=$tmp/jobs/$name
	[[ $debug != 1 || -n ${TESTS:-} ]] || job=$tmp/jobs/half-$((turn++ % 2))
	[ -e "$job" ] || cp tests/guest-prelude.sh "$job"
	echo "{ $command; } || echo \"not ok $name ended with status \$?\"" >>"$job"
done < <(guest_suites)
for job in "$tmp"/jobs/*; do
	for guest in $ARCHES; do
		start "$guest/${job##*/}" env ARCH="$guest" SCRIPT="$job" DIR= scripts/guest.sh run
	done
done
wait

cat "$logs"/*.log | awk '/^not ok /{ failed++ } /^ok /{ if (/# SKIP/) skipped++; else passed++ }
	END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed || !passed }'
