//! Describes what the host binds: descriptors, push constants and descriptor heaps.

use rustc_hash::FxHashMap;
use spirvana_core::{Instruction, Result};
use spirvana_grammar::{BuiltIn, Decoration, Op, StorageClass, views};
use spirvana_interface::{Declarations, Descriptor, DescriptorType, Type, all_members_have};

use crate::constants::spec_ids;
use crate::module::Module;
use crate::types::{Types, image};
use crate::usage::{Access, HeapUse, Usage};
use crate::{Binding, DescriptorHeap, Heap, HeapDescriptor, PushConstants, Reflection, Slot};

/// The offset and the size of a range of push constants are multiples of this.
const PUSH_CONSTANT_ALIGNMENT: u64 = 4;
/// glslang names the counter of a buffer after it, with this ending.
const COUNTER_ENDING: &str = "@count";

/// Adds the resources of the module that has this `number` to `reflection`.
pub fn describe(
    module: &Module,
    number: u32,
    usage: &Usage,
    types: &mut Types,
    reflection: &mut Reflection,
) -> Result<()> {
    let mut describer = Describer {
        module,
        number,
        usage,
        types,
        block_limits: FxHashMap::default(),
    };
    // A binding is large, and a module may have thousands.
    let is_bound =
        |inst: &&Instruction| module.decoration(inst.id(), Decoration::Binding).is_some();
    reflection
        .bindings
        .reserve(module.variables.iter().filter(is_bound).count());
    // The position among the heaps of each variable that is one.
    let mut heaps = FxHashMap::default();
    for (variable, inst) in (0..).zip(&module.variables) {
        let Some((storage, ty)) = module.variable(inst.id()) else {
            continue;
        };
        match storage {
            StorageClass::PushConstant if module.op(ty) == Op::TypeStruct => {
                let block = describer.push_constants(variable, ty)?;
                reflection.push_constants.push(block);
            }
            StorageClass::UniformConstant if let Some(heap) = describer.heap(variable)? => {
                heaps.insert(variable, reflection.descriptor_heaps.len());
                reflection.descriptor_heaps.push(heap);
            }
            StorageClass::UniformConstant
            | StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::TileAttachmentQCOM => {
                let binding = describer.binding(variable, storage, ty)?;
                reflection.bindings.extend(binding);
            }
            _ => {}
        }
    }
    find_counters_by_name(&mut reflection.bindings);

    let mut positions = FxHashMap::default();
    for heap_use in &usage.heap_uses {
        let Some(&heap) = heaps.get(&heap_use.heap) else {
            continue;
        };
        let Some(new) = describer.heap_descriptor(heap_use)? else {
            continue;
        };
        let descriptors = &mut reflection.descriptor_heaps[heap].descriptors;
        let key = (heap, new.descriptor_type, new.block, new.image.clone());
        let position = *positions.entry(key).or_insert(descriptors.len());
        if let Some(known) = descriptors.get_mut(position) {
            known.read |= new.read;
            known.written |= new.written;
        } else {
            descriptors.push(new);
        }
    }
    Ok(())
}

struct Describer<'d, 'm> {
    module: &'d Module<'d>,
    number: u32,
    usage: &'d Usage,
    types: &'d mut Types<'m>,
    /// What the decorations of its members forbid, for each block so far.
    block_limits: FxHashMap<u32, Access>,
}

impl Describer<'_, '_> {
    fn id(&self, variable: u32) -> u32 {
        self.module.variables[variable as usize].id()
    }

    /// A block of GLSL may have no name of its own, and then goes by that of its type.
    fn name(&self, variable: u32, ty: u32) -> Result<Option<String>> {
        match self.module.name(self.id(variable))? {
            None if self.module.op(ty) == Op::TypeStruct => self.module.name(ty),
            name => Ok(name),
        }
    }

    fn block(&mut self, ty: u32) -> Result<Option<u32>> {
        let is_block = self.module.op(ty) == Op::TypeStruct;
        is_block.then(|| self.types.structure(ty)).transpose()
    }

    fn binding(
        &mut self,
        variable: u32,
        storage: StorageClass,
        mut ty: u32,
    ) -> Result<Option<Binding>> {
        let module = self.module;
        let id = self.id(variable);
        // Vulkan allows one level of array. OpenGL, and HLSL before it is legalised, allow more.
        let mut count = 1u64;
        let mut count_constants = Vec::new();
        while let Type::Array {
            element,
            count: length,
        } = Type::of(module, ty)
        {
            module.spend(1)?;
            count = count.saturating_mul(length.unwrap_or(0));
            let length = views::TypeArray::read(module.operands(ty)).length;
            count_constants.extend(spec_ids(module, length)?);
            ty = element;
        }
        let kind = Descriptor::of(module, id).map(|descriptor| descriptor.kind);
        let Some(kind) = kind.or_else(|| DescriptorType::of(module, storage, ty)) else {
            return Ok(None);
        };
        let forbidden = self.forbidden(id, ty);
        let access = self.usage.access[variable as usize];
        let counter = module.decoration(id, Decoration::CounterBuffer);
        Ok(Some(Binding {
            set: set_of(module, id),
            binding: module.decoration(id, Decoration::Binding),
            name: self.name(variable, ty)?,
            descriptor_type: kind,
            count,
            count_constants,
            stages: self.usage.stages[variable as usize],
            entry_points: self.usage.entry_points.successors(variable).to_vec(),
            modules: vec![self.number],
            read: access.contains(Access::READ),
            written: access.contains(Access::WRITE),
            readonly: forbidden.contains(Access::WRITE),
            writeonly: forbidden.contains(Access::READ),
            block: self.block(ty)?,
            image: image(module, ty),
            input_attachment_index: module.decoration(id, Decoration::InputAttachmentIndex),
            counter: counter.and_then(|counter| slot_of(module, counter)),
            user_type: module.decoration_text(id, Decoration::UserTypeGOOGLE)?,
            aliases: Vec::new(),
        }))
    }

    /// What the decorations of the variable `id`, or of all the members of its type, forbid.
    fn forbidden(&mut self, id: u32, ty: u32) -> Access {
        fn forbidden_by(has: impl Fn(Decoration) -> bool) -> Access {
            let mut forbidden = Access::empty();
            forbidden.set(Access::READ, has(Decoration::NonReadable));
            forbidden.set(Access::WRITE, has(Decoration::NonWritable));
            forbidden
        }
        let module = self.module;
        let own = forbidden_by(|kind| module.decoration(id, kind).is_some());
        if module.op(ty) != Op::TypeStruct || module.operands(ty).is_empty() {
            return own;
        }
        let of_members = || forbidden_by(|kind| all_members_have(module, ty, kind));
        own | *self.block_limits.entry(ty).or_insert_with(of_members)
    }

    fn push_constants(&mut self, variable: u32, ty: u32) -> Result<PushConstants> {
        let block = self.types.structure(ty)?;
        let structure = &self.types.structs[block as usize];
        self.module.spend(structure.members.len())?;
        let offsets = structure.members.iter().filter_map(|member| member.offset);
        let start = offsets.min().unwrap_or(0);
        let offset = start - start % PUSH_CONSTANT_ALIGNMENT;
        let size = structure.size.unwrap_or(0).saturating_sub(offset);
        let size = size.checked_next_multiple_of(PUSH_CONSTANT_ALIGNMENT);
        Ok(PushConstants {
            name: self.name(variable, ty)?,
            offset,
            size: size.unwrap_or(u64::MAX),
            stages: self.usage.stages[variable as usize],
            modules: vec![self.number],
            block,
        })
    }

    fn heap(&self, variable: u32) -> Result<Option<DescriptorHeap>> {
        let id = self.id(variable);
        let heap = match self.module.decoration(id, Decoration::BuiltIn).map(BuiltIn) {
            Some(BuiltIn::ResourceHeapEXT) => Heap::Resource,
            Some(BuiltIn::SamplerHeapEXT) => Heap::Sampler,
            _ => return Ok(None),
        };
        Ok(Some(DescriptorHeap {
            heap,
            name: self.module.name(id)?,
            module: self.number,
            stages: self.usage.stages[variable as usize],
            descriptors: Vec::new(),
        }))
    }

    fn heap_descriptor(&mut self, heap_use: &HeapUse) -> Result<Option<HeapDescriptor>> {
        let of_type = DescriptorType::of(self.module, heap_use.storage, heap_use.ty);
        let kind = match (of_type, heap_use.storage) {
            (Some(kind), _) => kind,
            // A buffer behind an untyped pointer need not be accessed as a structure.
            (None, StorageClass::Uniform) => DescriptorType::UniformBuffer,
            (None, StorageClass::StorageBuffer) => DescriptorType::StorageBuffer,
            (None, _) => return Ok(None),
        };
        Ok(Some(HeapDescriptor {
            descriptor_type: kind,
            block: self.block(heap_use.ty)?,
            image: image(self.module, heap_use.ty),
            read: heap_use.access.contains(Access::READ),
            written: heap_use.access.contains(Access::WRITE),
        }))
    }
}

/// OpenGL has no sets, and compilers of GLSL take a missing one for the first.
fn set_of(module: &Module, variable: u32) -> u32 {
    let set = module.decoration(variable, Decoration::DescriptorSet);
    set.unwrap_or(0)
}

fn slot_of(module: &Module, variable: u32) -> Option<Slot> {
    Some(Slot {
        set: set_of(module, variable),
        binding: module.decoration(variable, Decoration::Binding)?,
    })
}

/// Without `SPV_GOOGLE_hlsl_functionality1`, only its name ties a counter to its buffer.
fn find_counters_by_name(bindings: &mut [Binding]) {
    let mut counters = FxHashMap::default();
    for counter in &*bindings {
        if let Some(name) = &counter.name
            && let Some(buffer) = name.strip_suffix(COUNTER_ENDING)
            && let Some(binding) = counter.binding
        {
            let set = counter.set;
            counters.insert(buffer.to_owned(), Slot { set, binding });
        }
    }
    for buffer in bindings.iter_mut().filter(|it| it.counter.is_none()) {
        let name = buffer.name.as_ref();
        buffer.counter = name.and_then(|name| counters.get(name)).cloned();
    }
}
