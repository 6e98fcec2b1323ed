#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# docs/install.md, on Debian's own kernel. The other suites start from what this one leaves.
# shellcheck source=tests/machine/lib.sh
. /opt/lib.sh

case_apt_installs_the_packages_and_leaves_the_service_off() {
	dpkg -S /usr/bin/perf >owner
	has owner '^linux-perf:'
	command=$(printed docs/install.md 'sudo apt install')
	as user "cd /opt/project && echo y | $command"
	dpkg -S /usr/bin/perf >owner
	has owner '^linux-perf-series:'
	equal "$(unit UnitFileState) $(unit ActiveState)" 'disabled inactive'
	systemd-analyze verify perf-profile.service &>complaints
	lacks complaints .

	# Until the reboot, this perf runs on Debian's kernel.
	uname -r >release
	has release cloud
	perf record -a -g -- $READ_ZEROES
	perf report --stdio >report
	has report vfs_read
}

run_cases
