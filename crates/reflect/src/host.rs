//! Plans the host's structures for a module's blocks, for either language to write.
//!
//! Every byte of padding is a field, so a compiler adds none. Where the host's types cannot lie as
//! the module says, the plan gives way in steps:
//!
//! 1. An element that is smaller than its stride is wrapped in a structure with padding.
//! 2. If the next member starts within the padding of an array's last element, as in HLSL, that
//!    element becomes a field of its own.
//! 3. What still does not fit, or is not aligned, becomes bytes.

mod c;
mod identifiers;
mod rust;

use std::str::FromStr;

use spirvana_core::{Error, Result};

use self::identifiers::Scope;
use crate::{BaseType, DataType, Member, Reflection, Struct};

/// No larger structure is planned, since a 32-bit host could not hold it.
const LARGEST_SIZE: u64 = i32::MAX as u64;

/// A language that host structures can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A header for C11 or C++11, and later.
    C,
    /// Items for Rust 1.77 and later, which need only `core`.
    Rust,
}

/// Reads `c` or `rust`.
impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "c" => Ok(Self::C),
            "rust" => Ok(Self::Rust),
            _ => Err(Error::options(
                format!("`{name}` is not a language that structs can be written in"),
                "the languages are c and rust".to_owned(),
            )),
        }
    }
}

pub fn emit(reflection: &Reflection, language: Language) -> String {
    let mut planner = Planner {
        language,
        globals: Scope::new(language),
        items: Vec::new(),
        planned: Vec::new(),
    };
    // The module's own names are given out first, so that no made-up name takes one.
    let names = struct_names(reflection, &mut planner.globals);
    let strides = common_strides(&reflection.structs);
    for ((structure, name), stride) in reflection.structs.iter().zip(names).zip(strides) {
        let planned = name.and_then(|name| planner.structure(structure, name, stride));
        planner.planned.push(planned);
    }
    match language {
        Language::C => c::write(&planner.items),
        Language::Rust => rust::write(&planner.items),
    }
}

/// Something to declare. All of its text is made here or has passed through a [`Scope`].
enum Item {
    Struct {
        name: String,
        size: u64,
        fields: Vec<Field>,
    },
    /// The unsized array that ends a block.
    Tail {
        /// The name for the type of its elements.
        name: String,
        element: HostType,
        offset: Number,
        stride: Number,
    },
    Remark(String),
}

struct Number {
    name: String,
    value: u64,
}

struct Field {
    name: String,
    offset: u64,
    ty: HostType,
    is_padding: bool,
}

#[derive(Clone)]
struct HostType {
    element: Element,
    /// The lengths of the arrays around the element, innermost first.
    lengths: Vec<u64>,
    size: u64,
    alignment: u64,
    /// What the host's type does not show.
    remark: Option<&'static str>,
}

#[derive(Clone)]
enum Element {
    Unsigned { bits: u64 },
    Signed { bits: u64 },
    Float { bits: u64 },
    Struct(String),
}

impl HostType {
    fn scalar(base: BaseType) -> Option<Self> {
        use BaseType::*;
        let size = base.size()?;
        let bits = size * u64::from(u8::BITS);
        let element = match base {
            Int8 | Int16 | Int32 | Int64 => Element::Signed { bits },
            Float32 | Float64 => Element::Float { bits },
            _ => Element::Unsigned { bits },
        };
        let remark = match base {
            Reference => Some("a buffer device address"),
            Bool | Float16 | BFloat16 | Float8E4M3 | Float8E5M2 => Some(base.name()),
            _ => None,
        };
        Some(Self {
            element,
            lengths: Vec::new(),
            size,
            alignment: size,
            remark,
        })
    }

    fn bytes(size: u64) -> Self {
        Self {
            element: Element::Unsigned { bits: 8 },
            lengths: vec![size],
            size,
            alignment: 1,
            remark: None,
        }
    }

    /// An array of `length` of these, unless that is empty or too large.
    fn times(mut self, length: u64) -> Option<Self> {
        self.size = self.size.checked_mul(length)?;
        self.lengths.push(length);
        (1..=LARGEST_SIZE).contains(&self.size).then_some(self)
    }
}

/// One level of array, or the vectors of a matrix.
#[derive(Clone, Copy)]
struct Level {
    length: u64,
    stride: Option<u64>,
}

/// The identifier of each structure that has a layout.
fn struct_names(reflection: &Reflection, globals: &mut Scope) -> Vec<Option<String>> {
    // A stripped block is named after its place.
    let mut places = vec![None; reflection.structs.len()];
    for block in &reflection.push_constants {
        places[block.block as usize] = Some("PushConstants".to_owned());
    }
    for binding in reflection.bindings.iter().rev() {
        if let Some((block, number)) = binding.block.zip(binding.binding) {
            places[block as usize] = Some(format!("Set{}Binding{number}", binding.set));
        }
    }
    let mut names = Vec::new();
    for (position, (structure, place)) in reflection.structs.iter().zip(places).enumerate() {
        let fallback = place.unwrap_or_else(|| format!("Struct{position}"));
        let name = structure.name.as_deref();
        names.push(structure.size.map(|_| globals.claim(name, &fallback)));
    }
    names
}

/// For each structure that is only ever an element of arrays with one stride, that stride. Such a
/// structure can hold the padding itself, and needs no wrapper.
fn common_strides(structs: &[Struct]) -> Vec<Option<u64>> {
    // The outer `None` is for a structure that has not been met.
    let mut strides: Vec<Option<Option<u64>>> = vec![None; structs.len()];
    for placed in structs.iter().flat_map(in_memory_order) {
        let ty = &placed.member.ty;
        let Some(inner) = ty.structure else {
            continue;
        };
        let whole = ty.array.first();
        let whole = whole.and_then(|outer| outer.length.checked_mul(outer.stride?));
        let fits = whole.is_some_and(|size| size <= placed.room);
        let stride = ty.array.last().and_then(|it| it.stride).filter(|_| fits);
        let known = &mut strides[inner as usize];
        let agrees = known.is_none_or(|known| known == stride);
        *known = Some(stride.filter(|_| agrees));
    }
    strides.into_iter().map(Option::flatten).collect()
}

struct Placed<'a> {
    member: &'a Member,
    /// Its position in the declaration.
    position: usize,
    offset: u64,
    /// The bytes before the next member starts.
    room: u64,
}

fn in_memory_order(structure: &Struct) -> Vec<Placed<'_>> {
    let mut placed = Vec::new();
    for (position, member) in structure.members.iter().enumerate() {
        placed.extend(member.offset.map(|offset| Placed {
            member,
            position,
            offset,
            room: u64::MAX,
        }));
    }
    // An empty member may share its offset with the next.
    placed.sort_by_key(|placed| (placed.offset, placed.member.size));
    for next in 1..placed.len() {
        placed[next - 1].room = placed[next].offset - placed[next - 1].offset;
    }
    placed
}

/// The fields of a structure, while they are added in the order of memory.
#[derive(Default)]
struct Fields {
    fields: Vec<Field>,
    paddings: usize,
    end: u64,
    alignment: u64,
}

impl Fields {
    fn add(&mut self, name: String, offset: u64, ty: HostType) {
        self.pad_to(offset);
        self.end = offset + ty.size;
        self.alignment = self.alignment.max(ty.alignment);
        self.fields.push(Field {
            name,
            offset,
            ty,
            is_padding: false,
        });
    }

    fn pad_to(&mut self, offset: u64) {
        if offset > self.end {
            self.fields.push(Field {
                // No name from a module starts with an underscore.
                name: format!("_pad{}", self.paddings),
                offset: self.end,
                ty: HostType::bytes(offset - self.end),
                is_padding: true,
            });
            self.paddings += 1;
            self.end = offset;
        }
    }
}

struct Planner {
    language: Language,
    globals: Scope,
    items: Vec<Item>,
    /// The host's type for each structure so far, if it has one.
    planned: Vec<Option<HostType>>,
}

impl Planner {
    /// Plans `structure`, padded to `stride` if it can be. One without bytes has no type.
    fn structure(
        &mut self,
        structure: &Struct,
        name: String,
        stride: Option<u64>,
    ) -> Option<HostType> {
        let members = in_memory_order(structure);
        let is_too_large = |placed: &Placed| {
            let size = placed.member.size.unwrap_or(0);
            placed.offset.saturating_add(size) > LARGEST_SIZE
        };
        if members.iter().any(is_too_large) {
            let remark = format!("{name} is left out, since it takes 2 GiB or more.");
            self.items.push(Item::Remark(remark));
            return None;
        }
        let mut scope = Scope::new(self.language);
        let mut claim = |placed: &Placed| {
            let fallback = format!("member{}", placed.position);
            scope.claim(placed.member.name.as_deref(), &fallback)
        };
        let member_names: Vec<String> = members.iter().map(&mut claim).collect();

        let mut fields = Fields::default();
        let mut tails = Vec::new();
        let mut padded_size = stride;
        for (placed, member_name) in members.iter().zip(member_names) {
            let path = format!("{name}_{member_name}");
            let outer = placed.member.ty.array.first();
            if outer.is_some_and(|level| level.length == 0) {
                tails.extend(self.tail(placed, &path));
                // The elements then start where the host's structure ends.
                padded_size = Some(placed.offset);
            } else {
                self.member(placed, member_name, &path, &mut scope, &mut fields);
            }
        }
        let planned = (fields.end != 0).then(|| {
            let alignment = fields.alignment;
            let is_possible = |&size: &u64| size <= LARGEST_SIZE && size.is_multiple_of(alignment);
            let padded_size = padded_size.filter(is_possible).unwrap_or(0);
            fields.pad_to(padded_size.max(fields.end.next_multiple_of(alignment)));
            self.declare(name, fields)
        });
        self.items.append(&mut tails);
        planned
    }

    fn declare(&mut self, name: String, fields: Fields) -> HostType {
        let ty = HostType {
            element: Element::Struct(name.clone()),
            lengths: Vec::new(),
            size: fields.end,
            alignment: fields.alignment,
            remark: None,
        };
        self.items.push(Item::Struct {
            name,
            size: fields.end,
            fields: fields.fields,
        });
        ty
    }

    /// Adds the field or fields for a member. `path` is what wrappers for it are named after.
    fn member(
        &mut self,
        placed: &Placed,
        name: String,
        path: &str,
        scope: &mut Scope,
        fields: &mut Fields,
    ) {
        let items_before = self.items.len();
        if self
            .typed_member(placed, &name, path, scope, fields)
            .is_some()
        {
            return;
        }
        self.items.truncate(items_before);
        let size = placed.member.size.unwrap_or(0).min(placed.room);
        if size != 0 {
            let mut bytes = HostType::bytes(size);
            bytes.remark = Some("as bytes, since no host type lies as it does");
            fields.add(name, placed.offset, bytes);
        }
    }

    /// [`Self::member`], unless it has to be bytes. Then it adds no field.
    fn typed_member(
        &mut self,
        placed: &Placed,
        name: &str,
        path: &str,
        scope: &mut Scope,
        fields: &mut Fields,
    ) -> Option<()> {
        let (element, outer) = self.element_and_level(&placed.member.ty, path)?;
        if !placed.offset.is_multiple_of(element.alignment) {
            return None;
        }
        let before_last = match outer {
            Some(outer) => outer.stride?.checked_mul(outer.length.checked_sub(1)?)?,
            None => 0,
        };
        if before_last.checked_add(element.size)? > placed.room {
            return None;
        }
        let Some(outer) = outer else {
            fields.add(name.to_owned(), placed.offset, element);
            return Some(());
        };
        let padded = self.pad(element.clone(), outer.stride?, path)?;
        if before_last + padded.size <= placed.room {
            fields.add(name.to_owned(), placed.offset, padded.times(outer.length)?);
            return Some(());
        }
        if outer.length > 1 {
            let most = padded.times(outer.length - 1)?;
            fields.add(name.to_owned(), placed.offset, most);
        }
        let last_name = scope.claim(None, &format!("{name}_last"));
        fields.add(last_name, placed.offset + before_last, element);
        Some(())
    }

    fn tail(&mut self, placed: &Placed, path: &str) -> Option<Item> {
        let stride = placed.member.ty.array.first()?.stride?;
        if !(1..=LARGEST_SIZE).contains(&stride) {
            return None;
        }
        let name = self.globals.claim(None, path);
        let element = self.element_and_level(&placed.member.ty, path);
        let element = element.and_then(|(element, _)| self.pad(element, stride, path));
        let mut number = |ending: &str, value| {
            let name = format!("{}_{ending}", name.to_ascii_uppercase());
            let name = self.globals.claim(None, &name);
            Number { name, value }
        };
        Some(Item::Tail {
            offset: number("OFFSET", placed.offset),
            stride: number("STRIDE", stride),
            element: element.unwrap_or_else(|| HostType::bytes(stride)),
            name,
        })
    }

    /// The outermost level of `ty`, if it has one, and the host's type for all within that.
    fn element_and_level(
        &mut self,
        ty: &DataType,
        path: &str,
    ) -> Option<(HostType, Option<Level>)> {
        let mut element = match ty.structure {
            Some(position) => self.planned[position as usize].clone()?,
            None => HostType::scalar(ty.base)?,
        };
        let mut levels = Vec::new();
        for level in &ty.array {
            levels.push(Level {
                length: level.length,
                stride: level.stride,
            });
        }
        let mut lanes = ty.rows;
        if ty.columns != 1 {
            let mut length = ty.columns;
            if ty.row_major {
                std::mem::swap(&mut length, &mut lanes);
                element.remark = element.remark.or(Some("row by row"));
            }
            let stride = ty.matrix_stride.map(u64::from);
            levels.push(Level { length, stride });
        }
        if lanes != 1 {
            element = element.times(lanes)?;
        }
        for level in levels.iter().skip(1).rev() {
            element = self
                .pad(element, level.stride?, path)?
                .times(level.length)?;
        }
        Some((element, levels.first().copied()))
    }

    /// `element` as a type of `stride` bytes, if it fits in those.
    fn pad(&mut self, element: HostType, stride: u64, path: &str) -> Option<HostType> {
        if element.size == stride {
            return Some(element);
        }
        let fits = (element.size..=LARGEST_SIZE).contains(&stride);
        if !fits || !stride.is_multiple_of(element.alignment) {
            return None;
        }
        let mut fields = Fields::default();
        fields.add("value".to_owned(), 0, element);
        fields.pad_to(stride);
        let name = self.globals.claim(None, &format!("{path}_element"));
        Some(self.declare(name, fields))
    }
}
