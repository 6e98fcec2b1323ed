# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that run in the machine.
# shellcheck source=tools/perf/tests/shell/lib/waits.sh
. /opt/shell/lib/waits.sh
export DISPOSABLE_KERNEL=1
PATH+=:/opt/selftests
# /tmp does not survive a reboot, and a service may have one of its own.
export TMPDIR=/var/tmp

# as root|user COMMAND-LINE: in a login session of that user, in the current folder.
as() { runuser -l "$1" -c "cd '$PWD' || exit; export PERF_PAGER=cat; $2"; }

# The commands that PAGE prints on lines of their own.
listed() {
	sed -En 's/ +# .*//; s/^    (t?here\$ +)?((perf|sudo|kill|echo|tar) .*)/\2/p' "/opt/project/$1"
}

# printed PAGE REGEX: the one command that starts so, on a line of its own or else in the text.
printed() {
	local found
	found=$(listed "$1" | grep -E "^$2" || grep -o '`[^`]*`' "/opt/project/$1" | tr -d '`' | grep -E "^$2" | sort -u)
	equal "$(wc -l <<<"$found")" 1 >&2
	echo "$found" | tee -a "$HOME/followed"
}

# follow REGEX: runs that command of $page as $who, with $pid for its PID. Leaves "answer" and "said".
follow() {
	local command
	command=$(printed "${page:?}" "$1")
	as "${who:-root}" "${command//PID/${pid:-}}" >answer 2>said || {
		cat said
		fail "failed: $command"
	}
}

# followed_all_but [REGEX]: so that a new command in $page gets a test.
followed_all_but() {
	listed "$page" | { grep -vxFf "$HOME/followed" || true; } >left
	equal "$(grep -Ev "${1:-^$}" left || true)" ''
}

# unit PROPERTY: of the service perf-profile.
unit() { systemctl show -P "$1" perf-profile; }

# Starts Debian's service with some work in its own code, and leaves its process in $pid.
busy_redis() {
	systemctl start redis-server
	redis-cli setbit bits 16000000 1 >/dev/null
	redis-cli -r -1 -i "${1:-0.2}" bitcount bits &>/dev/null &
	at_end "kill $!; systemctl stop redis-server"
	pid=$(systemctl show -P MainPID redis-server)
}

# Mounts the disk of SLOW_DISK= on /mnt, and leaves its device in $disk.
mount_slow_disk() {
	disk=$(realpath /dev/disk/by-id/virtio-slow)
	blkid "$disk" >/dev/null || mkfs.ext4 -q -E nodiscard,lazy_journal_init=1 "$disk" 64M
	mount -o noinit_itable "$disk" /mnt
	at_end 'rm -f /mnt/* 2>/dev/null; umount -ql /mnt'
}

# A program for node that computes in FUNCTION for a little of its time.
javascript() {
	cat <<-END
		function $1() { let n = 0; for (let i = 0; i < 1e5; i++) n = (n * 31 + i) | 0; return n; }
		setInterval(() => { for (const end = Date.now() + 8; Date.now() < end;) $1(); }, 190);
	END
}

# container NAME COMMAND: under podman, with AppArmor. It has this machine's /usr, and the files in box/.
container() {
	mkdir -p box/{usr,tmp}
	cp -P /{bin,lib,lib64} box
	podman run -d --rm --name "$1" --network none -v /usr:/usr:ro --rootfs "$PWD/box:O" "${@:2}" >/dev/null
}
