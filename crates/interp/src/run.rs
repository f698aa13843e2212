//! Executing one entry point on the user's inputs.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};
use spirvana_eval::Scalar;
use spirvana_grammar::ExecutionModel;
use spirvana_ir::prelude::*;

use crate::cell::{Fault, Region};
use crate::inputs::Inputs;
use crate::interface::{Launch, Slot, SlotName};
use crate::json;
use crate::machine::{Limits, Machine};
use crate::program::{Program, Specialization, external_region};
use crate::trace::{Place, Trace};
use crate::types::{Leaf, scalar_of};
use crate::verify::spec_constants;

const PUSH_CONSTANTS: &str = "push_constants";
const SECTIONS: [&str; 4] = ["buffers", "inputs", PUSH_CONSTANTS, "spec_constants"];
const BYTE: Scalar = Scalar::Int(8);

/// What to run an entry point on. A buffer is named `SET:BINDING`, or `SET:BINDING[ELEMENT]` in a descriptor array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// An object with any of `buffers`, `inputs`, `push_constants` and `spec_constants`.
    pub data: Json,
    /// The bytes of buffers by name, and of `push_constants`. They replace what `data` has.
    pub raw: BTreeMap<String, Vec<u8>>,
    /// How many workgroups to dispatch.
    pub workgroups: [u32; 3],
    /// A power of two from 4 to 128.
    pub subgroup_size: u32,
    /// Execution stops after this many instructions.
    pub max_instructions: u64,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            data: json!({}),
            raw: BTreeMap::new(),
            workgroups: [1; 3],
            subgroup_size: 32,
            max_instructions: 100_000_000,
        }
    }
}

/// What an entry point did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Results {
    /// An object with `instructions`, and any of `buffers`, `outputs`, `images` and `discarded`.
    pub data: Json,
    /// The bytes of the storage buffers, by name. Undefined ones are zero.
    pub raw: BTreeMap<String, Vec<u8>>,
    /// Each instruction that read or made an undefined value which reached the results, with one such result.
    pub undefined: Vec<(Id, String)>,
}

/// Why there are no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunError {
    /// The job does not suit the module.
    Job(String),
    /// Execution stopped early.
    Fault(Fault),
}

impl From<String> for RunError {
    fn from(message: String) -> Self {
        Self::Job(message)
    }
}

impl From<Box<Fault>> for RunError {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(*fault)
    }
}

/// One buffer that was given.
struct Buffer<'j> {
    name: &'j str,
    region: Region,
    start: u64,
    size: u64,
    ty: Id,
}

/// Executes the `OpEntryPoint` `entry_point` of a valid module.
///
/// # Errors
/// If `job` does not suit the module, or execution meets undefined behavior, an unsupported instruction or its limit.
pub fn run(module: &Module, entry_point: Id, job: &Job) -> Result<Results, RunError> {
    if let Some((key, _)) =
        entries(&job.data, "the input")?.find(|entry| !SECTIONS.contains(&entry.0))
    {
        return Err(format!("`{key}` is not one of {}", SECTIONS.join(", ")).into());
    }
    if !job.subgroup_size.is_power_of_two() || !(4..=128).contains(&job.subgroup_size) {
        return Err(format!(
            "the subgroup size {} is not a power of two from 4 to 128",
            job.subgroup_size
        )
        .into());
    }
    let program = &Program::new(
        module,
        entry_point,
        &specialization(module, &job.data["spec_constants"])?,
    )?;
    let mut inputs = Inputs::default();
    let buffers = fill_buffers(program, job, &mut inputs)?;
    fill_slots(program, &job.data["inputs"], &mut inputs)?;

    let is_quad = program.model == ExecutionModel::Fragment && program.cooperates;
    let invocations: u32 = if is_quad {
        4
    } else {
        program.workgroup_size.iter().product()
    };
    let launched = job
        .workgroups
        .iter()
        .fold(u64::from(invocations), |count, &size| {
            count.saturating_mul(size.into())
        });
    let most = job.max_instructions.min(u32::MAX.into());
    if launched > most {
        return Err(format!(
            "the workgroups have {launched} invocations, and at most {most} can run"
        )
        .into());
    }
    let launch = Launch {
        group_count: job.workgroups,
        subgroup_size: job.subgroup_size,
        invocations,
        first: 0,
    };
    let mut machine = Machine::new(
        program,
        &mut inputs,
        launch,
        Limits {
            each: u64::MAX,
            total: job.max_instructions,
        },
    );
    let [width, height, depth] = job.workgroups;
    let depth = if launched == 0 { 0 } else { depth };
    let mut groups =
        (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
    groups.try_for_each(|group| machine.run_group(group))?;

    let trace = machine.trace;
    let mut results = summarize(program, &trace);
    for Buffer {
        name,
        region,
        start,
        size,
        ty,
    } in buffers
        .into_iter()
        .filter(|buffer| matches!(buffer.region, Region::Storage(_)))
    {
        let mut read = |offset: u64, scalar| {
            trace.read(&mut inputs, region, start + offset, Leaf::Number(scalar))
        };
        results.data["buffers"][name] = json::decode(program, ty, size, &mut read);
        results.raw.insert(
            name.into(),
            (0..size)
                .map(|offset| read(offset, BYTE).unwrap_or(0) as u8)
                .collect(),
        );
    }
    Ok(results)
}

/// The members of an object that may be absent.
fn entries<'j>(
    json: &'j Json,
    what: &str,
) -> Result<impl Iterator<Item = (&'j str, &'j Json)> + use<'j>, String> {
    if !json.is_null() && !json.is_object() {
        return Err(format!("{what} must be a JSON object"));
    }
    Ok(json
        .as_object()
        .into_iter()
        .flat_map(Map::iter)
        .map(|(key, value)| (key.as_str(), value)))
}

fn specialization(module: &Module, given: &Json) -> Result<Specialization, String> {
    let parse = |(name, value): (&str, &Json)| {
        let is_named = |&(key, id): &(u32, Id)| {
            name.parse() == Ok(key) || module.name(id).is_some_and(|own| own == name)
        };
        let found = spec_constants(module)
            .find(is_named)
            .and_then(|(key, id)| Some((key, scalar_of(module, id)?)));
        let (key, scalar) =
            found.ok_or_else(|| format!("the module has no specialization constant `{name}`"))?;
        Ok((
            key,
            json::parse_scalar(value, scalar)
                .map_err(|problem| format!("in `{name}`, {problem}"))?,
        ))
    };
    entries(given, "`spec_constants`")?.map(parse).collect()
}

fn fill_buffers<'j>(
    program: &Program,
    job: &'j Job,
    inputs: &mut Inputs,
) -> Result<Vec<Buffer<'j>>, String> {
    let mut given: BTreeMap<&str, &Json> = entries(&job.data["buffers"], "`buffers`")?.collect();
    given.extend(
        job.data
            .get(PUSH_CONSTANTS)
            .map(|value| (PUSH_CONSTANTS, value)),
    );
    given.extend(job.raw.keys().map(|name| (name.as_str(), &Json::Null)));
    let mut buffers = Vec::new();
    for (name, value) in given {
        let (region, start, ty) = find_buffer(program.module, name)
            .ok_or_else(|| format!("the module has no buffer `{name}`"))?;
        let bytes = match job.raw.get(name) {
            Some(bytes) => bytes,
            None => &json::encode(program, value, ty)
                .map_err(|problem| format!("in `{name}`, {problem}"))?,
        };
        (start..).zip(bytes).for_each(|(address, &byte)| {
            inputs.bytes.set(region, address, BYTE, Some(byte.into()))
        });
        inputs.sizes.insert((region, start), bytes.len() as u64);
        buffers.push(Buffer {
            name,
            region,
            start,
            size: bytes.len() as u64,
            ty,
        });
    }
    Ok(buffers)
}

/// The region, first address and type of the buffer called `name`.
fn find_buffer(module: &Module, name: &str) -> Option<(Region, u64, Id)> {
    let (base, element) = name
        .strip_suffix(']')
        .and_then(|rest| rest.split_once('['))
        .unwrap_or((name, "0"));
    let start = element
        .parse::<u64>()
        .ok()
        .filter(|&element| element < 1 << 20)?
        * Region::BUFFER_STRIDE;
    module.section(Section::Globals).find_map(|variable| {
        let region = external_region(module, variable)?;
        let is_named = match region {
            Region::Uniform((set, binding)) | Region::Storage((set, binding)) => {
                base == format!("{set}:{binding}")
            }
            _ => region == Region::PushConstants && base == PUSH_CONSTANTS,
        };
        is_named.then_some((
            region,
            start,
            module.without_arrays(module.pointee(variable)?),
        ))
    })
}

fn slot_key(slot: Slot) -> String {
    let name = match slot.name {
        SlotName::Location(location) => location.to_string(),
        SlotName::BuiltIn(built_in) => format!("{built_in:?}"),
        SlotName::Class(class) => format!("{class:?}"),
    };
    name + &crate::trace::element(slot.element.into())
}

/// Each location or built-in is given as its components, or as its only one.
fn fill_slots(program: &Program, given: &Json, inputs: &mut Inputs) -> Result<(), String> {
    for (key, value) in entries(given, "`inputs`")? {
        let mut ports: Vec<_> = program
            .inputs
            .iter()
            .filter(|port| slot_key(port.slot) == key)
            .collect();
        ports.sort_by_key(|port| port.slot);
        let components = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        if components.len() != ports.len() {
            return Err(format!(
                "the entry point reads {} components of input `{key}`, not {}",
                ports.len(),
                components.len()
            ));
        }
        for (port, component) in ports.into_iter().zip(components) {
            let bits = json::parse_scalar(component, port.scalar)
                .map_err(|problem| format!("in input `{key}`, {problem}"))?;
            inputs.slots.insert(port.slot, bits);
        }
    }
    Ok(())
}

/// The results without the buffers. Outputs are those of the first invocation.
fn summarize(program: &Program, trace: &Trace) -> Results {
    let module = program.module;
    let (mut data, mut undefined) = (
        json!({ "instructions": trace.instructions }),
        BTreeMap::new(),
    );
    let mut observations: Vec<_> = trace.observations.iter().collect();
    observations.sort_unstable_by_key(|entry| entry.0);
    for (&place, seen) in observations {
        if let Some(origin) = seen.cell.origin() {
            undefined
                .entry(origin.some().unwrap_or(seen.by))
                .or_insert_with(|| place.to_string());
        }
        let (list, ty) = match place {
            Place::Output {
                invocation: 0,
                slot,
            } => (
                &mut data["outputs"][slot_key(slot)],
                module.pointee(seen.by),
            ),
            Place::Texel(texel, _) => {
                let image = texel.image.to_string().replace("image ", "")
                    + &crate::trace::element(texel.element.into());
                let [x, y, z] = texel.coordinate;
                (
                    &mut data["images"][image][format!("{x},{y},{z}")],
                    module.ids(seen.by).nth(2).map(|written| module.ty(written)),
                )
            }
            Place::Discarded { invocation: 0 } => {
                data["discarded"] = true.into();
                continue;
            }
            _ => continue,
        };
        let value = json::print_scalar(
            seen.scalar,
            ty.is_some_and(|ty| json::is_signed(module, ty)),
            seen.cell.bits(),
        );
        match list {
            Json::Array(values) => values.push(value),
            _ => *list = json!([value]),
        }
    }
    Results {
        data,
        raw: BTreeMap::new(),
        undefined: undefined.into_iter().collect(),
    }
}
