//! Reflection: a pipeline layout as arrays, and the whole description as text.

use std::ffi::c_char;

use spirvana::reflect::{self, DescriptorType, Input, Language, Options};

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required, string};
use crate::context::{MessageOut, conclude};
use crate::link::LinkInput;
use crate::specializer::{Constant, pairs};
use crate::status::{Failure, Outcome, Status};

/// `spirvana_reflect_options_t`.
#[repr(C)]
pub struct ReflectOptions {
    constants: *const Constant,
    constant_count: usize,
    entry_points: *const *const c_char,
    entry_point_count: usize,
}

/// `spirvana_layout_binding_t`.
#[derive(Debug, PartialEq)]
#[repr(C)]
pub struct LayoutBinding {
    set: u32,
    binding: u32,
    descriptor_type: u32,
    count: u32,
    stage_flags: u32,
}

/// `spirvana_push_constant_range_t`.
#[derive(Debug, PartialEq)]
#[repr(C)]
pub struct PushConstantRange {
    stage_flags: u32,
    offset: u32,
    size: u32,
}

/// `spirvana_reflection_t`, followed by the owners of what it points to.
#[repr(C)]
pub struct Reflection {
    bindings_start: *const LayoutBinding,
    binding_count: usize,
    ranges_start: *const PushConstantRange,
    range_count: usize,
    bindings: Vec<LayoutBinding>,
    ranges: Vec<PushConstantRange>,
    whole: reflect::Reflection,
}

/// The values of `spirvana_reflection_format_t`.
const JSON: u32 = 0;
const TABLES: u32 = 1;
const C_STRUCTS: u32 = 2;
const RUST_STRUCTS: u32 = 3;

const VK_DESCRIPTOR_TYPE_MUTABLE_EXT: u32 = 1_000_351_000;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirvanaReflect(
    inputs: *const LinkInput,
    count: usize,
    options: Option<&ReflectOptions>,
    out: Out<Option<Box<Reflection>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        // SAFETY: the client gives the arrays and the strings that the options point to.
        let options = options.map(|options| unsafe { read_options(options) });
        let options = options.transpose()?.unwrap_or_default();
        // SAFETY: the client gives `count` inputs at `inputs`.
        let given = required(unsafe { array(inputs, count) })?;
        let mut modules = Vec::new();
        for (input, number) in given.iter().zip(1..) {
            // SAFETY: the client gives a string or null, and `count` words at `words`.
            modules.push(unsafe { (input.name(number), module(input.words, input.count)) });
        }
        let inputs = modules.iter().map(|(name, words)| Input { name, words });
        let whole = reflect::reflect(&inputs.collect::<Vec<_>>(), &options)?;
        *out = Some(with_arrays(whole)?);
        Ok(())
    });
    conclude(None, outcome, message)
}

/// # Safety
/// Each array of `options` has as many items as its count says, and each string is one or is null.
unsafe fn read_options(options: &ReflectOptions) -> Outcome<Options> {
    let mut read = Options::default();
    // SAFETY: the caller vouches for the arrays and the strings.
    unsafe {
        read.set = pairs(options.constants, options.constant_count)?;
        for &name in required(array(options.entry_points, options.entry_point_count))? {
            read.entry_points.push(required(string(name))?);
        }
    }
    Ok(read)
}

fn with_arrays(whole: reflect::Reflection) -> Outcome<Box<Reflection>> {
    let narrow = |number: u64| {
        let problem = || format!("the pipeline layout needs {number}, which is more than 32 bits");
        u32::try_from(number).map_err(|_| Failure::new(Status::InvalidBinary, problem()))
    };
    let mut bindings = Vec::new();
    for slot in &whole.pipeline_layout.bindings {
        let kind = slot.descriptor_type;
        bindings.push(LayoutBinding {
            set: slot.set,
            binding: slot.binding,
            descriptor_type: kind.map_or(VK_DESCRIPTOR_TYPE_MUTABLE_EXT, DescriptorType::number),
            count: narrow(slot.count)?,
            stage_flags: slot.stages.flags(),
        });
    }
    let mut ranges = Vec::new();
    for range in &whole.pipeline_layout.push_constant_ranges {
        ranges.push(PushConstantRange {
            stage_flags: range.stages.flags(),
            offset: narrow(range.offset)?,
            size: narrow(range.size)?,
        });
    }
    Ok(Box::new(Reflection {
        bindings_start: bindings.as_ptr(),
        binding_count: bindings.len(),
        ranges_start: ranges.as_ptr(),
        range_count: ranges.len(),
        bindings,
        ranges,
        whole,
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaReflectionWrite(
    reflection: Option<&Reflection>,
    format: u32,
    out: Out<Option<Box<Buffer<u8>>>>,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        let whole = &required(reflection)?.whole;
        let text = match format {
            JSON => whole.to_json(),
            TABLES => whole.to_string(),
            C_STRUCTS => whole.host_structs(Language::C),
            RUST_STRUCTS => whole.host_structs(Language::Rust),
            _ => return Err(Failure::new(Status::InvalidValue, "unknown format")),
        };
        *out = Some(Buffer::text(text.into_bytes()));
        Ok(())
    });
    conclude(None, outcome, None)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaReflectionDestroy(_: Option<Box<Reflection>>) {}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;
    use std::mem::MaybeUninit;
    use std::ptr::null;

    use super::*;

    const SHADER: &str = r#"OpEntryPoint Fragment %main "main"
        OpDecorate %n SpecId 3  OpDecorate %all DescriptorSet 1  OpDecorate %all Binding 2
        OpMemberDecorate %block 0 Offset 8
        %void = OpTypeVoid  %fn = OpTypeFunction %void  %int = OpTypeInt 32 1
        %n = OpSpecConstant %int 8  %sampler = OpTypeSampler  %array = OpTypeArray %sampler %n
        %pa = OpTypePointer UniformConstant %array  %all = OpVariable %pa UniformConstant
        %block = OpTypeStruct %int  %pb = OpTypePointer PushConstant %block
        %pushed = OpVariable %pb PushConstant
        %main = OpFunction %void None %fn  %entry = OpLabel
        %a = OpLoad %array %all  %b = OpLoad %block %pushed  OpReturn  OpFunctionEnd"#;

    fn reflect_with(value: &CStr) -> (Status, Option<Box<Reflection>>) {
        let words = spirvana::assemble(SHADER, &Default::default()).unwrap();
        let input = LinkInput {
            name: null(),
            words: words.as_ptr(),
            count: words.len(),
        };
        let options = ReflectOptions {
            constants: &Constant(c"3".as_ptr(), value.as_ptr()),
            constant_count: 1,
            entry_points: &c"main".as_ptr(),
            entry_point_count: 1,
        };
        let mut out = MaybeUninit::new(None);
        // SAFETY: every pointer is to as much as its count says, and `out` starts with a value.
        unsafe {
            let status = spirvanaReflect(&input, 1, Some(&options), Some(&mut out), None);
            (status, out.assume_init())
        }
    }

    #[test]
    fn gives_the_layout_in_vulkans_numbers() {
        let reflection = reflect_with(c"5").1.unwrap();
        let samplers = LayoutBinding {
            set: 1,
            binding: 2,
            descriptor_type: 0,
            count: 5,
            stage_flags: 0x10,
        };
        let range = PushConstantRange {
            stage_flags: 0x10,
            offset: 8,
            size: 4,
        };
        assert_eq!(reflection.bindings, [samplers]);
        assert_eq!(reflection.ranges, [range]);
        assert_eq!(reflect_with(c"five").0, Status::InvalidValue);
    }

    #[test]
    fn writes_each_format() {
        let reflection = reflect_with(c"5").1.unwrap();
        for (format, expected) in [
            (JSON, "\"count\": 5"),
            (TABLES, "of input 1"),
            (C_STRUCTS, "int32_t member0;"),
            (RUST_STRUCTS, "pub member0: i32,"),
        ] {
            let mut out = MaybeUninit::new(None);
            spirvanaReflectionWrite(Some(&reflection), format, Some(&mut out));
            // SAFETY: `out` started with a value.
            let text = unsafe { out.assume_init() }.unwrap();
            // SAFETY: the text ends with a zero.
            let text = unsafe { string(text.start.cast()) }.unwrap();
            assert!(text.contains(expected), "{text}");
        }
        let mut out = MaybeUninit::new(None);
        let status = spirvanaReflectionWrite(Some(&reflection), 4, Some(&mut out));
        assert_eq!(status, Status::InvalidValue);
    }
}
