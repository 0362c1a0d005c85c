//! Where arguments and results are passed: System V, Win64 and AAPCS64, as LLVM applies them to the types of the IR.
//!
//! Cranelift's own assignment differs from LLVM's once the registers run short, so every place is chosen here, and
//! Cranelift is given a signature of single registers and stack words that leaves it no choice. As in LLVM, it is for
//! the front end to turn a C structure into the right types.

mod convention;
mod leaves;

use cranelift_codegen::ir::types;
use smallvec::SmallVec;

pub(super) use self::convention::{Convention, has_own_convention};
pub(super) use self::leaves::{Class, Leaf, Place};
use self::leaves::{Cutter, Leaves};
use super::error::{Supported, unsupported};
use super::machine::{Format, Machine, has_feature};
use crate::ir::{Attr, AttrSet, Attributes, Call, Context, Function, Global, SignatureData, Type, TypeAttr, TypeData};

/// The most bytes of stack arguments where each word is a value of its own, and where the C library copies them.
const WORDS_BUDGET: u64 = 1 << 15;
const BLOCK_BUDGET: u64 = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extension {
    Unspecified,
    Zero,
    Sign,
}

/// The copy that is made for a `byval` argument.
#[derive(Clone, Copy)]
pub(super) struct ByValue {
    pub size: u32,
    pub align: u64,
    /// Where it lies among the stack arguments; none where its address is passed.
    pub offset: Option<u32>,
}

/// An argument or a result.
pub(super) struct Passed {
    pub ty: Type,
    pub leaves: Leaves,
    pub extension: Extension,
    pub by_value: Option<ByValue>,
}

/// What the arguments have taken.
#[derive(Clone, Copy, Default)]
pub(super) struct Taken {
    pub general: u32,
    pub vector: u32,
    pub stack_bytes: u32,
}

pub(super) struct Abi {
    pub convention: Convention,
    pub args: SmallVec<[Passed; 4]>,
    /// The result. Its leaves have no places if it is returned in memory.
    pub result: Passed,
    /// Where the address of a result that the registers cannot hold is passed.
    pub result_address: Option<Place>,
    /// The `sret` argument that the callee must also return.
    pub returned_argument: Option<usize>,
    pub is_variadic: bool,
    pub taken: Taken,
}

/// A signature, as one side of a call sees it.
#[derive(Clone, Copy)]
struct Side<'a> {
    site: &'a SignatureData,
    /// The callee's own signature, whose attributes count whether or not the site repeats them.
    declared: &'a SignatureData,
    /// The attributes of the function whose code is being made.
    compiled: &'a Attributes,
    is_private: bool,
}

impl Abi {
    pub fn of_definition(ctx: &Context, machine: Machine, function: Global) -> Supported<Self> {
        Self::of_function(ctx, machine, function, ctx.symbol(function).linkage.is_local())
    }

    /// Refuses to give away the address of a function that only direct calls know how to call.
    pub fn check_address_use(ctx: &Context, machine: Machine, global: Global) -> Supported<()> {
        let symbol = ctx.symbol(global);
        if symbol.as_function().is_some() && symbol.linkage.is_local() {
            Self::of_function(ctx, machine, global, false)?;
        }
        Ok(())
    }

    fn of_function(ctx: &Context, machine: Machine, function: Global, is_private: bool) -> Supported<Self> {
        let signature = ctx.function_signature(function);
        let side = Side {
            site: ctx.signature(signature),
            declared: ctx.signature(signature),
            compiled: ctx.function_attrs(function),
            is_private,
        };
        Self::new(ctx, machine, side, ctx.signature_types(signature).1)
    }

    pub fn of_call(ctx: &Context, machine: Machine, caller: &Function, call: &Call<'_>) -> Supported<Self> {
        let private_callee = call
            .direct_callee()
            .filter(|&callee| ctx.symbol(callee).linkage.is_local());
        let side = Side {
            site: call.site,
            declared: call.declared.unwrap_or(call.site),
            compiled: ctx.function_attrs(private_callee.unwrap_or(caller.global())),
            is_private: private_callee.is_some(),
        };
        let types: SmallVec<[Type; 8]> = call.args.iter().map(|&arg| caller.type_of(ctx, arg)).collect();
        Self::new(ctx, machine, side, &types)
    }

    /// A function of the C library or of the compiler's support library.
    pub fn of_routine(ctx: &Context, machine: Machine, result: Type, params: &[Type]) -> Supported<Self> {
        let signature = ctx.signature(ctx.plain_signature(result, params));
        let side = Side {
            site: signature,
            declared: signature,
            compiled: ctx.attrs(AttrSet::EMPTY),
            is_private: false,
        };
        Self::new(ctx, machine, side, params)
    }

    /// `types` are those of all the arguments, the variadic ones included.
    fn new(ctx: &Context, machine: Machine, side: Side<'_>, types: &[Type]) -> Supported<Self> {
        let TypeData::Function { ret, params, variadic } = ctx.type_data(side.site.ty) else {
            return unsupported("a call without a function type");
        };
        let keyword = ctx.text(side.declared.convention);
        let convention = match Convention::from_keyword(machine, &keyword) {
            Some(convention) => convention,
            None if side.is_private => Convention::of_c(machine),
            None => return unsupported(format_args!("the calling convention `{keyword}`")),
        };
        let is_windows_on_arm = convention == Convention::Aapcs && machine.format == Format::Coff;
        if variadic && (convention == Convention::Tail || is_windows_on_arm) {
            return unsupported("variadic arguments with this calling convention");
        }
        let features = side.compiled.pair("target-features").unwrap_or("");
        if !side.is_private && side.compiled.pair("use-soft-float") == Some("true") {
            return unsupported("the soft-float calling convention");
        }
        let mut assigner = Assigner {
            cutter: Cutter {
                ctx,
                convention,
                has_avx: machine.is_x86() && has_avx(features, side.compiled.pair("target-cpu").unwrap_or("")),
                is_private: side.is_private,
            },
            taken: Taken::default(),
        };

        let mut result = assigner.cut(ret, [side.site.ret_attrs, side.declared.ret_attrs])?;
        let mut result_address = None;
        if !assigner.assign_result(&mut result.leaves)? {
            result_address = Some(assigner.result_address_place());
        }

        let mut args = SmallVec::new();
        let mut returned_argument = None;
        for (position, &ty) in types.iter().enumerate() {
            let attrs = [side.site.param(position), side.declared.param(position)];
            let is_sret = ret == Type::VOID && find(ctx, attrs, |attrs| attrs.typed(TypeAttr::StructRet)).is_some();
            let mut arg = assigner.cut(ty, attrs)?;
            if is_sret && convention.is_aarch64() && !(is_windows_on_arm && has(ctx, attrs, Attr::InReg)) {
                arg.leaves[0].places.push(Place::ResultRegister);
            } else {
                assigner.assign_argument(&mut arg, attrs, position >= params.len())?;
            }
            if is_sret && matches!(convention, Convention::SystemV | Convention::Win64) {
                returned_argument = Some(position);
            }
            args.push(arg);
        }
        Ok(Self {
            convention,
            args,
            result,
            result_address,
            returned_argument,
            is_variadic: variadic,
            taken: assigner.taken,
        })
    }
}

/// Whether a function may have AVX. Where only a processor is named, any but the oldest is taken to.
fn has_avx(features: &str, processor: &str) -> bool {
    let is_named = features.split(',').any(|feature| feature.starts_with("+avx"));
    let is_old = matches!(processor, "" | "x86-64" | "x86-64-v2" | "generic");
    is_named || has_feature(features, "+fma") || features.is_empty() && !is_old
}

fn find<T>(ctx: &Context, sets: [AttrSet; 2], get: impl Fn(&Attributes) -> Option<T>) -> Option<T> {
    sets.into_iter().find_map(|set| get(ctx.attrs(set)))
}

fn has(ctx: &Context, sets: [AttrSet; 2], flag: Attr) -> bool {
    sets.into_iter().any(|set| ctx.attrs(set).has(flag))
}

/// Whether an attribute asks for a register or a stack area of its own, which Cranelift cannot be told of.
fn has_special_place(attrs: &Attributes) -> bool {
    let is_preallocated = attrs.typed(TypeAttr::InAlloca).or(attrs.typed(TypeAttr::Preallocated));
    let is_swift = attrs.other("swiftself").or(attrs.other("swiftasync")).is_some();
    attrs.has(Attr::Nest) || attrs.has(Attr::SwiftError) || is_swift || is_preallocated.is_some()
}

/// Gives out registers and stack space, one argument after another.
struct Assigner<'a> {
    cutter: Cutter<'a>,
    taken: Taken,
}

impl Assigner<'_> {
    fn cut(&self, ty: Type, attrs: [AttrSet; 2]) -> Supported<Passed> {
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
    fn assign_result(&self, leaves: &mut Leaves) -> Supported<bool> {
        let convention = self.cutter.convention;
        let (general_limit, scalar_limit, vector_limit) = match convention {
            Convention::SystemV | Convention::Win64 => (3, 2, 4),
            Convention::Aapcs | Convention::Apple => (8, 8, 8),
            Convention::Tail => (6, 8, 8),
        };
        let has_x87 = matches!(convention, Convention::SystemV | Convention::Win64);
        let (mut general, mut vector, mut x87) = (0u32, 0, 0);
        let mut fits = true;
        for leaf in leaves.iter_mut() {
            let is_hard_float = matches!(leaf.ty, Type::F32 | Type::F64);
            if leaf.class == Class::X87 || is_hard_float && has_x87 && vector >= scalar_limit {
                x87 += 1;
                leaf.places.push(Place::X87);
            } else if leaf.class == Class::General {
                if convention == Convention::Aapcs && leaf.parts > 1 {
                    general = general.next_multiple_of(2);
                }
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

    fn result_address_place(&mut self) -> Place {
        if self.cutter.convention.is_aarch64() {
            return Place::ResultRegister;
        }
        self.taken.general = 1;
        Place::Register(0)
    }

    fn assign_argument(&mut self, arg: &mut Passed, attrs: [AttrSet; 2], is_variadic: bool) -> Supported<()> {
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
        let as_number = |ty: Type| {
            ctx.with_scalar_type(
                ty,
                if ctx.scalar_type(ty).is_ptr() {
                    Type::I64
                } else {
                    ctx.scalar_type(ty)
                },
            )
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
