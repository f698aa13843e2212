//! The rules that shape a module: its sections, ids, types, constants, functions, control flow and
//! entry points.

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
mod roles;
pub(crate) mod rules;
mod type_shapes;
mod types;

pub(crate) use self::ids::Ids;
pub(crate) use self::layout::read_layout;
pub(crate) use self::modes::INTERLOCK_MODES;
pub(crate) use self::type_shapes::check_type;
use crate::mentions::DistantUse;
use crate::prelude::*;

/// The function with the rules of this folder for `op`.
pub(crate) const fn checker(op: Op) -> Option<Checker> {
    Some(match op {
        Op::Capability | Op::ConditionalCapabilityINTEL => environment::capability,
        Op::Extension => environment::extension,
        Op::ExtInstImport => environment::import,
        Op::MemoryModel => |m, _| environment::memory_model(m),
        Op::SamplerImageAddressingModeNV => |_, inst| environment::handle_width(inst),
        Op::ExecutionMode | Op::ExecutionModeId => modes::check,
        Op::MemberName => debug::member_name,
        Op::Line => debug::line,
        Op::SourceContinued
        | Op::TypeStructContinuedINTEL
        | Op::ConstantCompositeContinuedINTEL
        | Op::SpecConstantCompositeContinuedINTEL
        | Op::CompositeConstructContinuedINTEL => layout::continuation,
        Op::TypeForwardPointer => types::forward_pointer,
        Op::Function => functions::function,
        Op::FunctionCall => functions::call,
        Op::Return | Op::ReturnValue => functions::return_from,
        Op::Phi => branches::phi_types,
        Op::BranchConditional => branches::conditional,
        Op::Switch => branches::switch,
        Op::LoopMerge => |_, inst| branches::loop_controls(inst),
        Op::Kill | Op::TerminateInvocation => {
            |m, inst| branches::termination(m, inst, Models::FRAGMENT)
        }
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => {
            |m, inst| branches::termination(m, inst, Models::ANY_HIT)
        }
        Op::AbortKHR => branches::abort,
        Op::LifetimeStart | Op::LifetimeStop => branches::lifetime,
        Op::Undef | Op::PoisonKHR => constants::undefined,
        Op::GraphARM => graphs::graph,
        Op::GraphEntryPointARM => graphs::entry_point,
        _ if op.is_constant() => constants::check,
        _ => return None,
    })
}

/// The rules that are about several instructions at once.
pub(crate) fn check_module(m: &Module, distant_uses: &[DistantUse]) {
    types::check_all(m);
    functions::check_variable_counts(m);
    entry_points::check_all(m);
    flow::check(m, distant_uses);
    if m.has(Capability::GraphARM) {
        graphs::check_module(m);
    }
}
