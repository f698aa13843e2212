//! What is read from the debug instructions of each compiler.

use std::path::Path;

use spirvana_objdump::{Provenance, Source, provenance};

fn read(text: &str) -> Provenance {
    let words = spirvana_core::assemble(text.as_bytes(), &Default::default()).unwrap();
    provenance(&words).unwrap()
}

fn source(name: &str, text: &str) -> Source {
    Source {
        name: name.into(),
        text: text.into(),
    }
}

#[test]
fn core_instructions_give_sources_entry_points_and_commands() {
    let found = read(
        r#"OpEntryPoint Vertex %main "start"
        %name = OpString "a.vert"
        OpSource GLSL 450 %name
        OpSource GLSL 450 %name "void "
        OpSourceContinued "main();"
        OpSource HLSL 600
        OpModuleProcessed "client vulkan100""#,
    );
    assert_eq!(found.entry_points, ["start"]);
    assert_eq!(found.commands, ["client vulkan100"]);
    assert_eq!(
        found.sources,
        [
            source("a.vert", "void main();"),
            source("unnamed-1.hlsl", "")
        ]
    );
}

#[test]
fn debug_records_give_sources_and_take_the_place_of_processes() {
    let found = read(
        r#"%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        %name = OpString "a.hlsl"
        %head = OpString "void "
        %tail = OpString "main();"
        %flags = OpString "-T vs_6_0"
        OpModuleProcessed "ignored"
        %file = OpExtInst %void %set DebugSource %name %head
        %more = OpExtInst %void %set DebugSourceContinued %tail
        %entry = OpExtInst %void %set DebugEntryPoint %function %unit %name %flags"#,
    );
    assert_eq!(found.commands, ["-T vs_6_0"]);
    assert_eq!(found.sources, [source("a.hlsl", "void main();")]);
}

#[test]
fn a_name_never_leads_out_of_the_folder() {
    for (name, path) in [
        ("/a/../b.h", "a/b.h"),
        (r"C:\a\b?.h", "C_/a/b_.h"),
        ("..", "unnamed"),
    ] {
        assert_eq!(source(name, "").relative_path(), Path::new(path));
    }
}
