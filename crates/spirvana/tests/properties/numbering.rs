//! The passes that only change the numbers of ids, which a recorded case cannot show.

use spirvana::Optimizer;

use crate::samples::{SAMPLES, Sample, disassemble};

const BOUND_WORD: usize = 3;

fn run(sample: &Sample, flags: &[&str]) -> Vec<u32> {
    let mut optimizer = Optimizer::new(sample.env);
    optimizer.add_flags(flags).unwrap();
    optimizer.run(&sample.words).unwrap().words
}

#[test]
fn compact_ids_leave_no_gap() {
    for sample in SAMPLES.iter() {
        let words = run(sample, &["--canonicalize-ids", "--compact-ids"]);
        let text = disassemble(&words, false);
        let definitions = text.lines().filter(|line| line.starts_with('%')).count();
        assert_eq!(
            words[BOUND_WORD] as usize,
            definitions + 1,
            "{}",
            sample.name
        );
    }
}

#[test]
fn canonical_ids_do_not_depend_on_the_numbers_of_the_input() {
    for sample in SAMPLES.iter() {
        let canonical = run(sample, &["--canonicalize-ids"]);
        let again = Sample {
            words: canonical.clone(),
            name: String::new(),
            flags: Vec::new(),
            ..*sample
        };
        assert_eq!(
            run(&again, &["--canonicalize-ids"]),
            canonical,
            "{}",
            sample.name
        );
    }
}
