//! Loading, editing and writing.

use fastrand::Rng;
use spirvana_core::Binary;
use spirvana_grammar::FunctionControl;
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;
use spirvana_ir::{Cloner, WriteError};

use crate::{PREAMBLE, SEEDS, block_named, load, named, shader};

const DIAMOND: &str = "
    %entry = OpLabel; OpSelectionMerge %join None; OpBranchConditional %flag %then %join
    %then = OpLabel; %sum = OpIAdd %uint %n %one; %twice = OpIAdd %uint %sum %sum; OpBranch %join
    %join = OpLabel; %phi = OpPhi %uint %twice %then %zero %entry; OpReturn";

#[test]
fn random_edits_keep_use_lists_and_counts_right() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let mut module = shader("", "", "%entry = OpLabel; OpReturn");
        let entry = block_named(&module, "entry");
        let uint = named(&module, "uint");
        // In the order of their definitions, so that each may use those before it.
        let mut values = vec![named(&module, "n")];
        for _ in 0..40 {
            let position = rng.usize(..values.len());
            let value = values[position];
            let earlier = values[rng.usize(..position.max(1))];
            match rng.usize(0..6) {
                _ if position == 0 => {
                    let mut code = module.before_exit(entry);
                    values.push(code.op(Op::IAdd, uint, &[value, earlier]));
                }
                0 => module.replace(values.remove(position), earlier),
                1 => module.set_arg(value, Arithmetic::OPERAND_1, earlier),
                2 => module.rewrite(value, Op::Not, args![earlier]),
                3 => module.push_arg(value, earlier),
                4 => module.decorate(value, Decoration::RelaxedPrecision, &[]),
                _ => values.push(module.before_exit(entry).op(Op::Not, uint, &[value])),
            }
            module.check().unwrap();
            for op in [Op::IAdd, Op::Not] {
                let present = module.insts(entry).filter(|&id| module.op(id) == op);
                assert_eq!(module.count(entry.function(), op), present.count());
            }
        }
    }
}

#[test]
fn a_cursor_survives_the_removal_of_what_is_ahead() {
    let mut module = shader("", "", DIAMOND);
    let twice = named(&module, "twice");
    let mut cursor = Cursor::block(&module, module.block(twice));
    let sum = cursor.next(&module).unwrap();
    module.replace(twice, sum);
    let rest = std::iter::from_fn(|| cursor.next(&module));
    let rest: Vec<Op> = rest.map(|id| module.op(id)).collect();
    assert_eq!(rest, [Op::Branch]);
}

#[test]
fn a_dead_value_takes_its_operands_and_names_along() {
    let mut module = shader("OpDecorate %sum RelaxedPrecision", "", DIAMOND);
    let sum = named(&module, "sum");
    let names = module.section(Section::Names).count();
    module.remove_if_dead(sum);
    assert!(!module.is_removed(sum));

    module.remove_if_dead(named(&module, "phi"));
    assert!(module.is_removed(sum));
    assert_eq!(module.section(Section::Names).count(), names - 3);
    assert_eq!(module.section(Section::Annotations).count(), 0);
}

#[test]
fn splitting_a_block_tells_the_phis_after_it() {
    let mut module = shader("", "", DIAMOND);
    let then = block_named(&module, "then");
    let twice = named(&module, "twice");
    let tail = module.split_before(twice);
    assert_eq!(module.check().unwrap_err().message, "has no terminator");

    module.at_end(then).branch(tail);
    module.check().unwrap();
    assert_eq!(module.incoming(named(&module, "phi"), tail), Some(twice));
}

#[test]
fn a_block_before_its_dominator_is_put_back() {
    let mut module = shader("", "", DIAMOND);
    let then = block_named(&module, "then");
    let tail = module.split_before(named(&module, "twice"));
    module.at_end(then).branch(tail);
    let order: Vec<Block> = module.blocks(then.function()).collect();

    module.move_block_after(then, tail);
    module.repair_block_order();
    assert!(module.blocks(then.function()).eq(order));
}

#[test]
fn a_copied_region_refers_to_itself_and_keeps_its_decorations() {
    let mut module = shader("OpDecorate %sum RelaxedPrecision", "", DIAMOND);
    let then = block_named(&module, "then");
    let [sum, twice] = ["sum", "twice"].map(|name| named(&module, name));
    let mut cloner = Cloner::default();
    let copy = cloner.clone_blocks(&mut module, &[then], then);

    assert_eq!(module.block(cloner.get(twice)), copy);
    assert!(module.ids(cloner.get(twice)).eq([cloner.get(sum); 2]));
    assert!(module.ids(cloner.get(sum)).eq(module.ids(sum)));
    assert!(module.same_decorations(cloner.get(sum), sum));
    cloner.clear();
    assert_eq!(cloner.get(sum), sum);
}

#[test]
fn a_new_function_is_written_and_joins_the_call_graph() {
    let entry_point = "OpEntryPoint GLCompute %main \"main\"";
    let mut module = shader(entry_point, "", "%entry = OpLabel; OpReturn");
    let main = module.bodies()[0];
    let [void, uint, one] = ["void", "uint", "one"].map(|name| named(&module, name));
    let signature = module.function_type(void, &[uint]);
    let callee = module.add_function(signature, FunctionControl::None);
    let start = module.add_block(callee);
    module.at_end(start).op(Op::Return, Id::NONE, &[]);
    assert_eq!(CallGraph::new(&module).reachable(), [main]);

    let operands = [module.definition(callee), one];
    let mut code = module.before_exit(module.entry(main));
    code.op(Op::FunctionCall, void, &operands);
    assert_eq!(CallGraph::new(&module).reachable(), [callee, main]);

    let words = module.write(u32::MAX).unwrap();
    let again = Module::load(Binary::parse(&words).unwrap()).unwrap();
    assert_eq!(again.parameters(again.bodies()[1]).count(), 1);
    assert_eq!(again.write(u32::MAX).unwrap(), words);
}

#[test]
fn what_cannot_be_encoded_is_an_error() {
    let mut module = shader("", "", DIAMOND);
    let error = module.write(2).unwrap_err();
    assert!(matches!(error, WriteError::TooManyIds(_)));
    assert!(error.to_string().contains("--max-id-bound"));

    let members = vec![Arg::Id(named(&module, "uint")); 1 << 16];
    module.add(Section::Globals, Op::TypeStruct, Id::NONE, members);
    let error = module.write(u32::MAX).unwrap_err();
    assert_eq!(error, WriteError::TooLong(Op::TypeStruct));
    assert!(error.to_string().contains("OpTypeStruct"));
}

#[test]
fn a_module_without_well_formed_blocks_does_not_load() {
    let function = "%main = OpFunction %void None %action";
    for (body, reason) in [
        (
            "%a = OpLabel; OpReturn",
            "ends the module inside a function",
        ),
        (
            "%f = OpFunction %void None %action",
            "starts a function inside another",
        ),
        (
            "%a = OpLabel; OpFunctionEnd",
            "follows a block that has no terminator",
        ),
        ("OpReturn; OpFunctionEnd", "is outside any block"),
        ("OpFunctionEnd; OpReturn", "is outside any function"),
        (
            "%a = OpLabel; OpBranch %one; OpFunctionEnd",
            "names no block of its function",
        ),
    ] {
        let Err(error) = load(&format!("{PREAMBLE}; {function}; {body}")) else {
            panic!("{body} loads");
        };
        assert!(error.to_string().ends_with(reason), "{body}: {error}");
    }
}

#[test]
fn the_checker_names_a_phi_that_does_not_fit_its_edges() {
    for (operands, message) in [
        ("%twice %then", "lacks a predecessor"),
        ("%twice %then %half %entry", "takes a value of another type"),
        (
            "%zero %then %zero %then",
            "names a block that is no predecessor, or names it twice",
        ),
        (
            "%zero %then %twice %entry",
            "is not dominated by its operands",
        ),
    ] {
        let body = DIAMOND.replace("%twice %then %zero %entry", operands);
        assert_eq!(shader("", "", &body).check().unwrap_err().message, message);
    }
}
