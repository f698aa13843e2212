//! Installs what cargo has built: the C library under its own names and those of SPIRV-Tools, the
//! headers, the programs, and the files by which CMake and pkg-config find them.
//!
//! The root `CMakeLists.txt` runs this too, and builds and installs from the result.

mod elf;
mod packages;
mod platform;
#[cfg(test)]
mod tests;

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};

use crate::Result;
use platform::Platform;

/// What to install, and where.
struct Installation {
    prefix: PathBuf,
    /// The folder of cargo's output.
    built: PathBuf,
    /// The folder for libraries, below the prefix.
    libdir: String,
    platform: Platform,
    with_programs: bool,
    /// Whether the CMake targets of SPIRV-Tools stand for the static library by default.
    prefers_static: bool,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let installation = Installation::from_arguments(arguments)?;
    // The steps that can fail for want of a file or a tool come before anything is replaced.
    let scratch = tempfile::tempdir()?;
    let libraries = installation.prepare_libraries(scratch.path())?;

    for (path, source) in &libraries {
        installation.copy(path, source)?;
    }
    installation.name_libraries()?;
    installation.install_headers()?;
    if installation.with_programs {
        installation.install_programs()?;
    }
    packages::install(&installation)
}

impl Installation {
    fn from_arguments(arguments: &[String]) -> Result<Self> {
        let mut folders = Vec::new();
        let mut target = None;
        let mut libdir = String::from("lib");
        let mut wants_programs = true;
        let mut prefers_static = false;
        let mut parser = Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("target") => target = Some(parser.value()?.string()?),
                Long("libdir") => libdir = parser.value()?.string()?,
                Long("no-programs") => wants_programs = false,
                Long("prefer-static") => prefers_static = true,
                Value(folder) if folders.len() < 2 => folders.push(PathBuf::from(folder)),
                other => return Err(other.unexpected().into()),
            }
        }
        let is_plain = |part| matches!(part, Component::Normal(_));
        if libdir.is_empty() || !Path::new(&libdir).components().all(is_plain) {
            return Err(format!("`--libdir {libdir}` is not a folder below the prefix").into());
        }

        let mut folders = folders.into_iter();
        let prefix = folders.next().ok_or("name the prefix to install into")?;
        let built = folders.next().unwrap_or_else(|| match &target {
            Some(triple) => checkout().join("target").join(triple).join("release"),
            None => checkout().join("target/release"),
        });
        let platform = target.as_deref().map_or(Platform::HOST, Platform::of);
        // `cargo build -p spirvana-capi` makes only the libraries.
        let is_program_built = built.join(platform.program("spirvana")).exists();
        Ok(Self {
            prefix,
            built,
            libdir,
            platform,
            with_programs: wants_programs && is_program_built,
            prefers_static,
        })
    }

    /// Each library's path below the prefix, with the file that goes there.
    fn prepare_libraries(&self, scratch: &Path) -> Result<Vec<(String, PathBuf)>> {
        let archive = self.built_file(&self.static_library())?;
        if self.platform == Platform::Elf {
            let linked = elf::relink(&archive, scratch)?;
            return Ok(vec![
                (self.static_library(), linked.archive),
                (self.shared_library(), linked.for_running),
                (self.library(elf::FOR_LINKING), linked.for_linking),
            ]);
        }
        let mut libraries = vec![(self.static_library(), archive)];
        for path in [self.shared_library(), self.import_library()] {
            let source = self.built_file(&path)?;
            libraries.push((path, source));
        }
        // Only Windows has an import library of its own.
        libraries.dedup();
        Ok(libraries)
    }

    /// Adds the names that `-lspirvana`, `-lSPIRV-Tools-opt` and the like look for.
    fn name_libraries(&self) -> Result<()> {
        // All but one are static. A shared `libSPIRV-Tools.so` of ours would be loaded in place of
        // the real one by a driver that needs that, and has none of its C++ symbols.
        let archive = self.platform.static_library("spirvana");
        for name in packages::library_names() {
            let path = self.library(&self.platform.static_library(&name));
            self.link(&path, &archive)?;
        }

        let shared = self.platform.import_library("spirvana");
        if self.platform == Platform::Elf {
            self.link(&self.library(&shared), elf::FOR_LINKING)?;
        }
        let other_name = match self.platform {
            Platform::Msvc => self.platform.static_library("SPIRV-Tools-shared"),
            _ => self.platform.import_library("SPIRV-Tools-shared"),
        };
        self.link(&self.library(&other_name), &shared)
    }

    fn install_headers(&self) -> Result<()> {
        for header in fs::read_dir(checkout().join("include/spirv-tools"))? {
            let header = header?;
            let path = format!("include/spirv-tools/{}", header.file_name().display());
            self.copy(&path, &header.path())?;
        }
        Ok(())
    }

    fn install_programs(&self) -> Result<()> {
        let program = self.platform.program("spirvana");
        self.copy(&format!("bin/{program}"), &self.built.join(&program))?;
        for tool in packages::list("tools") {
            let shim = self.platform.program(&format!("spirv-{tool}"));
            self.link(&format!("bin/{shim}"), &program)?;
        }
        Ok(())
    }

    fn library(&self, file: &str) -> String {
        format!("{}/{file}", self.libdir)
    }

    fn static_library(&self) -> String {
        self.library(&self.platform.static_library("spirvana"))
    }

    /// The file that a program loads.
    fn shared_library(&self) -> String {
        match self.platform {
            Platform::Elf => self.library(&elf::soname()),
            Platform::Android | Platform::Apple => self.import_library(),
            Platform::Msvc | Platform::MinGw => "bin/spirvana.dll".into(),
        }
    }

    /// The file that a linker reads for the shared library.
    fn import_library(&self) -> String {
        self.library(&self.platform.import_library("spirvana"))
    }

    /// Cargo's file of the same name as `installed`.
    fn built_file(&self, installed: &str) -> Result<PathBuf> {
        let name = Path::new(installed).file_name();
        let path = self.built.join(name.expect("a library has a name"));
        if !path.is_file() {
            let path = path.display();
            return Err(format!("there is no {path}; `cargo build --release` makes it").into());
        }
        Ok(path)
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        self.replace(path, |file| fs::write(file, text))
    }

    fn copy(&self, path: &str, source: &Path) -> Result<()> {
        self.replace(path, |file| fs::copy(source, file).map(drop))
    }

    /// Makes `path` another name of `original`, which is relative to the folder of `path`.
    fn link(&self, path: &str, original: &str) -> Result<()> {
        // Symbolic links need privileges on Windows.
        #[cfg(unix)]
        if !self.platform.is_windows() {
            return self.replace(path, |file| std::os::unix::fs::symlink(original, file));
        }
        self.replace(path, |file| {
            fs::hard_link(file.with_file_name(original), file)
        })
    }

    /// Has `make` create a file under a temporary name, which then takes the place of `path`. So a
    /// program that is running keeps the library that it has mapped, and an old link is replaced
    /// and not followed.
    fn replace(&self, path: &str, make: impl FnMut(&Path) -> io::Result<()>) -> Result<()> {
        let path = self.prefix.join(path);
        let folder = path.parent().expect("it is below the prefix");
        fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().make_in(folder, make))
            .and_then(|temporary| fs::rename(temporary.path(), &path))
            .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
    }
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
