//! The contents of an image, and PNG files of them.

use std::io::Cursor;

use png::{BitDepth, ColorType, Transformations};
use spirvana_eval::Scalar;

/// The most texels in one image.
pub(crate) const MAX_TEXELS: u64 = 1 << 24;

/// Red, green, blue and alpha. Each is an integer in an image of integers.
pub(crate) type Color = [f64; 4];

/// What the channels that an image lacks read as.
pub(crate) const OPAQUE_BLACK: Color = [0.0, 0.0, 0.0, 1.0];

/// An image with one level of detail.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// Its width, height and depth. The layers of an array take the first axis that is free.
    pub size: [u32; 3],
    /// Row after row, and layer after layer.
    pub texels: Vec<[f64; 4]>,
    /// Whether it holds integers. If not, a PNG file's range stands for 0 to 1.
    pub holds_integers: bool,
}

impl Texture {
    /// An image that is zero everywhere.
    pub(crate) fn blank(size: [u32; 3], holds_integers: bool) -> Result<Self, String> {
        let count = size
            .iter()
            .fold(1, |count: u64, &side| count.saturating_mul(side.into()));
        if !(1..=MAX_TEXELS).contains(&count) {
            return Err(format!(
                "an image has from 1 to {MAX_TEXELS} texels, not {count}"
            ));
        }
        Ok(Self {
            size,
            texels: vec![[0.0; 4]; count as usize],
            holds_integers,
        })
    }

    /// The texel at `coordinate`, if that is inside the image.
    pub(crate) fn get(&self, coordinate: [i32; 3]) -> Option<Color> {
        Some(self.texels[self.position(coordinate)?])
    }

    /// Where the texel at `coordinate` is among the texels.
    pub(crate) fn position(&self, coordinate: [i32; 3]) -> Option<usize> {
        let mut position = 0;
        for axis in (0..3).rev() {
            let index = u32::try_from(coordinate[axis]).ok();
            position =
                position * self.size[axis] + index.filter(|&index| index < self.size[axis])?;
        }
        Some(position as usize)
    }

    /// Decodes a PNG file. Its values are taken as they are, without any color conversion.
    pub(crate) fn from_png(bytes: &[u8], holds_integers: bool) -> Result<Self, String> {
        let problem = |error: png::DecodingError| format!("it is not a PNG file: {error}");
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(problem)?;
        let (width, height) = reader.info().size();
        let mut texture = Self::blank([width, height, 1], holds_integers)?;
        let size = reader
            .output_buffer_size()
            .expect("the image is not too large");
        let mut samples = vec![0; size];
        let frame = reader.next_frame(&mut samples).map_err(problem)?;

        let sample_size = if frame.bit_depth == BitDepth::Sixteen {
            2
        } else {
            1
        };
        let full = f64::from((1u32 << (8 * sample_size)) - 1);
        let unit = if holds_integers { 1.0 } else { full };
        let pixels = samples.chunks(sample_size * frame.color_type.samples());
        for (texel, pixel) in texture.texels.iter_mut().zip(pixels) {
            let channel = |index: usize| {
                let bytes = &pixel[index * sample_size..][..sample_size];
                bytes
                    .iter()
                    .fold(0.0, |value, &byte| value * 256.0 + f64::from(byte))
                    / unit
            };
            *texel = match frame.color_type {
                ColorType::Grayscale => [channel(0), channel(0), channel(0), 1.0],
                ColorType::GrayscaleAlpha => [channel(0), channel(0), channel(0), channel(1)],
                ColorType::Rgb => [channel(0), channel(1), channel(2), 1.0],
                _ => [0, 1, 2, 3].map(channel),
            };
        }
        Ok(texture)
    }

    /// A PNG file with eight bits for each channel, which clamps them. Layers lie below each other.
    pub fn to_png(&self) -> Vec<u8> {
        let unit = if self.holds_integers {
            1.0
        } else {
            f64::from(u8::MAX)
        };
        let channels = self.texels.iter().flatten();
        let samples: Vec<u8> = channels
            .map(|channel| (channel * unit).round() as u8)
            .collect();

        let [width, height, depth] = self.size;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height * depth);
        encoder.set_color(ColorType::Rgba);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(&samples)?;
            writer.finish()
        });
        written.expect("the size fits the texels, and a vector takes any write");
        file
    }
}

/// The bits of a `channel` as a shader reads it.
pub(crate) fn encode(channel: f64, scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Float(format) => format.encode(channel),
        _ => channel as i64 as u64 & scalar.mask(),
    }
}
