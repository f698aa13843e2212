//! Cooperative matrices and cooperative vectors.

pub(super) mod arrays;
pub(super) mod callbacks;
pub(super) mod matrices;
pub(super) mod vectors;

use super::prelude::*;

const ELEMENT: Spec = NUMBER.any_encoding();
const MATRIX: Spec = ELEMENT.cooperative();
const FIXED: Spec = Constant(&INT32);
const FIXED_BOOL: Spec = Constant(&BOOL);
/// The memory that the cooperating invocations can all reach.
const SHARED: &[StorageClass] = &[
    StorageClass::Workgroup,
    StorageClass::StorageBuffer,
    StorageClass::PhysicalStorageBuffer,
];
