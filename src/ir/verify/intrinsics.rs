//! The types of the intrinsics that passes know.

use super::Check;
use crate::ir::{Context, Intrinsic, Type, TypeData};

/// Checks the type of a declaration or a call, and says which is wanted.
pub(crate) fn check_intrinsic_type(ctx: &Context, intrinsic: Intrinsic, ty: Type) -> Check {
    let TypeData::Function { ret, params, variadic } = ctx.type_data(ty) else {
        return Err(format!("{} is not the type of a function", ctx.type_name(ty)));
    };
    let wanted = Guess { ctx, ret, params }.wanted_type(intrinsic);
    require!(
        !variadic && wanted.ret == ret && *wanted.params == *params,
        "`llvm.{intrinsic}` cannot have the type {}: it needs a type such as {}",
        ctx.type_name(ty),
        ctx.type_name(ctx.function_type(wanted.ret, &wanted.params))
    );
    Ok(())
}

struct Wanted {
    ret: Type,
    params: smallvec::SmallVec<[Type; 4]>,
}

fn returning(ret: Type, params: &[Type]) -> Wanted {
    Wanted {
        ret,
        params: params.into(),
    }
}

/// A given type, from which to take each part that an intrinsic leaves open, where that part is of the right kind.
struct Guess<'a> {
    ctx: &'a Context,
    ret: Type,
    params: &'a [Type],
}

impl Guess<'_> {
    fn param(&self, position: usize) -> Type {
        self.params.get(position).copied().unwrap_or(Type::VOID)
    }

    /// `ty` if its lanes pass the test, and otherwise as many lanes of `usual`.
    fn lanes_or(&self, ty: Type, test: fn(Type) -> bool, usual: Type) -> Type {
        if test(self.ctx.scalar_type(ty)) {
            ty
        } else {
            self.ctx.with_scalar_type(ty, usual)
        }
    }

    fn ints(&self, position: usize) -> Type {
        self.lanes_or(self.param(position), Type::is_int, Type::I64)
    }

    fn floats(&self) -> Type {
        self.lanes_or(self.param(0), Type::is_float, Type::F64)
    }

    fn pointer(&self, position: usize) -> Type {
        scalar_or(self.param(position), Type::is_ptr, Type::PTR)
    }

    fn size(&self) -> Type {
        scalar_or(self.param(2), Type::is_int, Type::I64)
    }

    /// The given result's lanes, if they pass the test, in the shape of `shape`.
    fn result_like(&self, shape: Type, test: fn(Type) -> bool, usual: Type) -> Type {
        self.ctx
            .with_scalar_type(shape, scalar_or(self.ctx.scalar_type(self.ret), test, usual))
    }

    /// The valid type that is nearest to the given one.
    fn wanted_type(&self, intrinsic: Intrinsic) -> Wanted {
        use Intrinsic::*;
        let ctx = self.ctx;
        let uniform = |ty: Type, count: usize| returning(ty, &[ty; 3][..count]);
        let void = |params: &[Type]| returning(Type::VOID, params);
        let bits = |ty| ctx.with_scalar_type(ty, Type::I1);
        match intrinsic {
            Abs | Ctlz | Cttz => returning(self.ints(0), &[self.ints(0), Type::I1]),
            SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat | Expect => uniform(self.ints(0), 2),
            SCmp | UCmp => {
                let ret = self.result_like(self.ints(0), |ty| ty.int_width() >= Some(2), Type::I8);
                returning(ret, &[self.ints(0); 2])
            }
            BSwap => {
                let has_byte_pairs = |ty: Type| ty.int_width().is_some_and(|width| width % 16 == 0);
                uniform(self.lanes_or(self.param(0), has_byte_pairs, Type::I64), 1)
            }
            BitReverse | CtPop => uniform(self.ints(0), 1),
            FShl | FShr => uniform(self.ints(0), 3),
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow => {
                let pair = [self.ints(0), bits(self.ints(0))];
                let is_pair = matches!(ctx.type_data(self.ret), TypeData::Struct { fields, .. } if fields == pair);
                returning(
                    if is_pair { self.ret } else { ctx.struct_type(&pair) },
                    &[self.ints(0); 2],
                )
            }
            FAbs | Sqrt | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven => uniform(self.floats(), 1),
            CopySign | MinNum | MaxNum | Minimum | Maximum => uniform(self.floats(), 2),
            Fma | FMulAdd => uniform(self.floats(), 3),
            FpToSiSat | FpToUiSat => returning(
                self.result_like(self.floats(), Type::is_int, Type::I64),
                &[self.floats()],
            ),
            IsFpClass => returning(bits(self.floats()), &[self.floats(), Type::I32]),
            PtrMask => {
                let pointers = self.lanes_or(self.param(0), Type::is_ptr, Type::PTR);
                returning(
                    pointers,
                    &[pointers, ctx.with_scalar_type(pointers, ctx.scalar_type(self.ints(1)))],
                )
            }
            ThreadLocalAddress => uniform(self.pointer(0), 1),
            ObjectSize => returning(
                scalar_or(self.ret, Type::is_int, Type::I64),
                &[self.pointer(0), Type::I1, Type::I1, Type::I1],
            ),
            ExpectWithProbability => returning(self.ints(0), &[self.ints(0), self.ints(0), Type::F64]),
            IsConstant => returning(Type::I1, &[scalar_or(self.param(0), |ty| ty != Type::VOID, Type::I64)]),
            MemCpy | MemCpyInline | MemMove => void(&[self.pointer(0), self.pointer(1), self.size(), Type::I1]),
            MemSet | MemSetInline => void(&[self.pointer(0), Type::I8, self.size(), Type::I1]),
            LifetimeStart | LifetimeEnd | VaStart | VaEnd | StackRestore => void(&[self.pointer(0)]),
            InvariantStart => returning(
                scalar_or(self.ret, Type::is_ptr, Type::PTR),
                &[Type::I64, self.pointer(1)],
            ),
            InvariantEnd => void(&[self.pointer(0), Type::I64, self.pointer(2)]),
            VaCopy => void(&[self.pointer(0), self.pointer(1)]),
            Assume => void(&[Type::I1]),
            NoAliasScopeDecl => void(&[Type::METADATA]),
            UbsanTrap => void(&[Type::I8]),
            SideEffect | DoNothing | Trap | DebugTrap => void(&[]),
            Prefetch => void(&[self.pointer(0), Type::I32, Type::I32, Type::I32]),
            StackSave => returning(scalar_or(self.ret, Type::is_ptr, Type::PTR), &[]),
            EhTypeIdFor => returning(Type::I32, &[self.pointer(0)]),
        }
    }
}

fn scalar_or(ty: Type, test: fn(Type) -> bool, usual: Type) -> Type {
    if test(ty) { ty } else { usual }
}
