/* SPDX-License-Identifier: GPL-2.0 */
/* What the rule finder takes from the kernel's headers, for building it in user space. */
#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define U32_MAX			UINT32_MAX
#define U64_MAX			UINT64_MAX
#define BIT(n)			(1UL << (n))
#define __packed		__attribute__((packed))
#define unlikely(x)		(x)
#define OPTIMIZER_HIDE_VAR(x)
#define sizeof_field(type, m)	sizeof(((type *)0)->m)
#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ > b_ ? a_ : b_; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define sign_extend64(x, bit)	((s64)((x) << (63 - (bit))) >> (63 - (bit)))

/* The kernel reads only its own byte order. Here that is the file's, whatever this machine's is. */
extern bool file_is_big_endian;

static inline u64 load_as_the_file_has_it(const u8 *bytes, size_t size)
{
	u64 value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[file_is_big_endian ? i : size - 1 - i];
	return value;
}

#define get_unaligned(p)	load_as_the_file_has_it((const u8 *)(p), sizeof(*(p)))
