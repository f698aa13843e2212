//! What the fuzz targets share: reading a module, and changing one an instruction at a time.

use spirvana::{ErrorKind, Result};

const HEADER_BYTES: usize = 20;

/// The whole words of `data`.
pub fn words(data: &[u8]) -> Vec<u32> {
    data.as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

/// The result, or none for a refusal.
///
/// # Panics
/// If the library caught a panic of its own.
pub fn unless_refused<T>(result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}"))
        .ok()
}

/// The header's generator word. No tool depends on it, so the targets take their choices from it.
pub fn choice(words: &[u32]) -> u32 {
    match words {
        [_magic, _version, generator, ..] => *generator,
        _ => 0,
    }
}

/// Most changes to bytes break the word counts, and get no further than the parser. Most of these
/// keep them.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut below = |limit: usize| random.usize(..limit);
    let mut module = instructions(&words(data.get(HEADER_BYTES..size).unwrap_or_default()));
    if module.is_empty() || below(4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let here = below(module.len());
    // An instruction nearby, whose operands are likely to make sense here too.
    let other = module[(here + module.len() * 8 - 8 + below(16)) % module.len()].clone();
    let position = below(module[here].len());
    match below(10) {
        0 => drop(module.remove(here)),
        1 => module.insert(here, other),
        2 => {
            let moved = module.remove(here);
            module.insert(below(module.len() + 1), moved);
        }
        3 => module[here].truncate(position + 1),
        4 => module[here].push(other[below(other.len())]),
        5 => {
            let telling_values = [0, 1, 2, 64, 0xFFFF, 1 << 31, u32::MAX, below(400) as u32];
            module[here][position] = telling_values[below(telling_values.len())];
        }
        6 => {
            let nudge = below(5) as i32 - 2;
            module[here][position] = module[here][position].wrapping_add_signed(nudge);
        }
        _ => module[here][position] = other[if position == 0 { 0 } else { below(other.len()) }],
    }
    module
        .iter_mut()
        .for_each(|words| words[0] = (words.len() as u32) << 16 | words[0] & 0xFFFF);
    let body = module.concat();
    let body = spirvana::words_as_bytes(&body);
    let Some(room) = data[..max_size].get_mut(HEADER_BYTES..HEADER_BYTES + body.len()) else {
        return size.min(max_size);
    };
    room.copy_from_slice(body);
    HEADER_BYTES + body.len()
}

fn instructions(mut words: &[u32]) -> Vec<Vec<u32>> {
    std::iter::from_fn(|| {
        Some(
            words
                .split_off(..(*words.first()? as usize >> 16).max(1))?
                .to_vec(),
        )
    })
    .collect()
}
