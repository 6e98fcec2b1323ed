#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# guest.sh run|shell|demo: boots a guest that lives in RAM. 'make help' lists the settings.
# The tests add CMDLINE, TIMEOUT, BOOTS, CPUS, KVM=0, BUILT=1 (skip the build), TESTKIT=1 (fill /opt),
# SERVERS=1 (HOST=1 has those of build.sh too) and INSTALLED=1 (the perfs of HOST=1, without its files).
# shellcheck source=scripts/job.sh
. "$(dirname "$0")/job.sh"
mode=$1 script=${SCRIPT:-} dir=${DIR:-} root=$tmp/root perfs=(perf perf-stock)
[ "$mode" != demo ] || script=$top/demo/demo.sh perfs=(perf)
[ "$mode" = shell ] || [ -f "$script" ] || die "SCRIPT='$script' is not a file"
[ -z "$dir" ] || [ -d "$dir" ] || die "DIR='$dir' is not a folder"
[[ ${MEM:-1G} =~ ^[0-9]+[MG]$ ]] || die "MEM='$MEM' is not a size such as 512M or 6G"
# Some shells put the machine's name in HOST, so only a 1 counts.
on_host=0 installed=${INSTALLED:-0} wanted=("${perfs[@]}")
if [ "${HOST:-}" = 1 ] && [ "$mode" != demo ]; then
	[ "$arch $host" = 'x86_64 x86_64' ] || die "HOST=1 needs an x86_64 guest on an x86_64 machine"
	[ -L /bin ] || die "HOST=1 needs a machine whose /bin and /lib are links into /usr"
	on_host=1 installed=1
fi
[ "$installed" != 1 ] || wanted=(installed installed-stock)
[ -n "${BUILT:-}" ] || "$top/scripts/build.sh" kernel "${wanted[@]}"

# add FILE DESTINATION: with the loader and the libraries that it needs.
add() {
	local name file
	install -D "$1" "$root/$2"
	for name in $(readelf -ld "$1" | sed -En 's/.*(NEEDED.*\[|interpreter: )(.*)\]/\2/p'); do
		[[ $name == /* ]] || name=/lib/$cpu-linux-gnu/$name
		for file in "$sysroot"{,/usr}"$name"; do
			[ -e "$root$name" ] || [ ! -e "$file" ] || add "$file" "$name"
		done
	done
}

# Debian's C library is stripped. Its symbol table is in a package of its own.
add_libc_symbols() {
	local id file
	id=$(readelf -n "$root/lib/$cpu-linux-gnu/libc.so.6" | sed -n 's/.*Build ID: //p')
	file=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[ -e "$sysroot$file" ] || return 0
	mkdir -p "$root${file%/*}"
	"${cross}objcopy" --strip-debug "$sysroot$file" "$root$file"
}

mkdir -p "$root"/{bin,dev,proc,sys,tmp,root,work,etc,opt,mnt}
for name in busybox bash setpriv; do
	file=$sysroot/usr/bin/$name
	[ -e "$file" ] || file=$sysroot/bin/$name
	add "$file" "bin/$name"
done
if [ $on_host = 1 ]; then
	# What is in /host is laid over the host's files.
	cp -a "$cache/series/perf-usual/staged" "$root/host"
	# The tests only read with stock perf, and need not wait for one with the same libraries.
	file=$cache/stock/perf-usual/staged/usr/local/bin/perf
	[ -z "${TESTKIT:-}" ] || file=$cache/stock/perf-$arch/perf
	install "$file" "$root/host/usr/local/bin/perf-stock"
	install "$top/scripts/init-host" "$root/init-host"
	[ -z "${SERVERS:-}" ] || mkdir -p "$root/lower/servers"
else
	for name in "${perfs[@]}"; do
		folder=$cache/series
		[ "$name" = perf ] || folder=$cache/stock
		file=$folder/perf-$arch/perf
		[ "$installed" != 1 ] || file=$folder/perf-usual/staged/usr/local/bin/perf
		add "$file" "usr/bin/$name"
	done
	[ "$mode" != demo ] || add_libc_symbols
fi
install "$top/scripts/init" "$root/init"
[ "$mode" = shell ] || install "$script" "$root/job"
[ -z "$dir" ] || cp -a "$dir/." "$root/work"
if [ -n "${TESTKIT:-}" ]; then
	cp -r "$tree/tools/perf/tests/shell" "$root/opt/shell"
	cp "$kernel/vmlinux" "$root/opt/"
	find "$kernel" "$cache/series/tests-$variant" -name '*.ko' -exec install -Dt "$root/opt/modules" {} +
	for file in "$cache/series/tests-$variant"/*; do
		[ ! -f "$file" ] || [ ! -x "$file" ] || add "$file" "opt/selftests/${file##*/}"
	done
fi
chmod 755 "$root"
find "$root" -printf './%P\0' | cpio -D "$root" -0o -H newc -R 0:0 --quiet >"$tmp/initrd"

case $arch in
x86_64)	machine=('microvm,acpi=off' -cpu max) console='ttyS0 reboot=t' bus=device ;;
s390)	machine=(s390-ccw-virtio -cpu max) console=ttysclp0 bus=ccw ;;
arm64)	machine=('virt,gic-version=3' -cpu cortex-a72) bus=device
	console='ttyAMA0 irqchip.gicv3_pseudo_nmi=1' ;;
esac
qemu=("qemu-system-$cpu" -nodefaults -display none -no-reboot -M "${machine[@]}" -kernel "$kernel/$image")
cmdline="console=$console panic=-1 oops=panic"

# /dev/kvm can open and still not run this guest, so the test is a boot, once per host boot.
kvm_works() {
	local verdict
	verdict=$shared/kvm-$(cat /proc/sys/kernel/random/boot_id)
	[ "$arch" = "$host" ] && [ -w /dev/kvm ] && [ "${KVM:-1}" != 0 ] || return 1
	if [ ! -e "$verdict" ]; then
		timeout 5 "${qemu[@]}" -accel kvm -smp 2,sockets=2 -append "$cmdline" \
			-serial "file:$tmp/probe" &>/dev/null || : >"$tmp/probe"
		cp "$tmp/probe" "$verdict"
	fi
	grep -q 'No working init\|Unable to mount root' "$verdict"
}

# Without ACPI, x86 has only the PIT to calibrate against, and on a busy host that fails. The
# guest's TSC is the host's, so state its rate. ACPI and PCI would add minutes to a cold build.
tsc_khz=$(awk '/^bogomips/ { printf "%d", $3 * 500; exit }' /proc/cpuinfo)
if [ "${ICOUNT:-0}" = 1 ]; then
	# With many CPUs, each turn of a delay loop takes QEMU long. At 8 ns an instruction there are fewer.
	qemu+=(-accel tcg -smp "${CPUS:-1},sockets=${CPUS:-1}" -icount "shift=$((${CPUS:-0} ? 3 : 0)),sleep=off")
	tsc_khz=1000000
elif kvm_works; then
	qemu+=(-accel kvm -smp "${CPUS:-2},sockets=${CPUS:-2}")
else
	# Many CPUs take turns, or they would spin on each other's locks.
	qemu+=(-accel "tcg${CPUS:+,thread=single}" -smp "${CPUS:-2},sockets=${CPUS:-2}")
	# With ERMS and FSRM, Linux copies with an instruction that QEMU emulates byte by byte.
	# A fifth level of page tables makes each miss in its TLB dearer.
	[ "$arch" != x86_64 ] || qemu+=(-cpu 'max,-erms,-fsrm,-la57')
fi
cmdline+=${CPUS:+ lpj=4000000}
[ "$arch" != x86_64 ] || cmdline+=" tsc_early_khz=${tsc_khz:-0} tsc=reliable no_timer_check"
# QEMU itself refuses every write to these.
if [ $on_host = 1 ]; then
	for folder in /usr /etc ${SERVERS:+"$shared/servers"}; do
		name=${folder##*/}
		qemu+=(-fsdev "local,id=$name,path=$folder,security_model=none,multidevs=remap,readonly=on"
			-device "virtio-9p-device,fsdev=$name,mount_tag=$name")
	done
fi
qemu+=(-m "${MEM:-$((1 + debug + 2 * on_host))G}" -initrd "$tmp/initrd" -device "virtio-serial-$bus"
	-append "$cmdline quiet loglevel=5 ${CMDLINE:-} now=$(($(date +%s) + 1))"
	-chardev "file,id=out,path=$tmp/out,append=on" -device 'virtconsole,chardev=out,nr=1'
	-chardev "file,id=files,path=$tmp/files" -device 'virtserialport,chardev=files,nr=2')

[ -n "${BUILT:-}" ] || say "Booting the $flavour $variant guest"
# QEMU 7.2 now and then runs a breakpoint that the kernel has already patched out again. The
# oops then shows some other byte than 0xcc before the one in angle brackets, so a breakpoint that
# a fault of ours had left in memory would not pass for this. A stock kernel meets it as often, as
# bench/breakpoints.sh shows.
#
# Two other faults of that QEMU have no cure here. On s390x, it may run the old code of a page that
# is used again for other code at the same address, and the program dies of SIGILL or SIGSEGV. So
# each test program that is not position-independent has an address of its own. On x86_64, it can
# lose the result of a comparison if the "set" instruction that stores it takes a page fault, as
# the first write after a fork does. Look for one if perf ends in a guest without a message.
ran_stale_breakpoint() {
	local code
	code=$(sed -n '/Oops: int3/,$ { /^Code: /{p;q} }' "$tmp/console")
	[[ $code == *' <'* && $code != *' cc <'* ]]
}

# For the same reason as above, x86 may give up on its APIC timer; init then stops before the job,
# and that is none of the BOOTS.
boots=${BOOTS:-10}
for _ in {1..20}; do
	if [ "$mode" = shell ]; then
		"${qemu[@]}" -chardev "stdio,id=tty,signal=off,logfile=$tmp/console" -serial chardev:tty
	else
		run_job "${qemu[@]}" -serial "file:$tmp/console"
	fi
	if ran_stale_breakpoint; then
		say "QEMU ran a breakpoint that was gone: starting again"
		# That takes two CPUs that run at the same time. From now on they take turns.
		qemu=("${qemu[@]/#tcg*/tcg,thread=single}")
		((--boots)) || break
	elif ! grep -aq 'APIC timer disabled' "$tmp/console"; then
		break
	fi
done

end_job "$tmp/files"
