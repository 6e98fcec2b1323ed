#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# README.md and the guides as they are printed, as root and as an ordinary user.
# machine: ICOUNT=1
# shellcheck source=tests/machine/lib.sh disable=SC2034
. /opt/lib.sh

# The user does what the error asks for.
allow_the_user() {
	who=user
	set_sysctl perf_event_paranoid 2
}

# start COMMAND-LINE: as $who, until the case ends. Leaves its process in $pid.
start() {
	pid=$(as "${who:-root}" "$1 &>/dev/null & echo \$!")
	at_end "kill -9 $pid"
}

# record_for SECONDS REGEX: a command that records until it is interrupted.
record_for() { as root "timeout --preserve-status -s INT $1 $(printed "$page" "$2")" 2>said || equal $? 130; }

case_0_machine_is_as_debian_has_it() {
	uname -r >release
	has release '^[0-9.]+-perf$'
	equal "$(sysctl -n kernel.perf_event_paranoid) $(findmnt -no FSTYPE /)" '3 ext4'
	aa-status --enabled
	equal "$(systemctl is-system-running --wait)" running
	man perf-waits >page
	has page 'perf waits'
}

case_readme() {
	page=README.md
	busy_redis 0.02
	record_for 2 'perf record -a'
	lacks said 'WARNING|Cannot|Warning'
	follow 'perf report --header-only'
	has answer 'HZ.* 250'
	follow 'perf script --link-addresses'
	has answer ' ffffffff81[0-9a-f]{6} [a-z_]+'
	has answer 'redis-server .* redisPopcount'
	record_for 2 'perf record --overhead'
	follow 'perf report --show-profiling-cost'
	has answer '[0-9]%'
	record_for 1 'perf record --switch-output'
	perf script -i perf.data.2* >samples
	has samples redisPopcount
}

case_user_is_told_which_setting_refuses() {
	who=user
	start 'sleep 999'
	for command in "waits $pid" "waits --for 1 $pid" 'waits -a' "record --wall-clock -p $pid sleep 1" \
		"record -g -p $pid sleep 1" 'record -a true' 'record --continuous profiles' 'record true' \
		'record --max-overhead=1% true' 'top --stdio'; do
		refuses perf_event_paranoid as user "perf $command"
	done
	allow_the_user
	for command in 'record -a true' 'record --continuous profiles'; do
		refuses perf_event_paranoid as user "perf $command"
	done
}

hung_service() {
	page=docs/hung-service.md
	start "$(printed $page 'perf test -w')"
	sleep 2
	follow 'perf waits PID'
	has answer 'worker .* for mutex journal'
	follow 'perf waits --for 10'
	has answer 'ended by compactor .* slept in usleep, in hang_compact'
	follow 'perf record --wall-clock'
	follow 'perf waits -i perf.data'
	has answer 'ended by compactor .* slept in usleep, in hang_compact'
	follow 'perf report --no-children$'
	has answer 'worker'
	follow 'perf report --no-children --sort'
	has answer 'worker .*journal .*compactor'
	followed_all_but
}

case_hung_service_as_root() { hung_service; }
case_hung_service_as_user() {
	allow_the_user
	hung_service
}

# These are modules in Debian's kernel, and nothing has loaded them yet.
case_sockets_lead_to_a_stopped_service() {
	busy_redis
	kill -STOP "$pid"
	at_end "kill -CONT $pid"
	client=$(pidof redis-cli)
	sleep 1
	perf waits "$client" >answer
	has answer "behind redis-server \[$pid\]"
	perf waits -G system.slice/redis-server.service >answer
	has answer 'redis-server .*stopped'
}

# stacks_are_whole FUNCTION ROOT
stacks_are_whole() {
	page=docs/stacks.md
	follow 'perf record -g'
	follow 'perf report$'
	has answer "$1"
	lacks said 'Callers are missing'
	as "${who:-root}" 'perf script -F ip,sym' >stacks
	holds "$(grep -c " $2" stacks) >= 0.99 * $(awk -v RS= 'END { print NR }' stacks)"
	followed_all_but
}

case_stacks_as_root() {
	busy_redis
	stacks_are_whole redisPopcount aeMain
}

case_stacks_as_user() {
	allow_the_user
	javascript churn >busy.js
	start 'node --perf-basic-prof --single-threaded busy.js'
	sleep 3
	stacks_are_whole churn node::NodeMainInstance::Run
}

case_names_in_a_container_that_has_gone() {
	page=docs/names.md
	mkdir -p box/app
	cp /usr/bin/redis-server box/app
	container store /app/redis-server --save '' --unixsocket /tmp/socket --port 0
	pid=$(podman inspect -f '{{.State.Pid}}' store)
	has "/proc/$pid/attr/current" '^containers-default.*enforce'
	wait_for test -e "/proc/$pid/root/tmp/socket"
	redis-cli -s "/proc/$pid/root/tmp/socket" setbit bits 16000000 1
	as root "perf record -a -g -- sh -c 'redis-cli -s /proc/$pid/root/tmp/socket -r 200 bitcount bits
		podman rm -f -t 0 store' >/dev/null"
	rm -r box
	follow 'perf report$'
	has answer '%  redis-server +redis-server .* redisPopcount'
	follow 'perf archive$'
	rm -r ~root/.debug
	follow 'perf archive --unpack'
	follow 'perf report$'
	has answer '%  redis-server +redis-server .* redisPopcount'
	followed_all_but
}

there_and_here() {
	page=docs/cross-architecture.md
	cp /opt/selftests/spinner_a spinner
	printf '#!/bin/sh\nexec ./spinner plain 300\n' >job
	chmod +x job
	follow 'perf --buildid-dir symbols record'
	follow 'tar -czf'
	rm -r spinner symbols job.data
	follow 'tar -xzf'
	follow 'perf --buildid-dir symbols report'
	has answer 'spinner .*\[\.\] hot_a'
	followed_all_but
}

case_record_there_as_root() { there_and_here; }
case_record_there_as_user() {
	allow_the_user
	there_and_here
}

case_always_on() {
	page=docs/always-on.md
	busy_redis
	date -s 10:01:50 >/dev/null
	start "$(printed $page 'perf record --continuous')"
	sleep 80
	for question in 'report .*--until' 'report .*--cgroups' diff; do
		follow "perf $question"
		has answer redisPopcount
	done
	for format in flamegraph pprof folded; do follow "perf data .*$format"; done
	has hour.html redisPopcount
	has hour.txt 'aeMain;.*redisPopcount'
	test -s hour.pb
	as root "file=$(ls profiles/perf.data.2* | sed -n 1p); $(printed $page 'perf inject')"

	as root "{ $(printed $page 'perf record .*overwrite') $(printed $page echo); } &>/dev/null"
	at_end "kill $(cat flight.pid)"
	sleep 3
	follow kill
	wait_for any 'flight.data.2*'
	perf script -i flight.data.2* >samples
	has samples redisPopcount
	# The suite "service" has the others.
	followed_all_but '^sudo'
}

run_cases
