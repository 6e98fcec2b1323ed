// SPDX-License-Identifier: GPL-2.0
#define BUSY_NAME busy_a
#include "busy.h"

/* Makes the size in /proc/modules reach far beyond this module's text. */
static char ballast[256 * 1024] __used;
