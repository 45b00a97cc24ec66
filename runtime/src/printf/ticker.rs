//! The thread that calls back each launch that has printed, several times a second, until the launch ends.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use cruller_sync::{Condvar, Mutex, OnceLock, UninheritedMutex};

use crate::plain::error::contain;
use crate::process::{self, PerProcess};

/// Text waits for up to three of these.
const PERIOD: Duration = Duration::from_millis(200);

/// A launch's claim on the ticker, which costs nothing until it is started.
pub struct Ticks<'a> {
    tick: Tick,
    subscription: OnceLock<Arc<Subscription>>,
    borrows: PhantomData<&'a ()>,
}

#[derive(Clone, Copy)]
struct Tick(NonNull<dyn Fn() + Sync>);

// SAFETY: the closure is `Sync`.
unsafe impl Send for Tick {}
// SAFETY: as above.
unsafe impl Sync for Tick {}

/// The lock is held during a call. `None` once the launch has ended.
type Subscription = UninheritedMutex<Option<Tick>>;

#[derive(Default)]
struct Ticker {
    state: Mutex<State>,
    subscribed: Condvar,
}

#[derive(Default)]
struct State {
    /// Those that came in this period. A launch's first tick comes in the next, so a short one has none.
    recent: Vec<Arc<Subscription>>,
    older: Vec<Arc<Subscription>>,
    has_thread: bool,
    /// Whether a launch has come in this period. If none has and none is left, the thread sleeps until one does.
    is_active: bool,
    is_asleep: bool,
}

static TICKER: PerProcess<Ticker> = PerProcess::new();

/// Runs `body`. From when that starts the ticks until it returns, another thread calls `tick` in each period.
pub fn with_ticks<'a, T>(tick: &'a (dyn Fn() + Sync), body: impl FnOnce(&Ticks<'a>) -> T) -> T {
    // SAFETY: this only erases the lifetime. Dropping the `Ticks` takes the pointer back, and waits for a running call.
    let tick = Tick(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), NonNull<dyn Fn() + Sync>>(tick) });
    body(&Ticks { tick, subscription: OnceLock::new(), borrows: PhantomData })
}

impl Ticks<'_> {
    /// Does nothing the second time.
    pub fn start(&self) {
        self.subscription.get_or_init(|| {
            let (ticker, subscription) = (TICKER.get(), Arc::new(Subscription::new(Some(self.tick))));
            let mut state = ticker.state.lock();
            state.recent.push(Arc::clone(&subscription));
            state.is_active = true;
            if std::mem::take(&mut state.is_asleep) {
                ticker.subscribed.notify_one();
            }
            // Without the thread, text still comes in batches and at the launch's end.
            state.has_thread = state.has_thread || process::spawn("cruller-printf", || ticker.serve()).is_ok();
            subscription
        });
    }
}

impl Drop for Ticks<'_> {
    fn drop(&mut self) {
        if let Some(subscription) = self.subscription.get() {
            *subscription.lock() = None;
            let State { recent, older, .. } = &mut *TICKER.get().state.lock();
            [recent, older].into_iter().for_each(|list| list.retain(|other| !Arc::ptr_eq(other, subscription)));
        }
    }
}

impl Ticker {
    fn serve(&self) {
        loop {
            std::thread::sleep(PERIOD);
            for subscription in self.next_period() {
                if let Some(Tick(tick)) = &*subscription.lock() {
                    let _ = contain(|| {
                        // SAFETY: the closure lives until its `Ticks` is dropped, which waits for this lock.
                        (unsafe { tick.as_ref() })();
                        Ok(())
                    });
                }
            }
        }
    }

    /// Gives the subscriptions that are due.
    fn next_period(&self) -> Vec<Arc<Subscription>> {
        let mut state = self.state.lock();
        let due = state.older.clone();
        let State { recent, older, is_active, is_asleep, .. } = &mut *state;
        older.append(recent);
        *is_asleep = !std::mem::take(is_active) && older.is_empty();
        drop(self.subscribed.wait_while(state, |state| state.is_asleep));
        due
    }
}
