//! The functions, called as C calls them. `examples/c-and-cpp/run` tests the headers.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use spirvana::TargetEnv;
use spirvana::grammar::{Category, OperandKind};

use crate::boundary::{Buffer, Out, guard};
use crate::context::*;
use crate::device::*;
use crate::environment::*;
use crate::link::*;
use crate::live_inputs::*;
use crate::messages::*;
use crate::operand_types::*;
use crate::optimizer::*;
use crate::options::*;
use crate::parse::*;
use crate::specializer::*;
use crate::status::{Outcome, Status};

const UNIVERSAL_1_6: u32 = 24;
const SHADER: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %in %out
    OpDecorate %n SpecId 3
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %int = OpTypeInt 32 1  %n = OpSpecConstant %int 8
    %pi = OpTypePointer Input %int  %in = OpVariable %pi Input
    %po = OpTypePointer Output %int  %out = OpVariable %po Output
    %main = OpFunction %void None %fn  %entry = OpLabel  OpStore %out %n  OpReturn  OpFunctionEnd"#;

/// What `call` returns, and the object that it makes.
fn receive<T, R>(call: impl FnOnce(Out<Option<Box<T>>>) -> R) -> (R, Option<Box<T>>) {
    let mut out = MaybeUninit::new(None);
    let answer = call(Some(&mut out));
    // SAFETY: it started with a value, and the library writes only whole ones.
    (answer, unsafe { out.assume_init() })
}

fn context() -> Option<&'static Context> {
    spvContextCreate(UNIVERSAL_1_6).map(|context| &*Box::leak(context))
}

fn assemble(text: &str) -> Vec<u32> {
    // SAFETY: the text is a slice that outlasts the call.
    let (status, binary) = receive(|out| unsafe {
        spvTextToBinary(context(), text.as_ptr().cast(), text.len(), out, None)
    });
    assert_eq!(status, Status::Success, "{text}");
    binary
        // SAFETY: the binary holds that many words.
        .map(|binary| unsafe { std::slice::from_raw_parts(binary.start, binary.count) }.to_vec())
        .unwrap()
}

fn disassemble((status, binary): (Status, Option<Box<Buffer<u32>>>)) -> String {
    assert_eq!(status, Status::Success);
    let binary = binary.unwrap();
    // SAFETY: the binary holds that many words.
    let text = receive(|out| unsafe {
        spvBinaryToText(context(), binary.start, binary.count, 1 << 5, out, None)
    })
    .1
    .unwrap();
    // SAFETY: a zero follows the text.
    let read = unsafe { CStr::from_ptr(text.start.cast()) }
        .to_str()
        .unwrap();
    assert_eq!(read.len(), text.count);
    read.into()
}

fn validate(words: &[u32]) -> (Status, Option<usize>) {
    // SAFETY: the words are a slice that outlasts the call.
    let (status, message) =
        receive(|out| unsafe { spvValidateBinary(context(), words.as_ptr(), words.len(), out) });
    (status, message.map(|message| message.position.index))
}

#[test]
fn text_errors_have_codes_and_positions() {
    for (text, status, [line, column, index]) in [
        ("OpNop\n OpFoo", Status::InvalidLookup, [1, 1, 7]),
        ("OpCapability Foo", Status::InvalidText, [0, 13, 13]),
        (
            "OpSourceExtension \"é\" x",
            Status::InvalidText,
            [0, 23, 23],
        ),
    ] {
        let out = &mut MaybeUninit::uninit();
        // SAFETY: the text is a slice that outlasts the call.
        let (found, message) = receive(|message| unsafe {
            spvTextToBinary(
                context(),
                text.as_ptr().cast(),
                text.len(),
                Some(out),
                message,
            )
        });
        let message = message.unwrap();
        assert_eq!(
            (found, message.position, message.is_text_source),
            (
                status,
                Position {
                    line,
                    column,
                    index
                },
                true
            )
        );
    }
    assert_eq!(assemble("").len(), 5);
    assert_eq!(assemble("OpNop\0 and no more").len(), 6);
}

#[test]
fn validation_errors_have_codes_and_positions() {
    assert_eq!(validate(&assemble(SHADER)), (Status::Success, None));
    assert_eq!(validate(&[1, 2, 3, 4, 5]), (Status::InvalidBinary, Some(0)));
    for (right, wrong, status, index) in [
        (
            "OpStore %out %n",
            "OpStore %out %nothing",
            Status::InvalidId,
            15,
        ),
        ("OpStore %out %n", "OpStore %out !0", Status::InvalidId, 15),
        (
            "OpStore %out %n",
            "%sum = OpFAdd %int %n %n",
            Status::InvalidData,
            15,
        ),
        (
            "OpStore %out %n",
            "OpCapability Shader",
            Status::InvalidLayout,
            15,
        ),
        ("Vertex", "Geometry", Status::InvalidCapability, 3),
    ] {
        assert_eq!(
            validate(&assemble(&SHADER.replace(right, wrong))),
            (status, Some(index)),
            "{wrong}"
        );
    }
}

#[test]
fn the_tables_are_whole_and_name_only_what_exists() {
    for code in spirvana::status::RULES
        .iter()
        .flat_map(|(_, codes)| codes.split_ascii_whitespace())
    {
        assert!(
            spirvana::val::rules().any(|rule| rule.code() == code),
            "{code}"
        );
    }
    let only_as_ids = [
        OperandKind::Scope,
        OperandKind::MemorySemantics,
        OperandKind::Continued,
    ];
    for kind in OperandKind::ALL
        .iter()
        .filter(|kind| kind.category() != Category::Composite)
    {
        assert_eq!(
            spvOperandIsConcrete(operand_type(*kind)),
            !only_as_ids.contains(kind),
            "{}",
            kind.name()
        );
    }
    for &env in TargetEnv::ALL {
        let name = CString::new(env.name()).unwrap();
        let value = &mut MaybeUninit::new(0);
        // SAFETY: the name is a C string.
        assert!(unsafe { spvParseTargetEnv(name.as_ptr(), Some(value)) });
        // SAFETY: it started with a value, and the library writes only whole ones.
        assert_eq!(environment(unsafe { value.assume_init() }), Some(env));
    }
}

#[test]
fn names_and_versions() {
    // SAFETY: the library returns C strings that last.
    let text = |start| unsafe { CStr::from_ptr(start) };
    assert_eq!(
        [61, 9].map(|opcode| text(spvOpcodeString(opcode))),
        [c"Load", c"unknown"]
    );
    assert_eq!(
        text(spvTargetEnvDescription(21)),
        c"SPIR-V 1.4 (under Vulkan 1.1 semantics)"
    );
    let value = &mut MaybeUninit::new(0);
    assert!(spvParseVulkanEnv(
        1 << 22 | 1 << 12 | 99,
        0x1_0400,
        Some(value)
    ));
    // SAFETY: it started with a value, and the library writes only whole ones.
    assert_eq!(unsafe { value.assume_init() }, 21);
    assert!(!spvParseVulkanEnv(2 << 22, 0x1_0000, Some(value)));
}

#[test]
fn parsing_describes_operands_up_to_the_first_error() {
    type Seen = Vec<Vec<[u32; 6]>>;
    extern "C-unwind" fn note(seen: *mut c_void, inst: &ParsedInstruction) -> i32 {
        // SAFETY: the library gives that many operands.
        let operands =
            unsafe { std::slice::from_raw_parts(inst.operands, inst.operand_count.into()) };
        let row = |it: &ParsedOperand| {
            [
                it.offset.into(),
                it.word_count.into(),
                it.operand_type,
                it.number_kind,
                it.number_width,
                it.float_encoding,
            ]
        };
        // SAFETY: `parse` passes a `Seen`, and leaves it alone during the call.
        unsafe { &mut *seen.cast::<Seen>() }.push(operands.iter().map(row).collect());
        if inst.opcode == 0 { 5 } else { 0 }
    }
    let parse = |text| {
        let words = assemble(text);
        let mut seen = Seen::new();
        let data = (&raw mut seen).cast();
        // SAFETY: the words are a slice that outlasts the call.
        let status = unsafe {
            spvBinaryParse(
                context(),
                data,
                words.as_ptr(),
                words.len(),
                None,
                Some(note),
                None,
            )
        };
        (status, seen)
    };
    let (status, seen) = parse("%i = OpTypeInt 64 1  %c = OpConstant %i -1  OpCapability !999");
    assert_eq!((status, seen.len()), (Status::InvalidBinary as i32, 2));
    assert_eq!(
        seen[1],
        [[1, 1, 2, 0, 0, 0], [2, 1, 3, 0, 0, 0], [3, 2, 9, 2, 64, 0]]
    );
    assert_eq!(
        parse("%f = OpTypeFloat 16 BFloat16KHR  %c = OpConstant %f 1").1[1][2],
        [3, 1, 9, 3, 16, 4]
    );
    assert_eq!(parse("OpNop OpNop OpCapability !999"), (5, vec![vec![]]));
}

#[test]
fn the_optimiser_honours_flags_and_options() {
    let words = assemble(SHADER);
    let run = |flag: &CStr, preserve_interface, options: &OptimizerOptions| {
        let mut optimizer = spvOptimizerCreate(UNIVERSAL_1_6);
        // SAFETY: the flag is a C string.
        assert!(unsafe {
            spirvanaOptimizerRegisterPasses(
                optimizer.as_deref_mut(),
                &flag.as_ptr(),
                1,
                preserve_interface,
                false,
            )
        });
        // SAFETY: the words are a slice that outlasts the call.
        receive(|out| unsafe {
            spvOptimizerRun(
                optimizer.as_deref(),
                words.as_ptr(),
                words.len(),
                out,
                Some(options),
            )
        })
    };
    let mut options = spvOptimizerOptionsCreate();
    assert!(!disassemble(run(c"-O", false, &options)).contains("Input"));
    assert!(disassemble(run(c"-O", true, &options)).contains("Input"));
    assert!(
        disassemble(run(
            c"--set-spec-const-default-value=3:!0xfffffffe",
            false,
            &options
        ))
        .contains(" -2\n")
    );

    let mut validator = spvValidatorOptionsCreate();
    spvValidatorOptionsSetUniversalLimit(Some(&mut validator), 3, 1);
    spvOptimizerOptionsSetValidatorOptions(Some(&mut options), Some(&validator));
    assert!(matches!(
        run(c"-O", false, &options),
        (Status::Internal, None)
    ));
    spvOptimizerOptionsSetRunValidator(Some(&mut options), false);
    assert_eq!(run(c"-O", false, &options).0, Status::Success);
}

#[test]
fn the_consumer_hears_of_a_bad_flag() {
    thread_local!(static HEARD: RefCell<Vec<(u32, CString)>> = const { RefCell::new(Vec::new()) });
    extern "C-unwind" fn hear(level: u32, _: *const c_char, _: &Position, text: *const c_char) {
        // SAFETY: the library gives a C string.
        HEARD.with_borrow_mut(|heard| heard.push((level, unsafe { CStr::from_ptr(text) }.into())));
    }
    let mut optimizer = spvOptimizerCreate(UNIVERSAL_1_6);
    spvOptimizerSetMessageConsumer(optimizer.as_deref_mut(), Some(hear));
    // SAFETY: the flag is a C string.
    assert!(!unsafe {
        spvOptimizerRegisterPassFromFlag(optimizer.as_deref_mut(), c"--cpc".as_ptr())
    });
    assert!(matches!(&HEARD.take()[..], [(2, text)] if text.to_string_lossy().contains("--cpc")));
}

#[test]
fn a_specializer_makes_variants() {
    let words = assemble(SHADER);
    // SAFETY: the words are a slice that outlasts the call.
    let specializer = receive(|out| unsafe {
        spirvanaSpecializerCreate(context(), words.as_ptr(), words.len(), out, None)
    })
    .1;
    let run = |key: &CStr, value: &CStr| {
        let constant = Constant(key.as_ptr(), value.as_ptr());
        // SAFETY: there is one constant, of two C strings.
        receive(|out| unsafe {
            spirvanaSpecializerRun(specializer.as_deref(), &constant, 1, out, None)
        })
    };
    for value in [c"77", c"-5"] {
        let text = disassemble(run(c"3", value));
        assert!(
            text.contains(&format!(" {}\n", value.to_string_lossy()))
                && !text.contains("OpSpecConstant")
        );
    }
    assert_eq!(run(c"absent", c"1").0, Status::InvalidValue);
}

#[test]
fn linking_nothing_or_nonsense_fails() {
    let link = |inputs: &[LinkInput]| {
        // SAFETY: the inputs are a slice, and their words are slices or null.
        receive(|out| unsafe {
            spirvanaLink(
                context(),
                inputs.as_ptr(),
                inputs.len(),
                Some(&Default::default()),
                out,
                None,
            )
        })
    };
    let words = assemble(SHADER);
    assert!(
        disassemble(link(&[LinkInput {
            name: null(),
            words: words.as_ptr(),
            count: words.len()
        }]))
        .contains("main")
    );
    assert_eq!(link(&[]).0, Status::InvalidBinary);
    assert_eq!(
        link(&[LinkInput {
            name: null(),
            words: null(),
            count: 9
        }])
        .0,
        Status::InvalidBinary
    );
}

#[test]
fn null_pointers_and_panics_become_result_codes() {
    let words = assemble(SHADER);
    let optimizer = spvOptimizerCreate(UNIVERSAL_1_6);
    let start = words.as_ptr();
    let count = words.len();
    // SAFETY: each pointer is null or good for its count, which is all that the library asks.
    unsafe {
        let statuses = [
            spvTextToBinary(context(), c"OpNop".as_ptr(), 5, None, None),
            spvBinaryToText(context(), start, count, 0, None, None),
            spvValidateBinary(None, start, count, None),
            spvValidate(context(), None, None),
            spvValidateWithOptions(context(), None, Some(&Words(start, count)), None),
            spvOptimizerRun(None, start, count, None, None),
            receive(|out| spvOptimizerRun(optimizer.as_deref(), start, count, out, None)).0,
            receive(|out| spirvanaSpecializerRun(None, null(), 0, out, None)).0,
        ];
        assert_eq!(statuses, [Status::InvalidPointer; _]);
        assert_eq!(
            spvBinaryParse(None, null_mut(), start, count, None, None, None),
            Status::InvalidPointer as i32
        );
        assert_eq!(
            spvValidateBinary(context(), null(), 9, None),
            Status::InvalidBinary
        );
        assert_eq!(
            receive(|out| spvTextToBinary(context(), null(), 9, out, None)).0,
            Status::InvalidText
        );
        assert_eq!(spvDiagnosticPrint(null()), Status::InvalidDiagnostic);
        assert!(!spvOptimizerRegisterPassFromFlag(
            spvOptimizerCreate(0).as_deref_mut(),
            null()
        ));
        assert!(spvDiagnosticCreate(None, null()).is_none() && !spvParseTargetEnv(null(), None));
    }
    assert!(spvContextCreate(19).is_none() && spvOptimizerCreate(27).is_none());
    let failure = guard(|| -> Outcome { panic!("on purpose") }).err().unwrap();
    assert!(failure.status == Status::Internal && failure.error.to_string().contains("on purpose"));
}

/// Appends the text to the `Vec<u8>` at `all`.
extern "C" fn note_text(all: *mut c_void, text: *const u8, length: usize) {
    // SAFETY: the library gives `length` bytes.
    let text = unsafe { std::slice::from_raw_parts(text, length) };
    // SAFETY: the tests pass such a vector, which they do not touch during the call.
    unsafe { &mut *all.cast::<Vec<u8>>() }.extend(text);
}

fn optimize(optimizer: &Optimizer, text: &str) -> String {
    let words = assemble(text);
    let options = spvOptimizerOptionsCreate();
    // SAFETY: `words` has that many words.
    let run = |out: Out<_>| unsafe {
        spvOptimizerRun(
            Some(optimizer),
            words.as_ptr(),
            words.len(),
            out,
            Some(&options),
        )
    };
    disassemble(receive(run))
}

#[test]
fn each_descriptor_layout_has_its_setter() {
    let mut options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetBufferDescriptorLayout(Some(&mut options), 16, 8);
    spvValidatorOptionsSetImageDescriptorLayout(Some(&mut options), 32, 8);
    spvValidatorOptionsSetSamplerDescriptorLayout(Some(&mut options), 48, 8);
    spvValidatorOptionsSetTensorDescriptorLayout(Some(&mut options), 64, 8);
    assert_eq!(options.buffer_descriptor_layout, "16:8".parse().ok());
    assert_eq!(options.image_descriptor_layout, "32:8".parse().ok());
    assert_eq!(options.sampler_descriptor_layout, "48:8".parse().ok());
    assert_eq!(options.tensor_descriptor_layout, "64:8".parse().ok());
    spvValidatorOptionsSetImageDescriptorLayout(Some(&mut options), 32, 0);
    assert_eq!(options.image_descriptor_layout, None);
}

#[test]
fn parsing_tells_debug_printf_from_other_non_semantic_sets() {
    extern "C-unwind" fn answer_with_set(_: *mut c_void, inst: &ParsedInstruction) -> i32 {
        inst.set as i32
    }
    for (name, value) in [("DebugPrintf", 16), ("Other", 17)] {
        let words = assemble(&format!(
            "%set = OpExtInstImport \"NonSemantic.{name}\"  %r = OpExtInst %void %set 1 %text"
        ));
        // SAFETY: `words` has that many words.
        let answer = unsafe {
            spvBinaryParse(
                context(),
                null_mut(),
                words.as_ptr(),
                words.len(),
                None,
                Some(answer_with_set),
                None,
            )
        };
        assert_eq!(answer, value);
    }
}

#[test]
fn a_specializer_takes_the_settings_of_an_optimiser() {
    let words = assemble(SHADER);
    for preserves in [false, true] {
        let mut optimizer = spvOptimizerCreate(UNIVERSAL_1_6).unwrap();
        optimizer.passes.options.preserve_interface = preserves;
        // SAFETY: `words` has that many words.
        let (_, specializer) = receive(|out| unsafe {
            spirvanaSpecializerCreateWithOptimizer(
                Some(&optimizer),
                words.as_ptr(),
                words.len(),
                out,
                None,
            )
        });
        // SAFETY: an empty array may be null.
        let variant = receive(|out| unsafe {
            spirvanaSpecializerRun(specializer.as_deref(), null(), 0, out, None)
        });
        assert_eq!(disassemble(variant).contains("Input"), preserves);
    }
}

#[test]
fn listings_times_and_names_go_to_their_callbacks() {
    let mut listing: Vec<u8> = Vec::new();
    let mut times: Vec<u8> = Vec::new();
    let mut names: Vec<u8> = Vec::new();
    let mut optimizer = spvOptimizerCreate(UNIVERSAL_1_6).unwrap();
    optimizer.passes.add_flag("--ccp").unwrap();
    spirvanaOptimizerSetPrintAll(
        Some(&mut optimizer),
        Some(note_text),
        (&raw mut listing).cast(),
    );
    spirvanaOptimizerSetTimeReport(
        Some(&mut optimizer),
        Some(note_text),
        (&raw mut times).cast(),
    );
    spirvanaOptimizerListPasses(Some(&optimizer), Some(note_text), (&raw mut names).cast());
    optimize(&optimizer, SHADER);
    assert!(listing.starts_with(b"; IR before pass ccp\n"));
    assert!(times.starts_with(b"ccp") && times.ends_with(b" ms\n"));
    assert_eq!(names, b"ccp");
}

#[test]
fn the_report_comes_as_text() {
    let mut optimizer = spvOptimizerCreate(UNIVERSAL_1_6).unwrap();
    optimizer.passes.add_flag("--freeze-spec-const").unwrap();
    let words = assemble(SHADER);
    let options = spvOptimizerOptionsCreate();
    // SAFETY: `words` has that many words, and the title ends in a zero.
    let (status, page) = receive(|out| unsafe {
        spirvanaOptimizerWriteReport(
            Some(&optimizer),
            words.as_ptr(),
            words.len(),
            c"frozen".as_ptr(),
            out,
            Some(&options),
        )
    });
    assert_eq!(status, Status::Success);
    let page = page.unwrap();
    // SAFETY: a text ends in a zero.
    let page = unsafe { CStr::from_ptr(page.start.cast()) }.to_string_lossy();
    assert!(page.contains("<h1>frozen</h1>") && page.contains("freeze-spec-const"));
}

#[test]
fn one_stage_tells_another_what_it_reads() {
    extern "C" fn insert(set: *mut c_void, member: u32) {
        // SAFETY: the sets below are such vectors.
        unsafe { &mut *set.cast::<Vec<u32>>() }.push(member);
    }
    extern "C" fn copy(set: *mut c_void, members: *mut u32, capacity: usize) -> usize {
        // SAFETY: the sets below are such vectors.
        let set = unsafe { &*set.cast::<Vec<u32>>() };
        // SAFETY: the library has room for `capacity` members.
        unsafe { members.copy_from(set.as_ptr(), capacity.min(set.len())) };
        set.len()
    }
    let stage = |model: &str, output: u32| {
        let locations = format!("OpDecorate %in Location 1  OpDecorate %out Location {output}");
        SHADER
            .replace("Vertex", model)
            .replace("OpDecorate %n SpecId 3", &locations)
            .replace("OpStore %out %n", "%x = OpLoad %int %in  OpStore %out %x")
    };
    let mut locations: Vec<u32> = Vec::new();
    let mut built_ins: Vec<u32> = Vec::new();
    let sets = Sets {
        locations: (&raw mut locations).cast(),
        built_ins: (&raw mut built_ins).cast(),
        insert: Some(insert),
        copy: Some(copy),
    };
    let mut reader = spvOptimizerCreate(UNIVERSAL_1_6).unwrap();
    assert!(!spirvanaOptimizerRegisterLiveInputAnalysis(
        Some(&mut reader),
        None
    ));
    assert!(spirvanaOptimizerRegisterLiveInputAnalysis(
        Some(&mut reader),
        Some(&sets)
    ));
    let fragment = stage("Fragment", 0).replace(
        "%in %out",
        "%in %out  OpExecutionMode %main OriginUpperLeft",
    );
    optimize(&reader, &fragment);

    let mut writer = spvOptimizerCreate(UNIVERSAL_1_6).unwrap();
    assert!(spirvanaOptimizerRegisterDeadOutputStores(
        Some(&mut writer),
        Some(&sets)
    ));
    assert!(optimize(&writer, &stage("Vertex", 1)).contains("OpStore"));
    assert!(!optimize(&writer, &stage("Vertex", 2)).contains("OpStore"));
    assert_eq!(locations, [1]);
}

/// Adds the level of each message to the `Vec<u32>` at `levels`.
extern "C-unwind" fn note_level(
    levels: *mut c_void,
    level: u32,
    _: *const c_char,
    _: &Position,
    _: *const c_char,
) {
    // SAFETY: the tests pass such a vector, which they do not touch during the call.
    unsafe { &mut *levels.cast::<Vec<u32>>() }.push(level);
}

#[test]
fn a_warning_goes_to_the_consumer_and_fails_nothing() {
    let words = assemble(include_str!("../../../bindings/testdata/warned.spvasm"));
    let mut levels: Vec<u32> = Vec::new();
    let mut context = spvContextCreate(UNIVERSAL_1_6);
    spirvanaContextSetConsumer(
        context.as_deref_mut(),
        Some(note_level),
        (&raw mut levels).cast(),
    );
    // SAFETY: `words` has that many words.
    let (status, message) = receive(|out| unsafe {
        spvValidateBinary(context.as_deref(), words.as_ptr(), words.len(), out)
    });
    assert!(status == Status::Success && message.is_none());
    assert_eq!(levels, [3]);
}

#[test]
fn every_pass_of_the_header_exists() {
    let header = include_str!("../../../include/spirv-tools/optimizer.hpp");
    let rows = header.lines().filter(|line| line.starts_with("  X("));
    let flags: Vec<&str> = rows.map(|row| row.split('"').nth(1).unwrap()).collect();
    assert!(flags.contains(&"--convert-to-untyped"));
    for flag in flags.into_iter().filter(|flag| !flag.is_empty()) {
        assert!(
            spirvana::Optimizer::default().add_flag(flag).is_ok(),
            "{flag}"
        );
    }
}

#[test]
fn a_device_decides() {
    let profiles = r#"{
        "capabilities": { "wide": { "features": { "VkPhysicalDeviceFeatures": {
            "shaderFloat64": true } } } },
        "profiles": { "phone": { "api-version": "1.3.0", "capabilities": [] },
            "desktop": { "api-version": "1.3.0", "capabilities": ["wide"] } } }"#;
    let file = crate::device::File(profiles.as_ptr(), profiles.len());
    let create = |profile: *const c_char| {
        // SAFETY: there is one file, and the name is a string or null.
        receive(|out| unsafe { spirvanaDeviceCreate(&file, 1, profile, out, None) })
    };
    assert_eq!(create(null()), (Status::InvalidValue, None));

    let words = assemble(
        r#"OpCapability Shader  OpCapability Float64  OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main"  %void = OpTypeVoid  %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn  %entry = OpLabel  OpReturn  OpFunctionEnd"#,
    );
    for (profile, expected) in [
        (c"desktop", Status::Success),
        (c"phone", Status::InvalidCapability),
    ] {
        let device = create(profile.as_ptr()).1;
        let (start, count) = (words.as_ptr(), words.len());
        // SAFETY: the words are a slice that outlasts the call.
        let status = unsafe {
            spirvanaValidateForDevice(context(), None, device.as_deref(), start, count, None)
        };
        assert_eq!(status, expected);
        spirvanaDeviceDestroy(device);
    }
}
