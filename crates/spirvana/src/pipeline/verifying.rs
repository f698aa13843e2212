//! Checking that two pipelines do the same, by running the stages of each in sequence.

use spirvana_core::Binary;
use spirvana_ir::{Id, Module};

use super::{Pipeline, in_module, name_module};
use crate::verify::{self, Options, Report, Verdict};
use crate::{Diagnostic, Error, ErrorKind, Optimizer, Result, guard};

impl Pipeline<'_> {
    /// Looks for inputs on which `after` does something that this pipeline does not allow. What
    /// passes between the stages may differ; what leaves the pipeline may not. The report has one
    /// entry point for each stage.
    ///
    /// # Errors
    /// As [`verify::verify`], and [`ErrorKind::Options`] if the two have different stages.
    pub fn verify(&self, after: &Pipeline, options: &Options) -> Result<Report> {
        guard::contain("the interpreter", || compare([self, after], options))
    }

    /// Fails if `results` do something that this pipeline does not. The warnings say what could
    /// not be checked.
    pub(super) fn check_behavior(
        &self,
        results: &[Vec<u32>],
        optimizer: &Optimizer,
    ) -> Result<Vec<Diagnostic>> {
        let name = |(name, _): &(&str, _)| format!("{name} (optimised)");
        let names: Vec<String> = self.modules.iter().map(name).collect();
        let mut after = self.with_words(results);
        for (module, name) in after.modules.iter_mut().zip(&names) {
            module.0 = name;
        }
        let report = self.verify(&after, &Options::from(optimizer))?;
        let verdict = report.verdict();
        let findings = report
            .entry_points
            .into_iter()
            .flat_map(|entry| entry.diagnostics);
        let diagnostics = findings.map(|(_, diagnostic)| diagnostic);
        if verdict != Verdict::Different {
            return Ok(diagnostics.collect());
        }
        let message = "optimising the stages together changes what the pipeline does";
        let blame = Diagnostic::error("pass", message);
        Err(Error::new(
            ErrorKind::Failed,
            [blame].into_iter().chain(diagnostics),
        ))
    }
}

/// One stage, ready for the interpreter.
struct Runnable<'a> {
    file: &'a str,
    title: &'static str,
    loaded: verify::Loaded<'a>,
    entry_point: Id,
}

fn compare(pipelines: [&Pipeline; 2], options: &Options) -> Result<Report> {
    for &(name, words) in pipelines.iter().flat_map(|pipeline| &pipeline.modules) {
        crate::validate(words, &options.validator).map_err(in_module(name))?;
    }
    let before = pipelines[0].load()?;
    let after = pipelines[1].load()?;
    let sides = [runnables(&before, options)?, runnables(&after, options)?];
    let [first, second] = sides.each_ref().map(|stages| entry_points(stages));
    let results = spirvana_interp::verify_pipeline(&first, &second, &options.for_trials());
    let results = results.map_err(|problem| Error::options(problem, None))?;

    let mut entry_points = Vec::new();
    for (position, result) in results.into_iter().enumerate() {
        let stages = [&sides[0][position], &sides[1][position]];
        let mut report = verify::report(result, stages.map(|stage| &stage.loaded));
        report.name = format!("{} {}", stages[0].title, report.name);
        for (side, diagnostic) in &mut report.diagnostics {
            *diagnostic = name_module(stages[*side as usize].file, diagnostic.clone());
        }
        entry_points.push(report);
    }
    Ok(Report { entry_points })
}

fn runnables<'a>(pipeline: &'a super::Loaded, options: &Options) -> Result<Vec<Runnable<'a>>> {
    let mut runnables = Vec::new();
    for stage in &pipeline.stages {
        let binary: &Binary = &pipeline.binaries[stage.module];
        runnables.push(Runnable {
            file: pipeline.names[stage.module],
            title: stage.title,
            // A handle follows from the position in the binary, so it holds for every load of that.
            loaded: verify::Loaded::new(binary, &options.validator)?,
            entry_point: stage.entry_point,
        });
    }
    Ok(runnables)
}

fn entry_points<'a>(stages: &'a [Runnable]) -> Vec<(&'a Module, Id)> {
    stages
        .iter()
        .map(|stage| (&stage.loaded.module, stage.entry_point))
        .collect()
}
