//! Families of image formats that the grammar does not name.

use crate::ImageFormat;

impl ImageFormat {
    /// Whether its texels are read as signed integers.
    pub const fn is_signed_integer(self) -> bool {
        matches!(
            self,
            Self::Rgba32i
                | Self::Rgba16i
                | Self::Rgba8i
                | Self::R32i
                | Self::Rg32i
                | Self::Rg16i
                | Self::Rg8i
                | Self::R16i
                | Self::R8i
                | Self::R64i
        )
    }

    /// Whether its texels are read as unsigned integers.
    pub const fn is_unsigned_integer(self) -> bool {
        matches!(
            self,
            Self::Rgba32ui
                | Self::Rgba16ui
                | Self::Rgba8ui
                | Self::R32ui
                | Self::Rgb10a2ui
                | Self::Rg32ui
                | Self::Rg16ui
                | Self::Rg8ui
                | Self::R16ui
                | Self::R8ui
                | Self::R64ui
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_agree_with_their_names() {
        for row in ImageFormat::KIND.enumerants() {
            let format = ImageFormat(row.value);
            let is_unsigned = row.name().ends_with("ui");
            let is_signed = row.name().ends_with('i') && !is_unsigned;
            assert_eq!(format.is_unsigned_integer(), is_unsigned, "{format}");
            assert_eq!(format.is_signed_integer(), is_signed, "{format}");
        }
    }
}
