//! Many threads on shared objects, and many cycles in one process.
//!
//! docs/testing.md lists the variables that make them go on for longer.

use super::*;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

const THREADS: u32 = 32;
const LEAST_ROUNDS: u32 = 40;
const ITEMS: usize = 1000;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// What all threads use at once.
struct Shared {
    queues: Vec<Owned>,
    program: Program,
    /// Every launch of `count` adds 1 to each element.
    counters: Buffer<u32>,
    counted: AtomicU32,
    /// Recent events of launches that succeed, for other threads to wait for.
    events: Mutex<Vec<std::sync::Arc<Owned>>>,
}

/// One thread's view.
struct Actor<'a> {
    shared: &'a Shared,
    number: u32,
    random: fastrand::Rng,
    printed: Vec<String>,
}

impl Actor<'_> {
    fn any_queue(&mut self) -> cl_command_queue {
        self.shared.queues[self.random.usize(..self.shared.queues.len())].raw()
    }

    fn counter_kernel(&self) -> Kernel {
        let mut count = self.shared.program.kernel("count");
        count.set(&[&self.shared.counters]);
        count
    }

    fn count_after_another_threads_event(&mut self) {
        let earlier = self.random.choice(self.shared.events.lock().iter()).cloned();
        let event = launch(self.any_queue(), &self.counter_kernel(), ITEMS, earlier.as_deref());
        self.shared.counted.fetch_add(1, Ordering::Relaxed);
        match self.random.u8(..3) {
            0 => wait(&event),
            // SAFETY: the queue is live.
            1 => unsafe { call!(clFinish(self.any_queue())) },
            _ => {}
        }
        let mut events = self.shared.events.lock();
        events.insert(0, event.into());
        events.truncate(16);
    }

    fn fail_a_chain(&mut self) {
        // SAFETY: the events are live, and the list has one.
        unsafe {
            let gate = user_event();
            let first = launch(self.any_queue(), &self.counter_kernel(), ITEMS, Some(&gate));
            let second = launch(self.any_queue(), &self.counter_kernel(), ITEMS, Some(&first));
            call!(clSetUserEventStatus(gate.raw(), -1));
            call_fails!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &second.raw()));
        }
    }

    fn release_in_a_callback(&mut self) {
        let (inbox, gate, queue) = (Inbox::new(), user_event(), new_queue(self.random.u64(..2) * OUT_OF_ORDER));
        let (count, sender) = (self.counter_kernel(), inbox.sender());
        let event = launch(queue.raw(), &count, ITEMS, Some(&gate));
        self.shared.counted.fetch_add(1, Ordering::Relaxed);
        let objects = (queue, count, new_context(), new_buffer(0, 64));
        on_status(event.raw(), CL_COMPLETE, move |_, status| {
            drop((objects, event));
            sender.send(status).unwrap();
        });
        // SAFETY: the event is live.
        unsafe { call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)) };
        assert_eq!(inbox.next(), CL_COMPLETE);
    }

    fn transfer(&mut self) {
        // SAFETY: the pattern has four bytes, and the blocking read has room for the buffer.
        unsafe {
            let (queue, value, length) = (self.any_queue(), self.random.u32(..), 1 << self.random.u8(..20));
            let (buffer, mut host) = (new_buffer(0, 4 * length), vec![0u32; length]);
            let filled = enqueue!(clEnqueueFillBuffer(queue, buffer.raw(), void(&value), 4, 0, 4 * length));
            let (queue, out) = (self.any_queue(), void_mut(&mut host[..]));
            enqueue!(clEnqueueReadBuffer(queue, buffer.raw(), CL_TRUE, 0, 4 * length, out) after filled);
            assert!(host == vec![value; length]);
        }
    }

    fn build_and_print(&mut self, round: u32) {
        let label = format!("thread {} round {round}", self.number);
        let source = format!(r#"kernel void run() {{ printf("{label} item %d\n", (int)get_global_id(0)); }}"#);
        wait(&launch(self.any_queue(), &build(source).kernel("run"), 3, None));
        self.printed.extend((0..3).map(|item| format!("{label} item {item}")));
    }

    /// Gives the lines that it has had printed.
    fn act(mut self, deadline: Instant) -> Vec<String> {
        for round in (0..).take_while(|&round| round < LEAST_ROUNDS || Instant::now() < deadline) {
            match self.random.u8(..8) {
                _ if (round + self.number).is_multiple_of(LEAST_ROUNDS) => self.build_and_print(round),
                0 => self.fail_a_chain(),
                1 => self.release_in_a_callback(),
                2 => self.transfer(),
                _ => self.count_after_another_threads_event(),
            }
        }
        self.printed
    }
}

/// A kernel that runs on one thread takes no locks, unless another launch has its buffer too.
unsafe fn queues_update_one_buffer_at_once() {
    const CELLS: usize = 50;
    let (cells, program) = (Buffer::<u32>::zeros(CELLS), build(kernel_source("plans")));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let (queue, mut add) = (new_queue(0), program.kernel("add_by_exchange"));
                add.set(&[&cells, &(CELLS as u32)]);
                (0..20).for_each(|_| wait(&launch(queue.raw(), &add, 4000 * CELLS, None)));
            });
        }
    });
    assert_eq!(cells.read(), [4 * 20 * 4000; CELLS]);
}

unsafe fn many_threads_share_queues_programs_and_events() {
    let seconds = setting("UTESTS_STRESS_SECONDS", 0);
    set_time_limit(seconds as u32 + 600);
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let shared = Shared {
        queues: [0, CL_QUEUE_PROFILING_ENABLE, OUT_OF_ORDER, OUT_OF_ORDER].map(new_queue).into(),
        program: build("kernel void count(global uint *p) { atomic_inc(p + get_global_id(0)); }"),
        counters: Buffer::zeros(ITEMS),
        counted: AtomicU32::new(0),
        events: Mutex::default(),
    };
    let mut expected = Vec::new();
    let output = capture(|| {
        std::thread::scope(|scope| {
            let random = |number| fastrand::Rng::with_seed(seed() + u64::from(number));
            let actor = |number| Actor { shared: &shared, number, random: random(number), printed: Vec::new() };
            let threads = Vec::from_iter((0..THREADS).map(actor).map(|actor| scope.spawn(move || actor.act(deadline))));
            expected.extend(threads.into_iter().flat_map(|thread| thread.join().unwrap()));
        });
    });
    shared.queues.iter().for_each(|queue| call!(clFinish(queue.raw())));
    assert_eq!(shared.counters.read(), [shared.counted.into_inner(); ITEMS]);
    let mut lines = Vec::from_iter(output.lines().map(str::to_owned));
    lines.sort_unstable();
    expected.sort_unstable();
    assert_same(lines, expected);
}

/// Runs `cycle` for half of `count` to let pools and caches fill, and then checks that the rest adds little.
fn assert_flat(count: u64, allowed_kib: u64, cycle: impl Fn(u64)) {
    (0..count / 2).for_each(&cycle);
    let before = memory_kib("RssAnon");
    (count / 2..count).for_each(&cycle);
    let after = memory_kib("RssAnon");
    println!("{count} cycles: {before} KiB resident, then {after} KiB");
    assert!(after < before + allowed_kib);
}

fn memory_is_flat_over_builds() {
    set_time_limit(0);
    let child = Child::new(|| {
        let count = setting("UTESTS_STRESS_CYCLES", 60);
        set_time_limit(600 + count as u32);
        assert_flat(count, 2048, |cycle| {
            let source = format!("kernel void run(global ulong *p) {{ p[get_global_id(0)] = {cycle}; }}");
            assert_eq!(build(source).kernel("run").map::<u64>(64, &[]), [cycle; 64]);
        });
    });
    print!("{}", child.env("CRULLER_CACHE", "off").run().stdout);
}

fn cycle_objects_and_commands() {
    // SAFETY: the handles are live, and the pattern has one byte.
    unsafe {
        let unordered = new_queue(OUT_OF_ORDER);
        // Released handles wait in a ring of 8,192 entries, all of whose pages the first half touches.
        assert_flat(18_000, 256, |_| {
            let (_context, queue, buffer, gate) = (new_context(), new_queue(0), new_buffer(0, 256), user_event());
            let first = launch(queue.raw(), &affine(&Handle(buffer.raw()), 1, 1), 64, Some(&gate));
            let second =
                enqueue!(clEnqueueFillBuffer(unordered.raw(), buffer.raw(), void(&0u8), 1, 0, 256) after first);
            call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
            wait(&second);
        });
    }
}

/// With one worker, none can start in the half that is measured.
fn memory_is_flat_over_objects_and_commands() {
    Child::new(cycle_objects_and_commands).env("CRULLER_THREADS", "1").run();
}

unsafe fn memory_is_flat_while_no_worker_is_free() {
    unsafe extern "C" fn never_return(_: *mut c_void) {
        loop {
            std::thread::park();
        }
    }
    cpu_only("only the CPU runs native kernels");
    let child = Child::new(|| {
        let busy = enqueue!(clEnqueueNativeKernel(queue(), Some(never_return), null_mut(), 0, 0, null(), null_mut()));
        while status_of(&busy) > CL_RUNNING {
            std::thread::yield_now();
        }
        cycle_objects_and_commands();
    });
    child.env("CRULLER_THREADS", "1").run();
}

cases![once:
    queues_update_one_buffer_at_once,
    many_threads_share_queues_programs_and_events,
    memory_is_flat_over_builds,
    memory_is_flat_over_objects_and_commands,
    memory_is_flat_while_no_worker_is_free,
];
