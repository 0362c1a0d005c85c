//! Expressions, with their types checked on the way.

use swpp_midend::ir::builder::CallSite;
use swpp_midend::ir::{IntPredicate, Type, Value};

use crate::compile::{Body, Declared};
use crate::statements::OUT_OF_RANGE;
use crate::syntax::{Binding, Expr, ExprKind, Function, Place, Result, Ty};

/// A value of a type, or the address of one.
pub struct Typed {
    pub value: Value,
    pub ty: Ty,
}

fn int(value: Value) -> Typed {
    Typed { value, ty: Ty::Int }
}

fn types_of(bindings: &[Binding]) -> Vec<Ty> {
    bindings.iter().map(|binding| binding.ty.clone()).collect()
}

impl<'p> Body<'_, 'p> {
    pub fn expr_of(&mut self, expr: &'p Expr, wanted: &Ty) -> Result<Value> {
        let Typed { value, ty } = self.expr(expr)?;
        if ty != *wanted {
            return Err(expr.place.error(format!("expected {wanted:?}, found {ty:?}")));
        }
        Ok(value)
    }

    pub fn expr(&mut self, expr: &'p Expr) -> Result<Typed> {
        match &expr.kind {
            &ExprKind::Number(number) => Ok(int(self.b.int(Type::I64, number.into()))),
            ExprKind::Binary { operator, left, right } => self.binary(operator, left, right),
            ExprKind::Call { callee, args } => self.any_call(expr.place, callee, args),
            ExprKind::Array { element, len } => self.new_array(element, len),
            ExprKind::Closure(function) => self.new_closure(function),
            ExprKind::Name(_) | ExprKind::Field { .. } | ExprKind::Index { .. } => {
                let Typed { value: address, ty } = self.address(expr)?;
                Ok(Typed {
                    value: self.b.load(self.ir(&ty), address),
                    ty,
                })
            }
        }
    }

    fn binary(&mut self, operator: &str, left: &'p Expr, right: &'p Expr) -> Result<Typed> {
        let left = self.expr_of(left, &Ty::Int)?;
        let right = self.expr_of(right, &Ty::Int)?;
        let result = match operator {
            "<" => self.b.icmp(IntPredicate::Slt, left, right),
            "==" => self.b.icmp(IntPredicate::Eq, left, right),
            "+" => self.b.add(left, right),
            "-" => self.b.sub(left, right),
            _ => self.b.mul(left, right),
        };
        Ok(int(self.b.resize(result, Type::I64, false)))
    }

    /// Where an expression's value lies. One that has no place of its own is put in a slot.
    pub fn address(&mut self, expr: &'p Expr) -> Result<Typed> {
        match &expr.kind {
            ExprKind::Name(name) => {
                let local = self.locals.iter().rfind(|local| local.binding.name == *name);
                let local = local.ok_or_else(|| expr.place.error(format!("there is no variable `{name}`")))?;
                Ok(Typed {
                    value: local.address,
                    ty: local.binding.ty.clone(),
                })
            }
            ExprKind::Field { base, name } => {
                let base = self.address(base)?;
                let fields = match &base.ty {
                    Ty::Struct(structure) => self.program.types.fields(structure).unwrap_or_default(),
                    _ => &[],
                };
                let index = fields.iter().position(|field| field.name == *name);
                let index = index.ok_or_else(|| expr.place.error(format!("there is no field `{name}`")))?;
                let value = self.b.field_address(self.ir(&base.ty), base.value, index as u32);
                Ok(Typed {
                    value,
                    ty: fields[index].ty.clone(),
                })
            }
            ExprKind::Index { base, index } => {
                let (array, element) = self.array(base)?;
                let index = self.expr_of(index, &Ty::Int)?;
                let (len, data) = (self.b.extract(array, 0), self.b.extract(array, 1));
                self.refuse_if(IntPredicate::Uge, index, len);
                Ok(Typed {
                    value: self.b.element_address(self.ir(&element), data, index),
                    ty: element,
                })
            }
            _ => {
                let Typed { value, ty } = self.expr(expr)?;
                let slot = self.b.slot(self.ir(&ty));
                self.b.store(value, slot);
                Ok(Typed { value: slot, ty })
            }
        }
    }

    /// An array, and the type of its elements.
    fn array(&mut self, expr: &'p Expr) -> Result<(Value, Ty)> {
        match self.expr(expr)? {
            Typed {
                value,
                ty: Ty::Array(element),
            } => Ok((value, *element)),
            _ => Err(expr.place.error("this is not an array")),
        }
    }

    fn refuse_if(&mut self, predicate: IntPredicate, left: Value, right: Value) {
        let is_wrong = self.b.icmp(predicate, left, right);
        let check = self.b.begin_if(is_wrong);
        self.b.set_branch_weights(&[1, 2000]);
        self.throw_code(OUT_OF_RANGE);
        self.b.end_if(check);
    }

    fn allocate(&mut self, ty: Type, count: Value) -> Value {
        let size = self.b.ctx().alloc_size(ty).unwrap_or(0);
        let size = self.b.int(Type::I64, size.into());
        self.call(self.program.runtime.allocate, &[count, size])
    }

    fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let mut whole = self.b.ctx().poison(ty);
        for (index, &member) in (0..).zip(members) {
            whole = self.b.insert(whole, member, index);
        }
        whole
    }

    fn new_array(&mut self, element: &'p Expr, len: &'p Expr) -> Result<Typed> {
        let element = self.expr(element)?;
        let len = self.expr_of(len, &Ty::Int)?;
        let (zero, one) = (self.b.int(Type::I64, 0), self.b.int(Type::I64, 1));
        self.refuse_if(IntPredicate::Slt, len, zero);
        let element_type = self.ir(&element.ty);
        let data = self.allocate(element_type, len);

        let counter = self.b.variable("filled", zero);
        let filling = self.b.begin_loop();
        let filled = self.b.get(counter);
        let has_room = self.b.icmp(IntPredicate::Slt, filled, len);
        self.b.break_unless(filling, has_room);
        let address = self.b.element_address(element_type, data, filled);
        self.b.store(element.value, address);
        let next = self.b.add(filled, one);
        self.b.set(counter, next);
        self.b.end_loop(filling);

        let ty = Ty::Array(element.ty.into());
        Ok(Typed {
            value: self.aggregate(self.ir(&ty), &[len, data]),
            ty,
        })
    }

    /// The closure's code is another function, so it cannot use this one's values. They reach it through memory.
    fn new_closure(&mut self, function: &'p Function) -> Result<Typed> {
        let program = self.program;
        let mut kept: Vec<Binding> = Vec::new();
        let mut values = Vec::new();
        for local in self.locals.clone().into_iter().rev() {
            if kept.iter().all(|inner| inner.name != local.binding.name) {
                values.push(self.b.load(self.ir(&local.binding.ty), local.address));
                kept.push(local.binding);
            }
        }
        let record = program.types.record(self.b.ctx(), &kept);
        let one = self.b.int(Type::I64, 1);
        let address = self.allocate(record, one);
        let values = self.aggregate(record, &values);
        self.b.store(values, address);

        let module = self.b.module();
        let name = format!("closure.{}", module.ctx.global_capacity());
        let prototype = program.prototype(module, function, true)?;
        let code = module
            .declare(&name, &prototype)
            .map_err(|error| function.place.error(error))?;
        Body::compile(module, program, code, "closure", function, Some(&kept))?;

        let ty = Ty::Closure {
            params: types_of(&function.params),
            result: function.result.clone().into(),
        };
        Ok(Typed {
            value: self.aggregate(self.ir(&ty), &[code.into(), address]),
            ty,
        })
    }

    fn args(&mut self, place: Place, args: &'p [Expr], types: &[Ty]) -> Result<Vec<Value>> {
        if args.len() != types.len() {
            return Err(place.error(format!("expected {} arguments", types.len())));
        }
        args.iter().zip(types).map(|(arg, ty)| self.expr_of(arg, ty)).collect()
    }

    /// A call of a function, a closure or `len`, or a structure made from its fields.
    fn any_call(&mut self, place: Place, callee: &'p Expr, args: &'p [Expr]) -> Result<Typed> {
        let program = self.program;
        let is_variable = |name: &str| self.locals.iter().any(|local| local.binding.name == name);
        let name = match &callee.kind {
            ExprKind::Name(name) if !is_variable(name) => name,
            _ => return self.call_closure(place, callee, args),
        };
        if let Some(declared) = program.functions.get(&**name) {
            return self.call_function(place, declared, args);
        }
        if let Some(fields) = program.types.fields(name) {
            let ty = Ty::Struct(name.clone());
            let members = self.args(place, args, &types_of(fields))?;
            return Ok(Typed {
                value: self.aggregate(self.ir(&ty), &members),
                ty,
            });
        }
        let ("len", [array]) = (&**name, args) else {
            return Err(place.error(format!("there is no function `{name}`")));
        };
        let (array, _) = self.array(array)?;
        Ok(int(self.b.extract(array, 0)))
    }

    fn call_function(&mut self, place: Place, declared: &Declared<'p>, args: &'p [Expr]) -> Result<Typed> {
        let args = self.args(place, args, &types_of(&declared.function.params))?;
        let ty = declared.function.result.clone();
        self.b.at(place.line, place.column);
        let Some(signature) = &declared.in_c else {
            return Ok(Typed {
                value: self.call(declared.global, &args),
                ty,
            });
        };
        // A structure comes back from C by its address.
        let result = signature.call(&mut self.b, declared.global, &args);
        let value = if ty == Ty::Int {
            result
        } else {
            self.b.load(self.ir(&ty), result)
        };
        Ok(Typed { value, ty })
    }

    fn call_closure(&mut self, place: Place, callee: &'p Expr, args: &'p [Expr]) -> Result<Typed> {
        let Typed {
            value: closure,
            ty: Ty::Closure { params, result },
        } = self.expr(callee)?
        else {
            return Err(place.error("this cannot be called"));
        };
        let mut args = self.args(place, args, &params)?;
        args.push(self.b.extract(closure, 1));
        let types: Vec<Type> = args.iter().map(|&arg| self.b.type_of(arg)).collect();
        let signature = self.b.ctx().plain_signature(self.ir(&result), &types);
        let code = self.b.extract(closure, 0);
        self.b.at(place.line, place.column);
        Ok(Typed {
            value: self.call(CallSite::indirect(signature, code), &args),
            ty: *result,
        })
    }
}
