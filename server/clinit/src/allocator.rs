//! The program's allocator. When memory runs out it says so and exits as a failed check does, where Rust would abort.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::Once;

use mimalloc::MiMalloc;

pub struct Allocator;

// SAFETY: each method passes its arguments on to `MiMalloc`, and returns what that gives or not at all.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        or_exit(unsafe { MiMalloc.realloc(block, layout, new_size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() { exit_out_of_memory() } else { block }
}

/// Nothing here may allocate.
#[cold]
fn exit_out_of_memory() -> ! {
    static SAID: Once = Once::new();
    const MESSAGE: &[u8] = b"error: out of memory; raise the limit on memory, or check one module with --module\n";
    SAID.call_once(|| _ = std::io::stderr().write_all(MESSAGE));
    std::process::exit(clinit::cli::COULD_NOT_RUN.into())
}
