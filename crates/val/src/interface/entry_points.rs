//! The variables that an entry point lists and uses.

use spirvana_grammar::BuiltIn;

use super::rules::*;
use super::static_use::StaticUse;
use super::{built_ins, locations, stages};
use crate::memory::{self, Variable};
use crate::mentions::VariableUse;
use crate::prelude::*;

/// The storage classes that an interface has at most one variable in, and Vulkan's rule if only Vulkan says so.
const SINGLE: [(StorageClass, Option<&str>); 5] = [
    (StorageClass::PushConstant, Some("OpVariable-06673")),
    (
        StorageClass::IncomingRayPayloadKHR,
        Some("IncomingRayPayloadKHR-04700"),
    ),
    (StorageClass::HitAttributeKHR, Some("HitAttributeKHR-04702")),
    (
        StorageClass::IncomingCallableDataKHR,
        Some("IncomingCallableDataKHR-04706"),
    ),
    (StorageClass::TaskPayloadWorkgroupEXT, None),
];

pub(super) fn check(m: &Module, variable_uses: &[VariableUse]) {
    if m.entry_points.is_empty() {
        return;
    }
    let mut static_use = StaticUse::new(m, variable_uses);
    for entry in &m.entry_points {
        let report = |result| m.report(entry.inst, result);
        report(check_list(m, entry));
        let mut listed = SmallVec::<[_; 16]>::with_capacity(entry.interface.len());
        listed.extend(
            entry
                .interface
                .iter()
                .filter_map(|&id| Variable::named(m, id)),
        );
        listed.sort_unstable_by_key(|variable| variable.id);
        listed.dedup_by_key(|variable| variable.id);
        let (listed, mut push_constants) = (listed.as_slice(), SmallVec::<[_; 2]>::new());
        static_use.visit(entry, |variable| {
            if variable.storage == StorageClass::PushConstant {
                push_constants.push(variable);
            }
            m.report(variable.inst, check_is_listed(m, entry, listed, variable));
            m.report(variable.inst, memory::check_use(m, entry, variable));
            if m.is_vulkan() {
                built_ins::check_use(m, entry, variable);
            }
        });
        for &variable in listed
            .iter()
            .filter(|variable| variable.is_input_or_output())
        {
            stages::check(m, entry, variable);
        }
        for (storage, vuid) in SINGLE
            .into_iter()
            .filter(|(_, vuid)| m.is_vulkan() || vuid.is_none())
        {
            report(check_single(m, listed, storage, vuid.unwrap_or_default()));
        }
        report(check_workgroup_blocks(m, listed));
        for (storage, vuid) in [
            (StorageClass::Input, "OpEntryPoint-09658"),
            (StorageClass::Output, "OpEntryPoint-09659"),
        ] {
            check_built_ins(m, entry, listed, storage, vuid);
        }
        if m.is_vulkan() {
            report(check_single(
                m,
                &push_constants,
                StorageClass::PushConstant,
                "OpEntryPoint-06674",
            ));
            locations::check(m, entry, listed);
            report(locations::check_tile_images(m, listed));
        }
    }
}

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
            "before SPIR-V 1.4 an interface lists only Input and Output variables, but {variable} is in {} storage",
            variable.storage
        );
    }
    match repeated(entry.interface.iter().copied()).filter(|_| m.version >= Version::V1_4) {
        Some(id) => fail!(
            INTERFACE_ENTRY.about(id),
            "{} is listed more than once",
            m.name(id)
        ),
        None => Ok(()),
    }
}

fn check_is_listed(
    m: &Module,
    entry: &EntryPoint,
    listed: &[Variable],
    variable: Variable,
) -> Check {
    ensure!(
        m.version < Version::V1_4 && !variable.is_input_or_output()
            || listed
                .binary_search_by_key(&variable.id, |listed| listed.id)
                .is_ok(),
        INTERFACE_MISSING.about(entry.id),
        "the entry point {} uses {variable}, so its OpEntryPoint must list it",
        m.name(entry.id)
    );
    Ok(())
}

fn check_single(m: &Module, variables: &[Variable], storage: StorageClass, vuid: &str) -> Check {
    let mut found = variables
        .iter()
        .filter(|variable| variable.storage == storage);
    match (found.next(), found.next()) {
        _ if storage == StorageClass::PushConstant && m.has(Capability::PushConstantBanksNV) => {
            Ok(())
        }
        (Some(first), Some(second)) => fail!(
            INTERFACE_COUNT.vuid(vuid).about(second.id),
            "an entry point can have one variable in {storage} storage, found {first} and {second}"
        ),
        _ => Ok(()),
    }
}

fn check_workgroup_blocks(m: &Module, listed: &[Variable]) -> Check {
    let variables = listed
        .iter()
        .filter(|variable| variable.storage == StorageClass::Workgroup);
    let is_block = |variable: &&Variable| variable.data.is_block();
    let mut typed_blocks = variables
        .clone()
        .filter(|variable| variable.inst.op == Op::Variable)
        .filter(is_block);
    let (block, is_shared) = (typed_blocks.next(), typed_blocks.next().is_some());
    let capability = Capability::WorkgroupMemoryExplicitLayoutKHR;
    for variable in variables {
        let rule = move || WORKGROUP_BLOCK.about(variable.id);
        ensure!(
            !is_block(&variable) || m.has(capability),
            rule(),
            "the Workgroup block {variable} needs the {capability} capability"
        );
        if variable.inst.op == Op::UntypedVariableKHR {
            let fits = is_block(&variable) || !m.has(Capability::Shader);
            ensure!(
                fits,
                rule(),
                "the untyped Workgroup variable {variable} must be a block"
            );
        } else if is_block(&variable) {
            ensure!(
                !is_shared || variable.has(Decoration::Aliased),
                rule(),
                "the Workgroup blocks of an entry point share their memory, so {variable} must be Aliased"
            );
        } else if let Some(block) = block {
            return fail!(
                rule(),
                "the Workgroup variable {block} is a block, so {variable} must be one too"
            );
        }
    }
    Ok(())
}

/// Checks the built-ins of one direction.
fn check_built_ins(
    m: &Module,
    entry: &EntryPoint,
    listed: &[Variable],
    storage: StorageClass,
    vuid: &str,
) {
    let variables = listed.iter().filter(|variable| variable.storage == storage);
    let mut blocks = variables.filter(|variable| variable.data.has_built_in_member());
    if let (Some(first), Some(second)) = (blocks.next(), blocks.next()) {
        let rule = BUILT_IN_REPEATED.about(second.id);
        m.report(
            entry.inst,
            fail!(rule, "an entry point can have one {storage} block of built-ins, found {first} and {second}"),
        );
    }
    let mentions = entry
        .interface
        .iter()
        .filter_map(|&id| Variable::named(m, id))
        .filter(|variable| variable.storage == storage);
    let all = mentions
        .flat_map(|variable| built_ins::of(m, variable))
        .map(|decorated| BuiltIn(decorated.value()));
    if m.is_vulkan()
        && let Some(built_in) = repeated(all)
    {
        let message =
            format_args!("the entry point has the {storage} built-in {built_in} more than once");
        m.report(entry.inst, fail!(BUILT_IN_REPEATED.vuid(vuid), "{message}"));
        if built_in == BuiltIn::CullPrimitiveEXT {
            m.report(
                entry.inst,
                fail!(
                    BUILT_IN_REPEATED.vuid("CullPrimitiveEXT-CullPrimitiveEXT-10591"),
                    "{message}"
                ),
            );
        }
    }
}
