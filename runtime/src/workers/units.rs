//! Compute units: the shares of the CPU that a device can be partitioned into. Each stands for one worker.
//!
//! They are spread evenly over the process's CPUs, in the order of `topology::cpus`. A quota or `CRULLER_THREADS` can make
//! them fewer or more than those, and then a unit has several CPUs, or shares one.

use std::num::NonZero;
use std::ops::Range;

use cruller_sync::LazyLock;

use crate::process::Cpus;
use crate::process::topology::{self, Cpu, Domain};

const MAX_UNITS: usize = 1024;

/// Consecutive units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Units {
    pub first: usize,
    pub count: usize,
}

impl Units {
    /// As many as `CRULLER_THREADS` says, or as the process's CPUs and the cgroup quota allow.
    pub fn all() -> Units {
        static COUNT: LazyLock<usize> = LazyLock::new(|| {
            let chosen = std::env::var("CRULLER_THREADS").ok().and_then(|text| text.trim().parse().ok());
            chosen.map_or_else(|| Cpus::of_process().parallelism(), NonZero::get).min(MAX_UNITS)
        });
        Units { first: 0, count: *COUNT }
    }

    /// Parts of these sizes, which together must be no more than the whole.
    pub fn split(self, counts: impl IntoIterator<Item = usize>) -> Vec<Units> {
        let take = |next: &mut usize, count| Some(Units { first: std::mem::replace(next, *next + count), count });
        counts.into_iter().scan(self.first, take).collect()
    }

    /// A part for each domain of that kind. If the system does not tell them apart, there is one.
    pub fn split_by(self, domain: Domain) -> Vec<Units> {
        self.split(self.domain_sizes(domain, Units::all().count, topology::cpus()))
    }

    pub fn cpus(self) -> Cpus {
        let cpus = topology::cpus();
        Cpus::of(cpus.get(self.places(Units::all().count, cpus.len())).into_iter().flatten().map(|cpu| cpu.number))
    }

    /// The CPUs of these units that share a NUMA node with one of them. `None` if the machine has one node.
    pub fn node_cpus(self, place: usize) -> Option<Cpus> {
        topology::has_several_nodes().then(|| Cpus::of(self.node_of(place, Units::all().count, topology::cpus())))
    }

    fn node_of(self, place: usize, all: usize, cpus: &[Cpu]) -> impl Iterator<Item = usize> {
        let node = |cpu: &Cpu| cpu.domains[Domain::Node as usize];
        let own = cpus.get(Units { first: self.first + place, count: 1 }.places(all, cpus.len()).start).map(node);
        let allowed = cpus.get(self.places(all, cpus.len())).into_iter().flatten();
        allowed.filter(move |cpu| Some(node(cpu)) == own).map(|cpu| cpu.number)
    }

    fn domain_sizes(self, domain: Domain, all: usize, cpus: &[Cpu]) -> Vec<usize> {
        let home = |first| cpus.get(Units { first, count: 1 }.places(all, cpus.len()).start);
        let homes = (self.first..self.first + self.count).map(|unit| home(unit)?.domains[domain as usize]);
        Vec::from_iter(homes).chunk_by(PartialEq::eq).map(<[_]>::len).collect()
    }

    /// The positions of their CPUs, when there are `all` units and that many `cpus`.
    fn places(self, all: usize, cpus: usize) -> Range<usize> {
        let (start, end) = (|unit| unit * cpus / all, self.first + self.count);
        start(self.first)..start(end).max(start(end - 1) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two nodes, each of two cores with two threads, numbered as Linux numbers them.
    fn machine() -> Vec<Cpu> {
        let cpu = |number| Cpu { domains: [number % 2, number % 2, number % 4, number % 4].map(Some), number };
        let mut cpus = Vec::from_iter((0..8).map(cpu));
        cpus.sort();
        cpus
    }

    #[test]
    fn units_fall_into_their_cpus_domains() {
        let sizes = |first, count, domain, all| Units { first, count }.domain_sizes(domain, all, &machine());
        assert_eq!(sizes(0, 8, Domain::Node, 8), [4, 4]);
        assert_eq!(sizes(1, 5, Domain::Level2, 8), [1, 2, 2]);
        assert_eq!(sizes(4, 4, Domain::Level3, 8), [4]);
        assert_eq!([sizes(0, 2, Domain::Node, 2), sizes(0, 16, Domain::Node, 16)], [[1, 1], [8, 8]]);
        assert_eq!(Vec::from_iter(machine()[4..].iter().map(|cpu| cpu.number)), [1, 5, 3, 7]);
    }

    #[test]
    fn a_worker_has_the_cpus_of_its_node() {
        let cpus = |first, count, place, all| Vec::from_iter(Units { first, count }.node_of(place, all, &machine()));
        assert_eq!([cpus(0, 8, 3, 8), cpus(0, 8, 4, 8)], [[0, 4, 2, 6], [1, 5, 3, 7]]);
        assert_eq!(cpus(0, 2, 1, 2), [1, 5, 3, 7]);
        assert_eq!([cpus(2, 4, 1, 8), cpus(2, 4, 2, 8)], [[2, 6], [1, 5]]);
    }

    #[test]
    fn a_unit_has_at_least_one_cpu() {
        let places = |all| Vec::from_iter((0..all).map(|first| Units { first, count: 1 }.places(all, 3)));
        assert_eq!(places(2), [0..1, 1..3]);
        assert_eq!(places(5), [0..1, 0..1, 1..2, 1..2, 2..3]);
    }
}
