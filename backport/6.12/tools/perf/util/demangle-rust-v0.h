/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DEMANGLE_RUST_V0_H
#define __PERF_DEMANGLE_RUST_V0_H

char *rust_v0_demangle_sym(const char *symbol);

#endif /* __PERF_DEMANGLE_RUST_V0_H */
