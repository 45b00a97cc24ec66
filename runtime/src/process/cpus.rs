//! The CPUs that the process may use.
//!
//! Linux has an affinity mask for each thread, and none for a process. The union of all threads' masks stands for one:
//! `taskset` narrows it, and a single thread that pins itself does not.

use std::os::unix::thread::JoinHandleExt;
use std::{fs, thread};

use libc::{cpu_set_t, pid_t};

use super::{PerProcess, without_signals};

/// The words of a `cpu_set_t`.
#[derive(PartialEq)]
pub struct Cpus([u64; size_of::<cpu_set_t>() / 8]);

/// Reads the masks of the threads that exist now.
impl Default for Cpus {
    fn default() -> Self {
        let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let ids = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
        ids.map(Cpus::of_thread).fold(Cpus::of_thread(0), Cpus::union)
    }
}

impl Cpus {
    /// As they were at the first call, which the platform makes when it is first listed.
    pub fn of_process() -> &'static Cpus {
        static CPUS: PerProcess<Cpus> = PerProcess::new();
        CPUS.get()
    }

    /// Thread 0 is the caller. One that has ended has no CPUs.
    fn of_thread(id: pid_t) -> Cpus {
        let mut words = [0; _];
        // SAFETY: the words have the size of a set.
        unsafe { libc::sched_getaffinity(id, size_of::<cpu_set_t>(), words.as_mut_ptr().cast()) };
        Cpus(words)
    }

    pub fn of(numbers: impl Iterator<Item = usize>) -> Cpus {
        let mut cpus = Cpus([0; _]);
        numbers.for_each(|number| cpus.0[number / 64] |= 1 << (number % 64));
        cpus
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|number| self.0[number / 64] >> (number % 64) & 1 != 0)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The calling thread must be one of the runtime's.
    pub fn confine_caller(&self) {
        // SAFETY: the size is the set's own.
        unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), self.0.as_ptr().cast()) };
    }

    fn union(self, other: Cpus) -> Cpus {
        Cpus(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    /// Lets a thread run on all of these, whatever mask it has inherited.
    pub fn allow<T>(&self, thread: &thread::JoinHandle<T>) {
        // SAFETY: the handle keeps the thread's id valid, and the size is the set's own.
        unsafe { libc::pthread_setaffinity_np(thread.as_pthread_t(), size_of::<cpu_set_t>(), self.0.as_ptr().cast()) };
    }

    /// How many threads can run at once on these, within the cgroup's quota.
    pub fn parallelism(&self) -> usize {
        let count = || thread::available_parallelism().map_or(1, usize::from);
        if Cpus::of_thread(0) == *self {
            return count();
        }
        // The standard library asks about the calling thread, whose mask is not ours to change.
        let count_on_all = || {
            self.confine_caller();
            count()
        };
        let counted = thread::scope(|scope| {
            without_signals(|| thread::Builder::new().spawn_scoped(scope, count_on_all)).ok()?.join().ok()
        });
        counted.unwrap_or_else(count)
    }
}
