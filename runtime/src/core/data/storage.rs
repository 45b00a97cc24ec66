//! The bytes of a memory object: one copy in host memory, and one on each device with memory of its own that has used
//! them. A range of a copy is brought up to date when a command is about to use it, so maps and sub-buffers move only
//! their own bytes, and different devices may write different sub-buffers at once.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cruller_sync::{Mutex, fork};

use crate::core::setup::device::{Device, MAX_DEVICES};
use crate::device::Allocation;
use crate::device::host_memory::{HostMemory, Keeper};
use crate::plain::error::Result;

/// What a command will do with a range of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    /// It may read too. All other copies go out of date.
    Write,
    /// The old contents no longer matter.
    Replace,
}

/// A set of copies, with a bit for each device's number. That of the CPU, which is 0, stands for the host.
type Holders = u64;
const HOST: Holders = 1;
const _: () = assert!(MAX_DEVICES <= Holders::BITS as usize);

/// The host copy is pinned once this many times its size has been transferred, which shows that the application maps it
/// again and again. Pinning costs more than one transfer gains.
const TRANSFERS_BEFORE_PINNING: usize = 2;

pub struct Storage {
    pub host: HostMemory,
    /// `None` if all of the context's devices work in host memory, or if the bytes are SVM.
    copies: Option<Mutex<Copies>>,
}

struct Copies {
    on_devices: Vec<(Holders, Box<dyn Allocation>)>,
    /// By its start, the copies in which each run of bytes is up to date: none, if it has never been written.
    /// The last entry only marks the end.
    runs: BTreeMap<usize, Holders>,
    /// A device that can pin the host copy, until that has been tried.
    pinner: Option<Arc<Device>>,
    pin: Option<Keeper>,
    transferred: usize,
}

impl Storage {
    /// `devices` are those that may need a copy.
    pub fn new(host: HostMemory, has_contents: bool, devices: &[Arc<Device>]) -> Arc<Self> {
        let runs = [(0, if has_contents { HOST } else { 0 }), (host.size(), 0)];
        let copies = devices.iter().find(|device| device.driver.own_memory().is_some()).map(|device| {
            let pinner = Some(Arc::clone(device));
            Mutex::new(Copies { on_devices: Vec::new(), runs: runs.into(), pinner, pin: None, transferred: 0 })
        });
        Arc::new(Self { host, copies })
    }

    /// Lets devices copy to and from the host copy directly, if they can.
    pub fn pin(&self) {
        self.copies.iter().for_each(|copies| locked(copies, |copies| copies.pin(&self.host)));
    }

    pub fn move_to_host(&self, range: Range<usize>, intent: Intent) -> Result {
        self.copies
            .as_ref()
            .map_or(Ok(()), |copies| locked(copies, |copies| copies.acquire(&self.host, HOST, range, intent)))
    }

    /// Brings a range to the device, and gives the address there of the whole.
    pub fn address_on(&self, device: &Device, range: Range<usize>, intent: Intent) -> Result<usize> {
        let (Some(copies), Some(memory)) = (&self.copies, device.driver.own_memory()) else {
            return self.move_to_host(range, intent).map(|()| self.host.address());
        };
        let holder = 1 << device.number;
        locked(copies, |copies| {
            let address = match copies.on_device(holder) {
                Some(allocation) => allocation.address(),
                None => {
                    let allocation = memory.allocate(self.host.size())?;
                    let address = allocation.address();
                    copies.on_devices.push((holder, allocation));
                    address
                }
            };
            copies.acquire(&self.host, holder, range, intent).map(|()| address)
        })
    }
}

/// The lock is held until a transfer has ended, so that no other queue finds a copy marked up to date too soon.
fn locked<T>(copies: &Mutex<Copies>, work: impl FnOnce(&mut Copies) -> T) -> T {
    fork::long_section(|| work(&mut copies.lock()))
}

impl Copies {
    fn on_device(&self, holders: Holders) -> Option<&dyn Allocation> {
        self.on_devices.iter().find(|(holder, _)| holder & holders != 0).map(|(_, allocation)| &**allocation)
    }

    fn pin(&mut self, host: &HostMemory) {
        if let (Some(device), Some(pages)) = (self.pinner.take(), host.pages()) {
            self.pin = device.driver.own_memory().and_then(|memory| memory.pin(pages));
        }
    }

    /// The run that holds this byte, and its holders.
    fn run_at(&self, offset: usize) -> (Range<usize>, Holders) {
        let (&start, &holders) = self.runs.range(..=offset).next_back().expect("a run starts at 0");
        (start..self.runs.range(offset + 1..).next().map_or(offset, |(&end, _)| end), holders)
    }

    fn acquire(&mut self, host: &HostMemory, holder: Holders, range: Range<usize>, intent: Intent) -> Result {
        let mut start = range.start;
        while start < range.end {
            let (run, before) = self.run_at(start);
            let part = start..run.end.min(range.end);
            let is_stale = before != 0 && before & holder == 0 && intent != Intent::Replace;
            let readers = if is_stale { self.transfer(host, before, holder, &part)? } else { before };
            let after = if intent == Intent::Read { readers | holder } else { holder };
            start = part.end;
            if after != before {
                self.set(part, after, host.size());
            }
        }
        Ok(())
    }

    /// Copies bytes to `to` by way of the host, and gives their holders after that.
    fn transfer(&mut self, host: &HostMemory, from: Holders, to: Holders, part: &Range<usize>) -> Result<Holders> {
        if self.transferred >= TRANSFERS_BEFORE_PINNING * host.size() {
            self.pin(host);
        }
        self.transferred = self.transferred.saturating_add(part.len());
        let address = host.address() + part.start;
        // SAFETY: the part lies in the storage, and every copy has the storage's size.
        unsafe {
            if let Some(source) = self.on_device(from).filter(|_| from & HOST == 0) {
                source.download(part.start, address, part.len())?;
            }
            if let Some(target) = self.on_device(to) {
                target.upload(part.start, address, part.len())?;
            }
        }
        Ok(from | HOST | to)
    }

    /// Changes the holders of a part of one run, and joins it with neighbours that have the same.
    fn set(&mut self, part: Range<usize>, holders: Holders, size: usize) {
        let following = self.run_at(part.end).1;
        if following == holders && part.end < size {
            self.runs.remove(&part.end);
        } else {
            self.runs.insert(part.end, following);
        }
        if part.start > 0 && self.run_at(part.start - 1).1 == holders {
            self.runs.remove(&part.start);
        } else {
            self.runs.insert(part.start, holders);
        }
    }
}
