//! Which GPU a PTX module is written for. The driver compiles it for that one, or for any later one.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Architecture {
    /// Ten times the compute capability.
    capability: u32,
    /// Ten times the version of PTX that first had it, and 7.0 at least.
    ptx: u32,
    /// The first driver that takes that PTX, as `cuDriverGetVersion` gives it.
    driver: u32,
}

const fn row(capability: u32, ptx: u32, driver: u32) -> Architecture {
    Architecture { capability, ptx, driver }
}

/// The oldest is the first on which a warp's threads make independent progress.
const ALL: [Architecture; 8] = [
    row(70, 70, 11_000),
    row(75, 70, 11_000),
    row(80, 70, 11_000),
    row(86, 71, 11_010),
    row(89, 78, 11_080),
    row(90, 78, 11_080),
    row(100, 86, 12_070),
    row(120, 87, 12_080),
];

impl Default for Architecture {
    fn default() -> Self {
        ALL[0]
    }
}

impl Architecture {
    /// The newest that this GPU and its driver take. The error goes on from the GPU's name.
    pub fn best(capability: u32, driver: u32) -> Result<Architecture, String> {
        let (oldest, version) = (ALL[0], |driver| format!("{}.{}", driver / 1000, driver % 1000 / 10));
        if capability < oldest.capability {
            return Err(format!("is below compute capability {}.0", oldest.capability / 10));
        }
        ALL.into_iter().rfind(|row| row.capability <= capability && row.driver <= driver).ok_or_else(|| {
            let (needed, found) = (version(oldest.driver), version(driver));
            format!(
                "needs a driver for CUDA {needed} or later, and this one is for CUDA {found}: update NVIDIA's driver"
            )
        })
    }

    /// LLVM's names for the processor and its features.
    pub(super) fn for_llvm(self) -> (String, String) {
        (format!("sm_{}", self.capability), format!("+ptx{}", self.ptx))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_card_and_its_driver_both_limit_the_choice() {
        let best = |capability, driver| Architecture::best(capability, driver).map(|best| best.for_llvm().0);
        assert_eq!(
            [(90, 13_000), (87, 13_000), (89, 11_070)].map(|(a, b)| best(a, b).unwrap()),
            ["sm_90", "sm_86", "sm_86"]
        );
        assert!(best(61, 13_000).unwrap_err().contains("below compute capability 7.0"));
        assert!(best(70, 10_020).unwrap_err().contains("CUDA 11.0 or later, and this one is for CUDA 10.2"));
    }
}
