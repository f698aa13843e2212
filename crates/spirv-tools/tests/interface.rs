//! The interface, used as the callers of the crate `spirv-tools` use it.

use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::binary::{Binary, from_binary, to_binary};
use spirv_tools::error::{Message, MessageLevel};
use spirv_tools::opt::{self, Optimizer, Passes};
use spirv_tools::val::{self, Validator, ValidatorLimits, ValidatorOptions};
use spirv_tools::{SpirvResult, TargetEnv};

const ENV: Option<TargetEnv> = Some(TargetEnv::Vulkan_1_0);

/// It has a sum to fold, and a buffer and a specialization constant that nothing uses.
const SHADER: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %out
OpExecutionMode %main OriginUpperLeft
OpName %main "main"
OpDecorate %out Location 0
OpDecorate %scale SpecId 3
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 16
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 5
%void = OpTypeVoid
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%vec3 = OpTypeVector %float 3
%block = OpTypeStruct %float %vec3
%block_pointer = OpTypePointer Uniform %block
%out_pointer = OpTypePointer Output %float
%two = OpConstant %float 2
%scale = OpSpecConstant %float 7
%buffer = OpVariable %block_pointer Uniform
%out = OpVariable %out_pointer Output
%main = OpFunction %void None %signature
%entry = OpLabel
%sum = OpFAdd %float %two %two
OpStore %out %sum
OpReturn
OpFunctionEnd
"#;

fn assemble(text: &str) -> Binary {
    let options = AssemblerOptions::default();
    assembler::create(ENV).assemble(text, options).unwrap()
}

fn disassemble(binary: &Binary, options: DisassembleOptions) -> String {
    let text = assembler::create(ENV).disassemble(binary, options);
    text.unwrap().unwrap()
}

/// The text of what `optimizer` makes of the shader, about which it must have nothing to say.
fn optimized(optimizer: &impl Optimizer, options: Option<opt::Options>) -> String {
    let mut refuse = |message: Message| panic!("{message:?}");
    let binary = optimizer.optimize(assemble(SHADER), &mut refuse, options);
    let binary = binary.unwrap();
    val::create(ENV).validate(&binary, None).unwrap();
    disassemble(&binary, DisassembleOptions::default())
}

/// The shader with a vector that only the relaxed and the scalar layout allow.
fn tightly_packed() -> Binary {
    assemble(&SHADER.replace("Offset 16", "Offset 4"))
}

#[test]
fn recipes_and_passes_run() {
    let mut optimizer = opt::create(ENV);
    assert!(optimized(&optimizer, None).contains("OpFAdd"));
    let text = optimized(optimizer.register_performance_passes(), None);
    assert!(text.contains("OpConstant %float 4") && text.contains("OpName"));
    optimizer
        .register_pass(Passes::Null)
        .register_pass(Passes::StripDebugInfo);
    assert!(!optimized(&optimizer, None).contains("OpName"));

    assert!(!optimized(opt::create(ENV).register_size_passes(), None).contains("OpFAdd"));
    let mut legalizer = opt::tool::ToolOptimizer::default();
    legalizer.register_hlsl_legalization_passes();
    assert!(!optimized(&legalizer, None).contains("Binding 5"));
}

#[test]
fn options_keep_what_nothing_uses() {
    let mut optimizer = opt::create(ENV);
    optimizer.register_pass(Passes::AggressiveDCE);
    for preserve_bindings in [false, true] {
        let options = opt::Options {
            validator_options: None,
            max_id_bound: None,
            preserve_bindings,
            preserve_spec_constants: !preserve_bindings,
        };
        let text = optimized(&optimizer, Some(options));
        assert_eq!(text.contains("Binding 5"), preserve_bindings);
        assert_eq!(text.contains("SpecId 3"), !preserve_bindings);
    }
}

#[test]
fn the_optimizer_validates_under_the_given_options() {
    let optimizer = opt::create(ENV);
    let mut heard = Vec::new();
    let mut listen = |message: Message| heard.push(message);
    let refused = optimizer.optimize(tightly_packed(), &mut listen, None);
    let options = opt::Options {
        validator_options: Some(ValidatorOptions {
            scalar_block_layout: true,
            ..Default::default()
        }),
        ..Default::default()
    };
    let accepted = optimizer.optimize(tightly_packed(), &mut listen, Some(options));
    assert!(matches!(accepted, Ok(Binary::OwnedU32(_))));

    let error = refused.unwrap_err();
    assert_eq!(error.inner, SpirvResult::InternalError);
    assert_eq!(heard.len(), 1);
    assert_eq!(heard[0].level, MessageLevel::Error);
    assert_eq!(error.diagnostic, Some(heard.remove(0).into()));
}

#[test]
fn the_validator_takes_layouts_and_limits() {
    let validator = val::create(ENV);
    for relax_block_layout in [None, Some(false), Some(true)] {
        let options = ValidatorOptions {
            relax_block_layout,
            ..Default::default()
        };
        let verdict = validator.validate(tightly_packed(), Some(options));
        assert_eq!(verdict.is_ok(), relax_block_layout == Some(true));
    }
    for members in [1, 2] {
        let options = ValidatorOptions {
            max_limits: vec![(ValidatorLimits::StructMembers, members)],
            ..Default::default()
        };
        let verdict = validator.validate(assemble(SHADER), Some(options));
        assert_eq!(verdict.is_ok(), members == 2);
    }
}

#[test]
fn a_fault_in_a_module_names_its_instruction() {
    let binary = assemble(&SHADER.replace("OpFAdd", "OpIAdd"));
    let error = val::create(ENV).validate(binary, None).unwrap_err();
    assert_eq!(error.inner, SpirvResult::InvalidData);
    assert!(error.to_string().contains("= OpIAdd %float"), "{error}");
    let diagnostic = error.diagnostic.unwrap();
    assert_eq!(diagnostic.index, 26);
    assert!(!diagnostic.is_text);
}

#[test]
fn a_mistake_in_text_has_its_line_and_column() {
    let text = "OpCapability Shader\nOpCapability Shady";
    let outcome = assembler::create(None).assemble(text, AssemblerOptions::default());
    let error = outcome.unwrap_err();
    assert_eq!(error.inner, SpirvResult::InvalidText);
    assert!(error.to_string().starts_with("2:14: "), "{error}");
}

#[test]
fn text_follows_the_options() {
    let options = AssemblerOptions {
        preserve_numeric_ids: true,
    };
    let binary = assembler::create(None).assemble("%7 = OpTypeVoid", options);
    let plain = DisassembleOptions {
        indent: false,
        no_header: true,
        use_friendly_names: false,
        comment: false,
        ..Default::default()
    };
    assert_eq!(disassemble(&binary.unwrap(), plain), "%7 = OpTypeVoid\n");
}

#[test]
fn every_environment_is_found_by_its_name() {
    for known in spirvana::TargetEnv::ALL {
        let env: TargetEnv = known.name().parse().unwrap();
        assert_eq!(env.to_string(), known.name());
    }
    let env: TargetEnv = "vulkan1.1spv1.4".parse().unwrap();
    assert_eq!(env, TargetEnv::Vulkan_1_1_Spirv_1_4);
    assert_eq!(env.spirv_version(), (1, 4));
    assert_eq!("metal".parse::<TargetEnv>(), Err(SpirvResult::InvalidValue));

    let validator = val::create(Some(TargetEnv::WebGPU_0_DEPRECATED));
    let error = validator.validate(assemble(SHADER), None).unwrap_err();
    assert!(error.to_string().contains("webgpu0"), "{error}");
}

#[test]
fn bytes_become_words_only_if_they_are_whole_and_aligned() {
    let words = [1, 2, 3];
    let bytes = from_binary(&words);
    assert_eq!(to_binary(bytes), Ok(&words[..]));
    assert_eq!(to_binary(&bytes[1..1]), Ok(&[][..]));
    assert!(to_binary(&bytes[..5]).is_err());
    assert!(to_binary(&bytes[1..5]).is_err());

    assert_eq!(Binary::try_from(bytes.to_vec()).unwrap().as_words(), words);
    assert!(Binary::try_from(bytes[..5].to_vec()).is_err());
}
