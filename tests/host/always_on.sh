#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands of docs/always-on.md, as they are printed, on redis in the guest of HOST=1.
# build: build_for_host_guest; (. scripts/lib.sh; need golang-go:usr/bin/go)
# shellcheck source=tests/on-host-lib.sh
. "$(dirname "$0")/../on-host-lib.sh"

# printed REGEX: the one indented line of the page that starts so, without that indentation.
printed() {
	sed -n "s/^    \($1\)/\1/p" "$top/docs/always-on.md" >line
	equal "$(wc -l <line)" 1 >&2
	cat line
}

# Prints the lines of a guest's script that give redis some work in its own code.
load_redis() {
	cat <<-'END'
		cd /tmp
		redis-server --save '' >/dev/null &
		until redis-cli ping &>/dev/null; do sleep 1; done
		redis-cli setbit bits 16000000 1 >/dev/null
		redis-cli -r -1 -i 0.2 bitcount bits >/dev/null &
	END
}

names_redis_and_the_kernel() {
	has samples '^redis-server .* [a-zA-Z]+ \(.*redis-(server|check-rdb)\)'
	has samples ' [a-z_]+ \(\[kernel'
	lacks samples '^redis-server .*\(\[unknown\]\)'
}

# At an emulator's speed, a budget of 1% buys hardly any samples. With ICOUNT=1, the guest's clock
# counts instructions, so that profiling costs it about what it costs a real machine.
case_continuous_profile_answers_each_question() {
	ICOUNT=1 on_host <<-END
		$(load_redis)
		mkdir -p /sys/fs/cgroup/system.slice/redis-server.service
		pidof redis-server >/sys/fs/cgroup/system.slice/redis-server.service/cgroup.procs
		date -s 10:01:50 >/dev/null
		$(printed 'perf record --continuous') &
		sleep 80
		$(printed 'perf report .*--until') >/work/range
		$(printed 'perf report .*--cgroups') >/work/cgroup
		$(printed 'perf diff') >/work/compared
		kill \$!
		wait \$! || true
		$(printed 'perf data .*flamegraph')
		$(printed 'perf data .*pprof')
		$(printed 'perf data .*folded')
		cp hour.* /work
		perf report -i profiles --show-profiling-cost >/work/costs
		file=\$(ls profiles/perf.data.2* | sed -n 1p)
		$(printed 'perf inject')
		perf report -D -i plain.data | grep -Eo 'PERF_RECORD_(COMPRESSED|SAMPLE)' | sort -u >/work/records
		cp -r profiles elsewhere
		rm -r profiles
		mount --bind /dev/null \$(realpath /usr/bin/redis-server)
		perf script -i elsewhere -G -F comm,ip,sym,dso | sed 's/^ *//' >/work/samples
	END
	names_redis_and_the_kernel
	has costs '^# budget : 1%'
	for answer in range cgroup compared hour.html hour.txt; do has $answer redisPopcount; done
	has range swapper
	lacks cgroup 'swapper|redis-cli'
	equal "$(cat records)" PERF_RECORD_SAMPLE

	go tool pprof -unit=ns -top -symbolize=none hour.pb >top
	has top ' redisPopcount$'
	has top "Total samples = $(awk '{ ns += $NF } END { printf "%.0f", ns }' hour.txt)ns"
	go tool pprof -tags -symbolize=none hour.pb >tags
	has tags ': /system.slice/redis-server.service$'
}

case_continuous_profile_takes_in_a_new_cpu() {
	on_host <<-END
		cd /tmp
		echo 0 >/sys/devices/system/cpu/cpu1/online
		perf record --continuous profiles --max-overhead=50% 2>/work/said &
		wait_for test -s profiles/perf.data
		sleep 1
		echo 1 >/sys/devices/system/cpu/cpu1/online
		wait_for any 'profiles/perf.data.2*'
		wait_for test -s profiles/perf.data
		taskset -c 1 timeout 3 sha1sum /dev/zero || true
		kill \$!
		wait \$! || true
		perf script -i profiles -G -F comm,cpu >/work/samples
	END
	has samples '^ *sha1sum +\[0*1\]'
	has said 'CPU 1 has come online'
}

case_flight_recorder_dumps_when_asked() {
	on_host <<-END
		$(load_redis)
		$(printed 'perf record .*overwrite')
		$(printed echo)
		wait_for test -s flight.data
		sleep 8
		$(printed kill)
		wait_for any 'flight.data.2*'
		perf script -i flight.data.2* -G -F comm,event,ip,sym,dso | sed 's/^ *//' >/work/samples
	END
	names_redis_and_the_kernel
	has samples '^bio_.* sleeping'
}

setting() { sed -n "s/^$1=//p" "$top/packaging/perf-profile.service"; }

# Where kernel.perf_event_paranoid is 2, the page lets CAP_PERFMON stand in. make test-machine runs the unit itself.
case_service_needs_no_more_than_its_capabilities() {
	command=$(setting ExecStart | sed 's|^/usr/bin/||')
	caps=$(setting AmbientCapabilities | sed 's/SYS_ADMIN/PERFMON/; s/CAP_/+/g; s/ /,/g' | tr '[:upper:]' '[:lower:]')
	state=/var/lib/$(setting StateDirectory)
	ICOUNT=1 on_host <<-END
		$(load_redis)
		install -d -o nobody $state
		setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps $caps --ambient-caps $caps \\
			$command 2>/work/said &
		recorder=\$!
		until any '$state/perf.data.2*'; do sleep 1; done
		kill \$recorder
		wait \$recorder || true
		# Without its build id, the running kernel is as good as another machine's.
		mount --bind /dev/null /sys/kernel/notes
		perf script -f -i $state -G -F comm,ip,sym,dso | sed 's/^ *//' >/work/samples
	END
	names_redis_and_the_kernel
	lacks said 'WARNING|denied|Cannot'
}

run_cases
