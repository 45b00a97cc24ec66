//! What the operating system says about this machine.

use std::fs::{File, read_to_string};
use std::io::{BufRead, BufReader};
use std::path::Path;

use cruller_sync::LazyLock;

fn sysconf(name: i32) -> u64 {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

pub fn page_size() -> usize {
    sysconf(libc::_SC_PAGESIZE) as usize
}

/// Physical memory, or the cgroup's limit if that is lower.
pub fn memory_size() -> u64 {
    static SIZE: LazyLock<u64> = LazyLock::new(|| {
        let physical = sysconf(libc::_SC_PHYS_PAGES) * page_size() as u64;
        let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
        groups.lines().filter_map(cgroup_limit).fold(physical, u64::min)
    });
    *SIZE
}

/// The lowest memory limit from a line of `/proc/self/cgroup` up to its root.
fn cgroup_limit(line: &str) -> Option<u64> {
    let (controller, path) = line.split_once(':')?.1.split_once(':')?;
    let (root, file) = match controller {
        "" => ("/sys/fs/cgroup", "memory.max"),
        "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let limit = |group: &Path| read_to_string(format!("{root}{}/{file}", group.display())).ok()?.trim().parse().ok();
    Path::new(path).ancestors().filter_map(limit).min()
}

/// The size of the outermost cache.
pub fn cache_size() -> u64 {
    sysconf(libc::_SC_LEVEL3_CACHE_SIZE).max(sysconf(libc::_SC_LEVEL2_CACHE_SIZE))
}

/// The CPU's name, and its highest frequency in MHz.
pub fn model_and_clock() -> (String, u32) {
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let first_cpu: Vec<String> = lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let field = |name| first_cpu.iter().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim()));
    let highest = read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq").ok();
    let highest = highest.and_then(|kilohertz| Some(kilohertz.trim().parse::<f64>().ok()? / 1000.0));
    let megahertz = highest.or_else(|| field("cpu MHz")?.parse().ok()).unwrap_or_default();
    // On AArch64, Linux gives only the numbers of the designer and of the core.
    let numbered = || Some(format!("Arm core {}:{}", field("CPU implementer")?, field("CPU part")?));
    (field("model name").map(String::from).or_else(numbered).unwrap_or("an unknown CPU".into()), megahertz as u32)
}
