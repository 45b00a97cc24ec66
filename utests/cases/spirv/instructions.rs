//! Instructions and forms that clang's SPIR-V lacks, and that other producers write.

use super::*;

cases![
    remainders_take_the_divisors_sign,
    carries_and_high_halves,
    integers_of_unusual_widths,
    switches_on_long_values_feed_phis,
    constants_address_other_constants,
    a_failed_check_ends_the_work_item,
    floats_round_to_bfloat16,
    groups_multiply_and_combine_bits,
    split_barriers_order_local_memory,
    strings_print_from_any_storage_class,
    clangs_invalid_forms_mean_what_the_source_did,
];

fn remainders_take_the_divisors_sign() {
    let text = "%a = OpISub %int %i %c16  %b = OpSNegate %int %c7  %whole = OpSMod %int %a %b
        %x = OpConvertSToF %float %a  %y = OpConvertSToF %float %c5  %z = OpFMod %float %x %y
        %real = OpConvertFToS %int %z  %tens = OpIMul %int %whole %c10  %r = OpIAdd %int %tens %real";
    code(text).kernel().assert_each(&[], |i| -(16 - i).rem_euclid(7) * 10 + (i - 16).rem_euclid(5));
}

fn carries_and_high_halves() {
    const BIG: u32 = 0xf000_0041;
    for (operation, upper) in [
        ("IAddCarry", (|a| a.overflowing_add(BIG).1.into()) as fn(u32) -> u32),
        ("ISubBorrow", |a| (a < BIG).into()),
        ("UMulExtended", |a| ((u64::from(a) * u64::from(BIG)) >> 32) as u32),
        ("SMulExtended", |a| ((i64::from(a as i32) * i64::from(BIG as i32)) >> 32) as u32),
    ] {
        let globals = &format!("%pair = OpTypeStruct %int %int  %big = OpConstant %int {BIG}");
        let text = format!(
            "%a = OpIMul %int %i %big  %both = Op{operation} %pair %a %big  %r = OpCompositeExtract %int %both 1"
        );
        Assembly { globals, ..code(&text) }.kernel().assert_each(&[], |i| upper((i as u32).wrapping_mul(BIG)));
    }
}

fn integers_of_unusual_widths() {
    Assembly {
        needs: r#"OpCapability !5844  OpExtension "SPV_INTEL_arbitrary_precision_integers""#,
        notes: "",
        // The raw words are OpConstants: 3 << 192, and 190.
        globals: "%i5 = OpTypeInt 5 0  %i256 = OpTypeInt 256 0
            !0x000b002b %i256 %huge 0 0 0 0 0 0 3 0  !0x000b002b %i256 %shift 190 0 0 0 0 0 0 0",
        code: "%few = OpUConvert %i5 %i  %wide = OpSConvert %i256 %few  %product = OpIMul %i256 %wide %huge
            %top = OpShiftRightArithmetic %i256 %product %shift  %r = OpUConvert %int %top",
    }
    .kernel()
    .assert_each(&[], |i| (i << 27 >> 27) * 12);
}

fn switches_on_long_values_feed_phis() {
    // The last block stands before one that leads to it, and two cases share an edge.
    let text = "%key = OpIMul %long %id %step  OpSwitch %key %other 0x100000001 %join 0x300000003 %join 2 %other
        %join = OpLabel  %chosen = OpPhi %int %c9 %entry %negated %other  OpBranch %end
        %other = OpLabel  %negated = OpSNegate %int %i  OpBranch %join
        %end = OpLabel  %r = OpCopyObject %int %chosen";
    let assembly = Assembly { globals: "%step = OpConstant %long 0x100000001", ..code(text) };
    assembly.kernel().assert_each(&[], |i| if i == 1 || i == 3 { 9 } else { -i });
}

fn constants_address_other_constants() {
    let globals =
        "%row = OpTypeArray %int %c2  %grid = OpTypeArray %row %c2  %grids = OpTypePointer UniformConstant %grid
        %cell = OpTypePointer UniformConstant %int  %cells = OpTypePointer UniformConstant %cell
        %first = OpConstantComposite %row %c3 %c5  %second = OpConstantComposite %row %c7 %c11
        %rows = OpConstantComposite %grid %first %second  %table = OpVariable %grids UniformConstant %rows
        %inside = OpSpecConstantOp %cell InBoundsPtrAccessChain %table %c0 %c1 %c0
        %link = OpVariable %cells UniformConstant %inside";
    let text = "%start = OpLoad %cell %link  %odd = OpBitwiseAnd %int %i %c1
        %at = OpPtrAccessChain %cell %start %odd  %r = OpLoad %int %at";
    Assembly { globals, ..code(text) }.kernel().assert_each(&[], |i| [7, 11][i as usize % 2]);
}

fn a_failed_check_ends_the_work_item() {
    let text = "%fits = OpULessThan %bool %i %c3  OpBranchConditional %fits %good %bad
        %bad = OpLabel  OpStore %own %c16  OpUnreachable
        %good = OpLabel  %r = OpCopyObject %int %i";
    code(text).kernel().assert_each(&[], |i| if i < 3 { i } else { 16 });
}

fn floats_round_to_bfloat16() {
    let assembly = Assembly {
        needs: r#"OpCapability Int16  OpCapability !6115  OpExtension "SPV_INTEL_bfloat16_conversion""#,
        notes: "",
        globals: "%short = OpTypeInt 16 0",
        // The raw words are OpConvertFToBF16INTEL and OpConvertBF16ToFINTEL.
        code: "%bits = OpLoad %int %own  %x = OpBitcast %float %bits
            !0x000417e4 %short %brief %x  !0x000417e5 %float %y %brief  %r = OpBitcast %int %y",
    };
    let values = Buffer::<u32>::new(&[0x3f80_8000, 0x3f81_8000, 0xbf80_8001, 0x7f7f_ffff, 0x7f80_0001]);
    assembly.kernel().run(5, &[&values]);
    assert_eq!(values.read(), [0x3f80_0000, 0x3f82_0000, 0xbf81_0000, 0x7f80_0000, 0x7fc0_0000]);
}

fn groups_multiply_and_combine_bits() {
    const GROUP: i32 = 75;
    let needs = r#"OpCapability GroupUniformArithmeticKHR  OpExtension "SPV_KHR_uniform_group_instructions""#;
    let term = |i: i32| (i * i * 6) | 1;
    for (instruction, form, apply, identity) in [
        ("IMul", "InclusiveScan", i32::wrapping_mul as fn(i32, i32) -> i32, 1),
        ("BitwiseAnd", "ExclusiveScan", |a, b| a & b, -1),
        ("BitwiseOr", "InclusiveScan", |a, b| a | b, 0),
        ("BitwiseXor", "Reduce", |a, b| a ^ b, 0),
    ] {
        let text = format!(
            "%a = OpIMul %int %i %i  %b = OpIMul %int %a %c6  %term = OpBitwiseOr %int %b %c1
            %r = OpGroup{instruction}KHR %int %c2 {form} %term"
        );
        let end = |i| if form == "Reduce" { GROUP } else { i + i32::from(form == "InclusiveScan") };
        let out = Assembly { needs, ..code(&text) }.kernel().map::<i32>((GROUP as usize, GROUP as usize), &[]);
        assert_same(out, (0..GROUP).map(|i| (0..end(i)).map(term).fold(identity, apply)));
    }
}

fn split_barriers_order_local_memory() {
    let assembly = Assembly {
        needs: r#"OpCapability SplitBarrierINTEL  OpExtension "SPV_INTEL_split_barrier""#,
        notes: "",
        globals: "%cell = OpTypePointer Workgroup %int  %total = OpVariable %cell Workgroup
            %release = OpConstant %int 0x104  %acquire = OpConstant %int 0x102",
        code: "OpStore %total %c0  OpControlBarrier %c2 %c2 %release  %old = OpAtomicIAdd %int %total %c2 %c0 %i
            OpControlBarrierArriveINTEL %c2 %c2 %release  OpControlBarrierWaitINTEL %c2 %c2 %acquire
            %r = OpLoad %int %total",
    };
    assert_eq!(assembly.kernel().map::<i32>((200, 200), &[]), [199 * 100; 200]);
}

fn strings_print_from_any_storage_class() {
    for class in ["UniformConstant", "CrossWorkgroup", "Function"] {
        let globals = &format!(
            "%text = OpTypeArray %char %c4  %texts = OpTypePointer {class} %text  %chars = OpTypePointer {class} %char
            %percent = OpConstant %char 37  %d = OpConstant %char 100  %space = OpConstant %char 32
            %end = OpConstantNull %char  %letters = OpConstantComposite %text %percent %d %space %end
            %format = OpVariable %texts {class} %letters"
        );
        let text = "%start = OpBitcast %chars %format  %r = OpExtInst %int %std printf %start %i";
        let mut kernel = Assembly { notes: "OpDecorate %format Constant", globals, ..code(text) }.kernel();
        assert_eq!(capture(|| _ = kernel.map::<i32>((3, 3), &[])), "0 1 2 ", "{class}");
    }
}

/// `any` keeps its integer operand, an alignment of 128 is negative, a null event has a spare operand, and a copy
/// goes to a whole array.
fn clangs_invalid_forms_mean_what_the_source_did() {
    let source = "kernel void run(global int *out, global const int *in) {
        local int first[5];
        event_t copy = async_work_group_copy(first, in, 2, 0);
        wait_group_events(1, &copy);
        int i = get_global_id(0);
        long16 wide = i;
        out[i] = first[1] + wide.sf + 1000 * any((int2)(i - 4, 1)); }";
    let mut kernel = Program::from_spirv(&spirv_of(source, "-O0"), "").kernel("run");
    kernel.assert_each(&[&Buffer::new(&[9, 50])], |i| 50 + i + 1000 * i32::from(i < 4));
}
