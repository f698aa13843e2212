//! Given images: sampling them, writing them, and PNG files.

use serde_json::{Value, json};

use crate::common::shaders::compute;
use crate::*;

/// The color that `body` gives at `uv` on the `image` of this `kind`.
fn color(kind: &str, body: &str, image: Value, uv: [f64; 2]) -> Value {
    let data = json!({ "images": { "0:0": image }, "inputs": { "uv": uv } });
    run(&textured(kind, body), data).unwrap().data["outputs"]["0"].clone()
}

const SAMPLE: &str = "%color = OpImageSampleImplicitLod %vec4 %texture %uv";

#[test]
fn filters_and_wrap_modes_choose_texels() {
    for (filter, wrap, u, red) in [
        ("nearest", "repeat", 0.3, 2.0),
        ("nearest", "repeat", 1.3, 2.0),
        ("nearest", "mirror", 1.3, 4.0),
        ("nearest", "clamp", -3.0, 1.0),
        ("nearest", "border", 1.3, 0.0),
        ("linear", "repeat", 0.5, 3.0),
        ("linear", "repeat", 0.0, 4.5),
        ("linear", "clamp", 0.0, 1.0),
    ] {
        let image = json!({ "texels": [[1, 2, 4, 8]], "filter": filter, "wrap": wrap });
        assert_eq!(
            color("2D 0 0", SAMPLE, image, [u, 0.5])[0],
            red,
            "{filter} {wrap} {u}"
        );
    }
}

#[test]
fn gathering_fetching_comparing_and_querying() {
    let on_square = |body: &str| {
        color(
            "2D 0 0",
            body,
            json!({ "texels": [[1, 2], [3, 0.25]] }),
            [0.5, 0.5],
        )
    };
    assert_eq!(
        on_square("%color = OpImageGather %vec4 %texture %uv %i0"),
        json!([3.0, 0.25, 2.0, 1.0])
    );
    assert_eq!(
        on_square("%color = OpImageDrefGather %vec4 %texture %uv %half"),
        json!([1.0, 0.0, 1.0, 1.0])
    );
    let plain = "%plain = OpImage %image %texture";
    let fetch = format!(
        "{plain} %at = OpCompositeConstruct %ivec2 %i1 %i0 %color = OpImageFetch %vec4 %plain %at"
    );
    assert_eq!(on_square(&fetch), json!([2.0, 0.0, 0.0, 1.0]));
    assert_eq!(on_square(&fetch.replace("%i1", "%i2"))[0], Value::Null);
    let size = format!(
        "{plain} %size = OpImageQuerySizeLod %ivec2 %plain %i0 %sides = OpConvertSToF %vec2 %size
        %color = OpVectorShuffle %vec4 %sides %sides 0 1 0 1"
    );
    assert_eq!(on_square(&size), json!([2.0, 2.0, 2.0, 2.0]));
}

#[test]
fn layers_and_the_faces_of_a_cube() {
    let six = json!({ "size": [1, 1, 6], "texels": [0, 1, 2, 3, 4, 5] });
    let body = "%at = OpCompositeConstruct %vec3 %half %uv
        %color = OpImageSampleImplicitLod %vec4 %texture %at";
    assert_eq!(color("2D 0 1", body, six.clone(), [0.5, 3.8])[0], 4.0);
    for (direction, face) in [
        ([0.0, 0.0], 0.0),
        ([2.0, 0.0], 2.0),
        ([-2.0, 1.0], 3.0),
        ([0.0, -1.0], 5.0),
    ] {
        assert_eq!(color("Cube 0 0", body, six.clone(), direction)[0], face);
    }
}

/// Each of two invocations halves one texel of the first row of the storage image `1:0`.
fn halving() -> String {
    let globals = "%pair = OpTypeVector %uint 2 %color = OpTypeVector %float 4
        %half = OpConstant %float 0.5
        %image = OpTypeImage %float 2D 0 0 0 2 Rgba8
        %to_image = OpTypePointer UniformConstant %image
        %picture = OpVariable %to_image UniformConstant";
    let body = "%loaded = OpLoad %image %picture %at = OpCompositeConstruct %pair %index %u0
        %old = OpImageRead %color %loaded %at %new = OpVectorTimesScalar %color %old %half
        OpImageWrite %loaded %at %new";
    decorated(
        &compute(2, globals, body),
        "OpDecorate %picture DescriptorSet 1 OpDecorate %picture Binding 0",
    )
}

#[test]
fn an_image_goes_in_as_bytes_and_comes_back_as_png() {
    let mut first = job(json!({ "images": { "1:0": { "size": [3, 1], "format": "rg8" } } }));
    first.raw.insert("1:0".into(), vec![200, 100, 40, 0, 9, 9]);
    let results = run_job(&halving(), &first).unwrap();
    assert_eq!(results.data["images"]["1:0"]["1,0,0"][3], 0.5);

    let mut second = job(json!({
        "images": { "1:0": { "file": "half.png" } },
        "expect": { "images": { "1:0": { "file": "half.png" } } },
    }));
    assert_eq!(second.file_names(), ["half.png"; 2]);
    second
        .files
        .insert("half.png".into(), results.images["1:0"].to_png());
    let message = problem(run_job(&halving(), &second));
    assert!(
        message.starts_with("texel [0, 0, 0] of images[\"1:0\"] is [0.19607843, "),
        "{message}"
    );
    assert_eq!(message.lines().count(), 2, "the third texel is untouched");
}

#[test]
fn bad_images_are_named() {
    for (image, said) in [
        (json!({}), "needs a `file`, `texels` or a `size`"),
        (json!({ "texels": [[1], [2, 3]] }), "differ in length"),
        (
            json!({ "size": [2, 2], "texels": [1] }),
            "4 texels, and 1 were given",
        ),
        (
            json!({ "size": [100000, 100000] }),
            "an image has from 1 to",
        ),
        (
            json!({ "size": [1], "wrap": "tile" }),
            "\"tile\" is not one of repeat",
        ),
        (json!({ "file": "absent.png" }), "was not given"),
        (json!({ "file": "text.png" }), "not a PNG file"),
        (
            json!({ "file": "text.png", "size": [1], "format": "bgr8" }),
            "the format \"bgr8\" is not",
        ),
    ] {
        let mut job = job(json!({ "images": { "1:0": image } }));
        job.files.insert("text.png".into(), b"text".into());
        let message = problem(run_job(&halving(), &job));
        assert!(message.contains(said), "{message}");
    }
}
