//! Target environments.

use std::fmt;
use std::str::FromStr;

use crate::SpirvResult;

/// The name of the one environment that Spirvana does not have.
const WEBGPU: &str = "webgpu0";

/// Declares [`TargetEnv`]. A row has its variant, its value in C, and Spirvana's variant.
macro_rules! environments {
    ($($(#[$attribute:meta])* $variant:ident = $value:literal => $own:ident,)*) => {
        /// What a module is written for. The default is the newest SPIR-V with no client API.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        #[allow(non_camel_case_types, missing_docs)]
        pub enum TargetEnv {
            $($(#[$attribute])* $variant = $value,)*
            /// WebGPU takes no SPIR-V, so every tool refuses this.
            WebGPU_0_DEPRECATED = 19,
        }

        impl TargetEnv {
            const ALL: &[Self] = &[$(Self::$variant,)* Self::WebGPU_0_DEPRECATED];

            fn counterpart(self) -> Option<spirvana::TargetEnv> {
                match self {
                    $(Self::$variant => Some(spirvana::TargetEnv::$own),)*
                    Self::WebGPU_0_DEPRECATED => None,
                }
            }
        }
    };
}

environments! {
    Universal_1_0 = 0 => Universal1_0,
    Vulkan_1_0 = 1 => Vulkan1_0,
    Universal_1_1 = 2 => Universal1_1,
    OpenCL_2_1 = 3 => OpenCl2_1,
    OpenCL_2_2 = 4 => OpenCl2_2,
    OpenGL_4_0 = 5 => OpenGl4_0,
    OpenGL_4_1 = 6 => OpenGl4_1,
    OpenGL_4_2 = 7 => OpenGl4_2,
    OpenGL_4_3 = 8 => OpenGl4_3,
    OpenGL_4_5 = 9 => OpenGl4_5,
    Universal_1_2 = 10 => Universal1_2,
    OpenCL_1_2 = 11 => OpenCl1_2,
    OpenCLEmbedded_1_2 = 12 => OpenClEmbedded1_2,
    OpenCL_2_0 = 13 => OpenCl2_0,
    OpenCLEmbedded_2_0 = 14 => OpenClEmbedded2_0,
    OpenCLEmbedded_2_1 = 15 => OpenClEmbedded2_1,
    OpenCLEmbedded_2_2 = 16 => OpenClEmbedded2_2,
    Universal_1_3 = 17 => Universal1_3,
    Vulkan_1_1 = 18 => Vulkan1_1,
    Universal_1_4 = 20 => Universal1_4,
    Vulkan_1_1_Spirv_1_4 = 21 => Vulkan1_1Spirv1_4,
    Universal_1_5 = 22 => Universal1_5,
    Vulkan_1_2 = 23 => Vulkan1_2,
    #[default]
    Universal_1_6 = 24 => Universal1_6,
    Vulkan_1_3 = 25 => Vulkan1_3,
    Vulkan_1_4 = 26 => Vulkan1_4,
}

impl TargetEnv {
    /// The major and minor number of the newest SPIR-V that it takes.
    pub fn spirv_version(self) -> (u8, u8) {
        // WebGPU's draft was written against SPIR-V 1.3.
        let env = self.counterpart();
        let version = env.unwrap_or(spirvana::TargetEnv::Universal1_3).version();
        (version.major, version.minor)
    }

    /// The environment that Spirvana's tools take.
    pub(crate) fn supported(self) -> spirvana::Result<spirvana::TargetEnv> {
        self.counterpart().ok_or_else(|| {
            let problem = format!("`{self}` is no longer a target environment");
            spirvana::Error::options(problem, None)
        })
    }

    fn name(self) -> &'static str {
        self.counterpart().map_or(WEBGPU, spirvana::TargetEnv::name)
    }
}

/// Its name for `--target-env`, such as `vulkan1.3`.
impl fmt::Display for TargetEnv {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for TargetEnv {
    type Err = SpirvResult;

    fn from_str(name: &str) -> Result<Self, SpirvResult> {
        let found = Self::ALL.iter().find(|env| env.name() == name);
        found.copied().ok_or(SpirvResult::InvalidValue)
    }
}
