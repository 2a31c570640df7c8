//! The ways in which a call can fail.

/// The result of every fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call gave no result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The data or an option is wrong; the text names the value.
    #[error("{0}")]
    InvalidInput(String),
    /// No partition meets the constraints; the text is the proof.
    #[error("{0}")]
    Infeasible(String),
    /// The search spent its budget without a result and without a proof that there is none.
    #[error("{0}")]
    NotFound(String),
    /// The work needs about this many more bytes, and the system refuses them.
    #[error("there is not enough memory: this needs about {} MiB more", .0 >> 20)]
    OutOfMemory(usize),
    /// The caller asked the run to stop.
    #[error("interrupted")]
    Cancelled,
    /// A fault in Partita or in the machine, not in the input.
    #[error("{0}")]
    Internal(String),
}

/// Returns [`Error::InvalidInput`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::InvalidInput(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Returns [`Error::Infeasible`] with a formatted proof if the condition holds.
macro_rules! impossible_if {
    ($condition:expr, $($message:tt)+) => {
        if $condition {
            return Err($crate::Error::Infeasible(format!($($message)+)));
        }
    };
}
pub(crate) use impossible_if;
