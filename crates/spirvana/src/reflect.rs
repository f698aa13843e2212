//! What a host must know to use modules: entry points, bindings, block layouts and constants.
//!
//! ```
//! use spirvana::reflect::{DescriptorType, Input, Options, reflect};
//!
//! let text = r#"OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
//!     OpDecorate %linear DescriptorSet 0  OpDecorate %linear Binding 3
//!     %sampler = OpTypeSampler  %pointer = OpTypePointer UniformConstant %sampler
//!     %linear = OpVariable %pointer UniformConstant"#;
//! let words = spirvana::assemble(text, &Default::default())?;
//!
//! let pipeline = reflect(&[Input { name: "a.spv", words: &words }], &Options::default())?;
//! assert_eq!(pipeline.bindings[0].binding, Some(3));
//! assert_eq!(pipeline.bindings[0].descriptor_type, DescriptorType::Sampler);
//! # Ok::<(), spirvana::Error>(())
//! ```

pub use spirvana_reflect::*;
