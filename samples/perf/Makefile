# SPDX-License-Identifier: GPL-2.0
userprogs-always-y += perf-replay

userccflags += -I usr/include
