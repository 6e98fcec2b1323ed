#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What switching files costs on the crowd, and whether perf's memory grows with it.
# installed too
# shellcheck source=bench/lib.sh
. ./lib.sh

# switch.sh TIMES COMMAND: as perf's workload, asks for so many files, with COMMAND before each.
cat >switch.sh <<-'END'
	for ((i = 0; i < $1; i++)); do
		eval "$2"
		kill -USR2 $PPID
		until [ -e "$(echo perf.data.2*)" ]; do sleep 0.5; done
		rm perf.data.2*
	done
END

# cpu_time PERF TIMES: in ms, with that of the processes that finish the files.
cpu_time() {
	rm -f perf.data*
	timed "$1" record -q -a -e cpu-clock -F 99 -o perf.data --switch-output=signal -- \
		bash switch.sh "$2" 'sleep 1' | cut -d' ' -f2
}

# The workload's own time is in both, which makes the ratio a little worse than it is.
per_file() { calc "($(cpu_time "$1" 5) - $(cpu_time "$1" 1)) / 4"; }

heading 'memory with process churn (KiB)' 'file 200' 'file 20'
churn='for _ in {1..10}; do /bin/true; done; grep RssAnon /proc/$PPID/status >>memory'
for options in '' '--overwrite -m 4' -z; do
	rm -f perf.data* memory
	# shellcheck disable=SC2086
	perf record -q -a -g -e cpu-clock -F 999 --overhead -o perf.data --switch-output=signal \
		$options -- bash switch.sh 200 "$churn"
	row "--switch-output $options" "$(awk 'NR == 200 { print $2 }' memory)" \
		"$(awk 'NR == 20 { print $2 }' memory)" '' 1.05
done

heading 'CPU time for each switched file, on the crowd (ms)' stock patched
grow_crowd 100
row '--switch-output' "$(per_file perf-stock)" "$(per_file perf)" 10
