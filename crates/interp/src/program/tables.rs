//! What is known of a module before it runs: its types, its constants, and where each value lives.

use spirvana_eval::{Lane, Modes, Scalar, Shape, Value};
use spirvana_ir::FloatRules;
use spirvana_ir::prelude::*;

use super::types::{MAX_CELLS, Types};
use crate::data::bytes::Arena;
use crate::data::cell::{Cell, Pointer, Space};
use crate::data::fault::{Fault, Result};
use crate::data::place::Region;

pub(crate) struct Tables<'m> {
    pub module: &'m Module,
    pub types: Types<'m>,
    pub float_rules: FloatRules,
    /// The float controls of the entry point that is selected.
    pub modes: Modes,
    pub homes: IdMap<Home>,
    pub constants: Vec<Cell>,
    /// What each [`Space`] stands for.
    spaces: Vec<SpaceInfo>,
}

/// Where a value's cells are: for a global in `constants`, and for a local in its frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct Home {
    pub start: u32,
    pub cells: u32,
    pub is_global: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct SpaceInfo {
    pub region: Region,
    pub is_descriptor_array: bool,
}

/// A flat address space is cut into equal windows. The first is left empty for null, these follow,
/// and then come the arguments of the kernel.
const FLAT_WINDOWS: [Region; 3] = [Region::Stack, Region::WorkgroupBytes, Region::Statics];
const FIRST_ARGUMENT_WINDOW: u64 = 1 + FLAT_WINDOWS.len() as u64;
/// The windows from this one on are for the addresses that a kernel finds in its buffers.
const FIRST_FREE_WINDOW: u64 = 128;
pub(crate) const MAX_ARGUMENTS: usize = (FIRST_FREE_WINDOW - FIRST_ARGUMENT_WINDOW) as usize;

impl<'m> Tables<'m> {
    pub fn new(module: &'m Module, subgroup_size: u32) -> Self {
        let mut tables = Self {
            module,
            types: Types::new(module, subgroup_size),
            float_rules: FloatRules::new(module),
            modes: Modes::default(),
            homes: IdMap::new(module),
            constants: Vec::new(),
            spaces: Vec::new(),
        };
        for (space, region) in [
            (Space::INVOCATION, Region::Invocation),
            (Space::WORKGROUP, Region::Workgroup),
            (Space::SHARED_INTERFACE, Region::SharedInterface),
            (Space::WORKGROUP_BYTES, Region::WorkgroupBytes),
            (Space::PHYSICAL, Region::Physical),
        ] {
            let added = tables.add_space(region, false);
            debug_assert_eq!(added, space);
        }
        tables
    }

    pub fn add_space(&mut self, region: Region, is_descriptor_array: bool) -> Space {
        self.spaces.push(SpaceInfo {
            region,
            is_descriptor_array,
        });
        Space(self.spaces.len() as u32 - 1)
    }

    #[inline]
    pub fn space(&self, pointer: Pointer) -> SpaceInfo {
        self.spaces[pointer.space.0 as usize]
    }

    /// The region that `pointer` leads into, and the same pointer with its address in that region.
    #[inline]
    pub fn locate(&self, pointer: Pointer) -> Result<(Region, Pointer)> {
        if !self.types.is_flat || pointer.space != Space::PHYSICAL {
            return Ok((self.space(pointer).region, pointer));
        }
        let region = match pointer.address / self.window_size() {
            0 => return Err(Fault::undefined("the pointer is null, or made from null")),
            window @ ..FIRST_ARGUMENT_WINDOW => FLAT_WINDOWS[window as usize - 1],
            window @ ..FIRST_FREE_WINDOW => {
                Region::Argument((window - FIRST_ARGUMENT_WINDOW) as u32)
            }
            _ => return Ok((Region::Physical, pointer)),
        };
        let address = pointer.address % self.window_size();
        Ok((region, Pointer { address, ..pointer }))
    }

    /// The flat pointer to `address` of `region`. It undoes [`Self::locate`].
    pub fn flat_pointer(&self, region: Region, address: u64) -> Pointer {
        let window = match region {
            Region::Argument(index) => FIRST_ARGUMENT_WINDOW + u64::from(index),
            _ => {
                let position = FLAT_WINDOWS.iter().position(|&known| known == region);
                1 + position.expect("the region is one of a kernel's") as u64
            }
        };
        Pointer::new(Space::PHYSICAL, window * self.window_size() + address)
    }

    fn window_size(&self) -> u64 {
        /// Room for any index of 32 bits into elements of 16 bytes.
        const WIDE_WINDOW: u64 = 1 << 36;
        match self.types.address.width() {
            32 => Arena::END,
            _ => WIDE_WINDOW,
        }
    }

    /// Adds a variable of type `ty` to the `arena` of `region`, and gives its flat pointer.
    pub fn allocate(
        &self,
        arena: &mut Arena,
        region: Region,
        ty: Id,
        contents: &[Cell],
    ) -> Result<Pointer> {
        let start = arena.allocate(self.types[ty].size)?;
        if !contents.is_empty() {
            let mut cells = contents.iter();
            let at = Pointer::ORIGIN.advanced(start);
            self.types.leaves(ty, at, true, &mut |leaf, address| {
                let cell = cells.next().expect("the contents have the variable's type");
                arena.write(address, leaf.scalar, cell.bits())
            })?;
        }
        Ok(self.flat_pointer(region, start))
    }

    /// The values of the globals, and of the locals in `frame`.
    #[inline]
    pub fn values<'a>(&'a self, frame: &'a [Cell]) -> Values<'a> {
        Values {
            tables: self,
            frame,
        }
    }

    /// The values of the globals alone.
    pub fn globals(&self) -> Values<'_> {
        self.values(&[])
    }

    /// How the instruction `id` rounds, flushes and saturates.
    #[inline]
    pub fn modes_of(&self, id: Id) -> Modes {
        let mut modes = self.modes;
        if self.module.may_be_decorated(id) {
            for found in self.module.decorations(id) {
                modes = modes.with_decoration(found.kind, found.parameters);
            }
        }
        modes
    }

    /// The type that the value `pointer` points to.
    #[inline]
    pub fn pointee(&self, pointer: Id) -> Result<Id> {
        let pointee = self.module.pointee(pointer);
        pointee.ok_or_else(|| Fault::unsupported("an untyped pointer here"))
    }

    /// The type of what a typed or untyped `variable` holds.
    pub fn variable_type(&self, variable: Id) -> Result<Id> {
        match UntypedVariable::of(self.module, variable).and_then(|found| found.data_type) {
            Some(ty) => Ok(ty),
            None => self.pointee(variable),
        }
    }

    /// The value that a typed or untyped `variable` starts with, if it has one.
    pub fn initializer(&self, variable: Id) -> Option<Id> {
        match Variable::of(self.module, variable) {
            Some(typed) => typed.initializer,
            None => UntypedVariable::of(self.module, variable)?.initializer,
        }
    }

    /// The shape of the type `ty`.
    #[inline]
    pub fn shape(&self, ty: Id) -> Result<Shape> {
        self.types[ty].shape.ok_or_else(unsuitable_types)
    }

    /// What the number, vector or matrix `value` is made of.
    #[inline]
    pub fn scalar(&self, value: Id) -> Result<Scalar> {
        let scalar = self.types[self.module.ty(value)].scalar;
        scalar.ok_or_else(unsuitable_types)
    }
}

fn unsuitable_types() -> Box<Fault> {
    Fault::unsupported("this instruction on these types")
}

/// Refuses to hold more than [`MAX_CELLS`].
pub(crate) fn check_cell_count(cells: usize) -> Result {
    if cells > MAX_CELLS {
        let what = format!("more than {MAX_CELLS} live scalars");
        return Err(Fault::too_large(what));
    }
    Ok(())
}

/// The values that one call can see.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub tables: &'a Tables<'a>,
    frame: &'a [Cell],
}

impl<'a> Values<'a> {
    #[inline]
    pub fn get(self, id: Id) -> &'a [Cell] {
        let home = self.tables.homes[id];
        let cells = if home.is_global {
            &self.tables.constants
        } else {
            self.frame
        };
        let start = home.start as usize;
        &cells[start..start + home.cells as usize]
    }

    /// The cell of a scalar, pointer or handle.
    #[inline]
    pub fn first(self, id: Id) -> Cell {
        match self.get(id) {
            [first, ..] => *first,
            [] => Cell::Undefined(id),
        }
    }

    /// The scalar `id`, if it is defined.
    #[inline]
    pub fn lane(self, id: Id) -> Option<Lane> {
        Some(Lane {
            scalar: self.tables.scalar(id).ok()?,
            bits: self.first(id).bits()?,
        })
    }

    /// `id` as `eval` takes it.
    #[inline]
    pub fn value(self, id: Id) -> Result<Value> {
        let shape = self.tables.shape(self.tables.module.ty(id))?;
        let cells = self.get(id);
        Ok(Value::from_fn(shape, |lane| cells[lane].bits()))
    }

    /// The cell of the scalar operand at `position` of the instruction `id`.
    #[inline]
    pub fn operand(self, id: Id, position: usize) -> Cell {
        self.first(self.tables.module.arg(id, position))
    }
}
