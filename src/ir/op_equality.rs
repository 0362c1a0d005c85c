//! Equality of operations. The derived comparison is too large to be inlined, so that `op == Op::Phi` would be a call.

use super::Op;

impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && (other.has_no_fields() || self.has_fields_of(*other))
    }
}

impl Op {
    #[inline(always)]
    fn has_no_fields(self) -> bool {
        use Op::*;
        matches!(self, FNeg | Freeze | Select | VaArg | Phi)
            || matches!(
                self,
                ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue
            )
            || matches!(
                self,
                Return | Jump | Branch | Switch | IndirectBr | Resume | Unreachable
            )
    }

    /// Whether this is of the same kind as `other`, with fields that are equal.
    #[inline]
    fn has_fields_of(self, other: Self) -> bool {
        use Op::*;
        match (self, other) {
            (Binary(a), Binary(b)) => a == b,
            (Cast(a), Cast(b)) => a == b,
            (ICmp(a), ICmp(b)) => a == b,
            (FCmp(a), FCmp(b)) => a == b,
            (PtrAdd { scale: a }, PtrAdd { scale: b }) => a == b,
            (
                Alloca { ty, align, kind },
                Alloca {
                    ty: other_ty,
                    align: other_align,
                    kind: other_kind,
                },
            ) => ty == other_ty && align == other_align && kind == other_kind,
            (Load(a), Load(b)) | (Store(a), Store(b)) => a == b,
            (AtomicRmw(op, access), AtomicRmw(other_op, other_access)) => op == other_op && access == other_access,
            (
                CmpXchg { access, failure, weak },
                CmpXchg {
                    access: other_access,
                    failure: other_failure,
                    weak: other_weak,
                },
            ) => access == other_access && failure == other_failure && weak == other_weak,
            (Fence(ordering, scope), Fence(other_ordering, other_scope)) => {
                ordering == other_ordering && scope == other_scope
            }
            (Call(signature, tail), Call(other_signature, other_tail)) => {
                signature == other_signature && tail == other_tail
            }
            (LandingPad { cleanup: a }, LandingPad { cleanup: b }) => a == b,
            (Invoke(a), Invoke(b)) | (CallBr(a), CallBr(b)) => a == b,
            (Opaque(a), Opaque(b)) => a == b,
            _ => false,
        }
    }
}
