//! Builds the archives of a release: the executable and its licences, with a checksum.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::Result;

const DOCUMENTS: [&str; 4] = ["LICENSE-APACHE", "LICENSE-MIT", "NOTICE", "README.md"];
const PROGRAM_MODE: u32 = 0o755;
const DOCUMENT_MODE: u32 = 0o644;
/// The date of every file, so that equal files give an equal archive. Some tools warn of zero.
const SECONDS_SINCE_1970: u64 = 1_000_000_000;

/// A file in an archive.
struct Entry {
    path: String,
    mode: u32,
    contents: Vec<u8>,
}

/// Puts an archive for each of `targets`, or for this machine, into `target/dist`.
pub fn run(targets: &[String]) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let built = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    let built = std::path::absolute(built)?;
    let mut targets = targets.to_vec();
    if targets.is_empty() {
        targets.push(host()?);
    }
    for target in &targets {
        let executable = build(&root, &built, target)?;
        let archive = pack(&root, &executable, target, &built.join("dist"))?;
        println!("{}", archive.display());
    }
    Ok(())
}

fn host() -> Result<String> {
    let answer = Command::new("rustc").arg("--print=host-tuple").output()?;
    Ok(String::from_utf8(answer.stdout)?.trim().to_owned())
}

fn is_windows(target: &str) -> bool {
    target.contains("-windows-")
}

/// Builds the executable for `target` in the folder `built`, and gives its path.
fn build(root: &Path, built: &Path, target: &str) -> Result<PathBuf> {
    // With the C library linked in, it runs on any Linux, and on Windows without Visual C++'s
    // redistributable. macOS has no static C library, and there the flag does nothing.
    let mut flags = vec!["-Ctarget-feature=+crt-static"];
    if target.ends_with("-linux-gnu") {
        // A position-independent executable would apply thousands of relocations at each start.
        flags.push("-Crelocation-model=static");
    }
    let static_linking = format!("target.{target}.rustflags={flags:?}");
    if std::env::var_os("RUSTFLAGS").is_some() {
        return Err("RUSTFLAGS would replace the flags for static linking: unset it".into());
    }
    let status = Command::new(env!("CARGO"))
        .current_dir(root)
        .args(["build", "--release", "--locked", "--package=spirvana-cli"])
        .args(["--target", target, "--config", &static_linking])
        .args(["--config", "profile.release.strip=true"])
        .env("CARGO_TARGET_DIR", built)
        .status()?;
    if !status.success() {
        return Err(format!("the build for {target} failed").into());
    }
    Ok(built
        .join(target)
        .join("release")
        .join(program_name(target)))
}

fn program_name(target: &str) -> &'static str {
    if is_windows(target) {
        "spirvana.exe"
    } else {
        "spirvana"
    }
}

/// Writes the archive and its checksum into `folder`, and gives the archive's path. The names are
/// those that crates/cli/Cargo.toml tells `cargo binstall`.
fn pack(root: &Path, executable: &Path, target: &str, folder: &Path) -> Result<PathBuf> {
    let stem = format!("spirvana-{}-{target}", env!("CARGO_PKG_VERSION"));
    let mut entries = vec![Entry {
        path: format!("{stem}/{}", program_name(target)),
        mode: PROGRAM_MODE,
        contents: fs::read(executable)?,
    }];
    for name in DOCUMENTS {
        entries.push(Entry {
            path: format!("{stem}/{name}"),
            mode: DOCUMENT_MODE,
            contents: fs::read(root.join(name))?,
        });
    }

    let extension = if is_windows(target) { "zip" } else { "tar.gz" };
    let name = format!("{stem}.{extension}");
    let path = folder.join(&name);
    fs::create_dir_all(folder)?;
    let file = File::create(&path)?;
    if is_windows(target) {
        write_zip(file, &entries)?;
    } else {
        write_tar(file, &entries)?;
    }

    // This is the form that `sha256sum --check` reads.
    let checksum = format!("{:x}  {name}\n", Sha256::digest(fs::read(&path)?));
    fs::write(folder.join(format!("{name}.sha256")), checksum)?;
    Ok(path)
}

fn write_zip(file: File, entries: &[Entry]) -> Result<()> {
    let mut archive = zip::ZipWriter::new(file);
    for entry in entries {
        let options = zip::write::SimpleFileOptions::default().unix_permissions(entry.mode);
        archive.start_file(&entry.path, options)?;
        archive.write_all(&entry.contents)?;
    }
    archive.finish()?;
    Ok(())
}

fn write_tar(file: File, entries: &[Entry]) -> Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    for entry in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(entry.contents.len() as u64);
        header.set_mode(entry.mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(SECONDS_SINCE_1970);
        archive.append_data(&mut header, &entry.path, entry.contents.as_slice())?;
    }
    archive.into_inner()?.finish()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// Packs a stand-in for the executable, checks the checksum, and opens the archive.
    fn packed(target: &str, folder: &Path) -> File {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let executable = folder.join("built");
        fs::write(&executable, "machine code").unwrap();
        let archive = pack(&root, &executable, target, folder).unwrap();

        let checksum = fs::read_to_string(archive.with_added_extension("sha256")).unwrap();
        let (digest, name) = checksum.trim_end().split_once("  ").unwrap();
        let named = fs::read(folder.join(name)).unwrap();
        assert_eq!(digest, format!("{:x}", Sha256::digest(named)));
        File::open(archive).unwrap()
    }

    /// Where `cargo binstall` looks for the executable in an archive.
    fn binstall_path(target: &str, suffix: &str) -> String {
        let manifest = include_str!("../../crates/cli/Cargo.toml");
        let line = manifest
            .lines()
            .find_map(|line| line.strip_prefix("bin-dir = "));
        line.unwrap()
            .trim_matches('"')
            .replace("{ version }", env!("CARGO_PKG_VERSION"))
            .replace("{ target }", target)
            .replace("{ bin }", "spirvana")
            .replace("{ binary-ext }", suffix)
    }

    #[test]
    fn a_tar_archive_holds_a_program_that_may_be_run() {
        let target = "aarch64-apple-darwin";
        let folder = tempfile::tempdir().unwrap();
        let file = packed(target, folder.path());
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
        let mut entries = archive.entries().unwrap();
        let program = entries.next().unwrap().unwrap();
        assert_eq!(program.path_bytes(), binstall_path(target, "").as_bytes());
        assert_eq!(program.header().mode().unwrap(), PROGRAM_MODE);
        assert_eq!(entries.count(), DOCUMENTS.len());
    }

    #[test]
    fn windows_gets_a_zip_archive() {
        let target = "x86_64-pc-windows-msvc";
        let folder = tempfile::tempdir().unwrap();
        let mut archive = zip::ZipArchive::new(packed(target, folder.path())).unwrap();
        let mut program = archive.by_name(&binstall_path(target, ".exe")).unwrap();
        let mut contents = String::new();
        program.read_to_string(&mut contents).unwrap();
        assert_eq!(contents, "machine code");
    }
}
