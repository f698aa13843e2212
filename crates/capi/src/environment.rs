//! Target environments, and the names and versions that the library hands out.

use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;

use spirvana::TargetEnv::{self, *};
use spirvana::grammar::{Api, Op};

use crate::boundary::{Out, string};

/// In the order of `spv_target_env`. The gap was WebGPU's.
const ENVIRONMENTS: [Option<TargetEnv>; 27] = [
    Some(Universal1_0),
    Some(Vulkan1_0),
    Some(Universal1_1),
    Some(OpenCl2_1),
    Some(OpenCl2_2),
    Some(OpenGl4_0),
    Some(OpenGl4_1),
    Some(OpenGl4_2),
    Some(OpenGl4_3),
    Some(OpenGl4_5),
    Some(Universal1_2),
    Some(OpenCl1_2),
    Some(OpenClEmbedded1_2),
    Some(OpenCl2_0),
    Some(OpenClEmbedded2_0),
    Some(OpenClEmbedded2_1),
    Some(OpenClEmbedded2_2),
    Some(Universal1_3),
    Some(Vulkan1_1),
    None,
    Some(Universal1_4),
    Some(Vulkan1_1Spirv1_4),
    Some(Universal1_5),
    Some(Vulkan1_2),
    Some(Universal1_6),
    Some(Vulkan1_3),
    Some(Vulkan1_4),
];

/// The environment with this value of `spv_target_env`.
pub fn environment(value: u32) -> Option<TargetEnv> {
    *ENVIRONMENTS.get(value as usize)?
}

/// The lowest value of `spv_target_env` whose environment is wanted.
fn first_value(is_wanted: impl Fn(TargetEnv) -> bool) -> Option<u32> {
    ENVIRONMENTS
        .iter()
        .position(|env| env.is_some_and(&is_wanted))
        .map(|value| value as u32)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvParseTargetEnv(name: *const c_char, out: Out<u32>) -> bool {
    // SAFETY: the client gives a string, or null.
    let name = unsafe { string(name) };
    let value = name.and_then(|name| first_value(|env| env.name() == name));
    if let Some(out) = out {
        out.write(value.unwrap_or(0));
    }
    value.is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvParseVulkanEnv(vulkan: u32, spirv: u32, out: Out<u32>) -> bool {
    // `VK_MAKE_VERSION` has 10 bits for each of these, above 12 for the patch.
    let major = vulkan >> 22;
    let minor = vulkan >> 12 & 0x3FF;
    let value = first_value(|env| {
        let api = env.api_version();
        let has_api = (u32::from(api.major), u32::from(api.minor)) >= (major, minor);
        env.is_vulkan() && has_api && env.version().word() >= spirv
    });
    let (Some(value), Some(out)) = (value, out) else {
        return false;
    };
    out.write(value);
    true
}

#[unsafe(no_mangle)]
pub extern "C" fn spvTargetEnvDescription(value: u32) -> *const c_char {
    static DESCRIPTIONS: LazyLock<[Option<CString>; ENVIRONMENTS.len()]> =
        LazyLock::new(|| ENVIRONMENTS.map(|env| CString::new(describe(env?)).ok()));
    DESCRIPTIONS
        .get(value as usize)
        .and_then(Option::as_deref)
        .unwrap_or(c"")
        .as_ptr()
}

fn describe(env: TargetEnv) -> String {
    let (api, profile) = match env.api() {
        Api::Universal => return format!("SPIR-V {}", env.version()),
        Api::Vulkan => ("Vulkan", ""),
        Api::OpenCl => ("OpenCL", " Full Profile"),
        Api::OpenClEmbedded => ("OpenCL", " Embedded Profile"),
        Api::OpenGl => ("OpenGL", ""),
    };
    format!(
        "SPIR-V {} (under {api} {}{profile} semantics)",
        env.version(),
        env.api_version()
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOpcodeString(opcode: u32) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> = LazyLock::new(|| {
        Op::ALL
            .iter()
            .map(|op| CString::new(&op.name()["Op".len()..]).expect("a name has no zero byte"))
            .collect()
    });
    Op::from_number(opcode)
        .and_then(|op| NAMES.get(op as usize))
        .map_or(c"unknown", CString::as_c_str)
        .as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvSoftwareVersionString() -> *const c_char {
    terminated(concat!(env!("CARGO_PKG_VERSION"), "\0"))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvSoftwareVersionDetailsString() -> *const c_char {
    terminated(concat!("Spirvana ", env!("CARGO_PKG_VERSION"), "\0"))
}

fn terminated(text: &'static str) -> *const c_char {
    CStr::from_bytes_until_nul(text.as_bytes())
        .expect("the text ends with a zero byte")
        .as_ptr()
}
