#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The names in a recording of a deploy, where every kind of code that is hard to name runs at once.
# on host
# shellcheck source=bench/lib.sh
. ./lib.sh

# Each process is started through a link, so that its comm says which kind it is.
cat >wanted <<END
deleted hot_a
replaced hot_a
successor hot_b
container1 hot_a
container2 hot_c
container_jit jit_one
memfd hot_b
memfd_jit jit_two
moved hot_a
overflow hot_b
module busy_a_spin
old_bpf bpf_prog_.*_old
new_bpf bpf_prog_.*_new
END

# Takes KIND SPINNER ARGUMENT..., and runs that spinner as box/app.
cat >contained <<'END'
#!/bin/sh
[ $$ = 1 ] || exec unshare -mpf "$0" "$@"
kind=$1
mount -t tmpfs none box
cp "$2" box/app
shift 2
mount -t tmpfs tmp /tmp
exec "./$kind" "$@"
END

cat >deploy <<'END'
#!/bin/sh
# The ring overflows while perf is stopped, and the records of the next process are lost.
kill -STOP $PPID
./filler plain 1200
./overflow plain 800 &
sleep 0.1
kill -CONT $PPID
sleep 0.2

kill -CONT $resting
mv next service
./successor plain 400 &
./contained container1 a plain 400 &
./contained container2 c plain 400 &
./contained container_jit a jit 400 jit_one &
./memfd memfd 400 &
./memfd_jit jit-memfd 400 jit_two &
./new_bpf bpf 400 new &
# The module cannot be preempted, so one long spin would keep perf off the only CPU.
./module -c 'for turn in $(seq 30); do echo 12 >/sys/module/busy_a/parameters/spin_ms; done'
wait

kill -9 $resting
rmmod busy_a
sleep 0.3
insmod busy_b.ko
END
chmod +x contained deploy

# rest COMMAND: starts a spinner, which the deploy continues.
rest() {
	rm -f started
	"$@" >started &
	until [ -s started ]; do sleep 0.01; done
	kill -STOP $!
	resting+=" $!"
	disown
}

prepare() {
	export resting=''
	for variant in a b c d; do cp "$results/spinner_$variant" $variant; done
	cp "$results"/busy_?.ko ../contained ../deploy .
	mkdir box
	cp d box/app
	cp a old
	cp a service
	cp b next
	ln -s old deleted
	ln -s /bin/sh module
	for kind in replaced successor; do ln -s service $kind; done
	for kind in container1 container2 container_jit; do ln -s box/app $kind; done
	for kind in memfd_jit moved old_bpf new_bpf filler; do ln -s a $kind; done
	for kind in memfd overflow; do ln -s b $kind; done

	insmod busy_a.ko
	rest ./deleted plain 60000
	rest ./replaced plain 60000
	rest ./moved moved 60000
	rest ./old_bpf bpf 60000 old
	rm old
}

# Prints "KIND RIGHT MISSING WRONG". Other functions of the kernel and of the C library are left out.
judge() {
	awk 'NR == FNR { wanted[$1] = "^" $2 "$"; next }
		{ kind = $1 ~ /^([0-9]+|memfd:.*)$/ ? "memfd" : $1 }
		!(kind in wanted) { next }
		$3 ~ wanted[kind] { right[kind]++; next }
		$3 == "[unknown]" { missing[kind]++; next }
		$3 ~ /^(hot|jit|busy|bpf_prog)_[0-9a-f]*(_|$)/ || $4 !~ /kernel|libc|ld-linux/ { wrong[kind]++ }
		END { for (kind in wanted) print kind, right[kind] + 0, missing[kind] + 0, wrong[kind] + 0 }
	' ../wanted - | sort
}

for perf in perf-stock perf; do
	mkdir -p "/var/tmp/$perf"
	cp wanted contained deploy /var/tmp
	(
		cd "/var/tmp/$perf"
		export HOME=$PWD
		prepare
		$perf record -q -a -e cpu-clock -F 1000 -m 8 -o perf.data ./deploy >/dev/null
		# Other programs take the addresses of those that have gone.
		rest ./b bpf 60000 later1
		rest ./b bpf 60000 later2
		$perf script -G -F comm,ip,sym,dso 2>/dev/null | judge >"/tmp/$perf"
		# shellcheck disable=SC2086
		kill -9 $resting 2>/dev/null || true
		rmmod busy_b
		sleep 0.5
	)
done

printf '\n%-24s %26s %26s\n' 'samples of a deploy' 'stock: right missing wrong' 'patched: the same'
join perf-stock perf | awk '{ printf "  %-22s %12d %7d %5d %12d %7d %5d\n", $1, $2, $3, $4, $5, $6, $7 }'

# share FILE COLUMN: each kind weighs the same. One that got not even its comm counts as missing.
share() {
	awk -v column="$2" '{
		all = $2 + $3 + $4
		sum += all ? $column / all : column == 3
	} END { print 100 * sum / NR }' "$1"
}

heading 'names in a deploy (% of the samples)' share of
for perf in perf-stock perf; do
	lowest='' highest=''
	[ $perf = perf-stock ] || lowest=0.99 highest=0
	row "$perf, right" "$(share $perf 2)" 100 "$lowest"
	row "$perf, missing" "$(share $perf 3)" 100
	row "$perf, wrong" "$(share $perf 4)" 100 '' "$highest"
done
