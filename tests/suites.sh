# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Runs suites side by side, keeps their logs, and counts their "ok" and "not ok" lines.
# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
logs=$top/build/test-logs
# .ci/run keeps the times of all its steps, and prints them itself.
export TIMES=${TIMES:-$tmp/times}
cd "$top"
# A shell suite ends with 2 if it has skipped every case.
or_all_skipped='|| [ $? = 2 ]'

# list NAME: one of tests/lists/, without its comments.
list() { sed 's/ *#.*//; /^$/d' "tests/lists/$1"; }

# Prints a line "name command" for each kselftest that the series adds.
selftest_suites() {
	local file name
	find_patches
	for file in $(sed -n 's|^Adds: \(tools/testing/selftests/perf_events/[^/]*\.c\)$|\1|p' "${patches[@]}"); do
		name=$(basename "$file" .c)
		if grep -q TEST_HARNESS_MAIN "$file"; then
			echo "$name /opt/selftests/$name"
		fi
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

# Waits for the suites, and fails if a case has failed or none has passed.
sum_up() {
	local log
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
}
