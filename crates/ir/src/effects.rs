//! What each instruction does beside giving its result. Every pass asks here before it removes, merges or moves one.

use spirvana_grammar::{
    AmdGcn, Class, Decoration, ExtSet, Glsl, ImageOperands, MemoryAccess, Op, OpenCl, OperandKind,
};

use crate::views::{ImageType, Load, Store};
use crate::{Arg, Id, Module, Type};

/// A set of effects. An instruction with none is a function of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects(u8);

impl Effects {
    /// No effect.
    pub const PURE: Self = Self(0);
    /// Its result depends on memory or other state that can change.
    pub const READS: Self = Self(1);
    /// It changes memory.
    pub const WRITES: Self = Self(2);
    /// It can be seen even where nothing reads what it writes: volatile, atomic, printing, ending the invocation.
    pub const OBSERVABLE: Self = Self(4);
    /// Other accesses to shared memory may not cross it.
    pub const SYNCHRONIZES: Self = Self(8);
    /// Its result depends on which other invocations execute it.
    pub const CONVERGENT: Self = Self(16);
    /// Some operands make its behaviour undefined, so it may not run where it did not before.
    pub const MAY_TRAP: Self = Self(32);
    /// It has its place or identity for reasons of form: phis, variables, `OpSampledImage`, control flow.
    pub const PINNED: Self = Self(64);
    /// What an instruction that the table does not know may do.
    pub const ANYTHING: Self = Self(127);

    /// Whether it has any of `effects`.
    #[inline]
    pub const fn intersects(self, effects: Self) -> bool {
        self.0 & effects.0 != 0
    }

    /// The same set less `effects`.
    #[inline]
    pub const fn without(self, effects: Self) -> Self {
        Self(self.0 & !effects.0)
    }

    /// Whether the instruction can go once its result is unused.
    #[inline]
    pub fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES | Self::OBSERVABLE | Self::SYNCHRONIZES)
    }

    /// Whether an equal instruction that dominates it gives the same result.
    #[inline]
    pub fn is_repeatable(self) -> bool {
        self.0 & !Self::MAY_TRAP.0 == 0
    }

    /// Whether it may run anywhere that its operands are available.
    #[inline]
    pub fn is_speculatable(self) -> bool {
        self == Self::PURE
    }

    #[inline]
    const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::PURE }
    }
}

impl std::ops::BitOr for Effects {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Module {
    /// What `id` does. A load always reads; whether its memory can change is a question for the alias analysis.
    #[inline]
    pub fn effects(&self, id: Id) -> Effects {
        use Effects as E;
        use Op::*;
        let op = self.op(id);
        match op {
            Load => E::READS | E::MAY_TRAP | self.access_effects(id, self::Load::ACCESS),
            Store => E::WRITES | E::MAY_TRAP | self.access_effects(id, self::Store::ACCESS),
            // Out of bounds, a logical pointer is undefined behaviour only once it is used.
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => E::PURE,
            Phi | Variable | UntypedVariableKHR | SampledImage | FunctionParameter => E::PINNED,
            UDiv | UMod | SDiv | SRem | SMod => {
                E::MAY_TRAP.when(!self.is_safe_divisor(self.arg(id, 1)))
            }
            IAdd | ISub | IMul | SNegate | ShiftLeftLogical if self.may_be_decorated(id) => {
                let mut kinds = self.decorations(id).map(|found| found.kind);
                E::MAY_TRAP.when(kinds.any(|kind| {
                    matches!(kind, Decoration::NoSignedWrap | Decoration::NoUnsignedWrap)
                }))
            }
            VectorExtractDynamic | VectorInsertDynamic | ConvertFToU | ConvertFToS => E::MAY_TRAP,
            ExtInst | ExtInstWithForwardRefsKHR => self.extended_effects(id),
            CooperativeMatrixMulAddKHR
            | CooperativeMatrixReduceEXT
            | CooperativeMatrixConvertUseEXT => E::CONVERGENT,
            CooperativeMatrixTransposeNV
            | CompositeConstructCoopMatQCOM
            | CompositeExtractCoopMatQCOM => E::CONVERGENT,
            CompositeConstructContinuedINTEL => E::ANYTHING,
            _ => match op.info().class {
                Class::Arithmetic
                | Class::Bit
                | Class::RelationalAndLogical
                | Class::Conversion
                | Class::Composite => E::PURE,
                _ => self.rarer_effects(id),
            },
        }
    }

    /// Whether `id` only names an address, or bits that are there already, and so is next to no work.
    #[inline]
    pub fn only_rearranges(&self, id: Id) -> bool {
        use Op::*;
        let op = self.op(id);
        op.is_access_chain()
            || matches!(
                op,
                CompositeExtract
                    | CompositeInsert
                    | CompositeConstruct
                    | VectorShuffle
                    | Bitcast
                    | CopyObject
            )
    }

    fn rarer_effects(&self, id: Id) -> Effects {
        use Effects as E;
        use Op::*;
        let op = self.op(id);
        match op {
            Label | Branch | BranchConditional | Switch | SelectionMerge | LoopMerge | Return
            | ReturnValue | Unreachable => E::PINNED | E::OBSERVABLE,
            Nop
            | Undef
            | SizeOf
            | PoisonKHR
            | ExpectKHR
            | CooperativeMatrixLengthKHR
            | CooperativeMatrixLengthNV => E::PURE,
            FreezeKHR | ArithmeticFenceEXT => E::PINNED,
            CopyMemory | CopyMemorySized => {
                let is_volatile = self
                    .ids(id)
                    .take(2)
                    .any(|pointer| self.is_volatile_memory(pointer));
                let is_ordered = self.copy_masks(id).any(is_ordered_access);
                E::READS | E::WRITES | E::MAY_TRAP | E::OBSERVABLE.when(is_volatile || is_ordered)
            }
            ImageTexelPointer
            | UntypedImageTexelPointerEXT
            | RawAccessChainNV
            | BufferPointerEXT => E::PURE,
            PtrEqual | PtrNotEqual | PtrDiff | GenericPtrMemSemantics => E::PURE,
            _ if op.is_untyped_access_chain() => E::PURE,
            ArrayLength | UntypedArrayLengthKHR => E::MAY_TRAP,

            Image | ImageSparseTexelsResident => E::PURE,
            ImageQueryFormat | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize
            | ImageQueryLevels | ImageQuerySamples => E::MAY_TRAP,
            // A sampled image cannot change while a shader runs.
            ImageSampleExplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageSparseSampleExplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageFetch
            | ImageSparseFetch
            | FragmentFetchAMD
            | FragmentMaskFetchAMD => {
                E::MAY_TRAP | E::READS.when(!self.is_sampled_only(self.arg(id, 0)))
            }
            ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather => {
                E::MAY_TRAP
                    | E::CONVERGENT.when(
                        self.has_capability(spirvana_grammar::Capability::ImageGatherBiasLodAMD),
                    )
            }
            ImageSampleImplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSparseSampleImplicitLod
            | ImageSparseSampleDrefImplicitLod
            | ImageQueryLod
            | ImageSampleFootprintNV => E::MAY_TRAP | E::CONVERGENT,
            ImageRead | ImageSparseRead => {
                E::READS | E::MAY_TRAP | E::OBSERVABLE.when(self.is_volatile_texel_read(id))
            }
            ImageWrite => E::WRITES | E::MAY_TRAP | E::OBSERVABLE,
            ColorAttachmentReadEXT
            | DepthAttachmentReadEXT
            | StencilAttachmentReadEXT
            | IsHelperInvocationEXT => E::READS,
            ReadClockKHR => E::READS | E::OBSERVABLE,

            CooperativeMatrixMulAddNV => E::CONVERGENT,
            CreateTensorLayoutNV
            | CreateTensorViewNV
            | TensorLayoutSetDimensionNV
            | TensorLayoutSetStrideNV
            | TensorLayoutSliceNV
            | TensorLayoutSetClampValueNV
            | TensorLayoutSetBlockSizeNV
            | TensorViewSetDimensionNV
            | TensorViewSetStrideNV
            | TensorViewSetClipNV
            | ConvertUToAccelerationStructureKHR => E::PURE,
            CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV => {
                let mut masks = self.args(id).filter_map(|arg| {
                    if let Arg::Literal(word) = arg {
                        Some(word)
                    } else {
                        None
                    }
                });
                let is_ordered = masks
                    .next()
                    .is_some_and(|mask| is_ordered_access(mask.into()));
                E::READS
                    | E::MAY_TRAP
                    | E::CONVERGENT
                    | E::OBSERVABLE.when(is_ordered || self.is_volatile_memory(self.arg(id, 0)))
            }
            GroupAsyncCopy | UntypedGroupAsyncCopyKHR => E::ANYTHING,
            _ if op.name().starts_with("OpRayQueryGet") => E::READS | E::MAY_TRAP,
            _ if op.is_constant() || op.is_type() => E::PURE,
            _ => match op.info().class {
                Class::Derivative | Class::NonUniform => E::CONVERGENT,
                Class::Group if op.info().has_result => {
                    E::CONVERGENT | E::READS.when(op.name().ends_with("ReadINTEL"))
                }
                _ => E::ANYTHING,
            },
        }
    }

    #[inline]
    fn access_effects(&self, id: Id, mask_position: usize) -> Effects {
        let mask = MemoryAccess(self.words(id).get(mask_position).copied().unwrap_or(0));
        let pointer = self.arg(id, 0);
        let is_ordered = mask.contains(MemoryAccess::Volatile)
            || is_ordered_access(mask) && !self.is_private_memory(pointer);
        Effects::OBSERVABLE.when(is_ordered || self.is_volatile_memory(pointer))
    }

    /// The memory operands of a copy: the target's, then perhaps the source's.
    fn copy_masks(&self, id: Id) -> impl Iterator<Item = MemoryAccess> {
        let mut rest = &self.words(id)[if self.op(id) == Op::CopyMemory { 2 } else { 3 }..];
        std::iter::from_fn(move || {
            let mask = *rest.first()?;
            let parameters = OperandKind::MemoryAccess.parameter_count(mask);
            rest = rest.get(1 + parameters..).unwrap_or_default();
            Some(mask.into())
        })
    }

    fn extended_effects(&self, id: Id) -> Effects {
        use Effects as E;
        let has_pointer = || {
            self.ids(id)
                .skip(1)
                .any(|operand| self.storage_class(operand).is_some())
        };
        match self.extended(id) {
            Some((ExtSet::Glsl, number)) => match Glsl(number) {
                Glsl::Modf | Glsl::Frexp => E::WRITES | E::MAY_TRAP,
                // Implementations take these from derivatives.
                Glsl::InterpolateAtCentroid
                | Glsl::InterpolateAtSample
                | Glsl::InterpolateAtOffset => E::CONVERGENT | E::READS,
                _ => E::PURE,
            },
            Some((ExtSet::OpenCl, number)) if OpenCl(number) == OpenCl::printf || has_pointer() => {
                E::ANYTHING
            }
            Some((ExtSet::AmdGcn, number)) if AmdGcn(number) == AmdGcn::TimeAMD => {
                E::READS | E::OBSERVABLE
            }
            Some((ExtSet::OpenCl | ExtSet::AmdMinMax | ExtSet::AmdGcn, _)) => E::PURE,
            Some((ExtSet::AmdBallot, _)) => E::CONVERGENT,
            Some((ExtSet::AmdVertexParameter, _)) => E::READS,
            Some((set, _)) if set.is_debug_info() => E::PINNED,
            Some((set, _)) if set.is_non_semantic() => E::OBSERVABLE | E::READS.when(has_pointer()),
            _ => E::ANYTHING,
        }
    }

    /// Whether every lane of `divisor` is a constant other than 0 and -1.
    fn is_safe_divisor(&self, divisor: Id) -> bool {
        let is_safe = |scalar| {
            self.constant_i64(scalar)
                .is_some_and(|value| value != 0 && value != -1)
        };
        is_safe(divisor)
            || self.op(divisor) == Op::ConstantComposite && self.ids(divisor).all(is_safe)
    }

    fn is_sampled_only(&self, image: Id) -> bool {
        matches!(self.value_type(image), Type::SampledImage { .. })
            || ImageType::of(self, self.ty(image)).is_some_and(|image| image.sampled == 1)
    }

    fn is_volatile_texel_read(&self, read: Id) -> bool {
        let (image, operands) = (
            self.arg(read, 0),
            ImageOperands(self.words(read).get(2).copied().unwrap_or(0)),
        );
        operands.contains(ImageOperands::VolatileTexel)
            || Load::of(self, image).map_or(self.may_mention(Decoration::Volatile), |load| {
                self.is_volatile_memory(load.pointer)
            })
    }
}

fn is_ordered_access(mask: MemoryAccess) -> bool {
    mask.intersects(
        MemoryAccess::Volatile
            | MemoryAccess::MakePointerAvailable
            | MemoryAccess::MakePointerVisible,
    )
}
