//! Images and samplers as a job describes them.

use serde_json::Value as Json;
use spirvana_eval::{Format, Lane, Scalar};
use spirvana_ir::prelude::*;

use super::job::{Job, check_keys, entries};
use crate::data::bytes::byte_size;
use crate::data::json::{self, brief};
use crate::program::variables::External;
use crate::world::sampling::{Filter, Sampler, Wrap};
use crate::world::texture::{Color, OPAQUE_BLACK, Texture};

pub(super) const SAMPLER_KEYS: [&str; 2] = ["filter", "wrap"];
const IMAGE_KEYS: [&str; 6] = ["file", "filter", "format", "size", "texels", "wrap"];

/// The type of the channels of the image `external`, if it is an image.
pub(super) fn channel_type(module: &Module, external: External) -> Option<Id> {
    let mut ty = external.ty?;
    if let Type::SampledImage { image } = module.type_info(ty) {
        ty = image;
    }
    Some(ImageType::of(module, ty)?.sampled_type)
}

pub(super) fn sampler(description: &Json) -> Result<Sampler, String> {
    let filters = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];
    let wraps = [
        ("repeat", Wrap::Repeat),
        ("mirror", Wrap::Mirror),
        ("clamp", Wrap::Clamp),
        ("border", Wrap::Border),
    ];
    Ok(Sampler {
        filter: choice(description.get("filter"), &filters)?,
        wrap: choice(description.get("wrap"), &wraps)?,
    })
}

/// The one of `choices` that `json` names. The first is the default.
fn choice<T: Copy>(json: Option<&Json>, choices: &[(&str, T)]) -> Result<T, String> {
    let Some(json) = json else {
        return Ok(choices[0].1);
    };
    let found = choices.iter().find(|(name, _)| json == name);
    found.map(|&(_, chosen)| chosen).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        format!("{} is not one of {}", brief(json), names.join(", "))
    })
}

/// The image that `description` gives. `raw` bytes replace its file or texels.
pub(super) fn texture(
    job: &Job,
    description: &Json,
    raw: Option<&[u8]>,
    holds_integers: bool,
) -> Result<Texture, String> {
    check_keys(&entries(Some(description), "an image")?, &IMAGE_KEYS)?;
    let size = description.get("size").map(size).transpose()?;
    let bytes = match (raw, description.get("file")) {
        (Some(bytes), _) => bytes,
        (None, Some(name)) => {
            let file = name.as_str().and_then(|name| job.files.get(name));
            file.ok_or_else(|| format!("the file {} was not given", brief(name)))?
        }
        (None, None) => return from_texels(description.get("texels"), size, holds_integers),
    };
    let mut texture = match description.get("format") {
        Some(format) => {
            let size = size.ok_or("an image with a `format` needs a `size`")?;
            from_bytes(bytes, format, Texture::blank(size, holds_integers)?)?
        }
        None => Texture::from_png(bytes, holds_integers)?,
    };
    // A size cuts a tall picture into layers.
    if let Some(size) = size {
        check_count(
            Texture::blank(size, false)?.texels.len(),
            texture.texels.len(),
        )?;
        texture.size = size;
    }
    Ok(texture)
}

fn size(json: &Json) -> Result<[u32; 3], String> {
    let problem = || {
        format!(
            "the size {} is not a list of one to three integers",
            brief(json)
        )
    };
    let sides = json
        .as_array()
        .filter(|sides| (1..=3).contains(&sides.len()))
        .ok_or_else(problem)?;
    let mut size = [1; 3];
    for (axis, side) in size.iter_mut().zip(sides) {
        *axis = json::integer(side)
            .and_then(|side| side.try_into().ok())
            .ok_or_else(problem)?;
    }
    Ok(size)
}

fn check_count(wanted: usize, given: usize) -> Result<(), String> {
    if wanted != given {
        return Err(format!(
            "the size has {wanted} texels, and {given} were given"
        ));
    }
    Ok(())
}

/// With a `size`, the texels are one list. Without, they are a list of rows.
fn from_texels(
    texels: Option<&Json>,
    size: Option<[u32; 3]>,
    holds_integers: bool,
) -> Result<Texture, String> {
    let Some(texels) = texels else {
        let size = size.ok_or("an image needs a `file`, `texels` or a `size`")?;
        return Texture::blank(size, holds_integers);
    };
    let texels = texels.as_array().ok_or("`texels` is not a list")?;
    let (size, texels): (_, Vec<&Json>) = match size {
        Some(size) => (size, texels.iter().collect()),
        None => {
            let rows: Option<Vec<&Vec<Json>>> = texels.iter().map(Json::as_array).collect();
            let rows = rows.ok_or("without a `size`, `texels` is a list of rows")?;
            let width = rows.first().map_or(0, |row| row.len());
            if rows.iter().any(|row| row.len() != width) {
                return Err("the rows of `texels` differ in length".into());
            }
            (
                [width as u32, rows.len() as u32, 1],
                rows.into_iter().flatten().collect(),
            )
        }
    };
    let mut texture = Texture::blank(size, holds_integers)?;
    check_count(texture.texels.len(), texels.len())?;
    for (texel, json) in texture.texels.iter_mut().zip(texels) {
        *texel = color(json)?;
    }
    Ok(texture)
}

/// A number, or a list of up to four.
fn color(json: &Json) -> Result<Color, String> {
    let problem = || format!("the texel {} is not one to four numbers", brief(json));
    let channels = json
        .as_array()
        .map_or(std::slice::from_ref(json), Vec::as_slice);
    let mut color = OPAQUE_BLACK;
    for (index, channel) in channels.iter().enumerate() {
        *color.get_mut(index).ok_or_else(problem)? = json::number(channel).ok_or_else(problem)?;
    }
    Ok(color)
}

/// Fills `texture` from tightly packed texels, in a format such as `rgba8` or `r32f`.
fn from_bytes(bytes: &[u8], format: &Json, mut texture: Texture) -> Result<Texture, String> {
    let problem = || {
        let known = "r, rg, rgb or rgba, followed by 8, 16, 16f, 32f, 32i or 32ui";
        format!("the format {} is not {known}", brief(format))
    };
    let name = format.as_str().ok_or_else(problem)?;
    let (channels, encoding) = name.split_at(name.find(char::is_numeric).ok_or_else(problem)?);
    let scalar = match encoding {
        _ if channels.is_empty() || !"rgba".starts_with(channels) => return Err(problem()),
        "8" => Scalar::Int(8),
        "16" => Scalar::Int(16),
        "32i" | "32ui" => Scalar::Int(32),
        "16f" => Scalar::Float(Format::Half),
        "32f" => Scalar::Float(Format::Single),
        _ => return Err(problem()),
    };
    let is_normalized = matches!(encoding, "8" | "16") && !texture.holds_integers;
    let channel_size = byte_size(scalar) as usize;
    let texel_size = channel_size * channels.len();
    let wanted = texture.texels.len() * texel_size;
    if bytes.len() != wanted {
        return Err(format!(
            "the size and format take {wanted} bytes, and {} were given",
            bytes.len()
        ));
    }
    for (texel, bytes) in texture.texels.iter_mut().zip(bytes.chunks(texel_size)) {
        *texel = OPAQUE_BLACK;
        for (channel, bytes) in texel.iter_mut().zip(bytes.chunks(channel_size)) {
            let bits = bytes
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let lane = Lane { scalar, bits };
            *channel = match lane.float() {
                Some(number) => number,
                None if is_normalized => bits as f64 / scalar.mask() as f64,
                None if encoding == "32i" => lane.signed() as f64,
                None => bits as f64,
            };
        }
    }
    Ok(texture)
}
