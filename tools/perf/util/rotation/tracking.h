/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ROTATION_TRACKING_H
#define __PERF_ROTATION_TRACKING_H

struct evlist;

void evlist__disable_samples(struct evlist *evlist);

#endif /* __PERF_ROTATION_TRACKING_H */
