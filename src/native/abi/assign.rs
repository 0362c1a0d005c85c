//! Gives each argument and result its registers or its place on the stack.

use cranelift_codegen::ir::types;

use super::convention::Convention;
use super::leaves::{Class, Cutter, Leaf, Leaves, Place};
use crate::ir::{Attr, AttrSet, Attributes, Context, Type, TypeAttr, TypeData};
use crate::native::error::{Supported, unsupported};

/// The most bytes of stack arguments where each word is a value of its own, and where the C library copies them.
const WORDS_BUDGET: u64 = 1 << 15;
const BLOCK_BUDGET: u64 = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::native) enum Extension {
    Unspecified,
    Zero,
    Sign,
}

/// The copy that is made for a `byval` argument.
#[derive(Clone, Copy)]
pub(in crate::native) struct ByValue {
    pub size: u32,
    pub align: u64,
    /// Where it lies among the stack arguments; none where its address is passed.
    pub offset: Option<u32>,
}

/// An argument or a result.
pub(in crate::native) struct Passed {
    pub ty: Type,
    pub leaves: Leaves,
    pub extension: Extension,
    pub by_value: Option<ByValue>,
}

/// What the arguments have taken.
#[derive(Clone, Copy, Default)]
pub(in crate::native) struct Taken {
    pub general: u32,
    pub vector: u32,
    pub stack_bytes: u32,
}

pub(super) fn find<T>(ctx: &Context, sets: [AttrSet; 2], get: impl Fn(&Attributes) -> Option<T>) -> Option<T> {
    sets.into_iter().find_map(|set| get(ctx.attrs(set)))
}

pub(super) fn has(ctx: &Context, sets: [AttrSet; 2], flag: Attr) -> bool {
    sets.into_iter().any(|set| ctx.attrs(set).has(flag))
}

/// Whether an attribute asks for a register or a stack area of its own, which Cranelift cannot be told of.
fn has_special_place(attrs: &Attributes) -> bool {
    let is_preallocated = attrs.typed(TypeAttr::InAlloca).or(attrs.typed(TypeAttr::Preallocated));
    let is_swift = attrs.other("swiftself").or(attrs.other("swiftasync")).is_some();
    attrs.has(Attr::Nest) || attrs.has(Attr::SwiftError) || is_swift || is_preallocated.is_some()
}

/// Gives out registers and stack space, one argument after another.
pub(super) struct Assigner<'a> {
    pub cutter: Cutter<'a>,
    pub taken: Taken,
}

impl Assigner<'_> {
    pub fn cut(&self, ty: Type, attrs: [AttrSet; 2]) -> Supported<Passed> {
        let ctx = self.cutter.ctx;
        if !self.cutter.is_private && attrs.iter().any(|&set| has_special_place(ctx.attrs(set))) {
            return unsupported("an argument that is `nest`, `inalloca`, `preallocated` or one of Swift's");
        }
        let extension = if !ty.is_int() {
            Extension::Unspecified
        } else if has(ctx, attrs, Attr::SignExt) {
            Extension::Sign
        } else if has(ctx, attrs, Attr::ZeroExt) {
            Extension::Zero
        } else {
            Extension::Unspecified
        };
        Ok(Passed {
            ty,
            leaves: self.cutter.leaves(ty)?,
            extension,
            by_value: None,
        })
    }

    /// Gives the result its registers. False if it is to be returned in memory.
    pub fn assign_result(&self, leaves: &mut Leaves) -> Supported<bool> {
        let convention = self.cutter.convention;
        let (general_limit, scalar_limit, vector_limit) = match convention {
            Convention::SystemV | Convention::Win64 => (3, 2, 4),
            Convention::Aapcs | Convention::Apple => (8, 8, 8),
            Convention::Tail => (6, 8, 8),
        };
        let has_x87 = matches!(convention, Convention::SystemV | Convention::Win64);
        let (mut general, mut vector, mut x87) = (0, 0, 0);
        let mut fits = true;
        for leaf in leaves.iter_mut() {
            let is_hard_float = matches!(leaf.ty, Type::F32 | Type::F64);
            if leaf.class == Class::X87 || is_hard_float && has_x87 && vector >= scalar_limit {
                x87 += 1;
                leaf.places.push(Place::X87);
            } else if leaf.class == Class::General {
                leaf.places.extend((general..general + leaf.parts).map(Place::Register));
                general += leaf.parts;
            } else {
                let first = convention.general_registers() + vector;
                leaf.places.extend((first..first + leaf.parts).map(Place::Register));
                vector += leaf.parts;
                fits &= vector
                    <= if leaf.ty.is_vector() {
                        vector_limit
                    } else {
                        scalar_limit
                    };
            }
        }
        fits &= general <= general_limit && x87 <= 2;

        let has_registers_beyond_cranelift = match convention {
            Convention::SystemV => vector > 2,
            Convention::Win64 => vector > 1 || general > 2 || x87 > 0,
            _ => false,
        };
        if fits && has_registers_beyond_cranelift && !self.cutter.is_private {
            return unsupported("a result in this many registers");
        }
        if !fits || has_registers_beyond_cranelift {
            leaves.iter_mut().for_each(|leaf| leaf.places.clear());
            return Ok(false);
        }
        Ok(true)
    }

    pub fn result_address_place(&mut self) -> Place {
        if self.cutter.convention.is_aarch64() {
            return Place::ResultRegister;
        }
        self.taken.general = 1;
        Place::Register(0)
    }

    pub fn assign_argument(&mut self, arg: &mut Passed, attrs: [AttrSet; 2], is_variadic: bool) -> Supported<()> {
        let (ctx, convention) = (self.cutter.ctx, self.cutter.convention);
        let stack_align = find(ctx, attrs, |attrs| attrs.other("alignstack").and_then(number_in));
        if let Some(copied) = find(ctx, attrs, |attrs| attrs.typed(TypeAttr::ByVal)) {
            let align = find(ctx, attrs, Attributes::align).unwrap_or(ctx.align_of(copied));
            let align = stack_align.map_or(align.bytes(), u64::from);
            return self.assign_copy(arg, ctx.alloc_size(copied).unwrap_or(0), align);
        }
        if convention.is_aarch64() && self.is_homogeneous_array(arg) {
            let align = stack_align.unwrap_or(ctx.align_of(arg.ty).bytes().min(16) as u32);
            self.assign_consecutive(&mut arg.leaves, align, is_variadic);
        } else {
            for leaf in &mut arg.leaves {
                match convention {
                    Convention::SystemV | Convention::Tail => self.assign_system_v(leaf, arg.ty),
                    Convention::Win64 => self.assign_win64(leaf, is_variadic),
                    Convention::Aapcs | Convention::Apple => self.assign_aapcs(leaf, is_variadic),
                }
            }
        }
        if u64::from(self.taken.stack_bytes) > BLOCK_BUDGET {
            return unsupported("arguments this large");
        }
        Ok(())
    }

    fn assign_copy(&mut self, arg: &mut Passed, size: u64, align: u64) -> Supported<()> {
        let convention = self.cutter.convention;
        let budget = match convention {
            Convention::SystemV | Convention::Win64 => BLOCK_BUDGET,
            _ => WORDS_BUDGET,
        };
        if size.max(align) > budget || u64::from(self.taken.stack_bytes) > BLOCK_BUDGET {
            return unsupported("a `byval` argument this large");
        }
        let size = size as u32;
        let mut offset = None;
        if convention == Convention::Win64 {
            self.assign_win64(&mut arg.leaves[0], false);
        } else {
            offset = Some(self.stack(size.next_multiple_of(8).max(8), align.max(8) as u32));
        }
        arg.by_value = Some(ByValue { size, align, offset });
        Ok(())
    }

    fn stack(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.taken.stack_bytes.next_multiple_of(align);
        self.taken.stack_bytes = offset + size;
        offset
    }

    fn free_registers(&self, class: Class) -> u32 {
        let convention = self.cutter.convention;
        match class {
            Class::General => convention.general_registers() - self.taken.general,
            Class::Vector => convention.vector_registers() - self.taken.vector,
            Class::X87 => 0,
        }
    }

    fn take_register(&mut self, class: Class) -> Place {
        if class == Class::General {
            self.taken.general += 1;
            return Place::Register(self.taken.general - 1);
        }
        self.taken.vector += 1;
        Place::Register(self.cutter.convention.general_registers() + self.taken.vector - 1)
    }

    fn assign_system_v(&mut self, leaf: &mut Leaf, whole: Type) {
        // An `i128` is never split, and leaves a last register to the arguments after it.
        let is_pair = whole == Type::I128 || leaf.class == Class::X87;
        if is_pair && self.free_registers(leaf.class) < 2 {
            let offset = self.stack(16, 16);
            leaf.places.extend([Place::Stack(offset), Place::Stack(offset + 8)]);
            return;
        }
        for _ in 0..leaf.parts {
            let size = leaf.register.bytes().max(8);
            leaf.places.push(match self.free_registers(leaf.class) {
                0 => Place::Stack(self.stack(size, size)),
                _ => self.take_register(leaf.class),
            });
        }
    }

    fn assign_win64(&mut self, leaf: &mut Leaf, is_variadic: bool) {
        leaf.is_indirect = leaf.register == types::I64X2;
        // A variadic callee finds a float in the general register of its position.
        if is_variadic && leaf.register.is_float() {
            leaf.register = leaf.register.as_int();
        }
        for _ in 0..leaf.parts {
            leaf.places.push(match self.free_registers(Class::General) {
                0 => Place::Stack(self.stack(8, 8)),
                _ => self.take_register(Class::General),
            });
        }
    }

    fn assign_aapcs(&mut self, leaf: &mut Leaf, is_variadic: bool) {
        let is_apple = self.cutter.convention == Convention::Apple;
        let starts_pair = leaf.class == Class::General && leaf.parts > 1;
        if starts_pair && (!is_apple || self.free_registers(Class::General) == 1) {
            self.taken.general = self.taken.general.next_multiple_of(2);
        }
        for part in 0..leaf.parts {
            if self.free_registers(leaf.class) > 0 && !(is_apple && is_variadic) {
                leaf.places.push(self.take_register(leaf.class));
                continue;
            }
            let is_packed = is_apple && !is_variadic;
            let size = if is_packed {
                leaf.packed_size
            } else {
                leaf.packed_size.max(8)
            };
            let align = if starts_pair && part == 0 { 16 } else { size };
            leaf.places.push(Place::Stack(self.stack(size, align)));
        }
    }

    /// Whether an argument is an array of one kind of register, which is how front ends pass AAPCS64's composites.
    fn is_homogeneous_array(&self, arg: &Passed) -> bool {
        let ctx = self.cutter.ctx;
        let Some(first) = arg.leaves.first() else {
            return false;
        };
        let as_number = |ty: Type| match ctx.scalar_type(ty) {
            lane if lane.is_ptr() => ctx.with_scalar_type(ty, Type::I64),
            _ => ty,
        };
        matches!(ctx.type_data(arg.ty), TypeData::Array { .. })
            && arg.leaves.iter().all(|leaf| as_number(leaf.ty) == as_number(first.ty))
            && (first.class == Class::Vector || first.register == types::I64)
    }

    /// All members go in registers, or else all on the stack, and then no later argument gets a register of their kind.
    fn assign_consecutive(&mut self, leaves: &mut Leaves, align: u32, is_variadic: bool) {
        let convention = self.cutter.convention;
        let class = leaves[0].class;
        let count: u32 = leaves.iter().map(|leaf| leaf.parts).sum();
        let fits = count <= self.free_registers(class) && !(convention == Convention::Apple && is_variadic);
        if !fits {
            match class {
                Class::General => self.taken.general = convention.general_registers(),
                _ => self.taken.vector = convention.vector_registers(),
            }
            let least_align = if convention == Convention::Apple { 1 } else { 8 };
            self.stack(0, align.max(least_align));
        }
        for leaf in leaves {
            for _ in 0..leaf.parts {
                leaf.places.push(match fits {
                    true => self.take_register(class),
                    false => Place::Stack(self.stack(leaf.packed_size, 1)),
                });
            }
        }
    }
}

/// The number in an attribute such as `alignstack(16)`.
fn number_in(text: &str) -> Option<u32> {
    let number = text.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok();
    number.filter(|number: &u32| number.is_power_of_two() && *number <= 256)
}
