// SPDX-License-Identifier: GPL-2.0
/*
 * The records of the inject feature, for the test of byte order.
 */
#include <linux/perf_inject.h>

#include "byte-order.h"

static const struct row rows[] = {
	ROW(INJECT, "4 4=0 8" ID),
	ROW(EVENT_UPDATE, ENVELOPE(48) "2=24 4 4=0 8"),
	ROW(EVENT_UPDATE, ENVELOPE(200) "2=16 b8"),
};

CHECK_ROWS(rows)
