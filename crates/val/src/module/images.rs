//! A view of an image type.

use spirvana_grammar::{Dim, ImageFormat, views};

use super::Type;

/// The operands of an OpTypeImage.
pub(crate) struct ImageType<'a> {
    pub ty: Type<'a>,
    pub dim: Dim,
    pub depth: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 for use with a sampler, 2 for use without, 0 if that is not known.
    pub sampled: u32,
    pub format: ImageFormat,
}

impl<'a> ImageType<'a> {
    pub fn new(ty: Type<'a>) -> Self {
        let operands = views::TypeImage::read(ty.def().args());
        Self {
            ty,
            dim: operands.dim,
            depth: operands.depth,
            arrayed: operands.arrayed != 0,
            multisampled: operands.multisampled != 0,
            sampled: operands.sampled,
            format: operands.format,
        }
    }

    /// Whether it is known to be used with a sampler.
    pub fn is_sampled(&self) -> bool {
        self.sampled == 1
    }

    /// Whether it is known to be used without one.
    pub fn is_storage(&self) -> bool {
        self.sampled == 2
    }

    /// The components that address a point of one layer.
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// The components that address one texel. A cube's face and layer share one.
    pub fn texel_coordinates(&self) -> u32 {
        self.axes() + u32::from(self.arrayed && self.dim != Dim::Cube)
    }

    /// Whether the format holds signed integers, if it holds integers.
    pub fn integer_format(&self) -> Option<bool> {
        let is_signed = self.format.is_signed_integer();
        (is_signed || self.format.is_unsigned_integer()).then_some(is_signed)
    }
}
