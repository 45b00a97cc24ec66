//! printf while its kernel is still running, and while its reader takes nothing.

use super::*;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicI32, Ordering};

/// For a child: puts a pipe in the place of standard output.
fn pipe_stdout() -> PipeReader {
    let (reader, writer) = io::pipe().unwrap();
    // SAFETY: both descriptors are open.
    assert!(unsafe { libc::dup2(writer.as_raw_fd(), libc::STDOUT_FILENO) } >= 0);
    set_time_limit(120);
    reader
}

#[track_caller]
fn expect(reader: &mut PipeReader, text: &str) {
    let mut bytes = vec![0; text.len()];
    reader.read_exact(&mut bytes).unwrap();
    assert_same(String::from_utf8(bytes).unwrap().lines(), text.lines());
}

fn start(queue: cl_command_queue, kernel: &Kernel, sizes: impl Sizes) -> Owned {
    let client::Range { global, local, .. } = sizes.into_range();
    // SAFETY: the handles are the runtime's, and the cases give a local size for each dimension.
    unsafe {
        enqueue!(clEnqueueNDRangeKernel(
            queue,
            kernel.raw(),
            global.len() as u32,
            null(),
            global.as_ptr(),
            local.as_ptr()
        ))
    }
}

unsafe fn text_ahead_of_a_spinning_item_appears_and_the_rest_keeps_its_order() {
    cpu_only("a GPU does not see the host's writes while a kernel runs");
    Child::new(|| {
        static GO: AtomicI32 = AtomicI32::new(0);
        let mut reader = pipe_stdout();
        let go = own!(clCreateBuffer(context(), CL_MEM_USE_HOST_PTR, 4, GO.as_ptr().cast()), clReleaseMemObject);
        for (name, groups, [x, y], spinner) in [
            ("spins", 1, [1, 1], 0i32),
            ("spins", 1, [8, 3], 19),
            ("spins", 40, [6, 1], 135),
            ("spins", 3, [1, 20], 27),
            ("spins_in_sub_groups", 2, [40, 1], 56),
        ] {
            let mut spins = kernel("printf", name);
            let phase =
                |group, phase| (0..x * y).map(move |item| format!("{phase} {}... done\n", group * x * y + item));
            let all = String::from_iter((0..groups).flat_map(|group| phase(group, 'a').chain(phase(group, 'b'))));
            let mark = format!("b {spinner}...");
            let (ahead, behind) = all.split_at(all.find(&mark).unwrap() + mark.len());
            GO.store(0, Ordering::Relaxed);
            spins.set(&[&Handle(go.raw()), &spinner]);
            let running = start(queue(), &spins, ([groups * x, y], [x, y]));
            expect(&mut reader, ahead);
            assert_eq!(status_of(&running), CL_RUNNING);
            GO.store(1, Ordering::Relaxed);
            wait(&running);
            expect(&mut reader, behind);
        }
    })
    .run();
}

fn text_of_finished_items_appears_while_others_compute() {
    Child::new(|| {
        let (mut reader, mut computes, out) = (pipe_stdout(), kernel("printf", "computes"), Buffer::<u32>::zeros(256));
        computes.set(&[&out, &128, &(1u64 << 44)]);
        let running = start(queue(), &computes, (256, 256));
        // The host does not see a GPU's items end.
        let finished = if on_cpu() { 128 } else { 1 };
        let lines = (0..256).map(|id| format!("a {id}\n")).chain((0..finished).map(|id| format!("b {id}\n")));
        expect(&mut reader, &String::from_iter(lines));
        assert_eq!(status_of(&running), CL_RUNNING);
        // SAFETY: the call has no precondition.
        unsafe { libc::_exit(0) };
    })
    .run();
}

fn a_stalled_reader_loses_nothing_and_holds_up_no_other_queue() {
    const LINES: usize = 1 << 15;
    let child = Child::new(|| {
        let (mut reader, queues) = (pipe_stdout(), [(); 5].map(|()| new_queue(0)));
        let lines = kernel("printf", "lines");
        let printing = queues.each_ref().map(|queue| start(queue.raw(), &lines, (LINES, 64)));
        // No thread waits for this launch, so a worker must run it.
        let (buffer, inbox) = (Buffer::<u32>::zeros(1), Inbox::new());
        std::thread::sleep(Duration::from_secs(1));
        let (other, sender) = (launch(queue(), &affine(&buffer, 1, 7), 1, None), inbox.sender());
        on_status(other.raw(), CL_COMPLETE, move |_, status| sender.send(status).unwrap());
        assert_eq!((inbox.next(), buffer.read()), (CL_COMPLETE, vec![7]));

        std::thread::sleep(Duration::from_secs(11));
        assert!(printing.iter().all(|event| status_of(event) > CL_COMPLETE));
        let mut text = vec![0; queues.len() * LINES * 8];
        reader.read_exact(&mut text).unwrap();
        printing.iter().for_each(wait);
        let mut numbers =
            Vec::from_iter(text.chunks(8).map(|line| str::from_utf8(&line[..7]).unwrap().parse::<usize>().unwrap()));
        numbers.sort_unstable();
        assert_same(numbers, (0..queues.len() * LINES).map(|n| n / queues.len()));
    });
    child.env("CRULLER_THREADS", "2").run();
}

cases![
    text_ahead_of_a_spinning_item_appears_and_the_rest_keeps_its_order,
    text_of_finished_items_appears_while_others_compute,
];
cases![once: a_stalled_reader_loses_nothing_and_holds_up_no_other_queue];
