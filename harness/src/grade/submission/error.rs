//! The ways in which copying a submission fails.

use std::io;

/// Why a submission could not be copied.
#[derive(Debug, thiserror::Error)]
pub(in crate::grade) enum CopyError {
    /// The submission is the cause. The other submissions are unaffected.
    #[error("{0}")]
    Submission(String),
    /// The host or the rubric is the cause, so no score may be recorded.
    #[error(transparent)]
    Host(anyhow::Error),
}

impl CopyError {
    /// Creates the error for contents that cannot be read or decoded.
    pub(super) fn from_cause(cause: impl std::fmt::Display) -> Self {
        let cause = crate::text::clip(cause.to_string().as_bytes(), crate::text::escape);
        Self::Submission(format!("it cannot be unpacked: {cause}"))
    }
}

impl From<io::Error> for CopyError {
    fn from(error: io::Error) -> Self {
        // Decoders choose an `ErrorKind` from their input, so only an errno can indicate the host.
        use libc::{EDQUOT, EIO, EMFILE, ENFILE, ENOMEM, ENOSPC, EROFS};
        match error.raw_os_error() {
            Some(EDQUOT | EIO | EMFILE | ENFILE | ENOMEM | ENOSPC | EROFS) => {
                Self::Host(error.into())
            }
            _ => Self::from_cause(error),
        }
    }
}
