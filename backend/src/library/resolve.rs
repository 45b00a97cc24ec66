//! Finds the stored function that serves a builtin's symbol.
//!
//! The first of these that the library holds wins:
//! 1. the same signature;
//! 2. for a signature with vectors, `__lane_NAME` and then `NAME` on their elements, called once for each element. A
//!    conversion's name loses its width.
//!
//! Each is tried as it is, and then with every pointer generic. A conversion that is not stored with its rounding mode
//! is the same in every mode, and is looked for without one.

use cruller_builtins::{GENERIC, Param, Piece, Signature, find};

pub struct Source {
    pub piece: Piece,
    /// Present when a scalar function serves vectors.
    pub lanes: Option<Lanes>,
}

pub struct Lanes {
    pub count: u32,
    /// The size of an element of the vector that a pointer argument points to.
    pub pointee_bytes: u64,
}

pub fn resolve(symbol: &str) -> Option<Source> {
    let Signature { name, params } = Signature::parse(symbol)?;
    if let Some(piece) = find_in_any_mode(name, &params) {
        return Some(Source { piece, lanes: None });
    }
    let lanes = params.iter().map(|param| param.lanes).find(|&lanes| lanes > 1)?;
    let elements: Vec<_> = params.iter().map(|&param| Param { lanes: 1, ..param }).collect();
    let piece = if is_conversion(name) {
        find_in_any_mode(&name.replacen(&lanes.to_string(), "", 1), &elements)
    } else {
        find_in_any_space(&format!("__lane_{name}"), &elements).or_else(|| find_in_any_space(name, &elements))
    };
    let pointee_bytes = params.iter().find(|param| param.space.is_some()).map_or(0, element_bytes);
    Some(Source { piece: piece?, lanes: Some(Lanes { count: lanes.into(), pointee_bytes }) })
}

/// The symbol for a name and for parameter types that are mangled already.
pub fn mangle(name: &str, params: &str) -> String {
    format!("_Z{}{name}{params}", name.len())
}

pub fn element_bytes(param: &Param) -> u64 {
    match param.element {
        "l" | "m" | "d" => 8,
        "i" | "j" | "f" => 4,
        "s" | "t" | "Dh" => 2,
        _ => 1,
    }
}

fn is_conversion(name: &str) -> bool {
    name.starts_with("convert_")
}

fn find_in_any_mode(name: &str, params: &[Param]) -> Option<Piece> {
    find_in_any_space(name, params).or_else(|| {
        let plain = ["_rte", "_rtz", "_rtp", "_rtn"].iter().find_map(|mode| name.strip_suffix(mode));
        find_in_any_space(plain.filter(|name| is_conversion(name))?, params)
    })
}

fn find_in_any_space(name: &str, params: &[Param]) -> Option<Piece> {
    find(&Signature { name, params: params.to_vec() }).or_else(|| {
        let params = params.iter().map(|&param| Param { space: param.space.and(Some(GENERIC)), ..param }).collect();
        find(&Signature { name, params })
    })
}
