//! OpenCL C's scalar and vector types: how their values are read from text and shown as text.

use anyhow::{Result, anyhow, ensure};
use half::f16;
use std::str::FromStr;

struct Scalar {
    name: &'static str,
    bytes: usize,
    parse: fn(&str) -> Option<Vec<u8>>,
    show: fn(&[u8]) -> String,
}

macro_rules! scalars {
    ($($name:literal: $type:ty, $parse:ident;)*) => {
        [$(Scalar {
            name: $name,
            bytes: size_of::<$type>(),
            parse: |text| $parse::<$type>(text).map(|value| value.to_ne_bytes().to_vec()),
            show: |bytes| format!("{:?}", <$type>::from_ne_bytes(bytes.try_into().expect("one value's bytes"))),
        }),*]
    };
}

static SCALARS: [Scalar; 11] = scalars! {
    "char": i8, integer;
    "uchar": u8, integer;
    "short": i16, integer;
    "ushort": u16, integer;
    "int": i32, integer;
    "uint": u32, integer;
    "long": i64, integer;
    "ulong": u64, integer;
    "half": f16, float;
    "float": f32, float;
    "double": f64, float;
};

fn integer<T: TryFrom<i128>>(text: &str) -> Option<T> {
    let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    value.ok()?.try_into().ok()
}

fn float<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

/// A scalar or a vector type.
#[derive(Clone, Copy)]
pub struct Element {
    scalar: &'static Scalar,
    pub lanes: usize,
}

impl Element {
    pub fn named(name: &str) -> Option<Self> {
        let scalar_name = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[scalar_name.len()..] {
            "" => 1,
            digits => digits.parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?,
        };
        Some(Self { scalar: SCALARS.iter().find(|scalar| scalar.name == scalar_name)?, lanes })
    }

    /// A vector of three takes the room of four.
    pub fn bytes(self) -> usize {
        self.scalar.bytes * self.lanes.next_power_of_two()
    }

    /// The bytes of the elements that `numbers` make up.
    pub fn encode(self, numbers: impl Iterator<Item: AsRef<str>>) -> Result<Vec<u8>> {
        let (mut bytes, mut count) = (Vec::new(), 0);
        for number in numbers {
            let text = number.as_ref().trim();
            let value = (self.scalar.parse)(text);
            bytes.extend(value.ok_or_else(|| anyhow!("'{text}' is not a value of type {}", self.scalar.name))?);
            count += 1;
            if count % self.lanes == 0 {
                bytes.resize(bytes.len().next_multiple_of(self.bytes()), 0);
            }
        }
        ensure!(count % self.lanes == 0, "{count} numbers do not make whole vectors of {}", self.lanes);
        Ok(bytes)
    }

    /// One element as text.
    pub fn show(self, bytes: &[u8]) -> String {
        let lanes = Vec::from_iter(bytes.chunks(self.scalar.bytes).take(self.lanes).map(self.scalar.show));
        if self.lanes == 1 { lanes.concat() } else { format!("({})", lanes.join(", ")) }
    }
}
