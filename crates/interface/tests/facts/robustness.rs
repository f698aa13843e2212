use spirvana_grammar::{Decoration, ExecutionModel, Op};
use spirvana_interface::*;

use crate::Module;

/// Asks every question about `id`, and checks what holds even for nonsense.
fn ask_everything(module: &Module, id: u32) {
    for rules in [
        LayoutRules::Std140,
        LayoutRules::Scalar,
        LayoutRules::HlslCbuffer,
    ] {
        let mut layouts = Layouts::new(rules);
        assert_ne!(
            layouts
                .extent(module, id, MatrixLayout::default())
                .alignment,
            0
        );
        let member_count = layouts.structure(module, id).members.len();
        assert_eq!(pack(module, id, rules).offsets.len(), member_count);
    }
    let inner = module.without_arrays(id);
    assert!(!matches!(Type::of(module, inner), Type::Array { .. }));
    let mut locations = Locations::default();
    for varying in locations.varyings(module, id, ExecutionModel::TessellationControl) {
        spans(module, &varying, |span| {
            assert!(span.components.end <= COMPONENTS)
        });
    }
    let count = locations.count(module, id).least;
    if count < 1000 {
        let mut vectors = 0;
        locations.for_each_vector(module, id, Place::Location(0), |_, _| vectors += 1);
        assert!(vectors <= count.max(1));
    }
    if let Some(descriptor) = Descriptor::of(module, id) {
        assert_ne!(module.op(descriptor.ty), Op::Nop);
    }
}

#[test]
fn random_declarations_have_answers() {
    const IDS: u32 = 12;
    let ops = [
        Op::TypeInt,
        Op::TypeVector,
        Op::TypeVectorIdEXT,
        Op::TypeMatrix,
        Op::TypeArray,
        Op::TypeRuntimeArray,
        Op::TypeStruct,
        Op::TypePointer,
        Op::TypeSampledImage,
        Op::Constant,
        Op::Variable,
        Op::UntypedVariableKHR,
    ];
    let kinds = [
        Decoration::Offset,
        Decoration::OffsetIdEXT,
        Decoration::ArrayStride,
        Decoration::ArrayStrideIdEXT,
        Decoration::MatrixStride,
        Decoration::RowMajor,
        Decoration::Location,
        Decoration::Component,
    ];
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let word = |random: &mut fastrand::Rng| match random.u8(..8) {
            0 => u32::MAX,
            _ => random.u32(..=IDS),
        };
        let mut module = Module::default();
        for id in 1..=IDS {
            let operands: Vec<_> = (0..random.u8(..4)).map(|_| word(&mut random)).collect();
            module.define(
                id,
                random.choice(ops).unwrap(),
                word(&mut random),
                &operands,
            );
            for _ in 0..4 {
                let member = random.bool().then(|| random.u32(..4));
                module.decorate(
                    id,
                    member,
                    random.choice(kinds).unwrap(),
                    &[word(&mut random)],
                );
            }
        }
        (0..=IDS).for_each(|id| ask_everything(&module, id));
    }
}

#[test]
fn deep_and_doubling_types_are_measured_once() {
    const DEPTH: u32 = 50_000;
    let mut module = Module::default();
    module.define(1, Op::TypeInt, 0, &[32, 0]);
    for id in 2..=DEPTH {
        module.define(id, Op::TypeStruct, 0, &[id - 1, id - 1]);
    }
    assert_eq!(Locations::default().count(&module, DEPTH).least, u32::MAX);
    let layout = Layouts::new(LayoutRules::Std430).structure(&module, DEPTH);
    assert_eq!(layout.extent.alignment, 4);
    assert!(u32::try_from(pack(&module, DEPTH, LayoutRules::Std430).offsets[1]).is_err());
}
