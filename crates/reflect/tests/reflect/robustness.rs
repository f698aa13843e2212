//! Damaged, deep and wide modules.

use spirvana_core::ErrorKind;
use spirvana_reflect::Language;

use crate::*;

/// Writes every form, and gives the bytes that they take together.
fn write_all(reflection: &Reflection) -> usize {
    let structs = [Language::C, Language::Rust].map(|it| reflection.host_structs(it).len());
    reflection.to_json().len() + reflection.to_string().len() + structs.iter().sum::<usize>()
}

#[test]
fn damage_gives_an_answer_or_an_error() {
    let sound = words(SAMPLE);
    let bound = sound[3];
    let mut random = fastrand::Rng::with_seed(1);
    let mut answers = 0;
    for _ in 0..3000 {
        let mut damaged = sound.clone();
        for _ in 0..random.u32(1..4) {
            let position = random.usize(..damaged.len());
            damaged[position] = match random.u32(..4) {
                0 => u32::MAX - random.u32(..2),
                1 => damaged[position] ^ 1 << random.u32(..32),
                _ => random.u32(..bound),
            };
        }
        let inputs = [&sound, &damaged].map(|words| Input { name: "m", words });
        if let Ok(reflection) = reflect(&inputs, &setting(&[("5", "3")])) {
            answers += usize::from(write_all(&reflection) != 0);
        }
    }
    assert!((300..2700).contains(&answers), "{answers}");
}

#[test]
fn a_type_that_contains_itself_is_refused_by_module() {
    let cycle = "%a = OpTypeStruct %b  %b = OpTypeArray %a %n2";
    let error = try_reflect(&[SAMPLE, cycle], &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert!(error.diagnostics()[0].message.starts_with("in b: the type"));
}

#[test]
fn structures_that_double_at_each_level_are_said_once() {
    const DEPTH: usize = 20_000;
    let mut text = "%s0 = OpTypeStruct\n".to_owned();
    for level in 1..=DEPTH {
        let inner = level - 1;
        text += &format!(
            "OpName %s{level} \"S\"  OpMemberDecorate %s{level} 0 Offset 0
            OpMemberDecorate %s{level} 1 Offset 0  OpMemberDecorate %s{level} 2 Offset {}
            %s{level} = OpTypeStruct %s{inner} %s{inner} %int\n",
            inner * 4
        );
    }
    let reflection = reflected(&(text + &resource("v", 0, "Uniform", &format!("s{DEPTH}"))));
    assert_eq!(reflection.structs.len(), DEPTH + 1);
    assert_eq!(reflection.structs[DEPTH].size, Some(4 * DEPTH as u64));
    assert!(write_all(&reflection) < 3000 * DEPTH);
}

#[test]
fn many_bindings_share_one_wide_block() {
    const COUNT: u32 = 10_000;
    let mut text = format!("%block = OpTypeStruct {}\n", "%int ".repeat(COUNT as usize));
    for number in 0..COUNT {
        text += &format!("OpMemberDecorate %block {number} Offset {}\n", number * 4);
        text += &resource(&format!("v{number}"), number, "StorageBuffer", "block");
    }
    let reflection = reflected(&text);
    assert_eq!(reflection.pipeline_layout.bindings.len(), COUNT as usize);
    assert!(write_all(&reflection) < 2000 * COUNT as usize);
}

#[test]
fn a_description_out_of_all_proportion_is_refused() {
    let mut text = "%a0 = OpTypeArray %int %n1\n".to_owned();
    for level in 1..=2000 {
        text += &format!("%a{level} = OpTypeArray %a{} %n1\n", level - 1);
    }
    text += &format!("%block = OpTypeStruct {}\n", "%a2000 ".repeat(2000));
    text += &resource("v", 0, "Uniform", "block");
    let error = try_reflect(&[&text], &Options::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Failed);
}
