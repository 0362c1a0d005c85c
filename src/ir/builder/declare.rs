//! Declaring functions, globals and strings in one call each.

use super::{BuildError, Prototype};
use crate::ir::{Align, Global, Linkage, Md, Module, Symbol, Type, UnnamedAddr, Value};

impl Module {
    /// Declares an external function, or gives the one that has this name and type already. A
    /// [`FunctionBuilder`](super::FunctionBuilder) gives it a body.
    #[track_caller]
    pub fn declare_function(&mut self, name: &str, ret: Type, params: &[Type]) -> Result<Global, BuildError> {
        self.declare(name, &Prototype::new(ret, params))
    }

    /// As [`Self::declare_function`], for a function such as `printf` that takes further arguments.
    #[track_caller]
    pub fn declare_variadic(&mut self, name: &str, ret: Type, params: &[Type]) -> Result<Global, BuildError> {
        self.declare(name, &Prototype::new(ret, params).variadic())
    }

    /// Adds an external variable that starts as the constant `init`.
    #[track_caller]
    pub fn add_global(&mut self, name: &str, init: Value) -> Result<Global, BuildError> {
        self.add_data(name, init, false)
    }

    /// Adds an external variable that always holds the constant `contents`.
    #[track_caller]
    pub fn add_constant(&mut self, name: &str, contents: Value) -> Result<Global, BuildError> {
        self.add_data(name, contents, true)
    }

    /// Adds a private constant that holds `text` and a zero byte, and gives its address.
    pub fn add_c_string(&mut self, text: impl AsRef<[u8]>) -> Value {
        let contents = self.ctx.byte_array(&[text.as_ref(), &[0]].concat());
        let global = self
            .add_data("", contents, true)
            .expect("a constant with no name clashes with nothing");
        let symbol = self.ctx.symbol_mut(global);
        symbol.linkage = Linkage::Private;
        symbol.unnamed_addr = Some(UnnamedAddr::Global);
        symbol.align = Some(Align::ONE);
        global.into()
    }

    /// Hides a symbol from other modules, which lets passes change or remove it. It must be given a definition.
    pub fn make_internal(&mut self, global: Global) {
        self.ctx.symbol_mut(global).linkage = Linkage::Internal;
    }

    /// The nodes that the module lists under a name, such as `llvm.dbg.cu`.
    pub(crate) fn named_nodes(&self, name: &str) -> &[Md] {
        let found = self
            .named_metadata
            .iter()
            .find(|(key, _)| self.ctx.bytes(**key) == name.as_bytes());
        found.map_or(&[], |(_, nodes)| nodes)
    }

    pub(super) fn owns(&self, global: Global) -> bool {
        (global.as_u32() as usize) < self.ctx.global_capacity() && !self.ctx.symbol(global).is_removed()
    }

    #[track_caller]
    fn add_data(&mut self, name: &str, init: Value, constant: bool) -> Result<Global, BuildError> {
        if !init.is_constant() {
            return Err(BuildError::new(format!(
                "@{name} must start as a constant, not as an instruction or argument"
            )));
        }
        let ty = self.ctx.constant_type(init);
        let mut symbol = Symbol::variable(name, ty, Some(init));
        symbol.align = Some(self.ctx.align_of(ty));
        symbol.address_space = self.ctx.layout().global_space();
        if let Some(variable) = symbol.as_variable_mut() {
            variable.constant = constant;
        }
        self.add_checked(symbol)
    }

    #[track_caller]
    pub(super) fn add_checked(&mut self, symbol: Symbol) -> Result<Global, BuildError> {
        // A closure would hide the caller's location.
        match self.ctx.add_symbol(symbol) {
            Ok(global) => Ok(global),
            Err(duplicate) => Err(BuildError::new(duplicate)),
        }
    }
}
