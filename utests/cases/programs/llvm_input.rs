//! Programs given as LLVM IR, which reach the types and intrinsics that OpenCL C makes only by chance.

use cruller_utests::*;

cases![once: integers_of_any_width, integers_of_256_bits, float_classes, overlapping_moves, packed_booleans];
cases![once: files_that_hold_no_program_are_refused];

/// Each item reads `%a` and `%b` and writes each result, as 128 bits, to a row of its own.
fn integer_kernel(bits: u32, results: &[String]) -> Kernel {
    let resize = |name: &str, from: u32, to: u32| match from.cmp(&to) {
        std::cmp::Ordering::Less => format!("zext i{from} {name} to i{to}"),
        std::cmp::Ordering::Equal => format!("freeze i{to} {name}"),
        std::cmp::Ordering::Greater => format!("trunc i{from} {name} to i{to}"),
    };
    let mut body = format!(
        "%pair = getelementptr [2 x i128], ptr addrspace(1) %in, i64 %id
         %both = load [2 x i128], ptr addrspace(1) %pair
         %a128 = extractvalue [2 x i128] %both, 0
         %b128 = extractvalue [2 x i128] %both, 1
         %a = {}\n%b = {}\n%n128 = and i128 %b128, 255\n%count = urem i128 %n128, {bits}\n%n = {}\n",
        resize("%a128", 128, bits),
        resize("%b128", 128, bits),
        resize("%count", 128, bits),
    );
    for (index, code) in results.iter().enumerate() {
        let code = format!(
            "{code}\n%w# = {}\n%p# = getelementptr [{} x i128], ptr addrspace(1) %out, i64 %id, i64 #
             store i128 %w#, ptr addrspace(1) %p#\n",
            resize("%r#", bits, 128),
            results.len(),
        );
        body += &code.replace('#', &index.to_string()).replace('T', &format!("i{bits}"));
    }
    llvm_kernel(&body)
}

fn llvm_kernel(body: &str) -> Kernel {
    let text = format!(
        "target triple = \"spir64\"
         declare spir_func i64 @_Z13get_global_idj(i32)
         define spir_kernel void @run(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
             %id = call spir_func i64 @_Z13get_global_idj(i32 0)
             {body}
             ret void
         }}"
    );
    Program::from_llvm(&text).kernel("run")
}

/// Two operands of one width, unsigned and signed, and a shift count.
#[derive(Clone, Copy)]
struct Operands {
    bits: u32,
    a: u128,
    b: u128,
    sa: i128,
    sb: i128,
    n: u32,
}

impl Operands {
    fn new(bits: u32, [a, b]: [u128; 2]) -> Operands {
        let (spare, n) = (128 - bits, (b & 255) as u32 % bits);
        let [sa, sb] = [a, b].map(|value| (value << spare) as i128 >> spare);
        Operands { bits, a: a << spare >> spare, b: b << spare >> spare, sa, sb, n }
    }

    fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    fn clamp(self, value: i128) -> i128 {
        value.clamp(!(self.max() >> 1) as i128, (self.max() >> 1) as i128)
    }

    fn overflows(self, exact: Option<i128>) -> Option<u128> {
        Some(exact.is_none_or(|exact| self.clamp(exact) != exact).into())
    }
}

/// Code that defines `%r#` of type `T`, and its value where that is specified.
type Operation = (String, fn(Operands) -> Option<u128>);

fn operations() -> Vec<Operation> {
    let plain = |code: &str| format!("%r# = {code}");
    let call = |name: &str, args: &str| format!("%r# = call T @llvm.{name}.T({args})");
    let flag = |code: &str| format!("%f# = {code}\n%r# = select i1 %f#, T 1, T 0");
    let overflow = |name: &str| {
        let pair = format!("%o# = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)\n");
        pair + &flag("extractvalue {T, i1} %o#, 1")
    };
    let through = |to: &str, back: &str| format!("%d# = {to}\n%h# = fmul double %d#, 0.5\n%r# = {back}");
    vec![
        (plain("add T %a, %b"), |x| Some(x.a.wrapping_add(x.b))),
        (plain("sub T %a, %b"), |x| Some(x.a.wrapping_sub(x.b))),
        (plain("mul T %a, %b"), |x| Some(x.a.wrapping_mul(x.b))),
        (plain("udiv T %a, %b"), |x| x.a.checked_div(x.b)),
        (plain("urem T %a, %b"), |x| x.a.checked_rem(x.b)),
        (plain("sdiv T %a, %b"), |x| x.sa.checked_div(x.sb).filter(|&q| x.clamp(q) == q).map(|q| q as u128)),
        (plain("srem T %a, %b"), |x| x.sa.checked_rem(x.sb).filter(|_| x.sb != -1).map(|r| r as u128)),
        (plain("shl T %a, %n"), |x| Some(x.a << x.n)),
        (plain("lshr T %a, %n"), |x| Some(x.a >> x.n)),
        (plain("ashr T %a, %n"), |x| Some((x.sa >> x.n) as u128)),
        (flag("icmp slt T %a, %b"), |x| Some((x.sa < x.sb).into())),
        (flag("icmp uge T %a, %b"), |x| Some((x.a >= x.b).into())),
        (flag("icmp eq T %a, %b"), |x| Some((x.a == x.b).into())),
        (call("ctpop", "T %a"), |x| Some(x.a.count_ones().into())),
        (call("ctlz", "T %a, i1 false"), |x| Some((x.a.leading_zeros() + x.bits - 128).into())),
        (call("cttz", "T %a, i1 false"), |x| Some(x.a.trailing_zeros().min(x.bits).into())),
        (call("bitreverse", "T %a"), |x| Some(x.a.reverse_bits() >> (128 - x.bits))),
        (call("abs", "T %a, i1 false"), |x| Some(x.sa.unsigned_abs())),
        (call("smax", "T %a, T %b"), |x| Some(x.sa.max(x.sb) as u128)),
        (call("umin", "T %a, T %b"), |x| Some(x.a.min(x.b))),
        (call("sadd.sat", "T %a, T %b"), |x| Some(x.clamp(x.sa.saturating_add(x.sb)) as u128)),
        (call("ssub.sat", "T %a, T %b"), |x| Some(x.clamp(x.sa.saturating_sub(x.sb)) as u128)),
        (call("uadd.sat", "T %a, T %b"), |x| Some(x.a.saturating_add(x.b).min(x.max()))),
        (call("usub.sat", "T %a, T %b"), |x| Some(x.a.saturating_sub(x.b))),
        (call("fshl", "T %a, T %b, T %n"), |x| Some(x.a << x.n | x.b.unbounded_shr(x.bits - x.n))),
        (call("fshr", "T %a, T %b, T %n"), |x| Some(x.b >> x.n | x.a.unbounded_shl(x.bits - x.n))),
        (overflow("sadd"), |x| x.overflows(x.sa.checked_add(x.sb))),
        (overflow("ssub"), |x| x.overflows(x.sa.checked_sub(x.sb))),
        (overflow("smul"), |x| x.overflows(x.sa.checked_mul(x.sb))),
        (overflow("umul"), |x| Some(x.a.checked_mul(x.b).is_none_or(|product| product > x.max()).into())),
        (through("uitofp T %a to double", "fptoui double %h# to T"), |x| Some((x.a as f64 / 2.0) as u128)),
        (through("sitofp T %a to double", "fptosi double %h# to T"), |x| Some((x.sa as f64 / 2.0) as i128 as u128)),
        (through("sitofp i128 %a128 to double", "call T @llvm.fptosi.sat.T.f64(double %h#)"), |x| {
            (x.bits == 128).then_some((x.sa as f64 / 2.0) as i128 as u128)
        }),
    ]
}

/// Every pair of some numbers around the edges of the width and of the limbs.
fn edge_pairs(bits: u32) -> Vec<[u128; 2]> {
    let (top, mixed) = (1_u128 << (bits - 1), 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834_u128);
    let values = [0, 1, 7, 64, top, top - 1, u128::MAX, u64::MAX.into(), 1 << 64, mixed, !mixed, mixed >> 50];
    values.iter().flat_map(|&a| values.map(|b| [a, b])).collect()
}

fn run_on_pairs(kernel: &mut Kernel, pairs: &[[u128; 2]], results: usize) -> Vec<u128> {
    let out = Buffer::<u128>::zeros(pairs.len() * results);
    kernel.run(pairs.len(), &[&out, &Buffer::new(pairs)]);
    out.read()
}

fn integers_of_any_width() {
    let operations = operations();
    let codes: Vec<_> = operations.iter().map(|(code, _)| code.clone()).collect();
    for bits in [1, 5, 24, 32, 48, 64, 65, 96, 128] {
        let pairs = edge_pairs(bits);
        let results = run_on_pairs(&mut integer_kernel(bits, &codes), &pairs, codes.len());
        for (&pair, row) in pairs.iter().zip(results.chunks(codes.len())) {
            let operands = Operands::new(bits, pair);
            for ((code, expected), &actual) in operations.iter().zip(row) {
                let expected = expected(operands).map(|value| value & operands.max());
                assert_eq!(expected.unwrap_or(actual), actual, "i{bits}, {pair:x?}: {code}");
            }
        }
    }
}

fn integers_of_256_bits() {
    let codes = [
        "%m# = mul T %a, %b\n%one# = freeze T 1\n%d# = or T %b, %one#\n%s# = add T %m#, %a\n%r# = udiv T %s#, %d#",
        "%s# = shl T %a, %n\n%r# = lshr T %s#, 130",
        "%s# = sub T %a, %b\n%r# = ashr T %s#, 200",
    ];
    let pairs: Vec<_> = edge_pairs(128).into_iter().filter(|[_, b]| b % 2 == 0).collect();
    let expected = pairs.iter().flat_map(|&[a, b]| {
        let n = (b & 255) as u32;
        [
            a,
            if n < 130 { a.unbounded_shr(130 - n) } else { (a << (n - 130)) & (u128::MAX >> 2) },
            u128::from(a < b).wrapping_neg(),
        ]
    });
    assert_same(run_on_pairs(&mut integer_kernel(256, &codes.map(String::from)), &pairs, codes.len()), expected);
}

fn float_classes() {
    let masks = [1, 2, 3, 0x60, 0x90, 0x108, 0x204, 0x0c, 0x1c1, 0x2aa, 0x155];
    let mut body =
        "%p = getelementptr float, ptr addrspace(1) %in, i64 %id\n%x = load float, ptr addrspace(1) %p\n".to_owned();
    for (index, mask) in masks.iter().enumerate() {
        body += &format!(
            "%c{index} = call i1 @llvm.is.fpclass.f32(float %x, i32 {mask})\n%z{index} = zext i1 %c{index} to i8
             %p{index} = getelementptr [11 x i8], ptr addrspace(1) %out, i64 %id, i64 {index}
             store i8 %z{index}, ptr addrspace(1) %p{index}\n"
        );
    }
    // One number of each class, in LLVM's order.
    let numbers: [u32; 10] =
        [0xffa0_0000, 0x7fc0_0000, 0xff80_0000, 0x8080_0000, 0x807f_ffff, 1 << 31, 0, 1, 0x7f7f_ffff, 0x7f80_0000];
    let out = llvm_kernel(&body).map::<[u8; 11]>(numbers.len(), &[&Buffer::new(&numbers)]);
    assert_same(out, (0..10).map(|class| masks.map(|mask| (mask >> class & 1) as u8)));
}

fn overlapping_moves() {
    let mut kernel = llvm_kernel(
        "%task = load [3 x i64], ptr addrspace(1) %in
         %to = extractvalue [3 x i64] %task, 0\n%from = extractvalue [3 x i64] %task, 1
         %size = extractvalue [3 x i64] %task, 2
         %t = getelementptr i8, ptr addrspace(1) %out, i64 %to\n%f = getelementptr i8, ptr addrspace(1) %out, i64 %from
         call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %t, ptr addrspace(1) %f, i64 %size, i1 false)
         %tail = getelementptr i8, ptr addrspace(1) %out, i64 200
         %byte = trunc i64 %size to i8
         call void @llvm.memset.p1.i64(ptr addrspace(1) align 4 %tail, i8 %byte, i64 300, i1 false)",
    );
    for [to, from, size] in [[3, 10, 150], [10, 3, 150], [5, 9, 0]] {
        let mut expected: Vec<u8> = (0..512).map(|index| index as u8).collect();
        let bytes = Buffer::new(&expected);
        kernel.run(1, &[&bytes, &Buffer::new(&[to, from, size])]);
        expected.copy_within(from..from + size, to);
        expected[200..500].fill(size as u8);
        assert_same(bytes.read(), expected);
    }
}

fn packed_booleans() {
    let mut kernel = llvm_kernel(
        "%p = getelementptr i8, ptr addrspace(1) %in, i64 %id\n%bits = load <8 x i1>, ptr addrspace(1) %p
         %mixed = shufflevector <8 x i1> %bits, <8 x i1> poison, <6 x i32> <i32 7, i32 6, i32 5, i32 4, i32 3, i32 2>
         %pair = bitcast <6 x i1> %mixed to <2 x i3>\n%wide = zext <2 x i3> %pair to <2 x i8>
         %q = getelementptr i16, ptr addrspace(1) %out, i64 %id\nstore <2 x i8> %wide, ptr addrspace(1) %q",
    );
    let out = kernel.map::<[u8; 2]>(256, &[&Buffer::from_fn(256, |index| index as u8)]);
    assert_same(out, (0..=255_u8).map(|byte| [byte.reverse_bits() & 7, byte.reverse_bits() >> 3 & 7]));
}

fn files_that_hold_no_program_are_refused() {
    let folder = scratch_dir();
    let [prose, missing] = ["prose", "missing"].map(|name| folder.path().join(name));
    std::fs::write(&prose, "This is no LLVM.").unwrap();
    let paths = [prose, missing, folder.path().into(), named_pipe(&folder)];
    let statuses = paths.map(|path| program_from_llvm(&path).err().map(|error| error.status));
    assert_eq!(statuses, [CL_INVALID_BINARY, CL_INVALID_VALUE, CL_INVALID_VALUE, CL_INVALID_VALUE].map(Some));
}
