# SPDX-License-Identifier: GPL-2.0
# Every command of the project. The work is done in scripts/, packaging/ and tests/.

define HELP
make demo                 build, boot and profile a real workload
make run SCRIPT=job.sh    run a script in a guest [DIR=folder ICOUNT=1 MEM=6G STOCK=1]
make shell                the same, with a prompt
make run HOST=1 ...       either, among this machine's programs and with the perf of make install
make test                 run the tests in the guests [TESTS='name ...' ALL=1]
make bench                measure against stock perf and the targets [BENCH='name ...']
make fuzz                 libFuzzer on the reading of perf.data and .eh_frame [FUZZ_SECONDS=600]
make stress               random ioctls against a storm, on the debug kernel [CALLS=1000000 SEED=1]
make histories            random deploys during a recording [HISTORIES=200 SEED=1]
make picture              docs/flame-graph.png, after trying the page's clicks in Chromium
make test-machine         the packages on a Debian system with systemd, a disk and 64 CPUs [TESTS='name ...']
make test-base            the base's own tests, stock against patched
make lint                 checkpatch, sparse, W=1, kernel-doc, Sphinx and shellcheck
make check-series         build each patch and topic, and other configurations [CHECKS='name ...' FROM=NNNN]
make install              perf, its man pages and completion [PREFIX=/usr/local DESTDIR=dir]
make deb CONFIG=file      build/deb/: packages of perf, and of a kernel with the series' options on
make dist                 build/perf-series-<version>.tar.gz: the patches, for git am
make perf                 build/perf and build/perf-stock, for this machine
make kernel               build/<ARCH>/vmlinux
make menuconfig           choose the series' options for the guest kernels
make series               patches for git am: all in build/series/, and by topic in build/topics/
make apply LINUX=dir      patch your own 6.12.y or 7.3.y tree, all or nothing
make tree                 assemble build/linux, to edit [PATCH=NNNN stops at that patch]
make refresh PATCH=NNNN   carry the edits in build/linux back [FILES='path ...' BACKPORT=1]
make clean                delete build/, but not the cache

BASE=6.12|7.3             the release of Linux; 6.12 by default, or that of LINUX=
ARCH=x86_64|s390|arm64    the guest; x86_64 by default, and s390 too for make test
DEBUG=1                   a kernel with KASAN, UBSAN, lockdep and kmemleak; x86_64 by default
LINUX=tree|tarball        the base, instead of Debian's linux-source package
O=dir                     the cache, instead of ~/.cache/perf-series
endef

# Paths are text: hand them to the scripts without expanding a $ in them.
$(foreach name,SCRIPT DIR LINUX CONFIG PREFIX DESTDIR,$(eval override $(name) := $$(value $(name))))
export SCRIPT DIR LINUX CONFIG PREFIX DESTDIR HELP
MAKEFLAGS += --no-print-directory
.SILENT:
.NOTPARALLEL:
.PHONY: check-series install deb dist
.PHONY: help demo run shell test bench fuzz lint perf kernel menuconfig series apply tree refresh clean
.PHONY: stress histories test-base test-machine picture

help:
	echo "$$HELP"
demo:
	scripts/guest.sh demo
run shell:
	scripts/guest.sh $@
test:
	tests/run.sh
bench:
	bench/run.sh
fuzz:
	tests/fuzz/run.sh
stress:
	ARCH=x86_64 DEBUG=1 TESTS=stress TIMEOUT=3600 CMDLINE="PERF_STRESS_SECONDS=3000 \
		PERF_STRESS_CALLS=$${CALLS:-1000000} PERF_STRESS_SEED=$${SEED:-1}" tests/run.sh
	grep -A1 ' calls in ' build/test-logs/x86_64-stress.log
histories:
	ARCH=$${ARCH:-x86_64} TESTS=names_histories TIMEOUT=0 CMDLINE="PERF_HISTORY_SEED=$${SEED:-1} \
		PERF_HISTORIES=$$((($${HISTORIES:-200} + 4) / 5))" tests/run.sh
picture:
	tests/picture/run.sh
test-machine:
	tests/machine/run.sh
test-base:
	tests/base-tests.sh
lint:
	scripts/lint.sh
check-series:
	tests/check-series.sh
install:
	packaging/install.sh install
deb:
	packaging/kernel-deb.sh build/deb
	packaging/perf-deb.sh build/deb
dist:
	packaging/dist.sh
perf:
	scripts/build.sh perf perf-stock
kernel menuconfig:
	scripts/build.sh $@
series apply:
	scripts/export.sh $@
tree:
	scripts/tree.sh assemble
refresh:
	scripts/tree.sh refresh
clean:
	rm -rf build
