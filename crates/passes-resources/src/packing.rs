//! Gives the members of a struct the lowest offsets that a set of layout rules allows.
//!
//! Only that struct's offsets change. The arrays, matrices and structs in it may be shared with other blocks, so they
//! keep their strides and offsets, and one that is larger than the rules would make it gets the room that it needs.

use std::sync::Arc;

use spirvana_ir::Action;
use spirvana_ir::prelude::*;

use crate::measure::{Measures, measure};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Std140,
    Std430,
    HlslCbuffer,
    Scalar,
}

/// The variants that allow explicit offsets pack as the plain ones do.
const NAMES: [(&str, Rules); 8] = [
    ("std140", Rules::Std140),
    ("std140EnhancedLayout", Rules::Std140),
    ("std430", Rules::Std430),
    ("std430EnhancedLayout", Rules::Std430),
    ("hlslCbuffer", Rules::HlslCbuffer),
    ("hlslCbufferPackOffset", Rules::HlslCbuffer),
    ("scalar", Rules::Scalar),
    ("scalarEnhancedLayout", Rules::Scalar),
];

/// The bytes of four 32-bit components.
const REGISTER: u64 = 16;
/// Sizes stop growing here, above every offset that SPIR-V can state.
const TOO_LARGE: u64 = 1 << 32;

pub fn parse(argument: &str) -> Result<Action, String> {
    let (name, rules) = argument.rsplit_once(':').unwrap_or_default();
    let Some(&(_, rules)) = NAMES
        .iter()
        .find(|entry| entry.0 == rules && !name.is_empty())
    else {
        let names = NAMES.map(|entry| entry.0).join(", ");
        return Err(format!(
            "must have <name>:<rule> as its argument, where the rule is one of {names}"
        ));
    };
    let name = name.to_owned();
    Ok(Arc::new(move |module, _| run(module, &name, rules)))
}

fn run(module: &mut Module, name: &str, rules: Rules) -> PassResult {
    let is_named = |&id: &Id| {
        module.op(id) == Op::TypeStruct && module.name(id).is_some_and(|found| found == name)
    };
    let structs: Vec<Id> = module.section(Section::Globals).filter(is_named).collect();
    if structs.is_empty() {
        return Err(PassError::new(
            Id::NONE,
            format!("no struct is named {name:?}"),
        ));
    }
    structs
        .into_iter()
        .try_for_each(|structure| pack(module, structure, rules))
}

fn pack(module: &mut Module, structure: Id, rules: Rules) -> PassResult {
    let mut known = Measures::default();
    measure(module, &mut known, structure, |ty, known| {
        rules.extent(module, ty, known)
    });
    let members = members(module, structure);
    let (offsets, packed_end) = rules.offsets(module, &members, &known);
    let is_embedded = module.users(structure).any(|user| {
        module.op(user) == Op::TypeStruct || module.has_decoration(user, Decoration::ArrayStride)
    });
    if is_embedded && packed_end > rules.declared_end(module, &members, &known) {
        return Err(PassError::new(
            structure,
            "the struct would outgrow its place in another type",
        ));
    }
    let offsets: Result<Vec<u32>, _> = offsets.into_iter().map(u32::try_from).collect();
    let offsets =
        offsets.map_err(|_| PassError::new(structure, "an offset does not fit in 32 bits"))?;
    module.leave_groups(structure);
    // A struct without offsets is one that may have none.
    let stated = module
        .decorations(structure)
        .filter(|found| found.kind == Decoration::Offset);
    let stated =
        stated.filter_map(|found| Some((found.inst, *offsets.get(found.member? as usize)?)));
    for (inst, offset) in stated.collect::<Vec<_>>() {
        module.set_decoration_value(inst, offset);
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Member {
    ty: Id,
    offset: u64,
    matrix_stride: u64,
    is_row_major: bool,
}

fn members(module: &Module, structure: Id) -> Vec<Member> {
    let mut members: Vec<_> = module
        .ids(structure)
        .map(|ty| Member {
            ty,
            ..Member::default()
        })
        .collect();
    for found in module.decorations(structure) {
        let Some(member) = found
            .member
            .and_then(|index| members.get_mut(index as usize))
        else {
            continue;
        };
        match (found.kind, found.parameters) {
            (Decoration::Offset, &[offset]) => member.offset = offset.into(),
            (Decoration::MatrixStride, &[stride]) => member.matrix_stride = stride.into(),
            (Decoration::RowMajor, _) => member.is_row_major = true,
            _ => {}
        }
    }
    members
}

#[derive(Clone, Copy, Default)]
struct Extent {
    alignment: u64,
    size: u64,
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.next_multiple_of(alignment.max(1)).min(TOO_LARGE)
}

impl Rules {
    /// The extent of a scalar, vector, pointer or struct. That of a matrix or array depends on the member that it is.
    fn extent(self, module: &Module, ty: Id, known: &Measures<Extent>) -> Extent {
        if module.op(ty) != Op::TypeStruct {
            return self.vector(module, ty, module.lane_count(ty));
        }
        let members = members(module, ty);
        let alignments = members
            .iter()
            .map(|member| self.member(module, member, known).alignment);
        let alignment = self.aggregate_alignment(alignments.max().unwrap_or(1));
        let end = self
            .offsets(module, &members, known)
            .1
            .max(self.declared_end(module, &members, known));
        Extent {
            alignment,
            size: round_up(end, alignment),
        }
    }

    /// The extent of `lanes` of the scalars in `ty`.
    fn vector(self, module: &Module, ty: Id, lanes: u32) -> Extent {
        let scalar = match module.scalar_width(ty) {
            Some(width) => u64::from(width / 8),
            None if module.op(module.scalar_type(ty)) == Op::TypeBool => 4,
            None => 8,
        };
        let is_tight = matches!(self, Self::Scalar | Self::HlslCbuffer);
        let aligned_lanes = if is_tight {
            1
        } else {
            lanes.min(4).next_power_of_two()
        };
        Extent {
            alignment: scalar * u64::from(aligned_lanes),
            size: scalar * u64::from(lanes),
        }
    }

    fn aggregate_alignment(self, alignment: u64) -> u64 {
        if matches!(self, Self::Std140 | Self::HlslCbuffer) {
            alignment.max(REGISTER)
        } else {
            alignment
        }
    }

    fn array(self, element: Extent, length: u64, declared_stride: u64) -> Extent {
        let alignment = self.aggregate_alignment(element.alignment);
        let stride = round_up(element.size, alignment).max(declared_stride);
        // HLSL lets the next member follow the last element without its padding.
        let last = if self == Self::HlslCbuffer {
            element.size
        } else {
            stride
        };
        Extent {
            alignment,
            size: stride
                .saturating_mul(length.saturating_sub(1))
                .min(TOO_LARGE)
                + last,
        }
    }

    fn member(self, module: &Module, member: &Member, known: &Measures<Extent>) -> Extent {
        let (mut arrays, mut ty) = (Vec::new(), member.ty);
        while let Type::Array { element, .. } | Type::RuntimeArray { element } =
            module.type_info(ty)
        {
            arrays.push(std::mem::replace(&mut ty, element));
        }
        let element = match module.type_info(ty) {
            Type::Matrix {
                column,
                count: columns,
            } => {
                let rows = module.lane_count(column);
                let (vectors, lanes) = if member.is_row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                self.array(
                    self.vector(module, ty, lanes),
                    vectors.into(),
                    member.matrix_stride,
                )
            }
            _ => known[&ty],
        };
        arrays.into_iter().rev().fold(element, |element, array| {
            let stride = module
                .decoration_value(array, Decoration::ArrayStride)
                .unwrap_or(0);
            self.array(element, default_length(module, array), stride.into())
        })
    }

    /// The packed offset of each member, and where the last one ends.
    fn offsets(
        self,
        module: &Module,
        members: &[Member],
        known: &Measures<Extent>,
    ) -> (Vec<u64>, u64) {
        let mut end = 0;
        let offsets = members.iter().map(|member| {
            let Extent { alignment, size } = self.member(module, member, known);
            let mut offset = round_up(end, alignment);
            if self == Self::HlslCbuffer && offset % REGISTER + size > REGISTER {
                offset = round_up(offset, REGISTER);
            }
            end = offset + size;
            offset
        });
        (offsets.collect(), end)
    }

    fn declared_end(self, module: &Module, members: &[Member], known: &Measures<Extent>) -> u64 {
        members
            .iter()
            .map(|member| member.offset + self.member(module, member, known).size)
            .max()
            .unwrap_or(0)
    }
}

/// Layouts do not follow specialization, so a length that may be specialized counts with its default.
fn default_length(module: &Module, array: Id) -> u64 {
    match module.type_info(array) {
        Type::Array { length, .. } if module.op(length) == Op::SpecConstant => {
            module.words(length)[0].into()
        }
        Type::Array { .. } => module.part_count(array).unwrap_or(TOO_LARGE),
        _ => 1,
    }
}
