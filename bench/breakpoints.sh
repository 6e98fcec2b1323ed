#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# breakpoints.sh [BOOTS]: how often QEMU runs a breakpoint that is gone, on the stock kernel and
# on the patched one. Each guest patches its own text for 20 seconds, or until that happens.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
boots=${1:-6}
[ -n "${BUILT:-}" ] || STOCK=1 "$top/scripts/build.sh" kernel
[ -n "${BUILT:-}" ] || "$top/scripts/build.sh" kernel perf perf-stock

# The tracepoint's static key is in both kernels. --overhead turns the series' own key on too.
cat >"$tmp/job" <<'END'
#!/bin/bash
perf record -q -B -a -e cpu-clock -F 99 --overhead -o /dev/null sleep 99 &
while :; do sleep 0; done &
while ((SECONDS < 20)); do
	echo 1 >/sys/kernel/tracing/events/sched/enable
	echo 0 >/sys/kernel/tracing/events/sched/enable
	echo toggled
done
END

# In turns, so that both meet the same load on this machine.
for ((boot = 0; boot < boots; boot++)); do
	for stock in 1 0; do
		BUILT=1 BOOTS=1 KVM=0 STOCK=$stock SCRIPT=$tmp/job "$top/scripts/guest.sh" run \
			>>"$tmp/log.$stock" 2>&1 || true
	done
done

count() { grep -c "$1" "$tmp/log.$2" || true; }
echo "stock kernel: $(count 'starting again$' 1) in $(count ^toggled 1) toggles"
echo "patched kernel: $(count 'starting again$' 0) in $(count ^toggled 0) toggles"
