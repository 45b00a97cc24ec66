//! What the optimiser must do, and must not.

use cruller_backend::gen_ir::{BinaryOp, Conversion, Inst, Slot, TernaryOp, Type};

use crate::*;

fn loads(unit: &Unit) -> usize {
    count(unit, |op| matches!(op, Op::Load(_)))
}

fn slots(unit: &Unit) -> Vec<Slot> {
    unit.functions.iter().flat_map(|function| function.slots.clone()).collect()
}

#[test]
fn a_vector_access_is_one_message_and_unused_lanes_go() {
    let unit = clean(build("kernel void run(global float *out, global float8 *in) { *out = (in[1] * 3).s5; }", ""));
    assert_eq!((loads(&unit), count(&unit, |op| op == Op::Binary(BinaryOp::FMul))), (1, 1));
}

#[test]
fn an_assignment_to_components_stores_only_those() {
    let stored = |ty: &str, statement: &str, options| {
        let unit = clean(build(format!("kernel void run(global {ty} *p, float4 v) {{ {statement}; }}"), options));
        let stores = unit.functions.iter().flat_map(|own| own.insts()).filter(|inst| matches!(inst.op, Op::Store(_)));
        (loads(&unit), stores.map(|inst| inst.args.len() - 1).sum::<usize>())
    };
    for options in ["", "-cl-opt-disable"] {
        assert_eq!(stored("float4", "p->y = v.x", options), (0, 1));
        assert_eq!(stored("float3", "p->zx = v.lo", options), (0, 2));
        assert_eq!(stored("float16", "p->hi.odd = v", options), (0, 4));
        assert_eq!(stored("float4", "p->xyz *= v.xyz", options), (1, 3));
        assert_eq!(stored("double2", "p->y = v.x", options), (0, 1));
        assert_eq!(stored("short4", "p->y = v.x", options), (1, 4));
        assert_eq!(stored("volatile float4", "p->y = v.x", options), (1, 4));
    }
}

#[test]
fn private_arrays_are_promoted_or_keep_their_type() {
    let fill = "float a[8]; for (int i = 0; i < 8; i++) a[i] = p[i];";
    assert_eq!(slots(&clean(build(kernel(&format!("{fill} *p = a[2] * a[7];")), ""))), []);
    let indexed = clean(build(kernel(&format!("{fill} *p = a[n];")), ""));
    assert_eq!(slots(&indexed), [Slot { element: Type::F32, count: 8, align: 4 }]);
}

#[test]
fn a_large_loop_is_unrolled_on_request() {
    let source = kernel(
        "int w[64]; for (int i = 0; i < 16; i++) w[i] = p[i];
         #pragma unroll
         for (int i = 16; i < 64; i++) w[i] = (w[i - 16] ^ rotate(w[i - 15], 7)) + w[i - 7] * (w[i - 2] >> 3);
         *p = w[63];",
    );
    assert_eq!(slots(&clean(build(source, ""))), []);
}

#[test]
fn a_struct_argument_is_copied_only_when_written() {
    let source = |body| format!("typedef struct {{ int a[40]; }} S; kernel void run(global int *p, S s) {{ {body} }}");
    assert_eq!(slots(&clean(build(source("*p = s.a[*p];"), ""))), []);
    assert_eq!(loads(&clean(build(source("*p = s.a[3];"), ""))), 0);
    assert_eq!(slots(&clean(build(source("s.a[*p]++; *p = s.a[p[1]];"), ""))).len(), 1);
}

#[test]
fn generic_pointers_regain_their_spaces() {
    let source = format!(
        "int sum(int *from, int n) {{ int s = 0; while (n--) s += *from++; return to_local(from) ? 0 : s; }} {}",
        kernel("int own[9] = { n }; *p = sum(p, n) + sum(own, n);")
    );
    let unit = clean(build(source, "-cl-std=CL3.0"));
    assert_eq!(count(&unit, |op| matches!(op, Op::Convert(Conversion::Space) | Op::InSpace(_))), 0, "{unit}");
}

#[test]
fn a_store_to_one_space_does_not_reload_another() {
    let source = "kernel void run(global int *p, local int *l) { int a = *p; *l = a; p[1] = a + *p; }";
    assert_eq!(loads(&clean(build(source, ""))), 1);
}

#[test]
fn restrict_does_not_carry_a_value_across_a_barrier() {
    let source = "kernel void run(global int *p, local int *restrict l) { *l = 1; barrier(1); *p = *l; }";
    assert_eq!(loads(&clean(build(source, ""))), 1);
}

#[test]
fn barriers_are_neither_copied_nor_merged() {
    let source = kernel("for (int i = 0; i < 2; i++) barrier(1); if (n) barrier(1); else barrier(1);");
    assert_eq!(count(&clean(build(source, "")), |op| op == Op::Barrier), 3);
}

#[test]
fn division_by_zero_keeps_the_code_around_it() {
    let unit = clean(build(kernel("int zero = 0; p[0] = n / zero; if (n % zero) p[1] = 2;"), ""));
    assert_eq!(count(&unit, |op| matches!(op, Op::Store(_))), 2);
}

#[test]
fn division_by_a_power_of_two_becomes_a_shift() {
    let source = format!("uint part(uint x, uint by) {{ return x / by; }} {}", kernel("*p = part(*p, 1u << n);"));
    assert_eq!(count(&clean(build(source, "")), |op| op == Op::Binary(BinaryOp::UDiv)), 0);
}

#[test]
fn products_fuse_only_where_the_source_allows() {
    let source = "kernel void run(global float *p) { float product = p[0] * p[1]; *p = p[2] - product; }";
    for (option, fused) in [("", 0), ("-cl-fast-relaxed-math", 1)] {
        assert_eq!(count(&clean(build(source, option)), |op| op == Op::Ternary(TernaryOp::Mad)), fused);
    }
}

#[test]
fn inlining_stops_at_its_budget() {
    let chain: String = (1..30).map(|i| format!("int f{i}(int x) {{ return f{0}(f{0}(x) ^ {i}); }}", i - 1)).collect();
    let source = |last| format!("int f0(int x) {{ return x * x; }} {chain} {}", kernel(&format!("*p = f{last}(n);")));
    assert_eq!(clean(build(source(5), "")).functions.len(), 1);
    let unit = clean(build(source(29), ""));
    assert!(unit.functions.len() > 1 && count(&unit, |_| true) < 20_000);
}

#[test]
fn instructions_keep_their_lines() {
    let unit = clean(build("int f(int x) {\nreturn x * x; }\nkernel void run(global int *p) {\n*p = f(*p); }", ""));
    let product = unit.functions[0].insts().find(|inst| inst.op == Op::Binary(BinaryOp::Mul)).unwrap();
    assert_eq!((unit.source.file_name(product.loc), product.loc.line), ("program.cl", 2));
}

#[test]
fn an_unexpected_arm_is_rare_but_a_loops_exit_is_not() {
    let rare_blocks =
        |body| clean(build(kernel(body), "")).functions[0].blocks.iter().filter(|block| block.rare).count();
    assert_eq!(rare_blocks("if (__builtin_expect(n, 0)) *p = 1; p[n] = 2;"), 1);
    assert_eq!(rare_blocks("while (__builtin_expect(p[n], 1)) n++; *p = n;"), 0);
}

#[test]
fn a_guarded_index_past_a_struct_argument_reads_no_pushed_constant() {
    let source = "typedef struct { int a[4]; } S;
        kernel void run(global int *p, S s, int n) {
            for (int i = 0; i < 8; i++) if (i < n) p[i] = s.a[i];
            p[8] = s.a[*p];
        }";
    let unit = clean(build(source, ""));
    let read = |inst: &Inst| if let Op::Arg { offset } = inst.op { Some(offset) } else { None };
    let mut offsets: Vec<_> = unit.functions[0].insts().filter_map(read).collect();
    offsets.sort();
    assert_eq!(offsets, [0, 8, 12, 16, 20, 24]);
}

#[test]
fn continue_makes_no_inner_loop() {
    let body = "int i = 0, a = 0;
        while (i < n) { if (p[i] > 3) { i += p[i + 1]; p[a] = 1; continue; } a += p[i]; p[i++] = 0; }
        *p = a;";
    let unit = clean(build(kernel(body), ""));
    // Blocks are in reverse post-order, so only an edge to a loop's header leads back.
    let blocks = unit.functions[0].blocks.iter().enumerate();
    let back_edges = blocks.flat_map(|(at, block)| block.successors().filter(move |to| to.index() <= at));
    assert_eq!(back_edges.count(), 1, "{unit}");
}

#[test]
fn labels_of_a_state_machine_share_their_variables() {
    const LABELS: usize = 40;
    let state = |k: usize| {
        let (bit, next) = (1 << (k % 8), (k * 7 + 3) % LABELS);
        format!("L{k}: a += b ^ {k}; b += c; c ^= d; d += a; if (--n < 0) goto end; if (a & {bit}) goto L{next};")
    };
    let states = String::from_iter((0..LABELS).map(state));
    let unit = clean(build(kernel(&format!("int a = n, b = 1, c = 2, d = 3; {states} end: *p = a + b + c + d;")), ""));
    let most_parameters = unit.functions[0].blocks.iter().map(|block| block.params.len()).max().unwrap();
    assert!(most_parameters < LABELS / 2, "{most_parameters}");
}

#[test]
fn only_signed_arithmetic_is_exact() {
    let is_exact = |body| {
        let unit = clean(build(kernel(body), ""));
        let product = unit.functions[0].insts().find(|inst| inst.op == Op::Binary(BinaryOp::Mul)).unwrap();
        unit.functions[0].is_exact(product.results[0])
    };
    assert_eq!(["p[n * 3] = 1;", "p[(uint)n * 3] = 1;"].map(is_exact), [true, false]);
}
