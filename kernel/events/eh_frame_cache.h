/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules that walks have needed, by file and offset.
 *
 * As no key names a process or an address, a rule serves every process that maps its file,
 * and neither an exec nor a change of mappings can outdate it. All CPUs share the cache. Nobody
 * waits for a slot: a reader that meets a writer has missed, and a second writer gives up.
 *
 * A rule has two slots to choose from. One is for its block of the file, where it serves
 * all of the addresses that share it. The other is for the very offset, since a block
 * with a prologue has many rules.
 */
#ifndef _KERNEL_EVENTS_EH_FRAME_CACHE_H
#define _KERNEL_EVENTS_EH_FRAME_CACHE_H

#include <linux/atomic.h>
#include <linux/hash.h>

#include "eh_frame.h"

#define EH_FRAME_CACHE_BITS	14
#define EH_FRAME_BLOCK		64

/*
 * Nearly every caller's rule fits in a word. The CFA is @frame above the stack pointer, or
 * as far above the frame pointer as @frame is negative. The rest is relative to the CFA, and
 * 0 for a register that is unchanged. The word is 0 for any other rule.
 */
union eh_frame_brief {
	struct {
		s16 frame, return_address, kept[EH_FRAME_KEPT];
	};
	u64 word;
};

/* @frame is in these. */
#define EH_FRAME_UNIT		8

struct eh_frame_slot {
	/* Odd while the slot is being written. */
	u32 sequence;
	/* The part of the block for which the rule holds. */
	u8 first, length;
	u64 key;
	union eh_frame_brief brief;
	struct eh_frame_rule rule;
} __aligned(64);

struct eh_frame_cache {
	struct eh_frame_slot slots[1 << EH_FRAME_CACHE_BITS];
};

static __always_inline struct eh_frame_slot *eh_frame_slot(struct eh_frame_cache *cache, u64 key)
{
	return &cache->slots[hash_64(key, EH_FRAME_CACHE_BITS)];
}

static __always_inline bool eh_frame_slot_has(const struct eh_frame_slot *slot, u64 key, u8 at,
					      u32 *sequence)
{
	/* Pairs with the release in eh_frame_cache_add(). */
	*sequence = smp_load_acquire(&slot->sequence) & ~1;
	/* The sequence shows up a race. */
	return data_race(slot->key == key && (u8)(at - slot->first) < slot->length);
}

/* What is read from the slot holds only if eh_frame_slot_held() says so afterwards. */
static __always_inline const struct eh_frame_slot *
eh_frame_cache_find(struct eh_frame_cache *cache, u64 id, u64 offset, u32 *sequence)
{
	u64 key = id + round_down(offset, EH_FRAME_BLOCK);
	const struct eh_frame_slot *slot = eh_frame_slot(cache, key);
	u8 at = offset % EH_FRAME_BLOCK;

	if (likely(eh_frame_slot_has(slot, key, at, sequence)))
		return slot;

	slot = eh_frame_slot(cache, ~key + at);
	return eh_frame_slot_has(slot, key, at, sequence) ? slot : NULL;
}

static __always_inline bool eh_frame_slot_held(const struct eh_frame_slot *slot, u32 sequence)
{
	/* Pairs with the exchange in eh_frame_cache_add(). */
	smp_rmb();
	return READ_ONCE(slot->sequence) == sequence;
}

void eh_frame_cache_add(struct eh_frame_walk *walk, u64 offset, const struct eh_frame_row *row);

#endif /* _KERNEL_EVENTS_EH_FRAME_CACHE_H */
