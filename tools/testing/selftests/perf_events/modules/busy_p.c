// SPDX-License-Identifier: GPL-2.0
#define BUSY_NAME busy_p
#include "busy.h"
