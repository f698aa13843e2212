//! What one operand, or a result, must be.

use std::fmt;

use spirvana_grammar::AddressingModel;

use super::numbers::{Numbers, may_equal, same_extent};
use super::{RESULT, Site};
use crate::instructions::rules::*;
use crate::prelude::*;

/// What a row of signatures asks of one place.
#[derive(Clone, Copy)]
pub enum Spec {
    Any,
    Numbers(Numbers),
    /// The type of the operand at this place.
    Same(usize),
    /// The result's type, or one that specialization can make the same.
    LikeResult,
    /// The scalar in the type of the operand at this place.
    ComponentOf(usize),
    /// The integer that is as wide as a physical pointer.
    Size,
    /// A type that this opcode declares.
    Declared(Op),
    /// An array of this length; zero allows any.
    Array(u32, &'static Spec),
    /// A pointer into one of these storage classes; none allows any. An untyped pointer points to
    /// anything.
    Pointer(&'static [StorageClass], &'static Spec),
    Either(&'static Spec, &'static Spec),
    /// The result of a constant instruction.
    Constant(&'static Spec),
    /// A variable in one of these storage classes.
    Variable(&'static [StorageClass]),
    /// The result of an instruction that passes the test, and what to call such a result.
    Defined(fn(&Module, Instruction) -> bool, &'static str),
    /// Whatever this check allows at the operand's place.
    Checked(fn(&Site, usize) -> Check),
}

pub const ANY: Spec = Spec::Any;
/// The result of an instruction that has none.
pub const NOTHING: Spec = Spec::Any;
pub const LITERAL: Spec = Spec::Any;
pub const SAME: Spec = Spec::Same(RESULT);
pub const COMPONENT: Spec = Spec::ComponentOf(RESULT);
pub const VOID: Spec = Spec::Declared(Op::TypeVoid);
pub const POINTER: Spec = Spec::Pointer(&[], &ANY);
pub const FUNCTION: Spec = Spec::Defined(|_, def| def.op == Op::Function, "an OpFunction");

impl Spec {
    /// Checks the operand at `place`, whose type is `ty`.
    #[inline(always)]
    pub(super) fn check(&self, site: &Site, place: usize, ty: Type) -> Check {
        let holds = match self {
            Self::Any => true,
            Self::Numbers(numbers) => numbers.accepts(site, ty),
            Self::Same(RESULT) | Self::LikeResult if ty == site.result => true,
            Self::Checked(check) => return check(site, place),
            _ => self.accepts(site, site.word(place), ty),
        };
        if holds {
            Ok(())
        } else {
            self.mismatch(site, place)
        }
    }

    /// Whether any value of the type `ty` is allowed, wherever it comes from.
    pub fn accepts_type(&self, site: &Site, ty: Type) -> bool {
        const NO_VALUE: u32 = 0;
        self.accepts(site, NO_VALUE, ty)
    }

    /// Whether the value `id`, of type `ty`, is allowed.
    fn accepts(&self, site: &Site, id: u32, ty: Type) -> bool {
        let within = |classes: &[StorageClass]| {
            ty.storage
                .is_some_and(|class| classes.is_empty() || classes.contains(&class))
        };
        match *self {
            Self::Any | Self::Checked(_) => true,
            Self::Numbers(ref numbers) => numbers.accepts(site, ty),
            Self::Same(place) => ty == site.ty(place),
            Self::LikeResult => {
                let result = site.result;
                let may_specialize = ty.op == Op::TypeVectorIdEXT || ty.is_cooperative_matrix();
                let is_same_kind = ty.op == result.op && ty.element() == result.element();
                ty == result || (may_specialize && is_same_kind && same_extent(site, ty, result))
            }
            Self::ComponentOf(place) => ty == site.ty(place).component(),
            Self::Size => pointer_width(site.m).is_some_and(|width| ty.is_int_of(width)),
            Self::Declared(op) => ty.op == op,
            Self::Array(length, element) => {
                ty.op == Op::TypeArray
                    && may_equal(ty.count, length)
                    && element.accepts_type(site, ty.element())
            }
            Self::Pointer(classes, pointee) => {
                within(classes)
                    && (ty.op != Op::TypePointer || pointee.accepts_type(site, ty.pointee()))
            }
            Self::Either(one, other) => one.accepts(site, id, ty) || other.accepts(site, id, ty),
            Self::Constant(spec) => site.m.def(id).op.is_constant() && spec.accepts(site, id, ty),
            Self::Variable(classes) => site.m.def(id).op.is_variable() && within(classes),
            Self::Defined(test, _) => test(site.m, site.m.def(id)),
        }
    }

    #[cold]
    fn mismatch(&self, site: &Site, place: usize) -> Check {
        let name = site.name(place);
        let id = site.word(place);
        let ty = site.ty(place);
        let expected = self.describe(site);
        let origin_is_wrong = match self {
            Self::Constant(spec) => spec.accepts(site, id, ty),
            Self::Variable(_) | Self::Defined(..) => true,
            _ => false,
        };
        ensure!(
            !origin_is_wrong,
            OPERAND_ORIGIN.about(id),
            "{name} must be {expected}, found {}",
            site.m.name(id)
        );
        fail!(
            type_rule(place).about(ty.id),
            "{name} must be {expected}, found {ty}"
        )
    }

    pub fn describe(&self, site: &Site) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(site, f))
    }

    fn write(&self, site: &Site, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Any | Self::Checked(_) => f.write_str("any type"),
            Self::Numbers(numbers) => numbers.describe(site, f),
            Self::Same(place) => write!(
                f,
                "of the type of {} ({})",
                site.name(place),
                site.ty(place)
            ),
            Self::LikeResult => SAME.write(site, f),
            Self::ComponentOf(place) => {
                write!(
                    f,
                    "of the component type of {} ({})",
                    site.name(place),
                    site.ty(place).component()
                )
            }
            Self::Size => match pointer_width(site.m) {
                Some(width) => write!(f, "a {width}-bit integer, as wide as a pointer"),
                None => {
                    f.write_str("an integer as wide as a pointer, in a physical addressing model")
                }
            },
            Self::Declared(op) => write!(f, "an {op}"),
            Self::Array(0, element) => {
                write!(f, "an array, each element {}", element.describe(site))
            }
            Self::Array(length, element) => {
                write!(f, "an array of {length}, each {}", element.describe(site))
            }
            Self::Pointer(classes, pointee) => {
                f.write_str("a pointer")?;
                if !classes.is_empty() {
                    write!(f, " into {}", alternatives(classes))?;
                }
                match pointee {
                    Self::Any => Ok(()),
                    _ => write!(f, " whose pointee is {}", pointee.describe(site)),
                }
            }
            Self::Either(one, other) => {
                write!(f, "{}, or {}", one.describe(site), other.describe(site))
            }
            Self::Constant(spec) => write!(f, "a constant that is {}", spec.describe(site)),
            Self::Variable(classes) => write!(f, "a variable in {}", alternatives(classes)),
            Self::Defined(_, name) => f.write_str(name),
        }
    }
}

/// The rule that a wrong type at `place` breaks.
pub fn type_rule(place: usize) -> Rule {
    if place == RESULT {
        RESULT_TYPE
    } else {
        OPERAND_TYPE
    }
}

fn pointer_width(m: &Module) -> Option<u32> {
    match m.addressing_model {
        AddressingModel::Physical32 => Some(32),
        AddressingModel::Physical64 | AddressingModel::PhysicalStorageBuffer64 => Some(64),
        _ => None,
    }
}
