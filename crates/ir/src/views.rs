//! Named operands, so that passes need no operand numbers.
//!
//! `Load::of(module, id)` is `Some` if `id` is a load, and `Load::POINTER` is the position to give the editor.

use spirvana_grammar as grammar;
use spirvana_grammar::Op;

use crate::{Block, Function, Id, Ids, Module};

/// A type that an operand, or all operands from one on, can be read as.
trait Field<'m> {
    fn read(module: &'m Module, words: &'m [u32], position: usize) -> Self;
}

macro_rules! fields {
    (|$module:ident, $words:ident, $position:ident| $($ty:ty => $read:expr,)*) => {$(
        impl<'m> Field<'m> for $ty {
            #[inline]
            #[allow(unused_variables)]
            fn read($module: &'m Module, $words: &'m [u32], $position: usize) -> Self {
                $read
            }
        }
    )*};
}

fields! { |module, words, at|
    Id => Id(words[at]),
    Option<Id> => words.get(at).map(|&word| Id(word)),
    Block => module.block(Id(words[at])),
    Function => module.block(Id(words[at])).function,
    Ids<'m> => Ids(&words[at..]),
    &'m [u32] => &words[at..],
    u32 => words[at],
    grammar::MemoryAccess => words.get(at).copied().unwrap_or(0).into(),
    grammar::StorageClass => words[at].into(),
    grammar::SelectionControl => words[at].into(),
    grammar::LoopControl => words[at].into(),
    grammar::FunctionControl => words[at].into(),
    grammar::Dim => words[at].into(),
    grammar::ImageFormat => words[at].into(),
    grammar::ExecutionModel => words[at].into(),
    grammar::ExecutionMode => words[at].into(),
    grammar::AddressingModel => words[at].into(),
    grammar::MemoryModel => words[at].into(),
}

macro_rules! views {
    ($($name:ident $(<$lifetime:lifetime>)? [$($op:ident)|+] { $($field:ident $constant:ident: $ty:ty = $position:literal),* })*) => {$(
        #[doc = concat!("The operands of", $(" `Op", stringify!($op), "`",)+ ".")]
        #[derive(Clone, Copy, Debug)]
        #[allow(missing_docs)]
        pub struct $name $(<$lifetime>)? {
            $(pub $field: $ty,)*
        }

        #[allow(missing_docs)]
        impl $(<$lifetime>)? $name $(<$lifetime>)? {
            $(pub const $constant: usize = $position;)*

            #[inline]
            pub fn of(module: &$($lifetime)? Module, id: Id) -> Option<Self> {
                matches!(module.op(id), $(Op::$op)|+).then(|| {
                    let words = module.words(id);
                    Self { $($field: Field::read(module, words, $position),)* }
                })
            }
        }
    )*};
}

views! {
    Variable [Variable] { class CLASS: grammar::StorageClass = 0, initializer INITIALIZER: Option<Id> = 1 }
    UntypedVariable [UntypedVariableKHR] { class CLASS: grammar::StorageClass = 0, data_type DATA_TYPE: Option<Id> = 1 }
    Load [Load] { pointer POINTER: Id = 0, access ACCESS: grammar::MemoryAccess = 1 }
    Store [Store] { pointer POINTER: Id = 0, value VALUE: Id = 1, access ACCESS: grammar::MemoryAccess = 2 }
    CopyMemory [CopyMemory] { target TARGET: Id = 0, source SOURCE: Id = 1, access ACCESS: grammar::MemoryAccess = 2 }
    AccessChain<'m> [AccessChain | InBoundsAccessChain] { base BASE: Id = 0, indices INDICES: Ids<'m> = 1 }
    PtrAccessChain<'m> [PtrAccessChain | InBoundsPtrAccessChain] { base BASE: Id = 0, element ELEMENT: Id = 1, indices INDICES: Ids<'m> = 2 }
    ArrayLength [ArrayLength] { structure STRUCTURE: Id = 0, member MEMBER: u32 = 1 }
    ControlBarrier [ControlBarrier] { execution EXECUTION: Id = 0 }
    TexelPointer [ImageTexelPointer] { image IMAGE: Id = 0, coordinate COORDINATE: Id = 1, sample SAMPLE: Id = 2 }

    CopyObject [CopyObject] { value VALUE: Id = 0 }
    CopyLogical [CopyLogical] { value VALUE: Id = 0 }
    Conversion [FConvert | SConvert | UConvert | Bitcast] { value VALUE: Id = 0 }
    Construct<'m> [CompositeConstruct] { parts PARTS: Ids<'m> = 0 }
    Extract<'m> [CompositeExtract] { composite COMPOSITE: Id = 0, indices INDICES: &'m [u32] = 1 }
    Insert<'m> [CompositeInsert] { value VALUE: Id = 0, composite COMPOSITE: Id = 1, indices INDICES: &'m [u32] = 2 }
    Shuffle<'m> [VectorShuffle] { first FIRST: Id = 0, second SECOND: Id = 1, lanes LANES: &'m [u32] = 2 }
    ExtractDynamic [VectorExtractDynamic] { vector VECTOR: Id = 0, index INDEX: Id = 1 }
    InsertDynamic [VectorInsertDynamic] { vector VECTOR: Id = 0, value VALUE: Id = 1, index INDEX: Id = 2 }
    Select [Select] { condition CONDITION: Id = 0, if_true IF_TRUE: Id = 1, if_false IF_FALSE: Id = 2 }
    SampledImage [SampledImage] { image IMAGE: Id = 0, sampler SAMPLER: Id = 1 }
    ExtInst<'m> [ExtInst | ExtInstWithForwardRefsKHR] { import IMPORT: Id = 0, number NUMBER: u32 = 1, operands OPERANDS: Ids<'m> = 2 }

    FunctionDefinition [Function] { control CONTROL: grammar::FunctionControl = 0, signature SIGNATURE: Id = 1 }
    Call<'m> [FunctionCall] { callee CALLEE: Function = 0, arguments ARGUMENTS: Ids<'m> = 1 }
    ReturnValue [ReturnValue] { value VALUE: Id = 0 }
    Branch [Branch] { target TARGET: Block = 0 }
    BranchConditional [BranchConditional] { condition CONDITION: Id = 0, if_true IF_TRUE: Block = 1, if_false IF_FALSE: Block = 2 }
    Switch [Switch] { selector SELECTOR: Id = 0, default DEFAULT: Block = 1 }
    SelectionMerge [SelectionMerge] { merge MERGE: Block = 0, control CONTROL: grammar::SelectionControl = 1 }
    LoopMerge [LoopMerge] { merge MERGE: Block = 0, continue_target CONTINUE_TARGET: Block = 1, control CONTROL: grammar::LoopControl = 2 }

    ImageType [TypeImage] {
        sampled_type SAMPLED_TYPE: Id = 0, dim DIM: grammar::Dim = 1, depth DEPTH: u32 = 2, arrayed ARRAYED: u32 = 3,
        multisampled MULTISAMPLED: u32 = 4, sampled SAMPLED: u32 = 5, format FORMAT: grammar::ImageFormat = 6
    }
    Name<'m> [Name] { target TARGET: Id = 0, text TEXT: &'m [u32] = 1 }
    MemberName<'m> [MemberName] { target TARGET: Id = 0, member MEMBER: u32 = 1, text TEXT: &'m [u32] = 2 }
    ModuleModel [MemoryModel] { addressing ADDRESSING: grammar::AddressingModel = 0, memory MEMORY: grammar::MemoryModel = 1 }
    EntryPoint [EntryPoint] { model MODEL: grammar::ExecutionModel = 0, function FUNCTION: Function = 1 }
    Mode<'m> [ExecutionMode | ExecutionModeId] { function FUNCTION: Function = 0, mode MODE: grammar::ExecutionMode = 1, parameters PARAMETERS: &'m [u32] = 2 }
}

/// The operands of `OpPhi`.
#[derive(Clone, Copy)]
pub struct Phi<'m> {
    module: &'m Module,
    pairs: &'m [[u32; 2]],
}

impl<'m> Phi<'m> {
    /// The view, if `id` is a phi.
    #[inline]
    pub fn of(module: &'m Module, id: Id) -> Option<Self> {
        (module.op(id) == Op::Phi).then(|| Self {
            module,
            pairs: module.words(id).as_chunks().0,
        })
    }

    /// Each value with the predecessor that it comes from.
    #[inline]
    pub fn incoming(
        self,
    ) -> impl DoubleEndedIterator<Item = (Id, Block)> + ExactSizeIterator + Clone + use<'m> {
        self.pairs
            .iter()
            .map(move |&[value, label]| (Id(value), self.module.block(Id(label))))
    }

    /// Each value.
    #[inline]
    pub fn values(
        self,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + use<'m> {
        self.pairs.iter().map(|&[value, _]| Id(value))
    }

    /// The position of the value that comes `nth`; its predecessor follows it.
    #[inline]
    pub fn value_position(nth: usize) -> usize {
        nth * 2
    }
}

impl Switch {
    /// Each case of the switch `id`: the selector's bits, zero-extended from its width, and the target.
    pub fn cases(module: &Module, id: Id) -> impl Iterator<Item = (u64, Block)> + Clone {
        let width = module
            .scalar_width(module.ty(module.arg(id, Self::SELECTOR)))
            .unwrap_or(32);
        let literal_words = width.div_ceil(32) as usize;
        module.words(id)[Self::DEFAULT + 1..]
            .chunks_exact(literal_words + 1)
            .map(move |case| {
                (
                    crate::constants::bits(&case[..literal_words], width),
                    module.block(Id(case[literal_words])),
                )
            })
    }
}
