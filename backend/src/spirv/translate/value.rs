//! Types and values, each with its text in LLVM's syntax.

use std::fmt::{self, Display, Formatter, Write};
use std::rc::Rc;

use crate::spirv::read::Id;
use crate::spirv::{Result, invalid};

/// The numbers that `spir64` gives to the address spaces.
pub const PRIVATE: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;

pub enum Kind {
    Void,
    /// A boolean has one bit.
    Int(u32),
    Float(u32),
    Vector(Type, u32),
    Array(Type, u64),
    Struct {
        members: Vec<Type>,
        is_packed: bool,
    },
    /// The pointee is named by its id, because it may be declared later.
    Pointer {
        space: u32,
        pointee: Option<Id>,
    },
    Function {
        result: Type,
        parameters: Vec<Type>,
    },
    Image(Image),
    /// A sampler, an event, a pipe or a reservation, with its name in OpenCL C's mangling.
    Handle(&'static str),
}

#[derive(Clone, Copy)]
pub struct Image {
    /// Such as `image2d_array`.
    pub name: &'static str,
    /// `ro`, `wo` or `rw`
    pub access: &'static str,
    pub dimensions: u32,
    pub is_array: bool,
}

pub struct Description {
    pub kind: Kind,
    pub text: String,
    /// Bytes, with the padding that follows in an array.
    pub size: u64,
    pub align: u64,
    /// The scalars in a value.
    pub parts: u64,
    /// How deep aggregates nest in it.
    pub depth: u32,
}

/// Two types are equal if they are the same to LLVM, as all pointers into one space are.
#[derive(Clone)]
pub struct Type(pub Rc<Description>);

impl std::ops::Deref for Type {
    type Target = Description;

    fn deref(&self) -> &Description {
        &self.0
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        self.text == other.text
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Type {
    /// A type with no members, which is aligned to its size.
    pub fn simple(kind: Kind, text: impl Into<String>, size: u64) -> Type {
        Type(Rc::new(Description { kind, text: text.into(), size, align: size, parts: 1, depth: 0 }))
    }

    pub fn void() -> Type {
        Type::simple(Kind::Void, "void", 1)
    }

    pub fn int(bits: u32) -> Type {
        let size = u64::from(bits.div_ceil(8).next_power_of_two());
        let (kind, text) = (Kind::Int(bits), format!("i{bits}"));
        Type(Rc::new(Description { kind, text, size, align: size.min(8), parts: 1, depth: 0 }))
    }

    pub fn float(bits: u32) -> Type {
        let name = match bits {
            16 => "half",
            32 => "float",
            _ => "double",
        };
        Type::simple(Kind::Float(bits), name, (bits / 8).into())
    }

    pub fn pointer(space: u32, pointee: Option<Id>) -> Type {
        let text = if space == PRIVATE { "ptr".into() } else { format!("ptr addrspace({space})") };
        Type::simple(Kind::Pointer { space, pointee }, text, 8)
    }

    /// A vector of this scalar.
    pub fn times(&self, lanes: u32) -> Type {
        let size = u64::from((self.bits() * lanes).div_ceil(8).next_power_of_two());
        let (kind, text) = (Kind::Vector(self.clone(), lanes), format!("<{lanes} x {self}>"));
        Type(Rc::new(Description { kind, text, size, align: size, parts: lanes.into(), depth: 0 }))
    }

    /// This scalar, with as many lanes as `other` has.
    pub fn shaped_as(&self, other: &Type) -> Type {
        if let Kind::Vector(_, lanes) = other.kind { self.times(lanes) } else { self.clone() }
    }

    /// A vector's element, or else the type itself.
    pub fn scalar(&self) -> &Type {
        if let Kind::Vector(element, _) = &self.kind { element } else { self }
    }

    pub fn lanes(&self) -> u32 {
        if let Kind::Vector(_, lanes) = self.kind { lanes } else { 1 }
    }

    /// The width of a scalar, or of a vector's element.
    pub fn bits(&self) -> u32 {
        if let Kind::Int(bits) | Kind::Float(bits) = self.scalar().kind { bits } else { 64 }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.kind, Kind::Vector(..))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar().kind, Kind::Float(_))
    }

    pub fn is_int(&self) -> bool {
        matches!(self.scalar().kind, Kind::Int(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, Kind::Pointer { .. })
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct { .. })
    }

    pub fn space(&self) -> Result<u32> {
        let Kind::Pointer { space, .. } = self.kind else { invalid!("{self} is no pointer") };
        Ok(space)
    }

    pub fn member_count(&self) -> u64 {
        match &self.kind {
            Kind::Vector(_, lanes) => (*lanes).into(),
            Kind::Array(_, length) => *length,
            Kind::Struct { members, .. } => members.len() as u64,
            _ => 0,
        }
    }

    pub fn member(&self, index: u64) -> Result<&Type> {
        match &self.kind {
            _ if index >= self.member_count() => invalid!("{self} has no member {index}"),
            Kind::Struct { members, .. } => Ok(&members[index as usize]),
            Kind::Array(element, _) => Ok(element),
            _ => Ok(self.scalar()),
        }
    }

    /// Fails unless the two are equal.
    pub fn expect(&self, wanted: &Type) -> Result<()> {
        if self != wanted {
            invalid!("a value has the type {self}, where {wanted} is needed");
        }
        Ok(())
    }

    pub fn value(&self, text: impl Into<Rc<str>>) -> Value {
        Value { ty: self.clone(), text: text.into() }
    }

    pub fn undefined(&self) -> Value {
        self.value("undef")
    }

    pub fn zero(&self) -> Value {
        match self.kind {
            Kind::Int(_) => self.number(0),
            _ => self.value("zeroinitializer"),
        }
    }

    /// The integer, or the floating-point number with these bits, in each lane.
    pub fn number(&self, bits: u128) -> Value {
        let unused = u128::BITS.saturating_sub(self.bits());
        let signed = ((bits << unused) as i128) >> unused;
        self.value(match &self.kind {
            Kind::Vector(element, _) => format!("splat ({})", element.number(bits)),
            Kind::Float(_) if signed == 0 => "zeroinitializer".into(),
            Kind::Float(width) => format!("bitcast (i{width} {signed} to {self})"),
            _ => signed.to_string(),
        })
    }
}

/// It is displayed with its type, as most operands are written.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub text: Rc<str>,
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

impl Value {
    pub fn int(number: u64) -> Value {
        Type::int(32).number(number.into())
    }

    pub fn long(number: u64) -> Value {
        Type::int(64).number(number.into())
    }

    /// An integer constant's value, with no sign.
    pub fn integer(&self) -> Option<u64> {
        let Kind::Int(bits) = self.ty.kind else { return None };
        let signed = self.text.parse::<i128>().ok().or_else(|| self.text.parse::<bool>().ok().map(i128::from))?;
        (signed as u128 & u128::MAX >> u128::BITS.saturating_sub(bits)).try_into().ok()
    }

    pub fn is_zero(&self) -> bool {
        matches!(&*self.text, "0" | "zeroinitializer")
    }

    pub fn is_constant(&self) -> bool {
        !self.text.starts_with('%')
    }
}

/// Items with commas between them.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    let mut text = String::new();
    for (index, item) in items.into_iter().enumerate() {
        _ = write!(text, "{}{item}", if index == 0 { "" } else { ", " });
    }
    text
}

/// The module's own text as a string of LLVM's.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02X}"),
        }
    }
    quoted + "\""
}
