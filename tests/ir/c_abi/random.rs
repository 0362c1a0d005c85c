//! Random C signatures, each with a value for its result and for every argument.

use swpp_midend::c_abi::CType;
use swpp_midend::ir::Align;

/// The room for one value.
pub const MAX_SIZE: u64 = 96;
/// The most values in a case: its result and its arguments.
pub const MAX_VALUES: usize = 15;

/// A value's bytes; none where it has padding. An integer narrower than `int` is extended to one.
pub struct Sample {
    pub ty: CType,
    pub bytes: Vec<Option<u8>>,
}

pub struct Case {
    /// The result, and then the arguments.
    pub values: Vec<Sample>,
    /// How many arguments come before `...`, if that is there.
    pub fixed: Option<usize>,
}

pub fn cases(seed: u64, count: usize) -> Vec<Case> {
    let mut random = Random { state: seed };
    (0..count).map(|_| random.case()).collect()
}

/// For an integer narrower than `int`, whether it is signed.
pub fn narrow_sign(ty: &CType) -> Option<bool> {
    match ty {
        CType::I8 | CType::I16 => Some(true),
        CType::Bool | CType::U8 | CType::U16 => Some(false),
        _ => None,
    }
}

struct Random {
    state: u64,
}

impl Random {
    /// SplitMix64.
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick(&mut self, types: &[CType]) -> CType {
        types[self.below(types.len())].clone()
    }

    fn case(&mut self) -> Case {
        let count = 1 + self.below(MAX_VALUES - 1);
        let fixed = self.one_in(8).then(|| 1 + self.below(count));
        let mut types: Vec<CType> = (0..=count).map(|_| self.argument()).collect();
        if self.one_in(10) {
            types[0] = CType::Void;
        }
        // C does not define `va_start` after a parameter of a type that would be promoted.
        if let Some(last) = fixed {
            types[last] = CType::I64;
        }
        Case {
            values: types.into_iter().map(|ty| self.sample(ty)).collect(),
            fixed,
        }
    }

    fn argument(&mut self) -> CType {
        loop {
            // Aggregates of one kind of float have rules of their own, and would otherwise be rare.
            let only = self.one_in(4).then(|| self.float());
            let ty = if self.one_in(3) {
                self.scalar()
            } else {
                self.record(2, only.as_ref())
            };
            if ty.size() <= 16 || ty.size() <= MAX_SIZE && (only.is_some() || self.one_in(4)) {
                return ty;
            }
        }
    }

    fn float(&mut self) -> CType {
        use CType::*;
        let lane = self.pick(&[I8, I32, I64, Float, Double]);
        self.pick(&[
            Float,
            Float,
            Float,
            Double,
            Double,
            Double,
            LongDouble,
            Vector(Box::new(lane)),
        ])
    }

    fn scalar(&mut self) -> CType {
        use CType::*;
        match self.below(20) {
            0 => Complex(Box::new(self.pick(&[Float, Double, LongDouble]))),
            1 => I128,
            2..8 => self.float(),
            _ => self.pick(&[Bool, I8, U8, I16, U16, I32, U32, I64, U64, Pointer]),
        }
    }

    fn record(&mut self, depth: u32, only: Option<&CType>) -> CType {
        let count = if self.one_in(30) { 0 } else { 1 + self.below(4) };
        let fields: Vec<CType> = (0..count).map(|_| self.field(depth, only)).collect();
        let record = if self.one_in(6) {
            CType::union(fields)
        } else {
            CType::structure(fields)
        };
        match self.below(24) {
            0 | 1 => record.packed(),
            2 => record.aligned(Align::of_offset(8 << self.below(3))),
            _ => record,
        }
    }

    fn field(&mut self, depth: u32, only: Option<&CType>) -> CType {
        let element = match only {
            _ if depth > 0 && self.one_in(5) => self.record(depth - 1, only),
            Some(only) => only.clone(),
            None => self.scalar(),
        };
        if self.one_in(6) {
            CType::array(element, 1 + self.below(3) as u64)
        } else {
            element
        }
    }

    fn sample(&mut self, ty: CType) -> Sample {
        let mut bytes = vec![None; ty.size() as usize];
        self.fill(&ty, &mut bytes);
        if let Some(signed) = narrow_sign(&ty) {
            let is_negative = signed && bytes.last() >= Some(&Some(0x80));
            bytes.resize(4, Some(if is_negative { 0xff } else { 0 }));
        }
        Sample { ty, bytes }
    }

    fn fill(&mut self, ty: &CType, bytes: &mut [Option<u8>]) {
        let size = ty.size() as usize;
        match ty {
            CType::Record(record) if record.is_union => {
                if !record.fields.is_empty() {
                    let active = self.pick(&record.fields);
                    self.fill(&active, bytes);
                }
            }
            CType::Record(record) => {
                for (field, offset) in record.fields.iter().zip(ty.field_offsets()) {
                    self.fill(field, &mut bytes[offset as usize..]);
                }
            }
            CType::Array(part, _) | CType::Complex(part) => {
                for offset in (0..size).step_by(part.size().max(1) as usize) {
                    self.fill(part, &mut bytes[offset..]);
                }
            }
            CType::Bool => bytes[0] = Some(self.below(2) as u8),
            // Both formats are normal numbers with these bytes. The last six are left out, as x86 has none there.
            CType::LongDouble => bytes[..10].fill_with(|| Some(0x80 | self.below(0x7f) as u8)),
            // No byte is 0x7f or 0xff, so no float is a NaN.
            _ => bytes[..size].fill_with(|| Some((self.below(2) << 7 | self.below(0x7f)) as u8)),
        }
    }
}
