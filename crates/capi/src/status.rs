//! Errors with their result codes.

use spirvana::Error;
pub use spirvana::status::Status;
use spirvana_core::ParseError;

pub type Outcome<T = ()> = Result<T, Failure>;

/// An error with its result code.
pub struct Failure {
    pub status: Status,
    pub error: Error,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self {
            status,
            error: Error::options(message, None),
        }
    }

    /// An error in the module `words`.
    pub fn in_module(error: Error, words: &[u32]) -> Self {
        let status = Status::in_module(&error, words);
        Self { status, error }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = Status::of(&error);
        Self { status, error }
    }
}

impl From<ParseError> for Failure {
    fn from(error: ParseError) -> Self {
        Self {
            status: Status::of_parse(&error),
            error: error.into(),
        }
    }
}
