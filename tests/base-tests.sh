#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The base's own 'perf test' and perf_events selftests: stock perf on the stock kernel against
# patched perf on the patched one, in the same guest. Fails if a test that passed no longer does.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
cd "$top"
scripts/build.sh kernel modules perf perf-stock tests
STOCK=1 scripts/build.sh kernel

# Each result is a line "ok|skip|failed name".
cat >"$tmp/job.sh" <<'END'
#!/bin/bash
[ ! -e stock ] || ln -sf perf-stock /usr/bin/perf
for file in selftests/*; do
	timeout 120 "$file" 2>&1 | sed -En "s/^ok [0-9]+ ([^ ]*) # SKIP.*/skip \1/p; s/^ok [0-9]+ ([^ ]*).*/ok \1/p
		s/^not ok [0-9]+ ([^ ]*).*/failed \1/p"
done >results
cd /tmp || exit
timeout 900 perf test 2>&1 | sed -En 's/^ *[0-9.]+: (.*[^ ]) *: Ok$/ok \1/p
	s/^ *[0-9.]+: (.*[^ ]) *: Skip.*/skip \1/p; s/^ *[0-9.]+: (.*[^ ]) *: FAILED.*/failed \1/p' >>/work/results
for file in /work/shell/*.sh; do
	timeout -s KILL 90 bash "$file" >/tmp/log 2>&1
	case $? in 0) result=ok ;; 2) result=skip ;; *) result=failed ;; esac
	echo "$result ${file##*/}"
	killall -q -9 perf || true
done >>/work/results
END

for side in stock series; do
	mkdir -p "$tmp/$side/selftests"
	touch "$tmp/$side/$side"
	cp -r "$base/tools/perf/tests/shell" "$tmp/$side"
	for file in "$base"/tools/testing/selftests/perf_events/*.c; do
		cp "$cache/series/tests-$variant/$(basename "$file" .c)" "$tmp/$side/selftests"
	done
	stock=0
	[ $side = series ] || stock=1
	STOCK=$stock BUILT=1 SCRIPT=$tmp/job.sh DIR=$tmp/$side \
		step "Running the base's tests on the $side side" scripts/guest.sh run &
done
wait -n
wait -n

cp "$tmp/stock/results" build/base-tests-stock.txt
cp "$tmp/series/results" build/base-tests-series.txt
awk '{ result = $1; sub(/^[a-z]+ /, ""); count[FILENAME == ARGV[1], result]++ }
	FILENAME == ARGV[1] { if (result == "ok") passed[$0]++; next }
	result == "ok" { passed[$0]-- }
	END {
		for (stock = 1; stock >= 0; stock--)
			printf "%s: %d ok, %d skipped, %d failed\n", stock ? "stock" : "patched",
				count[stock, "ok"], count[stock, "skip"], count[stock, "failed"]
		for (name in passed) if (passed[name] > 0) { print "worse: " name; worse++ }
		exit worse || !count[1, "ok"]
	}' build/base-tests-{stock,series}.txt
