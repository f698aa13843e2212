//! The optimiser.

use crate::binary::Binary;
use crate::error::MessageCallback;
pub use crate::passes::Passes;
use crate::val::ValidatorOptions;
use crate::{Error, TargetEnv};

/// The settings of one run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How the input is validated. With `None`, it is validated under the default options.
    pub validator_options: Option<ValidatorOptions>,
    /// The highest id bound that the result may have, in place of the specification's.
    pub max_id_bound: Option<u32>,
    /// Keep the descriptors that nothing uses.
    pub preserve_bindings: bool,
    /// Keep the specialization constants that nothing uses.
    pub preserve_spec_constants: bool,
}

/// A list of passes, which run in the order in which they were registered.
pub trait Optimizer {
    /// One for `target_env`, with no passes.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Validates `input` and runs the passes. `callback` hears every warning and error.
    ///
    /// # Errors
    /// [`SpirvResult::InternalError`](crate::SpirvResult::InternalError), which is the code of
    /// SPIRV-Tools for whatever stops its optimiser, with the first fault.
    fn optimize<MC: MessageCallback>(
        &self,
        input: impl AsRef<[u32]>,
        callback: &mut MC,
        options: Option<Options>,
    ) -> Result<Binary, Error>;

    /// Adds one pass.
    fn register_pass(&mut self, pass: Passes) -> &mut Self;

    /// Adds the passes of `-O`.
    fn register_performance_passes(&mut self) -> &mut Self;

    /// Adds the passes of `-Os`.
    fn register_size_passes(&mut self) -> &mut Self;

    /// Adds the passes of `--legalize-hlsl`.
    fn register_hlsl_legalization_passes(&mut self) -> &mut Self;
}

/// An optimiser for `target_env`, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Optimizer {
    compiled::CompiledOptimizer::with_env(target_env.unwrap_or_default())
}

/// The optimiser.
pub mod compiled {
    use spirvana::opt::Optimized;
    use spirvana::status::Status;

    use super::{Binary, Error, MessageCallback, Optimizer, Options, Passes, TargetEnv};
    use crate::error::Message;

    /// What [`create`](super::create) gives.
    #[derive(Clone, Debug, Default)]
    pub struct CompiledOptimizer {
        target_env: TargetEnv,
        /// The passes and recipes, as flags of `spirvana opt`.
        flags: Vec<&'static str>,
    }

    impl CompiledOptimizer {
        fn run(&self, words: &[u32], options: Options) -> spirvana::Result<Optimized> {
            let env = self.target_env.supported()?;
            let mut optimizer = spirvana::Optimizer::new(env);
            optimizer.add_flags(&self.flags)?;
            optimizer.validator = options.validator_options.unwrap_or_default().for_env(env);
            optimizer.options.preserve_bindings = options.preserve_bindings;
            optimizer.options.preserve_spec_constants = options.preserve_spec_constants;
            if let Some(bound) = options.max_id_bound {
                optimizer.options.max_id_bound = bound;
            }
            optimizer.run(words)
        }
    }

    impl Optimizer for CompiledOptimizer {
        fn with_env(target_env: TargetEnv) -> Self {
            Self {
                target_env,
                flags: Vec::new(),
            }
        }

        fn optimize<MC: MessageCallback>(
            &self,
            input: impl AsRef<[u32]>,
            callback: &mut MC,
            options: Option<Options>,
        ) -> Result<Binary, Error> {
            let outcome = self.run(input.as_ref(), options.unwrap_or_default());
            let diagnostics = match &outcome {
                Ok(optimized) => &optimized.warnings,
                Err(error) => error.diagnostics(),
            };
            for diagnostic in diagnostics {
                callback.on_message(Message::of(diagnostic));
            }
            match outcome {
                Ok(optimized) => Ok(Binary::OwnedU32(optimized.words)),
                Err(error) => Err(Error::new(Status::Internal, &error)),
            }
        }

        fn register_pass(&mut self, pass: Passes) -> &mut Self {
            self.flags.extend(pass.flag());
            self
        }

        fn register_performance_passes(&mut self) -> &mut Self {
            self.flags.push("-O");
            self
        }

        fn register_size_passes(&mut self) -> &mut Self {
            self.flags.push("-Os");
            self
        }

        fn register_hlsl_legalization_passes(&mut self) -> &mut Self {
            self.flags.push("--legalize-hlsl");
            self
        }
    }
}

/// The optimiser under the name that it has with the feature `use-installed-tools`.
pub mod tool {
    pub use super::compiled::CompiledOptimizer as ToolOptimizer;
}
