//! Validation against a Vulkan device, and what a module requires of one.
//!
//! ```
//! use spirvana::device::{self, Device};
//! use spirvana::val::{Options, Warnings};
//!
//! let file = r#"{
//!     "capabilities": { "all": { "features": {} } },
//!     "profiles": { "phone": { "api-version": "1.3.0", "capabilities": ["all"] } }
//! }"#;
//! let phone = Device::from_profiles(&[file], None)?;
//! let text = r#"OpCapability Shader  OpCapability Float64  OpMemoryModel Logical GLSL450
//!     OpEntryPoint Vertex %main "main"  %void = OpTypeVoid  %fn = OpTypeFunction %void
//!     %main = OpFunction %void None %fn  %entry = OpLabel  OpReturn  OpFunctionEnd"#;
//! let words = spirvana::assemble(text, &Default::default())?;
//!
//! assert!(device::requirements(&words)?.features.contains("shaderFloat64"));
//! let error = device::validate(&words, &phone, &Options::default(), Warnings::Report);
//! assert!(error.unwrap_err().to_string().contains("needs shaderFloat64"));
//! # Ok::<(), spirvana::Error>(())
//! ```

use spirvana_core::Binary;
pub use spirvana_device::{Device, RULES, Requirements};
use spirvana_grammar::Api;

use crate::val::{self, DescriptorLayout, Options, Warnings};
use crate::{Diagnostic, Error, ErrorKind, Result, TargetEnv, guard};

/// The features that relax the layout of blocks, each with the validator's switch for it.
const LAYOUT_FEATURES: [(&str, &str); 3] = [
    ("scalarBlockLayout", "scalar-block-layout"),
    (
        "uniformBufferStandardLayout",
        "uniform-buffer-standard-layout",
    ),
    (
        "workgroupMemoryExplicitLayoutScalarBlockLayout",
        "workgroup-scalar-block-layout",
    ),
];

/// The version, extensions, features and limits that a module needs. It is not validated.
///
/// # Errors
/// [`ErrorKind::Binary`] if the words do not follow the grammar.
pub fn requirements(words: &[u32]) -> Result<Requirements> {
    let binary = Binary::parse(words)?;
    guard::contain("the list of requirements", || {
        Ok(spirvana_device::requirements(&binary))
    })
}

/// Like [`val::diagnose`], and also checks that `device` can run the module.
///
/// The device's features relax the rules that `options` could. Its version of Vulkan is the target
/// environment, unless `options` names one of Vulkan's.
///
/// # Errors
/// As [`val::diagnose`], with [`ErrorKind::Invalid`] for each need that the device does not meet.
/// [`ErrorKind::Options`] if the target environment is one of another API.
pub fn validate(
    words: &[u32],
    device: &Device,
    options: &Options,
    warnings: Warnings,
) -> Result<Vec<Diagnostic>> {
    let binary = Binary::parse(words)?;
    let options = options_for(device, &binary, options)?;
    let warnings = val::diagnose_parsed(&binary, &options, warnings)
        .map_err(|error| explain_layout(&error, device))?;
    let errors = guard::contain("the check of the device", || {
        let names = options.friendly_names;
        Ok(spirvana_device::check(
            &binary,
            device,
            options.max_errors,
            names,
        ))
    })?;
    if errors.is_empty() {
        return Ok(warnings);
    }
    Err(Error::new(
        ErrorKind::Invalid,
        errors.into_iter().chain(warnings),
    ))
}

fn options_for(device: &Device, binary: &Binary, given: &Options) -> Result<Options> {
    let mut options = Options {
        target_env: environment(device, binary, given.target_env)?,
        // The check of the device reports these three, and names the feature that is missing.
        allow_local_size_id: true,
        allow_offset_texture_operand: true,
        allow_vulkan_32_bit_bitwise: true,
        ..given.clone()
    };
    options.relax_block_layout |= device.has_extension("VK_KHR_relaxed_block_layout");
    for (feature, flag) in LAYOUT_FEATURES {
        *options.switch(flag).expect("the validator has it") |= device.has_feature(feature);
    }
    for kind in ["buffer", "image", "sampler", "tensor"] {
        let number = |what| {
            let number = device.number(&format!("{kind}Descriptor{what}"))?;
            u32::try_from(number).ok().filter(|&number| number > 0)
        };
        let layout = options.descriptor_layout(&format!("{kind}-descriptor-layout"));
        if let (Some(size), Some(alignment)) = (number("Size"), number("Alignment")) {
            let layout = layout.expect("the validator has it");
            layout.get_or_insert(DescriptorLayout { size, alignment });
        }
    }
    Ok(options)
}

fn environment(device: &Device, binary: &Binary, given: TargetEnv) -> Result<TargetEnv> {
    match given.api() {
        Api::Vulkan => return Ok(given),
        Api::Universal => {}
        _ => {
            let problem = format!("a Vulkan device does not run modules for {}", given.name());
            return Err(Error::options(
                problem,
                "leave the target environment out".to_owned(),
            ));
        }
    }
    // A module that is too new for the device is validated as what it is. The check of the device
    // then says which version it needs.
    let own = device.target_env();
    let takes_it = |env: &TargetEnv| env.is_vulkan() && env.version() >= binary.header.version;
    let candidates = std::iter::once(own).chain(TargetEnv::ALL.iter().copied());
    Ok(candidates.into_iter().find(takes_it).unwrap_or(own))
}

/// Where the validator advises a flag for a layout, says that this device lacks its feature.
fn explain_layout(error: &Error, device: &Device) -> Error {
    let mut diagnostics = error.diagnostics().to_vec();
    for diagnostic in &mut diagnostics {
        for (feature, flag) in LAYOUT_FEATURES {
            let flag = format!("--{flag}");
            if let Some(help) = diagnostic.help.iter_mut().find(|help| help.contains(&flag)) {
                *help = format!("this layout needs {feature}, which {} lacks", device.name());
            }
        }
    }
    Error::new(error.kind(), diagnostics)
}
