//! Locks that are held only inside a critical section, and the one kind that is not.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{self, PoisonError};
use std::time::{Duration, Instant};

use crate::fork::Section;

#[derive(Default)]
pub struct Mutex<T>(sync::Mutex<T>);

pub struct MutexGuard<'a, T> {
    // Fields drop in order, so the lock is free before the section ends.
    inner: sync::MutexGuard<'a, T>,
    _section: Section,
    mutex: &'a Mutex<T>,
}

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        let section = Section::enter();
        MutexGuard { inner: self.0.lock().unwrap_or_else(PoisonError::into_inner), _section: section, mutex: self }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> MutexGuard<'_, T> {
    /// Runs `work` with the lock released, and takes the lock again.
    pub fn unlocked<R>(self, work: impl FnOnce() -> R) -> (Self, R) {
        let mutex = self.mutex;
        drop(self);
        let result = work();
        (mutex.lock(), result)
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// A waiter sleeps outside its critical section, and passes the fork's gate before it locks again. The standard
/// library's condition variable would lock first. Waits may end spuriously.
#[derive(Default)]
pub struct Condvar {
    notifications: AtomicU32,
}

impl Condvar {
    pub const fn new() -> Self {
        Self { notifications: AtomicU32::new(0) }
    }

    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.sleep(guard, None)
    }

    pub fn wait_timeout<'a, T>(&self, guard: MutexGuard<'a, T>, timeout: Duration) -> MutexGuard<'a, T> {
        self.sleep(guard, Some(libc::timespec { tv_sec: timeout.as_secs() as _, tv_nsec: timeout.subsec_nanos() as _ }))
    }

    pub fn wait_while<'a, T>(&self, mut guard: MutexGuard<'a, T>, holds: impl Fn(&T) -> bool) -> MutexGuard<'a, T> {
        while holds(&guard) {
            guard = self.wait(guard);
        }
        guard
    }

    pub fn wait_timeout_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        timeout: Duration,
        holds: impl Fn(&T) -> bool,
    ) -> MutexGuard<'a, T> {
        let start = Instant::now();
        while let Some(left) = timeout.checked_sub(start.elapsed()).filter(|_| holds(&guard)) {
            guard = self.wait_timeout(guard, left);
        }
        guard
    }

    pub fn notify_one(&self) {
        self.wake(1);
    }

    pub fn notify_all(&self) {
        self.wake(i32::MAX as u32);
    }

    fn sleep<'a, T>(&self, guard: MutexGuard<'a, T>, timeout: Option<libc::timespec>) -> MutexGuard<'a, T> {
        let seen = self.notifications.load(Ordering::Relaxed);
        guard.unlocked(|| self.futex(libc::FUTEX_WAIT, seen, timeout.as_ref())).0
    }

    fn wake(&self, threads: u32) {
        self.notifications.fetch_add(1, Ordering::Relaxed);
        self.futex(libc::FUTEX_WAKE, threads, None);
    }

    fn futex(&self, operation: i32, value: u32, timeout: Option<&libc::timespec>) {
        let timeout = timeout.map_or(std::ptr::null(), std::ptr::from_ref);
        let (word, operation) = (self.notifications.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG);
        // SAFETY: the word and the timeout outlive the call, which only reads them.
        unsafe { libc::syscall(libc::SYS_futex, word, operation, value, timeout) };
    }
}

#[derive(Default)]
pub struct RwLock<T>(sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn read<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        let _section = Section::enter();
        work(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn write<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _section = Section::enter();
        work(&mut self.0.write().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A lock that a fork does not wait for, so it may be held across a wait of any length. It is only for state that a
/// child never uses: that of a running command, or of a GPU. It must not be taken inside a critical section if its
/// holder may enter one.
#[derive(Default)]
pub struct UninheritedMutex<T>(sync::Mutex<T>);

impl<T> UninheritedMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    pub fn lock(&self) -> sync::MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_lock(&self) -> Option<sync::MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }
}
