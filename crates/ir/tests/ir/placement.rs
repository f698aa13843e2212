//! Where an instruction may run, and which indices an access may get.

use spirvana_ir::analysis::Aliases;
use spirvana_ir::prelude::*;

use crate::{block_named, named, shader};

const GLOBALS: &str = "
    %table = OpTypeArray %uint %four; %block = OpTypeStruct %table
    %blocks = OpTypeArray %block %four
    %push_all = OpTypePointer PushConstant %block; %push = OpVariable %push_all PushConstant
    %push_cell = OpTypePointer PushConstant %uint
    %bound_all = OpTypePointer Uniform %blocks; %buffers = OpVariable %bound_all Uniform
    %bound_cell = OpTypePointer Uniform %uint
    %input = OpTypePointer Input %uint; %in = OpVariable %input Input
    %shared = OpTypePointer Workgroup %uint; %cell = OpVariable %shared Workgroup
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown; %images = OpTypeArray %image %four
    %image_all = OpTypePointer UniformConstant %images
    %textures = OpVariable %image_all UniformConstant
    %image_cell = OpTypePointer UniformConstant %image
    %sampler = OpTypeSampler; %sampled = OpTypeSampledImage %image
    %sampler_cell = OpTypePointer UniformConstant %sampler
    %filter = OpVariable %sampler_cell UniformConstant";

/// `code` in the body of a loop that invocations leave at different times. `%k` varies, `%count`
/// is a push constant and `%i` counts the iterations.
fn in_loop(annotations: &str, code: &str) -> Module {
    let body = format!(
        "%entry = OpLabel; %k = OpLoad %uint %in; OpStore %cell %k
        %first = OpAccessChain %push_cell %push %zero %zero; %count = OpLoad %uint %first
        OpBranch %header
        %header = OpLabel; %i = OpPhi %uint %zero %entry %next %latch
        OpLoopMerge %after %latch None; OpBranch %body
        %body = OpLabel; {code}; %done = OpIEqual %bool %i %k
        OpBranchConditional %done %after %latch
        %latch = OpLabel; %next = OpIAdd %uint %i %one; OpBranch %header
        %after = OpLabel; OpReturn"
    );
    shader(annotations, GLOBALS, &body)
}

/// The places that `%it` may move to: speculated, before a branch, on the same path, down within
/// its loop, down after it, and serving a twin within the loop and after it.
fn allowed_places(annotations: &str, code: &str) -> String {
    let module = in_loop(annotations, code);
    let latch = block_named(&module, "latch");
    let after = block_named(&module, "after");
    let places = [
        ("speculative", Place::Speculative),
        ("branch", Place::BeforeBranch),
        ("path", Place::SamePath),
        ("within", Place::Below(latch)),
        ("after", Place::Below(after)),
        ("twin-within", Place::ServingTwinIn(latch)),
        ("twin-after", Place::ServingTwinIn(after)),
    ];
    let id = named(&module, "it");
    let mut allowed = Vec::new();
    for (name, place) in places {
        if Aliases::default().may_move(&module, id, place) {
            allowed.push(name);
        }
    }
    allowed.join(" ")
}

const ANYWHERE: &str = "speculative branch path within after twin-within twin-after";
const UNDER_ITS_GUARD: &str = "branch path within after twin-within twin-after";
const IN_ITS_COMPANY: &str = "path within twin-within twin-after";

fn load_through(chain: &str) -> String {
    format!("%pointer = OpAccessChain {chain}; %it = OpLoad %uint %pointer")
}

#[test]
fn arithmetic_runs_anywhere_unless_it_can_trap_or_is_said_to_be_uniform() {
    let product = "%it = OpIMul %uint %k %four";
    assert_eq!(allowed_places("", product), ANYWHERE);
    assert_eq!(
        allowed_places("", "%it = OpUDiv %uint %four %k"),
        UNDER_ITS_GUARD
    );
    for decoration in ["OpDecorate %it Uniform", "OpDecorateId %it UniformId %one"] {
        assert_eq!(allowed_places(decoration, product), IN_ITS_COMPANY);
    }
}

#[test]
fn a_descriptor_is_reached_only_where_it_was() {
    let push_constant = load_through("%push_cell %push %zero %one");
    assert_eq!(allowed_places("", &push_constant), ANYWHERE);
    let buffer = load_through("%bound_cell %buffers %one %zero %k");
    assert_eq!(allowed_places("", &buffer), UNDER_ITS_GUARD);
}

#[test]
fn an_index_that_must_be_uniform_keeps_its_company() {
    let push_constant = load_through("%push_cell %push %zero %k");
    assert_eq!(allowed_places("", &push_constant), IN_ITS_COMPANY);
    let buffer = load_through("%bound_cell %buffers %k %zero %zero");
    assert_eq!(allowed_places("", &buffer), IN_ITS_COMPANY);

    // `NonUniform` frees the choice of a descriptor, and not an index into push constants.
    let marked = "OpDecorate %pointer NonUniform";
    assert_eq!(allowed_places(marked, &buffer), UNDER_ITS_GUARD);
    assert_eq!(allowed_places(marked, &push_constant), IN_ITS_COMPANY);
}

#[test]
fn an_image_that_an_index_chose_is_read_in_its_company() {
    let fetch = "%pointer = OpAccessChain %image_cell %textures %k
        %handle = OpLoad %image %pointer; %copy = OpCopyObject %image %handle
        %it = OpImageFetch %float %copy %zero";
    assert_eq!(allowed_places("", fetch), IN_ITS_COMPANY);
    let marked = "OpDecorate %copy NonUniform";
    assert_eq!(allowed_places(marked, fetch), UNDER_ITS_GUARD);
}

#[test]
fn an_access_chain_is_speculated_only_within_its_bounds() {
    let chain = |index| format!("%it = OpAccessChain %bound_cell %buffers %one %zero {index}");
    assert_eq!(allowed_places("", &chain("%one")), ANYWHERE);
    assert_eq!(allowed_places("", &chain("%four")), UNDER_ITS_GUARD);
    assert_eq!(allowed_places("", &chain("%k")), UNDER_ITS_GUARD);
    let aligned = "OpDecorate %it Alignment 16";
    assert_eq!(allowed_places(aligned, &chain("%one")), UNDER_ITS_GUARD);
}

#[test]
fn what_depends_on_its_company_or_on_changing_memory_stays() {
    assert_eq!(
        allowed_places("", "%it = OpDPdx %float %half"),
        "twin-within"
    );
    assert_eq!(
        allowed_places("", "%it = OpGroupNonUniformElect %bool %one"),
        ""
    );
    assert_eq!(allowed_places("", "%it = OpLoad %uint %cell"), "");
    assert_eq!(allowed_places("", "%it = OpLoad %uint %in Volatile"), "");
}

#[test]
fn a_new_index_must_suit_the_memory_that_it_selects_from() {
    let module = in_loop("", "");
    for (root, depth, indexed, index, block, expected) in [
        ("push", 1, "table", "n", "body", true),
        ("push", 1, "table", "count", "body", true),
        ("push", 1, "table", "k", "body", false),
        ("push", 1, "table", "i", "body", true),
        ("push", 1, "table", "i", "after", false),
        ("buffers", 0, "blocks", "one", "body", true),
        ("buffers", 0, "blocks", "count", "body", false),
        ("buffers", 2, "table", "k", "body", true),
        ("textures", 0, "images", "k", "body", true),
    ] {
        let found = Aliases::default().may_index(
            &module,
            named(&module, root),
            depth,
            named(&module, indexed),
            named(&module, index),
            block_named(&module, block),
        );
        assert_eq!(found, expected, "{root}[{index}] in {block}");
    }
}

#[test]
fn handles_follow_their_users_into_a_new_block() {
    let mut module = shader(
        "OpDecorate %handle NonUniform",
        GLOBALS,
        "%entry = OpLabel; %pointer = OpAccessChain %image_cell %textures %n
        %handle = OpLoad %image %pointer; %state = OpLoad %sampler %filter
        %pair = OpSampledImage %sampled %handle %state
        %sample = OpImageSampleImplicitLod %float %pair %half
        %size = OpImageQueryLevels %uint %handle; OpReturn",
    );
    let entry = block_named(&module, "entry");
    let sample = named(&module, "sample");
    let size = named(&module, "size");
    let tail = module.split_before(sample);
    module.at_end(entry).branch(tail);
    module.localize_all_handles();
    module.check().unwrap();

    let ops = |block| -> Vec<Op> { module.insts(block).map(|id| module.op(id)).collect() };
    assert_eq!(ops(entry), [Op::AccessChain, Op::Branch]);
    assert_eq!(ops(tail)[..3], [Op::Load, Op::Load, Op::SampledImage]);
    let pair = SampledImage::of(&module, module.ids(sample).next().unwrap()).unwrap();
    assert_eq!(module.ids(size).next(), Some(pair.image));
    assert!(module.has_decoration(pair.image, Decoration::NonUniform));
}

#[test]
fn a_handle_that_the_input_used_elsewhere_stays_until_a_pass_rewrites_it() {
    let mut module = shader(
        "",
        GLOBALS,
        "%entry = OpLabel; %state = OpLoad %sampler %filter
        %pointer = OpAccessChain %image_cell %textures %n; %first = OpLoad %image %pointer
        %second = OpLoad %image %pointer; OpBranch %tail
        %tail = OpLabel; %size = OpImageQueryLevels %uint %second; OpReturn",
    );
    module.localize_all_handles();
    assert_eq!(module.revision(), 0);

    let first = named(&module, "first");
    module.rewrite(named(&module, "second"), Op::CopyObject, args![first]);
    module.localize_all_handles();
    let tail = module.insts(block_named(&module, "tail"));
    let ops: Vec<Op> = tail.map(|id| module.op(id)).collect();
    assert_eq!(ops[..2], [Op::Load, Op::CopyObject]);
}
