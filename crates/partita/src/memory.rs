//! A refusal for work that cannot fit in memory, since a failed allocation aborts the process.

use crate::{Error, Result};

/// Fails if the system would not grant this many more bytes now.
pub fn require(bytes: usize) -> Result<()> {
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(bytes).is_ok();
    // Or the compiler would take the unused allocation away, and its failure with it.
    std::hint::black_box(probe);
    if has_room { Ok(()) } else { Err(Error::OutOfMemory(bytes)) }
}
