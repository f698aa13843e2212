//! Control flow as a Graphviz graph.

#![warn(missing_docs)]

use std::fmt::Write;

use spirvana_core::{Binary, FriendlyNames, Instruction, Result, escape_controls};
use spirvana_grammar::Op;

const LEGEND: &str = r#"legend_merge_src [shape=plaintext, label=""];
legend_merge_dest [shape=plaintext, label=""];
legend_merge_src -> legend_merge_dest [label=" merge",style=dashed];
legend_continue_src [shape=plaintext, label=""];
legend_continue_dest [shape=plaintext, label=""];
legend_continue_src -> legend_continue_dest [label=" continue",style=dotted];
"#;

/// What the graph shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The instructions in each block, and not only its name.
    pub instructions: bool,
}

/// The blocks and branches of a module in the DOT language. Merge edges are dashed and continue
/// edges dotted.
///
/// # Errors
/// [`ErrorKind::Binary`](spirvana_core::ErrorKind::Binary) if the words do not follow the grammar.
pub fn to_dot(words: &[u32], options: &Options) -> Result<String> {
    let binary = Binary::parse(words)?;
    let names = FriendlyNames::new(&binary);
    let mut dot = format!("digraph {{\n{LEGEND}");
    // The function whose first block comes next.
    let mut entered = None;
    for inst in binary.instructions() {
        match inst.op {
            Op::Function => entered = Some(inst.id()),
            Op::Label => {
                write_node(&mut dot, inst, entered.take(), &names, options);
                write_edges(&mut dot, inst);
            }
            _ => {}
        }
    }
    Ok(dot + "}\n")
}

/// The instructions after `label` in its block.
fn block(label: Instruction) -> impl Iterator<Item = Instruction> {
    label
        .following()
        .take_while(|inst| !matches!(inst.op, Op::Label | Op::FunctionEnd))
}

fn write_node(
    dot: &mut String,
    label: Instruction,
    entry_of: Option<u32>,
    names: &FriendlyNames,
    options: &Options,
) {
    let _ = write!(dot, "{} [label=\"{}", label.id(), names.name(label.id()));
    if let Some(function) = entry_of {
        let _ = write!(dot, "\nFn {} entry", names.name(function));
    }
    if options.instructions {
        dot.push_str(r"\n");
        for inst in block(label) {
            // `\l` ends a line and aligns it to the left.
            let _ = write!(dot, r"{}\l", escape(&inst.to_text(Some(names))));
        }
    }
    dot.push_str(if entry_of.is_some() || options.instructions {
        "\", shape=box];\n"
    } else {
        "\"];\n"
    });
}

/// `text` as it must stand in a quoted label, where Graphviz reads escapes and HTML entities.
fn escape(text: &str) -> String {
    escape_controls(text)
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

fn write_edges(dot: &mut String, label: Instruction) {
    let source = label.id();
    for branch in block(label).filter(|inst| inst.op.is_branch()) {
        for target in branch.branch_targets() {
            let _ = writeln!(dot, "{source} -> {target};");
        }
    }
    // A merge instruction names the merge block, and in a loop then the continue target.
    for merge in block(label).filter(|inst| inst.op.is_merge()) {
        for (target, style) in merge.ids().zip(["dashed", "dotted"]) {
            let _ = writeln!(dot, "{source} -> {target} [style={style}];");
        }
    }
}
