//! Buffers as JSON, laid out by the module's own types.
//!
//! A struct is an object with its members' names or numbers as keys. One with a single member may be given as that
//! member. Vectors, matrices and arrays are lists.

use serde_json::Value as Json;
use spirvana_eval::{Lane, Scalar};
use spirvana_ir::prelude::*;

use crate::cell::Pointer;
use crate::program::Program;
use crate::types::{Kind, byte_size};

/// The largest buffer that JSON can describe.
const MAX_BYTES: u64 = 1 << 28;

/// The bits that `json` stands for. Text is for `"nan"`, `"inf"` and the like.
pub(crate) fn parse_scalar(json: &Json, scalar: Scalar) -> Result<u64, String> {
    let integer = json.as_i64().map(i128::from).or(json.as_u64().map(i128::from)).or(json.as_bool().map(i128::from));
    let bits = match scalar {
        Scalar::Float(format) => {
            json.as_f64().or_else(|| json.as_str()?.parse().ok()).map(|number| format.encode(number))
        }
        _ => integer
            .filter(|number| (-i128::from(scalar.sign_bit())..=scalar.mask().into()).contains(number))
            .map(|number| number as u64),
    };
    bits.map(|bits| bits & scalar.mask()).ok_or_else(|| match scalar {
        Scalar::Bool => format!("{json} is not true or false"),
        Scalar::Int(width) => format!("{json} is not an integer of {width} bits"),
        Scalar::Float(_) => format!("{json} is not a number"),
    })
}

/// Null if it is undefined.
pub(crate) fn print_scalar(scalar: Scalar, is_signed: bool, bits: Option<u64>) -> Json {
    let Some(lane) = bits.map(|bits| Lane { scalar, bits }) else { return Json::Null };
    match (scalar, lane.float()) {
        (Scalar::Bool, _) => (lane.bits != 0).into(),
        (_, Some(number)) if !number.is_finite() => number.to_string().into(),
        // The shortest digits that give the same bits.
        (_, Some(number)) => crate::trace::show(scalar, bits).parse().unwrap_or(number).into(),
        _ if is_signed => lane.signed().into(),
        _ => lane.bits.into(),
    }
}

pub(crate) fn is_signed(module: &Module, ty: Id) -> bool {
    matches!(module.type_info(module.scalar_type(module.without_arrays(ty))), Type::Int { signed: true, .. })
}

/// Writes `json` as the `ty` at `at`. What it leaves out is zero.
pub(crate) fn encode(program: &Program, json: &Json, ty: Id, at: Pointer, bytes: &mut Vec<u8>) -> Result<(), String> {
    let types = &program.types;
    let mut grow = |end: u64| {
        let end = Some(end).filter(|&end| end <= MAX_BYTES).ok_or(format!("it is larger than {MAX_BYTES} bytes"))?;
        bytes.resize(bytes.len().max(end as usize), 0);
        Ok::<_, String>(())
    };
    let parts: Vec<&Json> = match (&types[ty].kind, json) {
        (Kind::Leaf(leaf), _) => {
            let (bits, size) =
                (if json.is_null() { 0 } else { parse_scalar(json, leaf.scalar())? }, byte_size(leaf.scalar()));
            grow(at.address + size)?;
            bytes[at.address as usize..][..size as usize].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
            return Ok(());
        }
        (_, Json::Null) => Vec::new(),
        (&Kind::Sequence { count, stride, .. }, Json::Array(elements)) => {
            match count {
                Some(count) if elements.len() as u64 > count => {
                    return Err(format!("{} values do not fit in {count}", elements.len()));
                }
                Some(_) => {}
                None => grow(at.address.saturating_add(stride.saturating_mul(elements.len() as u64)))?,
            }
            elements.iter().collect()
        }
        (Kind::Struct(members), Json::Object(object)) => {
            let names: Vec<String> = (0..members.len()).map(|index| member_name(program.module, ty, index)).collect();
            let mut parts = vec![&Json::Null; names.len()];
            for (key, value) in object {
                let index = names.iter().position(|name| name == key).or(key.parse().ok());
                let part = index.and_then(|index| parts.get_mut(index));
                *part.ok_or_else(|| format!("`{key}` is not one of the members {}", names.join(", ")))? = value;
            }
            parts
        }
        (Kind::Struct(members), _) if members.len() == 1 => vec![json],
        (Kind::Struct(_), _) => return Err(format!("{json} is not an object with the members of a struct")),
        _ => return Err(format!("{json} is not a list")),
    };
    for index in 0..types.count(ty).unwrap_or(parts.len() as u64) {
        let Some((part, at)) = types.part(ty, at, index, true) else { break };
        encode(program, parts.get(index as usize).unwrap_or(&&Json::Null), part, at, bytes)?;
    }
    Ok(())
}

/// The `ty` at `at` in a buffer that ends at `end`, given how to `read` a scalar.
pub(crate) fn decode(
    program: &Program,
    ty: Id,
    at: Pointer,
    end: u64,
    read: &mut impl FnMut(u64, Scalar) -> Option<u64>,
) -> Json {
    let (module, types) = (program.module, &program.types);
    if let Kind::Leaf(leaf) = types[ty].kind {
        return print_scalar(leaf.scalar(), is_signed(module, ty), read(at.address, leaf.scalar()));
    }
    let parts = (0..end).map_while(|index| types.part(ty, at, index, true));
    if let Kind::Struct(_) = types[ty].kind {
        let member = |(index, (part, at))| (member_name(module, ty, index), decode(program, part, at, end, read));
        return Json::Object(parts.enumerate().map(member).collect());
    }
    parts.take_while(|part| part.1.address < end).map(|(part, at)| decode(program, part, at, end, read)).collect()
}

fn member_name(module: &Module, ty: Id, index: usize) -> String {
    module.member_name(ty, index as u32).filter(|name| !name.is_empty()).map_or(index.to_string(), String::from)
}
