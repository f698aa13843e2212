//! The global variables of one entry point: where each lies, and what it starts with.

use spirvana_grammar::ExecutionModel;
use spirvana_interface::DescriptorType;
use spirvana_ir::prelude::*;

use super::ports::{self, Port};
use super::tables::{Tables, check_cell_count};
use crate::data::bytes::Arena;
use crate::data::cell::{Cell, Pointer, Space};
use crate::data::fault::Result;
use crate::data::place::{Binding, Region};

#[derive(Default)]
pub(crate) struct Variables {
    /// The cells that each invocation starts with.
    pub invocation_memory: Vec<Cell>,
    /// The cells that each workgroup or patch starts with.
    pub workgroup_memory: Vec<Cell>,
    pub workgroup_bytes: Arena,
    /// The Workgroup variables in `workgroup_memory`, each after its first cell's address.
    workgroup_variables: Vec<(u64, Id)>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub externals: Vec<External>,
    /// What reporting an intersection hands over without naming it.
    pub hit_attributes: Vec<Id>,
}

/// A variable whose contents the host provides, or an argument of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct External {
    pub variable: Id,
    pub region: Region,
    /// The type of one buffer, image or sampler. For an untyped pointer, none is known.
    pub ty: Option<Id>,
    pub is_array: bool,
}

impl External {
    /// Describes `variable`, if the host provides it to a shader.
    pub fn of(tables: &Tables, variable: Id) -> Option<Self> {
        /// The set that stands for OpenGL's uniforms, which have a location and no binding.
        const NO_SET: u32 = u32::MAX;
        /// The set that stands for the descriptor heaps, each of which is a built-in.
        const HEAP_SET: u32 = u32::MAX - 1;

        let module = tables.module;
        if !module.op(variable).is_variable() || tables.types.is_flat {
            return None;
        }
        let decoration = |kind| module.decoration_value(variable, kind);
        let binding = match decoration(Decoration::Binding) {
            Some(number) => Binding {
                set: decoration(Decoration::DescriptorSet).unwrap_or(0),
                number,
            },
            None if let Some(number) = decoration(Decoration::BuiltIn) => Binding {
                set: HEAP_SET,
                number,
            },
            None => Binding {
                set: NO_SET,
                number: decoration(Decoration::Location).or(module.number(variable))?,
            },
        };
        let whole = tables.variable_type(variable).ok();
        let ty = whole.map(|whole| module.without_arrays(whole));
        let class = module.storage_class(variable)?;
        let descriptor = ty.and_then(|ty| DescriptorType::of(module, class, ty.word()));
        let region = match class {
            _ if descriptor == Some(DescriptorType::StorageBuffer) => Region::Storage(binding),
            StorageClass::StorageBuffer | StorageClass::AtomicCounter => Region::Storage(binding),
            StorageClass::Uniform => Region::Uniform(binding),
            StorageClass::UniformConstant => Region::Descriptor(binding),
            StorageClass::PushConstant => Region::PushConstants,
            StorageClass::ShaderRecordBufferKHR => Region::ShaderRecord,
            _ => return None,
        };
        Some(Self {
            variable,
            region,
            ty,
            is_array: descriptor.is_some() && ty != whole,
        })
    }
}

impl Variables {
    /// Gives `variable` cells of an invocation or workgroup, and connects it to the interface.
    pub fn place(
        &mut self,
        tables: &Tables,
        model: ExecutionModel,
        variable: Id,
        is_used: bool,
    ) -> Result<Pointer> {
        let class = tables.module.storage_class(variable);
        let class = class.expect("a variable is a pointer");
        let size = tables
            .types
            .checked_cells(tables.variable_type(variable)?)?;
        let (space, memory) = if class == StorageClass::Workgroup {
            (Space::WORKGROUP, &mut self.workgroup_memory)
        } else if ports::is_shared(class, model) {
            (Space::SHARED_INTERFACE, &mut self.workgroup_memory)
        } else {
            (Space::INVOCATION, &mut self.invocation_memory)
        };
        let at = Pointer::new(space, memory.len() as u64);
        check_cell_count(memory.len() + size)?;
        match tables.initializer(variable) {
            Some(initializer) => memory.extend_from_slice(tables.globals().get(initializer)),
            None => memory.resize(memory.len() + size, Cell::Unwritten),
        }

        if class == StorageClass::Workgroup {
            self.workgroup_variables.push((at.address, variable));
        }
        if class == StorageClass::HitAttributeKHR {
            self.hit_attributes.push(variable);
        }
        if ports::is_input(class, model) {
            self.inputs
                .extend(ports::ports(tables, model, variable, at, is_used)?);
        }
        if ports::is_output(class) {
            self.outputs
                .extend(ports::ports(tables, model, variable, at, is_used)?);
        }
        Ok(at)
    }

    /// Puts the Workgroup `blocks` at one address, as they are views of the same memory.
    pub fn place_blocks(&mut self, tables: &Tables, blocks: &[Id]) -> Result<Pointer> {
        let mut size = 0;
        for &block in blocks {
            size = size.max(tables.types[tables.variable_type(block)?].size);
        }
        let start = self.workgroup_bytes.allocate(size)?;
        // Only zero can be the initializer of workgroup memory.
        if blocks
            .iter()
            .any(|&block| tables.initializer(block).is_some())
        {
            for address in start..start + size {
                self.workgroup_bytes
                    .write(address, spirvana_eval::Scalar::Int(8), Some(0))?;
            }
        }
        Ok(Pointer::new(Space::WORKGROUP_BYTES, start))
    }

    /// The Workgroup variable that holds the cell at `address`.
    pub fn workgroup_variable_at(&self, address: u64) -> Option<Id> {
        let mut from_last = self.workgroup_variables.iter().rev();
        let &(_, variable) = from_last.find(|&&(start, _)| start <= address)?;
        Some(variable)
    }
}
