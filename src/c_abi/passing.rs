//! The ways in which an argument or a result can travel.

use super::CType;
use crate::ir::{Align, Attr, Context, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Machine {
    X86_64,
    AArch64,
}

impl Machine {
    /// The machine of a triple, if its convention is one of the two that are known.
    pub fn of(triple: &str) -> Option<Self> {
        let mentions = |names: &[&str]| names.iter().any(|name| triple.contains(name));
        if mentions(&["windows", "win32", "mingw", "cygwin", "uefi", "x32", "ilp32"]) {
            return None;
        }
        match triple.split('-').next()? {
            // Android has another `long double` on x86-64.
            "x86_64" | "amd64" if !mentions(&["android", "ohos"]) => Some(Self::X86_64),
            "aarch64" | "arm64" if !mentions(&["apple", "darwin"]) => Some(Self::AArch64),
            _ => None,
        }
    }
}

/// Some bytes of an aggregate, as one value of the IR.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Piece {
    pub offset: u64,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Passing {
    /// It has no size.
    Nothing,
    /// As a value, which the sender extends to 32 bits where an attribute says so.
    Scalar { ty: Type, extension: Option<Attr> },
    /// As an argument for each piece, or as a result that holds them all. A piece may reach past the end.
    Pieces {
        pieces: Vec<Piece>,
        stack_align: Option<u64>,
    },
    /// Copied among the arguments on the stack, at this alignment.
    Stack(Align),
    /// By the address of memory that the caller provides.
    Reference,
}

impl Passing {
    pub fn pieces(pieces: Vec<Piece>) -> Self {
        Self::Pieces {
            pieces,
            stack_align: None,
        }
    }

    /// An aggregate as one value.
    pub fn whole(ty: Type) -> Self {
        Self::pieces(vec![Piece { offset: 0, ty }])
    }

    /// What a function returns in the IR, when its result travels so.
    pub fn result_type(&self, ctx: &Context) -> Type {
        match self {
            Self::Scalar { ty, .. } => *ty,
            Self::Pieces { pieces, .. } if let [only] = pieces[..] => only.ty,
            Self::Pieces { pieces, .. } => ctx.struct_type(&pieces.iter().map(|piece| piece.ty).collect::<Vec<_>>()),
            Self::Nothing | Self::Stack(_) | Self::Reference => Type::VOID,
        }
    }
}

/// An argument or a result.
#[derive(Clone, Debug)]
pub(super) struct Passed {
    pub ty: CType,
    pub passing: Passing,
}
