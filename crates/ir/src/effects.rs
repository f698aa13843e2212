//! What each instruction does beside giving its result. Every pass asks here before it removes one.
//! Whether one may run in another place is a question for `placement`, which builds on this table.

use bitflags::bitflags;
use spirvana_grammar::{
    AmdGcn, Capability, Class, Decoration, ExtSet, Glsl, ImageOperands, MemoryAccess, Op, OpenCl,
    OperandKind,
};

use crate::views::{
    Arithmetic, CopyMemory, CopyMemorySized, ExtInst, ImageFetch, ImageRead, ImageType, Load,
    MatrixLoad, Store,
};
use crate::{Arg, Id, Module, Type};

bitflags! {
    /// A set of effects. An instruction with none is a function of its operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// Its result depends on memory or other state that can change.
        const READS = 1;
        /// It changes memory.
        const WRITES = 1 << 1;
        /// It can be seen even where nothing reads what it writes: it is volatile or atomic,
        /// prints, or ends the invocation.
        const OBSERVABLE = 1 << 2;
        /// Other accesses to shared memory may not cross it.
        const SYNCHRONIZES = 1 << 3;
        /// Its result depends on which other invocations execute it.
        const CONVERGENT = 1 << 4;
        /// Some operands make its behaviour undefined, so it may not run where it did not before.
        const MAY_TRAP = 1 << 5;
        /// It has its place or identity for reasons of form: phis, variables, `OpSampledImage` and
        /// control flow.
        const PINNED = 1 << 6;
    }
}

impl Effects {
    /// No effect.
    pub const PURE: Self = Self::empty();
    /// What an instruction that the table does not know may do.
    pub const ANYTHING: Self = Self::all();

    /// Whether the instruction can go once its result is unused.
    #[inline]
    pub fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES | Self::OBSERVABLE | Self::SYNCHRONIZES)
    }

    /// Whether its result depends on its operands alone.
    #[inline]
    pub fn is_repeatable(self) -> bool {
        Self::MAY_TRAP.contains(self)
    }

    /// Whether its result depends on its operands alone, and no operands make it misbehave.
    #[inline]
    pub fn is_speculatable(self) -> bool {
        self.is_empty()
    }

    #[inline]
    const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::PURE }
    }
}

impl Module {
    /// What `id` does. A load always reads; whether its memory can change is a question for the
    /// alias analysis.
    #[inline]
    pub fn effects(&self, id: Id) -> Effects {
        use Effects as E;
        use Op::*;
        let op = self.op(id);
        match op {
            Load => E::READS | E::MAY_TRAP | self.access_effects(id, self::Load::ACCESS),
            Store => E::WRITES | E::MAY_TRAP | self.access_effects(id, self::Store::ACCESS),
            // `placement` judges their indices, which takes longer than most askers can afford.
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => E::PURE,
            Phi | Variable | UntypedVariableKHR | SampledImage | FunctionParameter => E::PINNED,
            UDiv | UMod | SDiv | SRem | SMod => {
                E::MAY_TRAP.when(!self.is_safe_divisor(self.arg(id, Arithmetic::OPERAND_2)))
            }
            IAdd | ISub | IMul | SNegate | ShiftLeftLogical => {
                E::MAY_TRAP.when(self.promises_not_to_wrap(id))
            }
            VectorExtractDynamic | VectorInsertDynamic | ExtractSubArrayQCOM => E::MAY_TRAP,
            ConvertFToU | ConvertFToS => E::MAY_TRAP,
            ExtInst | ExtInstWithForwardRefsKHR => self.extended_effects(id),
            // The invocations that share a cooperative matrix exchange its components.
            CooperativeMatrixMulAddKHR
            | CooperativeMatrixConvertUseEXT
            | CooperativeMatrixTransposeNV
            | CompositeConstructCoopMatQCOM
            | CompositeExtractCoopMatQCOM => E::CONVERGENT,
            // A long composite and its continuations must stay together, and nothing ties them.
            CompositeConstructContinuedINTEL => E::ANYTHING,
            CompositeConstruct => E::ANYTHING.when(self.has_continuation(id)),
            _ => match op.info().class {
                Class::Arithmetic
                | Class::Bit
                | Class::RelationalAndLogical
                | Class::Conversion
                | Class::Composite => E::PURE,
                Class::Image => self.image_effects(id),
                _ => self.rarer_effects(id),
            },
        }
    }

    /// Whether `id` takes a derivative, openly or to choose a level of detail.
    #[doc(hidden)]
    #[inline]
    pub fn takes_derivative(&self, id: Id) -> bool {
        self.op(id).may_take_derivatives() && self.effects(id).contains(Effects::CONVERGENT)
    }

    fn image_effects(&self, id: Id) -> Effects {
        use Effects as E;
        use Op::*;
        match self.op(id) {
            Image | ImageSparseTexelsResident => E::PURE,
            ImageQueryFormat | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize
            | ImageQueryLevels | ImageQuerySamples => E::MAY_TRAP,
            ImageSampleExplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageSparseSampleExplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageFetch
            | ImageSparseFetch => self.fetch_effects(id),
            ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather => {
                let may_choose_level = self.has_capability(self::Capability::ImageGatherBiasLodAMD);
                E::MAY_TRAP | E::CONVERGENT.when(may_choose_level)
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
            ColorAttachmentReadEXT | DepthAttachmentReadEXT | StencilAttachmentReadEXT => E::READS,
            _ => E::ANYTHING,
        }
    }

    /// A sampled image cannot change while a shader runs.
    fn fetch_effects(&self, id: Id) -> Effects {
        let image = self.arg(id, ImageFetch::IMAGE);
        let is_sampled_only = matches!(self.value_type(image), Type::SampledImage { .. })
            || ImageType::of(self, self.ty(image)).is_some_and(|ty| ty.sampled == 1);
        Effects::MAY_TRAP | Effects::READS.when(!is_sampled_only)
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
            CopyMemory | CopyMemorySized => self.copy_effects(id),
            RawAccessChainNV | PtrEqual | PtrNotEqual | GenericPtrMemSemantics => E::PURE,
            _ if op.is_untyped_access_chain() => E::PURE,
            // These read a descriptor, which may be unbound.
            ImageTexelPointer
            | UntypedImageTexelPointerEXT
            | BufferPointerEXT
            | ArrayLength
            | UntypedArrayLengthKHR => E::MAY_TRAP,
            PtrDiff => E::MAY_TRAP,
            FragmentFetchAMD | FragmentMaskFetchAMD => self.fetch_effects(id),
            IsHelperInvocationEXT => E::READS,
            ReadClockKHR => E::READS | E::OBSERVABLE,

            // Which components an invocation holds depends on who it is.
            CooperativeMatrixMulAddNV
            | CooperativeMatrixReduceEXT
            | CooperativeMatrixGetCoordinateEXT => E::CONVERGENT,
            CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV => self.matrix_load_effects(id),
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

            GroupAsyncCopy | UntypedGroupAsyncCopyKHR => E::ANYTHING,
            _ if op.is_subgroup_block_read() => E::CONVERGENT | E::READS | E::MAY_TRAP,
            _ if op.is_ray_query_getter() => E::READS | E::MAY_TRAP,
            _ if op.is_constant() || op.is_type() => E::PURE,
            _ => match op.info().class {
                Class::Derivative | Class::NonUniform => E::CONVERGENT,
                Class::Group if op.info().has_result => E::CONVERGENT,
                _ => E::ANYTHING,
            },
        }
    }

    /// What the memory operands of a load or store, at `mask_position`, and its memory add.
    #[inline]
    fn access_effects(&self, id: Id, mask_position: usize) -> Effects {
        const { assert!(Load::POINTER == Store::POINTER) };
        let pointer = self.arg(id, Load::POINTER);
        let mask = match self.words(id).get(mask_position) {
            Some(&word) => MemoryAccess(word),
            None => MemoryAccess::None,
        };
        let is_ordered = mask.contains(MemoryAccess::Volatile)
            || is_ordered_access(mask) && !self.is_private_memory(pointer);
        Effects::OBSERVABLE.when(is_ordered || self.is_volatile_memory(pointer))
    }

    fn copy_effects(&self, id: Id) -> Effects {
        let mut is_observable = [CopyMemory::TARGET, CopyMemory::SOURCE]
            .into_iter()
            .any(|position| self.is_volatile_memory(self.arg(id, position)));
        // The target's memory operands come first, and then perhaps the source's.
        let mut position = match self.op(id) {
            Op::CopyMemory => CopyMemory::ACCESS,
            _ => CopyMemorySized::ACCESS,
        };
        while let Some(&mask) = self.words(id).get(position) {
            is_observable |= is_ordered_access(MemoryAccess(mask));
            position += 1 + OperandKind::MemoryAccess.parameter_count(mask);
        }
        let effects = Effects::READS | Effects::WRITES | Effects::MAY_TRAP;
        effects | Effects::OBSERVABLE.when(is_observable)
    }

    fn matrix_load_effects(&self, id: Id) -> Effects {
        // The stride is optional, so the memory operands have no fixed position.
        let mask = self.args(id).find_map(|arg| match arg {
            Arg::Literal(word) => Some(MemoryAccess(word)),
            Arg::Id(_) => None,
        });
        let is_observable = mask.is_some_and(is_ordered_access)
            || self.is_volatile_memory(self.arg(id, MatrixLoad::POINTER));
        let effects = Effects::READS | Effects::MAY_TRAP | Effects::CONVERGENT;
        effects | Effects::OBSERVABLE.when(is_observable)
    }

    fn extended_effects(&self, id: Id) -> Effects {
        use Effects as E;
        let Some((set, number)) = self.extended(id) else {
            return E::ANYTHING;
        };
        let takes_pointer = || {
            let mut operands = self.args(id).skip(ExtInst::OPERANDS);
            operands.any(|arg| matches!(arg, Arg::Id(value) if self.storage_class(value).is_some()))
        };
        match set {
            ExtSet::Glsl => match Glsl(number) {
                Glsl::Modf | Glsl::Frexp => E::WRITES | E::MAY_TRAP,
                // Implementations take these from derivatives.
                Glsl::InterpolateAtCentroid
                | Glsl::InterpolateAtSample
                | Glsl::InterpolateAtOffset => E::CONVERGENT | E::READS,
                Glsl::SAbs => E::MAY_TRAP.when(self.promises_not_to_wrap(id)),
                _ => E::PURE,
            },
            ExtSet::OpenCl if OpenCl(number) == OpenCl::printf || takes_pointer() => E::ANYTHING,
            ExtSet::OpenCl => E::MAY_TRAP.when(self.promises_not_to_wrap(id)),
            ExtSet::AmdGcn if AmdGcn(number) == AmdGcn::TimeAMD => E::READS | E::OBSERVABLE,
            ExtSet::AmdMinMax | ExtSet::AmdGcn => E::PURE,
            ExtSet::AmdBallot => E::CONVERGENT,
            ExtSet::AmdVertexParameter => E::READS,
            _ if set.is_debug_info() => E::PINNED,
            _ if set.is_non_semantic() => E::OBSERVABLE | E::READS.when(takes_pointer()),
            _ => E::ANYTHING,
        }
    }

    #[inline]
    fn has_continuation(&self, construct: Id) -> bool {
        let continues = |next| self.op(next) == Op::CompositeConstructContinuedINTEL;
        self.has_capability(Capability::LongCompositesINTEL)
            && self.next(construct).is_some_and(continues)
    }

    /// Whether overflow in `id` is undefined behaviour.
    #[inline]
    fn promises_not_to_wrap(&self, id: Id) -> bool {
        self.has_decoration(id, Decoration::NoSignedWrap)
            || self.has_decoration(id, Decoration::NoUnsignedWrap)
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

    fn is_volatile_texel_read(&self, id: Id) -> bool {
        let read = ImageRead::of(self, id).expect("the instruction reads a texel");
        if read.image_operands.contains(ImageOperands::VolatileTexel) {
            return true;
        }
        match Load::of(self, read.image) {
            Some(load) => self.is_volatile_memory(load.pointer),
            // The image may come from any variable.
            None => self.may_mention(Decoration::Volatile),
        }
    }
}

fn is_ordered_access(mask: MemoryAccess) -> bool {
    mask.intersects(
        MemoryAccess::Volatile
            | MemoryAccess::MakePointerAvailable
            | MemoryAccess::MakePointerVisible,
    )
}
