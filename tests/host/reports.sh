#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the installed perf makes of this machine's compilers' programs, and its report scripts.
# build: build_for_host_guest; (. scripts/lib.sh; need lld:ld.lld golang-go:usr/bin/go)
# shellcheck source=tests/on-host-lib.sh
. "$(dirname "$0")/../on-host-lib.sh"

# stacks <SCRIPT: a line for each sample, with the names of its user frames.
stacks() { awk -v RS= -F'\n' '{ line = ""; for (i = 1; i <= NF; i++) { split($i, word, " ")
	if (word[1] !~ /^ffff/) line = line " " word[2] }; print line }'; }

case_stacks_are_whole_and_true_by_dwarf_and_by_eh_frame() {
	cat >nested.c <<-'END'
		#include <string.h>
		#include <sys/mman.h>
		static volatile long sink;
		__attribute__((noinline)) void f(void) { for (long i = 0; i < 30000000; i++) sink++; }
		__attribute__((noinline)) void middle(void) { volatile char pad[200] = {}; f(); sink += pad[0]; }
		/* A loop with a frame, as a JIT makes it. */
		static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
		int main(void)
		{
			void (*jit)(long) = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			memcpy(jit, code, sizeof(code));
			middle();
			jit(100000000);
			return 0;
		}
	END
	cat >collect.go <<-'END'
		package main
		import "runtime"
		var kept []*[64]int
		func main() {
			for i := 0; i < 20000; i++ { kept = append(kept, new([64]int)) }
			for i := 0; i < 40; i++ { runtime.GC() }
			// This runs on the system's stack, for long enough to be sampled.
			for i, text := 0, make([]byte, 1000); i < 10000; i++ { runtime.Stack(text, false) }
		}
	END
	gcc -O2 -fuse-ld=lld nested.c -o nested
	/usr/bin/go build collect.go
	rm -rf .cache
	on_host <<-'END'
		# A signal handler returns to the first byte of a function, so the byte before has no name.
		export GODEBUG=asyncpreemptoff=1
		for program in nested collect; do
			perf record -q -e cpu-clock:u -F 200 --call-graph dwarf ./$program
			perf script --no-inline -F ip,sym >$program.script
		done
		perf script -G -F ip -i perf.data.old | wc -l >samples
		for program in nested collect; do
			perf record -q -e cpu-clock:u -F 200 -g ./$program
			perf script --no-inline -F ip,sym >$program.walked
		done
		rm perf.data*
	END
	stacks <nested.script >native
	equal "$(wc -l <native)" "$(cat samples)"
	has native '^ f middle main .* _start$'
	has native '^ \[unknown\] main .* _start$'
	lacks <(grep -v '^ f middle main ' native) '^ (f|float) '
	stacks <collect.script >go
	has go ' runtime.systemstack(.abi0)?$'
	lacks go ' runtime.(systemstack|goexit|mcall)(.abi0)? |unknown'

	stacks <nested.walked >native
	has native '^ f middle main .* _start$'
	has native '^ \[unknown\] main .* _start$'
	lacks <(grep -Ev '^ (f middle|\[unknown\]) main .* _start$' native) '^ (f|\[unknown\])( |$)'
	stacks <collect.walked >go
	has go ' runtime.systemstack(.abi0)? .*main.main runtime.main runtime.goexit(.abi0)?$'
	lacks go 'unknown| runtime.goexit(.abi0)? '
}

case_dwarf_unwinds_a_static_program_without_any_symbol() {
	echo 'int main(void) { for (volatile long i = 0; i < 30000000; i++); }' >bare.c
	gcc -O2 -static -s bare.c -o bare
	on_host <<-'END'
		perf record -q -e cpu-clock:u -F 200 --call-graph dwarf ./bare
		perf script --no-inline -F ip | awk -v RS= '{ print NF }' | sort -n >depths
		rm perf.data
	END
	equal "$(awk '{ depth[NR] = $1 } END { print depth[int(NR / 2)] }' depths)" 4
}

case_go_keeps_its_callers_on_the_system_stack_and_in_assembly() {
	cat >mixed.go <<-'END'
		package main
		// static volatile long sink;
		// void spin(void) { for (long i = 0; i < 20000000; i++) sink++; }
		import "C"
		import ("bytes"; "time")
		var from, to = make([]byte, 1500), make([]byte, 1500)
		var sink int
		//go:noinline
		func clock() { for i := 0; i < 500000; i++ { time.Now() } }
		//go:noinline
		func mover() { for i := 0; i < 300000; i++ { copy(to, from) } }
		//go:noinline
		func seeker() { for i := 0; i < 300000; i++ { sink += bytes.IndexByte(from, 1) } }
		//go:noinline
		func native() { C.spin() }
		func main() { clock(); mover(); seeker(); native() }
	END
	/usr/bin/go build mixed.go
	rm -rf .cache
	on_host <<-'END'
		GODEBUG=asyncpreemptoff=1 perf record -q -e cpu-clock:u -F 500 -g ./mixed
		perf script --no-inline -F ip,sym >walked
		rm perf.data
	END
	stacks <walked >go
	for pair in 'time.now(.abi0)?:.*clock' runtime.memmove:main.mover indexbytebody:main.seeker 'spin:.*native'; do
		grep -E " ${pair%:*} " go >inner
		holds "$(grep -Ec " ${pair%:*} ${pair#*:} main.main runtime.main runtime.goexit" inner) >= 0.9 * $(wc -l <inner)"
	done
	lacks go ' runtime.(mstart|mcall)(.abi0)? '
}

# As musl's assembly functions are.
case_frame_is_not_named_after_a_neighbour_without_a_size() {
	cat >stripped.c <<-'END'
		#include <unistd.h>
		asm(".text; .globl neighbour; .type neighbour, @function; neighbour: ret");
		static void nameless(void) { for (;;) pause(); }
		int main(void) { nameless(); }
	END
	gcc -O0 -fno-toplevel-reorder -rdynamic -s stripped.c -o stripped
	on_host <<-'END'
		./stripped &
		wait_for grep -q '(stripped) S' /proc/$!/stat
		perf waits -p $! --json >json
	END
	has json '"(__libc_)?pause", "stripped\+0x[0-9a-f]+", "main"'
}

# A budget takes fewer samples under the deep stack. The truth is what perf script adds up.
case_scripts_weigh_by_period_and_read_the_file_that_is_named() {
	# perf 7.3 takes a flame graph's options for its own, unless they follow this.
	touch separator
	[ "$BASE" = 6.12 ] || echo -- >separator
	on_host <<-'END'
		perf record -q -N -g -e cpu-clock -F 5000 --max-overhead=3% -o budget.data duty depths 1500
		perf record -q -N -e cpu-clock true
		perf script -i budget.data -F period,ip,sym >samples
		perf script -i budget.data report stackcollapse >folded
		perf script report flamegraph -i budget.data $(cat separator) --format json -o flame.json >/dev/null
		perf script report gecko --input=budget.data --save-only gecko.json >/dev/null
		perf data convert -i budget.data --to-json plain.json
		chmod a+r *.json
		rm *.data
	END
	cat >shares.py <<-'END'
		import json
		def flame(node, deep):
		    deep |= node["n"] == "descend"
		    return [(deep, node["v"])] + [pair for child in node["c"] for pair in flame(child, deep)]
		def gecko(thread, stack):
		    while stack is not None:
		        stack, frame = thread["stackTable"]["data"][stack]
		        if thread["stringTable"][thread["frameTable"]["data"][frame][0]].startswith("descend"):
		            return True
		for pairs in (
		        [("descend" in text, int(text.split()[0])) for text in open("samples").read().split("\n\n") if text],
		        [("descend" in line, int(line.split()[-1])) for line in open("folded")],
		        flame(json.load(open("flame.json")), False),
		        [(gecko(thread, sample[0]), 1) for thread in json.load(open("gecko.json"))["threads"]
		         for sample in thread["samples"]["data"]],
		        [("descend" in str(sample), sample["period"]) for sample in json.load(open("plain.json"))["samples"]]):
		    print(sum(weight for deep, weight in pairs if deep) / sum(weight for _, weight in pairs))
	END
	python3 shares.py >shares
	read -r truth <shares
	equal "$(wc -l <shares)" 5
	holds "$truth > 0.2 && $truth < 0.8"
	while read -r share; do holds "($share - $truth) ^ 2 < 0.02 ^ 2"; done <shares
}

run_cases
