//! The rules for variables in every environment.

use std::fmt;

use spirvana_grammar::BuiltIn;

use super::rules::*;
use super::{small_types, storage, tiles, vulkan};
use crate::module::Decorated;
use crate::prelude::*;

/// An OpVariable or an OpUntypedVariableKHR.
#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    module: &'a Module<'a>,
    pub inst: Instruction<'a>,
    pub id: u32,
    pub storage: StorageClass,
    /// What it holds. An untyped variable need not say.
    pub data: Type<'a>,
}

impl<'a> Variable<'a> {
    #[inline(always)]
    pub fn new(m: &'a Module<'a>, inst: Instruction<'a>) -> Self {
        let data = if inst.op == Op::Variable {
            m.result_type(inst).pointee()
        } else {
            m.ty(inst.arg(views::UntypedVariableKHR::DATA_TYPE))
        };
        Self {
            module: m,
            inst,
            id: inst.id(),
            storage: views::Variable::read(inst.args()).class,
            data,
        }
    }

    /// The variable that `id` declares, if it is one.
    #[inline]
    pub fn named(m: &'a Module<'a>, id: u32) -> Option<Self> {
        let def = m.def(id);
        if def.op.is_variable() {
            Some(Self::new(m, def))
        } else {
            None
        }
    }

    pub fn initializer(self) -> Option<u32> {
        match self.inst.op {
            Op::Variable => views::Variable::read(self.inst.args()).initializer,
            _ => views::UntypedVariableKHR::read(self.inst.args()).initializer,
        }
    }

    pub fn has(self, kind: Decoration) -> bool {
        self.module.has_decoration(self.id, kind)
    }

    pub fn built_in(self) -> Option<BuiltIn> {
        self.module
            .decoration(self.id, Decoration::BuiltIn)
            .map(|decorated| decorated.value().into())
    }

    /// Its BuiltIn decorations, and those of the members of its block.
    pub fn built_ins(self) -> impl Iterator<Item = &'a Decorated<'a>> {
        let block = self.data.without_arrays();
        let members = if block.has_built_in_member() {
            self.module.decorations(block.id)
        } else {
            &[]
        };
        let all = self.module.decorations(self.id).iter().chain(members);
        all.filter(|decorated| decorated.kind == Decoration::BuiltIn)
    }

    /// Whether it is a built-in, or a block of them, or an array of such blocks.
    pub fn has_built_ins(self) -> bool {
        self.has(Decoration::BuiltIn) || self.data.without_arrays().has_built_in_member()
    }

    pub fn is_heap(self) -> bool {
        matches!(
            self.built_in(),
            Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT)
        )
    }

    pub fn is_bound(self) -> bool {
        self.has(Decoration::DescriptorSet) && self.has(Decoration::Binding)
    }

    pub fn is_input_or_output(self) -> bool {
        matches!(self.storage, StorageClass::Input | StorageClass::Output)
    }

    /// Whether each invocation has its own, out of sight of any other stage.
    pub fn is_private(self) -> bool {
        matches!(self.storage, StorageClass::Function | StorageClass::Private)
    }
}

impl fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.name(self.id).fmt(f)
    }
}

pub(super) fn check(m: &Module, variable: Variable) -> Check {
    check_declaration(m, variable)?;
    // These rules are independent of each other, and leave the variable fit for use.
    let report = |result| m.report(variable.inst, result);
    report(check_initializer(m, variable));
    report(check_contents(m, variable));
    report(small_types::check_variable(m, variable));
    match variable.storage {
        StorageClass::TileImageEXT => report(tiles::check_image(m, variable)),
        StorageClass::TileAttachmentQCOM => report(tiles::check_attachment(m, variable)),
        _ => {}
    }
    if m.is_vulkan() {
        vulkan::check(m, variable);
    }
    Ok(())
}

fn check_declaration(m: &Module, variable: Variable) -> Check {
    let Variable {
        inst,
        storage,
        data,
        ..
    } = variable;
    let pointer = m.result_type(inst);
    let expected = if inst.op == Op::Variable {
        Op::TypePointer
    } else {
        Op::TypeUntypedPointerKHR
    };
    let fits = pointer.op == expected && pointer.storage == Some(storage);
    expect!(
        fits,
        VARIABLE_TYPE,
        "Result Type",
        pointer,
        "an {} into {storage} storage",
        expected.name()
    );
    ensure!(
        !matches!(
            storage,
            StorageClass::Generic | StorageClass::PhysicalStorageBuffer
        ),
        VARIABLE_STORAGE_CLASS,
        "{storage} storage is reached only through pointers: no variable can be declared in it"
    );
    ensure!(
        storage != StorageClass::Function || m.block_of(inst).is_some(),
        VARIABLE_STORAGE_CLASS,
        "a variable in Function storage must be inside a function"
    );
    if inst.op == Op::UntypedVariableKHR && !data.exists() {
        check_missing_data_type(m, variable)?;
    }
    Ok(())
}

fn check_missing_data_type(m: &Module, variable: Variable) -> Check {
    if let Some(id) = views::UntypedVariableKHR::read(variable.inst.args()).data_type {
        return fail!(
            VARIABLE_DATA_TYPE,
            "Data Type must be a type, found {}",
            m.name(id)
        );
    }
    let storage = variable.storage;
    let is_needed = match storage {
        StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => true,
        StorageClass::UniformConstant => m.is_vulkan() && !variable.is_heap(),
        _ => m.is_vulkan(),
    };
    let vuid = match storage {
        StorageClass::UniformConstant => "OpUntypedVariableKHR-11347",
        _ => "OpUntypedVariableKHR-11167",
    };
    ensure!(
        !is_needed,
        VARIABLE_DATA_TYPE.vuid(vuid),
        "this variable in {storage} storage needs a Data Type"
    );
    Ok(())
}

fn check_initializer(m: &Module, variable: Variable) -> Check {
    let Some(id) = variable.initializer() else {
        return Ok(());
    };
    let initializer = m.def(id);
    let storage = variable.storage;
    let is_global = |other: Variable| other.storage != StorageClass::Function;
    ensure!(
        initializer.op.is_constant() || Variable::named(m, id).is_some_and(is_global),
        VARIABLE_INITIALIZER.about(id),
        "Initializer must be a constant or a global variable, found {}",
        initializer.op.name()
    );
    expect!(
        m.type_of(id) == variable.data,
        VARIABLE_INITIALIZER,
        "Initializer",
        m.type_of(id),
        "of type {}",
        variable.data
    );
    let is_allowed = match storage {
        StorageClass::Output
        | StorageClass::Private
        | StorageClass::Function
        | StorageClass::Workgroup => true,
        StorageClass::Input
        | StorageClass::TaskPayloadWorkgroupEXT
        | StorageClass::HitObjectAttributeNV
        | StorageClass::HitObjectAttributeEXT => false,
        _ => !m.is_vulkan(),
    };
    ensure!(
        is_allowed,
        VARIABLE_INITIALIZER.vuid("OpVariable-04651"),
        "a variable in {storage} storage takes no initializer"
    );
    ensure!(
        !m.is_vulkan() || storage != StorageClass::Workgroup || initializer.op == Op::ConstantNull,
        VARIABLE_INITIALIZER.vuid("OpVariable-04734").about(id),
        "the initializer of a Workgroup variable must be an OpConstantNull, found {}",
        initializer.op.name()
    );
    Ok(())
}

fn check_contents(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    if data.contains(Contains::BOOL) && !storage::may_hold_booleans(storage) {
        ensure!(
            variable.is_input_or_output(),
            VARIABLE_BOOLEAN,
            "{storage} storage cannot hold the Boolean in {data}"
        );
        ensure!(
            variable.has_built_ins(),
            VARIABLE_BOOLEAN.vuid("Input-07290"),
            "only a built-in can be a Boolean in {storage} storage, and {variable} is none"
        );
    }
    if data.contains(Contains::POINTER) && m.restricts_pointers(storage) {
        check_held_pointers(m, variable)?;
    }
    if variable.is_private() {
        return Ok(());
    }
    let what = if data.contains(Contains::COOPERATIVE_MATRIX) {
        "a cooperative matrix"
    } else if data.contains(Contains::VECTOR_ID) && !m.has(Capability::LongVectorEXT) {
        "a cooperative vector"
    } else if data.contains(Contains::SUB_BYTE_FLOAT) {
        "a 4- or 6-bit float"
    } else {
        return Ok(());
    };
    fail!(
        VARIABLE_CONTENTS.about(data.id),
        "{what} must be in Function or Private storage, found {storage}"
    )
}

fn check_held_pointers(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let rule = move || VARIABLE_HOLDS_POINTER.about(data.id);
    ensure!(
        !data.contains(Contains::OTHER_POINTER),
        rule(),
        "a variable can hold logical pointers into StorageBuffer or Workgroup storage only, but \
         {data} has another"
    );
    for (pointers, capability) in [
        (
            Contains::STORAGE_BUFFER_POINTER,
            Capability::VariablePointersStorageBuffer,
        ),
        (Contains::WORKGROUP_POINTER, Capability::VariablePointers),
    ] {
        if data.contains(pointers) {
            ensure!(
                m.has(capability),
                rule(),
                "holding the logical pointer in {data} needs the {capability} capability"
            );
            ensure!(
                variable.is_private(),
                rule(),
                "a logical pointer must be kept in Function or Private storage, found {storage}"
            );
        }
    }
    Ok(())
}
