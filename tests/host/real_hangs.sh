#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf waits and --wall-clock on Debian's own programs, in the guest of HOST=1.
# build: build_for_host_guest
# shellcheck source=tests/on-host-lib.sh
. "$(dirname "$0")/../on-host-lib.sh"
# shellcheck source=tools/perf/tests/shell/lib/waits.sh
. "$top/tools/perf/tests/shell/lib/waits.sh"

# until_it_shows REGEX ARGUMENTS: prints the lines of a guest's script that take a snapshot.
until_it_shows() {
	cat <<-END
		shows() {
			perf waits --full ${*:2} -o waits.data >text
			grep -Eq '$1' text
		}
		wait_for shows
		perf waits -i waits.data --json >json
		/usr/bin/python3 -m json.tool json >/dev/null
		chmod a+r waits.data
	END
}

case_postgresql_client_waits_for_its_backend() {
	on_host <<-END
		PATH+=:\$(echo /usr/lib/postgresql/*/bin)
		export PGHOST=/tmp PGUSER=nobody PGDATABASE=postgres LC_ALL=C
		as_nobody none initdb -N -A trust -D /tmp/db >/dev/null
		as_nobody none postgres -D /tmp/db -k /tmp -F 2>/dev/null &
		wait_for psql -qc 'create table t as select 1 as n' 2>/dev/null
		{ echo 'begin; update t set n = 2; \\! touch locked'; sleep 999; } | psql -q &
		wait_for test -e locked
		PGAPPNAME=blocked psql -qc 'update t set n = 3' &
		client=\$!
		waiting() { psql -Atc "select pid from pg_stat_activity where wait_event = 'transactionid'" | grep .; }
		wait_for waiting >backend
		$(until_it_shows 'held by' -p '$client')
	END
	waits psql '^unix socket /tmp/.s.PGSQL.5432$' postgres
	equal "$(field psql holders)" "$(cat backend)"
	field postgres stack >stack
	has stack '"ProcSleep", .*"XactLockTableWait", .*"PostgresMain"'
	field psql stack >stack
	has stack '"PQgetResult"'
}

case_two_shell_commands_deadlock_on_flock() {
	on_host <<-END
		flock a -c 'touch has-a; until [ -e has-b ]; do sleep 0.1; done; flock b true' &
		flock b -c 'touch has-b; until [ -e has-a ]; do sleep 0.1; done; flock a true' &
		$(until_it_shows '^Deadlock' -p '$!')
		mv json for-good
		flock c -c 'touch has-c; until [ -e has-d ]; do sleep 0.1; done; flock -w 999 d true' &
		flock d -c 'touch has-d; until [ -e has-c ]; do sleep 0.1; done; flock c true' &
		$(until_it_shows 'flock on /work/d, with a time-out' -p '$!')
	END
	equal "$(deadlocked)" ''
	mv for-good json
	has json '"flock on /work/a".*"deadlocked": true'
	has json '"flock on /work/b".*"deadlocked": true'
}

case_pipeline_is_full_behind_a_stopped_reader() {
	on_host <<-END
		yes | cat | tr y n | sh -c 'printf reader >/proc/self/comm; kill -STOP \$\$' &
		$(until_it_shows '^Chain of [34] waiters' -p '$$')
	END
	waits yes 'which is full' cat
	waits cat 'which is full' tr
	waits tr 'which is full' reader
	waits reader stopped
}

case_python_keeps_the_owners_of_its_locks() {
	cat >deadlock.py <<-END
		import threading
		locks, both = [threading.Lock(), threading.Lock()], threading.Barrier(2)
		def take(first):
		    with locks[first]:
		        both.wait()
		        open("/proc/thread-self/comm", "w").write("taker")
		        locks[1 - first].acquire()
		for first in 0, 1:
		    threading.Thread(target=take, args=[first]).start()
	END
	on_host <<-END
		/usr/bin/python3 deadlock.py &
		$(until_it_shows '2 threads \(taker.* in futex' -p '$!')
	END
	waits taker '^Python lock at 0x.*keeps its owner'
	has text '^[23] threads wait without a time-out on locks'
	field taker stack >stack
	has stack '"PyThread_acquire_lock_timed", .*"_PyEval_EvalFrameDefault"'
}

case_java_frames_have_names_and_the_jvm_keeps_its_owners() {
	cat >Bank.java <<-END
		import java.util.concurrent.CyclicBarrier;
		public class Bank {
		    static final CyclicBarrier both = new CyclicBarrier(2);
		    static void credit(Object to) { synchronized (to) { System.out.println(to); } }
		    static void transfer(Object from, Object to) throws Exception {
		        synchronized (from) { both.await(); credit(to); }
		    }
		    static void start(Object from, Object to) {
		        new Thread("teller") {
		            public void run() { try { transfer(from, to); } catch (Exception e) { } }
		        }.start();
		    }
		    public static void main(String[] args) throws Exception {
		        Object a = new Object(), b = new Object();
		        start(a, b);
		        start(b, a);
		        new java.io.File("up").createNewFile();
		        Thread.sleep(999999);
		    }
		}
	END
	command -v javac >/dev/null || skip "needs javac"
	javac Bank.java
	on_host <<-END
		java -XX:+PreserveFramePointer -XX:+UseSerialGC -Xcomp -XX:TieredStopAtLevel=1 -XX:-Inline \\
			-XX:CompileCommand=quiet '-XX:CompileCommand=compileonly,Bank*::*' Bank &
		jvm=\$!
		wait_for test -e up
		write_java_map \$jvm
		$(until_it_shows 'Bank.credit' -p '$jvm')
	END
	waits teller '^Java monitor; .*keeps its owner.*jcmd'
	has json "Java's Thread.sleep"
	equal "$(grep -c '"Java monitor' json)" 2
	field teller stack >stack
	# A thread interprets a method while the other is having it compiled.
	frame='"(void Bank[^"]*|Interpreter)", '
	has stack 'Bank.credit'
	has stack '"ObjectMonitor::enter'
	equal "$(grep -Ec "monitorenter.*($frame){3}.StubRoutines.*start_thread" stack)" 2
	equal "$(deadlocked)" ''
}

case_flame_graphs_of_redis_are_weighed_by_time() {
	# perf 7.3 takes the options for its own, unless they follow this.
	touch separator
	[ "$BASE" = 6.12 ] || echo -- >separator
	on_host <<-'END'
		redis-server --save '' --dir /tmp >/dev/null &
		server=$!
		wait_for redis-cli ping &>/dev/null
		redis-cli -r -1 -i 0.05 eval 'for i = 1, 100000 do end' 0 >/dev/null &
		for mode in --wall-clock '-e cpu-clock -F 999 -g --sleeping-stacks=10'; do
			perf record -q -N -o perf.data $mode -t $server sleep 4
			perf script -G -F period,event,ip,sym >samples
			perf script report stackcollapse >folded
			perf script report flamegraph $(cat separator) --format json -o stacks.json >/dev/null
			awk '{ sum += $1 } END { print sum }' samples >>periods
			awk '{ sum += $NF } END { print sum }' folded >>collapsed
			grep -Eo '"v": [0-9]+' stacks.json | awk '{ sum += $2 } END { print sum }' >>flames
			grep -q epoll folded
		done
		rm perf.data*
	END
	diff periods collapsed
	diff periods flames
	holds "$(head -n 1 periods) > 3.8e9"
}

run_cases
