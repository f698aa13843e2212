//! `--report-illegal`: warns of what legalisation has left. It changes nothing.
//!
//! The values at fault are mostly phis and copies that the source never named. So a warning stands
//! at an instruction that uses the value, which has a source line, and names the variables that
//! the value comes from.

use spirvana_ir::legality::{Illegal, Legality, sources};
use spirvana_ir::prelude::*;

/// How many instructions are read to describe one value.
const MAX_SEARCHED: usize = 64;
/// How many variables one warning names.
const MAX_NAMES: usize = 4;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    for illegal in Legality::new(module, context).find(module) {
        let value = illegal.value();
        let (subject, problem) = match illegal {
            Illegal::Computed(operand) => {
                let user = module.op(operand.user);
                let problem = format!("the {} of {user} to be a constant", operand.role);
                (operand.user, problem)
            }
            // One that only other choices use is reported with those.
            Illegal::Choice(_) => match module.users(value).find(|&id| !is_choice(module, id)) {
                Some(user) => (user, "this resource to be the same on every path".into()),
                None => continue,
            },
            Illegal::Variable(_) => {
                let user = module.users(value).find(|&id| !module.is_global(id));
                let problem = format!("the variable {} to hold no resource", name(module, value));
                (user.unwrap_or(value), problem)
            }
        };
        let origin = describe_origin(module, value);
        context.warn(
            subject,
            format!("not legalized: Vulkan needs {problem}{origin}"),
        );
    }
    Ok(())
}

fn is_choice(module: &Module, id: Id) -> bool {
    matches!(module.op(id), Op::Phi | Op::Select)
}

/// A clause that names the variables that decide `value`. It is empty if there are none.
fn describe_origin(module: &Module, value: Id) -> String {
    let is_declared =
        |id: Id| module.op(id).is_variable() || module.op(id) == Op::FunctionParameter;
    let names: Vec<String> = sources(module, [value], MAX_SEARCHED)
        .into_iter()
        .filter(|&source| source != value && is_declared(source))
        .take(MAX_NAMES)
        .map(|source| name(module, source))
        .collect();
    if names.is_empty() {
        String::new()
    } else {
        format!(", but it depends on {}", names.join(", "))
    }
}

/// What the source calls `id`, or else its number.
fn name(module: &Module, id: Id) -> String {
    // A block of uniforms often has a name only for its type.
    let given = module
        .name(id)
        .filter(|name| !name.is_empty())
        .or_else(|| module.name(module.pointee(id)?));
    match (given, module.number(id)) {
        (Some(name), _) => format!("`{}`", name.escape_debug()),
        (None, Some(number)) => format!("%{number}"),
        (None, None) => "(unnamed)".into(),
    }
}
