//! `--if-conversion`.

pub use crate::flatten::select_phis as run;
