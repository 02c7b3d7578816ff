//! An allocator that maps large blocks directly, on transparent huge pages.
//!
//! A large `Vec` then grows without a copy and leaves the resident set when it is freed, which the
//! memory accounting relies on. Random probes also have far fewer TLB misses.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use super::{HUGE_PAGE_BYTES, MMAP_THRESHOLD};
use crate::runtime::cleanup::{OUT_OF_MEMORY, abort, take_panic_context};

pub struct HugePageAllocator;

/// Returns the length of the mapping for a block, or `None` if the system allocator handles it.
fn get_mapping_len(size: usize, align: usize) -> Option<usize> {
    let granularity = if size >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { 64 << 10 };
    (size >= MMAP_THRESHOLD && align <= 4096).then(|| size.next_multiple_of(granularity))
}

fn create_mapping(len: usize) -> *mut u8 {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: a new anonymous mapping aliases nothing.
    advise_huge_pages(unsafe { libc::mmap(ptr::null_mut(), len, protection, flags, -1, 0) }, len)
}

fn advise_huge_pages(mapping: *mut libc::c_void, len: usize) -> *mut u8 {
    let block = check_allocation(mapping.cast());
    if len >= HUGE_PAGE_BYTES {
        // SAFETY: `MADV_HUGEPAGE` does not change the contents of the mapping.
        unsafe { libc::madvise(mapping, len, libc::MADV_HUGEPAGE) };
    }
    block
}

/// If the allocation failed, exits with status 1 and a message instead of SIGABRT.
fn check_allocation(block: *mut u8) -> *mut u8 {
    if block.is_null() || block.cast() == libc::MAP_FAILED {
        match take_panic_context() {
            Some(context) => abort(format_args!("wordcount: {context}; or {OUT_OF_MEMORY}")),
            None => abort(format_args!("wordcount: {OUT_OF_MEMORY}")),
        }
    }
    block
}

// SAFETY: whether a block is a mapping depends only on its layout, so it is resized and freed by
// the mechanism that allocated it. Mappings are zeroed, page-aligned and at least `size` long.
unsafe impl GlobalAlloc for HugePageAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match get_mapping_len(layout.size(), layout.align()) {
            Some(len) => create_mapping(len),
            // SAFETY: `System` has the same contract as this method.
            None => check_allocation(unsafe { System.alloc(layout) }),
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match get_mapping_len(layout.size(), layout.align()) {
            Some(len) => create_mapping(len),
            // SAFETY: `System` has the same contract as this method.
            None => check_allocation(unsafe { System.alloc_zeroed(layout) }),
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller transfers ownership of `block`, which was allocated with `layout`.
        unsafe {
            match get_mapping_len(layout.size(), layout.align()) {
                Some(len) => _ = libc::munmap(block.cast(), len),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let align = layout.align();
        // SAFETY: the caller transfers ownership of `block`, which was allocated with `layout`,
        // and guarantees that `new_size` is valid at that alignment.
        unsafe {
            match (get_mapping_len(layout.size(), align), get_mapping_len(new_size, align)) {
                (None, None) => check_allocation(System.realloc(block, layout, new_size)),
                // mremap keeps small pages small, so a block is copied when it reaches a huge page.
                (Some(old_len), Some(new_len))
                    if old_len >= HUGE_PAGE_BYTES || new_len < HUGE_PAGE_BYTES =>
                {
                    let mapping =
                        libc::mremap(block.cast(), old_len, new_len, libc::MREMAP_MAYMOVE);
                    advise_huge_pages(mapping, new_len)
                }
                _ => {
                    let new_block = self.alloc(Layout::from_size_align_unchecked(new_size, align));
                    ptr::copy_nonoverlapping(block, new_block, layout.size().min(new_size));
                    self.dealloc(block, layout);
                    new_block
                }
            }
        }
    }
}
