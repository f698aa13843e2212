//! Named operands, so that passes need no operand numbers. Their names, types and positions come
//! from the grammar.
//!
//! `Load::of(module, id)` is `Some` if `id` is a load, and `Load::POINTER` is the position to give
//! the editor.

use spirvana_grammar as grammar;
use spirvana_grammar::Op;

use crate::{Block, Function, Id, Ids, Module};

/// What the grammar's fields call an operand that names a function.
type FunctionId = Function;

/// A type that an operand, or all operands from one on, can be read as.
trait Field<'m> {
    fn read(module: &'m Module, words: &'m [u32], position: usize) -> Self;
}

/// Says how each type of field is read. An optional mask that is absent reads as empty.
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
    grammar::ImageOperands => words.get(at).copied().unwrap_or(0).into(),
    grammar::StorageClass => words[at].into(),
    grammar::SelectionControl => words[at].into(),
    grammar::LoopControl => words[at].into(),
    grammar::FunctionControl => words[at].into(),
    Option<grammar::AccessQualifier> => words.get(at).map(|&word| word.into()),
    grammar::Decoration => words[at].into(),
    grammar::Dim => words[at].into(),
    grammar::ImageFormat => words[at].into(),
    grammar::ExecutionModel => words[at].into(),
    grammar::ExecutionMode => words[at].into(),
    grammar::AddressingModel => words[at].into(),
    grammar::MemoryModel => words[at].into(),
}

/// Declares one view from the fields that the grammar gives it.
macro_rules! view {
    (
        $name:ident [$($op:ident)|+] $(<$lifetime:lifetime>)?
        { $($field:ident $constant:ident: $ty:ty = $position:literal),* }
    ) => {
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
    };
}

/// Each row is a view's name and its opcodes. The fields are those of the first opcode.
macro_rules! views {
    ($($name:ident = $first:ident $(| $other:ident)*;)*) => {
        $(grammar::with_fields_of! { $first, view, $name [$first $(| $other)*] })*
    };
}

views! {
    Variable = Variable;
    UntypedVariable = UntypedVariableKHR;
    Load = Load;
    Store = Store;
    CopyMemory = CopyMemory;
    CopyMemorySized = CopyMemorySized;
    MatrixLoad = CooperativeMatrixLoadKHR;
    AccessChain = AccessChain | InBoundsAccessChain;
    PtrAccessChain = PtrAccessChain | InBoundsPtrAccessChain;
    ArrayLength = ArrayLength;
    ControlBarrier = ControlBarrier;
    TexelPointer = ImageTexelPointer;

    CopyObject = CopyObject;
    CopyLogical = CopyLogical;
    Conversion = FConvert | SConvert | UConvert | Bitcast;
    Construct = CompositeConstruct;
    Extract = CompositeExtract;
    Insert = CompositeInsert;
    Shuffle = VectorShuffle;
    ExtractDynamic = VectorExtractDynamic;
    InsertDynamic = VectorInsertDynamic;
    Select = Select;
    SampledImage = SampledImage;
    Arithmetic = IAdd | ISub | IMul | UDiv | SDiv | UMod | SMod | SRem | FAdd | FSub | FMul | FDiv;
    ImageOf = Image;
    ImageFetch = ImageFetch | ImageSparseFetch;
    ImageRead = ImageRead | ImageSparseRead;
    ExtInst = ExtInst | ExtInstWithForwardRefsKHR;

    FunctionDefinition = Function;
    Call = FunctionCall;
    ReturnValue = ReturnValue;
    Branch = Branch;
    BranchConditional = BranchConditional;
    Switch = Switch;
    SelectionMerge = SelectionMerge;
    LoopMerge = LoopMerge;

    ImageType = TypeImage;
    FunctionType = TypeFunction;
    Decorate = Decorate | DecorateId | DecorateString;
    MemberDecorate = MemberDecorate | MemberDecorateIdEXT | MemberDecorateString;
    GroupDecorate = GroupDecorate;
    Name = Name;
    MemberName = MemberName;
    ModuleModel = MemoryModel;
    EntryPoint = EntryPoint;
    Mode = ExecutionMode | ExecutionModeId;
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

    /// The position of the predecessor in the pair that has an operand at `position`.
    #[inline]
    pub(crate) fn label_position(position: usize) -> usize {
        position | 1
    }
}

impl Switch {
    /// Each case of the switch `id`: the selector's bits, zero-extended from its width, and the
    /// target.
    pub fn cases(module: &Module, id: Id) -> impl Iterator<Item = (u64, Block)> + Clone {
        let selector = module.arg(id, Self::SELECTOR);
        let width = module.scalar_width(module.ty(selector));
        // Only an invalid module has another selector, and the parser read its cases as one word.
        let width = width.unwrap_or(u32::BITS);
        let literal_words = width.div_ceil(u32::BITS) as usize;
        let cases = module.words(id)[Self::DEFAULT + 1..].chunks_exact(literal_words + 1);
        cases.map(move |case| {
            let value = crate::constants::bits(&case[..literal_words], width);
            let target = module.block(Id(case[literal_words]));
            (value, target)
        })
    }
}
