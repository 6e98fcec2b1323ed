#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The first 20 lines of perf waits name the culprit of ordinary incidents in real programs.
# build: build_for_host_guest culprits
# shellcheck source=tests/on-host-lib.sh
. "$(dirname "$0")/../on-host-lib.sh"

# incident <SCRIPT: as on_host. There, "ask NAME ARGUMENTS" leaves all that perf waits prints in
# NAME.all, and the first 20 lines in NAME. "until_asked REGEX NAME ARGUMENTS" does so until the
# scene has got that far.
incident() {
	cp "$top"/tests/culprits/*.py "$O"/culprits/{convoy-*,*.class} .
	{
		cat <<-'END'
			ask() { perf waits "${@:2}" &>"$1.all"; head -n 20 "$1.all" >"$1"; }
			shows() { ask "${@:2}"; grep -Eq "$1" "$2.all"; }
			until_asked() { wait_for shows "$@"; }
		END
		cat
	} | on_host
}

blames_nobody() {
	[ "$(wc -l <"$1.all")" -le 20 ] || fail "$(cat "$1.all")"
	lacks "$1.all" 'held by|still behind|ended by|^Chain|lost their time'
}

case_convoys_on_locks_of_rust_and_musl() {
	incident <<-'END'
		for language in rust musl; do
			./convoy-$language &
			sleep 1
			ask $language --for 3 $!
			kill $!
		done
	END
	has rust '4 threads of worker .* waited in convoy::look_up for Rust mutex convoy::INDEX'
	has rust 'ended by compactor .* in convoy::compact, which meanwhile slept'
	has musl '4 threads of worker '
	has musl 'ended by compactor .*, which meanwhile ran in compact '
}

case_java_idle_in_a_convoy_and_starved() {
	incident <<-'END'
		java -XX:+PreserveFramePointer -XX:+UseSerialGC -Xcomp -XX:TieredStopAtLevel=1 -XX:-Inline \
			-XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Service*::*' Service &
		jvm=$!
		wait_for test -e before-convoy
		sleep 2
		ask idle-for --for 2 $jvm
		until_asked 'Thread.sleep' idle $jvm
		touch convoy
		wait_for test -e before-starve
		until_asked 'Java monitor' monitor $jvm
		write_java_map $jvm
		ask convoy-for --for 3 $jvm
		touch starve
		wait_for test -e before-end
		write_java_map $jvm
		ask starved $jvm
	END
	blames_nobody idle
	blames_nobody idle-for
	has idle.all 'jcmd PID Compiler.perfmap'
	has monitor ' worker .*for Java monitor'
	has monitor ' compactor '
	has convoy-for 'threads of worker .* in void Service.lookUp\(\) for a Java monitor'
	has convoy-for 'ended by compactor .* in void Service.compact\(\), which meanwhile slept'
	has starved '^ +2 .* pool-1-thread-. .* in int Service.awaitSubtask\(\), for '
}

case_python_gil_and_multiprocessing() {
	incident <<-'END'
		/usr/bin/python3 gil.py &
		wait_for test -e ready
		until_asked "^ +[34] .*Python's GIL" gil $!
		ask gil-for --for 2 $!
		kill $!
		/usr/bin/python3 queue_first.py &
		until_asked 'which is full' queue $!
	END
	has gil "worker .*for Python's GIL"
	has gil 'running  validator '
	has gil-for "threads of worker .* for Python's GIL"
	has gil-for ' s  validator .* ran'
	has queue 'python3 queue_first.py .*for pipe:.*which is full, behind python3'
	has queue 'python3 queue_first.py .*for child [0-9]+, behind python3'
}

case_nginx_idle_and_with_a_stuck_and_a_slow_backend() {
	cat >nginx.conf <<-END
		daemon off; pid /tmp/pid; error_log /tmp/log; worker_processes 2; events {}
		http {
			access_log off;
			$(printf '%s_temp_path /tmp; ' client_body proxy fastcgi uwsgi scgi)
			server { listen 127.0.0.1:8000; location / { proxy_pass http://127.0.0.1:9000; } }
		}
	END
	incident <<-'END'
		nginx -e /tmp/log -c /work/nginx.conf &
		nginx=$!
		until_asked '^ +2 .*worker process.*epoll' idle $nginx
		ask idle-for --for 1 $nginx

		culprits backend 999000 &
		wait_for test -e ready
		exec 3<>/dev/tcp/127.0.0.1/8000
		printf 'GET / HTTP/1.0\r\n\r\n' >&3
		until_asked query_db stuck $nginx
		ask stuck-for --for 1 $nginx
		xargs kill <strangers
		rm ready

		sleep 0.5
		culprits backend 200 &
		wait_for test -e ready
		wrk -t1 -c1 -d999 http://127.0.0.1:8000/ &
		ask slow --for 3 $nginx
	END
	blames_nobody idle
	blames_nobody idle-for
	has stuck ' backend .* in query_db'
	has stuck 'nginx: worker process .*for a reply on TCP socket .*:9000, in an epoll.*behind backend'
	has stuck-for 'still behind culprits backend .* slept in usleep, in query_db'
	has slow 'ended by culprits backend .* in answer, which meanwhile slept in usleep, in query_db'
}

case_postgresql_idle_and_with_a_row_lock() {
	incident <<-'END'
		PATH+=:$(echo /usr/lib/postgresql/*/bin)
		export PGHOST=/tmp PGUSER=nobody PGDATABASE=postgres LC_ALL=C
		as_nobody none initdb -N -A trust -D /tmp/db >/dev/null
		as_nobody none postgres -D /tmp/db -k /tmp -F 2>/dev/null &
		wait_for psql -qc 'create table t as select 1 as n' 2>/dev/null
		server=$(head -n 1 /tmp/db/postmaster.pid)
		for _ in {1..20}; do sleep 999 | psql -q & done
		until_asked '^ +20 .* idle ' idle "$server"
		ask idle-for --for 2 "$server"
		{ echo 'begin; update t set n = 2; \! touch locked'; sleep 999; } | psql -q &
		wait_for test -e locked
		psql -qc 'update t set n = 3' &
		until_asked 'UPDATE waiting' lock "$server"
		ask lock-for --for 1 "$server"
	END
	blames_nobody idle
	blames_nobody idle-for
	for answer in lock lock-for; do
		has $answer 'UPDATE waiting .* a PostgreSQL lock'
		has $answer 'idle in transaction'
	done
}

case_redis_script_that_loops() {
	incident <<-'END'
		redis-server --save '' --dir /tmp --busy-reply-threshold 999999 >/dev/null &
		wait_for redis-cli ping &>/dev/null
		redis-cli eval 'while true do end' 0 &
		until_asked 'evalGenericCommand' script $!
	END
	has script 'running  redis-server .* in lua'
	has script 'redis-cli eval while true do end 0 .* behind redis-server'
}

case_children_of_node_make_and_a_shell() {
	printf 'all: a b c\na c:; @true\nb:; @sleep 987\n' >Makefile
	printf 'package main\nfunc main() { println(); go func() { for {} }(); select {} }\n' >stuck.go
	GOCACHE=$PWD/cache go build -o stuck-go stuck.go
	rm -r cache
	incident <<-'END'
		node -e 'require("child_process").execSync("sleep 654")' &
		until_asked 'sleep 654 \[' node $!
		make -j3 &
		until_asked '^ +1 .* sleep 987 \[.*end of a sleep' make $!
		sh -c 'cat /dev/urandom | gzip -9 | cat >/dev/null' &
		ask pipeline --for 3 $!
		./stuck-go 2>/dev/null &
		until_asked goroutines go $!
	END
	has node "node -e .*for a child's output on .*behind sh"
	has node '  sleep 654 \['
	has make 'make -j3 .*for any child, behind '
	has pipeline 'ended by gzip -9 .*, which meanwhile ran'
	has go 'running .* in main.main.func1'
}

run_cases
