//! The stages of a graphics pipeline, checked and optimised together.
//!
//! ```
//! # fn build(vertex: &[u32], fragment: &[u32]) -> spirvana::Result<()> {
//! use spirvana::pipeline::Pipeline;
//!
//! let mut optimizer = spirvana::Optimizer::new(spirvana::TargetEnv::Vulkan1_2);
//! optimizer.add_flag("-O3")?;
//! let pipeline = Pipeline::new([("lit.vert", vertex), ("lit.frag", fragment)]);
//! let optimized = pipeline.optimize(&optimizer)?;
//! assert_eq!(optimized.modules.len(), 2);
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "tools")]
mod verifying;

use spirvana_core::Binary;
use spirvana_ir::Module;
pub use spirvana_pipeline::Usage;
use spirvana_pipeline::{Change, Quotable, Stage};

use crate::val::{self, Warnings};
use crate::{Diagnostic, Error, ErrorKind, Optimizer, Result, Severity, TargetEnv, guard};

/// The modules of one pipeline, in any order.
#[derive(Clone, Debug, Default)]
pub struct Pipeline<'a> {
    /// Each with the name that it has in [`crate::Place::file`].
    pub modules: Vec<(&'a str, &'a [u32])>,
    /// Where a stage has several entry points, the name of the one to take.
    pub entry_points: Vec<String>,
}

/// What [`Pipeline::optimize`] gives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Optimized {
    /// The result for each module, in their order. They fit each other, and no longer their old
    /// partners.
    pub modules: Vec<Vec<u32>>,
    /// What passes between each two neighbouring stages.
    pub interfaces: Vec<Interface>,
    /// What the passes had to say.
    pub warnings: Vec<Diagnostic>,
}

/// What one stage hands to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interface {
    /// The earlier stage, such as `vertex`.
    pub from: &'static str,
    /// The later stage.
    pub to: &'static str,
    /// In the modules that were given.
    pub before: Usage,
    /// In the results.
    pub after: Usage,
}

impl<'a> Pipeline<'a> {
    /// A pipeline of named modules that have one entry point for each stage.
    pub fn new(modules: impl IntoIterator<Item = (&'a str, &'a [u32])>) -> Self {
        Self {
            modules: modules.into_iter().collect(),
            entry_points: Vec::new(),
        }
    }

    /// Validates each module, checks that the stages fit, and gives the warnings.
    ///
    /// # Errors
    /// As [`val::diagnose`], with the faults of all modules. [`ErrorKind::Invalid`] also if the
    /// stages do not fit, and [`ErrorKind::Options`] if it is unclear which entry points are meant.
    pub fn validate(&self, options: &val::Options, warnings: Warnings) -> Result<Vec<Diagnostic>> {
        let mut found = Vec::new();
        let mut failure = None;
        for &(name, words) in &self.modules {
            let diagnostics = val::diagnose(words, options, warnings).unwrap_or_else(|error| {
                failure.get_or_insert(error.kind());
                error.diagnostics().to_vec()
            });
            found.extend(diagnostics.into_iter().map(|it| name_module(name, it)));
        }
        if let Some(kind) = failure {
            return Err(Error::new(kind, found));
        }
        let check = || {
            let loaded = self.load()?;
            Ok([
                loaded.check_interfaces(options.target_env),
                loaded.check_resources(),
            ]
            .concat())
        };
        for mut diagnostic in guard::contain("the validator", check)? {
            match (diagnostic.severity, warnings) {
                (Severity::Warning, Warnings::Ignore) => continue,
                (Severity::Warning, Warnings::Deny) => diagnostic.severity = Severity::Error,
                _ => {}
            }
            found.push(diagnostic);
        }
        unless_errors(found)
    }

    /// Runs `optimizer` on each module, and then trims and packs what passes between the stages.
    ///
    /// # Errors
    /// As [`Optimizer::run`] and [`Self::validate`], except that descriptors and push constants
    /// need not agree, since none is changed.
    pub fn optimize(&self, optimizer: &Optimizer) -> Result<Optimized> {
        let mut alone = Vec::new();
        let mut warnings = Vec::new();
        for &(name, words) in &self.modules {
            let optimized = optimizer.run(words).map_err(in_module(name))?;
            alone.push(optimized.words);
            warnings.extend(
                optimized
                    .warnings
                    .into_iter()
                    .map(|it| name_module(name, it)),
            );
        }
        let alone = self.with_words(&alone);
        let mut optimized = guard::contain("the optimiser", || self.join(&alone, optimizer))?;
        #[cfg(feature = "tools")]
        if optimizer.verify {
            warnings.extend(self.check_behavior(&optimized.modules, optimizer)?);
        }
        optimized.warnings = warnings;
        Ok(optimized)
    }

    /// Optimises together the modules of `alone`, which are these after `optimizer`.
    fn join(&self, alone: &Pipeline, optimizer: &Optimizer) -> Result<Optimized> {
        let env = optimizer.options.env;
        let original = self.load()?;
        let mut loaded = alone.load()?;
        // An input that the passes have removed needs no output any more.
        if let Err(error) = unless_errors(original.check_interfaces(env))
            && unless_errors(loaded.check_interfaces(env)).is_err()
        {
            return Err(error);
        }

        let options = spirvana_pipeline::Options {
            preserve_interface: optimizer.options.preserve_interface,
            strict_floats: optimizer.options.strict_floats,
            omit_marks: optimizer.pass_names().any(|name| name == "strip-debug"),
        };
        let tidying = optimizer.tidying();
        let recipes = optimizer.recipes_only();
        let tidy = |position: usize, module: &mut Module, change| {
            let passes = match change {
                Change::Accesses => &tidying,
                Change::Values => &recipes,
            };
            let outcome = passes.transform(module, &loaded.binaries[position], |_, _| {});
            outcome.map(drop).map_err(in_module(loaded.names[position]))
        };
        spirvana_pipeline::optimize(&mut loaded.modules, &loaded.stages, options, tidy)?;

        let mut interfaces = Vec::new();
        for (position, pair) in loaded.stages.windows(2).enumerate() {
            interfaces.push(Interface {
                from: pair[0].title,
                to: pair[1].title,
                before: original.usage(position),
                after: loaded.usage(position),
            });
        }
        let mut modules = Vec::new();
        for (module, binary) in loaded.modules.iter_mut().zip(&loaded.binaries) {
            modules.push(match module.revision() {
                0 => binary.words().to_vec(),
                _ => optimizer.write(module, binary)?,
            });
        }
        Ok(Optimized {
            modules,
            interfaces,
            warnings: Vec::new(),
        })
    }

    /// The same pipeline with other contents for its modules.
    fn with_words<'w>(&'w self, modules: &'w [Vec<u32>]) -> Pipeline<'w> {
        let names = self.modules.iter().map(|&(name, _)| name);
        Pipeline {
            modules: names.zip(modules.iter().map(Vec::as_slice)).collect(),
            entry_points: self.entry_points.clone(),
        }
    }

    /// Reads modules that are known to be valid, and finds their stages.
    fn load(&self) -> Result<Loaded<'a>> {
        let mut loaded = Loaded::default();
        for &(name, words) in &self.modules {
            let binary = Binary::parse(words).map_err(|error| in_module(name)(error.into()))?;
            let module = Module::load(&binary).map_err(|error| {
                let diagnostic = Diagnostic::error("layout", error.to_string());
                Error::new(ErrorKind::Invalid, [name_module(name, diagnostic)])
            })?;
            loaded.names.push(name);
            loaded.binaries.push(binary);
            loaded.modules.push(module);
        }
        loaded.stages =
            spirvana_pipeline::stages(&loaded.modules, &loaded.names, &self.entry_points)?;
        Ok(loaded)
    }
}

/// A pipeline that can be edited. The first three lists have an entry for each module.
#[derive(Default)]
struct Loaded<'a> {
    names: Vec<&'a str>,
    binaries: Vec<Binary<'a>>,
    modules: Vec<Module>,
    stages: Vec<Stage>,
}

impl Loaded<'_> {
    fn check_interfaces(&self, env: TargetEnv) -> Vec<Diagnostic> {
        spirvana_pipeline::check_interfaces(&self.quotables(), &self.stages, env)
    }

    fn check_resources(&self) -> Vec<Diagnostic> {
        spirvana_pipeline::check_resources(&self.quotables(), &self.stages)
    }

    fn quotables(&self) -> Vec<Quotable<'_>> {
        let quotable =
            |at: usize| Quotable::new(self.names[at], &self.binaries[at], &self.modules[at]);
        (0..self.modules.len()).map(quotable).collect()
    }

    /// What the stage at `position` hands on.
    fn usage(&self, position: usize) -> Usage {
        let stage = &self.stages[position];
        Usage::of(&self.modules[stage.module], stage)
    }
}

fn unless_errors(diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
    if diagnostics.iter().any(|it| it.severity == Severity::Error) {
        return Err(Error::new(ErrorKind::Invalid, diagnostics));
    }
    Ok(diagnostics)
}

/// Has `diagnostic` say that it is about the module `name`.
fn name_module(name: &str, mut diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.places.is_empty() {
        diagnostic.message = format!("in `{name}`: {}", diagnostic.message);
    }
    for place in &mut diagnostic.places {
        place.file = Some(name.to_owned());
    }
    diagnostic
}

/// For `map_err`: blames the module `name`.
fn in_module(name: &str) -> impl Fn(Error) -> Error {
    move |error| {
        let diagnostics = error.diagnostics().iter().cloned();
        Error::new(error.kind(), diagnostics.map(|it| name_module(name, it)))
    }
}
