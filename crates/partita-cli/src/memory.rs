//! The large buffers of a run: the file, and the numbers in it.

use anyhow::{Result, ensure};

use crate::words::count;

/// Fails with a message where allocating this much would abort the process.
pub fn require(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(bytes).is_ok();
    // Or the compiler would take the unused allocation away, and its failure with it.
    std::hint::black_box(probe);
    ensure!(has_room, "there is not enough memory for another {} MiB", count(bytes >> 20));
    Ok(())
}

/// A vector of zeros, or an error if there is no room for it.
pub fn zeroed<T: Copy + Default>(length: usize) -> Result<Vec<T>> {
    let bytes = length.saturating_mul(size_of::<T>());
    require(bytes)?;
    let buffer = vec![T::default(); length];
    // Filling a buffer one small page at a time takes as long as parsing it.
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = buffer.as_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        if let Some(rest) = bytes.checked_sub(skipped).filter(|&rest| rest >= HUGE_PAGE) {
            // SAFETY: the range lies within the buffer, and the advice changes no content.
            unsafe { libc::madvise(start.add(skipped) as *mut _, rest, libc::MADV_HUGEPAGE) };
        }
    }
    Ok(buffer)
}
