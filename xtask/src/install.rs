//! Installs the C library, its headers, and the files by which CMake and pkg-config find it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::Path;

use crate::Result;

/// The release of SPIRV-Tools whose interface the library has, for projects that ask for a least version.
const INTERFACE_VERSION: &str = "2026.4.1";
const IS_MSVC: bool = cfg!(target_env = "msvc");
/// What Rust's standard library needs in a static link.
const SYSTEM_LIBRARIES: &str = if cfg!(windows) {
    "-lntdll -luserenv -lws2_32 -ldbghelp"
} else {
    "-lpthread -ldl -lm"
};

pub fn run(prefix: &Path, built: Option<&Path>) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let built = built.map_or_else(|| root.join("target/release"), Path::to_owned);
    let write = |path: &str, contents: &[u8]| -> Result<()> {
        let path = prefix.join(path);
        // A program that is running keeps the library that it has mapped.
        let _ = fs::remove_file(&path);
        let written = fs::create_dir_all(path.parent().unwrap_or(prefix))
            .and_then(|()| fs::write(&path, contents));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()).into())
    };

    let shared = format!(
        "{}/{DLL_PREFIX}spirvana{DLL_SUFFIX}",
        if cfg!(windows) { "bin" } else { "lib" }
    );
    let archive = if IS_MSVC {
        "lib/spirvana.lib"
    } else {
        "lib/libspirvana.a"
    };
    let import = if IS_MSVC {
        "lib/spirvana.dll.lib"
    } else {
        "lib/libspirvana.dll.a"
    };
    for library in [&shared, archive]
        .into_iter()
        .chain(cfg!(windows).then_some(import))
    {
        let source = built.join(Path::new(library).file_name().unwrap_or_default());
        let missing = |error| {
            format!(
                "cannot read {}: {error}; `cargo build --release` makes it",
                source.display()
            )
        };
        write(library, &fs::read(&source).map_err(missing)?)?;
    }
    for header in fs::read_dir(root.join("include/spirv-tools"))? {
        let header = header?;
        write(
            &format!("include/spirv-tools/{}", header.file_name().display()),
            &fs::read(header.path())?,
        )?;
    }

    let template = |name: &str| -> Result<String> {
        let text = fs::read_to_string(root.join("crates/capi/package").join(name))?;
        let text = text
            .replace("@SHARED@", &shared)
            .replace("@STATIC@", archive)
            .replace("@IMPORT@", import);
        Ok(text.replace("@SYSTEM_LIBRARIES@", SYSTEM_LIBRARIES))
    };
    for name in [
        "spirvana",
        "SPIRV-Tools",
        "SPIRV-Tools-opt",
        "SPIRV-Tools-link",
    ] {
        write(
            &format!("lib/cmake/{name}/{name}Config.cmake"),
            template("spirvana-config.cmake")?.as_bytes(),
        )?;
    }
    let own = ("spirvana", env!("CARGO_PKG_VERSION"));
    for (name, version) in [
        own,
        ("SPIRV-Tools", INTERFACE_VERSION),
        ("SPIRV-Tools-shared", INTERFACE_VERSION),
    ] {
        let text = template("spirvana.pc")?
            .replace("@NAME@", name)
            .replace("@VERSION@", version);
        write(&format!("lib/pkgconfig/{name}.pc"), text.as_bytes())?;
    }
    Ok(())
}
