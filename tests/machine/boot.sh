#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# boot.sh [QEMU-OPTION]...: boots the Debian system on DISK once, and runs SCRIPT there as root.
# DIR, MEM, ICOUNT=1 and TIMEOUT are as for guest.sh. The folder KIT is in /opt. CPUS are spread
# over two NUMA nodes. SLOW_DISK=N adds an empty disk that takes N requests a second.
# shellcheck source=scripts/job.sh
. "$(dirname "$0")/../../scripts/job.sh"
memory=${MEM:-4G}

mkdir -p "$tmp"/job/{work,opt}
[ -z "${KIT:-}" ] || cp -a "$KIT/." "$tmp/job/opt"
install "$top/tests/machine/init" "$tmp/job/init"
cp "$SCRIPT" "$tmp/job/script"
[ -z "${DIR:-}" ] || cp -a "$DIR/." "$tmp/job/work"
tar -cf "$tmp/job.tar" -C "$tmp/job" --owner=0 --group=0 .
truncate -s 4G "$tmp/job.tar"

# disk SERIAL OPTIONS: /dev/disk/by-id/virtio-SERIAL
disk() { qemu+=(-drive "if=none,id=$1,cache=unsafe,$2" -device "virtio-blk-pci,drive=$1,serial=$1"); }

# guest.sh says why these features are off, and why the CPUs take turns. Without SVM, no KVM is loaded.
qemu=(qemu-system-x86_64 -nodefaults -display none -no-reboot -M q35 -cpu 'max,-erms,-fsrm,-la57,-svm'
	-m "$memory" -serial "file:$tmp/console" -device virtio-serial-pci
	-chardev "file,id=out,path=$tmp/out,append=on" -device 'virtconsole,chardev=out')
disk system "file=$DISK,format=qcow2"
disk job "file=$tmp/job.tar,format=raw"
if [ -n "${SLOW_DISK:-}" ]; then
	truncate -s 1G "$tmp/slow"
	disk slow "file=$tmp/slow,format=raw,throttling.iops-total=$SLOW_DISK"
fi
if [ "${ICOUNT:-0}" = 1 ]; then
	# With sleep=off, time would race ahead while the machine waits for its disk.
	qemu+=(-accel tcg -icount 'shift=0,sleep=on')
elif [ -n "${CPUS:-}" ]; then
	qemu+=(-accel 'tcg,thread=single' -smp "$CPUS,sockets=2")
	for node in 0 1; do
		qemu+=(-object "memory-backend-ram,id=node$node,size=$(($(numfmt --from=iec "$memory") / 2))"
			-numa "node,nodeid=$node,memdev=node$node" -numa "cpu,node-id=$node,socket-id=$node")
	done
else
	qemu+=(-accel 'tcg,thread=single' -smp 2)
fi

run_job "${qemu[@]}" "$@"
end_job "$tmp/job.tar"
