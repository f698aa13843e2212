//! Joins the descriptions of modules, so that what they agree on is said once.

use rustc_hash::FxHashMap;
use spirvana_interface::DescriptorType;

use crate::{Alias, BaseType, Binding, DataType, Reflection, Struct};

/// The set, the binding number and the type of a binding.
type Place = (u32, Option<u32>, DescriptorType);

#[derive(Default)]
pub struct Merger {
    pipeline: Reflection,
    /// The position of each structure of the pipeline. It is filled when a second module comes.
    structs: FxHashMap<Struct, u32>,
    /// The positions of the bindings at each place, likewise.
    bindings: FxHashMap<Place, Vec<usize>>,
    /// The position of the push constants with each block.
    push_constants: FxHashMap<u32, usize>,
    /// The position of the last constant with each id, name and type.
    spec_constants: FxHashMap<(u32, Option<String>, BaseType), usize>,
}

impl Merger {
    pub fn add(&mut self, mut module: Reflection) {
        match self.pipeline.modules.len() {
            0 => {
                self.pipeline = module;
                return;
            }
            1 => self.index_first_module(),
            _ => {}
        }
        self.add_types(&mut module);
        self.add_bindings(module.bindings);

        let pipeline = &mut self.pipeline;
        pipeline.modules.append(&mut module.modules);
        pipeline.entry_points.append(&mut module.entry_points);
        let heaps = &mut pipeline.descriptor_heaps;
        heaps.append(&mut module.descriptor_heaps);
        for new in module.push_constants {
            let all = &mut pipeline.push_constants;
            let position = *self.push_constants.entry(new.block).or_insert(all.len());
            match all.get_mut(position) {
                Some(known) if known.modules.last() != new.modules.last() => {
                    known.stages |= new.stages;
                    known.modules.extend(new.modules);
                }
                _ => all.push(new),
            }
        }
        for new in module.spec_constants {
            let all = &mut pipeline.spec_constants;
            let key = (new.id, new.name.clone(), new.ty);
            let position = *self.spec_constants.entry(key).or_insert(all.len());
            match all.get_mut(position) {
                Some(known) if known.default == new.default && known.value == new.value => {
                    known.modules.extend(new.modules);
                    known.modules.dedup();
                }
                _ => all.push(new),
            }
        }
    }

    pub fn finish(mut self) -> Reflection {
        let pipeline = &mut self.pipeline;
        // Bindings are large, and this sort moves each only once.
        let slot = |it: &Binding| (it.set, it.binding);
        if !pipeline.bindings.is_sorted_by_key(slot) {
            pipeline.bindings.sort_by_cached_key(slot);
        }
        pipeline.spec_constants.sort_by_key(|it| it.id);
        self.pipeline
    }

    fn index_first_module(&mut self) {
        let pipeline = &self.pipeline;
        self.structs = pipeline.structs.iter().cloned().zip(0..).collect();
        for (position, binding) in pipeline.bindings.iter().enumerate() {
            let positions = self.bindings.entry(place(binding)).or_default();
            positions.push(position);
        }
        let blocks = pipeline.push_constants.iter().map(|it| it.block);
        self.push_constants = blocks.zip(0..).collect();
        let constants = pipeline.spec_constants.iter();
        let keys = constants.map(|it| (it.id, it.name.clone(), it.ty));
        self.spec_constants = keys.zip(0..).collect();
    }

    /// Moves the tables of `module` into the pipeline's, and renumbers all that refers to them.
    fn add_types(&mut self, module: &mut Reflection) {
        let first_reference = self.pipeline.buffer_references.len() as u32;
        let renumber = |ty: &mut DataType, positions: &[u32]| {
            ty.structure = ty.structure.map(|old| positions[old as usize]);
            ty.reference = ty.reference.map(|old| first_reference + old);
        };
        let mut positions = Vec::with_capacity(module.structs.len());
        for mut structure in module.structs.drain(..) {
            for member in &mut structure.members {
                renumber(&mut member.ty, &positions);
            }
            let position = self.structs.entry(structure).or_insert_with_key(|new| {
                self.pipeline.structs.push(new.clone());
                self.pipeline.structs.len() as u32 - 1
            });
            positions.push(*position);
        }
        for mut reference in module.buffer_references.drain(..) {
            if let Some(pointee) = &mut reference.pointee {
                renumber(pointee, &positions);
            }
            self.pipeline.buffer_references.push(reference);
        }

        for entry_point in &mut module.entry_points {
            let inputs = entry_point.inputs.iter_mut();
            let varyings = inputs
                .chain(&mut entry_point.outputs)
                .chain(&mut entry_point.built_in_inputs)
                .chain(&mut entry_point.built_in_outputs);
            varyings.for_each(|varying| renumber(&mut varying.ty, &positions));
        }
        let heaps = module.descriptor_heaps.iter_mut();
        let descriptors = heaps.flat_map(|heap| &mut heap.descriptors);
        let blocks = (module.push_constants.iter_mut().map(|it| &mut it.block))
            .chain(module.bindings.iter_mut().flat_map(|it| &mut it.block))
            .chain(descriptors.flat_map(|it| &mut it.block));
        blocks.for_each(|block| *block = positions[*block as usize]);
    }

    /// The variables that alias at a place are paired with those of earlier modules in order.
    fn add_bindings(&mut self, bindings: Vec<Binding>) {
        let first_entry_point = self.pipeline.entry_points.len() as u32;
        let mut met = FxHashMap::<Place, usize>::default();
        for mut new in bindings {
            for entry_point in &mut new.entry_points {
                *entry_point += first_entry_point;
            }
            let earlier_aliases = met.entry(place(&new)).or_default();
            let positions = self.bindings.entry(place(&new)).or_default();
            match positions.get(*earlier_aliases) {
                Some(&position) if new.binding.is_some() => {
                    let known = &mut self.pipeline.bindings[position];
                    join(known, new, &self.pipeline.structs);
                }
                _ => {
                    positions.push(self.pipeline.bindings.len());
                    self.pipeline.bindings.push(new);
                }
            }
            *earlier_aliases += 1;
        }
    }
}

fn place(binding: &Binding) -> Place {
    (binding.set, binding.binding, binding.descriptor_type)
}

/// The count that serves two declarations, where 0 is unsized.
pub fn larger_count(first: u64, second: u64) -> u64 {
    if first == 0 || second == 0 {
        0
    } else {
        first.max(second)
    }
}

/// Makes `known` stand for `new` too, which is from a later module.
fn join(known: &mut Binding, new: Binding, structs: &[Struct]) {
    // Once two modules differ, every module has its own declaration on record.
    let differs = known.name != new.name || known.block != new.block;
    if differs && known.aliases.is_empty() {
        let alias = |&module| Alias {
            module,
            name: known.name.clone(),
            block: known.block,
        };
        known.aliases = known.modules.iter().map(alias).collect();
    }
    if !known.aliases.is_empty() {
        known.aliases.push(Alias {
            module: new.modules[0],
            name: new.name.clone(),
            block: new.block,
        });
    }
    let size = |block: Option<u32>| block.and_then(|block| structs[block as usize].size);
    if size(new.block) > size(known.block) {
        known.block = new.block;
    }
    known.name = known.name.take().or(new.name);
    known.count = larger_count(known.count, new.count);
    known.count_constants.extend(new.count_constants);
    known.count_constants.sort_unstable();
    known.count_constants.dedup();
    known.stages |= new.stages;
    known.entry_points.extend(new.entry_points);
    known.modules.extend(new.modules);
    known.read |= new.read;
    known.written |= new.written;
    known.readonly &= new.readonly;
    known.writeonly &= new.writeonly;
    known.counter = known.counter.take().or(new.counter);
    known.user_type = known.user_type.take().or(new.user_type);
}
