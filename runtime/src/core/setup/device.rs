//! Device objects: a driver with a handle, and what it has said about itself.

use std::sync::Arc;

use cruller_backend::cache::Cache;
use cruller_backend::{Dump, Environment, Offer};
use cruller_sync::OnceLock;
use opencl_sys::*;

use crate::device::features::NUMERIC_VERSION;
use crate::device::{Description, Driver, Limits, features};
use crate::handle::{Handle, Slot, object};

/// The most devices that a platform may have.
pub const MAX_DEVICES: usize = 64;

pub struct Device {
    slot: Slot<Device>,
    /// Differs between the platform's devices.
    pub number: usize,
    pub driver: Box<dyn Driver>,
    limits: OnceLock<Limits>,
    description: OnceLock<Description>,
    environment: OnceLock<Environment>,
}

object!(Device, "device", CL_INVALID_DEVICE);

impl Device {
    /// A device with a handle, which lives as long as the process.
    pub fn new(number: usize, driver: Box<dyn Driver>) -> Arc<Self> {
        let (limits, description, environment) = Default::default();
        let device = Arc::new(Self { slot: Slot::default(), number, driver, limits, description, environment });
        Handle::publish(Arc::clone(&device));
        device
    }

    pub fn limits(&self) -> &Limits {
        self.limits.get_or_init(|| self.driver.limits())
    }

    pub fn has_system_svm(&self) -> bool {
        self.limits().svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
    }

    pub fn description(&self) -> &Description {
        self.description.get_or_init(|| self.driver.describe())
    }

    /// What the compiler needs to know.
    pub fn environment(&self) -> &Environment {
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
            instruments: Vec::new(),
            cache: Cache::from_env().map(Arc::new),
            dump: Dump::from_env(),
        })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}
