//! Sub-devices: making them, counting their references, and the queries about both.

use std::sync::Arc;

use opencl_sys::*;

use crate::api::frame::call::status;
use crate::api::frame::info::Info;
use crate::api::frame::pointers::{Out, OutList};
use crate::core::setup::device::{Device, Partition};
use crate::handle::{Handle, Object};
use crate::plain::error::{Result, bail, ensure, error};
use crate::process::topology::Domain;
use crate::workers::units::Units;

type Property = cl_device_partition_property;

/// In the order in which `CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE` tries them.
const DOMAINS: [(cl_device_affinity_domain, Domain); 4] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, Domain::Node),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, Domain::Level3),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, Domain::Level2),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, Domain::Level1),
];

pub unsafe extern "C" fn clCreateSubDevices(
    device: Handle<Device>,
    properties: *const Property,
    capacity: cl_uint,
    devices: *mut Handle<Device>,
    count: Out<cl_uint>,
) -> cl_int {
    // SAFETY: the API's contract.
    let devices = unsafe { OutList::new(capacity, devices, count) };
    status("clCreateSubDevices", |_| {
        let parent = device.get()?;
        let units = parent.units().ok_or_else(|| error!(CL_INVALID_VALUE, "a GPU cannot be partitioned"))?;
        // SAFETY: the API's contract.
        let mut properties = unsafe { read_scheme(properties)? };
        let parts = split(&parent, units, &mut properties)?;
        let fits = devices.capacity().is_none_or(|capacity| capacity >= parts.len());
        ensure!(fits, CL_INVALID_VALUE, "there are {} sub-devices, but there is room for {capacity}", parts.len());
        let partition = |units| Partition { parent: Arc::clone(&parent), units, properties: properties.clone() };
        devices.fill(parts.into_iter().map(|units| Handle::publish(Device::part(partition(units)))));
        Ok(())
    })
}

/// A scheme's name and its values, with the 0 that ends them. A list of counts has a further 0 before that.
///
/// # Safety
/// `start` must be null, or point to such a list.
unsafe fn read_scheme(start: *const Property) -> Result<Vec<Property>> {
    ensure!(!start.is_null(), CL_INVALID_VALUE, "properties is null");
    // SAFETY: the caller's promise. Nothing past the end of the list is read.
    let at = |index: usize| unsafe { *start.add(index) };
    let length = match at(0) {
        CL_DEVICE_PARTITION_EQUALLY | CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => {
            ensure!(at(2) == 0, CL_INVALID_VALUE, "properties has more than one scheme");
            2
        }
        // Many applications leave out the second 0, so it is not read.
        CL_DEVICE_PARTITION_BY_COUNTS => 2 + (1..).take_while(|&index| at(index) != 0).count(),
        name => bail!(CL_INVALID_VALUE, "{name:#x} is no way to partition a device"),
    };
    Ok((0..length).map(at).chain([0]).collect())
}

/// For the next partitionable domain, puts the one that it stands for into `scheme`.
fn split(device: &Device, units: Units, scheme: &mut [Property]) -> Result<Vec<Units>> {
    let total = units.count;
    let count_of = |&count: &Property| {
        let wrong = || error!(CL_INVALID_DEVICE_PARTITION_COUNT, "{count} compute units are not among {total}");
        usize::try_from(count).ok().filter(|&count| count <= total).ok_or_else(wrong)
    };
    let parts = match scheme {
        [CL_DEVICE_PARTITION_EQUALLY | CL_DEVICE_PARTITION_BY_COUNTS, 0, ..] => {
            bail!(CL_INVALID_VALUE, "a sub-device needs at least one compute unit")
        }
        [CL_DEVICE_PARTITION_EQUALLY, count, _] => {
            let count = count_of(count)?;
            (count < total).then(|| units.split(vec![count; total / count]))
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, counts @ .., _, _] => {
            let counts = counts.iter().map(count_of).collect::<Result<Vec<_>>>()?;
            count_of(&(counts.iter().sum::<usize>() as Property))?;
            Some(units.split(counts))
        }
        [_, wanted, _] => {
            let is_next = *wanted as u64 == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
            let is_known = is_next || DOMAINS.iter().any(|row| row.0 == *wanted as u64);
            ensure!(is_known, CL_INVALID_VALUE, "{wanted:#x} is no affinity domain of the device");
            let is_it =
                |(domain, parts): &(u64, Vec<Units>)| if is_next { parts.len() > 1 } else { *domain == *wanted as u64 };
            let found = domains(device, units).find(is_it);
            found.map(|(domain, parts)| {
                *wanted = domain as Property;
                parts
            })
        }
        _ => unreachable!("`read_scheme` gives one of the above"),
    };
    let undivided = || error!(CL_DEVICE_PARTITION_FAILED, "that does not divide the device's {total} compute units");
    parts.filter(|_| total > 1).ok_or_else(undivided)
}

/// The kinds of domain by which the device can be split, each with its parts.
///
/// The whole CPU can always be split by NUMA node, so that a program which makes a sub-device for each node also runs
/// where there is only one.
fn domains(device: &Device, units: Units) -> impl Iterator<Item = (cl_device_affinity_domain, Vec<Units>)> {
    DOMAINS.into_iter().filter_map(move |(name, domain)| {
        let parts = units.split_by(domain);
        (parts.len() > 1 || domain == Domain::Node && device.partition.is_none()).then_some((name, parts))
    })
}

pub fn query(device: &Device, name: cl_device_info) -> Option<Info> {
    let (partition, units) = (device.partition.as_ref(), || device.units().filter(|units| units.count > 1));
    let affinity = || {
        let next = |parts: &[Units]| if parts.len() > 1 { CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE } else { 0 };
        let domains = units().into_iter().flat_map(|units| domains(device, units));
        domains.fold(0, |all, (domain, parts)| all | domain | next(&parts))
    };
    Some(match name {
        CL_DEVICE_REFERENCE_COUNT => Info::of(device.reference_count()),
        CL_DEVICE_PARENT_DEVICE => Info::handle(partition.map(|partition| &partition.parent)),
        CL_DEVICE_PARTITION_TYPE => Info::list(partition.map_or(&[][..], |partition| &partition.properties)),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => Info::of(units().map_or(0, |units| units.count as cl_uint)),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Info::of(affinity()),
        CL_DEVICE_PARTITION_PROPERTIES if units().is_none() => Info::of::<Property>(0),
        CL_DEVICE_PARTITION_PROPERTIES => {
            let all =
                [CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN];
            Info::list(if affinity() == 0 { &all[..2] } else { &all })
        }
        _ => return None,
    })
}

/// The platform's own devices live as long as the process, so retaining or releasing one only checks it.
pub extern "C" fn clRetainDevice(device: Handle<Device>) -> cl_int {
    status("clRetainDevice", |_| if device.get()?.partition.is_some() { device.retain() } else { Ok(()) })
}

pub extern "C" fn clReleaseDevice(device: Handle<Device>) -> cl_int {
    status("clReleaseDevice", |_| if device.get()?.partition.is_some() { device.release() } else { Ok(()) })
}
