// SPDX-License-Identifier: GPL-2.0
/*
 * The records of the replay feature, for the test of byte order.
 */
#include "byte-order.h"

static const struct row rows[] = {
	ROW(MAP_ID, "8 1=20 b23"),
};

CHECK_ROWS(rows)
