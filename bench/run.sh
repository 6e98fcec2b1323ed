#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs each script of bench/guest/ in a guest whose clock counts instructions, and fails if a
# target is missed. One with a line "# stock too" first runs on the base's own kernel,
# one with "# installed too" runs again with the perf of make install, and one with "# on host"
# runs among this machine's programs. One with "# many CPUs" runs on 2 and then on 64, on x86_64.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
cd "$top"
export ICOUNT=1 MEM=6G BUILT=1 DIR=$tmp/work
read -ra names <<<"${BENCH:-$(basename -s .sh -a bench/guest/*.sh | xargs)}"
for name in "${names[@]}"; do [ -e "bench/guest/$name.sh" ] || die "there is no bench/guest/$name.sh"; done

scripts/build.sh kernel modules perf perf-stock tests
mkdir "$DIR"
cp bench/*lib.sh "$cache/series/tests-$variant"/{crowd,clone_module,culprits,duty,file_waiters,spinner_?} "$DIR"
[ "$arch" != "$host" ] || need elfutils:eu-stack
[ "$arch" != "$host" ] || cp "$(command -v eu-stack)" "$DIR"
for name in busy_a busy_b stuck; do
	"${cross}strip" -g -o "$DIR/$name.ko" "$cache/series/tests-$variant/built_modules/$name.ko"
done
for file in bench/*.c; do
	"${cross}gcc" -Wall -Werror -O1 -fno-omit-frame-pointer -static -isystem "$kernel/usr/include" \
		"$file" -o "$DIR/$(basename "$file" .c)"
done

# As their compilers build them by default, which is without frame pointers but for Go's.
if [[ " ${names[*]} " == *' stacks '* && $arch = "$host" ]]; then
	need g++ rustc golang-go:go nodejs:node
	gcc -Wall -Werror -D_GNU_SOURCE -shared -fPIC -isystem "$kernel/usr/include" bench/stacks/both-ways.c \
		-o "$DIR/both-ways.so"
	g++ -O2 bench/stacks/sorter.cc -o "$DIR/sorter-cc"
	rustc -O bench/stacks/sorter.rs -o "$DIR/sorter-rs"
	GOCACHE=$tmp/go go build -o "$DIR/sorter-go" bench/stacks/sorter.go
fi

for name in "${names[@]}"; do
	export SCRIPT=bench/guest/$name.sh
	if grep -qx '# stock too' "$SCRIPT"; then
		STOCK=1 scripts/build.sh kernel
		STOCK=1 scripts/guest.sh run
	fi
	if grep -qx '# many CPUs' "$SCRIPT"; then
		[ "$variant" = x86_64 ] || continue
		VARIANT=x86_64-large scripts/build.sh kernel
		for cpus in 2 64; do VARIANT=x86_64-large CPUS=$cpus scripts/guest.sh run; done
	elif ! grep -qx '# on host' "$SCRIPT"; then
		scripts/guest.sh run
	elif [ "$arch" = "$host" ]; then
		scripts/build.sh installed installed-stock servers
		cp -a "$shared/servers/usr" "$DIR/servers"
		HOST=1 scripts/guest.sh run
		rm -r "$DIR/servers"
	fi
	if grep -qx '# installed too' "$SCRIPT" && [ "$arch" = "$host" ]; then
		scripts/build.sh installed installed-stock
		INSTALLED=1 scripts/guest.sh run
	fi
done | tee build/bench.txt
! grep -q MISSED build/bench.txt || die "a target was missed"
