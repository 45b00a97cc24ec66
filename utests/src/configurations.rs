//! Trials that run the cases again in child processes, under other settings.
//!
//! The runtime reads its settings once, so each configuration needs a process. All of these trials are named
//! `configurations::...`: `--skip configurations` leaves a single pass over the cases.

use crate::harness::{Case, Scope, skip, trial};
use crate::objects::session::{DEVICE_VARIABLE, OPTIONS_VARIABLE};
use crate::objects::spirv::{CLANG, SPIRV_VARIABLE};
use crate::{CL_DEVICE_TYPE_GPU, Child, ok, platform};
use libtest_mimic::Trial;
use std::env;

/// Set in a child to the name of its configuration.
const NAME_VARIABLE: &str = "UTESTS_CONFIGURATION";

type Setting = (&'static str, String);

fn is_child() -> bool {
    env::var_os(NAME_VARIABLE).is_some()
}

pub(crate) fn includes(case: &Case) -> bool {
    let chosen = env::var("UTESTS_ONLY").map_or(true, |part| case.name().contains(&part));
    chosen && (case.scope == Scope::Everywhere || env::var(NAME_VARIABLE).ok().is_none_or(|name| name == "gpu"))
}

pub(crate) fn trials() -> Vec<Trial> {
    if is_child() {
        return Vec::new();
    }
    let mut trials = vec![trial("configurations::alone", each_case_alone), trial("configurations::gpu", on_gpu)];
    for (name, settings) in cpu_configurations() {
        trials.push(trial(&format!("configurations::{name}"), move || run_cases(&name, &settings)));
    }
    trials
}

fn cpu_configurations() -> Vec<(String, Vec<Setting>)> {
    let unoptimised = (OPTIONS_VARIABLE, "-cl-opt-disable".to_owned());
    let mut all = vec![("unoptimised".to_owned(), vec![unoptimised.clone()])];
    for width in [1, 8, 16, 32] {
        let forced = ("CRULLER_SIMD_WIDTH", width.to_string());
        all.push((format!("width_{width}_optimised"), vec![forced.clone()]));
        all.push((format!("width_{width}_unoptimised"), vec![forced, unoptimised.clone()]));
    }
    all.extend(
        [4, 64].map(|width| (format!("width_{width}_optimised"), vec![("CRULLER_SIMD_WIDTH", width.to_string())])),
    );
    let older_cpus: &[&str] = if cfg!(target_arch = "aarch64") { &["neon"] } else { &["sse2", "sse4", "avx2"] };
    let older = |&cpu: &&str| (cpu.to_owned(), vec![("CRULLER_CPU", cpu.into()), ("CRULLER_GATHERS", "slow".into())]);
    all.extend(older_cpus.iter().map(older));
    // The plans and instructions that the compiler would take for few kernels, or on other CPUs.
    let named = |name: &str, settings: &[(&'static str, &str)]| {
        (name.to_owned(), settings.iter().map(|&(variable, value)| (variable, value.to_owned())).collect())
    };
    all.extend([
        named("forced_plans", &[("CRULLER_FORCE", "walks,prefetches,pieces,streams"), ("CRULLER_GATHERS", "quick")]),
        named("packed_and_solo", &[("CRULLER_FORCE", "packed,solo")]),
        #[cfg(target_arch = "x86_64")]
        named("fair_gathers", &[("CRULLER_GATHERS", "fair"), ("CRULLER_SIMD_WIDTH", "16")]),
        #[cfg(target_arch = "x86_64")]
        named("avx2_quick_gathers", &[("CRULLER_CPU", "avxvnni"), ("CRULLER_GATHERS", "quick")]),
    ]);
    // clang takes too long to make modules for every case.
    for (level, cases) in [("O0", "execution::aggregates"), ("O2", "execution::barriers")] {
        let producer = format!("{CLANG} -{level}");
        if env::var_os("UTESTS_ONLY").is_none() {
            all.push(named(&format!("spirv_{level}"), &[(SPIRV_VARIABLE, &producer), ("UTESTS_ONLY", cases)]));
        }
    }
    all
}

fn run_cases(name: &str, settings: &[Setting]) {
    let child = Child::harness().env(NAME_VARIABLE, name);
    settings.iter().fold(child, |child, (variable, value)| child.env(variable, value)).run();
}

fn on_gpu() {
    if ok(platform().devices(CL_DEVICE_TYPE_GPU)).is_empty() {
        skip("no GPU");
    }
    let settings = [(DEVICE_VARIABLE, "gpu".to_owned()), (OPTIONS_VARIABLE, "-cl-opt-disable".to_owned())];
    run_cases("gpu", &settings[..1]);
    run_cases("gpu_unoptimised", &settings);
}

/// Shows that no case relies on what an earlier one left behind.
fn each_case_alone() {
    for case in inventory::iter::<Case>().filter(|case| case.scope == Scope::Everywhere && includes(case)) {
        Child::harness().with(|command| command.args(["--exact", case.name()])).run();
    }
}
