//! Entry points: their functions, their names, and their execution modes taken together.

use spirvana_grammar::{BuiltIn, ExecutionMode as Mode, ExecutionModel, FPFastMathMode};

use super::modes::CHOICES;
use super::rules::*;
use crate::module::Decorated;
use crate::prelude::*;

pub(super) fn check_all(m: &Module) {
    m.report_module(presence(m));
    let built_in_size = workgroup_size_built_in(m);
    for entry in &m.entry_points {
        m.report(entry.inst, function(m, entry));
        m.report(entry.inst, model(m, entry));
        m.report(entry.inst, mode_choices(m, entry));
        m.report(entry.inst, repeated_modes(m, entry));
        m.report(entry.inst, workgroup(m, entry, built_in_size));
    }
    if m.entry_points.len() > 1 {
        distinct_names(m);
        m.report_module(one_mesh_extension(m));
    }
    for &(caller, callee) in &m.calls.edges {
        m.report_module(callable(m, caller, callee));
    }
    if m.is_vulkan() && !m.calls.edges.is_empty() {
        m.report_module(recursion(m));
    }
    if m.has(Capability::FloatControls2) {
        for decorated in m.all_decorations() {
            m.report(decorated.inst, fast_math(m, decorated));
        }
    }
}

fn presence(m: &Module) -> Check {
    let is_library = m.has(Capability::Linkage) || m.has(Capability::GraphARM);
    ensure!(
        is_library || !m.entry_points.is_empty(),
        SECTION_REQUIRED,
        "a module needs an OpEntryPoint or the Linkage capability"
    );
    Ok(())
}

/// What is decorated as the WorkgroupSize built-in.
fn workgroup_size_built_in<'a>(m: &Module<'a>) -> Option<Instruction<'a>> {
    let decorated = m.all_decorations().iter().find(|decorated| {
        decorated.kind == Decoration::BuiltIn && decorated.value() == BuiltIn::WorkgroupSize.0
    })?;
    Some(m.def(decorated.target))
}

/// `caller` and `callee` are positions in [`Module::functions`].
fn callable(m: &Module, caller: u32, callee: u32) -> Check {
    let caller = m.functions[caller as usize].inst.id();
    let callee = &m.functions[callee as usize];
    ensure!(
        callee.entry_models == Models::NONE,
        ENTRY_POINT_FUNCTION.at(callee.inst).about(caller),
        "an entry point cannot be called, but {} calls this one",
        m.name(caller)
    );
    Ok(())
}

fn function(m: &Module, entry: &EntryPoint) -> Check {
    let function = m.def(entry.id);
    let rule = move || ENTRY_POINT_FUNCTION.about(entry.id);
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
    let has_parameters = !m.parameter_types(function).is_empty();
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

fn distinct_names(m: &Module) {
    // Conditional entry points may share a name, since their conditions choose one of them.
    let unconditional = m
        .entry_points
        .iter()
        .filter(|entry| entry.inst.op == Op::EntryPoint);
    for_each_repeat(
        unconditional,
        |entry| (entry.model, entry.name_words),
        |entry, first| {
            let failure = fail!(
                ENTRY_POINT_DUPLICATE.about(first.id),
                "there is already a {} entry point called {:?}",
                entry.model,
                entry.name()
            );
            m.report(entry.inst, failure);
        },
    );
}

fn one_mesh_extension(m: &Module) -> Check {
    let first_of = |models: Models| {
        m.entry_points
            .iter()
            .find(|entry| models.contains(entry.model))
    };
    if let Some(nv) = first_of(Models::TASK_NV | Models::MESH_NV)
        && let Some(ext) = first_of(Models::TASK_EXT | Models::MESH_EXT)
    {
        let rule = ENTRY_POINT_MODEL
            .vuid("MeshEXT-07102")
            .at(nv.inst)
            .about(ext.id);
        return fail!(
            rule,
            "a module cannot have both {} and {} entry points",
            nv.model,
            ext.model
        );
    }
    Ok(())
}

fn mode_choices(m: &Module, entry: &EntryPoint) -> Check {
    for choice in CHOICES {
        if !choice.models.contains(entry.model) {
            continue;
        }
        let mut chosen = None;
        for &mode in choice.modes {
            let Some(inst) = m.mode(entry, mode) else {
                continue;
            };
            if let Some(first) = chosen.replace(mode) {
                return fail!(MODE_CONFLICT.at(inst), "{mode} cannot go with {first}");
            }
        }
        ensure!(
            chosen.is_some() || !choice.is_required,
            MODE_MISSING,
            "a {} entry point needs the mode {}",
            entry.model,
            alternatives(choice.modes)
        );
    }
    Ok(())
}

fn repeated_modes(m: &Module, entry: &EntryPoint) -> Check {
    let mut result = Ok(());
    for_each_repeat(m.modes(entry).iter().copied(), subject, |inst, first| {
        let mode = views::ExecutionMode::read(first.args()).mode;
        result = fail!(
            MODE_CONFLICT.at(inst),
            "{:?} already has the mode {mode}",
            entry.name()
        );
    });
    result
}

/// What an execution mode decides. An entry point decides each thing once.
fn subject(inst: &Instruction) -> (Mode, Option<u32>) {
    let declaration = views::ExecutionMode::read(inst.args());
    // Modes for floats are given for each width or type, and some exclude an opposite one.
    let floats = declaration.parameters.first().copied();
    match declaration.mode {
        Mode::DenormPreserve | Mode::DenormFlushToZero => (Mode::DenormPreserve, floats),
        Mode::RoundingModeRTE | Mode::RoundingModeRTZ => (Mode::RoundingModeRTE, floats),
        Mode::SignedZeroInfNanPreserve
        | Mode::FPFastMathDefault
        | Mode::RoundingModeRTPINTEL
        | Mode::RoundingModeRTNINTEL
        | Mode::FloatingPointModeALTINTEL
        | Mode::FloatingPointModeIEEEINTEL => (declaration.mode, floats),
        mode => (mode, None),
    }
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
    if let Some(constant) = built_in.filter(|inst| inst.op.is_constant()) {
        return workgroup_size(m, entry, constant);
    }
    for mode in modes.into_iter().flatten() {
        workgroup_size(m, entry, mode)?;
    }
    Ok(())
}

/// The three sizes that end a mode or a composite constant, unless specialization decides one.
fn sizes(m: &Module, inst: Instruction) -> Option<[u64; 3]> {
    let &[width, height, depth] = inst.args().last_chunk()?;
    if inst.op == Op::ExecutionMode {
        return Some([width.into(), height.into(), depth.into()]);
    }
    Some([m.constant(width)?, m.constant(height)?, m.constant(depth)?])
}

fn workgroup_size(m: &Module, entry: &EntryPoint, inst: Instruction) -> Check {
    let Some([width, height, depth]) = sizes(m, inst) else {
        return Ok(());
    };
    ensure!(
        width != 0 && height != 0 && depth != 0,
        WORKGROUP_SIZE.at(inst),
        "a workgroup of {width} by {height} by {depth} is empty"
    );

    // The two extensions share their modes, but Vulkan has a rule for each.
    let is_nv = m.has_extension(Extension::NV_compute_shader_derivatives)
        && !m.has_extension(Extension::KHR_compute_shader_derivatives);
    if m.has_mode(entry, Mode::DerivativeGroupQuadsKHR) {
        let vuid = if is_nv {
            "DerivativeGroupQuadsNV-04684"
        } else {
            "DerivativeGroupQuadsKHR-10151"
        };
        ensure!(
            width.is_multiple_of(2) && height.is_multiple_of(2),
            WORKGROUP_SIZE.at(inst).vuid(vuid),
            "DerivativeGroupQuadsKHR needs an even width and height, found {width} by {height}"
        );
    }
    if m.has_mode(entry, Mode::DerivativeGroupLinearKHR) {
        let vuid = if is_nv {
            "DerivativeGroupLinearNV-04778"
        } else {
            "DerivativeGroupLinearKHR-10152"
        };
        let invocations = width.wrapping_mul(height).wrapping_mul(depth);
        ensure!(
            invocations.is_multiple_of(4),
            WORKGROUP_SIZE.at(inst).vuid(vuid),
            "DerivativeGroupLinearKHR needs a multiple of four invocations, found {width} by \
             {height} by {depth}"
        );
    }
    Ok(())
}

/// In a postorder of the call graph each function comes after its callees, unless the call closes a
/// cycle.
fn recursion(m: &Module) -> Check {
    let mut places = vec![None; m.functions.len()];
    for (place, &function) in m.calls.bottom_up.iter().enumerate() {
        places[function as usize] = Some(place);
    }
    for &(caller, callee) in &m.calls.edges {
        let caller_place = places[caller as usize];
        let is_reached = caller_place.is_some();
        if is_reached && places[callee as usize] >= caller_place {
            let caller = m.functions[caller as usize].inst;
            let callee = m.functions[callee as usize].inst.id();
            let rule = FUNCTION_RECURSION
                .vuid("None-04634")
                .at(caller)
                .about(callee);
            return fail!(
                rule,
                "{} is recursive, through its call to {}",
                m.name(caller.id()),
                m.name(callee)
            );
        }
    }
    Ok(())
}

fn fast_math(m: &Module, decorated: &Decorated) -> Check {
    let is_fast = FPFastMathMode(decorated.value()).contains(FPFastMathMode::Fast);
    let what = match decorated.kind {
        Decoration::NoContraction => "NoContraction",
        Decoration::FPFastMathMode if is_fast => "the Fast flag",
        _ => return Ok(()),
    };
    let has_default = |m: &Module, entry: &EntryPoint| m.has_mode(entry, Mode::FPFastMathDefault);
    let target = decorated.target;
    for inst in std::iter::once(m.def(target)).chain(m.uses(target)) {
        if let Some(entry) = m.entry_reaching(inst, has_default) {
            return fail!(
                FAST_MATH_DEFAULT.about(target),
                "{:?} has FPFastMathDefault, so it cannot use {what}",
                entry.name()
            );
        }
    }
    Ok(())
}
