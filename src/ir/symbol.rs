//! Symbols: what a module says about each function, global variable and alias, apart from function bodies.

use std::hash::BuildHasher;
use std::sync::Mutex;

use hashbrown::HashTable;

use super::intern::{SharedList, lock};
use super::langref::intrinsic_family;
use super::{
    Align, AttrSet, Attributes, Context, Global, Intrinsic, IntrinsicFamily, MdSet, Signature, Str, Type, Value,
};

keywords! {
    /// How a symbol takes part in linking.
    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = "external",
        Private = "private", Internal = "internal", AvailableExternally = "available_externally",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr",
        Common = "common", Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the definition may go when nothing uses it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::AvailableExternally | Self::LinkOnce | Self::LinkOnceOdr)
    }

    /// Whether the linker may choose a definition that does something else.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }

    /// Whether this very definition is the one that runs, and not an equivalent that was optimised otherwise.
    pub fn is_exact(self) -> bool {
        self.is_local() || self == Self::External
    }
}

keywords! {
    /// Who can see a symbol once it is linked.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden", Protected = "protected",
    }
}

keywords! {
    /// A symbol's part in a Windows DLL.
    pub enum DllStorage {
        Import = "dllimport", Export = "dllexport",
    }
}

keywords! {
    /// How a thread-local variable is found.
    pub enum TlsModel {
        /// It is spelt as a bare `thread_local`.
        GeneralDynamic = "generaldynamic",
        LocalDynamic = "localdynamic", InitialExec = "initialexec", LocalExec = "localexec",
    }
}

keywords! {
    /// Where a symbol's address does not matter: in this module, or anywhere.
    pub enum UnnamedAddr {
        Local = "local_unnamed_addr", Global = "unnamed_addr",
    }
}

/// What a symbol says about a function.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionDecl {
    /// Its type, convention and attributes.
    pub signature: Signature,
    /// Its exception personality.
    pub personality: Option<Value>,
    /// Data that lies before its entry.
    pub prefix: Option<Value>,
    /// Data that lies at its entry.
    pub prologue: Option<Value>,
    /// The name of its garbage collector.
    pub gc: Option<Str>,
    pub(super) intrinsic: Option<Intrinsic>,
    family: Option<IntrinsicFamily>,
    pub(super) defined: bool,
}

impl FunctionDecl {
    /// The intrinsic that its name stands for.
    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.intrinsic
    }

    /// How it is treated if it is named `llvm.*`, and is no [known intrinsic](Self::intrinsic).
    #[inline]
    pub fn intrinsic_family(&self) -> Option<IntrinsicFamily> {
        self.family.filter(|_| self.intrinsic.is_none())
    }
}

/// What a symbol says about a global variable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// What it holds.
    pub ty: Type,
    /// What it holds at the start; none for a declaration.
    pub init: Option<Value>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether something may write it before the program starts.
    pub externally_initialized: bool,
    /// Its attributes.
    pub attrs: AttrSet,
}

/// What kind of thing a symbol names.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// A function.
    Function(FunctionDecl),
    /// A global variable.
    Variable(Variable),
    /// Another name for an address: the type of what lies there, and the address.
    Alias(Type, Value),
    /// A function that is chosen at load time: its type, and the resolver.
    IFunc(Type, Value),
}

/// A function, global variable or alias.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    name: Box<str>,
    /// What it names.
    pub kind: SymbolKind,
    /// How it is linked.
    pub linkage: Linkage,
    /// Who can see it.
    pub visibility: Visibility,
    /// Whether it resolves within the same linked unit.
    pub dso_local: bool,
    /// Its part in a DLL.
    pub dll_storage: Option<DllStorage>,
    /// Whether each thread has its own.
    pub thread_local: Option<TlsModel>,
    /// Where its address does not matter.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// The address space that it lies in.
    pub address_space: u32,
    /// Its alignment, where one is given.
    pub align: Option<Align>,
    /// Its section.
    pub section: Option<Str>,
    /// Its partition.
    pub partition: Option<Str>,
    /// The name of its [comdat](super::Module::comdats).
    pub comdat: Option<Str>,
    /// Further properties as they are spelt, such as `code_model "large"` and `no_sanitize_address`.
    pub properties: Vec<Str>,
    /// Its attachments, `!dbg` among them.
    pub metadata: MdSet,
    /// Whether its module has the flag `SemanticInterposition`.
    module_allows_interposition: bool,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Listed,
    /// Added through `&Context`, perhaps on any thread, so that its index must not decide its place.
    Late,
    Removed,
}

impl Symbol {
    /// An external symbol with no further properties. An empty name makes it anonymous.
    pub fn new(name: &str, kind: SymbolKind) -> Self {
        Self {
            name: name.into(),
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            address_space: 0,
            align: None,
            section: None,
            partition: None,
            comdat: None,
            properties: Vec::new(),
            metadata: MdSet::EMPTY,
            module_allows_interposition: false,
            state: State::Listed,
        }
    }

    /// An external function. It is a declaration until [`Module::set_body`](super::Module::set_body).
    pub fn function(name: &str, signature: Signature) -> Self {
        let intrinsic = Intrinsic::from_name(name);
        let decl = FunctionDecl {
            signature,
            personality: None,
            prefix: None,
            prologue: None,
            gc: None,
            intrinsic,
            family: intrinsic_family(name),
            defined: false,
        };
        Self::new(name, SymbolKind::Function(decl))
    }

    /// An external variable that may be written.
    pub fn variable(name: &str, ty: Type, init: Option<Value>) -> Self {
        let variable = Variable {
            ty,
            init,
            constant: false,
            externally_initialized: false,
            attrs: AttrSet::EMPTY,
        };
        Self::new(name, SymbolKind::Variable(variable))
    }

    /// A new symbol with another name and kind, and every other property of this one.
    pub fn copy_as(&self, name: &str, kind: SymbolKind) -> Self {
        Self {
            name: name.into(),
            kind,
            properties: self.properties.clone(),
            module_allows_interposition: false,
            state: State::Listed,
            ..*self
        }
    }

    /// Its name without the `@`; empty if it is anonymous.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The function that it names.
    #[inline]
    pub fn as_function(&self) -> Option<&FunctionDecl> {
        if let SymbolKind::Function(decl) = &self.kind {
            Some(decl)
        } else {
            None
        }
    }

    /// The function that it names, to change.
    pub fn as_function_mut(&mut self) -> Option<&mut FunctionDecl> {
        if let SymbolKind::Function(decl) = &mut self.kind {
            Some(decl)
        } else {
            None
        }
    }

    /// The variable that it names.
    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let SymbolKind::Variable(variable) = &self.kind {
            Some(variable)
        } else {
            None
        }
    }

    /// The variable that it names, to change.
    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        if let SymbolKind::Variable(variable) = &mut self.kind {
            Some(variable)
        } else {
            None
        }
    }

    /// Whether it has a body, an initialiser or a target in this module.
    pub fn is_definition(&self) -> bool {
        match &self.kind {
            SymbolKind::Function(decl) => decl.defined,
            SymbolKind::Variable(variable) => variable.init.is_some(),
            SymbolKind::Alias(..) | SymbolKind::IFunc(..) => true,
        }
    }

    /// Whether it has been [removed](super::Module::remove) from the module.
    pub fn is_removed(&self) -> bool {
        self.state == State::Removed
    }

    /// Whether the linker or the loader may choose a definition that does something else: by its linkage, or because
    /// the module [says so](super::Module::apply_flags) of all that it exports.
    pub fn is_interposable(&self) -> bool {
        let is_preemptible = !self.dso_local && !self.linkage.is_local() && self.visibility == Visibility::Default;
        self.linkage.is_interposable() || self.module_allows_interposition && is_preemptible
    }

    /// Whether this very definition is the one that runs, so that what it happens to do can be relied on.
    pub fn is_exact(&self) -> bool {
        self.linkage.is_exact() && !self.is_interposable()
    }

    pub(super) fn allow_interposition(&mut self, is_allowed: bool) {
        self.module_allows_interposition = is_allowed;
    }

    /// The contents of a constant variable, where they are sure to be the ones that the program sees.
    pub fn constant_initializer(&self) -> Option<Value> {
        let variable = self.as_variable()?;
        let settled = !variable.externally_initialized && !self.is_interposable();
        variable
            .init
            .filter(|_| variable.constant && settled && self.linkage != Linkage::Appending)
    }

    /// The constants that it mentions: its initialiser, target, personality and the like.
    pub fn operands(&self) -> impl Iterator<Item = Value> + use<> {
        let operands = match &self.kind {
            SymbolKind::Function(decl) => [decl.personality, decl.prefix, decl.prologue],
            SymbolKind::Variable(variable) => [variable.init, None, None],
            SymbolKind::Alias(_, target) | SymbolKind::IFunc(_, target) => [Some(*target), None, None],
        };
        operands.into_iter().flatten()
    }
}

/// A name that two symbols would share.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the module already has a symbol called @{0}")]
pub struct DuplicateSymbol(pub String);

#[derive(Default)]
pub(super) struct SymbolTable {
    symbols: SharedList<Symbol>,
    /// Each symbol that has a name and is not removed.
    names: Mutex<HashTable<Named>>,
    hasher: foldhash::fast::RandomState,
}

#[derive(Clone, Copy)]
struct Named {
    /// The hash of its name.
    hash: u64,
    global: Global,
}

impl SymbolTable {
    pub fn settle(&mut self) {
        self.symbols.settle();
    }

    pub fn reserve(&self, count: usize) {
        lock(&self.names).reserve(count, |named| named.hash);
    }

    fn find(&self, names: &HashTable<Named>, hash: u64, name: &str) -> Option<Global> {
        let has_name = |named: &Named| named.hash == hash && self.symbols.get(named.global.as_u32()).name() == name;
        names.find(hash, has_name).map(|named| named.global)
    }

    fn forget_name(&mut self, global: Global) {
        let hash = self.hasher.hash_one(self.symbols.get(global.as_u32()).name());
        if let Ok(entry) = lock(&self.names).find_entry(hash, |named| named.global == global) {
            entry.remove();
        }
    }
}

impl Clone for SymbolTable {
    fn clone(&self) -> Self {
        Self {
            symbols: self.symbols.clone(),
            names: Mutex::new(lock(&self.names).clone()),
            hasher: self.hasher.clone(),
        }
    }
}

impl Context {
    /// What the module says about a global.
    #[inline]
    pub fn symbol(&self, global: Global) -> &Symbol {
        self.symbols.symbols.get(global.as_u32())
    }

    /// A global's symbol, to change. To change its name, use [`Self::rename`].
    pub fn symbol_mut(&mut self, global: Global) -> &mut Symbol {
        self.symbols.symbols.get_mut(global.as_u32())
    }

    /// The global called `name`.
    pub fn lookup(&self, name: &str) -> Option<Global> {
        let table = &self.symbols;
        table.find(&lock(&table.names), table.hasher.hash_one(name), name)
    }

    /// One more than the highest index of any global: the size for a dense side table.
    pub fn global_capacity(&self) -> usize {
        self.symbols.symbols.len() as usize
    }

    /// Every global, in an order that does not depend on threads: as added, then those that passes made, by name.
    pub fn globals(&self) -> Vec<Global> {
        let having = |state| {
            let symbols = self.symbols.symbols.iter();
            symbols
                .filter(move |(_, symbol)| symbol.state == state)
                .map(|(index, _)| Global::from_u32(index))
        };
        let mut late: Vec<Global> = having(State::Late).collect();
        late.sort_by_key(|&global| self.symbol(global).name());
        having(State::Listed).chain(late).collect()
    }

    /// Adds the symbol, or gives the global that has its name.
    fn insert_symbol(&self, mut symbol: Symbol, state: State) -> Result<Global, Global> {
        let hash = self.symbols.hasher.hash_one(symbol.name());
        let mut names = lock(&self.symbols.names);
        if let Some(existing) = self.symbols.find(&names, hash, symbol.name()) {
            return Err(existing);
        }
        symbol.state = state;
        if let Some(decl) = symbol.as_function_mut()
            && let Some(intrinsic) = decl.intrinsic
            && self.signature(decl.signature).attrs == AttrSet::EMPTY
        {
            decl.signature = intrinsic.with_attributes(self, decl.signature);
        }
        let has_name = !symbol.name.is_empty();
        let global = Global::from_u32(self.symbols.symbols.push(symbol));
        if has_name {
            names.insert_unique(hash, Named { hash, global }, |named| named.hash);
        }
        Ok(global)
    }

    /// Adds a symbol. A known intrinsic that is declared without attributes gets its own.
    pub fn add_symbol(&mut self, symbol: Symbol) -> Result<Global, DuplicateSymbol> {
        self.insert_symbol(symbol, State::Listed)
            .map_err(|other| DuplicateSymbol(self.symbol(other).name().to_owned()))
    }

    /// The global called `name`, declared as a function with this signature if there is none. Passes may call this.
    pub fn declare_function(&self, name: &str, signature: Signature) -> Global {
        self.lookup(name).unwrap_or_else(|| {
            let symbol = Symbol {
                address_space: self.layout().program_space(),
                ..Symbol::function(name, signature)
            };
            self.insert_symbol(symbol, State::Late)
                .unwrap_or_else(|existing| existing)
        })
    }

    /// Adds a private constant for the function `owner`, which names it. A pass on that function may call this.
    pub fn add_private_constant(&self, owner: Global, contents: Value, align: Align) -> Global {
        let mut symbol = Symbol::variable("", self.constant_type(contents), Some(contents));
        (symbol.linkage, symbol.unnamed_addr, symbol.align) =
            (Linkage::Private, Some(UnnamedAddr::Global), Some(align));
        symbol.address_space = self.layout().global_space();
        if let Some(variable) = symbol.as_variable_mut() {
            variable.constant = true;
        }
        let owner = match self.symbol(owner).name() {
            "" => owner.to_string(),
            name => name.to_owned(),
        };
        let free = |n: &u32| self.lookup(&format!("table.{owner}.{n}")).is_none();
        // Doubling, then bisecting, finds a free number without trying each taken one.
        let mut high = (0..31).map(|shift| (1 << shift) - 1).find(free).unwrap_or(u32::MAX);
        let mut low = high / 2;
        while low + 1 < high {
            let middle = low.midpoint(high);
            if free(&middle) { high = middle } else { low = middle }
        }
        symbol.name = format!("table.{owner}.{high}").into();
        self.insert_symbol(symbol, State::Late)
            .expect("only the owner's pass makes names with this stem")
    }

    /// Gives a global another name.
    pub fn rename(&mut self, global: Global, name: &str) -> Result<(), DuplicateSymbol> {
        if self.lookup(name).is_some_and(|other| other != global) {
            return Err(DuplicateSymbol(name.to_owned()));
        }
        self.symbols.forget_name(global);
        let symbol = self.symbol_mut(global);
        symbol.name = name.into();
        if let Some(decl) = symbol.as_function_mut() {
            decl.intrinsic = Intrinsic::from_name(name);
            decl.family = intrinsic_family(name);
        }
        if !name.is_empty() {
            let hash = self.symbols.hasher.hash_one(name);
            lock(&self.symbols.names).insert_unique(hash, Named { hash, global }, |named| named.hash);
        }
        Ok(())
    }

    pub(super) fn remove_symbol(&mut self, global: Global) {
        if !self.symbol(global).is_removed() {
            self.symbols.forget_name(global);
            self.symbol_mut(global).state = State::Removed;
        }
    }

    /// The signature of a function. Panics if the global is not one.
    #[inline]
    pub fn function_signature(&self, function: Global) -> Signature {
        self.symbol(function)
            .as_function()
            .expect("this global is not a function")
            .signature
    }

    /// The attributes of a function. Panics if the global is not one.
    #[inline]
    pub fn function_attrs(&self, function: Global) -> &Attributes {
        self.attrs(self.signature(self.function_signature(function)).attrs)
    }

    /// The attributes of a function's parameter. Panics if the global is not a function.
    #[inline]
    pub fn param_attrs(&self, function: Global, position: usize) -> &Attributes {
        self.attrs(self.signature(self.function_signature(function)).param(position))
    }
}
