//! Entry points: their functions, their names, and their execution modes taken together.

use spirvana_core::graph::NONE;
use spirvana_grammar::{BuiltIn, ExecutionMode as Mode, ExecutionModel, FPFastMathMode};

use super::modes::CHOICES;
use super::rules::*;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn check_all(m: &Module) {
    if m.entry_points.is_empty() && !m.has(Capability::Linkage) && !m.has(Capability::GraphARM) {
        m.report_module(fail!(
            SECTION_REQUIRED,
            "a module needs an OpEntryPoint or the Linkage capability"
        ));
    }
    let mut built_in_sizes = m.all_decorations().iter().filter(|decorated| {
        decorated.kind == Decoration::BuiltIn && decorated.value() == BuiltIn::WorkgroupSize.0
    });
    let built_in_size = built_in_sizes
        .next()
        .map(|decorated| m.def(decorated.target));
    for entry in &m.entry_points {
        for result in [
            function(m, entry),
            model(m, entry),
            mode_choices(m, entry),
            repeated_modes(m, entry),
            workgroup(m, entry, built_in_size),
        ] {
            m.report(entry.inst, result);
        }
    }
    if m.entry_points.len() > 1 {
        distinct(m);
    }
    for &(caller, callee) in &m.calls.edges {
        let (caller, callee) = (&m.functions[caller as usize], &m.functions[callee as usize]);
        if callee.entry_models != Models::NONE {
            let rule = ENTRY_POINT_FUNCTION.about(caller.inst.id());
            m.report(
                callee.inst,
                fail!(
                    rule,
                    "an entry point cannot be called, but {} calls this one",
                    m.name(caller.inst.id())
                ),
            );
        }
    }
    if m.is_vulkan() && !m.calls.edges.is_empty() {
        m.report_module(recursion(m));
    }
    if m.has(Capability::FloatControls2) {
        m.all_decorations()
            .iter()
            .for_each(|decorated| m.report(decorated.inst, fast_math(m, decorated)));
    }
}

fn function(m: &Module, entry: &EntryPoint) -> Check {
    let (function, rule) = (m.def(entry.id), move || {
        ENTRY_POINT_FUNCTION.about(entry.id)
    });
    ensure!(
        function.op == Op::Function,
        rule(),
        "{} is not a function",
        m.name(entry.id)
    );
    let result = m.result_type(function);
    ensure!(
        result.is_void(),
        rule().vuid("None-04633"),
        "an entry point must return void, found {result}"
    );
    let has_parameters = m.def(function.arg(1)).args().len() > 1;
    ensure!(
        !has_parameters || entry.model == ExecutionModel::Kernel,
        rule().vuid("None-04633"),
        "a shader's entry point cannot have parameters"
    );
    Ok(())
}

fn model(m: &Module, entry: &EntryPoint) -> Check {
    ensure!(
        !(m.is_vulkan() && m.has(Capability::TileShadingQCOM))
            || (Models::GL_COMPUTE | Models::FRAGMENT).contains(entry.model),
        ENTRY_POINT_MODEL.vuid("TileShadingQCOM-10686"),
        "the TileShadingQCOM capability is for GLCompute and Fragment, not {}",
        entry.model
    );
    Ok(())
}

fn distinct(m: &Module) {
    for_each_repeat(
        m.entry_points
            .iter()
            .filter(|entry| entry.inst.op == Op::EntryPoint),
        |entry| (entry.model, entry.name_words),
        |entry, first| {
            let rule = ENTRY_POINT_DUPLICATE.about(first.id);
            m.report(
                entry.inst,
                fail!(
                    rule,
                    "there is already a {} entry point called {:?}",
                    entry.model,
                    entry.name()
                ),
            );
        },
    );
    let first_of = |models: Models| {
        m.entry_points
            .iter()
            .find(|entry| models.contains(entry.model))
    };
    let mixed = first_of(Models::TASK_NV | Models::MESH_NV)
        .zip(first_of(Models::TASK_EXT | Models::MESH_EXT));
    if let Some((nv, ext)) = mixed {
        let rule = ENTRY_POINT_MODEL.vuid("MeshEXT-07102").about(ext.id);
        m.report(
            nv.inst,
            fail!(
                rule,
                "a module cannot have both {} and {} entry points",
                nv.model,
                ext.model
            ),
        );
    }
}

fn mode_choices(m: &Module, entry: &EntryPoint) -> Check {
    for choice in CHOICES
        .iter()
        .filter(|choice| choice.models.contains(entry.model))
    {
        let mut given = choice
            .modes
            .iter()
            .filter_map(|&mode| Some((mode, m.mode(entry, mode)?)));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, inst))) => {
                return fail!(MODE_CONFLICT.at(inst), "{second} cannot go with {first}");
            }
            (None, _) if choice.is_required => {
                return fail!(
                    MODE_MISSING,
                    "a {} entry point needs the mode {}",
                    entry.model,
                    alternatives(choice.modes)
                );
            }
            _ => {}
        }
    }
    Ok(())
}

fn repeated_modes(m: &Module, entry: &EntryPoint) -> Check {
    // Modes for floats are given once for each width or type, and some of them are two answers to one question.
    let subject = |inst: &Instruction| match Mode(inst.arg(1)) {
        Mode::DenormPreserve | Mode::DenormFlushToZero => (Mode::DenormPreserve, inst.arg(2)),
        Mode::RoundingModeRTE | Mode::RoundingModeRTZ => (Mode::RoundingModeRTE, inst.arg(2)),
        mode @ (Mode::SignedZeroInfNanPreserve
        | Mode::FPFastMathDefault
        | Mode::RoundingModeRTPINTEL
        | Mode::RoundingModeRTNINTEL
        | Mode::FloatingPointModeALTINTEL
        | Mode::FloatingPointModeIEEEINTEL) => (mode, inst.arg(2)),
        mode => (mode, 0),
    };
    let mut result = Ok(());
    for_each_repeat(m.modes(entry).iter().copied(), subject, |inst, first| {
        result = fail!(
            MODE_CONFLICT.at(inst),
            "{:?} already has the mode {}",
            entry.name(),
            Mode(first.arg(1))
        );
    });
    result
}

fn workgroup(m: &Module, entry: &EntryPoint, built_in: Option<Instruction>) -> Check {
    let modes = [Mode::LocalSize, Mode::LocalSizeId].map(|mode| m.mode(entry, mode));
    let has_mode = modes.iter().any(Option::is_some);
    if m.is_vulkan() {
        let has_rate = m.has_mode(entry, Mode::TileShadingRateQCOM);
        ensure!(
            !(has_rate && has_mode),
            MODE_CONFLICT.vuid("TileShadingRateQCOM-10692"),
            "TileShadingRateQCOM cannot go with LocalSize or LocalSizeId"
        );
        ensure!(
            has_mode || has_rate || built_in.is_some() || !Models::WORKGROUP.contains(entry.model),
            MODE_MISSING.vuid("None-10685"),
            "a {} entry point needs LocalSize, LocalSizeId or a WorkgroupSize built-in",
            entry.model
        );
    }
    // The built-in overrides the modes.
    let sizes = built_in
        .filter(|inst| inst.op.is_constant())
        .map_or(modes, |constant| [Some(constant), None]);
    for inst in sizes.into_iter().flatten() {
        let size = |word: u32| {
            if inst.op == Op::ExecutionMode {
                Some(word.into())
            } else {
                m.constant(word)
            }
        };
        if let Some([Some(x), Some(y), Some(z)]) =
            inst.args().last_chunk().map(|words| words.map(size))
        {
            workgroup_size(m, entry, inst, [x, y, z])?;
        }
    }
    Ok(())
}

fn workgroup_size(m: &Module, entry: &EntryPoint, inst: Instruction, [x, y, z]: [u64; 3]) -> Check {
    let rule = move || WORKGROUP_SIZE.at(inst);
    ensure!(
        ![x, y, z].contains(&0),
        rule(),
        "a workgroup of {x} by {y} by {z} is empty"
    );
    ensure!(
        (x | y) % 2 == 0 || !m.has_mode(entry, Mode::DerivativeGroupQuadsKHR),
        rule().vuid("DerivativeGroupQuadsKHR-10151"),
        "DerivativeGroupQuadsKHR needs an even width and height, found {x} by {y}"
    );
    ensure!(
        x.wrapping_mul(y).wrapping_mul(z) % 4 == 0
            || !m.has_mode(entry, Mode::DerivativeGroupLinearKHR),
        rule().vuid("DerivativeGroupLinearKHR-10152"),
        "DerivativeGroupLinearKHR needs a multiple of four invocations, found {x} by {y} by {z}"
    );
    Ok(())
}

/// In a postorder of the call graph, only a call that closes a cycle goes to a function that is not earlier.
fn recursion(m: &Module) -> Check {
    let mut places = vec![NONE; m.functions.len()];
    (0..)
        .zip(&m.calls.bottom_up)
        .for_each(|(place, &function)| places[function as usize] = place);
    let is_cyclic = |&(caller, callee): &(u32, u32)| {
        (places[caller as usize]..NONE).contains(&places[callee as usize])
    };
    let Some((caller, callee)) = m.calls.edges.iter().copied().find(is_cyclic) else {
        return Ok(());
    };
    let [caller, callee] = [caller, callee].map(|function| m.functions[function as usize].inst);
    let rule = FUNCTION_RECURSION
        .vuid("None-04634")
        .at(caller)
        .about(callee.id());
    fail!(
        rule,
        "{} is recursive, through its call to {}",
        m.name(caller.id()),
        m.name(callee.id())
    )
}

fn fast_math(m: &Module, decorated: &Decorated) -> Check {
    let what = match decorated.kind {
        Decoration::NoContraction => "NoContraction",
        Decoration::FPFastMathMode
            if FPFastMathMode(decorated.value()).contains(FPFastMathMode::Fast) =>
        {
            "the Fast flag"
        }
        _ => return Ok(()),
    };
    let mut places = [m.def(decorated.target)]
        .into_iter()
        .chain(m.uses(decorated.target));
    match places.find_map(|inst| {
        m.entry_reaching(inst, |m, entry| m.has_mode(entry, Mode::FPFastMathDefault))
    }) {
        Some(entry) => fail!(
            FAST_MATH_DEFAULT.about(decorated.target),
            "{:?} has FPFastMathDefault, so it cannot use {what}",
            entry.name()
        ),
        None => Ok(()),
    }
}
