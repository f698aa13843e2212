//! Works out the pipeline layout, and finds the bindings that modules disagree about.

use std::collections::BTreeMap;

use spirvana_core::{Diagnostic, Error, ErrorKind, Result};
use spirvana_interface::DescriptorType;

use crate::merge::larger_count;
use crate::{Binding, LayoutBinding, PipelineLayout, PushConstantRange, Reflection, Stage, Stages};

/// The layout of `pipeline`, whose bindings are in order.
pub fn pipeline_layout(pipeline: &Reflection) -> Result<PipelineLayout> {
    let mut bindings = Vec::with_capacity(pipeline.bindings.len());
    let mut clashes = Vec::new();
    let is_same_slot = |a: &Binding, b: &Binding| (a.set, a.binding) == (b.set, b.binding);
    for declared in pipeline.bindings.chunk_by(is_same_slot) {
        let Some(number) = declared[0].binding else {
            continue;
        };
        // Vulkan lets a declaration that nothing uses be anything, so those that are used decide.
        let is_used = |binding: &Binding| !binding.stages.is_empty();
        let is_any_used = declared.iter().any(is_used);
        let deciding = declared.iter().filter(|it| is_used(it) || !is_any_used);

        let mut stages = Stages::default();
        let mut count = 1;
        for binding in deciding.clone() {
            stages |= binding.stages;
            count = larger_count(count, binding.count);
        }
        let descriptor_type = common_type(deciding.clone().map(|it| it.descriptor_type));
        if descriptor_type.is_none() {
            clashes.extend(find_clash(pipeline, number, deciding));
        }
        bindings.push(LayoutBinding {
            set: declared[0].set,
            binding: number,
            descriptor_type,
            count,
            stages,
        });
    }
    if !clashes.is_empty() {
        return Err(Error::new(ErrorKind::Failed, clashes));
    }
    Ok(PipelineLayout {
        bindings,
        push_constant_ranges: push_constant_ranges(pipeline),
    })
}

/// The type of descriptor that serves variables of all of `types`, if one does.
fn common_type(mut types: impl Iterator<Item = DescriptorType>) -> Option<DescriptorType> {
    let first = types.next()?;
    types.try_fold(first, DescriptorType::shared_with)
}

/// Looks for two modules that disagree, among declarations that no one type serves. A module that
/// aliases types by itself asks for a mutable descriptor, which serves any of those types.
fn find_clash<'a>(
    pipeline: &Reflection,
    number: u32,
    declared: impl Iterator<Item = &'a Binding>,
) -> Option<Diagnostic> {
    // For each module, its first declaration of each type.
    let mut modules = BTreeMap::<u32, BTreeMap<DescriptorType, &Binding>>::new();
    for binding in declared {
        for &module in &binding.modules {
            let types = modules.entry(module).or_default();
            types.entry(binding.descriptor_type).or_insert(binding);
        }
    }
    let (&first_module, first_types) = modules.iter().rev().max_by_key(|(_, it)| it.len())?;
    let (&second_module, second) = modules.iter().find_map(|(module, types)| {
        let is_served = |kind| {
            let mut offered = first_types.keys();
            offered.any(|&other| other.shared_with(kind).is_some())
        };
        let (_, binding) = types.iter().find(|(kind, _)| !is_served(**kind))?;
        Some((module, binding))
    })?;
    let first = first_types.values().next()?;

    let describe = |binding: &Binding, module: u32| {
        let alias = binding.aliases.iter().find(|it| it.module == module);
        let name = alias.map_or(&binding.name, |alias| &alias.name);
        let name = name.as_ref().map(|name| format!(" (`{name}`)"));
        format!(
            "{}{} in {}",
            binding.descriptor_type.name(),
            name.unwrap_or_default(),
            pipeline.modules[module as usize]
        )
    };
    let message = format!(
        "set {}, binding {number} is {} but {}",
        first.set,
        describe(first, first_module),
        describe(second, second_module)
    );
    let help = "the stages of a pipeline share one layout; give one of them another binding";
    Some(Diagnostic::error("binding-clash", message).with_help(help.to_owned()))
}

/// One range for each stage, over all that the stage uses. Stages with the same range share it.
fn push_constant_ranges(pipeline: &Reflection) -> Vec<PushConstantRange> {
    let mut ranges: Vec<PushConstantRange> = Vec::new();
    for &stage in Stage::ALL {
        let blocks = pipeline.push_constants.iter();
        let used = blocks.filter(|block| block.stages.contains(stage) && block.size != 0);
        let start = used.clone().map(|block| block.offset).min();
        let end = used.map(|it| it.offset.saturating_add(it.size)).max();
        let Some((offset, end)) = start.zip(end) else {
            continue;
        };
        let size = end - offset;
        let is_same = |it: &&mut PushConstantRange| it.offset == offset && it.size == size;
        match ranges.iter_mut().find(is_same) {
            Some(range) => range.stages |= stage.into(),
            None => ranges.push(PushConstantRange {
                stages: stage.into(),
                offset,
                size,
            }),
        }
    }
    ranges
}
