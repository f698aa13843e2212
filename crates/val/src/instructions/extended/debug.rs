//! NonSemantic.Shader.DebugInfo and OpenCL.DebugInfo.100. The rows are those of the first. The
//! second has literals where a row says `WORD`, and its own rows where it has other operands.

use spirvana_grammar::{
    ExtSet, ShaderDebug, ShaderDebugBaseTypeAttributeEncoding as Encoding, ShaderDebugCompositeType,
};

use super::{STRING, WORD, is_word, since};
use crate::instructions::prelude::*;
use spirvana_grammar::views::shader_debug::{
    DebugFunctionDefinition, DebugLocalVariable, DebugTypeBasic, DebugTypeComposite, DebugTypeEnum,
    DebugTypeVector,
};

/// Which instruction of the two sets `def` is.
#[inline]
pub(super) fn kind(def: Instruction) -> Option<ShaderDebug> {
    let is_debug = def.op.is_ext_inst()
        && matches!(def.set(), Some(ExtSet::ShaderDebug | ExtSet::OpenClDebug));
    is_debug.then(|| views::ExtInst::read(def.args()).number.into())
}

/// The result of one of these debug instructions, or of one of the core instructions after `or`.
macro_rules! one_of {
    ($first:ident $($debug:ident)* $(; or $($core:ident)+)?) => {
        Defined(
            |_, def| {
                matches!(kind(def), Some(ShaderDebug::$first $(| ShaderDebug::$debug)*))
                    $($(|| def.op == Op::$core)+)?
            },
            concat!(
                "the result of ", stringify!($first)
                $(, " or ", stringify!($debug))*
                $($(, " or Op", stringify!($core))+)?
            ),
        )
    };
}

const SOURCE: Spec = one_of!(DebugSource);
const BASIC: Spec = one_of!(DebugTypeBasic);
const COMPOSITE: Spec = one_of!(DebugTypeComposite);
const SCOPE: Spec =
    one_of!(DebugCompilationUnit DebugFunction DebugLexicalBlock DebugTypeComposite);
const INLINED_AT: Spec = one_of!(DebugInlinedAt);
const LOCAL: Spec = one_of!(DebugLocalVariable);
const EXPRESSION: Spec = one_of!(DebugExpression);
const FUNCTION_TYPE: Spec = one_of!(DebugTypeFunction);
const DECLARATION: Spec = one_of!(DebugFunctionDeclaration);
const CONSTANT: Spec = Defined(|_, def| def.op == Op::Constant, "an OpConstant");
const OPTIONAL_CONSTANT: Spec = one_of!(DebugInfoNone; or Constant);
const ANY_WORD: Spec = Defined(
    |m, def| def.op.is_constant() && is_word(m, def),
    "a 32-bit unsigned constant",
);
const TYPE: Spec = Defined(|_, def| is_type(def), "a debug type");
const TYPE_OR_PARAMETER: Spec = Defined(|_, def| is_type(def) || is_parameter(def), "a debug type");
const RETURNED: Spec = Defined(
    |_, def| is_type(def) || is_parameter(def) || def.op == Op::TypeVoid,
    "a debug type or OpTypeVoid",
);
const GLOBAL: Spec = Defined(
    |_, def| {
        def.op.is_variable()
            || def.op.is_constant()
            || kind(def) == Some(ShaderDebug::DebugInfoNone)
    },
    "a variable, a constant or DebugInfoNone",
);
const STORAGE: Spec = Defined(
    |_, def| def.op.is_variable() || def.op == Op::FunctionParameter,
    "a variable or a parameter",
);
const INDEX: Spec = Defined(
    |m, def| {
        m.result_type(def).is_int()
            || basic_variable(m, def)
                .is_some_and(|ty| matches!(ty.encoding, Encoding::Signed | Encoding::Unsigned))
    },
    "an integer, or a debug variable of an integer type",
);

#[inline]
pub(super) fn signature_in(set: ExtSet, number: u32) -> &'static Signature {
    let own = if set == ExtSet::OpenClDebug {
        opencl::signature(number.into())
    } else {
        None
    };
    own.or_else(|| signature(number.into()))
        .unwrap_or(&const { Signature::new(&[], VOID) })
}

signatures! { ShaderDebug;
    DebugCompilationUnit: [WORD, WORD, SOURCE, WORD] -> VOID;
    DebugSource DebugSourceContinued DebugStoragePath: [STRING, STRING] -> VOID;
    DebugBuildIdentifier: [STRING, WORD] -> VOID;
    DebugEntryPoint:
        [one_of!(DebugFunction), one_of!(DebugCompilationUnit), STRING, STRING] -> VOID;

    DebugTypeBasic: [STRING, CONSTANT, WORD, WORD, WORD] -> VOID;
    DebugTypePointer DebugTypeQualifier: [TYPE, WORD, WORD] -> VOID;
    DebugTypeArray: [TYPE] -> VOID, rest Checked(length);
    DebugTypeVector: [BASIC, WORD] -> VOID, then at_most_four;
    DebugTypeMatrix: [one_of!(DebugTypeVector), WORD] -> VOID, then at_most_four;
    DebugTypeVectorIdEXT DebugTypeCooperativeMatrixKHR:
        [BASIC] -> VOID, rest ANY_WORD, then |site| since(site, 101);
    DebugTypedef: [STRING, TYPE, SOURCE, WORD, WORD, SCOPE] -> VOID;
    DebugTypeFunction: [WORD, RETURNED] -> VOID, rest TYPE_OR_PARAMETER;
    DebugTypeEnum:
        [STRING, TYPE, SOURCE, WORD, WORD, SCOPE, CONSTANT, WORD] -> VOID, then enumerators;
    DebugTypeComposite:
        [STRING, WORD, SOURCE, WORD, WORD, SCOPE, STRING, OPTIONAL_CONSTANT, WORD] -> VOID,
        rest one_of!(DebugTypeMember DebugFunction DebugFunctionDeclaration DebugTypeInheritance);
    DebugTypeMember:
        [STRING, TYPE_OR_PARAMETER, SOURCE, WORD, WORD, CONSTANT, CONSTANT, WORD] -> VOID;
    DebugTypeInheritance: [Checked(class), CONSTANT, CONSTANT, WORD] -> VOID;
    DebugTypeTemplate:
        [one_of!(DebugTypeComposite DebugFunction)] -> VOID,
        rest one_of!(DebugTypeTemplateParameter DebugTypeTemplateTemplateParameter
         DebugTypeTemplateParameterPack);
    DebugTypeTemplateParameter: [STRING, TYPE, OPTIONAL_CONSTANT, SOURCE, WORD, WORD] -> VOID;

    DebugGlobalVariable:
        [STRING, TYPE_OR_PARAMETER, SOURCE, WORD, WORD, SCOPE, STRING, GLOBAL, WORD,
         one_of!(DebugTypeMember)]
        -> VOID;
    DebugFunctionDeclaration DebugFunction:
        [STRING, FUNCTION_TYPE, SOURCE, WORD, WORD, SCOPE, STRING, WORD, WORD, DECLARATION] -> VOID;
    DebugFunctionDefinition: [one_of!(DebugFunction), FUNCTION] -> VOID, then definition;
    DebugLexicalBlock: [SOURCE, WORD, WORD, SCOPE, STRING] -> VOID;
    DebugScope: [SCOPE, INLINED_AT] -> VOID;
    DebugInlinedAt: [WORD, SCOPE, INLINED_AT] -> VOID;
    DebugLine: [SOURCE] -> VOID, rest WORD;
    DebugLocalVariable: [STRING, TYPE_OR_PARAMETER, SOURCE, WORD, WORD, SCOPE, WORD, WORD] -> VOID;
    DebugDeclare: [LOCAL, STORAGE, EXPRESSION] -> VOID, rest INDEX;
    DebugValue: [LOCAL, ANY, EXPRESSION] -> VOID, rest INDEX;
    DebugOperation: [] -> VOID, rest WORD;
    DebugExpression: [] -> VOID, rest one_of!(DebugOperation);
}

mod opencl {
    use spirvana_grammar::OpenClDebug;

    use super::*;

    signatures! { OpenClDebug;
        DebugTypeMember:
            [STRING, TYPE_OR_PARAMETER, SOURCE, LITERAL, LITERAL, COMPOSITE, CONSTANT, CONSTANT]
            -> VOID;
        DebugTypeInheritance: [Checked(class), Checked(class), CONSTANT, CONSTANT] -> VOID;
        DebugFunction:
            [STRING, FUNCTION_TYPE, SOURCE, LITERAL, LITERAL, SCOPE, STRING, LITERAL, LITERAL,
             one_of!(DebugInfoNone; or Function), DECLARATION]
            -> VOID;
    }
}

/// DebugInfoNone stands for a type that is not described.
fn is_type(def: Instruction) -> bool {
    const COMMON: std::ops::RangeInclusive<ShaderDebug> =
        ShaderDebug::DebugTypeBasic..=ShaderDebug::DebugTypeTemplate;
    // From the matrix on, the set for shaders has added only types.
    kind(def).is_some_and(|kind| {
        kind == ShaderDebug::DebugInfoNone
            || COMMON.contains(&kind)
            || kind >= ShaderDebug::DebugTypeMatrix
    })
}

fn is_parameter(def: Instruction) -> bool {
    matches!(
        kind(def),
        Some(
            ShaderDebug::DebugTypeTemplateParameter
                | ShaderDebug::DebugTypeTemplateTemplateParameter
        )
    )
}

/// The number at `position` among the arguments of the debug instruction `inst`, whether its set
/// writes a literal or a constant.
pub(super) fn number(m: &Module, inst: Instruction, position: usize) -> Option<u64> {
    let word = inst.arg(position);
    if inst.arg_kinds().get(position)?.is_id() {
        m.constant(word)
    } else {
        Some(word.into())
    }
}

struct BasicType {
    bits: u64,
    encoding: Encoding,
}

/// The type of `def`, if that is a debug variable of a basic type.
fn basic_variable(m: &Module, def: Instruction) -> Option<BasicType> {
    if !matches!(
        kind(def)?,
        ShaderDebug::DebugGlobalVariable | ShaderDebug::DebugLocalVariable
    ) {
        return None;
    }
    let ty = m.def(DebugLocalVariable::read(def.args()).ty);
    if kind(ty)? != ShaderDebug::DebugTypeBasic {
        return None;
    }
    Some(BasicType {
        bits: number(m, ty, DebugTypeBasic::SIZE)?,
        encoding: Encoding(number(m, ty, DebugTypeBasic::ENCODING)? as u32),
    })
}

/// The length of one dimension of an array.
fn length(site: &Site, place: usize) -> Check {
    let def = site.def(place);
    let name = site.m.name(def.id());
    let holds = match basic_variable(site.m, def) {
        Some(ty) => matches!(ty.bits, 32 | 64) && ty.encoding == Encoding::Unsigned,
        None => def.op.is_constant() && INT.bits(32 | 64).accepts_type(site, site.ty(place)),
    };
    ensure!(
        holds,
        OPERAND_ORIGIN.about(def.id()),
        "a length must be an integer constant or an unsigned debug variable, of 32 or 64 bits, \
         found {name}"
    );
    // Only the set for shaders has runtime arrays, whose length is zero, and specialized lengths.
    if site.inst.set() == Some(ExtSet::OpenClDebug) && def.op.is_constant() {
        let is_positive = site.constant(place).is_some_and(|length| length > 0);
        ensure!(
            is_positive,
            OPERAND_VALUE,
            "a length must be a positive OpConstant, found {name}"
        );
    }
    Ok(())
}

/// The components of a vector, or the vectors of a matrix.
fn at_most_four(site: &Site) -> Check {
    const COUNT: usize = DebugTypeVector::COMPONENT_COUNT;
    if let Some(count) = number(site.m, site.inst, COUNT) {
        ensure!(
            (1..=4).contains(&count),
            OPERAND_VALUE,
            "{} must be 1 to 4, found {count}",
            site.name(extended_place(COUNT))
        );
    }
    Ok(())
}

fn enumerators(site: &Site) -> Check {
    let size = site.constant(extended_place(DebugTypeEnum::SIZE));
    ensure!(
        size.is_some_and(|size| size > 0),
        OPERAND_VALUE,
        "Size must be a positive integer"
    );
    // Pairs of a value and a name follow the flags.
    let first_value = extended_place(DebugTypeEnum::FLAGS) + 1;
    for value_place in (first_value..site.operands.len()).step_by(2) {
        site.expect(value_place, &CONSTANT)?;
        site.expect(value_place + 1, &STRING)?;
    }
    Ok(())
}

fn class(site: &Site, place: usize) -> Check {
    site.expect(place, &COMPOSITE)?;
    let composite = site.def(place);
    let tag = number(site.m, composite, DebugTypeComposite::TAG);
    let is_union = tag == Some(ShaderDebugCompositeType::Union.0.into());
    ensure!(
        !is_union,
        OPERAND_ORIGIN.about(composite.id()),
        "{} must be a class or a structure, found a union",
        site.name(place)
    );
    Ok(())
}

fn definition(site: &Site) -> Check {
    let m = site.m;
    let id = DebugFunctionDefinition::read(site.inst.args()).definition;
    let function = m.function_named(id).map(|position| &m.functions[position]);
    let entry_block = function.and_then(|function| function.blocks.clone().next());
    let holds = entry_block.is_some() && m.block_of(site.inst) == entry_block;
    ensure!(
        holds,
        DEBUG_POSITION.about(id),
        "DebugFunctionDefinition must be in the first block of {}",
        m.name(id)
    );
    Ok(())
}
