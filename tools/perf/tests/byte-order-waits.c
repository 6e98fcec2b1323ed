// SPDX-License-Identifier: GPL-2.0
/*
 * The records of the waits feature, for the test of byte order.
 */
#include "byte-order.h"

static const struct row rows[] = {
	ROW(WAITS, "4 4=2 4 4 s8"),
};

CHECK_ROWS(rows)
