use spirvana_grammar::{BuiltIn, ExecutionModel as Stage};
use spirvana_interface::*;

use crate::Module;

/// A module with `%variable` of type `%data` in `storage`.
fn with_variable(storage: &str, text: &str) -> (Module, u32) {
    let module = Module::new(&format!(
        "{text}
        %pointer = OpTypePointer {storage} %data
        %variable = OpVariable %pointer {storage}"
    ));
    let variable = module.id("variable");
    (module, variable)
}

#[test]
fn counts_add_up_over_parts() {
    let module = Module::new(
        "%wide = OpTypeArray %dvec3 %three
        %mixed = OpTypeStruct %half %mat2x3 %wide
        %open = OpTypeArray %mat2x3 %chosen",
    );
    let mut locations = Locations::default();
    let mut count = |name| locations.count(&module, module.id(name));
    assert_eq!(count("double").exact(), Some(1));
    assert_eq!(count("dvec3").exact(), Some(2));
    assert_eq!(count("mat2x3").exact(), Some(2));
    assert_eq!(count("mixed").exact(), Some(9));
    assert_eq!((count("open").least, count("open").exact()), (2, None));
}

#[test]
fn the_outer_array_is_for_vertices_in_some_stages() {
    let array = "%data = OpTypeArray %vec4 %three";
    let stages = [
        Stage::Vertex,
        Stage::TessellationControl,
        Stage::TessellationEvaluation,
        Stage::Geometry,
        Stage::Fragment,
        Stage::MeshEXT,
    ];
    let arrayed = |storage| {
        let (module, variable) = with_variable(storage, array);
        stages.map(|stage| is_per_vertex(&module, variable, stage))
    };
    assert_eq!(arrayed("Input"), [false, true, true, true, false, false]);
    assert_eq!(arrayed("Output"), [false, true, false, false, false, true]);
    assert_eq!(arrayed("Private"), [false; 6]);

    let decorated = format!("{array}\nOpDecorate %variable PerVertexKHR");
    let (module, variable) = with_variable("Input", &decorated);
    assert_eq!(
        vertex_type(&module, variable, Stage::Fragment),
        module.id("vec4")
    );
}

#[test]
fn patch_counts_on_the_variable_and_on_its_members() {
    for decoration in [
        "OpDecorate %variable Patch",
        "OpMemberDecorate %block 0 Patch",
    ] {
        let text = format!(
            "%block = OpTypeStruct %vec4
            %data = OpTypeArray %block %two
            {decoration}"
        );
        let (module, variable) = with_variable("Output", &text);
        assert!(is_patch(&module, variable));
        assert!(!is_per_vertex(
            &module,
            variable,
            Stage::TessellationControl
        ));
    }
}

#[test]
fn members_follow_each_other_unless_they_are_placed() {
    let (module, variable) = with_variable(
        "Output",
        "%data = OpTypeStruct %mat2x3 %float %vec4 %float %vec2
        OpDecorate %variable Location 3
        OpDecorate %variable Flat
        OpMemberDecorate %data 2 BuiltIn Position
        OpMemberDecorate %data 3 Location 9
        OpMemberDecorate %data 3 Component 2
        OpMemberDecorate %data 3 Centroid",
    );
    let varyings = Locations::default().varyings(&module, variable, Stage::Vertex);
    let places: Vec<_> = varyings.iter().map(|varying| varying.place).collect();
    let at = Place::Location;
    assert_eq!(
        places,
        [
            at(3),
            at(5),
            Place::BuiltIn(BuiltIn::Position),
            at(9),
            at(10)
        ]
    );
    assert_eq!(varyings[3].component, 2);
    assert_eq!(
        varyings[3].qualifiers,
        Qualifiers::FLAT | Qualifiers::CENTROID
    );
}

#[test]
fn what_follows_an_unknown_length_has_no_known_place() {
    let module = Module::new(
        "%open = OpTypeArray %float %chosen
        %data = OpTypeStruct %open %float",
    );
    let mut locations = Locations::default();
    let starts = locations.member_starts(&module, module.id("data"));
    assert_eq!(starts, [Start::After(0), Start::At(Place::Unknown)]);
}

#[test]
fn spans_leave_the_free_components() {
    let covered = |text: &str| {
        let text = format!("{text}\nOpDecorate %variable Location 1");
        let (module, variable) = with_variable("Output", &text);
        let varying = Locations::default().varyings(&module, variable, Stage::Vertex)[0];
        let mut all = Vec::new();
        spans(&module, &varying, |span| {
            all.push((span.locations, span.components))
        });
        all
    };
    let narrow = "%data = OpTypeArray %vec2 %three\nOpDecorate %variable Component 1";
    assert_eq!(covered(narrow), [(1..4, 1..3)]);
    let wide = "%data = OpTypeArray %dvec3 %two";
    assert_eq!(
        covered(wide),
        [(1..2, 0..4), (2..3, 0..2), (3..4, 0..4), (4..5, 0..2)]
    );
}

#[test]
fn vectors_are_visited_in_order() {
    let module = Module::new(
        "%item = OpTypeStruct %dvec3 %mat2x3
        %items = OpTypeArray %item %two",
    );
    let mut found = Vec::new();
    let visit = |ty, place| found.push((ty, place));
    Locations::default().for_each_vector(&module, module.id("items"), Place::Location(1), visit);
    let expected = [
        ("dvec3", 1),
        ("vec3", 3),
        ("vec3", 4),
        ("dvec3", 5),
        ("vec3", 7),
        ("vec3", 8),
    ];
    assert_eq!(
        found,
        expected.map(|(name, at)| (module.id(name), Place::Location(at)))
    );
}

#[test]
fn wide_lanes_run_into_the_next_location() {
    assert_eq!(lane_slot(4, 1, 16, 2), (4, 3));
    assert_eq!(lane_slot(4, 0, 64, 1), (4, 2));
    assert_eq!(lane_slot(4, 0, 64, 2), (5, 0));
}
