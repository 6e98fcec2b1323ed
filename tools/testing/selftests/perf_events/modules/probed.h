/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function for perf probe to look into. Writing to the module's parameter
 * "call" calls it with known arguments.
 */
#include <linux/module.h>

struct probed_bits {
	u64 before;
	unsigned int low:3, middle:9, high:12;
	u8 flag:1;
	u64 wide:40;
	struct {
		u16 pad:5, nested:7;
	};
	union {
		u32 in_union:6;
		u32 whole;
	};
};

/* Some of these lie across the integers of their type. */
struct probed_packed {
	u8 pad:7;
	u8 across_bytes:4;
	u32 across_words:30;
	u64 too_wide:64;
} __packed;

/* With enough arguments that the last is on the stack, on any architecture. */
static noinline __noclone __used void probed(struct probed_bits *bits, struct probed_packed *packed,
					     s8 byte, s16 half, int word, s64 quad,
					     u8 ubyte, u16 uhalf, s16 last)
{
	asm volatile("" : : "r"(bits), "r"(packed), "r"(byte), "r"(half), "r"(word), "r"(quad),
		     "r"(ubyte), "r"(uhalf), "r"(last) : "memory");
}

static int call_probed(const char *value, const struct kernel_param *param)
{
	static struct probed_bits bits = {
		.before = ~0ULL, .low = 5, .middle = 100, .high = 3000, .flag = 1,
		.wide = 987654321012, .pad = 31, .nested = 77, .in_union = 42,
	};
	static struct probed_packed packed = {
		.pad = 127, .across_bytes = 9, .across_words = 123456789, .too_wide = ~0ULL,
	};

	probed(&bits, &packed, -3, -12, -70000, -5000000000, 200, 65000, -300);
	return 0;
}
module_param_call(call, call_probed, NULL, NULL, 0200);

MODULE_DESCRIPTION("Known arguments for perf probe to fetch");
MODULE_LICENSE("GPL");
