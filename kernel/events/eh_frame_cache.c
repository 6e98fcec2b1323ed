// SPDX-License-Identifier: GPL-2.0
/*
 * Adding a rule to the cache.
 */
#include <linux/minmax.h>

#include "eh_frame_cache.h"

static bool abridge_place(struct eh_frame_place place, s16 *offset)
{
	*offset = place.offset;
	return place.how == EH_FRAME_SAME ||
	       (place.how == EH_FRAME_AT_CFA && *offset && *offset == place.offset);
}

static u64 abridge(const struct eh_frame_abi *abi, const struct eh_frame_rule *rule)
{
	s32 frame = rule->cfa.offset / EH_FRAME_UNIT;
	union eh_frame_brief brief;

	if (rule->missing || rule->signal || rule->ends_function || rule->cfa.indirect ||
	    (rule->cfa.reg != abi->sp && rule->cfa.reg != abi->kept[0]) ||
	    rule->cfa.offset % EH_FRAME_UNIT || frame <= 0 || frame > S16_MAX ||
	    rule->return_address.offset >= 0 ||
	    !abridge_place(rule->return_address, &brief.return_address) ||
	    !abridge_place(rule->kept[0], &brief.kept[0]) ||
	    !abridge_place(rule->kept[1], &brief.kept[1]))
		return 0;

	brief.frame = rule->cfa.reg == abi->sp ? frame : -frame;
	return brief.word;
}

/* For the mapping that @walk has come to. */
void eh_frame_cache_add(struct eh_frame_walk *walk, u64 offset, const struct eh_frame_row *row)
{
	u64 block = round_down(offset, EH_FRAME_BLOCK), key = walk->code->id + block;
	u8 first = max(row->start, block) - block;
	u8 length = min_t(u64, row->end - block, EH_FRAME_BLOCK) - first;
	struct eh_frame_slot *slot = eh_frame_slot(walk->cache, key);
	struct eh_frame_slot *other = eh_frame_slot(walk->cache, ~key + (offset - block));
	u32 sequence = READ_ONCE(slot->sequence), others = READ_ONCE(other->sequence);

	/* A block's widest rule keeps its slot. Else take the quieter one, so that fights end. */
	if (data_race(slot->key == key ? slot->length >= length : others < sequence)) {
		slot = other;
		sequence = others;
	}

	if (sequence & 1 || !try_cmpxchg(&slot->sequence, &sequence, sequence + 1))
		return;

	slot->key = key;
	slot->first = first;
	slot->length = length;
	slot->brief.word = abridge(walk->abi, &row->rule);
	slot->rule = row->rule;
	/* Pairs with the acquire in eh_frame_slot_has(). */
	smp_store_release(&slot->sequence, sequence + 2);
}
