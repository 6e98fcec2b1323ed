# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites that run this machine's programs, in the guest of HOST=1.
# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/host-lib.sh"
export HOST=1 SERVERS=1

# write_java_map PID: jcmd is a JVM too, and can crash in QEMU. This way it generates less code and
# has fewer threads. A JVM says why it has crashed on its standard output.
write_java_map() {
	local said
	said=$(jcmd -J-Xint -J-XX:+UseSerialGC "$1" Compiler.perfmap) || fail "$said"
}

# on_host <SCRIPT: as in_guest, with the servers installed, and that and the checks of cases.sh at hand.
on_host() {
	need_guest x86_64
	[ "$(uname -m)" = x86_64 ] || skip "needs an x86_64 machine"
	[ "${DEBUG:-}" != 1 ] || skip "the debug kernel is too slow for real programs"
	{ echo '. /opt/shell/lib/cases.sh'; declare -f write_java_map; cat; } >.on-host
	in_guest x86_64 <.on-host
}
