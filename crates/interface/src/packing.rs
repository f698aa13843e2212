//! The lowest offsets that a set of rules allows the members of a structure.
//!
//! The arrays, matrices and structures in it may be shared with other blocks, so they keep their
//! strides and offsets. One that is larger than the rules would make it gets the room that it
//! needs.

use spirvana_grammar::Op;

use crate::layout::{REGISTER, parts, span};
use crate::types::Lanes;
use crate::{Declarations, LayoutRules, MatrixLayout, Measures, Type, array_stride, members};

/// Sizes stop growing here, above every offset that SPIR-V can state.
const TOO_LARGE: u64 = 1 << 32;

/// Where the members of a structure would lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    /// One for each member. After a member of unknown size, they do not fit in 32 bits.
    pub offsets: Vec<u64>,
    /// Where the room of the last member would end.
    pub end: u64,
    /// Where the room of the members ends at the offsets that they have.
    pub declared_end: u64,
    /// The alignment of the structure.
    pub alignment: u64,
}

/// Packs `structure`. A runtime array counts as one element.
pub fn pack(module: &impl Declarations, structure: u32, rules: LayoutRules) -> Packed {
    let mut sizes = PackedSizes::new(rules);
    sizes.size(module, structure);
    Packer { module, rules }.structure(structure, &sizes.rooms)
}

/// The sizes of types when they are packed. Each type is measured once.
pub struct PackedSizes {
    rules: LayoutRules,
    rooms: Rooms,
}

impl PackedSizes {
    /// Sizes under `rules`. Transform feedback packs as [`LayoutRules::Scalar`] does.
    pub fn new(rules: LayoutRules) -> Self {
        Self {
            rules,
            rooms: Rooms::default(),
        }
    }

    /// The bytes that `ty` takes, with the padding at its end. Matrices are column-major.
    pub fn size(&mut self, module: &impl Declarations, ty: u32) -> u64 {
        self.room(module, ty).size
    }

    /// What the offset of `ty` must be a multiple of.
    pub fn alignment(&mut self, module: &impl Declarations, ty: u32) -> u64 {
        self.room(module, ty).alignment
    }

    fn room(&mut self, module: &impl Declarations, ty: u32) -> Room {
        let packer = Packer {
            module,
            rules: self.rules,
        };
        let part_keys = |key| {
            let parts = parts(module, key).into_iter();
            parts.map(|part| packer.key(part.ty, part.matrices))
        };
        let root = (ty, MatrixLayout::default());
        let rule = |key, known: &Rooms| packer.room(key, known);
        self.rooms.measure_by(root, part_keys, rule)
    }
}

/// The bytes that the next member must stay clear of, which include padding at the end.
#[derive(Clone, Copy, Default)]
struct Room {
    size: u64,
    alignment: u64,
}

type Key = (u32, MatrixLayout);
type Rooms = Measures<Room, Key>;

struct Packer<'m, D> {
    module: &'m D,
    rules: LayoutRules,
}

impl<D: Declarations> Packer<'_, D> {
    /// A structure's own members say how its matrices lie, so it is the same in every member.
    fn key(&self, ty: u32, matrices: MatrixLayout) -> Key {
        match self.module.op(ty) {
            Op::TypeStruct => (ty, MatrixLayout::default()),
            _ => (ty, matrices),
        }
    }

    fn room(&self, (ty, matrices): Key, known: &Rooms) -> Room {
        let lanes = |ty| {
            // A handle that is kept in a buffer is a 64-bit number.
            let handle = Lanes {
                size: size_of::<u64>() as u64,
                count: Some(1),
            };
            Lanes::of(self.module, ty).unwrap_or(handle)
        };
        match Type::of(self.module, ty) {
            Type::Struct { .. } => {
                let packed = self.structure(ty, known);
                Room {
                    size: round_up(packed.end.max(packed.declared_end), packed.alignment),
                    alignment: packed.alignment,
                }
            }
            Type::Array { element, count } => {
                let count = match self.module.op(ty) {
                    Op::TypeRuntimeArray => 1,
                    _ => count.unwrap_or(TOO_LARGE),
                };
                let element = known.get(self.key(element, matrices));
                self.array(element, count, array_stride(self.module, ty))
            }
            Type::Matrix { column, count } => {
                let column = lanes(column);
                let rows = column.count.unwrap_or(TOO_LARGE);
                let (vectors, length) = matrices.vectors_and_lanes(count, rows);
                let vector = self.vector(column.size, length);
                self.array(vector, vectors, matrices.stride.map(u64::from))
            }
            _ => {
                let Lanes { size, count } = lanes(ty);
                self.vector(size, count.unwrap_or(TOO_LARGE))
            }
        }
    }

    fn vector(&self, lane_size: u64, lanes: u64) -> Room {
        Room {
            size: lane_size.saturating_mul(lanes).min(TOO_LARGE),
            alignment: self.rules.vector_alignment(lane_size, lanes),
        }
    }

    fn array(&self, element: Room, count: u64, declared_stride: Option<u64>) -> Room {
        let alignment = self.rules.aggregate_alignment(element.alignment);
        let stride = round_up(element.size, alignment).max(declared_stride.unwrap_or(0));
        // HLSL lets the next member follow the last element without its padding.
        let last_size = match self.rules {
            LayoutRules::HlslCbuffer => element.size,
            _ => stride,
        };
        Room {
            size: span(count.max(1), stride, last_size).min(TOO_LARGE),
            alignment,
        }
    }

    fn structure(&self, structure: u32, known: &Rooms) -> Packed {
        let mut packed = Packed {
            offsets: Vec::new(),
            end: 0,
            declared_end: 0,
            alignment: self.rules.aggregate_alignment(1),
        };
        for member in members(self.module, structure) {
            let room = known.get(self.key(member.ty, member.matrices));
            let mut offset = round_up(packed.end, room.alignment);
            let crosses_register = offset % REGISTER + room.size > REGISTER;
            if self.rules == LayoutRules::HlslCbuffer && crosses_register {
                offset = round_up(offset, REGISTER);
            }
            packed.offsets.push(offset);
            packed.end = offset + room.size;
            let declared_end = member.offset.unwrap_or(0).saturating_add(room.size);
            packed.declared_end = packed.declared_end.max(declared_end);
            packed.alignment = packed.alignment.max(room.alignment);
        }
        packed
    }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    let rounded = size.min(TOO_LARGE).next_multiple_of(alignment.max(1));
    rounded.min(TOO_LARGE)
}
