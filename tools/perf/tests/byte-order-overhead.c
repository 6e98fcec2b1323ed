// SPDX-License-Identifier: GPL-2.0
/*
 * The records of the overhead feature, for the test of byte order.
 */
#include "byte-order.h"

static const struct row rows[] = {
	ROW(USER_OVERHEAD, "8 8 8 8 8 8"),
	ROW(OVERHEAD, "8 8 8 8 8 8"),
	ROW(EVENT_UPDATE, ENVELOPE(113) "2=56 8 8 8 8 8 8"),
};

CHECK_ROWS(rows)
