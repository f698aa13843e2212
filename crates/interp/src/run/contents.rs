//! The contents of memory as JSON, laid out by the module's own types.
//!
//! A struct is an object with its members' names or numbers as keys. One with a single member may
//! be given as that member. Vectors, matrices and arrays are lists.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};
use spirvana_eval::{Format, Scalar};
use spirvana_ir::prelude::*;

use crate::data::bytes::byte_size;
use crate::data::cell::Pointer;
use crate::data::json::{brief, parse_scalar, print_scalar};
use crate::program::tables::Tables;
use crate::program::types::{Kind, Sequence};

/// The largest buffer that JSON can describe.
pub(super) const MAX_BYTES: u64 = 1 << 24;
/// The bytes that stand for one cell, where the memory has no layout.
pub(super) const CELL_BYTES: usize = 8;

/// How to read some memory.
#[derive(Clone, Copy)]
pub(super) enum View {
    /// One value of this type.
    One(Id),
    /// As many values of this type as there is room for.
    List(Id),
    /// One value of this type, with a cell for each scalar.
    Cells(Id),
    /// Plain numbers, where the module names no type or the user names another.
    Numbers(NumberType),
}

#[derive(Clone, Copy)]
pub(super) struct NumberType {
    name: &'static str,
    scalar: Scalar,
}

impl NumberType {
    pub const WORDS: Self = Self::new("u32", Scalar::Int(32));
    const ALL: [Self; 11] = [
        Self::new("u8", Scalar::Int(8)),
        Self::new("i8", Scalar::Int(8)),
        Self::new("u16", Scalar::Int(16)),
        Self::new("i16", Scalar::Int(16)),
        Self::WORDS,
        Self::new("i32", Scalar::Int(32)),
        Self::new("u64", Scalar::Int(64)),
        Self::new("i64", Scalar::Int(64)),
        Self::new("f16", Scalar::Float(Format::Half)),
        Self::new("f32", Scalar::Float(Format::Single)),
        Self::new("f64", Scalar::Float(Format::Double)),
    ];

    const fn new(name: &'static str, scalar: Scalar) -> Self {
        Self { name, scalar }
    }

    /// The type that `json` names, if it has the form `{"f32": [...]}`.
    fn named_by(json: &Json) -> Option<Self> {
        let object = json.as_object().filter(|object| object.len() == 1)?;
        Self::ALL
            .into_iter()
            .find(|number| object.get(number.name).is_some_and(Json::is_array))
    }
}

impl View {
    /// The view of what a pointer to `pointee` leads to: a list, unless that is a whole buffer.
    pub fn behind_pointer(tables: &Tables, pointee: Id, json: Option<&Json>) -> Self {
        let is_whole =
            tables.types.is_block(pointee) || tables.module.without_arrays(pointee) != pointee;
        if is_whole || json.is_some_and(|json| !json.is_array()) {
            Self::One(pointee)
        } else {
            Self::List(pointee)
        }
    }

    /// The view that `json` asks for by naming a type of numbers, or else `usual`.
    pub fn chosen_by(module: &Module, json: &Json, usual: Option<Self>) -> Option<Self> {
        let is_member = |name: &str| match usual {
            Some(Self::One(ty)) => member_names(module, ty).iter().any(|member| member == name),
            _ => false,
        };
        let named = NumberType::named_by(json).filter(|number| !is_member(number.name));
        named.map(Self::Numbers).or(usual)
    }
}

/// Turns JSON into bytes. What it leaves out is zero.
pub(super) struct Encoder<'a> {
    tables: &'a Tables<'a>,
    /// Where each block of named memory starts.
    addresses: BTreeMap<String, u64>,
    /// The blocks that have been pointed to, with the pointee of the first typed pointer.
    pub referenced: BTreeMap<String, Option<Id>>,
    bytes: Vec<u8>,
    in_bytes: bool,
}

impl<'a> Encoder<'a> {
    pub fn new(tables: &'a Tables, addresses: BTreeMap<String, u64>) -> Self {
        Self {
            tables,
            addresses,
            referenced: BTreeMap::new(),
            bytes: Vec::new(),
            in_bytes: true,
        }
    }

    pub fn encode(&mut self, json: &Json, view: View) -> Result<Vec<u8>, String> {
        let types = &self.tables.types;
        self.in_bytes = !matches!(view, View::Cells(_));
        match view {
            View::One(ty) => {
                self.grow(types[ty].size)?;
                self.write(json, ty, Pointer::ORIGIN)?;
            }
            View::Cells(ty) => {
                self.grow((types[ty].cells * CELL_BYTES) as u64)?;
                self.write(json, ty, Pointer::ORIGIN)?;
            }
            View::List(ty) => {
                for (index, element) in (0u64..).zip(list(json)?) {
                    let at = Pointer::ORIGIN.advanced(index.saturating_mul(types[ty].size));
                    self.grow(at.address.saturating_add(types[ty].size))?;
                    self.write(element, ty, at)?;
                }
            }
            View::Numbers(number) => {
                for (index, element) in (0..).zip(list(&json[number.name])?) {
                    let bits = self.scalar(element, number.scalar, None)?;
                    self.put(index * byte_size(number.scalar), number.scalar, bits)?;
                }
            }
        }
        Ok(std::mem::take(&mut self.bytes))
    }

    fn write(&mut self, json: &Json, ty: Id, at: Pointer) -> Result<(), String> {
        let module = self.tables.module;
        let types = &self.tables.types;
        let parts: Vec<(usize, &Json)> = match (&types[ty].kind, json) {
            (Kind::Leaf(leaf), _) => {
                let pointee = match module.type_info(ty) {
                    Type::Pointer { pointee, .. } => pointee.some(),
                    _ => None,
                };
                let bits = self.scalar(json, leaf.scalar, pointee)?;
                return self.put(at.address, leaf.scalar, bits);
            }
            (_, Json::Null) => {
                return Err("null is not a value; leave out what should be zero".into());
            }
            // Shaders without 64-bit integers hold an address in two words.
            (Kind::Sequence(_), Json::String(_)) if self.in_bytes && types[ty].size == 8 => {
                let bits = self.scalar(json, Scalar::Int(64), None)?;
                return self.put(at.address, Scalar::Int(64), bits);
            }
            (&Kind::Sequence(Sequence { count, stride, .. }), _) => {
                let elements = list(json)?;
                let length = elements.len() as u64;
                match count {
                    Some(count) if length > count => {
                        return Err(format!("{length} values do not fit in {count}"));
                    }
                    Some(_) => {}
                    None => self.grow(at.address.saturating_add(stride.saturating_mul(length)))?,
                }
                elements.iter().enumerate().collect()
            }
            (Kind::Struct(_), Json::Object(object)) => by_member(module, ty, object)?,
            (Kind::Struct(members), _) if members.len() == 1 => vec![(0, json)],
            _ => {
                return Err(format!(
                    "{} is not an object with the members of a struct",
                    brief(json)
                ));
            }
        };
        for (index, json) in parts {
            let part = types.part(ty, at, index as u64, self.in_bytes);
            let (ty, at) = part.ok_or("its type is too large")?;
            self.write(json, ty, at)?;
        }
        Ok(())
    }

    /// The bits of a number, or of an address such as `"&nodes+16"`, which leads to a `pointee`.
    fn scalar(&mut self, json: &Json, scalar: Scalar, pointee: Option<Id>) -> Result<u64, String> {
        let Some(reference) = json.as_str().and_then(|text| text.strip_prefix('&')) else {
            return parse_scalar(json, scalar);
        };
        let (name, offset) = reference.split_once('+').unwrap_or((reference, "0"));
        let Some(&start) = self.addresses.get(name) else {
            return Err(format!("`memory` has nothing called `{name}`"));
        };
        let offset: u32 = offset
            .parse()
            .map_err(|_| format!("`{offset}` is not a number of bytes"))?;
        if scalar != Scalar::Int(64) {
            return Err(format!("{json} is an address, which takes 64 bits"));
        }
        let known = self.referenced.entry(name.into()).or_default();
        *known = known.or(pointee);
        Ok(start + u64::from(offset))
    }

    fn put(&mut self, address: u64, scalar: Scalar, bits: u64) -> Result<(), String> {
        let (start, size) = match self.in_bytes {
            true => (address, byte_size(scalar) as usize),
            false => (address.saturating_mul(CELL_BYTES as u64), CELL_BYTES),
        };
        self.grow(start.saturating_add(size as u64))?;
        self.bytes[start as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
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

fn list(json: &Json) -> Result<&[Json], String> {
    match json {
        Json::Array(elements) => Ok(elements),
        _ => Err(format!("{} is not a list", brief(json))),
    }
}

/// What `object` has for the members of the struct `ty`, each with its index.
fn by_member<'j>(
    module: &Module,
    ty: Id,
    object: &'j Map<String, Json>,
) -> Result<Vec<(usize, &'j Json)>, String> {
    let names = member_names(module, ty);
    let find = |(key, value): (&String, &'j Json)| {
        let numbered = || key.parse().ok().filter(|&index| index < names.len());
        match names.iter().position(|name| name == key).or_else(numbered) {
            Some(index) => Ok((index, value)),
            None => Err(format!(
                "`{key}` is not one of the members {}",
                names.join(", ")
            )),
        }
    };
    object.iter().map(find).collect()
}

/// The names of the members of `ty`, with numbers for those that have none.
fn member_names(module: &Module, ty: Id) -> Vec<String> {
    let Type::Struct { members } = module.type_info(ty) else {
        return Vec::new();
    };
    let name = |index: u32| match module.member_name(ty, index) {
        Some(name) if !name.is_empty() => name.into_owned(),
        _ => index.to_string(),
    };
    (0..members.len() as u32).map(name).collect()
}

/// Whether `ty` is made of signed integers.
pub(super) fn is_signed(module: &Module, ty: Id) -> bool {
    let scalar = module.scalar_type(module.without_arrays(ty));
    matches!(module.type_info(scalar), Type::Int { signed: true, .. })
}

/// Memory of `size` bytes or cells as JSON, given how to `read` a scalar. What lies past the end is
/// left out or null.
pub(super) fn decode(
    tables: &Tables,
    view: View,
    size: u64,
    read: &mut dyn FnMut(u64, Scalar) -> Option<u64>,
) -> Json {
    let mut decoder = Decoder {
        tables,
        size,
        in_bytes: !matches!(view, View::Cells(_)),
        read,
        // Only parts that are empty or overlap can be more than this.
        parts_left: (1 << 16) + 16 * size,
    };
    match view {
        View::One(ty) | View::Cells(ty) => decoder.value(ty, Pointer::ORIGIN),
        View::List(ty) => {
            let starts = (0..size).step_by(tables.types[ty].size.clamp(1, MAX_BYTES) as usize);
            starts
                .map(|start| decoder.value(ty, Pointer::ORIGIN.advanced(start)))
                .collect()
        }
        View::Numbers(NumberType { name, scalar }) => {
            let each = byte_size(scalar);
            let number = |index: u64| {
                print_scalar(
                    scalar,
                    name.starts_with('i'),
                    (decoder.read)(index * each, scalar),
                )
            };
            Json::from_iter([(name, (0..size / each).map(number).collect::<Json>())])
        }
    }
}

struct Decoder<'a> {
    tables: &'a Tables<'a>,
    size: u64,
    in_bytes: bool,
    read: &'a mut dyn FnMut(u64, Scalar) -> Option<u64>,
    parts_left: u64,
}

impl Decoder<'_> {
    fn value(&mut self, ty: Id, at: Pointer) -> Json {
        let module = self.tables.module;
        let types = &self.tables.types;
        if let Kind::Leaf(leaf) = types[ty].kind {
            let bits = if at.address < self.size {
                (self.read)(at.address, leaf.scalar)
            } else {
                None
            };
            return print_scalar(leaf.scalar, is_signed(module, ty), bits);
        }
        let is_struct = matches!(types[ty].kind, Kind::Struct(_));
        let mut parts = Vec::new();
        while let Some((part, at)) = types.part(ty, at, parts.len() as u64, self.in_bytes)
            && (is_struct || at.address < self.size)
            && self.parts_left != 0
        {
            self.parts_left -= 1;
            parts.push(self.value(part, at));
        }
        if is_struct {
            member_names(module, ty).into_iter().zip(parts).collect()
        } else {
            parts.into()
        }
    }
}
