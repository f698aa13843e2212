//! A pass of one's own, run after `-O`: `cargo run -p custom-pass examples/tint.spvasm`.
//!
//! It clamps what a shader writes to its float outputs to at most one:
//!
//! ```text
//! OpStore %result %color    =>    %clamped = OpExtInst %vec3 %glsl FMin %color %ones
//!                                 OpStore %result %clamped
//! ```

use spirvana::grammar::Glsl;
use spirvana::ir::prelude::*;
use spirvana::{Optimizer, TargetEnv};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("usage: custom-pass FILE.spvasm")?;
    print!("{}", optimize(&std::fs::read(path)?)?);
    Ok(())
}

fn optimize(text: &[u8]) -> spirvana::Result<String> {
    let mut optimizer = Optimizer::new(TargetEnv::default());
    // While a pass is new, have each result checked: a mistake then names the pass.
    optimizer.validate_after_all = true;
    optimizer
        .add_flag("-O")?
        .add_pass("clamp-outputs", clamp_outputs);
    let optimized = optimizer.run(&spirvana::assemble(text, &Default::default())?)?;
    spirvana::disassemble(&optimized.words, &Default::default())
}

fn clamp_outputs(module: &mut Module, _: &mut Context) -> PassResult {
    for function in module.bodies() {
        // A cursor does not borrow the module, so the loop can edit it.
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            let Some(Store { pointer, value, .. }) = Store::of(module, id) else {
                continue;
            };
            if module.storage_class(pointer) != Some(StorageClass::Output)
                || !is_float32(module, value)
            {
                continue;
            }
            let ty = module.ty(value);
            let ones = module.splat_constant(ty, 1f32.to_bits().into());
            let mut builder = module.before(id);
            let clamped = builder.extended(ExtSet::Glsl, Glsl::FMin.0, ty, &[value, ones]);
            module.set_arg(id, Store::VALUE, clamped);
        }
    }
    Ok(())
}

/// Whether `value` is a 32-bit float or a vector of them.
fn is_float32(module: &Module, value: Id) -> bool {
    let ty = module.ty(value);
    let float32 = Type::Float {
        width: 32,
        is_ieee: true,
    };
    let is_scalar_or_vector = matches!(module.op(ty), Op::TypeFloat | Op::TypeVector);
    is_scalar_or_vector && module.type_info(module.scalar_type(ty)) == float32
}

#[test]
fn the_output_is_clamped() {
    let text = optimize(include_bytes!("../../tint.spvasm")).unwrap();
    let clamp = text.lines().find(|line| line.contains(" FMin ")).unwrap();
    let clamped = clamp.split_whitespace().next().unwrap();
    assert!(
        text.contains(&format!("OpStore %result {clamped}\n")),
        "{text}"
    );
}
