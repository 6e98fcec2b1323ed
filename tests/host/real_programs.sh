#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf of make install on Debian's own servers, in the guest of HOST=1.
# build: build_for_host_guest
# shellcheck source=tests/on-host-lib.sh
. "$(dirname "$0")/../on-host-lib.sh"

# profile PIDS: prints the lines of a guest's script that record those and read the result.
# The first recording has the rules read from the host, during which this guest's clock jumps.
profile() {
	cat <<-END
		perf record -q -N -o perf.data -e cpu-clock -g -p $1 sleep 0.2
		perf record -o perf.data -e cpu-clock -F 199 -g --overhead -p $1 sleep 1 2>said
		perf script -F ip,sym,dso --no-inline >frames
		perf script -G -F ip,sym,dso >ours
		perf-stock script -G -F ip,sym,dso >theirs
		perf report --show-profiling-cost -t, >costs
		rm perf.data
	END
}

# chains_have FUNCTION...: all chains reach the first function, and some have each of the others.
chains_have() {
	local samples
	samples=$(wc -l <ours)
	holds "$samples >= 30"
	equal "$(awk -v RS= "/ $1 \\(/ { count++ } END { print count }" frames)" "$samples"
	for name; do has frames " $name \("; done
}

# Every sample has its file, and the name that stock perf gives it.
names_are_right() {
	lacks ours '\(\[unknown\]\)$'
	lacks ours '\[unknown\] \(\[kernel'
	diff theirs ours
}

# cost PART COLUMN: column 4 is the count, and 5 the time.
cost() { awk -F, -v part="$1" -v column="$2" '$1 == "kernel" && $3 == part { print $column }' costs; }

cost_is_stated() {
	lacks said 'lost|missing'
	has said 'Overhead'
	equal "$(cost sample 4)" "$(wc -l <ours)"
	equal "$(cost callchain 4)" "$(wc -l <ours)"
	each=$((($(cost sample 5) + $(cost callchain 5)) / $(cost sample 4)))
	holds "$each > 2000 && $each < 20000"
	holds "$(cost total 5) > $(cost sample 5) && $(cost total 5) < 0.05 * 1e9"
}

case_redis_under_load() {
	ICOUNT=1 on_host <<-END
		redis-server --save '' --dir /tmp >/dev/null &
		server=\$!
		wait_for redis-cli ping &>/dev/null
		redis-benchmark -q -l -P 8 -t set,get >/dev/null &
		wait_for sh -c 'redis-cli info commandstats | grep cmdstat_set' >/dev/null
		$(profile '$server')
		kill \$!
		sleep 0.5
		perf record -q -e cpu-clock --sleeping-stacks=50 -N -p \$server sleep 0.3
		perf script -F ip,sym --no-inline >asleep
		rm perf.data
	END
	chains_have aeMain processCommand readQueryFromClient tcp_sendmsg
	names_are_right
	cost_is_stated
	has asleep ' do_epoll_wait$'
	has asleep ' aeMain$'
}

case_nginx_under_load() {
	cat >nginx.conf <<-END
		daemon off; worker_processes 2; pid /tmp/nginx.pid; error_log stderr;
		events {}
		http { access_log off; server { listen 127.0.0.1:8080; root /tmp; gzip on; gzip_types *; } }
	END
	ICOUNT=1 on_host <<-END
		# The clock of an idle guest jumps, also while wrk is being read from the host.
		chrt --idle 0 sh -c 'while :; do :; done' &
		mkdir -p /var/lib/nginx /var/log/nginx
		cp /usr/share/common-licenses/BSD /tmp
		nginx -c /work/nginx.conf &
		server=\$!
		wait_for wget -q -O /dev/null http://127.0.0.1:8080/BSD
		wrk -t 1 -c 8 -d 600 -H 'Accept-Encoding: gzip' http://127.0.0.1:8080/BSD >/dev/null &
		wait_for awk '\$1 == "Tcp:" && \$11 + 0 > 1000 { busy = 1 } END { exit !busy }' /proc/net/snmp
		$(profile '$(pidof nginx | tr " " ,)')
	END
	chains_have ngx_master_process_cycle ngx_http_core_run_phases deflate
	names_are_right
	cost_is_stated
}

case_python_under_load() {
	cat >load.py <<-END
		import json, re
		open("up", "w").close()
		while True:
		    re.findall(r"\\d+", json.dumps(json.loads(json.dumps({str(i): [i] for i in range(200)}))))
	END
	ICOUNT=1 on_host <<-END
		/usr/bin/python3 load.py &
		wait_for test -e up
		$(profile '$!')
	END
	chains_have Py_RunMain _PyEval_EvalFrameDefault
	names_are_right
	cost_is_stated
}

# Only this perf has libbpf, and it takes a BPF tracing program to make a trampoline.
case_kallsyms_is_read_for_bpf_only_if_nothing_else_tells_of_a_trampoline() {
	on_host <<-'END'
		reads() {
			files_opened perf record -q -B -a -e cpu-clock -o perf.data "$@" true
			grep -c '^/proc/kallsyms$' opened || true
			perf script -D | grep -c 'KSYMBOL.*bpf_trampoline' || true
		}
		crowd bpf >/dev/null
		{ reads --no-replay; reads; } | xargs >plain
		crowd tracing >/dev/null
		{ reads --no-replay; reads; } | xargs >tracing
	END
	# Without the replay, one reading places the kernel.
	equal "$(cat plain)" '1 0 0 0'
	equal "$(cat tracing)" '2 1 0 1'
}

case_off_cpu_says_that_the_kernel_has_no_btf() {
	on_host <<-'END'
		perf record --off-cpu -o perf.data true 2>said || echo $? >status
	END
	has said 'kernel BTF is missing'
	equal "$(cat status)" 255
}

case_guest_has_the_installed_perf_and_cannot_write_to_the_host() {
	mark=perf-series-test.$$
	on_host <<-END
		command -v perf perf-stock >found
		perf check feature bpf,dwarf,libpython
		touch /usr/$mark /etc/$mark
		unshare -m true
		cp /bin/dash \$'caf\\xe9'
		perf record -q -g -e cpu-clock ./caf* -c 'i=0; while [ \$i -lt 20000 ]; do i=\$((i + 1)); done'
		perf script report stackcollapse >folded
		perf data convert --to-json out.json
		/usr/bin/python3 -m json.tool out.json >/dev/null
	END
	equal "$(xargs <found)" '/usr/local/bin/perf /usr/local/bin/perf-stock'
	has folded '^caf\\351;'
	[ ! -e "/usr/$mark" ] || fail "the guest wrote to /usr"
	[ ! -e "/etc/$mark" ] || fail "the guest wrote to /etc"
}

run_cases
