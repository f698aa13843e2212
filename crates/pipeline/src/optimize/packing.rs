//! Gives the pieces as few locations as their classes allow.
//!
//! Pieces share a location through the `Component` decoration, which costs no instruction. The
//! longest are placed first, and one is split only if it would otherwise need a location more.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use spirvana_interface::COMPONENTS;

use super::plan::Piece;
use super::ports::Slot;

/// How many locations `pieces` take.
pub fn location_count(pieces: &[Piece]) -> usize {
    let locations: BTreeSet<u32> = pieces.iter().map(|piece| piece.place.location).collect();
    locations.len()
}

/// The same lanes, in the lowest locations that are not `reserved`.
pub fn pack(mut pieces: Vec<Piece>, reserved: &BTreeSet<u32>) -> Vec<Piece> {
    pieces.sort_by_key(|piece| (piece.class, Reverse(piece.slots.len())));
    let mut free_locations = (0..u32::MAX).filter(|location| !reserved.contains(location));
    let mut packed = Vec::new();
    for class in pieces.chunk_by(|first, second| first.class == second.class) {
        let lanes: usize = class.iter().map(|piece| piece.slots.len()).sum();
        let locations = free_locations
            .by_ref()
            .take(lanes.div_ceil(COMPONENTS as usize));
        // The first free slot of each location.
        let mut gaps: Vec<Slot> = locations
            .map(|location| Slot {
                location,
                component: 0,
            })
            .collect();
        let mut too_long = Vec::new();
        for piece in class {
            match gaps.iter_mut().find(|gap| room(gap) >= piece.slots.len()) {
                Some(gap) => packed.push(fill(gap, piece, &piece.slots)),
                None => too_long.push(piece),
            }
        }
        for piece in too_long {
            let mut rest = &piece.slots[..];
            while !rest.is_empty() {
                let widest = gaps.iter_mut().max_by_key(|gap| room(gap));
                let gap = widest.expect("a class with lanes has locations");
                let (part, later) = rest.split_at(room(gap).min(rest.len()));
                assert!(!part.is_empty(), "the locations have room for every lane");
                packed.push(fill(gap, piece, part));
                rest = later;
            }
        }
    }
    packed
}

fn room(gap: &Slot) -> usize {
    (COMPONENTS - gap.component) as usize
}

/// Puts the lanes of `piece` that were in `slots` at the start of `gap`.
fn fill(gap: &mut Slot, piece: &Piece, slots: &[Slot]) -> Piece {
    let place = *gap;
    gap.component += slots.len() as u32;
    Piece {
        slots: slots.into(),
        place,
        ..*piece
    }
}
