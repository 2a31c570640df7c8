//! Output files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempPath};

use crate::table::is_standard_stream;

/// Files that are written but not yet in place, each with its destination. They are here, and
/// not with their writer, so that Ctrl-C can remove them.
static STAGED: Mutex<Vec<(TempPath, PathBuf)>> = Mutex::new(Vec::new());

/// Marks an error that is the machine's fault, not the input's.
#[derive(Debug)]
pub struct CannotWrite(String);

impl std::fmt::Display for CannotWrite {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "cannot write {}", self.0)
    }
}

fn staged() -> MutexGuard<'static, Vec<(TempPath, PathBuf)>> {
    STAGED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the staged files. Nothing more is staged or put in place while the result is held.
pub fn discard() -> impl Sized {
    let mut staged = staged();
    staged.clear();
    staged
}

/// Fails before any work is done if an output cannot be written, or would replace an input or
/// another output.
pub fn check(outputs: &[&Path], inputs: &[&Path]) -> Result<()> {
    for (index, &path) in outputs.iter().enumerate() {
        let name = path.display();
        let is_same = |other: &&Path| {
            destination(path) == destination(other)
                || (path.is_file() && same_file::is_same_file(path, other).unwrap_or(false))
        };
        ensure!(
            is_device(path) || !outputs[..index].iter().any(is_same),
            "{name} is named for two outputs"
        );
        if is_standard_stream(path) || is_device(path) {
            continue;
        }
        ensure!(
            !inputs.iter().any(is_same),
            "{name} is also an input, which would be lost; write to another file"
        );
        let probe = || {
            ensure!(
                !path.is_dir() && !path.to_string_lossy().ends_with('/'),
                "it is a folder; name a file"
            );
            if path.exists() {
                OpenOptions::new().write(true).open(path)?;
            }
            Ok(create_beside(&destination(path))?.close()?)
        };
        probe().with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}

/// Writes a file beside its destination, where it waits for [`commit`]. Streams are written at once.
pub fn stage(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
    let attempt = || {
        let stream: Box<dyn Write + Send> = if is_standard_stream(path) {
            Box::new(io::stdout())
        } else if is_device(path) {
            Box::new(OpenOptions::new().write(true).open(path)?)
        } else {
            Box::new(open_staged(destination(path))?)
        };
        let mut out = BufWriter::with_capacity(1 << 16, stream);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let name = if is_standard_stream(path) {
        "to standard output".into()
    } else {
        path.display().to_string()
    };
    attempt().or_else(|error: anyhow::Error| {
        let kinds = error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<io::Error>().map(io::Error::kind));
        // A reader such as `head` has seen enough.
        if kinds.into_iter().any(|kind| kind == ErrorKind::BrokenPipe) {
            Ok(())
        } else {
            Err(error.context(CannotWrite(name)))
        }
    })
}

/// Puts every staged file in place.
pub fn commit() -> Result<()> {
    staged().drain(..).try_for_each(|(file, path)| {
        file.persist(&path)
            .map_err(|failure| failure.error)
            .with_context(|| CannotWrite(path.display().to_string()))
    })
}

fn open_staged(path: PathBuf) -> io::Result<File> {
    let mut staged = staged();
    let (file, temporary) = create_beside(&path)?.into_parts();
    if let Ok(existing) = fs::metadata(&path) {
        file.set_permissions(existing.permissions())?;
    }
    staged.push((temporary, path));
    Ok(file)
}

fn create_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Opened by hand to get the usual permissions, and errors without the temporary name.
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    let folder = path.parent().unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(io::Error::new(ErrorKind::NotFound, "its folder does not exist"));
    }
    tempfile::Builder::new().prefix(".partita-").make_in(folder, create)
}

/// The file that a path leads to, so that a link is written through rather than replaced.
fn destination(path: &Path) -> PathBuf {
    let in_real_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// Whether a path is something like `/dev/null` or a named pipe, which must not be replaced.
fn is_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}
