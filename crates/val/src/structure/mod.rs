//! The rules that shape a module: its sections, ids, types, constants, functions, control flow and entry points.

mod branches;
mod constants;
mod constructs;
mod debug;
mod entry_points;
mod environment;
mod features;
mod flow;
mod functions;
mod graphs;
mod ids;
mod layout;
mod modes;
pub(crate) mod rules;
mod type_shapes;
mod types;

pub(crate) use self::ids::check_ids;
pub(crate) use self::layout::check_layout;
pub(crate) use self::type_shapes::check_type;
use crate::prelude::*;

#[inline]
pub(crate) fn check(m: &Module, inst: Instruction) -> Check {
    match inst.op {
        Op::Capability | Op::ConditionalCapabilityINTEL => environment::capability(m, inst),
        Op::Extension => environment::extension(m, inst),
        Op::ExtInstImport => environment::import(m, inst),
        Op::MemoryModel => environment::memory_model(m),
        Op::SamplerImageAddressingModeNV => environment::handle_width(inst),
        Op::ExecutionMode | Op::ExecutionModeId => modes::check(m, inst),
        Op::MemberName => debug::member_name(m, inst),
        Op::Line => debug::file(m, inst.arg(0)),
        Op::TypeForwardPointer => types::forward_pointer(m, inst),
        Op::Function => functions::function(m, inst),
        Op::FunctionCall => functions::call(m, inst),
        Op::Return | Op::ReturnValue => functions::return_from(m, inst),
        Op::Phi => branches::phi_types(m, inst),
        Op::BranchConditional => branches::conditional(m, inst),
        Op::Switch => branches::switch(m, inst),
        Op::LoopMerge => branches::loop_controls(inst),
        Op::Kill | Op::TerminateInvocation => branches::termination(m, inst, Models::FRAGMENT),
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => branches::termination(m, inst, Models::ANY_HIT),
        Op::AbortKHR => branches::abort(m, inst),
        Op::LifetimeStart | Op::LifetimeStop => branches::lifetime(m, inst),
        Op::Undef | Op::PoisonKHR => constants::undefined(m, inst),
        Op::GraphARM => graphs::graph(m, inst),
        Op::GraphEntryPointARM => graphs::entry_point(m, inst),
        op if m.block_of(inst).is_none() && op.is_constant() => constants::check(m, inst),
        _ => Ok(()),
    }
}

/// The rules that are about several instructions at once.
pub(crate) fn check_module(m: &Module, distant_uses: &[ids::DistantUse]) {
    types::check_all(m);
    functions::check_variable_counts(m);
    entry_points::check_all(m);
    flow::check(m, distant_uses);
    if m.has(Capability::GraphARM) {
        graphs::check_module(m);
    }
}

/// Calls `repeat` with each of `items` whose key an earlier one has, and with that one.
fn for_each_repeat<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K, mut repeat: impl FnMut(&T, &T)) {
    items.sort_by_key(&key);
    items.windows(2).filter(|pair| key(&pair[0]) == key(&pair[1])).for_each(|pair| repeat(&pair[1], &pair[0]));
}
