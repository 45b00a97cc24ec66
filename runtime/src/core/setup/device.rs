//! Device objects: a driver with a handle, and what it has said about itself.

use std::sync::Arc;

use cruller_backend::cache::{Cache, Key};
use cruller_backend::{Dump, Environment, Offer};
use cruller_sync::OnceLock;
use opencl_sys::*;

use crate::device::features::NUMERIC_VERSION;
use crate::device::{Description, Driver, Limits, features};
use crate::handle::{Handle, Slot, object};
use crate::workers::units::Units;

/// The most devices that a platform may have.
pub const MAX_DEVICES: usize = 64;

pub struct Device {
    slot: Slot<Device>,
    /// Differs between the platform's devices. A sub-device has its parent's.
    pub number: usize,
    pub driver: Arc<dyn Driver>,
    /// `None` unless it is a sub-device.
    pub partition: Option<Partition>,
    limits: OnceLock<Limits>,
    description: OnceLock<Description>,
    environment: OnceLock<Environment>,
}

object!(Device, "device", CL_INVALID_DEVICE);

/// How a sub-device was made.
pub struct Partition {
    pub parent: Arc<Device>,
    pub units: Units,
    pub properties: Vec<cl_device_partition_property>,
}

impl Device {
    /// A device with a handle, which lives as long as the process.
    pub fn new(number: usize, driver: Box<dyn Driver>) -> Arc<Self> {
        let device = Self::unpublished(number, driver.into(), None);
        Handle::publish(Arc::clone(&device));
        device
    }

    pub fn part(partition: Partition) -> Arc<Self> {
        Self::unpublished(partition.parent.number, Arc::clone(&partition.parent.driver), Some(partition))
    }

    fn unpublished(number: usize, driver: Arc<dyn Driver>, partition: Option<Partition>) -> Arc<Self> {
        let (slot, limits, description, environment) = Default::default();
        Arc::new(Self { slot, number, driver, partition, limits, description, environment })
    }

    /// The device, and then each that it is a part of. What was made for one of those serves it too.
    pub fn lineage(&self) -> impl Iterator<Item = &Device> {
        std::iter::successors(Some(self), |device| device.partition.as_ref().map(|partition| &*partition.parent))
    }

    /// What it can be partitioned into. A GPU has none.
    pub fn units(&self) -> Option<Units> {
        self.confinement().or_else(|| self.driver.pipeline().is_none().then(Units::all))
    }

    /// A sub-device's units.
    pub fn confinement(&self) -> Option<Units> {
        self.partition.as_ref().map(|partition| partition.units)
    }

    pub fn limits(&self) -> &Limits {
        self.limits.get_or_init(|| self.driver.limits())
    }

    pub fn has_system_svm(&self) -> bool {
        self.limits().svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
    }

    pub fn description(&self) -> &Description {
        self.description.get_or_init(|| {
            let Some(Partition { parent, units, .. }) = &self.partition else { return self.driver.describe() };
            let whole = parent.description().clone();
            let uuid = Key::of(&[&whole.uuid[..], &units.first.to_le_bytes(), &units.count.to_le_bytes()].concat()).0;
            Description { compute_units: units.count as u32, uuid, ..whole }
        })
    }

    /// What the compiler needs to know.
    pub fn environment(&self) -> &Environment {
        if let Some(partition) = &self.partition {
            return partition.parent.environment();
        }
        let (offered, name) = (self.driver.features(), |(name, _): (&str, _)| name.to_owned());
        self.environment.get_or_init(|| Environment {
            offer: Offer {
                extensions: offered.language_extensions().map(name).collect(),
                features: offered.c_features().map(name).collect(),
                macros: vec![
                    format!("__OPENCL_VERSION__={}{}0", version_major(NUMERIC_VERSION), version_minor(NUMERIC_VERSION)),
                    "__IMAGE_SUPPORT__=1".into(),
                    format!("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE={}", features::MAX_GLOBAL_VARIABLE_SIZE),
                ],
            },
            instruments: Vec::from_iter(crate::profile::lists_lines().then_some(cruller_backend::PROFILE_LINES)),
            checks: crate::findings::checks_for(self.driver.own_memory().is_some()),
            cache: Cache::from_env().map(Arc::new),
            dump: Dump::from_env(),
        })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
