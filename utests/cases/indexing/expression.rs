//! Integer expressions of OpenCL C, each with its value at every point that runs it.

/// An integer type.
#[derive(Clone, Copy, PartialEq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
}

impl Int {
    pub const INT: Int = Int { bits: 32, signed: true };
    pub const UINT: Int = Int { bits: 32, signed: false };
    pub const SIZE: Int = Int { bits: 64, signed: false };

    pub fn name(self) -> String {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        format!("{}{name}", if self.signed { "" } else { "u" })
    }

    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits;
        if self.signed { value << unused >> unused } else { ((value << unused) as u128 >> unused) as i128 }
    }
}

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub ty: Int,
    pub values: Vec<i128>,
}

impl Expression {
    pub fn cast(self, ty: Int) -> Expression {
        match ty == self.ty {
            true => self,
            false => Expression {
                text: format!("({}){}", ty.name(), self.text),
                ty,
                values: self.values.into_iter().map(|value| ty.wrap(value)).collect(),
            },
        }
    }

    /// Both operands have one type, of at least 32 bits. `None` if a result is undefined.
    pub fn apply(&self, operator: &str, other: &Expression) -> Option<Expression> {
        let ty = self.ty;
        assert!(other.ty == ty && ty.bits >= 32);
        let compute = |(&a, &b): (&i128, &i128)| {
            let exact = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a.wrapping_mul(b),
                "/" => a.checked_div(b)?,
                "%" => a.checked_rem(b)?,
                "&" => a & b,
                "|" => a | b,
                "^" => a ^ b,
                "<<" => (a >= 0).then(|| a << b)?,
                ">>" => a >> b,
                "min" => a.min(b),
                "max" => a.max(b),
                "<" => (a < b).into(),
                ">=" => (a >= b).into(),
                "==" => (a == b).into(),
                "!=" => (a != b).into(),
                _ => unreachable!("{operator}"),
            };
            (!ty.signed || ty.wrap(exact) == exact).then(|| ty.wrap(exact))
        };
        let (a, b) = (&self.text, &other.text);
        Some(Expression {
            text: if operator.starts_with('m') {
                format!("{operator}({a}, {b})")
            } else {
                format!("({a} {operator} {b})")
            },
            ty: if matches!(operator, "<" | ">=" | "==" | "!=") { Int::INT } else { ty },
            values: self.values.iter().zip(&other.values).map(compute).collect::<Option<_>>()?,
        })
    }

    pub fn select(&self, yes: &Expression, no: &Expression) -> Expression {
        let pick = |point: usize| if self.values[point] != 0 { yes } else { no }.values[point];
        Expression {
            text: format!("({} ? {} : {})", self.text, yes.text, no.text),
            ty: yes.ty,
            values: (0..self.values.len()).map(pick).collect(),
        }
    }

    /// The lowest value and the distance to the highest. Values that wrap around the type's end count as near.
    pub fn span(&self) -> (i128, i128) {
        let distances = self.values.iter().map(|value| Int { signed: true, ..self.ty }.wrap(value - self.values[0]));
        let (low, high) = distances.fold((0, 0), |(low, high), distance| (distance.min(low), distance.max(high)));
        (self.values[0] + low, high - low)
    }
}
