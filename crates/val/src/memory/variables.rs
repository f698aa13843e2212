//! The rules for variables in every environment.

use std::fmt;

use spirvana_grammar::{BuiltIn, Dim};

use super::rules::*;
use super::{small_types, storage, vulkan};
use crate::module::ImageType;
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
            m.ty(inst.arg(1))
        };
        Self {
            module: m,
            inst,
            id: inst.id(),
            storage: inst.arg(0).into(),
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
        self.inst
            .args()
            .get(if self.inst.op == Op::Variable { 1 } else { 2 })
            .copied()
    }

    pub fn has(self, kind: Decoration) -> bool {
        self.module.has_decoration(self.id, kind)
    }

    pub fn built_in(self) -> Option<BuiltIn> {
        self.module
            .decoration(self.id, Decoration::BuiltIn)
            .map(|decorated| decorated.value().into())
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
    if matches!(
        variable.storage,
        StorageClass::TileImageEXT | StorageClass::TileAttachmentQCOM
    ) {
        report(check_tile(m, variable));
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
        ensure!(
            inst.args().len() < 2,
            VARIABLE_DATA_TYPE,
            "Data Type must be a type, found {}",
            m.name(inst.arg(1))
        );
        let (is_needed, vuid) = match storage {
            StorageClass::UniformConstant => (
                m.is_vulkan() && !variable.is_heap(),
                "OpUntypedVariableKHR-11347",
            ),
            StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => {
                (true, "OpUntypedVariableKHR-11167")
            }
            _ => (m.is_vulkan(), "OpUntypedVariableKHR-11167"),
        };
        ensure!(
            !is_needed,
            VARIABLE_DATA_TYPE.vuid(vuid),
            "this variable in {storage} storage needs a Data Type"
        );
    }
    Ok(())
}

fn check_initializer(m: &Module, variable: Variable) -> Check {
    let Some(id) = variable.initializer() else {
        return Ok(());
    };
    let (initializer, storage) = (m.def(id), variable.storage);
    ensure!(
        initializer.op.is_constant()
            || Variable::named(m, id).is_some_and(|v| v.storage != StorageClass::Function),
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
    if !variable.is_private() {
        let is_cooperative_vector =
            data.contains(Contains::VECTOR_ID) && !m.has(Capability::LongVectorEXT);
        for (is_held, what) in [
            (
                data.contains(Contains::COOPERATIVE_MATRIX),
                "a cooperative matrix",
            ),
            (is_cooperative_vector, "a cooperative vector"),
            (
                data.contains(Contains::SUB_BYTE_FLOAT),
                "a 4- or 6-bit float",
            ),
        ] {
            ensure!(
                !is_held,
                VARIABLE_CONTENTS.about(data.id),
                "{what} must be in Function or Private storage, found {storage}"
            );
        }
    }
    Ok(())
}

fn check_held_pointers(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let rule = move || VARIABLE_HOLDS_POINTER.about(data.id);
    ensure!(
        !data.contains(Contains::OTHER_POINTER),
        rule(),
        "a variable can hold logical pointers into StorageBuffer or Workgroup storage only, but {data} has another"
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

fn check_tile(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let image = Some(data.without_arrays())
        .filter(|ty| ty.op == Op::TypeImage)
        .map(ImageType::new);
    if storage == StorageClass::TileImageEXT {
        let rule = move || VARIABLE_TILE.vuid("None-08724");
        let is_tile = image.is_some_and(|image| image.dim == Dim::TileImageDataEXT);
        expect!(
            is_tile,
            rule(),
            variable,
            data,
            "an image with the Dim TileImageDataEXT"
        );
        ensure!(
            !m.is_vulkan() || variable.has(Decoration::Location),
            VARIABLE_TILE.vuid("TileImageEXT-08723"),
            "the tile image {variable} needs a Location"
        );
        return Ok(());
    }
    if let Some(ImageType { dim, sampled, .. }) = image {
        ensure!(
            dim == Dim::Dim2D,
            VARIABLE_TILE.vuid("OpTypeImage-10693"),
            "a tile attachment must be 2D, found {dim}"
        );
        ensure!(
            matches!(sampled, 1 | 2),
            VARIABLE_TILE.vuid("OpTypeImage-10694"),
            "the image of a tile attachment must have a Sampled of 1 or 2, found {sampled}"
        );
    }
    ensure!(
        variable.is_bound(),
        VARIABLE_TILE.vuid("TileAttachmentQCOM-10695"),
        "the tile attachment {variable} needs a DescriptorSet and a Binding"
    );
    ensure!(
        !variable.has(Decoration::Component),
        VARIABLE_TILE.vuid("TileAttachmentQCOM-10696"),
        "the tile attachment {variable} cannot have a Component"
    );
    let mut users = m
        .uses(variable.id)
        .filter(|user| user.op == Op::Load)
        .flat_map(|load| m.uses(load.id()));
    match users.find(|user| user.op.name().starts_with("OpImageQuery")) {
        Some(query) => {
            fail!(
                VARIABLE_TILE.vuid("TileAttachmentQCOM-10697").at(query),
                "the tile attachment {variable} cannot be queried"
            )
        }
        None => Ok(()),
    }
}
