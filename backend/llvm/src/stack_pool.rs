//! Bounds the number of compiler stacks, so that any number of threads can build under a limit on memory.
//!
//! A thread waits when all are in use. A stack passes straight to a waiting thread, and is unmapped if there is none.

use std::io;

use cruller_sync::{Condvar, LazyLock, Mutex};

use crate::Stack;

pub const STACK_BYTES: usize = 256 << 20;
/// There are more stacks than CPUs, so that a short compilation seldom waits for a stack behind long ones.
const STACKS_PER_CPU: usize = 4;
/// The stacks take at most the process's limit on memory divided by this.
const LIMIT_DIVISOR: u64 = 4;

struct Pool {
    /// Those that exist, in use or spare.
    mapped: usize,
    waiting: usize,
    /// Never more than `waiting`.
    spare: Vec<Stack>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { mapped: 0, waiting: 0, spare: Vec::new() });
static RETURNED: Condvar = Condvar::new();

/// `work` must not unwind. Fails only if the system refuses a stack while no other is in use.
pub fn lend(work: impl FnOnce(&Stack)) -> io::Result<()> {
    let stack = take()?;
    work(&stack);
    let mut pool = POOL.lock();
    if pool.waiting > pool.spare.len() {
        pool.spare.push(stack);
        RETURNED.notify_one();
    } else {
        drop(stack);
        pool.mapped -= 1;
    }
    Ok(())
}

fn take() -> io::Result<Stack> {
    let mut pool = POOL.lock();
    if pool.mapped == 0 || pool.mapped < most_stacks() {
        match Stack::new(STACK_BYTES) {
            Ok(stack) => {
                pool.mapped += 1;
                return Ok(stack);
            }
            Err(error) if pool.mapped == 0 => return Err(error),
            Err(_) => {}
        }
    }
    pool.waiting += 1;
    let mut pool = RETURNED.wait_while(pool, |pool| pool.spare.is_empty());
    pool.waiting -= 1;
    Ok(pool.spare.pop().expect("the wait has ended"))
}

fn most_stacks() -> usize {
    // SAFETY: `sysconf` has no precondition.
    static CPUS: LazyLock<usize> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as _);
    let limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: `limit` is a valid place for the answer.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    };
    let bytes = limit(libc::RLIMIT_AS).min(limit(libc::RLIMIT_DATA)) / LIMIT_DIVISOR;
    (bytes as usize / STACK_BYTES).min(STACKS_PER_CPU * *CPUS)
}
