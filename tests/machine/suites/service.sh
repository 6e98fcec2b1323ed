#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The service perf-profile. At an emulator's speed, its budget would buy hardly any samples.
# machine: ICOUNT=1
# shellcheck source=tests/machine/lib.sh disable=SC2034
. /opt/lib.sh
page=docs/always-on.md who=user state=/var/lib/perf-profile/

files() { find $state -name 'perf.data.2*' | wc -l; }
wait_for_a_file() { timeout 200 bash -c "until [ \$(ls $state | grep -c ^perf.data.2) -gt $(files) ]; do sleep 1; done"; }
journal() { journalctl -qb -o cat "_SYSTEMD_INVOCATION_ID=$(unit InvocationID)"; }

# samples [OPTION]...
samples() { perf script -f -i $state -G -F comm,ip,sym,dso "$@" | sed 's/^ *//' >samples; }

# override LINE...: restarts the service with these in its section, and an empty folder, until the case ends.
override() {
	systemctl stop perf-profile
	find $state -mindepth 1 -delete
	mkdir -p /run/systemd/system/perf-profile.service.d
	printf '%s\n' '[Service]' "$@" >/run/systemd/system/perf-profile.service.d/test.conf
	at_end 'rm -rf /run/systemd/system/perf-profile.service.d; systemctl daemon-reload'
	at_end 'systemctl stop perf-profile; systemctl reset-failed'
	systemctl daemon-reload
	systemctl start perf-profile
}

without() { override {AmbientCapabilities,CapabilityBoundingSet}"=~$1" "${@:2}"; }

# A JIT of a user who shares nothing, one in a service with a /tmp of its own, and one in a container.
start_jits() {
	mkdir -p box/app
	javascript inSession >session.js
	javascript inService >/srv/service.js
	javascript inContainer >box/app/container.js
	node='node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null --no-turbo-inlining'
	as user "umask 077; $node session.js &>/dev/null &"
	systemd-run -q -u jit -p DynamicUser=yes $node /srv/service.js
	container jit $node /app/container.js
	at_end 'pkill -9 node'
}

case_boot1_1_starts_and_names_containers_and_jits() {
	follow 'sudo systemctl enable'
	busy_redis
	start_jits
	spinner_a bpf 1000 inKernel >/dev/null
	wait_for_a_file
	pkill -9 node
	rm -f /tmp/perf-*.map
	follow 'sudo perf report'
	has answer redisPopcount
	samples
	for name in inSession inService inContainer; do has samples "^node .*$name"; done
	has samples ' bpf_prog_[0-9a-f]+_inKernel '
	holds "$(grep -c '^node .*\[unknown\] (/tmp/perf-' samples || true) <= 0.02 * $(grep -c ^node samples)"
	has samples ' [a-z_]+ \(\[kernel'
	journal >said
	equal "$(grep -v '^\[ perf record: ' said || true)" ''
	ps -o uid= "$(unit MainPID)" >uid
	lacks uid '^ *0$'
	dmesg >log
	lacks log 'apparmor="DENIED"'
}

case_boot1_2_goes_on_after_kill_9_and_loses_nothing() {
	busy_redis
	before=$(unit MainPID) since=$(date +%T)
	sleep 10
	kill -9 "$before"
	until=$(date +%T)
	wait_for any "${state}perf.data.unfinished.*"
	holds "$(unit MainPID) != 0 && $(unit MainPID) != $before"
	samples --since "$since" --until "$until"
	has samples redisPopcount
}

case_boot2_1_goes_on_after_a_reboot_and_names_the_boot_before() {
	equal "$(unit ActiveState)" active
	booted=$(uptime -s)
	samples --until "$booted"
	has samples inContainer
	has samples ' [a-z_]+ \(\[kernel'
	# The filters of seccomp are above this, and have no names.
	lacks samples ' ffffffff[89ab][0-9a-f]{7} \[unknown\]'
	# A shutdown finishes the file, so only kill -9 has left such a one.
	equal "$(find $state -name '*unfinished*' | wc -l)" 1
}

# Linux would write the files to the disk within half a minute.
case_boot2_2_finishes_a_file_just_before_the_power_fails() {
	sync
	sysctl -q vm.dirty_writeback_centisecs=0
	cp /opt/selftests/spinner_b /dev/shm/doomed
	systemctl restart perf-profile
	sleep 2
	/dev/shm/doomed plain 2000
	wait_for_a_file
	find $state -name 'perf.data.2*' -exec sha1sum {} + >/root/finished
	sync /root/finished
	touch /run/cut-the-power
}

case_boot3_1_finished_files_have_survived_with_their_programs() {
	equal "$(unit ActiveState)" active
	sha1sum --quiet -c /root/finished
	samples --comms doomed
	has samples '^doomed .* hot_b'
}

case_boot3_2_keeps_its_folder_within_bounds() {
	busy_redis
	override ExecStart= "ExecStart=/usr/bin/perf record --continuous $state --keep 40M --switch-output=2s"
	# Each round runs a program of 4 MiB that no other has run.
	for round in {1..20}; do
		{ cat /opt/selftests/spinner_a; head -c 4M /dev/urandom; } >"round$round"
		chmod +x "round$round"
		"./round$round" plain 300
		sleep 2
		du -sk $state 2>/dev/null | cut -f1 >>sizes || true
	done
	holds "$(sort -n sizes | tail -n 1) <= 40 * 1024 && $(tail -n 1 sizes) > 20 * 1024"
	samples
	has samples '^round(1[89]|20) .* hot_a'
	lacks samples '^round1 '
}

case_boot3_3_refusal_names_the_setting() {
	without CAP_SYS_ADMIN Restart=no {AmbientCapabilities,CapabilityBoundingSet}=CAP_PERFMON
	wait_for systemctl -q is-failed perf-profile
	journal >said
	has said 'perf_event_paranoid.*CAP_SYS_ADMIN'
}

case_boot3_4_cap_perfmon_will_do_if_the_setting_is_lowered() {
	set_sysctl perf_event_paranoid 2
	busy_redis
	without CAP_SYS_ADMIN {AmbientCapabilities,CapabilityBoundingSet}=CAP_PERFMON
	sleep 10
	systemctl stop perf-profile
	samples
	has samples redisPopcount
	has samples ' [a-z_]+ \(\[kernel'
}

# saves_without CAPABILITY: leaves in "saved" what the service then keeps of a user's private program.
saves_without() {
	without "$1"
	as user 'mkdir -p -m 700 ~/private && install -m 700 /opt/selftests/spinner_a ~/private/secret
		sleep 3; unshare -Urm sh -c "mount -t tmpfs none /mnt; cp ~/private/secret /mnt; /mnt/secret plain 1000"' >/dev/null
	systemctl stop perf-profile
	find "${state}programs" -type f >saved
}

case_boot3_5_needs_each_of_its_other_capabilities() {
	saves_without CAP_CHOWN
	has saved /mnt/secret
	has saved 'kallsyms$'
	for capability in CAP_SYS_PTRACE CAP_DAC_READ_SEARCH; do
		saves_without $capability
		lacks saved /mnt/secret
	done
	saves_without CAP_SYSLOG
	lacks saved 'kallsyms$'
}

case_boot3_6_comes_back_after_a_full_disk() {
	systemctl stop perf-profile
	mount -t tmpfs -o size=40M none /var/lib/private/perf-profile
	at_end 'umount -l /var/lib/private/perf-profile'
	override
	cat /dev/zero >$state/.filler 2>/dev/null || true
	systemctl restart perf-profile
	sleep 40
	holds "$(unit NRestarts) > 5"
	rm $state/.filler
	sleep 6
	spinner_a plain 2000
	systemctl stop perf-profile
	samples
	has samples ' hot_a'
}

run_cases
