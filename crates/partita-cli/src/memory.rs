//! The large buffers of a run: the file, and the numbers in it.

use anyhow::Result;
use partita::memory::require;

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
