// SPDX-License-Identifier: GPL-2.0
/* Built with -gdwarf-4, where GCC places a bitfield within a storage unit. */
#include "probed.h"
