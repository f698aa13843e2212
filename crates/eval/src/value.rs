//! Scalars, vectors and matrices of bits.

use spirvana_grammar::Op;

use crate::Format;

/// The most lanes in a value: a vector of 16, or a 4 by 4 matrix.
const MAX_LANES: usize = 16;

/// The type of one lane. Integers have no signedness: the operation decides how it reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An integer of this many bits, from 1 to 64.
    Int(u8),
    Float(Format),
}

impl Scalar {
    /// The scalar that the type instruction `op` declares with these `operands`.
    #[inline]
    pub fn declared_by(op: Op, operands: &[u32]) -> Option<Self> {
        Some(match (op, operands) {
            (Op::TypeBool, _) => Self::Bool,
            (Op::TypeInt, &[width @ 1..=64, _]) => Self::Int(width as u8),
            (Op::TypeFloat, [width, encoding @ ..]) => {
                Self::Float(Format::new(*width, encoding.first().map(|&e| e.into()))?)
            }
            _ => return None,
        })
    }

    /// Its size in bits; 1 for a Boolean.
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int(width) => width.clamp(1, 64).into(),
            Self::Float(format) => format.width(),
        }
    }

    /// A word with all of its bits set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    /// A word with its highest bit set.
    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The lowest and the highest integer of its width.
    #[inline]
    pub fn limits(self, is_signed: bool) -> (i128, i128) {
        let lowest = if is_signed {
            -i128::from(self.sign_bit())
        } else {
            0
        };
        (lowest, lowest + i128::from(self.mask()))
    }
}

/// The type of a value: `columns` columns of `rows` scalars. A vector is one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    scalar: Scalar,
    rows: u8,
    columns: u8,
}

impl Shape {
    /// A vector, or a scalar if `rows` is 1. `None` if it has no lanes or more than 16.
    #[inline]
    pub fn vector(scalar: Scalar, rows: usize) -> Option<Self> {
        Self::matrix(scalar, rows, 1)
    }

    /// A matrix. `None` if it has no lanes or more than 16.
    #[inline]
    pub fn matrix(scalar: Scalar, rows: usize, columns: usize) -> Option<Self> {
        let fits = (1..=MAX_LANES).contains(&rows.saturating_mul(columns));
        fits.then_some(Self {
            scalar,
            rows: rows as u8,
            columns: columns as u8,
        })
    }

    /// The same arrangement of another scalar.
    #[inline]
    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    #[inline]
    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    #[inline]
    pub fn rows(self) -> usize {
        self.rows.into()
    }

    #[inline]
    pub fn columns(self) -> usize {
        self.columns.into()
    }

    /// How many scalars it holds.
    #[inline]
    pub fn lanes(self) -> usize {
        self.rows() * self.columns()
    }
}

impl From<Scalar> for Shape {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self {
            scalar,
            rows: 1,
            columns: 1,
        }
    }
}

/// One defined scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub scalar: Scalar,
    /// Its bits, extended with zeros.
    pub bits: u64,
}

impl Lane {
    /// Its bits read as a two's complement number.
    #[inline]
    pub fn signed(self) -> i64 {
        let unused = 64 - self.scalar.width();
        (self.bits << unused) as i64 >> unused
    }

    /// Its bits read as a signed or as an unsigned number.
    #[inline]
    pub fn integer(self, is_signed: bool) -> i128 {
        if is_signed {
            self.signed().into()
        } else {
            self.bits.into()
        }
    }

    /// The number that it holds, if it is a float. Every format fits an `f64` exactly.
    #[inline]
    pub fn float(self) -> Option<f64> {
        if let Scalar::Float(format) = self.scalar {
            Some(format.decode(self.bits))
        } else {
            None
        }
    }
}

/// A scalar, vector or matrix, column by column. Each lane is either bits or undefined.
///
/// Values compare by bits, so the two zeros differ and a NaN equals itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    shape: Shape,
    /// A bit for each lane.
    undefined: u16,
    /// Zero in undefined lanes and past the last one.
    bits: [u64; MAX_LANES],
}

impl Value {
    /// The value of `OpConstantNull`.
    #[inline]
    pub fn zero(shape: Shape) -> Self {
        Self {
            shape,
            undefined: 0,
            bits: [0; MAX_LANES],
        }
    }

    /// The value of `OpUndef`.
    pub fn undefined(shape: Shape) -> Self {
        Self::from_fn(shape, |_| None)
    }

    /// A scalar of the low bits of `bits`.
    #[inline]
    pub fn scalar(scalar: Scalar, bits: u64) -> Self {
        Self::splat(scalar.into(), bits)
    }

    /// The same bits in every lane.
    #[inline]
    pub fn splat(shape: Shape, bits: u64) -> Self {
        Self::from_fn(shape, |_| Some(bits))
    }

    /// Asks `lane` for each lane in turn, as [`Value::set`] takes it.
    #[inline]
    pub fn from_fn(shape: Shape, mut lane: impl FnMut(usize) -> Option<u64>) -> Self {
        let mut value = Self::zero(shape);
        (0..shape.lanes()).for_each(|index| value.set(index, lane(index)));
        value
    }

    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether no lane is undefined.
    #[inline]
    pub fn is_defined(&self) -> bool {
        self.undefined == 0
    }

    /// The bits of a lane, extended with zeros. `None` if it is undefined or out of range.
    #[inline]
    pub fn get(&self, index: usize) -> Option<u64> {
        (index < self.shape.lanes() && self.undefined >> index & 1 == 0).then(|| self.bits[index])
    }

    /// A lane with its type. `None` if it is undefined or out of range.
    #[inline]
    pub fn lane(&self, index: usize) -> Option<Lane> {
        self.get(index).map(|bits| Lane {
            scalar: self.shape.scalar,
            bits,
        })
    }

    /// Every lane in turn.
    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = Option<Lane>> {
        (0..self.shape.lanes()).map(|index| self.lane(index))
    }

    /// Gives a lane the low bits of `bits`, or makes it undefined. An index out of range changes
    /// nothing.
    #[inline]
    pub fn set(&mut self, index: usize, bits: Option<u64>) {
        if index < self.shape.lanes() {
            self.bits[index] = bits.unwrap_or(0) & self.shape.scalar.mask();
            match bits {
                Some(_) => self.undefined &= !(1 << index),
                None => self.undefined |= 1 << index,
            }
        }
    }

    /// `OpCompositeExtract` with one index: a column of a matrix or a component of a vector.
    pub fn extract(&self, index: usize) -> Option<Self> {
        let part = self.part(index)?;
        Some(Self::from_fn(part, |lane| {
            self.get(index * part.lanes() + lane)
        }))
    }

    /// `OpCompositeInsert` with one index.
    pub fn insert(mut self, index: usize, object: &Self) -> Option<Self> {
        let part = self.part(index).filter(|&part| part == object.shape)?;
        (0..part.lanes()).for_each(|lane| self.set(index * part.lanes() + lane, object.get(lane)));
        Some(self)
    }

    /// `OpVectorShuffle`. A component that neither vector has is undefined.
    pub fn shuffle(&self, second: &Self, components: &[u32]) -> Option<Self> {
        let shape = Shape::vector(self.shape.scalar, components.len())?;
        Some(Self::from_fn(shape, |lane| {
            let component = components[lane] as usize;
            match component.checked_sub(self.shape.lanes()) {
                None => self.get(component),
                Some(index) => second.get(index),
            }
        }))
    }

    /// The shape of the column or component `index`, if there is one.
    fn part(&self, index: usize) -> Option<Shape> {
        let whole = self.shape;
        if whole.columns() > 1 {
            (index < whole.columns()).then_some(Shape {
                columns: 1,
                ..whole
            })
        } else {
            (index < whole.rows()).then_some(whole.scalar.into())
        }
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.shape.scalar)?;
        self.lanes()
            .try_for_each(|lane| match lane.map(|lane| (lane.bits, lane.float())) {
                None => write!(f, " undefined"),
                Some((_, Some(number))) => write!(f, " {number:?}"),
                Some((bits, None)) => write!(f, " {bits:#x}"),
            })
    }
}
