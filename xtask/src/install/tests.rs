//! The systems whose files are only copied. `.ci/c-library` builds programs on the real Linux ones.

use std::fs;

use tempfile::TempDir;

/// A folder whose `built` has these files, each holding its own name.
fn built(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("built")).unwrap();
    for file in files {
        fs::write(folder.path().join("built").join(file), file).unwrap();
    }
    folder
}

fn install(folder: &TempDir, options: &str) -> crate::Result<()> {
    let path = |name| folder.path().join(name).display().to_string();
    let mut arguments = vec![path("prefix"), path("built")];
    arguments.extend(options.split(' ').map(String::from));
    super::run(&arguments)
}

fn installed(folder: &TempDir, path: &str) -> String {
    fs::read_to_string(folder.path().join("prefix").join(path)).expect(path)
}

const MSVC: &str = "--target x86_64-pc-windows-msvc";
const MSVC_LIBRARIES: [&str; 3] = ["spirvana.lib", "spirvana.dll", "spirvana.dll.lib"];

#[test]
fn msvc_gets_its_names_also_over_an_earlier_installation() {
    let folder = built(&[&MSVC_LIBRARIES[..], &["spirvana.exe"]].concat());
    install(&folder, MSVC).unwrap();
    fs::write(folder.path().join("built/spirvana.lib"), "newer").unwrap();
    install(&folder, MSVC).unwrap();
    for (path, contents) in [
        ("lib/SPIRV-Tools.lib", "newer"),
        ("lib/SPIRV-Tools-opt.lib", "newer"),
        ("lib/SPIRV-Tools-shared.lib", "spirvana.dll.lib"),
        ("bin/spirvana.dll", "spirvana.dll"),
        ("bin/spirv-opt.exe", "spirvana.exe"),
    ] {
        assert_eq!(installed(&folder, path), contents);
    }
    let config = installed(&folder, "lib/cmake/spirvana/spirvanaConfig.cmake");
    assert!(config.contains("/lib/spirvana.dll.lib\"") && !config.contains('@'));
}

#[test]
fn the_packages_lead_back_from_a_deeper_folder_of_libraries() {
    let folder = built(&["libspirvana.a", "libspirvana.dylib"]);
    install(&folder, "--target aarch64-apple-darwin --libdir lib/arm").unwrap();
    let shared = installed(&folder, "lib/arm/libSPIRV-Tools-shared.dylib");
    assert_eq!(shared, "libspirvana.dylib");
    let package = installed(&folder, "lib/arm/pkgconfig/SPIRV-Tools.pc");
    assert!(package.starts_with("prefix=${pcfiledir}/../../..\nlibdir=${prefix}/lib/arm\n"));
    assert!(package.contains("Version: 2026.4.1\n"));
}

#[test]
fn without_the_program_there_is_no_package_of_tools() {
    let folder = built(&MSVC_LIBRARIES);
    install(&folder, MSVC).unwrap();
    let packages = folder.path().join("prefix/lib/cmake");
    assert!(packages.join("SPIRV-Tools-opt").exists());
    assert!(!packages.join("SPIRV-Tools-tools").exists());
}

#[test]
fn a_missing_library_or_a_folder_outside_the_prefix_installs_nothing() {
    let folder = built(&["spirvana.lib", "spirvana.dll"]);
    let error = install(&folder, MSVC).unwrap_err().to_string();
    assert!(error.contains("spirvana.dll.lib; `cargo build"), "{error}");
    let error = install(&folder, "--libdir ../lib").unwrap_err().to_string();
    assert!(error.contains("not a folder below the prefix"), "{error}");
    assert!(!folder.path().join("prefix").exists());
}
