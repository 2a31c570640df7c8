//! The bytes of a file or of standard input, unpacked and within the limits.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use crate::limits::{self, Unpacked};

const STEP_BYTES: u64 = 4 << 20;
const NO_MEMORY: &str = "there is not enough memory to hold it";

/// What a file is, by its first bytes. Its name is not trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signature {
    Gzip,
    ZippedWorkbook,
    OldWorkbook,
    Parquet,
    Npy,
    /// A model, which is one long line.
    Json,
    Text,
}

impl Signature {
    pub fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] => Self::ZippedWorkbook,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::OldWorkbook,
            // A header may start with the same letters, but no control character follows them.
            [b'P', b'A', b'R', b'1', 0..=8 | 0x0e..=0x1f | b'&', ..] => Self::Parquet,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [b'{', b'"', ..] => Self::Json,
            _ => Self::Text,
        }
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = if is_standard_stream(path) {
        ensure!(!io::stdin().is_terminal(), "nothing is piped in");
        read_stream(io::stdin().lock(), limits::check_file_size)?
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        limits::check_file_size(size)?;
        match read_in_parallel(&file, size as usize)? {
            Some(bytes) => bytes,
            None => read_stream(file, limits::check_file_size)?,
        }
    };
    if Signature::of(&bytes) != Signature::Gzip {
        return Ok(bytes);
    }
    let limit = Unpacked::text(bytes.len());
    read_stream(MultiGzDecoder::new(bytes.as_slice()), |size| limit.check(size)).map_err(|error| {
        match error.is::<io::Error>() {
            true => error.context("the gzip file is damaged or cut short"),
            false => error,
        }
    })
}

/// Reads a large file on every thread, unless its first line is so long that it may pass the limit.
#[cfg(unix)]
fn read_in_parallel(file: &File, size: usize) -> Result<Option<Vec<u8>>> {
    use rayon::prelude::*;
    use std::os::unix::fs::FileExt;

    if size < STEP_BYTES as usize {
        return Ok(None);
    }
    let mut start = vec![0; 1 << 20];
    file.read_exact_at(&mut start, 0)?;
    if Signature::of(&start) == Signature::Text && memchr::memchr2(b'\n', b'\r', &start).is_none() {
        return Ok(None);
    }
    let mut bytes = crate::memory::zeroed(size)?;
    let steps = bytes.par_chunks_mut(STEP_BYTES as usize).enumerate();
    steps.try_for_each(|(step, bytes)| file.read_exact_at(bytes, step as u64 * STEP_BYTES))?;
    Ok(Some(bytes))
}

#[cfg(not(unix))]
fn read_in_parallel(_: &File, _: usize) -> Result<Option<Vec<u8>>> {
    Ok(None)
}

/// Reads in steps, so that an endless stream or line is refused before it fills the memory.
fn read_stream(mut reader: impl Read, check: impl Fn(u64) -> Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let (mut line_start, mut lines) = (0, 0);
    loop {
        let before = bytes.len();
        bytes.try_reserve(STEP_BYTES as usize).ok().context(NO_MEMORY)?;
        if reader.by_ref().take(STEP_BYTES).read_to_end(&mut bytes)? == 0 {
            return Ok(bytes);
        }
        check(bytes.len() as u64)?;
        if Signature::of(&bytes) != Signature::Text {
            line_start = bytes.len();
        } else if let Some(at) = memchr::memrchr2(b'\n', b'\r', &bytes[before..]) {
            line_start = before + at;
            lines += memchr::memchr_iter(b'\n', &bytes[before..]).count();
        }
        limits::check_lines(lines)?;
        limits::check_line_length(bytes.len() - line_start)?;
    }
}
