# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A job in QEMU, which writes the job's output to $tmp/out and the console to $tmp/console.
# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# run_job QEMU...: through a file, as QEMU drops console output when a pipe is full.
run_job() {
	: >"$tmp/out"
	timeout --foreground "${TIMEOUT:-0}" "$@" </dev/null &
	tail -c +1 -f -s 0.1 --pid=$! "$tmp/out"
	wait $! || echo "QEMU failed, or took longer than TIMEOUT=${TIMEOUT:-0} seconds" >>"$tmp/console"
}

# end_job TAR: brings that back to DIR, and fails if the job has failed or the kernel has complained.
end_job() {
	local status complaints trouble='WARNING: |BUG: |Oops|Kernel panic|UBSAN: |rcu.* stall|INFO: task|unreferenced object'
	status=$(sed -n 's/.*guest-exit: \([0-9]*\).*/\1/p' "$tmp/console")
	if [ -n "$status" ] && [ -n "${DIR:-}" ]; then
		mkdir "$tmp/back"
		tar -xf "$1" -C "$tmp/back" --no-same-owner --warning=none
		rsync -rlptuc --omit-dir-times "$tmp/back/" "$(realpath "$DIR")"
	fi
	# What happens at a prompt is the user's own affair.
	[[ ${mode:-} != shell || -z $status ]] || return 0
	complaints=$(grep -aEc "$trouble|QEMU failed" "$tmp/console" || true)
	if [ -z "$status" ] || [ "$complaints" != 0 ]; then
		tail -n 100 "$tmp/console" >&2
		die "the guest's kernel complained, or the guest did not finish"
	fi
	[ "$status" = 0 ] || die "the script failed with status $status"
}
