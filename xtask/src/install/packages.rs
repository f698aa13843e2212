//! The files for CMake's `find_package` and for pkg-config.

use std::path::Path;

use super::Installation;
use super::platform::Platform;
use crate::Result;

const NAMES: &str = include_str!("../../../crates/capi/package/names.cmake");
const OWN_CONFIG: &str = include_str!("../../../crates/capi/package/spirvana-config.cmake");
const LIBRARY_CONFIG: &str = include_str!("../../../crates/capi/package/library-config.cmake");
const TOOLS_CONFIG: &str = include_str!("../../../crates/capi/package/tools-config.cmake");
const PKG_CONFIG: &str = include_str!("../../../crates/capi/package/spirvana.pc");
const CHANGES: &str = include_str!("../../../CHANGES");

pub(super) fn install(installation: &Installation) -> Result<()> {
    let write = |path: &str, text: &str| installation.write(&installation.library(path), text);
    let write_config = |name: &str, text| write(&format!("cmake/{name}/{name}Config.cmake"), text);

    write("cmake/spirvana/names.cmake", NAMES)?;
    let own_config = fill(OWN_CONFIG, installation);
    write_config("spirvana", &own_config)?;
    for name in library_names() {
        write_config(&name, LIBRARY_CONFIG)?;
    }
    if installation.with_programs {
        write_config("SPIRV-Tools-tools", TOOLS_CONFIG)?;
    }

    let interface_version = interface_version();
    for (name, version) in [
        ("spirvana", env!("CARGO_PKG_VERSION")),
        ("SPIRV-Tools", &interface_version),
        ("SPIRV-Tools-shared", &interface_version),
    ] {
        let text = fill(PKG_CONFIG, installation)
            .replace("@NAME@", name)
            .replace("@VERSION@", version);
        write(&format!("pkgconfig/{name}.pc"), &text)?;
    }
    Ok(())
}

/// `SPIRV-Tools`, `SPIRV-Tools-opt` and the rest.
pub fn library_names() -> Vec<String> {
    let mut names = vec![String::from("SPIRV-Tools")];
    names.extend(list("parts").map(|part| format!("SPIRV-Tools-{part}")));
    names
}

/// The items of a list in `names.cmake`.
pub fn list(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    value(name).split(' ')
}

/// The text of a variable in `names.cmake`.
pub fn value(name: &str) -> &'static str {
    let start = format!("set(_spirvana_{name} ");
    let rest = NAMES.lines().find_map(|line| line.strip_prefix(&start));
    rest.expect("names.cmake sets it").trim_end_matches(')')
}

/// The `-l` options that a static link needs.
pub fn system_libraries(platform: Platform) -> Vec<String> {
    let libraries = match platform {
        Platform::Msvc | Platform::MinGw => list("windows_libraries"),
        Platform::Android => list("android_libraries"),
        Platform::Elf | Platform::Apple => list("unix_libraries"),
    };
    libraries.map(|name| format!("-l{name}")).collect()
}

/// What pkg-config says of the SPIRV-Tools whose interface we have, such as `2026.4.1`, for
/// projects that ask for a least version.
fn interface_version() -> String {
    let line = CHANGES.lines().nth(2).expect("CHANGES has three lines");
    let (release, _date) = line.split_once(' ').expect("a date follows the release");
    format!("{}.1", release.trim_start_matches('v'))
}

/// A template with its placeholders replaced. No path is absolute, so the prefix can move.
fn fill(template: &str, installation: &Installation) -> String {
    let platform = installation.platform;
    let depth = Path::new(&installation.libdir).components().count();
    let shared = installation.shared_library();
    let (_, file) = shared.rsplit_once('/').expect("it is in a folder");
    let soname = match platform {
        Platform::Apple => format!("@rpath/{file}"),
        _ => file.to_owned(),
    };
    let default_kind = if installation.prefers_static {
        "STATIC"
    } else {
        "SHARED"
    };
    template
        .replace("@DEFAULT_KIND@", default_kind)
        .replace("@TO_PREFIX@", &vec![".."; depth].join("/"))
        .replace("@LIBDIR@", &installation.libdir)
        .replace("@STATIC@", &installation.static_library())
        .replace("@SHARED@", &shared)
        .replace("@IMPORT@", &installation.import_library())
        .replace("@SONAME@", &soname)
        .replace("@EXE_SUFFIX@", &platform.program(""))
        .replace("@SYSTEM_LIBRARIES@", &system_libraries(platform).join(" "))
}
