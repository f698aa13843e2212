//! Names the shared library, and keeps its calls to itself inside it.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_unix = env::var_os("CARGO_CFG_UNIX").is_some();
    let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    if is_apple {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libspirvana.dylib");
    } else if is_unix {
        // The name has no version, since cargo makes no file of that name for a program to load.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libspirvana.so");
        // Otherwise a call of ours to `spvValidate` could go to a copy of SPIRV-Tools.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    }
}
