//! Tests that a trial whose variant fails is logged, and that a bug in one fails the dev profile.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{Selection, survive};
use crate::cache::{Cache, Key};
use crate::cpu::compile::Subject;
use crate::cpu::exec::data::Data;
use crate::cpu::exec::store::{LoadedVariants, Store};
use crate::cpu::exec::{Target, reference};
use crate::cpu::select::class::Class;
use crate::cpu::select::trials::Trial;
use crate::gen_ir::{self, FuncId};
use crate::unit::properties::Properties;
use crate::unit::{Kernel, Unit};
use crate::{Error, Launch};

thread_local!(static LOGGED: RefCell<Vec<Error>> = const { RefCell::new(Vec::new()) });

/// Runs `test` on an empty kernel that has its first variant, and gives what it logs and whether it panics.
fn observe(test: impl FnOnce(Store, &Selection)) -> (Vec<Error>, bool) {
    let kernel = Kernel {
        name: "empty".into(),
        function: FuncId(0),
        args: Vec::new(),
        args_size: 0,
        local_size: 0,
        required_group_size: None,
        required_sub_group_size: None,
        uniform_groups: true,
        flushes_denormals: false,
        attributes: String::new(),
    };
    let unit = Unit { functions: vec![gen_ir::parse("function empty {\nb0:\nreturn\n}").unwrap()], ..Unit::default() };
    let target =
        Target::from_env().unwrap().observed_by(None, |error| LOGGED.with_borrow_mut(|log| log.push(error.clone())));
    let (folder, properties) = (tempfile::tempdir().unwrap(), Properties::of(&unit, &kernel));
    let store = Store {
        subject: Subject { compiler: &target.compiler, unit: &unit, kernel: &kernel, properties: &properties },
        target: &target,
        loaded: &LoadedVariants::default(),
        cache: Some(&(Arc::new(Cache::new(folder.path().join("cache"), 1 << 20)), Key::of(b"unit"))),
        data: &Arc::new(Data::new(&unit.data).unwrap()),
    };
    let class = Class::of(&Launch::typical(&kernel, &properties), &properties, false);
    let selection = Selection::new(store, class).unwrap();
    let panicked = catch_unwind(AssertUnwindSafe(|| test(store, &selection))).is_err();
    (LOGGED.take(), panicked)
}

/// Prepares a trial, as the tuner's thread does, and then asks for the next, as a launch does.
fn starts_a_trial(store: Store, selection: &Selection) -> bool {
    selection.state.lock().progress.untried =
        Some(vec![Trial { variant: reference::variant(), wait_nanoseconds: 0.0 }]);
    selection.prepare_trial(store);
    selection.claim_trial(store);
    !selection.state.lock().tuner.is_resting()
}

#[track_caller]
fn assert_is_a_bug((logged, panicked): (Vec<Error>, bool), cause: &str) {
    let [Error::Bug(text)] = &logged[..] else { panic!("one bug should be logged, not {logged:?}") };
    assert!(text.starts_with("a trial of kernel 'empty' is dropped") && text.contains(cause), "{text}");
    assert_eq!(panicked, cfg!(debug_assertions));
}

#[test]
fn a_sound_variant_logs_nothing() {
    let seen = observe(|store, selection| assert!(starts_a_trial(store, selection)));
    assert_eq!(seen, (vec![], false));
}

#[test]
fn a_variant_that_does_not_load_is_a_bug() {
    let seen = observe(|store, selection| {
        store.write("cpu code", &reference::variant(), &(&selection.first.layout, 1.0_f32, b"no ELF object".to_vec()));
        assert!(!starts_a_trial(store, selection));
    });
    assert_is_a_bug(seen, "the code could not be loaded");
}

#[test]
fn a_variant_that_does_not_compile_is_a_bug() {
    let seen = observe(|store, selection| {
        let store = Store { subject: Subject { unit: &Unit::default(), ..store.subject }, ..store };
        assert!(!starts_a_trial(store, selection));
    });
    assert_is_a_bug(seen, "out of bounds");
}

#[test]
fn a_lack_of_memory_is_only_logged() {
    let seen = observe(|store, _| assert_eq!(survive::<()>(store, Err(Error::NoMemory("no stack".into()))), None));
    assert_eq!(seen, (vec![Error::NoMemory("a trial of kernel 'empty' is dropped: no stack".into())], false));
}
