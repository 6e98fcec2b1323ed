# SPDX-License-Identifier: GPL-2.0
userprogs-always-y += perf-stack

userccflags += -I usr/include
