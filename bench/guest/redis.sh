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

# serve [COMMAND]: sets $server and $client to the CPU time of redis and of the load, which COMMAND runs.
serve() {
	local before
	before=$(cpu_time)
	"$@" bash -c '"$@" >/dev/null; times >client' load "${load[@]}"
	server=$(calc "$(cpu_time) - $before")
	client=$(calc "1e9 * ($(sed -n '2 { s/0m//g; s/s//g; s/ / + /p }' client))")
}

# stated OPTIONS CLIENT: CLIENT is the time that the load takes if redis is not profiled.
stated() {
	# shellcheck disable=SC2086
	serve perf record -q -B -o perf.data -m 32M --overhead $1 -p $redis --
	row "$1" "$(calc "$(cost kernel total 5) / 1e3")" \
		"$(calc "($server - $server_alone + $client - $2) / 1e3")" 0.95 1.05
}

serve
serve
server_alone=$server
client_alone=$client
heading 'kernel cost of profiling redis (us)' stated true
stated '-e cpu-clock' "$client_alone"
stated '-e cpu-clock -g' "$client_alone"

# A system call tracepoint on any task slows the calls of all, and the report names that as left out.
sleep 1000 &
idle=$!
serve perf record -q -B -o perf.data -e syscalls:sys_enter_read -p $idle --
client_slowed=$client
stated '-e syscalls:sys_enter_read' "$client_slowed"

heading 'left out: the client, which is not profiled (us)' slowed alone
row 'beside -e syscalls:sys_enter_read' "$(calc "$client_slowed / 1e3")" "$(calc "$client_alone / 1e3")"
kill $redis $idle
