//! What each system calls its libraries and programs.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Linux and the BSDs.
    Elf,
    /// It has ELF too, but an app cannot hold a library with a version in its name, and its loader
    /// keeps drivers and apps apart anyway.
    Android,
    Apple,
    Msvc,
    MinGw,
}

impl Platform {
    pub const HOST: Self = if cfg!(target_env = "msvc") {
        Self::Msvc
    } else if cfg!(windows) {
        Self::MinGw
    } else if cfg!(target_vendor = "apple") {
        Self::Apple
    } else if cfg!(target_os = "android") {
        Self::Android
    } else {
        Self::Elf
    };

    /// The platform of one of Rust's target triples.
    pub fn of(triple: &str) -> Self {
        if triple.ends_with("-msvc") {
            Self::Msvc
        } else if triple.contains("-windows-") {
            Self::MinGw
        } else if triple.contains("-apple-") {
            Self::Apple
        } else if triple.contains("-android") {
            Self::Android
        } else {
            Self::Elf
        }
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::Msvc | Self::MinGw)
    }

    pub fn program(self, name: &str) -> String {
        let suffix = if self.is_windows() { ".exe" } else { "" };
        format!("{name}{suffix}")
    }

    pub fn static_library(self, name: &str) -> String {
        match self {
            Self::Msvc => format!("{name}.lib"),
            _ => format!("lib{name}.a"),
        }
    }

    /// The file that a linker reads for a shared library. Outside Windows that is the library.
    pub fn import_library(self, name: &str) -> String {
        match self {
            Self::Elf | Self::Android => format!("lib{name}.so"),
            Self::Apple => format!("lib{name}.dylib"),
            Self::Msvc => format!("{name}.dll.lib"),
            Self::MinGw => format!("lib{name}.dll.a"),
        }
    }
}
