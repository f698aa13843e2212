//! Describes types, and keeps the tables of structures and of buffer references.

use rustc_hash::FxHashMap;
use spirvana_core::Result;
use spirvana_eval::{Format, Scalar};
use spirvana_grammar::{Op, OperandKind, StorageClass, views};
use spirvana_interface::{Declarations, LayoutRules, Layouts, MatrixLayout, Type, array_stride};

use crate::constants::spec_ids;
use crate::module::Module;
use crate::{BaseType, BufferReference, DataType, Dimension, Image, Member, Reflection, Struct};

/// The `Depth` operand of an image that is known to hold depths.
const IS_DEPTH: u32 = 1;

pub struct Types<'m> {
    module: &'m Module<'m>,
    layouts: Layouts,
    pub structs: Vec<Struct>,
    /// The pointer type of each buffer reference. What they point to is described last, since a
    /// structure may hold a reference to itself.
    pointers: Vec<u32>,
    /// The position of each id in `structs` or in `pointers`.
    positions: FxHashMap<u32, u32>,
}

enum Step {
    /// Schedule the structures in this one, and then itself.
    Enter(u32),
    /// The structures in this one are described.
    Finish(u32),
}

impl<'m> Types<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self {
            module,
            // Only sizes are asked for, and those follow from the offsets under any rules.
            layouts: Layouts::new(LayoutRules::Scalar),
            structs: Vec::new(),
            pointers: Vec::new(),
            positions: FxHashMap::default(),
        }
    }

    /// Describes `ty`. `matrices` is that of the member that it is the type of.
    pub fn describe(&mut self, mut ty: u32, matrices: MatrixLayout) -> Result<DataType> {
        let module = self.module;
        let mut described = DataType {
            base: BaseType::Opaque,
            rows: 1,
            columns: 1,
            matrix_stride: None,
            row_major: false,
            array: Vec::new(),
            structure: None,
            reference: None,
        };
        module.spend(1)?;
        while let Type::Array { element, count } = Type::of(module, ty) {
            module.spend(1)?;
            let length = views::TypeArray::read(module.operands(ty)).length;
            described.array.push(Dimension {
                length: count.unwrap_or(0),
                stride: array_stride(module, ty),
                length_constants: spec_ids(module, length)?,
            });
            ty = element;
        }
        if module.op(ty) == Op::TypeStruct {
            described.base = BaseType::Struct;
            described.structure = Some(self.structure(ty)?);
            return Ok(described);
        }
        if let Type::Matrix { column, count } = Type::of(module, ty) {
            described.columns = count;
            described.matrix_stride = matrices.stride;
            described.row_major = matrices.is_row_major;
            ty = column;
        }
        if let Type::Vector { component, count } = Type::of(module, ty) {
            described.rows = count.unwrap_or(0);
            ty = component;
        }
        described.base = base_type(module, ty);
        if described.base == BaseType::Reference {
            described.reference = Some(self.reference(ty));
        }
        Ok(described)
    }

    /// The position of the structure type `root` in the table.
    pub fn structure(&mut self, root: u32) -> Result<u32> {
        if let Some(&position) = self.positions.get(&root) {
            return Ok(position);
        }
        let module = self.module;
        let mut steps = vec![Step::Enter(root)];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(ty) if self.positions.contains_key(&ty) => {}
                Step::Enter(ty) => {
                    steps.push(Step::Finish(ty));
                    for &member in module.operands(ty).iter().rev() {
                        let mut inner = member;
                        while let Type::Array { element, .. } = Type::of(module, inner) {
                            module.spend(1)?;
                            inner = element;
                        }
                        if module.op(inner) == Op::TypeStruct {
                            steps.push(Step::Enter(inner));
                        }
                    }
                }
                Step::Finish(ty) => {
                    let described = self.describe_members(ty)?;
                    self.positions.insert(ty, self.structs.len() as u32);
                    self.structs.push(described);
                }
            }
        }
        Ok(self.positions[&root])
    }

    /// Describes a structure, once those in it are in the table.
    fn describe_members(&mut self, structure: u32) -> Result<Struct> {
        let module = self.module;
        let layout = self.layouts.structure(module, structure);
        let names = module.member_names(structure);
        let mut members = Vec::with_capacity(names.len());
        for (&(member, extent), name) in layout.members.iter().zip(names) {
            members.push(Member {
                name: module.text(name)?,
                offset: member.offset,
                size: member.offset.and(Some(extent.size)),
                ty: self.describe(member.ty, member.matrices)?,
            });
        }
        let is_laid_out = members.iter().all(|member| member.offset.is_some());
        Ok(Struct {
            name: module.name(structure)?,
            size: is_laid_out.then_some(layout.extent.size),
            members,
        })
    }

    fn reference(&mut self, pointer: u32) -> u32 {
        *self.positions.entry(pointer).or_insert_with(|| {
            self.pointers.push(pointer);
            self.pointers.len() as u32 - 1
        })
    }

    /// Describes what the buffer references point to, and hands over both tables.
    pub fn finish(mut self, reflection: &mut Reflection) -> Result<()> {
        let module = self.module;
        // Code can make a reference to a block out of an integer, so no member need mention it.
        for global in &module.globals {
            if global.op == Op::TypePointer && base_type(module, global.id()) == BaseType::Reference
            {
                let pointee = views::TypePointer::read(global.args()).ty;
                if module.op(pointee) == Op::TypeStruct {
                    self.reference(global.id());
                }
            }
        }
        let references = &mut reflection.buffer_references;
        while let Some(&pointer) = self.pointers.get(references.len()) {
            let mut pointee = None;
            if module.op(pointer) == Op::TypePointer {
                let ty = views::TypePointer::read(module.operands(pointer)).ty;
                pointee = Some(self.describe(ty, MatrixLayout::default())?);
            }
            references.push(BufferReference {
                pointee,
                stride: array_stride(module, pointer),
            });
        }
        reflection.structs = self.structs;
        Ok(())
    }
}

/// The scalar that `ty` is. Any other type counts as opaque.
pub fn base_type(module: &Module, ty: u32) -> BaseType {
    let op = module.op(ty);
    let operands = module.operands(ty);
    let is_signed = views::TypeInt::read(operands).signedness != 0;
    let is_reference = matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
        && views::TypePointer::read(operands).class == StorageClass::PhysicalStorageBuffer;
    match Scalar::declared_by(op, operands) {
        Some(Scalar::Bool) => BaseType::Bool,
        Some(Scalar::Int(8)) if is_signed => BaseType::Int8,
        Some(Scalar::Int(16)) if is_signed => BaseType::Int16,
        Some(Scalar::Int(32)) if is_signed => BaseType::Int32,
        Some(Scalar::Int(64)) if is_signed => BaseType::Int64,
        Some(Scalar::Int(8)) => BaseType::Uint8,
        Some(Scalar::Int(16)) => BaseType::Uint16,
        Some(Scalar::Int(32)) => BaseType::Uint32,
        Some(Scalar::Int(64)) => BaseType::Uint64,
        Some(Scalar::Float(Format::Half)) => BaseType::Float16,
        Some(Scalar::Float(Format::Single)) => BaseType::Float32,
        Some(Scalar::Float(Format::Double)) => BaseType::Float64,
        Some(Scalar::Float(Format::BFloat16)) => BaseType::BFloat16,
        Some(Scalar::Float(Format::E4M3)) => BaseType::Float8E4M3,
        Some(Scalar::Float(Format::E5M2)) => BaseType::Float8E5M2,
        None if is_reference => BaseType::Reference,
        _ => BaseType::Opaque,
    }
}

/// Describes `ty`, if it is an image or a sampled image.
pub fn image(module: &Module, mut ty: u32) -> Option<Image> {
    if module.op(ty) == Op::TypeSampledImage {
        ty = views::TypeSampledImage::read(module.operands(ty)).image_type;
    }
    let image = views::TypeImage::read(module.operands(ty));
    (module.op(ty) == Op::TypeImage).then(|| Image {
        dim: enumerant_name(OperandKind::Dim, image.dim.0),
        arrayed: image.arrayed != 0,
        multisampled: image.multisampled != 0,
        depth: image.depth == IS_DEPTH,
        sampled_type: base_type(module, image.sampled_type),
        format: enumerant_name(OperandKind::ImageFormat, image.format.0),
    })
}

/// The grammar's name for an operand, which the parser has checked that it has.
pub fn enumerant_name(kind: OperandKind, value: u32) -> &'static str {
    kind.enumerant(value).map_or("Unknown", |row| row.name())
}

/// The formats with one to four components of so many bits.
macro_rules! formats {
    ($bits:literal $kind:literal) => {
        [
            concat!("VK_FORMAT_R", $bits, $kind),
            concat!("VK_FORMAT_R", $bits, "G", $bits, $kind),
            concat!("VK_FORMAT_R", $bits, "G", $bits, "B", $bits, $kind),
            concat!(
                "VK_FORMAT_R",
                $bits,
                "G",
                $bits,
                "B",
                $bits,
                "A",
                $bits,
                $kind
            ),
        ]
    };
}

/// The `VkFormat` that holds each scalar or vector of `ty` without conversion.
pub fn vulkan_format(ty: &DataType) -> Option<&'static str> {
    let formats = match ty.base {
        BaseType::Int8 => formats!(8 "_SINT"),
        BaseType::Int16 => formats!(16 "_SINT"),
        BaseType::Int32 => formats!(32 "_SINT"),
        BaseType::Int64 => formats!(64 "_SINT"),
        BaseType::Uint8 => formats!(8 "_UINT"),
        BaseType::Uint16 => formats!(16 "_UINT"),
        BaseType::Uint32 => formats!(32 "_UINT"),
        BaseType::Uint64 => formats!(64 "_UINT"),
        BaseType::Float16 => formats!(16 "_SFLOAT"),
        BaseType::Float32 => formats!(32 "_SFLOAT"),
        BaseType::Float64 => formats!(64 "_SFLOAT"),
        _ => return None,
    };
    let components = usize::try_from(ty.rows).ok()?;
    formats.get(components.checked_sub(1)?).copied()
}
