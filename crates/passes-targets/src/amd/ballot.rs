//! The instructions of `SPV_AMD_shader_ballot`, as subgroup operations.

use spirvana_grammar::{AmdBallot, BuiltIn, ExecutionModel, Extension, Scope};
use spirvana_ir::Builder;
use spirvana_ir::prelude::*;

use crate::version::require_1_3;

/// The core reduction that replaces `op`. Vulkan has the uniform reductions only through AMD's
/// extension, so there those go too.
fn core_reduction(op: Op, is_vulkan: bool) -> Option<Op> {
    let core = match op {
        Op::GroupIAddNonUniformAMD | Op::GroupIAdd => Op::GroupNonUniformIAdd,
        Op::GroupFAddNonUniformAMD | Op::GroupFAdd => Op::GroupNonUniformFAdd,
        Op::GroupFMinNonUniformAMD | Op::GroupFMin => Op::GroupNonUniformFMin,
        Op::GroupUMinNonUniformAMD | Op::GroupUMin => Op::GroupNonUniformUMin,
        Op::GroupSMinNonUniformAMD | Op::GroupSMin => Op::GroupNonUniformSMin,
        Op::GroupFMaxNonUniformAMD | Op::GroupFMax => Op::GroupNonUniformFMax,
        Op::GroupUMaxNonUniformAMD | Op::GroupUMax => Op::GroupNonUniformUMax,
        Op::GroupSMaxNonUniformAMD | Op::GroupSMax => Op::GroupNonUniformSMax,
        _ => return None,
    };
    let is_uniform = (Op::GroupIAdd..=Op::GroupSMax).contains(&op);
    (is_vulkan || !is_uniform).then_some(core)
}

/// The bits of a lane's number that give its place in its quad.
const WITHIN_QUAD: u32 = 3;
/// The bits of a lane's number that a masked swizzle may change.
const WITHIN_32_LANES: u32 = 31;

pub struct Ballot {
    /// Vulkan has no 64-bit `OpBitCount`, has `Groups` only through AMD's extension, and wants
    /// integer inputs flat.
    is_vulkan: bool,
    /// Whether the capability `Groups` has to stay.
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

    /// Whether a group instruction stays that is not AMD's own, but that only its extension brings
    /// to Vulkan.
    pub fn needs_extension(&self) -> bool {
        self.is_vulkan && self.needs_groups
    }

    /// Replaces `id` if it is a reduction, and otherwise notes whether it needs `Groups`.
    pub fn replace_reduction(&mut self, module: &mut Module, id: Id) {
        let op = module.op(id);
        if let Some(core) = core_reduction(op, self.is_vulkan) {
            module.require_capability(Capability::GroupNonUniformArithmetic);
            let operands: Vec<Arg> = module.args(id).collect();
            module.rewrite(id, core, operands);
        } else if op.info().capabilities().contains(&Capability::Groups) {
            self.needs_groups = true;
        }
    }

    /// Builds what stands for an instruction of the extended set. None if the operands do not fit.
    pub fn extended(
        &mut self,
        code: &mut Builder,
        number: u32,
        ty: Id,
        operands: &[Id],
    ) -> Option<Id> {
        match (AmdBallot(number), operands) {
            (AmdBallot::SwizzleInvocationsAMD, &[data, offsets]) => {
                let source = self.lane_in_quad(code, offsets);
                Some(shuffle_or_zero(code, ty, data, source))
            }
            (AmdBallot::SwizzleInvocationsMaskedAMD, &[data, masks]) => {
                let source = self.masked_lane(code, masks)?;
                Some(shuffle_or_zero(code, ty, data, source))
            }
            (AmdBallot::WriteInvocationAMD, &[others, written, target]) => {
                let is_target = self.is_lane(code, target);
                Some(select(code, ty, is_target, written, others))
            }
            (AmdBallot::MbcntAMD, &[mask]) => Some(self.count_lower_bits(code, ty, mask)),
            _ => None,
        }
    }

    /// The lane of this one's quad that this lane's component of `offsets` names.
    fn lane_in_quad(&mut self, code: &mut Builder, offsets: Id) -> Id {
        let uint = code.module.int_type(32, false);
        let lane = self.read(code, BuiltIn::SubgroupLocalInvocationId, uint);
        let within_quad = code.module.u32_constant(WITHIN_QUAD);
        let place = code.op(Op::BitwiseAnd, uint, &[lane, within_quad]);
        let quad_start = code.op(Op::BitwiseXor, uint, &[lane, place]);
        let offset_type = code.module.scalar_type(code.module.ty(offsets));
        let offset = code.op(Op::VectorExtractDynamic, offset_type, &[offsets, place]);
        code.op(Op::IAdd, uint, &[quad_start, offset])
    }

    /// This lane's number after an and, an or and an exclusive or with the three `masks`.
    fn masked_lane(&mut self, code: &mut Builder, masks: Id) -> Option<Id> {
        if !code.module.is_vector(code.module.ty(masks)) {
            return None;
        }
        let uint = code.module.int_type(32, false);
        let [and_mask, or_mask, xor_mask] = [0, 1, 2].map(|index| {
            let constant = code.module.constant_part(masks, index);
            constant.unwrap_or_else(|| code.extract(masks, &[index]))
        });
        let lane = self.read(code, BuiltIn::SubgroupLocalInvocationId, uint);
        let higher_bits = code.module.u32_constant(!WITHIN_32_LANES);
        let and_mask = code.op(Op::BitwiseOr, uint, &[and_mask, higher_bits]);
        let lane = code.op(Op::BitwiseAnd, uint, &[lane, and_mask]);
        let lane = code.op(Op::BitwiseOr, uint, &[lane, or_mask]);
        Some(code.op(Op::BitwiseXor, uint, &[lane, xor_mask]))
    }

    /// Whether this lane's number is `target`.
    fn is_lane(&mut self, code: &mut Builder, target: Id) -> Id {
        code.module
            .require_capability(Capability::SubgroupBallotKHR);
        code.module.require_extension(Extension::KHR_shader_ballot);
        let uint = code.module.int_type(32, false);
        let lane = self.read(code, BuiltIn::SubgroupLocalInvocationId, uint);
        let boolean = code.module.bool_type();
        code.op(Op::IEqual, boolean, &[lane, target])
    }

    /// How many bits of `mask` are set for the lanes below this one.
    fn count_lower_bits(&mut self, code: &mut Builder, ty: Id, mask: Id) -> Id {
        code.module
            .require_capability(Capability::GroupNonUniformBallot);
        let uint = code.module.int_type(32, false);
        let two_words = code.module.vector_type(uint, 2);
        let four_words = code.module.vector_type(uint, 4);
        let mut lower_lanes = self.read(code, BuiltIn::SubgroupLtMask, four_words);
        // The module may have declared it with signed integers.
        if code.module.ty(lower_lanes) != four_words {
            lower_lanes = code.op(Op::Bitcast, four_words, &[lower_lanes]);
        }

        let mask_type = code.module.ty(mask);
        if code.module.scalar_width(mask_type) != Some(64) {
            let first_32 = code.extract(lower_lanes, &[0]);
            return count_common_bits(code, ty, first_32, mask);
        }
        let first_two = args![lower_lanes, lower_lanes, 0, 1];
        let first_64 = code.inst(Op::VectorShuffle, two_words, first_two);
        if !self.is_vulkan {
            let first_64 = code.op(Op::Bitcast, mask_type, &[first_64]);
            return count_common_bits(code, ty, first_64, mask);
        }
        let halves = code.op(Op::Bitcast, two_words, &[mask]);
        let counts = count_common_bits(code, two_words, first_64, halves);
        let counts = [0, 1].map(|index| code.extract(counts, &[index]));
        code.op(Op::IAdd, ty, &counts)
    }

    /// Loads a built-in input, which is declared as a `ty` if the module lacks it.
    fn read(&mut self, code: &mut Builder, built_in: BuiltIn, ty: Id) -> Id {
        let known = self.inputs.iter().find(|(known, _)| *known == built_in);
        if let Some(&(_, variable)) = known {
            return code.load(variable);
        }
        let variable = find_or_declare(code.module, built_in, ty);
        self.inputs.push((built_in, variable));
        code.load(variable)
    }

    /// Declares what the new code needs.
    pub fn finish(self, module: &mut Module, context: &mut Context) {
        let entry_points: Vec<(Id, EntryPoint)> = module.entry_points().collect();
        for (id, entry) in entry_points {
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
        let groups = module.section(Section::Capabilities).find(is_groups);
        if let Some(groups) = groups
            && !self.needs_groups
        {
            module.remove(groups);
        }
        if module.has_capability(Capability::GroupNonUniform) {
            require_1_3(module, context);
        }
    }
}

fn count_common_bits(code: &mut Builder, ty: Id, bits: Id, mask: Id) -> Id {
    let common = code.op(Op::BitwiseAnd, code.module.ty(bits), &[bits, mask]);
    code.op(Op::BitCount, ty, &[common])
}

/// The input variable for `built_in`. A new one holds a `ty`.
fn find_or_declare(module: &mut Module, built_in: BuiltIn, ty: Id) -> Id {
    let is_its_variable = |&id: &Id| {
        module.decoration_value(id, Decoration::BuiltIn) == Some(built_in.0)
            && module.pointee(id).is_some()
    };
    if let Some(variable) = module.section(Section::Globals).find(is_its_variable) {
        return variable;
    }
    let pointer = module.pointer_type(StorageClass::Input, ty);
    let class = args![StorageClass::Input.0];
    let variable = module.add(Section::Globals, Op::Variable, pointer, class);
    module.decorate(variable, Decoration::BuiltIn, &[built_in.0]);
    variable
}

/// The `data` of the invocation `source`, or zero if that one is inactive.
fn shuffle_or_zero(code: &mut Builder, ty: Id, data: Id, source: Id) -> Id {
    let module = &mut *code.module;
    module.require_capability(Capability::GroupNonUniformBallot);
    module.require_capability(Capability::GroupNonUniformShuffle);
    let subgroup = module.u32_constant(Scope::Subgroup.0);
    let always = module.bool_constant(true);
    let zero = module.null(ty);
    let boolean = module.ty(always);
    let four_words = module.vector_type(module.ty(subgroup), 4);

    let active_lanes = code.op(Op::GroupNonUniformBallot, four_words, &[subgroup, always]);
    let bit_of_source = [subgroup, active_lanes, source];
    let is_active = code.op(Op::GroupNonUniformBallotBitExtract, boolean, &bit_of_source);
    let shuffled = code.op(Op::GroupNonUniformShuffle, ty, &[subgroup, data, source]);
    select(code, ty, is_active, shuffled, zero)
}

fn select(code: &mut Builder, ty: Id, condition: Id, if_true: Id, if_false: Id) -> Id {
    let condition = code.condition_for(ty, condition);
    code.op(Op::Select, ty, &[condition, if_true, if_false])
}
