/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM narrow

#if !defined(_NARROW_H) || defined(TRACE_HEADER_MULTI_READ)
#define _NARROW_H

#include <linux/tracepoint.h>

/* The format has each thing that can put conversions and arguments out of step. */
TRACE_EVENT(narrow_fields,
	    TP_PROTO(int value),
	    TP_ARGS(value),
	    TP_STRUCT__entry(__field(u16, plain)
			     __field(s16, half)
			     __field(s8, byte)
			     __array(s8, bytes, 2)
			     __array(s16, halves, 2)),
	    TP_fast_assign(__entry->plain = value;
			   __entry->half = value;
			   __entry->byte = value;
			   __entry->bytes[0] = -value;
			   __entry->bytes[1] = value;
			   __entry->halves[0] = -value;
			   __entry->halves[1] = value;),
	    TP_printk("100%%d %s plain=%d [%*d] half=%d byte=%i bytes=%d,%d halves=%d,%d",
		      __print_symbolic(__entry->plain, { 1, "one" }, { 65524, "a,(b" }),
		      __entry->plain, 6, __entry->half, __entry->half, __entry->byte,
		      __entry->bytes[0], __entry->bytes[1], __entry->halves[0], __entry->halves[1])
);

#endif /* _NARROW_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#include <trace/define_trace.h>
