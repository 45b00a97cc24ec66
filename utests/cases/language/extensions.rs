//! `asm` statements and aliases.

use super::*;

cases![empty_asm_passes_its_operands_on, empty_asm_hides_a_value, aliases_name_functions_variables_and_kernels];
cases![once: an_alias_serves_another_object, asm_with_instructions_is_refused];

fn empty_asm_passes_its_operands_on() {
    kernel("extensions", "empty_asm").assert_each(&[], |id| 4 * id + 4);
}

fn empty_asm_hides_a_value() {
    kernel("extensions", "rounded_sum").assert_each(&[&8_388_608_f32], |id| (id as f32 / 4.0).round_ties_even());
}

fn aliases_name_functions_variables_and_kernels() {
    for name in ["aliases", "same_kernel", "calls_same_kernel"] {
        kernel("extensions", name).assert_each(&[], |id| 3 * id + 3 + id * id + [10, 20][id as usize & 1]);
    }
}

fn an_alias_serves_another_object() {
    let aliases = r#"static int one(void) { return 1; }
        int f(void) __attribute__((alias("one"))), g(void) __attribute__((weak, alias("one")));"#;
    let main = format!("int f(void); int g(void) {{ return 20; }} {STORE_VALUE}");
    let (aliases, main) = (compile(aliases, b"", &[]), compile(&main, b"-DVALUE=f()+g()", &[]));
    assert_eq!([stored(&link(&[&aliases, &main], b"")), stored(&link(&[&main, &aliases], b""))], [21, 21]);
}

fn asm_with_instructions_is_refused() {
    for source in [
        r##"kernel void k() { __asm__("# a comment\n nop"); }"##,
        r#"kernel void k() { __asm__ goto("jmp %l0" :::: end); end:; }"#,
        r#"__asm__(".byte 0"); kernel void k() {}"#,
    ] {
        assert_contains(&build_error(source, ""), "assembly is not supported, unless it holds no instruction");
    }
    assert_eq!(stored(&build_with(format!(r#"void unused() {{ __asm__("nop"); }} {STORE_VALUE}"#), "-DVALUE=2")), 2);
}
