#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# build.sh PROGRAM COMPILER...: builds that compiler's command line with the kernel's rule finder.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
top=$here/../..
empty=$(mktemp -d)
trap 'rm -rf "$empty"' EXIT

mkdir "$empty/linux"
touch "$empty"/linux/{bitops,bits,compiler,elf,minmax,types,unaligned}.h
"${@:2}" -o "$1" -fwrapv -I"$empty" -I"$top/kernel/events" -idirafter "$top/include" -include "$here/kernel.h" \
	"$here/file.c" "$top"/kernel/events/eh_frame_{elf,read,rule}.c
