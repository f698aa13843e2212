//! NonSemantic.Shader.DebugInfo and OpenCL.DebugInfo.100. The rows are those of the first. The second has literals
//! where a row says `WORD`, and its own rows where it has other operands.

use spirvana_grammar::{
    ExtSet, ShaderDebug, ShaderDebugBaseTypeAttributeEncoding as Encoding, ShaderDebugCompositeType,
};

use super::{STRING, WORD, is_word, since};
use crate::instructions::prelude::*;

/// Which instruction of the two sets `def` is.
#[inline]
pub(super) fn kind(def: Instruction) -> Option<ShaderDebug> {
    let is_debug = def.op.is_ext_inst()
        && matches!(def.set(), Some(ExtSet::ShaderDebug | ExtSet::OpenClDebug));
    is_debug.then(|| def.arg(1).into())
}

/// The result of one of these debug instructions, or of one of the core instructions after `or`.
macro_rules! one_of {
    ($first:ident $($debug:ident)* $(; or $($core:ident)+)?) => {
        Defined(
            |_, def| matches!(kind(def), Some(ShaderDebug::$first $(| ShaderDebug::$debug)*)) $($(|| def.op == Op::$core)+)?,
            concat!("the result of ", stringify!($first) $(, " or ", stringify!($debug))* $($(, " or Op", stringify!($core))+)?),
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
            || matches!(
                basic_variable(m, def),
                Some((_, Encoding::Signed | Encoding::Unsigned))
            )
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
    DebugEntryPoint: [one_of!(DebugFunction), one_of!(DebugCompilationUnit), STRING, STRING] -> VOID;

    DebugTypeBasic: [STRING, CONSTANT, WORD, WORD, WORD] -> VOID;
    DebugTypePointer DebugTypeQualifier: [TYPE, WORD, WORD] -> VOID;
    DebugTypeArray: [TYPE] -> VOID, rest Checked(length);
    DebugTypeVector: [BASIC, WORD] -> VOID, then at_most_four;
    DebugTypeMatrix: [one_of!(DebugTypeVector), WORD] -> VOID, then at_most_four;
    DebugTypeVectorIdEXT DebugTypeCooperativeMatrixKHR: [BASIC] -> VOID, rest ANY_WORD, then |site| since(site, 101);
    DebugTypedef: [STRING, TYPE, SOURCE, WORD, WORD, SCOPE] -> VOID;
    DebugTypeFunction: [WORD, RETURNED] -> VOID, rest TYPE_OR_PARAMETER;
    DebugTypeEnum: [STRING, TYPE, SOURCE, WORD, WORD, SCOPE, CONSTANT, WORD] -> VOID, then enumerators;
    DebugTypeComposite: [STRING, WORD, SOURCE, WORD, WORD, SCOPE, STRING, OPTIONAL_CONSTANT, WORD] -> VOID,
        rest one_of!(DebugTypeMember DebugFunction DebugFunctionDeclaration DebugTypeInheritance);
    DebugTypeMember: [STRING, TYPE_OR_PARAMETER, SOURCE, WORD, WORD, CONSTANT, CONSTANT, WORD] -> VOID;
    DebugTypeInheritance: [Checked(class), CONSTANT, CONSTANT, WORD] -> VOID;
    DebugTypeTemplate: [one_of!(DebugTypeComposite DebugFunction)] -> VOID,
        rest one_of!(DebugTypeTemplateParameter DebugTypeTemplateTemplateParameter DebugTypeTemplateParameterPack);
    DebugTypeTemplateParameter: [STRING, TYPE, OPTIONAL_CONSTANT, SOURCE, WORD, WORD] -> VOID;

    DebugGlobalVariable:
        [STRING, TYPE_OR_PARAMETER, SOURCE, WORD, WORD, SCOPE, STRING, GLOBAL, WORD, one_of!(DebugTypeMember)] -> VOID;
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
        DebugTypeMember: [STRING, TYPE_OR_PARAMETER, SOURCE, LITERAL, LITERAL, COMPOSITE, CONSTANT, CONSTANT] -> VOID;
        DebugTypeInheritance: [Checked(class), Checked(class), CONSTANT, CONSTANT] -> VOID;
        DebugFunction: [STRING, FUNCTION_TYPE, SOURCE, LITERAL, LITERAL, SCOPE, STRING, LITERAL, LITERAL,
            one_of!(DebugInfoNone; or Function), DECLARATION] -> VOID;
    }
}

/// DebugInfoNone stands for a type that is not described.
fn is_type(def: Instruction) -> bool {
    const COMMON: std::ops::RangeInclusive<ShaderDebug> =
        ShaderDebug::DebugTypeBasic..=ShaderDebug::DebugTypeTemplate;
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

/// The number at `place` among the operands of the debug instruction `inst`, however its set writes it.
pub(super) fn number(m: &Module, inst: Instruction, place: usize) -> Option<u64> {
    let word = inst.arg(place + 2);
    if inst.arg_kinds().get(place + 2)?.is_id() {
        m.constant(word)
    } else {
        Some(word.into())
    }
}

/// The size and the encoding of `def`, if that is a debug variable of a basic type.
fn basic_variable(m: &Module, def: Instruction) -> Option<(u64, Encoding)> {
    let is_variable = matches!(
        kind(def),
        Some(ShaderDebug::DebugGlobalVariable | ShaderDebug::DebugLocalVariable)
    );
    let ty = Some(m.def(def.arg(3)))
        .filter(|&ty| is_variable && kind(ty) == Some(ShaderDebug::DebugTypeBasic))?;
    Some((number(m, ty, 1)?, Encoding(number(m, ty, 2)? as u32)))
}

fn length(site: &Site, place: usize) -> Check {
    let (m, def) = (site.m, site.def(place));

    let holds = match basic_variable(m, def) {
        Some(basic) => matches!(basic, (32 | 64, Encoding::Unsigned)),
        None => def.op.is_constant() && INT.bits(32 | 64).accepts(site, 0, site.ty(place)),
    };
    let (rule, name) = (OPERAND_ORIGIN.about(def.id()), m.name(def.id()));
    ensure!(
        holds,
        rule,
        "a length must be an integer constant or an unsigned debug variable, of 32 or 64 bits, found {name}"
    );
    // Only the set for shaders has runtime arrays, whose length is zero, and specialized lengths.
    if site.inst.set() == Some(ExtSet::OpenClDebug) && def.op.is_constant() {
        ensure!(
            site.constant(place).is_some_and(|length| length > 0),
            OPERAND_VALUE,
            "a length must be a positive OpConstant, found {name}"
        );
    }
    Ok(())
}

fn at_most_four(site: &Site) -> Check {
    let count = number(site.m, site.inst, 1).unwrap_or(1);
    ensure!(
        (1..=4).contains(&count),
        OPERAND_VALUE,
        "{} must be 1 to 4, found {count}",
        site.name(1)
    );
    Ok(())
}

fn enumerators(site: &Site) -> Check {
    ensure!(
        site.constant(6).is_some_and(|size| size > 0),
        OPERAND_VALUE,
        "Size must be a positive integer"
    );
    (8..site.operands.len())
        .try_for_each(|place| site.expect(place, if place % 2 == 0 { &CONSTANT } else { &STRING }))
}

fn class(site: &Site, place: usize) -> Check {
    site.expect(place, &COMPOSITE)?;
    let is_union =
        number(site.m, site.def(place), 1) == Some(ShaderDebugCompositeType::Union.0.into());
    ensure!(
        !is_union,
        OPERAND_ORIGIN.about(site.word(place)),
        "{} must be a class or a structure, found a union",
        site.name(place)
    );
    Ok(())
}

fn definition(site: &Site) -> Check {
    let (m, id) = (site.m, site.word(1));
    let entry_block = m
        .function_named(id)
        .and_then(|function| m.functions[function].blocks.clone().next());
    let holds = entry_block.is_some() && m.block_of(site.inst) == entry_block;
    ensure!(
        holds,
        DEBUG_POSITION.about(id),
        "DebugFunctionDefinition must be in the first block of {}",
        m.name(id)
    );
    Ok(())
}
