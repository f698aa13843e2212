//! The instructions of `SPV_AMD_shader_ballot`, as subgroup operations.

use spirvana_grammar::{AmdBallot, BuiltIn, ExecutionModel, Extension, Scope};
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use crate::version::require_1_3;

/// AMD's reduction, the uniform one that its extension also brings to Vulkan, and the core one that replaces both.
const REDUCTIONS: [(Op, Op, Op); 8] = [
    (
        Op::GroupIAddNonUniformAMD,
        Op::GroupIAdd,
        Op::GroupNonUniformIAdd,
    ),
    (
        Op::GroupFAddNonUniformAMD,
        Op::GroupFAdd,
        Op::GroupNonUniformFAdd,
    ),
    (
        Op::GroupFMinNonUniformAMD,
        Op::GroupFMin,
        Op::GroupNonUniformFMin,
    ),
    (
        Op::GroupUMinNonUniformAMD,
        Op::GroupUMin,
        Op::GroupNonUniformUMin,
    ),
    (
        Op::GroupSMinNonUniformAMD,
        Op::GroupSMin,
        Op::GroupNonUniformSMin,
    ),
    (
        Op::GroupFMaxNonUniformAMD,
        Op::GroupFMax,
        Op::GroupNonUniformFMax,
    ),
    (
        Op::GroupUMaxNonUniformAMD,
        Op::GroupUMax,
        Op::GroupNonUniformUMax,
    ),
    (
        Op::GroupSMaxNonUniformAMD,
        Op::GroupSMax,
        Op::GroupNonUniformSMax,
    ),
];

pub struct Ballot {
    /// Vulkan has no 64-bit `OpBitCount`, has `Groups` only through AMD's extension, and wants integer inputs flat.
    is_vulkan: bool,
    needs_groups: bool,
    /// The built-in variables that the new code reads.
    inputs: Vec<(BuiltIn, Id)>,
}

impl Ballot {
    pub fn new(is_vulkan: bool) -> Self {
        Self {
            is_vulkan,
            needs_groups: !is_vulkan,
            inputs: Vec::new(),
        }
    }

    /// Whether a group instruction stays that is not AMD's own, but that only its extension brings to Vulkan.
    pub fn needs_extension(&self) -> bool {
        self.is_vulkan && self.needs_groups
    }

    pub fn replace_reduction(&mut self, module: &mut Module, id: Id) {
        let op = module.op(id);
        match REDUCTIONS
            .iter()
            .find(|&&(amd, uniform, _)| op == amd || op == uniform && self.is_vulkan)
        {
            Some(&(.., core)) => {
                module.require_capability(Capability::GroupNonUniformArithmetic);
                module.rewrite(id, core, module.args(id).collect::<Vec<_>>());
            }
            None => self.needs_groups |= op.info().capabilities().contains(&Capability::Groups),
        }
    }

    pub fn extended(
        &mut self,
        code: &mut Builder,
        number: u32,
        ty: Id,
        operands: &[Id],
    ) -> Option<Id> {
        let uint = code.module.int_type(32, false);
        match (AmdBallot(number), operands) {
            (AmdBallot::SwizzleInvocationsAMD, &[data, offsets]) => {
                let lane = self.read(code, BuiltIn::SubgroupLocalInvocationId, uint);
                let three = code.module.u32_constant(3);
                let in_quad = code.op(Op::BitwiseAnd, uint, &[lane, three]);
                let quad = code.op(Op::BitwiseXor, uint, &[lane, in_quad]);
                let offset_type = code.module.scalar_type(code.module.ty(offsets));
                let offset = code.op(Op::VectorExtractDynamic, offset_type, &[offsets, in_quad]);
                let source = code.op(Op::IAdd, uint, &[quad, offset]);
                Some(shuffle_or_zero(code, ty, data, source))
            }
            (AmdBallot::SwizzleInvocationsMaskedAMD, &[data, masks]) => {
                code.module.part_type(code.module.ty(masks), 0)?;
                let [and, or, xor] = [0, 1, 2].map(|index| {
                    code.module
                        .constant_part(masks, index)
                        .unwrap_or_else(|| code.extract(masks, &[index]))
                });
                let lane = self.read(code, BuiltIn::SubgroupLocalInvocationId, uint);
                let group_of_32 = code.module.u32_constant(!31);
                let and = code.op(Op::BitwiseOr, uint, &[and, group_of_32]);
                let steps = [
                    (Op::BitwiseAnd, and),
                    (Op::BitwiseOr, or),
                    (Op::BitwiseXor, xor),
                ];
                let source = steps
                    .into_iter()
                    .fold(lane, |lane, (op, mask)| code.op(op, uint, &[lane, mask]));
                Some(shuffle_or_zero(code, ty, data, source))
            }
            (AmdBallot::WriteInvocationAMD, &[others, written, target]) => {
                code.module
                    .require_capability(Capability::SubgroupBallotKHR);
                code.module.require_extension(Extension::KHR_shader_ballot);
                let (lane, boolean) = (
                    self.read(code, BuiltIn::SubgroupLocalInvocationId, uint),
                    code.module.bool_type(),
                );
                let is_target = code.op(Op::IEqual, boolean, &[lane, target]);
                Some(select(code, ty, is_target, written, others))
            }
            (AmdBallot::MbcntAMD, &[mask]) => Some(self.count_lower_bits(code, ty, mask)),
            _ => None,
        }
    }

    fn count_lower_bits(&mut self, code: &mut Builder, ty: Id, mask: Id) -> Id {
        code.module
            .require_capability(Capability::GroupNonUniformBallot);
        let (uint, mask_type) = (code.module.int_type(32, false), code.module.ty(mask));
        let [pair, quad] = [2, 4].map(|count| code.module.vector_type(uint, count));
        let lower = self.read(code, BuiltIn::SubgroupLtMask, quad);
        // The module may have declared it with signed integers.
        let lower = if code.module.ty(lower) == quad {
            lower
        } else {
            code.op(Op::Bitcast, quad, &[lower])
        };
        let count_common = |code: &mut Builder, ty, operands: [Id; 2]| {
            let common = code.op(Op::BitwiseAnd, code.module.ty(operands[0]), &operands);
            code.op(Op::BitCount, ty, &[common])
        };
        if code.module.scalar_width(mask_type) != Some(64) {
            let lower = code.inst(Op::CompositeExtract, uint, args![lower, 0]);
            return count_common(code, ty, [lower, mask]);
        }
        let lower = code.inst(Op::VectorShuffle, pair, args![lower, lower, 0, 1]);
        if !self.is_vulkan {
            let lower = code.op(Op::Bitcast, mask_type, &[lower]);
            return count_common(code, ty, [lower, mask]);
        }
        let halves = code.op(Op::Bitcast, pair, &[mask]);
        let counts = count_common(code, pair, [lower, halves]);
        let counts = [0, 1].map(|index| code.extract(counts, &[index]));
        code.op(Op::IAdd, ty, &counts)
    }

    /// Loads a built-in input, which is declared as a `ty` if the module lacks it.
    fn read(&mut self, code: &mut Builder, built_in: BuiltIn, ty: Id) -> Id {
        let known = self
            .inputs
            .iter()
            .find(|input| input.0 == built_in)
            .map(|input| input.1);
        let variable = known.unwrap_or_else(|| {
            let variable = find_or_declare(code.module, built_in, ty);
            self.inputs.push((built_in, variable));
            variable
        });
        code.load(variable)
    }

    /// Declares what the new code needs.
    pub fn finish(self, module: &mut Module, context: &mut Context) {
        for (id, entry) in module.entry_points().collect::<Vec<_>>() {
            for &(_, variable) in &self.inputs {
                if !module.interface(id).iter().any(|listed| listed == variable) {
                    module.push_arg(id, variable);
                }
                if self.is_vulkan && entry.model == ExecutionModel::Fragment {
                    module.decorate(variable, Decoration::Flat, &[]);
                }
            }
        }
        let is_groups = |&id: &Id| module.words(id) == [Capability::Groups.0];
        if let Some(groups) =
            { module.section(Section::Capabilities).find(is_groups) }.filter(|_| !self.needs_groups)
        {
            module.remove(groups);
        }
        if module.has_capability(Capability::GroupNonUniform) {
            require_1_3(module, context);
        }
    }
}

fn find_or_declare(module: &mut Module, built_in: BuiltIn, ty: Id) -> Id {
    let is_it = |&id: &Id| module.decoration_value(id, Decoration::BuiltIn) == Some(built_in.0);
    let found = module
        .section(Section::Globals)
        .filter(is_it)
        .find(|&id| module.pointee(id).is_some());
    found.unwrap_or_else(|| {
        let pointer = module.pointer_type(StorageClass::Input, ty);
        let variable = module.add(
            Section::Globals,
            Op::Variable,
            pointer,
            args![StorageClass::Input.0],
        );
        module.decorate(variable, Decoration::BuiltIn, &[built_in.0]);
        variable
    })
}

/// The `data` of the invocation `source`, or zero if that one is inactive.
fn shuffle_or_zero(code: &mut Builder, ty: Id, data: Id, source: Id) -> Id {
    let module = &mut *code.module;
    module.require_capability(Capability::GroupNonUniformBallot);
    module.require_capability(Capability::GroupNonUniformShuffle);
    let (subgroup, yes, zero) = (
        module.u32_constant(Scope::Subgroup.0),
        module.bool_constant(true),
        module.null(ty),
    );
    let (boolean, mask_type) = (module.ty(yes), module.vector_type(module.ty(subgroup), 4));
    let active = code.op(Op::GroupNonUniformBallot, mask_type, &[subgroup, yes]);
    let is_active = code.op(
        Op::GroupNonUniformBallotBitExtract,
        boolean,
        &[subgroup, active, source],
    );
    let shuffled = code.op(Op::GroupNonUniformShuffle, ty, &[subgroup, data, source]);
    select(code, ty, is_active, shuffled, zero)
}

fn select(code: &mut Builder, ty: Id, condition: Id, if_true: Id, if_false: Id) -> Id {
    let condition = code.condition_for(ty, condition);
    code.op(Op::Select, ty, &[condition, if_true, if_false])
}
