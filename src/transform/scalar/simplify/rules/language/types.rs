//! Type inference for one rule, by unification. Types are scalar: a rule applies to each lane of a vector.

use super::tables::class;

/// A set of types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bound {
    pub class: u8,
    /// 0 allows any width.
    pub width: u8,
}

impl Bound {
    pub const fn of(class: u8) -> Self {
        Self { class, width: 0 }
    }

    pub const fn int(width: u8) -> Self {
        Self {
            class: class::INT,
            width,
        }
    }

    /// What a letter of a signature allows.
    pub fn of_letter(letter: char) -> Self {
        Self::of(match letter {
            'i' | 'j' => class::INT,
            'f' | 'g' => class::FLOAT,
            'p' => class::POINTER,
            'c' => class::INT | class::POINTER,
            'n' | 'o' => class::INT | class::FLOAT,
            _ => class::ANY,
        })
    }

    /// What the word after a `:` allows.
    pub fn of_annotation(word: &str) -> Result<Self, String> {
        let float = |width| Self {
            class: class::FLOAT,
            width,
        };
        let int_width = word.strip_prefix('i').and_then(|digits| digits.parse().ok());
        match (word, int_width) {
            (_, Some(width @ 1..=128)) => Ok(Self::int(width)),
            ("int", _) => Ok(Self::of(class::INT)),
            ("ptr", _) => Ok(Self::of(class::POINTER)),
            ("float", _) => Ok(float(0)),
            ("f32", _) => Ok(float(32)),
            ("f64", _) => Ok(float(64)),
            _ => Err(format!(
                "`{word}` is no type: write int, i1 to i128, ptr, float, f32 or f64"
            )),
        }
    }
}

/// Type variables, as a union-find forest in which the oldest of a set is its root.
#[derive(Clone)]
pub struct Types {
    parents: Vec<usize>,
    bounds: Vec<Bound>,
}

impl Types {
    /// How many variables every rule starts with: `BOOL`, `PREDICATE` and `COUNT`.
    pub const FIXED: usize = 3;

    pub fn new() -> Self {
        Self {
            parents: (0..Self::FIXED).collect(),
            bounds: vec![Bound::int(1), Bound::int(8), Bound::int(32)],
        }
    }

    pub fn fresh(&mut self, bound: Bound) -> usize {
        if bound == Bound::int(1) {
            return super::tables::BOOL.into();
        }
        self.parents.push(self.parents.len());
        self.bounds.push(bound);
        self.parents.len() - 1
    }

    pub fn root(&self, mut variable: usize) -> usize {
        while self.parents[variable] != variable {
            variable = self.parents[variable];
        }
        variable
    }

    pub fn bound(&self, variable: usize) -> Bound {
        self.bounds[self.root(variable)]
    }

    /// Makes two variables one, and says whether any type suits both.
    pub fn unify(&mut self, first: usize, second: usize) -> bool {
        let (a, b) = (self.bound(first), self.bound(second));
        let widths_agree = a.width == b.width || a.width == 0 || b.width == 0;
        if a.class & b.class == 0 || !widths_agree {
            return false;
        }
        let older = self.root(first).min(self.root(second));
        let newer = self.root(first).max(self.root(second));
        self.parents[newer] = older;
        self.bounds[older] = Bound {
            class: a.class & b.class,
            width: a.width.max(b.width),
        };
        true
    }
}
