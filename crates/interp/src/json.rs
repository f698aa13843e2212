//! Buffers as JSON, laid out by the module's own types.
//!
//! A struct is an object with its members' names or numbers as keys. One with a single member may be given as that
//! member. Vectors, matrices and arrays are lists.

use serde_json::{Map, Value as Json};
use spirvana_eval::{Lane, Scalar};
use spirvana_ir::prelude::*;

use crate::cell::Pointer;
use crate::program::Program;
use crate::types::{Kind, byte_size};

/// The largest buffer that JSON can describe.
const MAX_BYTES: u64 = 1 << 24;
const START: Pointer = Pointer::new(0, 0);

/// The bits that `json` stands for. Text is for `"nan"`, `"inf"` and the like.
pub(crate) fn parse_scalar(json: &Json, scalar: Scalar) -> Result<u64, String> {
    let integer = json
        .as_i64()
        .map(i128::from)
        .or(json.as_u64().map(i128::from))
        .or(json.as_bool().map(i128::from));
    let bits = match scalar {
        Scalar::Float(format) => json
            .as_f64()
            .or_else(|| json.as_str()?.parse().ok())
            .map(|number| format.encode(number)),
        _ => integer
            .filter(|number| {
                (-i128::from(scalar.sign_bit())..=scalar.mask().into()).contains(number)
            })
            .map(|number| number as u64),
    };
    bits.map(|bits| bits & scalar.mask())
        .ok_or_else(|| match scalar {
            Scalar::Bool => format!("{json} is not true or false"),
            Scalar::Int(width) => format!("{json} is not an integer of {width} bits"),
            Scalar::Float(_) => format!("{json} is not a number"),
        })
}

/// Null if it is undefined.
pub(crate) fn print_scalar(scalar: Scalar, is_signed: bool, bits: Option<u64>) -> Json {
    let Some(lane) = bits.map(|bits| Lane { scalar, bits }) else {
        return Json::Null;
    };
    match (scalar, lane.float()) {
        (Scalar::Bool, _) => (lane.bits != 0).into(),
        (_, Some(number)) if !number.is_finite() => number.to_string().into(),
        // The shortest digits that give the same bits.
        (_, Some(number)) => crate::trace::show(scalar, bits)
            .parse()
            .unwrap_or(number)
            .into(),
        _ if is_signed => lane.signed().into(),
        _ => lane.bits.into(),
    }
}

pub(crate) fn is_signed(module: &Module, ty: Id) -> bool {
    matches!(
        module.type_info(module.scalar_type(module.without_arrays(ty))),
        Type::Int { signed: true, .. }
    )
}

/// How many parts a buffer of `size` bytes may have. Only those that are empty or overlap can be more.
fn most_parts(size: u64) -> u64 {
    (1 << 16) + 16 * size
}

/// The bytes of a `ty` that holds `json`. What that leaves out is zero.
pub(crate) fn encode(program: &Program, json: &Json, ty: Id) -> Result<Vec<u8>, String> {
    let mut encoder = Encoder {
        program,
        bytes: Vec::new(),
        parts: 0,
    };
    encoder.write(json, ty, START)?;
    Ok(encoder.bytes)
}

struct Encoder<'a> {
    program: &'a Program<'a>,
    bytes: Vec<u8>,
    parts: u64,
}

impl Encoder<'_> {
    fn write(&mut self, json: &Json, ty: Id, at: Pointer) -> Result<(), String> {
        let types = &self.program.types;
        self.parts += 1;
        if self.parts > most_parts(self.bytes.len() as u64) {
            return Err("too many of its parts are empty or overlap".into());
        }
        let given: Vec<&Json> = match (&types[ty].kind, json) {
            (Kind::Leaf(leaf), _) => return self.write_scalar(json, leaf.scalar(), at),
            (_, Json::Null) => Vec::new(),
            (
                &Kind::Sequence {
                    count: Some(count), ..
                },
                Json::Array(elements),
            ) if elements.len() as u64 > count => {
                return Err(format!("{} values do not fit in {count}", elements.len()));
            }
            (&Kind::Sequence { count, stride, .. }, Json::Array(elements)) => {
                if count.is_none() {
                    self.grow(
                        at.address
                            .saturating_add(stride.saturating_mul(elements.len() as u64)),
                    )?;
                }
                elements.iter().collect()
            }
            (Kind::Struct(members), Json::Object(object)) => {
                in_order(self.program.module, ty, members.len(), object)?
            }
            (Kind::Struct(members), _) if members.len() == 1 => vec![json],
            (Kind::Struct(_), _) => {
                return Err(format!(
                    "{json} is not an object with the members of a struct"
                ));
            }
            _ => return Err(format!("{json} is not a list")),
        };
        for index in 0..types.count(ty).unwrap_or(given.len() as u64) {
            let Some((part, at)) = types.part(ty, at, index, true) else {
                break;
            };
            self.write(given.get(index as usize).unwrap_or(&&Json::Null), part, at)?;
        }
        Ok(())
    }

    fn write_scalar(&mut self, json: &Json, scalar: Scalar, at: Pointer) -> Result<(), String> {
        let bits = if json.is_null() {
            0
        } else {
            parse_scalar(json, scalar)?
        };
        let bytes = &bits.to_le_bytes()[..byte_size(scalar) as usize];
        self.grow(at.address.saturating_add(bytes.len() as u64))?;
        self.bytes[at.address as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn grow(&mut self, end: u64) -> Result<(), String> {
        if end > MAX_BYTES {
            return Err(format!(
                "JSON can describe at most {MAX_BYTES} bytes; give a larger buffer as raw bytes"
            ));
        }
        self.bytes.resize(self.bytes.len().max(end as usize), 0);
        Ok(())
    }
}

/// What `object` has for each of the `count` members of the struct `ty`.
fn in_order<'j>(
    module: &Module,
    ty: Id,
    count: usize,
    object: &'j Map<String, Json>,
) -> Result<Vec<&'j Json>, String> {
    let names: Vec<String> = (0..count)
        .map(|index| member_name(module, ty, index))
        .collect();
    let mut members = vec![&Json::Null; count];
    for (key, value) in object {
        let index = names
            .iter()
            .position(|name| name == key)
            .or(key.parse().ok());
        let member = index.and_then(|index| members.get_mut(index));
        *member
            .ok_or_else(|| format!("`{key}` is not one of the members {}", names.join(", ")))? =
            value;
    }
    Ok(members)
}

/// The `ty` in a buffer of `size` bytes, given how to `read` a scalar. What lies past the end is left out or null.
pub(crate) fn decode(
    program: &Program,
    ty: Id,
    size: u64,
    read: impl FnMut(u64, Scalar) -> Option<u64>,
) -> Json {
    Decoder {
        program,
        size,
        read,
        parts: 0,
    }
    .value(ty, START)
}

struct Decoder<'a, Read> {
    program: &'a Program<'a>,
    size: u64,
    read: Read,
    parts: u64,
}

impl<Read: FnMut(u64, Scalar) -> Option<u64>> Decoder<'_, Read> {
    fn value(&mut self, ty: Id, at: Pointer) -> Json {
        let (module, types) = (self.program.module, &self.program.types);
        let (size, most) = (self.size, most_parts(self.size));
        let parts = (0..).map_while(|index| types.part(ty, at, index, true));
        let mut next = |(part, at)| {
            self.parts += 1;
            (self.parts <= most).then(|| self.value(part, at))
        };
        match types[ty].kind {
            Kind::Leaf(leaf) => {
                let bits = (at.address < size)
                    .then(|| (self.read)(at.address, leaf.scalar()))
                    .flatten();
                print_scalar(leaf.scalar(), is_signed(module, ty), bits)
            }
            Kind::Struct(_) => {
                let members = parts.map_while(&mut next).enumerate();
                Json::Object(
                    members
                        .map(|(index, value)| (member_name(module, ty, index), value))
                        .collect(),
                )
            }
            _ => parts
                .take_while(|part| part.1.address < size)
                .map_while(&mut next)
                .collect(),
        }
    }
}

fn member_name(module: &Module, ty: Id, index: usize) -> String {
    module
        .member_name(ty, index as u32)
        .filter(|name| !name.is_empty())
        .map_or(index.to_string(), String::from)
}
