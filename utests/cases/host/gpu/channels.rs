//! Queues that run side by side, and waits between them on the device.

use super::*;

cases![once:
    kernels_of_two_queues_meet,
    a_copy_overlaps_a_kernel,
    the_device_waits_for_another_queue,
    chains_across_queues_keep_their_order_and_times,
    a_write_follows_a_read_of_the_same_bytes,
    several_kernels_print_at_once,
];

/// Kernels that each set a flag, and wait for another.
pub struct Meeting {
    pub flags: Buffer<i32>,
    kernel: Kernel,
}

impl Meeting {
    pub fn new() -> Meeting {
        gpu_only();
        let mut kernel = kernel("gpu", "meet");
        // Loading its code may wait for running kernels, so that happens here.
        assert_eq!(kernel.map::<i32>(1, &[&Buffer::<i32>::zeros(1), &0, &0]), [1]);
        Meeting { flags: Buffer::zeros(3), kernel }
    }

    /// Gives the launch, and the buffer that tells whether the other flag came.
    pub fn start(&mut self, queue: &Owned, own: i32, other: i32, earlier: Option<&Owned>) -> (Owned, Buffer<i32>) {
        let met = Buffer::zeros(1);
        self.kernel.set(&[&met, &self.flags, &own, &other]);
        (launch(queue.raw(), &self.kernel, 1, earlier), met)
    }

    /// Sets flag 1 from the shared queue.
    pub fn release(&self) {
        // SAFETY: the write blocks, and the buffer has room.
        unsafe { enqueue!(clEnqueueWriteBuffer(queue(), self.flags.raw(), CL_TRUE, 4, 4, void(&1_i32))) };
    }
}

pub fn has_met((event, met): (Owned, Buffer<i32>)) -> bool {
    wait(&event);
    met.read() == [1]
}

fn kernels_of_two_queues_meet() {
    gpu_only();
    let queues = [0, 0, OUT_OF_ORDER].map(new_queue);
    for (first, second) in [(0, 1), (2, 2)] {
        let mut meeting = Meeting::new();
        let launches = [meeting.start(&queues[first], 0, 1, None), meeting.start(&queues[second], 1, 0, None)];
        assert_eq!(launches.map(has_met), [true; 2]);
    }
}

fn a_copy_overlaps_a_kernel() {
    let mut meeting = Meeting::new();
    let waiting = meeting.start(&new_queue(0), 0, 1, None);
    meeting.release();
    assert!(has_met(waiting));
}

fn the_device_waits_for_another_queue() {
    let mut meeting = Meeting::new();
    let first = meeting.start(&new_queue(0), 0, 1, None);
    let second = meeting.start(&new_queue(0), 2, 0, Some(&first.0));
    assert_eq!(status_of(&second.0), CL_SUBMITTED);
    std::thread::sleep(Duration::from_millis(20));
    assert_eq!(meeting.flags.read()[2], 0);
    meeting.release();
    wait(&second.0);
    assert_eq!(status_of(&first.0), CL_COMPLETE);
    assert_eq!([first, second].map(has_met), [true; 2]);
}

/// With more queues, and more unordered commands, than a GPU has channels.
unsafe fn chains_across_queues_keep_their_order_and_times() {
    for (queues, flags) in [(2, 0), (70, 0), (1, OUT_OF_ORDER)] {
        let queues = Vec::from_iter((0..queues).map(|_| new_queue(flags | CL_QUEUE_PROFILING_ENABLE)));
        let (buffer, scratch) = (Buffer::<u32>::zeros(64), Buffer::<u32>::zeros(1));
        let (mut slow, mut step) = (kernel("host", "churn"), affine(&buffer, 1, 0));
        wait(&launch(queue(), &step, 64, None));
        slow.set(&[&scratch, &5_000_000_u32]);
        let mut events = vec![launch(queues[0].raw(), &slow, 1, None)];
        for (term, queue) in (0..500_u32).zip(queues.iter().cycle()) {
            step.set(&[&buffer, &3_u32, &term]);
            events.push(launch(queue.raw(), &step, 64, events.last()));
        }
        wait(events.last().unwrap());
        assert!(events.iter().all(|event| status_of(event) == CL_COMPLETE));
        assert_eq!(buffer.read(), [(0..500).fold(0_u32, |x, term| x.wrapping_mul(3).wrapping_add(term)); 64]);
        let ends = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END];
        let times = |event: &Owned| ends.map(|end| info!(u64, clGetEventProfilingInfo(event.raw(), end)));
        assert!(events.iter().flat_map(times).is_sorted());
    }
}

/// Up to 256 small reads are in flight.
unsafe fn a_write_follows_a_read_of_the_same_bytes() {
    for (reads, writer) in [(1, 0), (1, 1), (300, 1)] {
        let (queues, mut bytes) = ([0, 0].map(new_queue), vec![0_u32; reads]);
        let (source, target) = (Buffer::<u32>::zeros(reads), Buffer::<u32>::zeros(reads));
        let mut slow = kernel("host", "churn");
        slow.set(&[&source, &2_000_000_u32]);
        launch(queues[0].raw(), &slow, reads, None);
        for (index, place) in bytes.iter_mut().enumerate() {
            enqueue!(clEnqueueReadBuffer(queues[0].raw(), source.raw(), CL_FALSE, 4 * index, 4, void_mut(place)));
        }
        let read = enqueue!(clEnqueueMarkerWithWaitList(queues[0].raw()));
        let (queue, from) = (queues[writer].raw(), void(&bytes[..]));
        wait(&enqueue!(clEnqueueWriteBuffer(queue, target.raw(), CL_FALSE, 0, 4 * reads, from) after read));
        assert_ne!(source.read(), vec![0; reads]);
        assert_same(target.read(), source.read());
    }
}

fn several_kernels_print_at_once() {
    const ITEMS: usize = 50_000;
    let mut print = kernel("gpu", "print_ids");
    let text = capture(|| {
        let start = |label: i32| {
            print.set(&[&label]);
            launch(new_queue(0).raw(), &print, ITEMS, None)
        };
        [0, 1, 2, 3].map(start).iter().for_each(wait);
    });
    assert_eq!(text.lines().count(), 4 * ITEMS);
    for label in 0..4 {
        let own = text.lines().filter(|line| line.starts_with(&label.to_string())).map(str::to_owned);
        assert_same(Vec::from_iter(own), (0..ITEMS).map(|item| format!("{label} {item}")));
    }
}
