//! The variant that serves one class of launches: the cost model's choice at first, and then the tuner's.

use std::sync::Arc;
use std::time::Instant;

use cruller_llvm::on_big_stack;
use parking_lot::Mutex;

use super::choose::{assess, choose, runners_up};
use super::class::Class;
use super::store::{Code, Store};
use super::tuner::{Tuner, Verdict};
use super::variant::Variant;

const PURPOSE: &str = "cpu selection";

/// The variants still to try, the most promising last; `None` until they have been listed.
type Untried = Option<Vec<Variant>>;

pub struct Selection {
    pub class: Class,
    state: Mutex<(Tuner<Arc<Code>>, Untried)>,
}

impl Selection {
    /// Goes on from where an earlier process left off, if the disk cache knows.
    pub fn new(store: Store, class: Class) -> Result<Selection, String> {
        let start = Instant::now();
        let (code, untried) = on_big_stack(|| match store.read::<(Variant, Untried)>(PURPOSE, &class) {
            Some((best, untried)) => Ok((store.code(&best, || assess(store.subject, &class, best.clone()))?, untried)),
            None => {
                let choice = choose(store.subject, &class);
                store.write(PURPOSE, &class, &(&choice.variant, Untried::None));
                store.code(&choice.variant.clone(), || choice).map(|code| (code, None))
            }
        })??;
        store.report(&code, start);
        let compile_nanoseconds = code.compile_nanoseconds;
        Ok(Selection { class, state: Mutex::new((Tuner::new(code, compile_nanoseconds), untried)) })
    }

    pub fn code(&self) -> Arc<Code> {
        Arc::clone(self.state.lock().0.current())
    }

    pub fn record(&self, store: Store, code: &Arc<Code>, nanoseconds: f32, items: f32) {
        let mut state = self.state.lock();
        match state.0.record(|other| Arc::ptr_eq(other, code), nanoseconds, items) {
            Verdict::Continue => {}
            Verdict::Decided => store.write(PURPOSE, &self.class, &(&state.0.best.layout.variant, &state.1)),
            Verdict::WantsChallenger => {
                let mut untried = state.1.take();
                drop(state);
                let start = Instant::now();
                // If this fails, the kernel simply goes on as it is.
                let challenger = on_big_stack(|| {
                    let next = untried
                        .get_or_insert_with(|| runners_up(store.subject, &self.class, &code.layout.variant))
                        .pop()?;
                    store.code(&next, || assess(store.subject, &self.class, next.clone())).ok()
                });
                let mut state = self.state.lock();
                state.1 = untried;
                if let Ok(Some(challenger)) = challenger {
                    store.report(&challenger, start);
                    let compile_nanoseconds = challenger.compile_nanoseconds;
                    state.0.challenge(challenger, compile_nanoseconds);
                }
            }
        }
    }
}
