#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Plain -g on real programs: how many stacks are whole, whether libdw finds the same frames,
# and what the samples cost.
# on host
# shellcheck source=bench/lib.sh
. ./lib.sh

cp -a "$results/servers/." /usr
# As on any machine. Without it, a stack has less above it for dwarf to copy.
echo 2 >/proc/sys/kernel/randomize_va_space
tracing=/sys/kernel/tracing
record() { perf record -q -B -N -o perf.data "$@" >/dev/null; }
frames() { perf script --max-stack 1024 --no-inline "$@" 2>/dev/null; }

# The third digit of a sample's misc says why its walk has ended.
whole() {
	perf script -D 2>/dev/null | sed -En 's/.*PERF_RECORD_SAMPLE\(IP, 0x(.)..\).*/\1/p' |
		awk '{ whole += $1 == 1 } END { print 100 * whole / NR }'
}

# perf script lists the kernel's frames, and then libdw's, which are each call's last byte.
# Prints how many samples have callers by both, and in how many of them a frame differs. In
# generated code libdw has only the frame pointer, and so skips the caller of a function without
# a frame. The third number is how many samples differ in just that.
against_libdw() {
	frames -F ip,dso | awk -v RS= '
		function low(i) { return ("0x" substr($i, length($i) - 2)) + 0 }
		function differs(i, j) {
			for (; i < second && j < NF; i += 2) {
				if ((low(i) - low(j) + 4096) % 4096 > 1)
					return 1
				j += 2
			}
		}
		{
			for (second = NF - 1; $second != $1; second -= 2)
				;
			if (second <= 3 || second + 2 > NF)
				next

			both++
			if (!differs(3, second + 2))
				next
			if ($2 ~ /perf-[0-9]+.map/ && !differs(5, second + 2))
				skipped++
			else if (!differ++)
				print >"/dev/stderr"
		}
		END { print both + 0, differ + 0, skipped + 0 }'
}

misses() { awk '$1 == "missed" { print $2 }' $tracing/kprobe_profile; }

ticks_of() { for pid in ${1//,/ }; do cat "/proc/$pid/stat"; done | awk '{ sum += $14 + $15 } END { print sum }'; }

# measure NAME PIDS: for processes that are busy, or soon will be.
measure() {
	local before user both differ skipped
	heading "-g on $1" figure of
	until [ "$(ticks_of "$2")" -ge 30 ]; do sleep 0.1; done
	record -g -e cpu-clock -p "$2" sleep 0.3

	before=$(misses)
	record -g -e cpu-clock -p "$2" sleep 1
	user=$(frames -F ip,dso | grep -v kernel | grep -c .)
	row 'whole stacks (%)' "$(whole)" 100 0.99
	row 'frames whose rule was in the cache' "$((user - $(misses) + before))" "$user"

	LD_PRELOAD=$results/both-ways.so perf record -q -o perf.data -e cpu-clock -F 1000 \
		--call-graph dwarf,32768 --user-callchains -p "$2" sleep 0.3
	read -r both differ skipped < <(against_libdw)
	row 'samples in which libdw has another frame' "$differ" "$both" '' 0
	[ "$skipped" = 0 ] || row 'samples in which libdw skips the first caller' "$skipped" "$both"
}

stop() {
	# shellcheck disable=SC2046
	kill -9 $(jobs -p) $(pidof "$@" || true) 2>/dev/null || true
	wait 2>/dev/null || true
}

pids_of() { pidof "$1" | tr ' ' ,; }

# alone NAME COMMAND
alone() {
	"${@:2}" >/dev/null &
	measure "$1" $!
	stop none
}

# costs OPTIONS: sets $ns to the kernel's cost of a sample, $all_ns to that with perf's writing,
# $kib to the file's size and $ms to the time of a report.
costs() {
	# shellcheck disable=SC2086
	perf record -q -o perf.data -m 64M -e cpu-clock --overhead $1 -p "$(pids_of redis-server)" sleep 1
	ns=$(calc "($(cost kernel sample 5) + $(cost kernel callchain 5)) / $(cost kernel sample 4)")
	all_ns=$(calc "$ns + $(cost tool write 5) / $(cost kernel sample 4)")
	kib=$(($(stat -c %s perf.data) / 1024))
	perf report --stdio --no-inline &>/dev/null
	ms=$(perf stat -x, -e task-clock sh -c 'perf report --stdio --no-inline >/dev/null 2>&1' 2>&1 | cut -d, -f1)
}

redis-server --save '' >/dev/null &
until redis-cli ping &>/dev/null; do sleep 0.1; done
redis-benchmark -q -l -P 8 -n 2000 -t set,get >/dev/null &
sleep 1
# This keeps the cache of rules from one recording to the next, as in the course of a longer one.
record -g -e page-faults -o keeper.data sleep 1000 &
keeper=$!
record -g -e cpu-clock -p "$(pids_of redis-server)" sleep 3
costs '--call-graph dwarf'
dwarf=("$ns" "$kib" "$ms" "$all_ns")
costs -g
pkill -x sleep
wait $keeper || true
heading 'redis under load' -g dwarf
row 'one sample, in the kernel (ns)' "$ns" "${dwarf[0]}"
row 'one sample, until it is in the file (ns)' "$all_ns" "${dwarf[3]}" '' 0.334
row 'the file (KiB)' "$kib" "${dwarf[1]}" '' 0.05
row 'perf report (ms)' "$ms" "${dwarf[2]}" '' 1

echo 'p:missed eh_frame_find_row' >$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/missed/enable
measure redis "$(pids_of redis-server)"
stop none

mkdir -p /var/lib/nginx /var/log/nginx
cp /usr/share/common-licenses/BSD /tmp
cat >nginx.conf <<-END
	daemon off; worker_processes 2; pid /tmp/nginx.pid; events {}
	http { access_log off; server { listen 8080; root /tmp; gzip on; gzip_types *; } }
END
nginx -c "$PWD/nginx.conf" &
until wget -q -O /dev/null http://127.0.0.1:8080/BSD; do sleep 0.1; done
wrk -t 1 -c 8 -d 1000h -H 'Accept-Encoding: gzip' http://127.0.0.1:8080/BSD >/dev/null &
measure nginx "$(pids_of nginx)"
stop nginx

PATH+=:$(echo /usr/lib/postgresql/*/bin)
as_nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
as_nobody initdb -A trust -N -U me /tmp/base >/dev/null
as_nobody postgres -D /tmp/base -k /tmp -F &>/dev/null &
until pgbench -h /tmp -U me -i -I dtgp postgres &>/dev/null; do sleep 1; done
pgbench -h /tmp -U me -c 4 -t 1000000000 postgres &>/dev/null &
until [ "$(pgrep -fc '^postgres: me')" = 4 ]; do sleep 0.1; done
measure PostgreSQL "$(pgrep -fd, '^postgres: me')"
stop postgres

python=(/usr/bin/python3 -c 'import json, re
while True: re.findall(r"\d+", json.dumps(json.loads(json.dumps({str(i): [i] for i in range(200)}))))')
alone Python "${python[@]}"
alone node node -e 'const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2)
for (;;) JSON.parse(JSON.stringify(Array.from({ length: 200 }, (_, i) => ({ ["k" + i]: fib(i % 12) }))))
	.map(o => Object.keys(o)[0].replace(/\d/g, "x")).sort()'
alone C++ "$results/sorter-cc"
alone Rust "$results/sorter-rs"
alone Go "$results/sorter-go"

# Python is read from the host, as from a disk. No page of its rules is mapped, so they all go.
"${python[@]}" &
sleep 1
heading '-g on Python with the page cache dropped' figure of
perf version >/dev/null
echo 1 >/proc/sys/vm/drop_caches
record -g -e cpu-clock -p $! sleep 1
row 'whole stacks in the first second (%)' "$(whole)" 100 0.9
record -g -e cpu-clock -p $! sleep 1
row 'and in the next (%)' "$(whole)" 100 0.99
stop none
