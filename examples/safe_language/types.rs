//! Each type of the language in three forms: for the IR, for the debugger and for C.
//!
//! An array is its length and the address of its elements. A closure is the addresses of its code and of what it keeps.

use std::collections::HashMap;

use swpp_midend::c_abi::CType;
use swpp_midend::ir::builder::debug::{DebugType, Encoding, Fields};
use swpp_midend::ir::{Context, Type};

use crate::syntax::{Binding, Place, Result, Ty};

struct Struct {
    fields: Vec<Binding>,
    ir: Type,
    debug: DebugType,
}

#[derive(Default)]
pub struct Types {
    structs: HashMap<String, Struct>,
}

impl Types {
    /// Adds a structure, whose fields may have only the types that come before it.
    pub fn define(&mut self, ctx: &Context, place: Place, name: &str, fields: &[Binding]) -> Result<()> {
        if self.structs.contains_key(name) {
            return Err(place.error(format!("`{name}` is defined twice")));
        }
        for field in fields {
            self.check(place, &field.ty)?;
        }
        let ir = self.record(ctx, fields);
        let members: Vec<_> = fields
            .iter()
            .map(|field| (&*field.name, self.debug(ctx, &field.ty)))
            .collect();
        let debug = debug_struct(ctx, name, ir, &members);
        self.structs.insert(
            name.to_owned(),
            Struct {
                fields: fields.to_vec(),
                ir,
                debug,
            },
        );
        Ok(())
    }

    /// Checks a type that the source spells. The other methods take only types that have passed.
    pub fn check(&self, place: Place, ty: &Ty) -> Result<()> {
        match ty {
            Ty::Struct(name) if !self.structs.contains_key(name) => {
                Err(place.error(format!("there is no type `{name}`")))
            }
            Ty::Int | Ty::Struct(_) => Ok(()),
            Ty::Array(element) => self.check(place, element),
            Ty::Closure { params, result } => params
                .iter()
                .chain([&**result])
                .try_for_each(|ty| self.check(place, ty)),
        }
    }

    pub fn fields(&self, name: &str) -> Option<&[Binding]> {
        self.structs.get(name).map(|known| &known.fields[..])
    }

    pub fn ir(&self, ctx: &Context, ty: &Ty) -> Type {
        match ty {
            Ty::Int => Type::I64,
            Ty::Struct(name) => self.structs[name].ir,
            Ty::Array(_) => ctx.struct_type(&[Type::I64, Type::PTR]),
            Ty::Closure { .. } => ctx.struct_type(&[Type::PTR, Type::PTR]),
        }
    }

    pub fn record(&self, ctx: &Context, fields: &[Binding]) -> Type {
        ctx.struct_type(&fields.iter().map(|field| self.ir(ctx, &field.ty)).collect::<Vec<_>>())
    }

    pub fn debug(&self, ctx: &Context, ty: &Ty) -> DebugType {
        let int = DebugType::basic(ctx, "int", 8, Encoding::Signed);
        match ty {
            Ty::Int => int,
            Ty::Struct(name) => self.structs[name].debug,
            Ty::Array(element) => {
                let data = DebugType::pointer(ctx, self.debug(ctx, element));
                debug_struct(ctx, "array", self.ir(ctx, ty), &[("len", int), ("data", data)])
            }
            Ty::Closure { .. } => {
                let pointer = DebugType::pointer(ctx, None);
                debug_struct(
                    ctx,
                    "closure",
                    self.ir(ctx, ty),
                    &[("code", pointer), ("kept", pointer)],
                )
            }
        }
    }

    /// Only plain numbers go to C and come back, so that it cannot forge an address.
    pub fn c(&self, place: Place, ty: &Ty) -> Result<CType> {
        match ty {
            Ty::Int => Ok(CType::I64),
            Ty::Struct(name) => {
                let fields = self.structs[name].fields.iter().map(|field| self.c(place, &field.ty));
                Ok(CType::structure(fields.collect::<Result<Vec<_>>>()?))
            }
            Ty::Array(_) | Ty::Closure { .. } => {
                Err(place.error("C takes and gives only numbers, and structures of them"))
            }
        }
    }
}

fn debug_struct(ctx: &Context, name: &str, ir: Type, fields: &[(&str, DebugType)]) -> DebugType {
    DebugType::structure(ctx, name, ctx.alloc_size(ir).unwrap_or(0), &Fields::of(ctx, ir, fields))
}
