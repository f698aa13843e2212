//! The extended instruction sets.

mod amd;
mod debug;
mod glsl;
mod graph_debug;
mod opencl;
mod reflection;
mod source_positions;

use spirvana_grammar::{DebugPrintf, ExtSet};

use super::prelude::*;

const STRING: Spec = Defined(|_, def| def.op == Op::String, "an OpString");
/// How a non-semantic set writes a number.
const WORD: Spec = Defined(
    |m, def| def.op == Op::Constant && is_word(m, def),
    "an OpConstant of a 32-bit unsigned integer",
);

fn is_word(m: &Module, value: Instruction) -> bool {
    let ty = m.result_type(value);
    ty.is_int_of(32) && !ty.signed
}

#[inline]
pub(super) fn signature(inst: Instruction) -> Option<&'static Signature> {
    let number = views::ExtInst::read(inst.args()).number;
    match inst.set()? {
        ExtSet::Glsl => glsl::signature(number.into()),
        ExtSet::OpenCl => opencl::signature(number.into()),
        set @ (ExtSet::ShaderDebug | ExtSet::OpenClDebug) => Some(debug::signature_in(set, number)),
        ExtSet::GraphDebug => graph_debug::signature(number.into()),
        ExtSet::ClspvReflection => reflection::signature(number.into()),
        ExtSet::DebugPrintf if number == DebugPrintf::DebugPrintf.0 => {
            Some(&const { Signature::new(&[STRING], VOID) })
        }
        ExtSet::AmdBallot => amd::ballot::signature(number.into()),
        ExtSet::AmdGcn => amd::gcn::signature(number.into()),
        ExtSet::AmdMinMax => amd::min_max::signature(number.into()),
        ExtSet::AmdVertexParameter => amd::vertex_parameter::signature(number.into()),
        _ => None,
    }
}

pub(super) fn check_module(m: &Module) {
    if m.imports.iter().any(|set| set.is_debug_info()) {
        source_positions::check_all(m);
    }
    if m.imports.contains(&ExtSet::ClspvReflection) {
        reflection::check_kernels(m);
    }
    if m.imports.contains(&ExtSet::GraphDebug) {
        graph_debug::check_operations(m);
    }
}

/// Whether `inst` is the instruction `number` of `set`.
fn is_call(inst: Instruction, set: ExtSet, number: u32) -> bool {
    let call = views::ExtInst::read(inst.args());
    inst.op.is_ext_inst() && inst.set() == Some(set) && call.number == number
}

/// The number that ends the name of an import.
fn version(import: Instruction) -> Option<u32> {
    let name = import.string(views::ExtInstImport::NAME);
    let suffix = name.strip_prefix(import.set()?.import_name())?;
    suffix.parse().ok()
}

pub(super) fn check_import(import: Instruction) -> Check {
    let known = match import.set() {
        // Later versions only add to this set, so a reader can skip what it does not know.
        Some(ExtSet::ShaderDebug) => 100..=u32::MAX,
        Some(set @ (ExtSet::ClspvReflection | ExtSet::GraphDebug | ExtSet::ArmMl)) => {
            1..=set.revision()
        }
        _ => return Ok(()),
    };
    let holds = version(import).is_some_and(|version| known.contains(&version));
    ensure!(
        holds,
        EXTENDED_VERSION,
        "{:?} does not end in a known version of its set",
        import.string(views::ExtInstImport::NAME)
    );
    Ok(())
}

/// Checks that the instruction's set is imported in version `first` or later.
fn since(site: &Site, first: u32) -> Check {
    let import = site.m.def(views::ExtInst::read(site.inst.args()).import);
    let imported = version(import).unwrap_or(first);
    ensure!(
        imported >= first,
        EXTENDED_VERSION.about(import.id()),
        "this {} needs version {first} of its set, found {imported}",
        site.title()
    );
    Ok(())
}
