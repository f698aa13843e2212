//! SPIR-V versions, and the environments that consume modules.

use std::fmt;

/// A version of SPIR-V or of a client API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u8,
    /// The number after the dot.
    pub minor: u8,
}

#[allow(missing_docs)]
impl Version {
    pub const V1_0: Self = Self::new(1, 0);
    pub const V1_1: Self = Self::new(1, 1);
    pub const V1_2: Self = Self::new(1, 2);
    pub const V1_3: Self = Self::new(1, 3);
    pub const V1_4: Self = Self::new(1, 4);
    pub const V1_5: Self = Self::new(1, 5);
    pub const V1_6: Self = Self::new(1, 6);

    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Reads the version word of a module's header.
    pub const fn from_word(word: u32) -> Self {
        Self::new((word >> 16) as u8, (word >> 8) as u8)
    }

    /// The version word of a module's header.
    pub const fn word(self) -> u32 {
        (self.major as u32) << 16 | (self.minor as u32) << 8
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Whose rules apply beside those of SPIR-V itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    /// Nobody's.
    Universal,
    /// Vulkan's.
    Vulkan,
    /// Those of OpenCL's full profile.
    OpenCl,
    /// Those of OpenCL's embedded profile.
    OpenClEmbedded,
    /// OpenGL's.
    OpenGl,
}

struct Row {
    name: &'static str,
    api: Api,
    api_version: Version,
    version: Version,
}

/// Declares [`TargetEnv`]. A row has its variant, its name, its API and that one's version, and its
/// version of SPIR-V.
macro_rules! environments {
    ($($variant:ident $name:literal $api:ident($major:literal, $minor:literal) $spirv:ident,)*) => {
        /// What a module is written for. The default is the newest SPIR-V with no client API.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TargetEnv {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl TargetEnv {
            /// Every environment.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            #[inline]
            const fn row(self) -> Row {
                match self {
                    $(Self::$variant => Row {
                        name: $name,
                        api: Api::$api,
                        api_version: Version::new($major, $minor),
                        version: Version::$spirv,
                    },)*
                }
            }
        }
    };
}

environments! {
    Universal1_0 "spv1.0" Universal(1, 0) V1_0,
    Universal1_1 "spv1.1" Universal(1, 1) V1_1,
    Universal1_2 "spv1.2" Universal(1, 2) V1_2,
    Universal1_3 "spv1.3" Universal(1, 3) V1_3,
    Universal1_4 "spv1.4" Universal(1, 4) V1_4,
    Universal1_5 "spv1.5" Universal(1, 5) V1_5,
    Universal1_6 "spv1.6" Universal(1, 6) V1_6,
    Vulkan1_0 "vulkan1.0" Vulkan(1, 0) V1_0,
    Vulkan1_1 "vulkan1.1" Vulkan(1, 1) V1_3,
    Vulkan1_1Spirv1_4 "vulkan1.1spv1.4" Vulkan(1, 1) V1_4,
    Vulkan1_2 "vulkan1.2" Vulkan(1, 2) V1_5,
    Vulkan1_3 "vulkan1.3" Vulkan(1, 3) V1_6,
    Vulkan1_4 "vulkan1.4" Vulkan(1, 4) V1_6,
    OpenCl1_2 "opencl1.2" OpenCl(1, 2) V1_0,
    OpenCl2_0 "opencl2.0" OpenCl(2, 0) V1_0,
    OpenCl2_1 "opencl2.1" OpenCl(2, 1) V1_0,
    OpenCl2_2 "opencl2.2" OpenCl(2, 2) V1_2,
    OpenClEmbedded1_2 "opencl1.2embedded" OpenClEmbedded(1, 2) V1_0,
    OpenClEmbedded2_0 "opencl2.0embedded" OpenClEmbedded(2, 0) V1_0,
    OpenClEmbedded2_1 "opencl2.1embedded" OpenClEmbedded(2, 1) V1_0,
    OpenClEmbedded2_2 "opencl2.2embedded" OpenClEmbedded(2, 2) V1_2,
    OpenGl4_0 "opengl4.0" OpenGl(4, 0) V1_0,
    OpenGl4_1 "opengl4.1" OpenGl(4, 1) V1_0,
    OpenGl4_2 "opengl4.2" OpenGl(4, 2) V1_0,
    OpenGl4_3 "opengl4.3" OpenGl(4, 3) V1_0,
    OpenGl4_5 "opengl4.5" OpenGl(4, 5) V1_0,
}

impl TargetEnv {
    /// The environment that `--target-env` calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|env| env.name() == name)
    }

    /// Its name for `--target-env`.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The client API.
    #[inline]
    pub const fn api(self) -> Api {
        self.row().api
    }

    /// The version of the client API.
    #[inline]
    pub const fn api_version(self) -> Version {
        self.row().api_version
    }

    /// The newest version of SPIR-V that it takes.
    #[inline]
    pub const fn version(self) -> Version {
        self.row().version
    }

    /// Whether Vulkan's rules apply.
    #[inline]
    pub const fn is_vulkan(self) -> bool {
        matches!(self.api(), Api::Vulkan)
    }

    /// Whether the rules of either OpenCL profile apply.
    #[inline]
    pub const fn is_opencl(self) -> bool {
        matches!(self.api(), Api::OpenCl | Api::OpenClEmbedded)
    }

    /// Whether OpenGL's rules apply.
    #[inline]
    pub const fn is_opengl(self) -> bool {
        matches!(self.api(), Api::OpenGl)
    }
}

#[allow(clippy::derivable_impls, reason = "the variants come from a macro")]
impl Default for TargetEnv {
    fn default() -> Self {
        Self::Universal1_6
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
