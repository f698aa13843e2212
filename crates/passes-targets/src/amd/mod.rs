//! Replaces `SPV_AMD_shader_ballot`, `SPV_AMD_gcn_shader` and `SPV_AMD_shader_trinary_minmax` with
//! core and KHR code.
//!
//! ```text
//! %r = FMin3AMD %a %b %c    =>    %r = FMin (FMin %a %b) %c
//! ```
//!
//! Each replacement computes what the extension's specification defines. Subgroup operations need
//! SPIR-V 1.3.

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
    let mut declarations = replaced_declarations(module);
    if declarations.is_empty() {
        return Ok(());
    }
    let mut ballot = Ballot::new(context.options.env.is_vulkan());
    let instructions: Vec<Id> = module.everything().collect();
    for id in instructions {
        match module.extended(id) {
            Some((set, number)) => replace_extended(module, &mut ballot, id, set, number)?,
            None => ballot.replace_reduction(module, id),
        }
    }
    if ballot.needs_extension() {
        let kept = module.extension(Extension::AMD_shader_ballot);
        declarations.retain(|&id| Some(id) != kept);
    }
    for declaration in declarations {
        module.remove(declaration);
    }
    ballot.finish(module, context);
    Ok(())
}

/// The imports and the `OpExtension`s of the three extensions.
fn replaced_declarations(module: &Module) -> Vec<Id> {
    let mut declarations = Vec::new();
    for (extension, set) in REPLACED {
        let imports = module.section(Section::Imports);
        declarations.extend(imports.filter(|&import| module.imported_set(import) == Some(set)));
        declarations.extend(module.extension(extension));
    }
    declarations
}

/// Replaces the extended instruction `id`, if `set` is one of the three.
fn replace_extended(
    module: &mut Module,
    ballot: &mut Ballot,
    id: Id,
    set: ExtSet,
    number: u32,
) -> PassResult {
    let operands = module.operands(id).after(ExtInst::OPERANDS).to_vec();
    let ty = module.ty(id);
    let code = &mut module.before(id);
    let last_step = match set {
        ExtSet::AmdBallot => ballot.extended(code, number, ty, &operands),
        ExtSet::AmdGcn => gcn(code, AmdGcn(number), ty, &operands),
        ExtSet::AmdMinMax => min_max(code, AmdMinMax(number), ty, &operands),
        _ => return Ok(()),
    };
    let Some(last_step) = last_step else {
        let message = "the operands do not fit this AMD instruction";
        return Err(PassError::new(id, message));
    };
    // The original takes the last step's place, so that it keeps its id, name and decorations.
    let operands: Vec<Arg> = module.args(last_step).collect();
    module.rewrite(id, module.op(last_step), operands);
    module.remove(last_step);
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
    use AmdMinMax as Amd;
    let &[first, second, third] = operands else {
        return None;
    };
    let [min, max, clamp] = match instruction {
        Amd::FMin3AMD | Amd::FMax3AMD | Amd::FMid3AMD => [Glsl::FMin, Glsl::FMax, Glsl::FClamp],
        Amd::UMin3AMD | Amd::UMax3AMD | Amd::UMid3AMD => [Glsl::UMin, Glsl::UMax, Glsl::UClamp],
        Amd::SMin3AMD | Amd::SMax3AMD | Amd::SMid3AMD => [Glsl::SMin, Glsl::SMax, Glsl::SClamp],
        _ => return None,
    };
    let mut call =
        |function: Glsl, operands: &[Id]| code.extended(ExtSet::Glsl, function.0, ty, operands);
    let extreme = match instruction {
        Amd::FMin3AMD | Amd::UMin3AMD | Amd::SMin3AMD => min,
        Amd::FMax3AMD | Amd::UMax3AMD | Amd::SMax3AMD => max,
        // The median is one value, clamped between the other two.
        _ => {
            let low = call(min, &[second, third]);
            let high = call(max, &[second, third]);
            return Some(call(clamp, &[first, low, high]));
        }
    };
    let of_two = call(extreme, &[first, second]);
    Some(call(extreme, &[of_two, third]))
}
