//! The number of each id: a page of 256 numbers for its kind, and the next number in that page.
//!
//! | Pages | Hold |
//! |---|---|
//! | 0 | The types that nearly every shader has, at fixed numbers, and then imports and strings |
//! | 1 to 24 | Other declarations |
//! | 25 to 127 | Code |
//! | From 128 | What does not fit in the page of its kind |
//!
//! Kinds are hashed to pages, so they have the same page in every module, and a few share one. A
//! page is added only when one is full, so the bound is at most 32,768 more than the count of ids.
//! That matters, since drivers allocate a table as long as the bound.

use std::ops::Range;

use spirvana_ir::prelude::*;

const PAGE_SIZE: u32 = 256;
const FIRST_PAGE: usize = 0;
const DECLARATION_PAGES: Range<usize> = 1..25;
const CODE_PAGES: Range<usize> = 25..PAGE_COUNT;
/// More pages would compress no better.
const PAGE_COUNT: usize = 128;

const VOID_NUMBER: u32 = 1;
/// A common scalar type has a number, and its vectors of two to four lanes have the next three.
const FIRST_SCALAR_NUMBER: u32 = 4;
const MOST_LANES: u32 = 4;
const COMMON_SCALARS: [Type; 5] = [
    Type::Float {
        width: 32,
        is_ieee: true,
    },
    Type::Int {
        width: 32,
        signed: false,
    },
    Type::Int {
        width: 32,
        signed: true,
    },
    Type::Bool,
    Type::Float {
        width: 16,
        is_ieee: true,
    },
];
const FIXED_NUMBERS_END: u32 = FIRST_SCALAR_NUMBER + COMMON_SCALARS.len() as u32 * MOST_LANES;

/// A number for each id of `module`.
pub fn choose(module: &Module) -> Vec<(Id, u32)> {
    let mut numbering = Numbering::new(module);
    for section in [Section::Imports, Section::Sources, Section::Annotations] {
        for id in module.section(section) {
            numbering.add_to_page(id, FIRST_PAGE);
        }
    }
    for id in module.section(Section::Globals) {
        numbering.add_declaration(id);
    }
    for function in module.functions() {
        numbering.add_code(module.definition(function));
        for id in module.parameters(function) {
            numbering.add_code(id);
        }
        for block in module.blocks(function) {
            numbering.add_code(module.label(block));
            for id in module.insts(block) {
                numbering.add_code(id);
            }
        }
    }
    for id in module.section(Section::Trailing) {
        numbering.add_code(id);
    }
    numbering.chosen
}

struct Numbering<'m> {
    module: &'m Module,
    chosen: Vec<(Id, u32)>,
    /// Whether each fixed number is given out. A module that is not validated may repeat a type.
    is_taken: [bool; FIXED_NUMBERS_END as usize],
    /// The next number of each page, or of the page that was added when it was full.
    next: [u32; PAGE_COUNT],
    /// The first number of the next page to be added.
    end: u32,
}

impl<'m> Numbering<'m> {
    fn new(module: &'m Module) -> Self {
        let mut next = std::array::from_fn(|page| page as u32 * PAGE_SIZE);
        next[FIRST_PAGE] = FIXED_NUMBERS_END;
        Self {
            module,
            chosen: Vec::new(),
            is_taken: [false; _],
            next,
            end: PAGE_COUNT as u32 * PAGE_SIZE,
        }
    }

    fn add_declaration(&mut self, id: Id) {
        if let Some(number) = fixed_number(self.module, id)
            && !self.is_taken[number as usize]
        {
            self.is_taken[number as usize] = true;
            self.chosen.push((id, number));
        } else {
            self.add_to_page(id, page_of(self.module, id, DECLARATION_PAGES));
        }
    }

    fn add_code(&mut self, id: Id) {
        self.add_to_page(id, page_of(self.module, id, CODE_PAGES));
    }

    fn add_to_page(&mut self, id: Id, page: usize) {
        if !self.module.op(id).info().has_result {
            return;
        }
        self.chosen.push((id, self.next[page]));
        self.next[page] += 1;
        let is_full = self.next[page].is_multiple_of(PAGE_SIZE);
        if is_full {
            self.next[page] = self.end;
            self.end += PAGE_SIZE;
        }
    }
}

/// The number of `id`, if it is one of the types that have the same in every module.
fn fixed_number(module: &Module, id: Id) -> Option<u32> {
    match module.type_info(id) {
        Type::Void => Some(VOID_NUMBER),
        Type::Vector {
            component,
            count: count @ 2..=MOST_LANES,
        } => Some(scalar_number(module, component)? + count - 1),
        _ => scalar_number(module, id),
    }
}

fn scalar_number(module: &Module, ty: Id) -> Option<u32> {
    let info = module.type_info(ty);
    let position = COMMON_SCALARS.iter().position(|&common| common == info)?;
    Some(FIRST_SCALAR_NUMBER + position as u32 * MOST_LANES)
}

/// The page for the kind of `id`: its opcode, and what sort of type it has. A finer kind would
/// repeat less often.
fn page_of(module: &Module, id: Id, pages: Range<usize>) -> usize {
    let ty = module.ty(id);
    let kind = [
        module.op(id).number(),
        module.op(ty).number(),
        scalar_number(module, ty).unwrap_or(0),
    ];
    pages.start + hash(kind) as usize % pages.len()
}

/// A hash that is spelt out here, because those of libraries differ between hosts and releases.
fn hash(parts: [u32; 3]) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut hash = 0;
    for part in parts {
        let product = (hash ^ u64::from(part)).wrapping_mul(GOLDEN_RATIO);
        hash = product ^ (product >> 29);
    }
    // The high half of a product is the better mixed.
    (hash >> 32) as u32
}
