// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the pages that NUMA balancing has made inaccessible, to learn who touches them next.
 *
 * A thread may not touch its outer frames for as long as it lives, and a walk cannot take the
 * fault in its place. So it reads such a page through the kernel's own mapping.
 */
#include <linux/cleanup.h>
#include <linux/irqflags.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/pgtable.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "eh_frame.h"

/* Returns 0 unless the page is in memory and inaccessible. */
static unsigned long hidden_pfn(struct mm_struct *mm, unsigned long addr)
{
	pgd_t *pgdp = pgd_offset(mm, addr), pgd = pgdp_get(pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;
	pte_t pte;

	/* These keep the tables from being freed. With 64 bits, none of them has to be mapped. */
	lockdep_assert_in_rcu_read_lock();
	lockdep_assert_irqs_disabled();

	if (pgd_none(pgd) || pgd_leaf(pgd))
		return 0;

	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = p4dp_get(p4dp);
	if (!p4d_present(p4d) || p4d_leaf(p4d))
		return 0;

	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = pudp_get(pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return 0;

	pmd = pmdp_get_lockless(pmd_offset_lockless(pudp, pud, addr));
	if (!pmd_present(pmd))
		return 0;
	if (pmd_leaf(pmd))
		return pmd_protnone(pmd) ? pmd_pfn(pmd) + pte_index(addr) : 0;

	/* On arm64, ptep_get_lockless() waits for a writer, whom this walk may have interrupted. */
	pte = ptep_get(pte_offset_kernel(&pmd, addr));
	return pte_present(pte) && pte_protnone(pte) ? pte_pfn(pte) : 0;
}

/* mprotect() and userfaultfd leave the same entries. Only the mapping tells them apart. */
static bool may_read(struct mm_struct *mm, unsigned long addr)
{
	struct vm_area_struct *vma = vma_lookup(mm, addr);

	lockdep_assert_in_rcu_read_lock();

	/* The struct may come to describe another mapping meanwhile, so it is looked up again. */
	if (!vma || data_race((vma->vm_flags & (VM_READ | VM_IO | VM_PFNMAP)) != VM_READ ||
			      userfaultfd_armed(vma) ||
			      !arch_vma_access_permitted(vma, false, false, false)))
		return false;

	/* It has been read before that second look. */
	smp_rmb();
	return vma_lookup(mm, addr) == vma;
}

static bool copy_hidden(struct mm_struct *mm, unsigned long addr, void *to, size_t size)
{
	struct folio *folio;
	bool copied = false;
	unsigned long pfn;

	guard(rcu)();
	guard(irqsave)();

	pfn = hidden_pfn(mm, addr);
	if (!pfn || !pfn_valid(pfn) || !may_read(mm, addr) || !eh_frame_claim_orphanage())
		return false;

	folio = pfn_folio(pfn);
	if (folio_try_get(folio)) {
		/* Until now, it could have been split or freed. Secret memory faults. */
		copied = pfn_folio(pfn) == folio && hidden_pfn(mm, addr) == pfn &&
			 !copy_from_kernel_nofault(to, __va(PFN_PHYS(pfn) + offset_in_page(addr)),
						   size);
		eh_frame_put_or_leave(folio);
	}

	eh_frame_release_orphanage();
	return copied;
}

/* For current, after a plain read has failed. */
bool eh_frame_read_hidden(struct eh_frame_walk *walk, unsigned long addr, void *to, size_t size)
{
	if (!IS_ENABLED(CONFIG_NUMA_BALANCING))
		return false;

	addr = untagged_addr(addr);
	while (size) {
		size_t part = min(size, PAGE_SIZE - offset_in_page(addr));

		/* The frames further out are mostly hidden too, and each fault would be dear. */
		if (copy_hidden(walk->mm, addr, to, part))
			walk->read = eh_frame_read_hidden;
		else if (copy_from_user_nofault(to, (const void __user *)addr, part))
			return false;

		addr += part;
		to += part;
		size -= part;
	}

	return true;
}
