//! Which of the process's CPUs share a NUMA node or a cache.

use std::fs;

use cruller_sync::LazyLock;

use super::Cpus;

/// From the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Node,
    Level3,
    Level2,
    Level1,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cpu {
    /// For each `Domain`, a number that the CPUs in one have in common. `None` if the system does not say.
    pub domains: [Option<usize>; 4],
    pub number: usize,
}

/// The process's CPUs, in an order in which those of each domain are neighbours.
pub fn cpus() -> &'static [Cpu] {
    static CPUS: LazyLock<Vec<Cpu>> = LazyLock::new(|| {
        let mut cpus = Vec::from_iter(Cpus::of_process().numbers().map(Cpu::read));
        cpus.sort();
        cpus
    });
    &CPUS
}

/// This is far quicker than `cpus`.
pub fn has_several_nodes() -> bool {
    fs::read_to_string("/sys/devices/system/node/online").is_ok_and(|list| list.contains([',', '-']))
}

impl Cpu {
    fn read(number: usize) -> Cpu {
        let folder = format!("/sys/devices/system/cpu/cpu{number}");
        let mut entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let node = entries.find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok());
        let first_number = |index: usize, file: &str| {
            let text = fs::read_to_string(format!("{folder}/cache/index{index}/{file}")).ok()?;
            text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<usize>().ok()
        };
        let levels = Vec::from_iter((0..).map_while(|index| first_number(index, "level")));
        // A cache is known by the first CPU that shares it.
        let cache = |level| first_number(levels.iter().position(|&own| own == level)?, "shared_cpu_list");
        Cpu { domains: [node, cache(3), cache(2), cache(1)], number }
    }
}
