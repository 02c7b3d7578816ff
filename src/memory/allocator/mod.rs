//! The global allocator, allocation size classes and prefetching.

#[cfg(target_os = "linux")]
mod huge_pages;

/// The binaries install this. The library does not, so that a sanitizer sees every allocation.
#[cfg(target_os = "linux")]
pub use huge_pages::HugePageAllocator as Allocator;
#[cfg(not(target_os = "linux"))]
pub use std::alloc::System as Allocator;

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// An allocation of at least this size is a separate memory mapping.
const MMAP_THRESHOLD: usize = 512 << 10;

/// Returns the capacity to which a buffer should grow to hold `bytes`. There are few small size
/// classes, because malloc may never return freed small blocks to the system.
pub(crate) fn round_up_capacity(bytes: usize) -> usize {
    let size_class = [4 << 10, 32 << 10, MMAP_THRESHOLD].into_iter().find(|&size| size >= bytes);
    size_class.unwrap_or(bytes.next_multiple_of(HUGE_PAGE_BYTES))
}

/// Prefetches `items[index]` into the CPU cache. `index` may be out of bounds.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index).cast::<i8>();
    // SAFETY: a prefetch is a hint that cannot fault, whatever the address.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => std::arch::x86_64::_mm_prefetch(_address, std::arch::x86_64::_MM_HINT_T0),
            target_arch = "aarch64" => std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags)),
            _ => (),
        }
    }
}
