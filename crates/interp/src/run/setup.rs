//! Turns a job into the inputs of a run.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use spirvana_ir::prelude::*;

use super::contents::{CELL_BYTES, Encoder, NumberType, View};
use super::images::{self, SAMPLER_KEYS};
use super::job::{Job, PUSH_CONSTANTS, check_keys, entries, within};
use super::names::{self, Externals};
use crate::data::json::parse_scalar;
use crate::data::place::{Region, Resource};
use crate::program::Stage;
use crate::program::specialization::{SpecConstant, Specialization};
use crate::program::variables::External;
use crate::world::inputs::Inputs;

/// The element of the physical address space at which named memory starts. It is past the part
/// that a kernel's own memory takes.
const FIRST_MEMORY_ELEMENT: u64 = 256;

/// What the user has called a buffer, image or block of memory, and how to show it.
pub(super) struct Given {
    pub name: String,
    /// `None` for an image.
    pub view: Option<View>,
}

pub(super) struct Setup<'s> {
    pub stage: &'s Stage<'s>,
    pub externals: Externals<'s>,
    pub inputs: Inputs,
    pub given: BTreeMap<Resource, Given>,
}

/// The values that `job` gives to specialization constants.
pub(super) fn specialization(module: &Module, job: &Job) -> Result<Specialization, String> {
    let mut values = Specialization::default();
    for (name, json) in job.section("spec_constants")? {
        let constant = SpecConstant::named(module, name)?;
        values.insert(
            constant.key,
            parse_scalar(json, constant.scalar).map_err(within(name))?,
        );
    }
    Ok(values)
}

impl<'s> Setup<'s> {
    pub fn new(stage: &'s Stage, job: &Job) -> Result<Self, String> {
        let mut setup = Self {
            stage,
            externals: Externals::of(stage),
            inputs: Inputs::default(),
            given: BTreeMap::new(),
        };
        setup.inputs.is_robust = job.robust_access;
        setup.size_missing_buffers();

        // Raw bytes go to the image, buffer or memory of their name.
        let mut images: BTreeMap<&str, Option<&Json>> = BTreeMap::new();
        let mut buffers = BTreeMap::new();
        let mut memory = BTreeMap::new();
        for name in job.raw.keys() {
            match setup.externals.find(name) {
                _ if job.data["memory"].get(name).is_some() => None,
                Some((external, _)) if setup.is_image(external) => images.insert(name, None),
                Some(_) => buffers.insert(name.as_str(), None),
                None => memory.insert(name.as_str(), None),
            };
        }
        let described = |section: &str| {
            Ok::<_, String>(
                job.section(section)?
                    .into_iter()
                    .map(|(name, json)| (name, Some(json))),
            )
        };
        images.extend(described("images")?);
        buffers.extend(described("buffers")?.chain(described("arguments")?));
        buffers.extend(
            job.data
                .get(PUSH_CONSTANTS)
                .map(|json| (PUSH_CONSTANTS, Some(json))),
        );
        memory.extend(described("memory")?);

        let starts = memory
            .keys()
            .enumerate()
            .map(|(index, &name)| (name.into(), memory_block(index).start()));
        let mut encoder = Encoder::new(stage.tables, starts.collect());
        for (name, json) in buffers {
            setup.add_buffer(&mut encoder, job, name, json)?;
        }
        for (name, json) in job.section("inputs")? {
            setup.add_input(&mut encoder, name, json)?;
        }
        setup.add_memory(&mut encoder, job, &memory)?;
        for (name, json) in images {
            setup.add_image(job, name, json.unwrap_or(&json!({})))?;
        }
        for (name, json) in job.section("samplers")? {
            setup.add_sampler(name, json)?;
        }
        Ok(setup)
    }

    fn is_image(&self, external: External) -> bool {
        images::channel_type(self.stage.module, external).is_some()
    }

    /// A buffer that is left out is zero, and its runtime array is empty.
    fn size_missing_buffers(&mut self) {
        for &external in &self.stage.variables.externals {
            if let Some(View::One(ty)) = self.usual_view(external, None) {
                let size = self.inputs.sizes.entry(external.region).or_default();
                *size = (*size).max(self.stage.tables.types[ty].size);
            }
        }
    }

    /// How the module sees the buffer or argument `external`, which `json` may describe.
    pub fn usual_view(&self, external: External, json: Option<&Json>) -> Option<View> {
        let ty = external.ty?;
        let is_pointer_argument = matches!(external.region, Region::Argument(_))
            && self.stage.module.storage_class(external.variable).is_some();
        Some(match is_pointer_argument {
            true => View::behind_pointer(self.stage.tables, ty, json),
            false => View::One(ty),
        })
    }

    fn add_buffer(
        &mut self,
        encoder: &mut Encoder,
        job: &Job,
        name: &str,
        json: Option<&Json>,
    ) -> Result<(), String> {
        let found = self
            .externals
            .find(name)
            .filter(|(external, _)| external.region.has_layout());
        let (external, resource) =
            found.ok_or_else(|| format!("the module has no buffer `{name}`"))?;
        let usual = self.usual_view(external, json);
        self.add_contents(encoder, job, name, resource, json, usual)
    }

    /// Fills `resource` from the raw bytes of that `name`, or else from `json`.
    fn add_contents(
        &mut self,
        encoder: &mut Encoder,
        job: &Job,
        name: &str,
        resource: Resource,
        json: Option<&Json>,
        usual: Option<View>,
    ) -> Result<(), String> {
        let view = json.map_or(usual, |json| {
            View::chosen_by(self.stage.module, json, usual)
        });
        let bytes = match (job.raw.get(name), json, view) {
            (Some(bytes), ..) => bytes.clone(),
            (None, Some(json), Some(view)) => encoder.encode(json, view).map_err(within(name))?,
            _ => {
                return Err(format!(
                    "no type is known for `{name}`; give one, as in {{\"u32\": [1, 2]}}"
                ));
            }
        };
        self.inputs.buffers.insert(resource, bytes);
        self.claim(
            resource,
            name,
            Some(view.unwrap_or(View::Numbers(NumberType::WORDS))),
        )
    }

    fn claim(&mut self, resource: Resource, name: &str, view: Option<View>) -> Result<(), String> {
        let name = name.to_owned();
        match self.given.insert(
            resource,
            Given {
                name: name.clone(),
                view,
            },
        ) {
            Some(other) => Err(format!(
                "`{}` and `{name}` are the same; give it once",
                other.name
            )),
            None => Ok(()),
        }
    }

    /// Fills the blocks of named memory. Each has the type of the first pointer to it, which may be
    /// in another block, so those whose type is known go first.
    fn add_memory(
        &mut self,
        encoder: &mut Encoder,
        job: &Job,
        memory: &BTreeMap<&str, Option<&Json>>,
    ) -> Result<(), String> {
        let mut pending: BTreeMap<&str, usize> = memory.keys().copied().zip(0..).collect();
        while let Some((&fallback, _)) = pending.first_key_value() {
            let is_typed = |name: &&str| encoder.referenced.get(*name).is_some_and(Option::is_some);
            let names_own_type = |name: &&str| {
                memory[name]
                    .is_some_and(|json| View::chosen_by(self.stage.module, json, None).is_some())
            };
            let mut names = pending.keys().copied();
            let name = names
                .clone()
                .find(is_typed)
                .or_else(|| names.find(names_own_type))
                .unwrap_or(fallback);
            let index = pending.remove(name).expect("it is pending");

            let json = memory[name];
            let reference = encoder.referenced.get(name).copied();
            if json.is_none() && reference.is_none() {
                return Err(format!("the module has no buffer `{name}`"));
            }
            let usual = reference
                .flatten()
                .map(|ty| View::behind_pointer(self.stage.tables, ty, json));
            self.add_contents(encoder, job, name, memory_block(index), json, usual)?;
        }
        Ok(())
    }

    /// A location or built-in is given as its components, and a variable as its type has it.
    fn add_input(&mut self, encoder: &mut Encoder, name: &str, json: &Json) -> Result<(), String> {
        let module = self.stage.module;
        let all = &self.stage.variables.inputs;
        let in_input = |problem: String| format!("in input `{name}`, {problem}");
        let mut ports: Vec<_> = all
            .iter()
            .filter(|port| names::slot_key(port.slot) == name)
            .collect();
        if !ports.is_empty() {
            ports.sort_by_key(|port| port.slot);
            ports.dedup_by_key(|port| port.slot);
            let components = json
                .as_array()
                .map_or(std::slice::from_ref(json), Vec::as_slice);
            if components.len() > ports.len() {
                return Err(in_input(format!(
                    "{} values do not fit in {}",
                    components.len(),
                    ports.len()
                )));
            }
            for (port, component) in ports.into_iter().zip(components) {
                let bits = parse_scalar(component, port.scalar).map_err(in_input)?;
                self.inputs.slots.insert((0, port.slot), bits);
            }
            return Ok(());
        }

        let Some(ports) = names::ports_called(module, all, name) else {
            let known = names::list_ports(module, all);
            return Err(format!(
                "the entry point has no input `{name}`; its inputs are {known}"
            ));
        };
        let ty = module
            .pointee(ports[0].variable)
            .ok_or_else(|| in_input("the type is unknown".into()))?;
        let bytes = encoder.encode(json, View::Cells(ty)).map_err(in_input)?;
        for (port, &cell) in ports.iter().zip(bytes.as_chunks::<CELL_BYTES>().0) {
            self.inputs
                .slots
                .insert((0, port.slot), u64::from_le_bytes(cell));
        }
        Ok(())
    }

    fn add_image(&mut self, job: &Job, name: &str, json: &Json) -> Result<(), String> {
        let module = self.stage.module;
        let found = self
            .externals
            .find(name)
            .filter(|&(external, _)| self.is_image(external));
        let (external, resource) =
            found.ok_or_else(|| format!("the module has no image `{name}`"))?;
        let channel = images::channel_type(module, external);
        let holds_integers = channel.is_some_and(|ty| module.op(ty) == Op::TypeInt);
        let raw = job.raw.get(name).map(Vec::as_slice);
        let texture = images::texture(job, json, raw, holds_integers).map_err(within(name))?;
        self.inputs.textures.insert(resource, texture);
        self.inputs
            .samplers
            .insert(resource, images::sampler(json).map_err(within(name))?);
        self.claim(resource, name, None)
    }

    fn add_sampler(&mut self, name: &str, json: &Json) -> Result<(), String> {
        let module = self.stage.module;
        let has_sampler = |(external, _): &(External, Resource)| {
            external
                .ty
                .is_some_and(|ty| matches!(module.op(ty), Op::TypeSampler | Op::TypeSampledImage))
        };
        let found = self.externals.find(name).filter(has_sampler);
        let (_, resource) = found.ok_or_else(|| format!("the module has no sampler `{name}`"))?;
        check_keys(&entries(Some(json), "a sampler")?, &SAMPLER_KEYS).map_err(within(name))?;
        self.inputs
            .samplers
            .insert(resource, images::sampler(json).map_err(within(name))?);
        Ok(())
    }

    /// What results call `resource`.
    pub fn name_of(&self, resource: Resource) -> String {
        match self.given.get(&resource) {
            Some(given) => given.name.clone(),
            None => names::resource_key(resource),
        }
    }
}

/// The block of named memory that comes `index`th by name.
fn memory_block(index: usize) -> Resource {
    Resource {
        region: Region::Physical,
        element: FIRST_MEMORY_ELEMENT + index as u64,
    }
}
