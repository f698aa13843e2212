//! Turns the trace of a run into its results.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use spirvana_eval::{Lane, Scalar};
use spirvana_ir::prelude::*;

use super::contents::{self, MAX_BYTES, NumberType, View, is_signed};
use super::images::channel_type;
use super::job::Results;
use super::names::slot_key;
use super::setup::Setup;
use crate::data::json::print_scalar;
use crate::data::place::{Place, Region, Resource, Texel};
use crate::world::texture::Texture;
use crate::world::trace::{Observation, Trace};

/// One channel of a texel that was written.
struct Written {
    texel: Texel,
    component: u8,
    seen: Observation,
}

pub(super) fn collect(setup: &mut Setup, trace: &Trace) -> Results {
    let module = setup.stage.module;
    let mut results = Results {
        data: json!({ "instructions": trace.instructions }),
        ..Results::default()
    };
    if !trace.printed.is_empty() {
        results.data["printed"] = trace.printed.clone().into();
    }
    add_buffers(setup, trace, &mut results);

    let mut observations: Vec<(&Place, &Observation)> = trace.observations.iter().collect();
    observations.sort_unstable_by_key(|&(place, _)| place);
    let mut undefined = BTreeMap::new();
    let mut written: BTreeMap<Resource, Vec<Written>> = BTreeMap::new();
    for (&place, &seen) in observations {
        if let Some(origin) = seen.cell.origin() {
            undefined.entry(origin).or_insert_with(|| place.to_string());
        }
        // The outputs are those of the first invocation.
        match place {
            Place::Output {
                invocation: 0,
                slot,
            } => {
                let is_signed = module
                    .pointee(seen.by)
                    .is_some_and(|ty| is_signed(module, ty));
                append(
                    &mut results.data["outputs"][slot_key(slot)],
                    seen,
                    is_signed,
                );
            }
            Place::Discarded { invocation: 0 } => results.data["discarded"] = true.into(),
            Place::Texel { texel, component } => {
                written.entry(texel.image).or_default().push(Written {
                    texel,
                    component,
                    seen,
                });
            }
            _ => {}
        }
    }
    results.undefined = undefined.into_iter().collect();

    for (&image, texture) in &setup.inputs.textures {
        results.images.insert(setup.name_of(image), texture.clone());
    }
    for (image, channels) in written {
        add_image(setup, image, &channels, &mut results);
    }
    results
}

/// Adds what was `seen` to `list`, which starts as null.
fn append(list: &mut Json, seen: Observation, is_signed: bool) {
    let value = print_scalar(seen.scalar, is_signed, seen.cell.bits());
    match list {
        Json::Array(values) => values.push(value),
        _ => *list = json!([value]),
    }
}

/// Adds the writable buffers that were given or used, and the named memory.
fn add_buffers(setup: &mut Setup, trace: &Trace, results: &mut Results) {
    let stage = setup.stage;
    let mut buffers: Vec<Resource> = setup
        .inputs
        .buffers
        .keys()
        .chain(trace.touched.keys())
        .copied()
        .collect();
    buffers.sort_unstable();
    buffers.dedup();
    for buffer in buffers {
        let external = setup.externals.in_region(buffer.region);
        let class = external.and_then(|external| stage.module.storage_class(external.variable));
        let section = match buffer.region {
            Region::Storage(_) => "buffers",
            Region::Argument(_) if class == Some(StorageClass::CrossWorkgroup) => "buffers",
            Region::Physical => "memory",
            _ => continue,
        };
        let size = setup
            .inputs
            .size(buffer)
            .expect("given buffers have an end");
        let view = match setup.given.get(&buffer) {
            Some(given) => given.view,
            None if size > MAX_BYTES => continue,
            None => external.and_then(|external| setup.usual_view(external, None)),
        };
        let view = view.unwrap_or(View::Numbers(NumberType::WORDS));

        let name = setup.name_of(buffer);
        let mut read = |offset: u64, scalar: Scalar| {
            trace.read(
                &mut setup.inputs,
                buffer.region,
                buffer.start() + offset,
                scalar.into(),
            )
        };
        results.data[section][&name] = contents::decode(stage.tables, view, size, &mut read);
        results
            .raw
            .insert(name, final_bytes(setup, trace, buffer, size));
    }
}

/// The bytes of `buffer` after the run. Undefined ones are zero.
fn final_bytes(setup: &Setup, trace: &Trace, buffer: Resource, size: u64) -> Vec<u8> {
    const CHUNK: Scalar = Scalar::Int(64);

    let mut bytes = setup
        .inputs
        .buffers
        .get(&buffer)
        .cloned()
        .unwrap_or_else(|| vec![0; size as usize]);
    for (chunk, address) in bytes.chunks_mut(8).zip((buffer.start()..).step_by(8)) {
        let stored = trace.written.get(buffer.region, address, CHUNK);
        let new = stored
            .bits
            .to_le_bytes()
            .into_iter()
            .zip(stored.present.to_le_bytes());
        for (byte, (new, mask)) in chunk.iter_mut().zip(new) {
            *byte = *byte & !mask | new;
        }
    }
    bytes
}

/// Lists the texels that were written to `image`, and draws them into its picture.
fn add_image(setup: &Setup, image: Resource, channels: &[Written], results: &mut Results) {
    let module = setup.stage.module;
    let name = setup.name_of(image);
    let channel = setup
        .externals
        .in_region(image.region)
        .and_then(|external| channel_type(module, external));
    let is_signed = channel.is_some_and(|ty| is_signed(module, ty));

    // An image that was not given is just large enough for what was written.
    let mut size = [1; 3];
    for written in channels {
        let [x, y, z] = written.texel.coordinate;
        append(
            &mut results.data["images"][&name][format!("{x},{y},{z}")],
            written.seen,
            is_signed,
        );
        for (side, position) in size.iter_mut().zip(written.texel.coordinate) {
            *side = (*side).max(position.max(0) as u32 + 1);
        }
    }
    let holds_integers = matches!(channels[0].seen.scalar, Scalar::Int(_));
    let blank = || Texture::blank(size, holds_integers).ok();
    let Some(mut texture) = results.images.remove(&name).or_else(blank) else {
        return;
    };
    for written in channels {
        let lane = Lane {
            scalar: written.seen.scalar,
            bits: written.seen.cell.bits().unwrap_or(0),
        };
        let whole = if is_signed {
            lane.signed() as f64
        } else {
            lane.bits as f64
        };
        if let Some(position) = texture.position(written.texel.coordinate)
            && let Some(channel) = texture.texels[position].get_mut(usize::from(written.component))
        {
            *channel = lane.float().unwrap_or(whole);
        }
    }
    results.images.insert(name, texture);
}
