//! Replaces `SPV_AMD_shader_ballot`, `SPV_AMD_gcn_shader` and `SPV_AMD_shader_trinary_minmax` with core and KHR code.
//!
//! ```text
//! %r = FMin3AMD %a %b %c    =>    %r = FMin (FMin %a %b) %c
//! ```
//!
//! Each replacement computes what the extension's specification defines. Subgroup operations need SPIR-V 1.3.

mod ballot;
mod cube;

use spirvana_grammar::{AmdGcn, AmdMinMax, Extension, Glsl, Scope};
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use self::ballot::Ballot;

const REPLACED: [(Extension, ExtSet); 3] = [
    (Extension::AMD_shader_ballot, ExtSet::AmdBallot),
    (Extension::AMD_gcn_shader, ExtSet::AmdGcn),
    (Extension::AMD_shader_trinary_minmax, ExtSet::AmdMinMax),
];

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let is_replaced = |&import: &Id| {
        REPLACED
            .iter()
            .any(|&(_, set)| module.imported_set(import) == Some(set))
    };
    let extensions = REPLACED
        .iter()
        .filter_map(|&(extension, _)| module.extension(extension));
    let declarations: Vec<Id> = module
        .section(Section::Imports)
        .filter(is_replaced)
        .chain(extensions)
        .collect();
    if declarations.is_empty() {
        return Ok(());
    }
    let mut ballot = Ballot::new(context.options.env.is_vulkan());
    for id in module.everything().collect::<Vec<_>>() {
        let Some((set, number)) = module.extended(id) else {
            ballot.replace_reduction(module, id);
            continue;
        };
        let operands = module.operands(id).after(ExtInst::OPERANDS).to_vec();
        let ty = module.ty(id);
        let code = &mut module.before(id);
        let value = match set {
            ExtSet::AmdBallot => ballot.extended(code, number, ty, &operands),
            ExtSet::AmdGcn => gcn(code, AmdGcn(number), ty, &operands),
            ExtSet::AmdMinMax => min_max(code, AmdMinMax(number), ty, &operands),
            _ => continue,
        };
        let value = value
            .ok_or_else(|| PassError::new(id, "the operands do not fit this AMD instruction"))?;
        // The original takes the last step's place, so that it keeps its id, name and decorations.
        module.rewrite(id, module.op(value), module.args(value).collect::<Vec<_>>());
        module.remove(value);
    }
    let kept = module
        .extension(Extension::AMD_shader_ballot)
        .filter(|_| ballot.needs_extension());
    declarations
        .into_iter()
        .filter(|&id| Some(id) != kept)
        .for_each(|id| module.remove(id));
    ballot.finish(module, context);
    Ok(())
}

fn gcn(code: &mut Builder, instruction: AmdGcn, ty: Id, operands: &[Id]) -> Option<Id> {
    match (instruction, operands) {
        (AmdGcn::CubeFaceIndexAMD, &[direction]) => cube::face_index(code, direction),
        (AmdGcn::CubeFaceCoordAMD, &[direction]) => cube::face_coordinate(code, ty, direction),
        (AmdGcn::TimeAMD, []) => {
            code.module.require_capability(Capability::ShaderClockKHR);
            code.module.require_extension(Extension::KHR_shader_clock);
            let subgroup = code.module.u32_constant(Scope::Subgroup.0);
            Some(code.op(Op::ReadClockKHR, ty, &[subgroup]))
        }
        _ => None,
    }
}

fn min_max(code: &mut Builder, instruction: AmdMinMax, ty: Id, operands: &[Id]) -> Option<Id> {
    use AmdMinMax as A;
    let &[a, b, c] = operands else { return None };
    let [min, max, clamp] = match instruction {
        A::FMin3AMD | A::FMax3AMD | A::FMid3AMD => [Glsl::FMin, Glsl::FMax, Glsl::FClamp],
        A::UMin3AMD | A::UMax3AMD | A::UMid3AMD => [Glsl::UMin, Glsl::UMax, Glsl::UClamp],
        A::SMin3AMD | A::SMax3AMD | A::SMid3AMD => [Glsl::SMin, Glsl::SMax, Glsl::SClamp],
        _ => return None,
    };
    let mut call =
        |function: Glsl, operands: &[Id]| code.extended(ExtSet::Glsl, function.0, ty, operands);
    let extreme = match instruction {
        A::FMin3AMD | A::UMin3AMD | A::SMin3AMD => min,
        A::FMax3AMD | A::UMax3AMD | A::SMax3AMD => max,
        _ => {
            let (low, high) = (call(min, &[b, c]), call(max, &[b, c]));
            return Some(call(clamp, &[a, low, high]));
        }
    };
    let first = call(extreme, &[a, b]);
    Some(call(extreme, &[first, c]))
}
