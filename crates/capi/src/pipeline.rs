//! The stages of a graphics pipeline, checked and optimised together.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use spirvana::pipeline::Pipeline;
use spirvana::val::Warnings;
use spirvana::verify::{self, Verdict};

use crate::boundary::{Buffer, Out, array, guard, module, required, string};
use crate::context::{MessageOut, conclude};
use crate::link::LinkInput;
use crate::optimizer::Optimizer;
use crate::status::{Outcome, Status};

/// `spirvana_pipeline_t`.
#[repr(C)]
pub struct Stages {
    pub modules: *const LinkInput,
    pub module_count: usize,
    pub entry_points: *const *const c_char,
    pub entry_point_count: usize,
}

/// What a [`Stages`] points to.
struct Read<'a> {
    modules: Vec<(String, &'a [u32])>,
    entry_points: Vec<String>,
}

impl Stages {
    /// # Safety
    /// Its arrays, and the strings and modules in them, are as long as it says.
    unsafe fn read(&self) -> Outcome<Read<'_>> {
        let mut modules = Vec::new();
        // SAFETY: the caller vouches for the array.
        let inputs = required(unsafe { array(self.modules, self.module_count) })?;
        for (input, number) in inputs.iter().zip(1..) {
            // SAFETY: the caller vouches for the name, which may be null, and for the words.
            let (name, words) = unsafe { (string(input.name), module(input.words, input.count)) };
            modules.push((name.unwrap_or_else(|| format!("module {number}")), words));
        }
        let mut entry_points = Vec::new();
        // SAFETY: the caller vouches for the array.
        for &name in required(unsafe { array(self.entry_points, self.entry_point_count) })? {
            // SAFETY: the caller vouches for the string.
            entry_points.push(required(unsafe { string(name) })?);
        }
        Ok(Read {
            modules,
            entry_points,
        })
    }
}

impl Read<'_> {
    fn pipeline(&self) -> Pipeline<'_> {
        Pipeline {
            modules: self
                .modules
                .iter()
                .map(|(name, words)| (&name[..], *words))
                .collect(),
            entry_points: self.entry_points.clone(),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaPipelineValidate(
    optimizer: Option<&Optimizer>,
    stages: Option<&Stages>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let options = verify::Options::from(&required(optimizer)?.passes).validator;
        // SAFETY: the client fills the structure as the header says.
        let read = unsafe { required(stages)?.read() }?;
        read.pipeline().validate(&options, Warnings::Ignore)?;
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaPipelineOptimize(
    optimizer: Option<&Optimizer>,
    stages: Option<&Stages>,
    results: *mut MaybeUninit<Option<Box<Buffer<u32>>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let stages = required(stages)?;
        required((!results.is_null()).then_some(()))?;
        // SAFETY: the client gives room for a result of each module.
        let results = unsafe { std::slice::from_raw_parts_mut(results, stages.module_count) };
        results.fill_with(|| MaybeUninit::new(None));
        // SAFETY: the client fills the structure as the header says.
        let read = unsafe { stages.read() }?;
        let optimized = read.pipeline().optimize(&required(optimizer)?.passes)?;
        for (result, words) in results.iter_mut().zip(optimized.modules) {
            result.write(Some(Buffer::binary(words)));
        }
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaPipelineVerify(
    optimizer: Option<&Optimizer>,
    before: Option<&Stages>,
    after: Option<&Stages>,
    is_conclusive: Out<bool>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let is_conclusive = required(is_conclusive)?.write(false);
        let options = verify::Options::from(&required(optimizer)?.passes);
        // SAFETY: the client fills both structures as the header says.
        let [before, after] = unsafe { [required(before)?.read()?, required(after)?.read()?] };
        let report = before.pipeline().verify(&after.pipeline(), &options)?;
        *is_conclusive = report.verdict() != Verdict::Inconclusive;
        let mut stages = report.entry_points.into_iter();
        let Some(different) = stages.find(|stage| stage.verdict == Verdict::Different) else {
            return Ok(());
        };
        let diagnostics = different
            .diagnostics
            .into_iter()
            .map(|(_, diagnostic)| diagnostic);
        Err(spirvana::Error::new(spirvana::ErrorKind::Failed, diagnostics).into())
    });
    conclude(None, outcome, message)
}

#[cfg(test)]
mod tests {
    use std::ptr::null;

    use super::*;

    const TEXT: &str = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %vertex "vertex" %out
        OpEntryPoint Fragment %fragment "fragment" %in %color
        OpExecutionMode %fragment OriginUpperLeft
        OpDecorate %out Location 0  OpDecorate %in Location 0  OpDecorate %color Location 0
        %void = OpTypeVoid  %fn = OpTypeFunction %void
        %float = OpTypeFloat 32  %half = OpConstant %float 0.5
        %input = OpTypePointer Input %float  %in = OpVariable %input Input
        %output = OpTypePointer Output %float
        %out = OpVariable %output Output  %color = OpVariable %output Output
        %vertex = OpFunction %void None %fn  %1 = OpLabel  OpStore %out %half
        OpReturn  OpFunctionEnd
        %fragment = OpFunction %void None %fn  %2 = OpLabel  %3 = OpLoad %float %in
        OpStore %color %3  OpReturn  OpFunctionEnd"#;

    /// What `call` gives for the pipeline in one module.
    fn with_stages<T>(words: *const u32, count: usize, call: impl FnOnce(&Stages) -> T) -> T {
        let input = LinkInput {
            name: null(),
            words,
            count,
        };
        call(&Stages {
            modules: &input,
            module_count: 1,
            entry_points: null(),
            entry_point_count: 0,
        })
    }

    fn with_text<T>(text: &str, call: impl FnOnce(&Stages) -> T) -> T {
        let words = spirvana::assemble(text.as_bytes(), &Default::default()).unwrap();
        with_stages(words.as_ptr(), words.len(), call)
    }

    fn verifies(after: &Stages) -> bool {
        let optimizer = Optimizer::default();
        let mut is_conclusive = MaybeUninit::new(false);
        // SAFETY: both pipelines are whole, and the flag starts with a value.
        with_text(TEXT, |before| unsafe {
            let flag = Some(&mut is_conclusive);
            let status =
                spirvanaPipelineVerify(Some(&optimizer), Some(before), Some(after), flag, None);
            assert!(is_conclusive.assume_init());
            status == Status::Success
        })
    }

    #[test]
    fn stages_are_checked() {
        // SAFETY: the pipeline is whole.
        let fits = |stages: &Stages| unsafe {
            spirvanaPipelineValidate(Some(&Optimizer::default()), Some(stages), None)
                == Status::Success
        };
        assert!(with_text(TEXT, fits));
        assert!(!with_text(
            &TEXT.replace("%in Location 0", "%in Location 1"),
            fits
        ));
    }

    #[test]
    fn the_result_has_no_input_left_and_does_the_same() {
        let mut result = MaybeUninit::new(None);
        // SAFETY: the pipeline is whole, and has one module for the one result.
        let result = with_text(TEXT, |stages| unsafe {
            spirvanaPipelineOptimize(Some(&Optimizer::default()), Some(stages), &mut result, None);
            result.assume_init().unwrap()
        });
        // SAFETY: the library has made the buffer.
        let words = unsafe { module(result.start, result.count) };
        assert!(
            !spirvana::disassemble(words, &Default::default())
                .unwrap()
                .contains("OpLoad")
        );
        assert!(with_stages(result.start, result.count, verifies));
        assert!(!with_text(&TEXT.replace("0.5", "0.25"), verifies));
    }
}
