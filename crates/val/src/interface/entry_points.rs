//! The variables that an entry point lists and uses.

use spirvana_grammar::BuiltIn;
use spirvana_interface::{LayoutRules, Locations, PackedSizes, StaticUse};

use super::references::References;
use super::rules::*;
use super::{built_ins, locations, stages, transform_feedback, viewports};
use crate::memory::{self, Variable};
use crate::mentions::VariableUse;
use crate::prelude::*;

/// The storage classes in which Vulkan lets an entry point list one variable at most.
const SINGLE_IN_VULKAN: [(StorageClass, &str); 4] = [
    (StorageClass::PushConstant, "OpVariable-06673"),
    (
        StorageClass::IncomingRayPayloadKHR,
        "IncomingRayPayloadKHR-04700",
    ),
    (StorageClass::HitAttributeKHR, "HitAttributeKHR-04702"),
    (
        StorageClass::IncomingCallableDataKHR,
        "IncomingCallableDataKHR-04706",
    ),
];

type Variables<'a> = SmallVec<[Variable<'a>; 16]>;

pub(super) fn check(m: &Module, variable_uses: &[VariableUse]) {
    if m.entry_points.is_empty() {
        return;
    }
    let references = References::new(m, variable_uses);
    let mut static_use = StaticUse::new(references, m.calls.bottom_up.iter().copied());
    let mut location_counts = Locations::default();
    let mut captured_sizes = PackedSizes::new(LayoutRules::Scalar);
    let mut listed = Variables::new();
    let mut used = Variables::new();
    for entry in &m.entry_points {
        m.report(entry.inst, check_list(m, entry));
        list_variables(m, entry, &mut listed);
        used.clear();
        if let Some(function) = entry.function {
            static_use.visit(function as u32, |number| {
                used.extend(references.variable(number))
            });
        }
        check_used(m, entry, &listed, &used);
        check_listed(m, entry, &listed);
        if m.is_vulkan() {
            locations::check(m, entry, &listed, &mut location_counts);
            transform_feedback::check(m, entry, &listed, &mut captured_sizes);
        }
    }
}

/// Fills `listed` with the variables that `entry` lists, each once, in the order of their ids.
fn list_variables<'a>(m: &'a Module, entry: &EntryPoint, listed: &mut Variables<'a>) {
    let mut ids = SmallVec::<[u32; 16]>::from_slice(entry.interface);
    ids.sort_unstable();
    ids.dedup();
    listed.clear();
    listed.extend(ids.iter().filter_map(|&id| Variable::named(m, id)));
}

/// Checks the operands of the OpEntryPoint.
fn check_list(m: &Module, entry: &EntryPoint) -> Check {
    for &id in entry.interface {
        let rule = move || INTERFACE_ENTRY.about(id);
        let Some(variable) = Variable::named(m, id) else {
            return fail!(
                rule(),
                "an interface lists variables, but {} is an {}",
                m.name(id),
                m.def(id).op.name()
            );
        };
        ensure!(
            variable.storage != StorageClass::Function,
            rule(),
            "an interface lists global variables, but {variable} is local"
        );
        ensure!(
            m.version >= Version::V1_4 || variable.is_input_or_output(),
            rule(),
            "before SPIR-V 1.4 an interface lists only Input and Output variables, but {variable} \
             is in {} storage",
            variable.storage
        );
    }
    if m.version >= Version::V1_4
        && let Some(id) = repeated(entry.interface.iter().copied())
    {
        return fail!(
            INTERFACE_ENTRY.about(id),
            "{} is listed more than once",
            m.name(id)
        );
    }
    Ok(())
}

fn check_used(m: &Module, entry: &EntryPoint, listed: &[Variable], used: &[Variable]) {
    for &variable in used {
        m.report(variable.inst, check_is_listed(m, entry, listed, variable));
        m.report(variable.inst, memory::check_use(m, entry, variable));
        if m.is_vulkan() {
            built_ins::check_use(m, entry, variable);
        }
    }
    if m.is_vulkan() {
        let storage = StorageClass::PushConstant;
        m.report(
            entry.inst,
            check_single(m, used, storage, "OpEntryPoint-06674"),
        );
        if m.has(Capability::ShaderViewportMaskNV) {
            viewports::check_masks(m, entry, used);
        }
    }
}

fn check_is_listed(
    m: &Module,
    entry: &EntryPoint,
    listed: &[Variable],
    variable: Variable,
) -> Check {
    if m.version < Version::V1_4 && !variable.is_input_or_output() {
        return Ok(());
    }
    ensure!(
        listed
            .binary_search_by_key(&variable.id, |listed| listed.id)
            .is_ok(),
        INTERFACE_MISSING.about(entry.id),
        "the entry point {} uses {variable}, so its OpEntryPoint must list it",
        m.name(entry.id)
    );
    Ok(())
}

fn check_listed(m: &Module, entry: &EntryPoint, listed: &[Variable]) {
    let report = |result| m.report(entry.inst, result);
    for &variable in listed {
        if variable.is_input_or_output() {
            stages::check(m, entry, variable);
        }
    }
    // Most entry points list only inputs and outputs, which most of these rules are not about.
    let lists_others = !listed.iter().all(|variable| variable.is_input_or_output());
    if lists_others {
        let payload = StorageClass::TaskPayloadWorkgroupEXT;
        report(check_single(m, listed, payload, ""));
        report(check_workgroup_blocks(m, listed));
    }
    for storage in [StorageClass::Input, StorageClass::Output] {
        report(check_one_built_in_block(listed, storage));
    }
    if !m.is_vulkan() {
        return;
    }
    if lists_others {
        for (storage, vuid) in SINGLE_IN_VULKAN {
            report(check_single(m, listed, storage, vuid));
        }
    }
    check_built_ins_differ(m, entry, StorageClass::Input, "OpEntryPoint-09658");
    check_built_ins_differ(m, entry, StorageClass::Output, "OpEntryPoint-09659");
    report(locations::check_tile_images(m, listed));
}

fn in_storage<'a>(
    variables: &[Variable<'a>],
    storage: StorageClass,
) -> impl Iterator<Item = Variable<'a>> {
    let variables = variables.iter().copied();
    variables.filter(move |variable| variable.storage == storage)
}

fn check_single(m: &Module, variables: &[Variable], storage: StorageClass, vuid: &str) -> Check {
    if storage == StorageClass::PushConstant && m.has(Capability::PushConstantBanksNV) {
        return Ok(());
    }
    let mut found = in_storage(variables, storage);
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => fail!(
            INTERFACE_COUNT.vuid(vuid).about(second.id),
            "an entry point can have one variable in {storage} storage, found {first} and {second}"
        ),
        _ => Ok(()),
    }
}

fn check_workgroup_blocks(m: &Module, listed: &[Variable]) -> Check {
    let variables = || in_storage(listed, StorageClass::Workgroup);
    let mut typed_blocks =
        variables().filter(|variable| variable.inst.op == Op::Variable && variable.data.is_block());
    let first_block = typed_blocks.next();
    let has_several_blocks = typed_blocks.next().is_some();
    let capability = Capability::WorkgroupMemoryExplicitLayoutKHR;
    for variable in variables() {
        let rule = move || WORKGROUP_BLOCK.about(variable.id);
        let is_block = variable.data.is_block();
        ensure!(
            !is_block || m.has(capability),
            rule(),
            "the Workgroup block {variable} needs the {capability} capability"
        );
        if variable.inst.op == Op::UntypedVariableKHR {
            ensure!(
                is_block || !m.has(Capability::Shader),
                rule(),
                "the untyped Workgroup variable {variable} must be a block"
            );
        } else if is_block {
            ensure!(
                !has_several_blocks || variable.has(Decoration::Aliased),
                rule(),
                "the Workgroup blocks of an entry point share their memory, so {variable} must be \
                 Aliased"
            );
        } else if let Some(block) = first_block {
            return fail!(
                rule(),
                "the Workgroup variable {block} is a block, so {variable} must be one too"
            );
        }
    }
    Ok(())
}

fn check_one_built_in_block(listed: &[Variable], storage: StorageClass) -> Check {
    let mut blocks =
        in_storage(listed, storage).filter(|variable| variable.data.has_built_in_member());
    match (blocks.next(), blocks.next()) {
        (Some(first), Some(second)) => fail!(
            BUILT_IN_REPEATED.about(second.id),
            "an entry point can have one {storage} block of built-ins, found {first} and {second}"
        ),
        _ => Ok(()),
    }
}

/// Before SPIR-V 1.4 a variable may be listed twice, which repeats its built-ins.
fn check_built_ins_differ(m: &Module, entry: &EntryPoint, storage: StorageClass, vuid: &str) {
    let variables = entry
        .interface
        .iter()
        .filter_map(|&id| Variable::named(m, id));
    let built_ins = variables
        .filter(|variable| variable.storage == storage)
        .flat_map(Variable::built_ins)
        .map(|decorated| BuiltIn(decorated.value()));
    let Some(built_in) = repeated(built_ins) else {
        return;
    };
    let failure = |vuid: &str| {
        fail!(
            BUILT_IN_REPEATED.vuid(vuid),
            "the entry point has the {storage} built-in {built_in} more than once"
        )
    };
    m.report(entry.inst, failure(vuid));
    if built_in == BuiltIn::CullPrimitiveEXT {
        m.report(
            entry.inst,
            failure("CullPrimitiveEXT-CullPrimitiveEXT-10591"),
        );
    }
}
