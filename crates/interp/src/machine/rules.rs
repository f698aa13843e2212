//! Tells the checks what the invocations do, and words what they find.

use std::hash::Hash;

use spirvana_grammar::Scope;
use spirvana_ir::prelude::*;

use super::invocation::Invocation;
use super::state::Machine;
use crate::checks::races::{Access, AccessKind};
use crate::data::cell::{History, Pointer};
use crate::data::fault::{Check, Fault, FaultKind};
use crate::data::place::{Place, Region, Resource};
use crate::data::seed;
use crate::program::code::{Step, Traits};
use crate::world::trace::Violation;

/// The race detector follows memory in words of this many bytes.
const WORD_BYTES: u64 = 4;

impl Machine<'_> {
    /// Records that `check` fails on `region` at the instruction `id`, unless it has before.
    pub(super) fn report(
        &mut self,
        check: Check,
        region: Option<Region>,
        id: Id,
        related: Option<(Id, &'static str)>,
        message: impl FnOnce(&Self) -> String,
    ) {
        if !self.trace.has_broken(check, region) {
            let fault = Fault {
                kind: FaultKind::Broken(check),
                message: message(self),
                at: Some(id),
                related,
            };
            self.trace.violations.push(Violation {
                check,
                region,
                fault,
            });
        }
    }

    /// Looks for a race with the access of `id` to `size` bytes or cells at `address`.
    pub(super) fn check_race(
        &mut self,
        invocation: &Invocation,
        id: Id,
        kind: AccessKind,
        (region, address): (Region, u64),
        size: u64,
    ) {
        let is_shared =
            region.is_result() || matches!(region, Region::Workgroup | Region::WorkgroupBytes);
        let Some(races) = self.races.as_mut().filter(|_| is_shared) else {
            return;
        };
        let first_word = race_word(region, address).1;
        let (word_count, bytes) = match size {
            _ if !region.has_layout() => (size, u8::MAX),
            WORD_BYTES.. => (size / WORD_BYTES, u8::MAX),
            _ => (1, ((1 << size) - 1) << (address % WORD_BYTES)),
        };
        let access = Access {
            invocation: invocation.number,
            by: id,
            kind,
            bytes,
        };
        let mut rival = None;
        for word in first_word..first_word + word_count {
            rival = rival.or(races.access((region, word), access));
        }
        let Some(rival) = rival else {
            return;
        };
        let related = (rival.by, "the other access");
        self.report(
            Check::DataRace,
            Some(region),
            id,
            Some(related),
            |machine| {
                let verb = |access: Access| match access.kind.contains(AccessKind::WRITES) {
                    true => "writes",
                    false => "reads",
                };
                format!(
                    "{} {} {} and {} {} it, with no barrier or atomic that orders them",
                    machine.invocation_name(access.invocation),
                    verb(access),
                    machine.memory_name(region, address),
                    machine.invocation_name(rival.invocation),
                    verb(rival),
                )
            },
        );
    }

    /// What messages call the invocation with this `number`.
    pub(super) fn invocation_name(&self, number: u32) -> String {
        let index = self.launch.first + number % self.launch.invocations;
        if self.launch.group_count == [1; 3] {
            return format!("invocation {index}");
        }
        let group = self.groups[(number / self.launch.invocations) as usize];
        format!("invocation {index} of workgroup {group:?}")
    }

    fn memory_name(&self, region: Region, address: u64) -> String {
        match region {
            Region::Workgroup => {
                let variable = self.stage.variables.workgroup_variable_at(address);
                match variable.and_then(|variable| self.module.name(variable)) {
                    Some(name) if !name.is_empty() => format!("workgroup variable `{name}`"),
                    _ => region.to_string(),
                }
            }
            Region::WorkgroupBytes => region.to_string(),
            _ => Place::Memory(region, address).to_string(),
        }
    }

    /// Notes that `step` uses the descriptor `resource`, which `pointer` leads to. The invocations
    /// of a subgroup must agree on the descriptor, unless the module says that they may not.
    pub(super) fn use_descriptor(
        &mut self,
        invocation: &Invocation,
        step: Step,
        resource: Resource,
        pointer: Pointer,
    ) {
        self.trace.touched.entry(resource).or_insert(step.id);
        let is_declared = pointer.history.contains(History::NON_UNIFORM)
            || step.traits.contains(Traits::NON_UNIFORM);
        if is_declared || !self.tables.space(pointer).is_descriptor_array {
            return;
        }
        let region = resource.region;
        let Some(other) = self.dissenter(invocation, Scope::Subgroup, region, resource.element)
        else {
            return;
        };
        self.report(Check::NonUniformIndex, Some(region), step.id, None, |machine| {
            format!(
                "{} and {} use different elements of {region}, and nothing is decorated NonUniform",
                machine.invocation_name(other),
                machine.invocation_name(invocation.number),
            )
        });
    }

    /// An array in the push constants may only have dynamically uniform indices.
    pub(super) fn check_push_constant_index(
        &mut self,
        invocation: &Invocation,
        id: Id,
        at: Pointer,
    ) {
        let region = Region::PushConstants;
        if at.history.contains(History::INDEXES_ARRAY)
            && let Some(other) = self.dissenter(invocation, Scope::Workgroup, region, at.address)
        {
            self.report(Check::NonUniformIndex, Some(region), id, None, |machine| {
                format!(
                    "{} and {} read different elements of an array in the push constants",
                    machine.invocation_name(other),
                    machine.invocation_name(invocation.number),
                )
            });
        }
    }

    /// Checks the result of `id`, which is decorated Uniform or UniformId.
    pub(super) fn check_uniform_claim(&mut self, invocation: &Invocation, id: Id) {
        let values = invocation.values(self.tables);
        let stated_scope = self.module.decoration_value(id, Decoration::UniformId);
        let scope = match stated_scope.map(|word| values.first(self.module.handle(word)).bits()) {
            Some(Some(bits)) => Scope(bits as u32),
            _ => Scope::Subgroup,
        };
        let digest = values
            .get(id)
            .iter()
            .try_fold(0, |digest, cell| Some(seed::digest((digest, cell.bits()?))));
        if let Some(digest) = digest.filter(|_| scope != Scope::Invocation)
            && let Some(other) = self.dissenter(invocation, scope, id.index(), digest)
        {
            self.report(Check::FalseUniform, None, id, None, |machine| {
                format!(
                    "a result is decorated as uniform, but {} and {} disagree on it",
                    machine.invocation_name(other),
                    machine.invocation_name(invocation.number),
                )
            });
        }
    }

    /// An invocation in `scope` that executed this instruction with another `value` of `subject`.
    fn dissenter(
        &mut self,
        invocation: &Invocation,
        scope: Scope,
        subject: impl Hash,
        value: u64,
    ) -> Option<u32> {
        // Without structured control flow, the iterations of a loop cannot be told apart.
        if self.launch.invocations == 1 || !self.module.has_capability(Capability::Shader) {
            return None;
        }
        let subgroup =
            (scope == Scope::Subgroup).then(|| invocation.index / self.launch.subgroup_size);
        let occasion = seed::digest((invocation.dynamic_instance(), subgroup, subject));
        self.agreements
            .dissenter(occasion, invocation.number, value)
    }
}

/// The race detector's name for the word that holds `address`.
pub(super) fn race_word(region: Region, address: u64) -> (Region, u64) {
    if region.has_layout() {
        (region, address / WORD_BYTES)
    } else {
        (region, address)
    }
}
