//! The index of a parsed module.

use spirvana_core::{AssembleOptions, Binary, assemble};
use spirvana_grammar::Decoration;
use spirvana_interface::{Declarations, Index, all_members_have, count_distinct};

const MODULE: &str = "
OpExecutionMode %10 LocalSize 1 1 1
OpExecutionMode %10 DenormPreserve 32
OpDecorate %5 Binding 7
OpDecorate %1 NonWritable
OpMemberDecorate %3 0 NonWritable
OpMemberDecorate %3 0 Coherent
%1 = OpDecorationGroup
OpGroupDecorate %1 %6
OpGroupMemberDecorate %1 %3 1
%2 = OpTypeInt 32 0
%3 = OpTypeStruct %2 %2
%4 = OpTypePointer StorageBuffer %3
%5 = OpVariable %4 StorageBuffer
%6 = OpVariable %4 StorageBuffer
%7 = OpTypeFunction %2
%10 = OpFunction %2 None %7  %11 = OpLabel  %12 = OpFunctionCall %2 %30 %5  OpFunctionEnd
%20 = OpFunction %2 None %7  OpFunctionEnd
%30 = OpFunction %2 None %7  %31 = OpFunctionParameter %4  OpFunctionEnd
";

fn with_index(check: impl FnOnce(&Index)) {
    let options = AssembleOptions {
        preserve_numeric_ids: true,
        ..AssembleOptions::default()
    };
    let words = assemble(MODULE.as_bytes(), &options).unwrap();
    check(&Index::new(&Binary::parse(&words).unwrap()));
}

#[test]
fn decorations_come_directly_and_through_groups() {
    with_index(|index| {
        assert_eq!(index.decoration(5, Decoration::Binding), Some(7));
        assert_eq!(index.decoration(5, Decoration::NonWritable), None);
        assert_eq!(index.decoration(6, Decoration::NonWritable), Some(0));
        // What its members have is not the structure's own.
        assert_eq!(index.decoration(3, Decoration::NonWritable), None);
        assert!(all_members_have(index, 3, Decoration::NonWritable));
        assert!(!all_members_have(index, 3, Decoration::Coherent));
    });
}

#[test]
fn variables_and_functions_are_numbered_in_order() {
    with_index(|index| {
        let variables = [5, 6, 4, 99].map(|id| index.variable_number(id));
        assert_eq!(variables, [Some(0), Some(1), None, None]);
        assert_eq!(index.function_number(30), Some(2));
        assert_eq!(index.parameters(2), [31]);
        assert_eq!(index.callees_first([10].into_iter()), [2, 0]);
        let modes = index.modes(10).into_iter().map(|inst| inst.index());
        assert_eq!(Vec::from_iter(modes), [0, 1]);
    });
}

#[test]
fn a_shared_location_counts_once() {
    assert_eq!(
        count_distinct([4..6, 0..3, 1..2, 2..5, 9..10].into_iter()),
        7
    );
}
