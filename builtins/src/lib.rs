//! The OpenCL C library: one small bitcode module for each function under `cl/`, behind an index of signatures.
//!
//! The index holds offsets rather than references, so that loading the runtime relocates and touches none of it.

mod signature;

pub use signature::{GENERIC, Param, Signature};

/// Declarations of the `intel_sub_group_*` functions, which clang does not know.
pub const INTEL_SUBGROUPS_H: &str = include_str!("../include/intel_subgroups.h");

/// One function, with the functions and tables of its own source file that it needs.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub symbol: &'static str,
    pub bitcode: &'static [u8],
}

/// Ranges of `NAMES` (the signature and the symbol) and of `BITCODE`, sorted by signature.
static INDEX: &[[[u32; 2]; 3]] = &include!(concat!(env!("OUT_DIR"), "/index.rs"));
static NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/names.txt"));
static BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pieces.bin"));

/// The stored function that has this signature.
pub fn find(signature: &Signature) -> Option<Piece> {
    let range = |[start, end]: [u32; 2]| start as usize..end as usize;
    let wanted = signature.to_string();
    let position = INDEX.binary_search_by(|&[key, ..]| NAMES[range(key)].cmp(&wanted)).ok()?;
    let [_, symbol, bitcode] = INDEX[position];
    Some(Piece { symbol: &NAMES[range(symbol)], bitcode: &BITCODE[range(bitcode)] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_become_signatures() {
        for (symbol, text) in [
            ("__to_global", "__to_global()"),
            ("_Z5clampDv4_fff", "clamp(f4,f,f)"),
            ("_Z6remquoDv3_DhS_PU3AS1Dv3_i", "remquo(Dh3,Dh3,global*i3)"),
            ("_Z5fractDv16_dPS_", "fract(d16,private*d16)"),
            ("_Z6vload4mPU3AS2Kh", "vload4(m,constant*h)"),
            ("_Z1fPU3AS3VU7_AtomiciPii12memory_orderS4_", "f(local*atomic i,private*i,i,memory_order,memory_order)"),
            ("_Z1f14ocl_image2d_roDv2_fS0_", "f(ocl_image2d_ro,f2,f2)"),
            ("_Z1fPU3AS49ocl_event", "f(generic*ocl_event)"),
        ] {
            assert_eq!(Signature::parse(symbol).unwrap().to_string(), text);
        }
    }

    #[test]
    fn other_symbols_are_refused() {
        for symbol in ["_Z", "_Z9short", "_Z1fS_", "_Z1fPPf", "_Z1fDv999_f", "_Z1fPU3AS9f", "_Z1é", "_Z1fDv4"] {
            assert_eq!(Signature::parse(symbol), None, "{symbol}");
        }
    }

    #[test]
    fn only_scalar_overloads_are_stored() {
        let find = |symbol| find(&Signature::parse(symbol).unwrap());
        let piece = find("_Z4sqrtf").unwrap();
        assert_eq!(piece.symbol, "_Z4sqrtf");
        assert!(piece.bitcode.starts_with(b"BC"));
        assert!(find("_Z4sqrtDv4_f").is_none());
    }
}
