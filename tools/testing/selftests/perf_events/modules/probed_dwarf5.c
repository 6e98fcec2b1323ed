// SPDX-License-Identifier: GPL-2.0
/* Built with -gdwarf-5, where GCC places a bitfield by its first bit alone. */
#include "probed.h"
