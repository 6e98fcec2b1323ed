#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names in containers and after a deploy, with the perf of make install, in the guest of HOST=1.
# build: build_for_host_guest
# shellcheck source=tests/on-host-lib.sh
. "$(dirname "$0")/../on-host-lib.sh"

# passes_on_host SUITE CASES: those in which the installed perf differs, or all with ALL=1. None may skip.
passes_on_host() {
	local cases=$2
	[ "${ALL:-}" != 1 ] || cases=''
	on_host <<-END
		keep_an_event_open
		CASES='$cases' /opt/shell/$1.sh >results || true
	END
	lacks results '^(not ok|#)|# SKIP'
	has results '^ok '
}

case_names_files() { passes_on_host names_files archive; }
case_names_code() { passes_on_host names_code bpf; }

case_redis_and_its_c_library_are_upgraded_while_it_runs() {
	on_host <<-'END'
		mkdir /run/release
		cp /usr/bin/redis-server /lib/x86_64-linux-gnu/libc.so.6 /run/release
		LD_LIBRARY_PATH=/run/release /run/release/redis-server --save '' --dir /tmp >/dev/null &
		server=$!
		wait_for redis-cli ping &>/dev/null
		redis-benchmark -q -l -P 8 -t set,get >/dev/null &
		wait_for sh -c 'redis-cli info commandstats | grep cmdstat_set' >/dev/null

		# install replaces a file, and does not write to the old one.
		install /lib/x86_64-linux-gnu/libm.so.6 /run/release/libc.so.6
		perf record -q -o /tmp/perf.data -e cpu-clock -F 99 --call-graph dwarf -p $server -- \
			sh -c "sleep 2; install /usr/sbin/nginx /run/release/redis-server; sleep 1; kill $server $!"
		perf script -i /tmp/perf.data -F ip,sym,dso --no-inline >frames
	END
	samples=$(awk -v RS= 'END { print NR }' frames)
	holds "$samples >= 30"
	holds "$(grep -c ' aeMain (/run/release/redis-server' frames) >= 0.8 * $samples"
	has frames ' (__GI___libc_)?(read|write) \(/run/release/libc.so.6'
	lacks frames ' ngx_'
}

case_jvm_in_a_container_that_has_gone() {
	cat >Primes.java <<-END
		public class Primes {
		    static boolean isPrime(int n) {
		        for (int d = 2; d < n; d++) if (n % d == 0) return false;
		        return true;
		    }
		    public static void main(String[] args) {
		        long end = System.nanoTime() + 4000000000L;
		        while (System.nanoTime() < end) isPrime(1000003);
		    }
		}
	END
	command -v javac >/dev/null || skip "needs javac"
	javac Primes.java
	on_host <<-'END'
		perf record -q -o /tmp/perf.data -e cpu-clock:u -F 99 -- unshare -mpf --mount-proc sh -c '
			mount -t tmpfs tmp /tmp
			java -XX:+UseSerialGC -XX:-Inline -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Primes'
		perf script -i /tmp/perf.data -F ip,sym,dso >names
	END
	holds "$(grep -c 'Primes.isPrime' names) >= 100"
	holds "$(grep -c '\[unknown\] (/tmp/perf-' names || true) <= 0.02 * $(wc -l <names)"
}

case_modules_that_are_compressed_as_distributions_do() {
	on_host <<-'END'
		folder=/lib/modules/$(uname -r)/kernel
		mkdir -p "$folder"
		xz <$PERF_TEST_MODULES/busy_a.ko >"$folder/busy_a.ko.xz"
		gzip <$PERF_TEST_MODULES/busy_b.ko >"$folder/busy_b.ko.gz"
		perf record -q -o /tmp/perf.data -e cpu-clock:k -F 250 -- sh -c 'for name in busy_a busy_b; do
			insmod $PERF_TEST_MODULES/$name.ko
			echo 300 >/sys/module/$name/parameters/spin_ms
			rmmod $name
		done'
		perf script -i /tmp/perf.data -F ip,sym,dso --show-kernel-path >names
	END
	has names ' busy_a_spin .*/busy_a.ko.xz'
	has names ' busy_b_spin .*/busy_b.ko.gz'
}

run_cases
