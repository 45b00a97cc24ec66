//! `cruller info`.

use crate::driver;
use anyhow::Result;
use cruller_client::Device;
use cruller_client::sys::*;
use std::io::{self, Write};

pub fn show() -> Result<()> {
    let platform = driver::platform()?;
    let mut out = io::stdout().lock();
    writeln!(out, "Platform: {}, {}", platform.text(CL_PLATFORM_NAME)?, platform.text(CL_PLATFORM_VERSION)?)?;
    for (number, device) in platform.devices(CL_DEVICE_TYPE_ALL)?.into_iter().enumerate() {
        let kind = if device.value::<cl_device_type>(CL_DEVICE_TYPE)? == CL_DEVICE_TYPE_GPU { "GPU" } else { "CPU" };
        writeln!(out, "\n{kind}: {}", device.text(CL_DEVICE_NAME)?)?;
        for (label, value) in [("number", number.to_string())].into_iter().chain(properties(device)?) {
            writeln!(out, "  {label:<18}{value}")?;
        }
    }
    for cause in cruller::missing_gpus() {
        writeln!(out, "\nMissing GPU: {cause}")?;
    }
    Ok(())
}

fn properties(device: Device) -> Result<Vec<(&'static str, String)>> {
    let count = |name| device.value::<cl_uint>(name).map(|count| count.to_string());
    let memory = |name| device.value::<cl_ulong>(name).map(bytes);
    let extensions = device.text(CL_DEVICE_EXTENSIONS)?;
    Ok(vec![
        ("version", device.text(CL_DEVICE_VERSION)?),
        ("driver", device.text(CL_DRIVER_VERSION)?),
        ("compute units", count(CL_DEVICE_MAX_COMPUTE_UNITS)?),
        ("floats a vector", count(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)?),
        ("largest group", device.value::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)?.to_string()),
        ("global memory", memory(CL_DEVICE_GLOBAL_MEM_SIZE)?),
        ("largest buffer", memory(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?),
        ("local memory", memory(CL_DEVICE_LOCAL_MEM_SIZE)?),
        ("extensions", Vec::from_iter(extensions.split_whitespace()).join(&format!("\n{:20}", ""))),
    ])
}

fn bytes(count: u64) -> String {
    match count {
        ..0x10_0000 => format!("{} KiB", count >> 10),
        _ => format!("{} MiB", count >> 20),
    }
}
