//! Makes a fork wait until no other thread is in a *critical section*: holding a lock, or using LLVM.
//!
//! Each thread counts its open sections in a cell of its own. A fork closes a gate, and waits for every count to reach
//! zero. Only a thread whose count is zero stops at the gate, so whatever the fork waits for can finish.
//!
//! Sections are far more common than forks, so entering one takes no atomic instruction: the fork pays for the memory
//! barrier, with `membarrier`.
//!
//! Invariant: no section calls the application, runs a kernel on the CPU, or waits for a thread outside a section.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering, compiler_fence};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;

/// One thread's count. It has a cache line to itself, and passes to another thread when this one ends.
#[derive(Default)]
#[repr(align(64))]
struct Count {
    sections: AtomicU32,
    is_claimed: AtomicBool,
}

/// A forking thread holds this lock, and other threads wait at the gate by taking it.
static COUNTS: Mutex<Vec<&'static Count>> = Mutex::new(Vec::new());
static GATE_IS_CLOSED: AtomicBool = AtomicBool::new(false);
/// Shared by the long sections. A fork waits for those before it closes the gate, so other work goes on meanwhile.
static LONG_SECTIONS: RwLock<()> = RwLock::new(());

/// What the forking thread holds from [`prepare`] until the fork is over.
type Closed = (Section, MutexGuard<'static, Vec<&'static Count>>, RwLockWriteGuard<'static, ()>);

// The first two have no destructor, so exit handlers can use them.
thread_local! {
    static OWN_COUNT: Cell<Option<&'static Count>> = const { Cell::new(None) };
    static CLOSED: Cell<Option<ManuallyDrop<Closed>>> = const { Cell::new(None) };
    static RELEASE_AT_EXIT: ReleaseCount = const { ReleaseCount };
}

struct ReleaseCount;

impl Drop for ReleaseCount {
    fn drop(&mut self) {
        OWN_COUNT.take().inspect(|count| count.is_claimed.store(false, Ordering::Release));
    }
}

fn counts() -> MutexGuard<'static, Vec<&'static Count>> {
    COUNTS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
fn own_count() -> &'static Count {
    OWN_COUNT.get().unwrap_or_else(claim_count)
}

#[cold]
fn claim_count() -> &'static Count {
    // This fails in a thread that is already ending, whose count is then never reused.
    let _ = RELEASE_AT_EXIT.try_with(|_| ());
    let mut counts = counts();
    let free = counts.iter().copied().find(|count| !count.is_claimed.load(Ordering::Acquire));
    let count = free.unwrap_or_else(|| {
        let new: &Count = Box::leak(Box::default());
        counts.push(new);
        new
    });
    count.is_claimed.store(true, Ordering::Relaxed);
    OWN_COUNT.set(Some(count));
    count
}

/// A critical section of this thread, which lasts until it is dropped. Sections may nest and overlap.
pub struct Section(&'static Count, PhantomData<*const ()>);

impl Section {
    #[inline]
    pub fn enter() -> Section {
        let count = own_count();
        let outer = count.sections.load(Ordering::Relaxed);
        count.sections.store(outer + 1, Ordering::Relaxed);
        compiler_fence(Ordering::SeqCst);
        if GATE_IS_CLOSED.load(Ordering::Acquire) && outer == 0 {
            wait_at_gate(count);
        }
        Section(count, PhantomData)
    }
}

#[cold]
fn wait_at_gate(count: &Count) {
    count.sections.store(0, Ordering::Release);
    let _no_fork = counts();
    count.sections.store(1, Ordering::Relaxed);
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        self.0.sections.store(self.0.sections.load(Ordering::Relaxed) - 1, Ordering::Release);
    }
}

/// Runs `work` as a critical section that may take long, such as a compilation. Sections that `work` leaks end with it.
pub fn long_section<T>(work: impl FnOnce() -> T) -> T {
    let outer = own_count().sections.load(Ordering::Relaxed);
    let _shared = (outer == 0).then(|| LONG_SECTIONS.read());
    let section = Section::enter();
    let result = work();
    section.0.sections.store(outer + 1, Ordering::Relaxed);
    result
}

/// For the `prepare` handler of `pthread_atfork`. Returns when no other thread is in a section, or can enter one.
pub fn prepare() {
    let own = own_count();
    let long_sections = LONG_SECTIONS.write().unwrap_or_else(PoisonError::into_inner);
    // The application's own fork handlers may call the library on this thread.
    let section = Section::enter();
    let counts = counts();
    GATE_IS_CLOSED.store(true, Ordering::SeqCst);
    // After this, each thread either sees the closed gate or has its count seen.
    for command in [libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED] {
        // SAFETY: the call touches no memory.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) };
    }
    for count in counts.iter().filter(|count| !std::ptr::eq(**count, own)) {
        while count.sections.load(Ordering::Acquire) != 0 {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
    CLOSED.set(Some(ManuallyDrop::new((section, counts, long_sections))));
}

/// For the `parent` handler.
pub fn resume_parent() {
    GATE_IS_CLOSED.store(false, Ordering::Release);
    drop(CLOSED.take().map(ManuallyDrop::into_inner));
}

/// For the `child` handler.
pub fn resume_child() {
    GATE_IS_CLOSED.store(false, Ordering::Release);
    if let Some((own, mut counts, _long_sections)) = CLOSED.take().map(ManuallyDrop::into_inner) {
        counts.retain(|count| std::ptr::eq(*count, own.0));
    }
}
