#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The stated kernel cost of profiling redis under load, against how much more CPU time it and its
# client take. The scheduler bills the end of a context switch to the task that comes next.
# on host
# shellcheck source=bench/lib.sh
. ./lib.sh

cp -a "$results/servers/." /usr
redis-server --save '' --port 0 --unixsocket socket >log &
redis=$!
until [ -S socket ]; do sleep 0.1; done

load=(redis-benchmark -s socket -c 1 -n 20000 -t set -r 100 -q)
cpu_time() { cut -d' ' -f1 /proc/$redis/schedstat; }

# serve [COMMAND]: the CPU time of redis and of the load, which COMMAND runs.
serve() {
	local before
	before=$(cpu_time)
	"$@" bash -c '"$@" >/dev/null; times >client' load "${load[@]}"
	calc "$(cpu_time) - $before + 1e9 * ($(sed -n '2 { s/0m//g; s/s//g; s/ / + /p }' client))"
}

serve >/dev/null
alone=$(serve)
heading 'kernel cost of profiling redis (us)' stated true
for options in '-e cpu-clock' '-e cpu-clock -g' '-e syscalls:sys_enter_read'; do
	# shellcheck disable=SC2086
	profiled=$(serve perf record -q -B -o perf.data -m 32M --overhead $options -p $redis --)
	row "$options" "$(calc "$(cost kernel total 5) / 1e3")" \
		"$(calc "($profiled - $alone) / 1e3")" 0.95 1.05
done
kill $redis
