//! From a tree to a module: declarations first, and then each body.

use std::collections::HashMap;

use swpp_midend::c_abi::CFunction;
use swpp_midend::ir::builder::debug::{FunctionInfo, Language, Unit, VariableInfo};
use swpp_midend::ir::builder::{BuildError, FunctionBuilder, Prototype};
use swpp_midend::ir::{Attr, Global, Linkage, Module, Symbol, Type, Value};

use crate::statements::Handler;
use crate::syntax::{Binding, Function, Item, Place, Result, Ty};
use crate::types::Types;

/// What `runtime.ll` defines, and what the unwinder needs.
pub struct RuntimeCalls {
    pub print: Global,
    pub allocate: Global,
    pub throw: Global,
    pub catch: Global,
    pub personality: Global,
    pub exception_type: Global,
}

impl RuntimeCalls {
    fn declare(module: &mut Module) -> std::result::Result<Self, BuildError> {
        let throw = Prototype::new(Type::VOID, &[Type::I64])
            .attr(Attr::NoReturn)
            .attr(Attr::Cold);
        let exception_type = Symbol::variable("_ZTIl", Type::PTR, None);
        Ok(Self {
            print: module.declare_function("runtime.print", Type::VOID, &[Type::I64])?,
            allocate: module.declare_function("runtime.allocate", Type::PTR, &[Type::I64, Type::I64])?,
            throw: module.declare("runtime.throw", &throw)?,
            catch: module.declare_function("runtime.catch", Type::I64, &[Type::PTR])?,
            personality: module.declare_variadic("__gxx_personality_v0", Type::I32, &[])?,
            exception_type: module.ctx.add_symbol(exception_type).expect("the module is new"),
        })
    }
}

pub struct Declared<'p> {
    pub global: Global,
    pub function: &'p Function,
    /// How to call it, if it is C's.
    pub in_c: Option<CFunction>,
}

pub struct Program<'p> {
    pub types: Types,
    pub functions: HashMap<&'p str, Declared<'p>>,
    pub runtime: RuntimeCalls,
    unit: Unit,
}

pub fn compile(items: &[Item], path: &str, directory: &str) -> Result<Module> {
    let start = Place { line: 1, column: 1 };
    let mut module = Module::for_host();
    let mut program = Program {
        types: Types::default(),
        functions: HashMap::new(),
        runtime: RuntimeCalls::declare(&mut module).map_err(|error| start.error(error))?,
        unit: Unit::new(&mut module, path, directory, Language::C, "safe_language"),
    };
    for item in items {
        match item {
            Item::Struct { place, name, fields } => program.types.define(&module.ctx, *place, name, fields)?,
            Item::Function { name, function } => program.declare(&mut module, name, function)?,
        }
    }
    for item in items {
        if let Item::Function { name, function } = item
            && function.body.is_some()
        {
            Body::compile(
                &mut module,
                &program,
                program.functions[&**name].global,
                name,
                function,
                None,
            )?;
        }
    }
    let is_entry = |main: &&Declared<'_>| main.function.params.is_empty() && main.function.result == Ty::Int;
    let main = program.functions.get("main").filter(is_entry);
    let main = main.ok_or_else(|| start.error("the program needs `fn main() -> int`"))?;
    add_entry(&mut module, main.global).map_err(|error| start.error(error))?;
    Ok(module)
}

/// C's `main`, which calls the program's.
fn add_entry(module: &mut Module, main: Global) -> std::result::Result<Global, BuildError> {
    let entry = module.declare_function("main", Type::I32, &[])?;
    let mut b = FunctionBuilder::new(module, entry)?;
    let result = b.call(main, &[]);
    let status = b.resize(result, Type::I32, true);
    b.ret(status);
    b.finish()
}

impl<'p> Program<'p> {
    fn declare(&mut self, module: &mut Module, name: &'p str, function: &'p Function) -> Result<()> {
        let place = function.place;
        if self.functions.contains_key(name) {
            return Err(place.error(format!("`{name}` is defined twice")));
        }
        let prototype = self.prototype(module, function, false)?;
        let (global, in_c) = if function.body.is_some() {
            (module.declare(&format!("safe.{name}"), &prototype), None)
        } else {
            let params = function.params.iter().map(|param| self.types.c(place, &param.ty));
            let params = params.collect::<Result<Vec<_>>>()?;
            let signature = CFunction::new(&module.ctx, self.types.c(place, &function.result)?, &params);
            let signature = signature.map_err(|error| place.error(error))?;
            (signature.declare(module, name), Some(signature))
        };
        let global = global.map_err(|error| place.error(error))?;
        self.functions.insert(name, Declared { global, function, in_c });
        Ok(())
    }

    /// A closure's code takes the address of what it keeps, after its parameters.
    pub fn prototype(&self, module: &Module, function: &Function, is_closure: bool) -> Result<Prototype> {
        let mut params = Vec::new();
        for param in &function.params {
            self.types.check(function.place, &param.ty)?;
            params.push(self.types.ir(&module.ctx, &param.ty));
        }
        params.extend(is_closure.then_some(Type::PTR));
        self.types.check(function.place, &function.result)?;
        Ok(Prototype::new(self.types.ir(&module.ctx, &function.result), &params).linkage(Linkage::Internal))
    }
}

/// A variable, which lives in a stack slot.
#[derive(Clone)]
pub struct Local {
    pub binding: Binding,
    pub address: Value,
}

/// One function that is being written.
pub struct Body<'m, 'p> {
    pub b: FunctionBuilder<'m>,
    pub program: &'p Program<'p>,
    pub result: &'p Ty,
    /// The variables in scope, the innermost last.
    pub locals: Vec<Local>,
    /// The `try` statements round the current place, the innermost last.
    pub handlers: Vec<Handler<'p>>,
}

impl<'m, 'p> Body<'m, 'p> {
    /// Gives `global` its body. For a closure, `kept` is what it keeps.
    pub fn compile(
        module: &'m mut Module,
        program: &'p Program<'p>,
        global: Global,
        name: &str,
        function: &'p Function,
        kept: Option<&[Binding]>,
    ) -> Result<()> {
        let place = function.place;
        let mut b = FunctionBuilder::new(module, global).map_err(|error| place.error(error))?;
        let debug = |ty| program.types.debug(b.ctx(), ty);
        let params: Vec<_> = function.params.iter().map(|param| debug(&param.ty)).collect();
        let info = FunctionInfo::new(name, place.line).types(Some(debug(&function.result)), &params);
        b.describe_function(program.unit, &info);
        let mut body = Self {
            b,
            program,
            result: &function.result,
            locals: Vec::new(),
            handlers: Vec::new(),
        };

        if let Some(kept) = kept {
            let record = program.types.record(body.b.ctx(), kept);
            let address = body.b.param(function.params.len());
            let values = body.b.load(record, address);
            for (index, binding) in (0..).zip(kept) {
                let value = body.b.extract(values, index);
                body.add_local(binding.clone(), value, None);
            }
        }
        for (position, param) in (0..).zip(&function.params) {
            let value = body.b.param(position.into());
            body.add_local(param.clone(), value, Some(position));
        }
        body.statements(function.body.as_deref().unwrap_or_default())?;
        body.throw_code(crate::statements::NO_RESULT);
        body.b.finish().map_err(|error| place.error(error))?;
        Ok(())
    }

    pub fn ir(&self, ty: &Ty) -> Type {
        self.program.types.ir(self.b.ctx(), ty)
    }

    pub fn add_local(&mut self, binding: Binding, value: Value, position: Option<u16>) {
        let address = self.b.slot(self.ir(&binding.ty));
        self.b.store(value, address);
        let mut info = VariableInfo::new(&binding.name, self.program.types.debug(self.b.ctx(), &binding.ty));
        if let Some(position) = position {
            info = info.parameter(position);
        }
        self.b.describe_slot(address, &info);
        self.locals.push(Local { binding, address });
    }
}
