//! Fails to compile if a public type cannot be sent to another thread, or shared with one.

use crate::*;

const fn is_send_and_sync<T: Send + Sync>() {}

const _: () = {
    is_send_and_sync::<(
        Error,
        ErrorKind,
        Diagnostic,
        Location,
        Place,
        Severity,
        SourceLine,
    )>();
    is_send_and_sync::<(
        AssembleOptions,
        DisassembleOptions,
        TargetEnv,
        val::Options,
        val::Limits,
        val::Rule,
    )>();
    is_send_and_sync::<(
        Optimizer,
        opt::Options,
        opt::Optimized,
        opt::Event,
        opt::Size,
        opt::LiveInputs,
    )>();
    is_send_and_sync::<(
        opt::Pass,
        opt::Recipe,
        opt::Subject,
        ir::Module,
        ir::Context,
        ir::PassError,
    )>();
    is_send_and_sync::<(
        Specializer,
        specialize::SpecConstant,
        specialize::Variants,
        link::Input,
        link::Options,
        link::Variants,
    )>();
    is_send_and_sync::<(opt::Split, symbolize::Symbolizer, symbolize::Symbol)>();
    is_send_and_sync::<(
        cfg::Options,
        diff::Diff,
        diff::Options,
        diff::Style,
        explain::Explanation,
    )>();
    is_send_and_sync::<(
        objdump::Provenance,
        objdump::Source,
        reduce::Options,
        reduce::Reduced,
        report::Report,
    )>();
    is_send_and_sync::<(
        run::Job,
        run::Results,
        verify::Options,
        verify::Report,
        verify::Verdict,
        opt::Interface,
    )>();
};
