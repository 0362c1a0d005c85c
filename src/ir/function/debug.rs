//! Debug records: where source variables are, at points between instructions.
//!
//! They are no instructions and no uses, so they never change what a pass does. A record hangs before an
//! instruction, and stays in its place when that instruction leaves. One that names an erased instruction follows
//! what replaced it, or reads as poison.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::{Block, Context, Function, Inst, Md, Op, Value};

/// A debug record of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

/// What a debug record says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugKind {
    /// `#dbg_value`: the variable has this value from here on.
    Value,
    /// `#dbg_declare`: the variable lives at this address.
    Declare,
    /// `#dbg_declare_value`: the variable has this value throughout.
    DeclareValue,
    /// `#dbg_assign`: as a value, and linked to the store that has the same `!DIAssignID`.
    Assign {
        /// The `DIAssignID`.
        id: Md,
        /// Where the store writes; none for `!{}`.
        address: Option<Value>,
        /// The `DIExpression` for that address.
        address_expression: Md,
    },
    /// `#dbg_label`: a source label is here.
    Label,
}

/// The values that a debug record speaks of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugLocation {
    /// None: `!{}`.
    Empty,
    /// One value.
    Single(Value),
    /// A `!DIArgList`.
    List(SmallVec<[Value; 2]>),
}

/// A fact for the debugger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    /// What it says.
    pub kind: DebugKind,
    /// The values. Read them through [`Function::debug_value`], as they may have been replaced since.
    pub values: DebugLocation,
    /// The `DILocalVariable`, or the `DILabel`.
    pub variable: Md,
    /// The `DIExpression`; none for a label.
    pub expression: Option<Md>,
    /// The `DILocation`.
    pub location: Md,
}

impl DebugRecord {
    /// Replaces each value that the record mentions.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        let values = match &mut self.values {
            DebugLocation::Empty => &mut [],
            DebugLocation::Single(value) => std::slice::from_mut(value),
            DebugLocation::List(values) => &mut values[..],
        };
        let address = if let DebugKind::Assign { address, .. } = &mut self.kind {
            address.as_mut()
        } else {
            None
        };
        values.iter_mut().chain(address).for_each(|value| *value = map(*value));
    }
}

#[derive(Clone, Copy, Default)]
struct Chain {
    first: PackedOption<RecordId>,
    last: PackedOption<RecordId>,
}

#[derive(Clone, Default)]
pub(super) struct Records {
    /// Each record, none once removed, and the next in its chain.
    all: PrimaryMap<RecordId, (Option<DebugRecord>, PackedOption<RecordId>)>,
    before: SecondaryMap<Inst, Chain>,
    /// Records at the end of a block that has no terminator for the moment.
    trailing: SecondaryMap<Block, Chain>,
    replaced: SecondaryMap<Inst, Option<Value>>,
}

impl Records {
    /// Every record, to change, once none of them names an erased instruction.
    pub fn settled(&mut self) -> impl Iterator<Item = &mut DebugRecord> {
        self.replaced.clear();
        self.all.values_mut().filter_map(|(record, _next)| record.as_mut())
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn clear(&mut self) {
        self.all.clear();
        self.before.clear();
        self.trailing.clear();
        self.replaced.clear();
    }

    fn concat(&mut self, first: Chain, second: Chain) -> Chain {
        let Some(end) = first.last.expand() else { return second };
        self.all[end].1 = second.first;
        Chain {
            first: first.first,
            last: second.last.expand().unwrap_or(end).into(),
        }
    }

    fn single(&mut self, record: DebugRecord) -> Chain {
        let id = self.all.push((Some(record), None.into()));
        Chain {
            first: id.into(),
            last: id.into(),
        }
    }

    pub fn forward(&mut self, old: Value, new: Value) {
        if let Some(old) = old.as_inst() {
            self.replaced[old] = Some(new);
            // The newest replacement ends its chain, so that none is a cycle.
            if let Some(new) = new.as_inst() {
                self.replaced[new] = None;
            }
        }
    }

    pub fn leave_behind(&mut self, inst: Inst, block: Block, next: Option<Inst>) {
        if self.before[inst].first.is_some() {
            let chain = std::mem::take(&mut self.before[inst]);
            match next {
                Some(next) => self.before[next] = self.concat(chain, self.before[next]),
                None => self.trailing[block] = self.concat(chain, self.trailing[block]),
            }
        }
    }

    fn adopt_trailing(&mut self, block: Block, inst: Inst) {
        if self.trailing[block].first.is_some() {
            let chain = std::mem::take(&mut self.trailing[block]);
            self.before[inst] = self.concat(chain, self.before[inst]);
        }
    }
}

impl Function {
    /// Whether any instruction has had a location.
    #[inline]
    pub(crate) fn has_locations(&self) -> bool {
        !self.locations.is_empty()
    }

    /// Whether the function has had any debug record.
    #[inline]
    pub fn has_debug_records(&self) -> bool {
        self.debug.as_ref().is_some_and(|debug| !debug.is_empty())
    }

    /// Hangs the records at the end of `block` before `inst`, which has just been put there.
    #[inline(always)]
    pub(super) fn adopt_trailing_records(&mut self, block: Block, inst: Inst) {
        if let Some(debug) = &mut self.debug {
            debug.adopt_trailing(block, inst);
        }
    }

    /// Makes room for this many more records.
    pub(crate) fn reserve_debug_records(&mut self, count: usize) {
        if count > 0 {
            let debug = self.debug.get_or_insert_default();
            debug.all.reserve_exact(count);
            debug.before.resize(self.insts.len());
        }
    }

    /// The records just before an instruction, in order.
    #[inline]
    pub fn debug_records(&self, inst: Inst) -> impl Iterator<Item = (RecordId, &DebugRecord)> + '_ {
        let debug = self.debug.as_deref();
        let mut next = debug.and_then(|debug| debug.before[inst].first.expand());
        std::iter::from_fn(move || {
            loop {
                let id = next?;
                let (record, after) = &debug?.all[id];
                next = after.expand();
                if let Some(record) = record {
                    return Some((id, record));
                }
            }
        })
    }

    /// Every record that has not been removed, in no order.
    pub(crate) fn all_debug_records(&self) -> impl Iterator<Item = &DebugRecord> {
        let all = self.debug.iter().flat_map(|debug| debug.all.values());
        all.filter_map(|(record, _next)| record.as_ref())
    }

    /// A record, to change; none once it is removed.
    pub fn debug_record_mut(&mut self, id: RecordId) -> Option<&mut DebugRecord> {
        self.debug.as_mut()?.all[id].0.as_mut()
    }

    /// Removes a record.
    pub fn remove_debug_record(&mut self, id: RecordId) {
        if let Some(debug) = &mut self.debug {
            debug.all[id].0 = None;
        }
    }

    /// Adds a record just before `inst`, after any that are there. For a phi or a landing pad it goes after them.
    pub fn add_debug_record(&mut self, inst: Inst, record: DebugRecord) {
        let early = matches!(self.op(inst), Op::Phi) || self.op(inst).is_pad();
        match if early {
            self.inst_at(super::Position::Before(inst))
        } else {
            Some(inst)
        } {
            Some(inst) => {
                let debug = self.debug.get_or_insert_default();
                let chain = debug.single(record);
                debug.before[inst] = debug.concat(debug.before[inst], chain);
            }
            None => self.append_debug_record(self.block_of(inst), record),
        }
    }

    /// Adds a record at the end of an unfinished block. It will hang before the next instruction that is appended.
    pub fn append_debug_record(&mut self, block: Block, record: DebugRecord) {
        let debug = self.debug.get_or_insert_default();
        let chain = debug.single(record);
        debug.trailing[block] = debug.concat(debug.trailing[block], chain);
    }

    /// What a value in a debug record stands for now.
    pub fn debug_value(&self, ctx: &Context, mut value: Value) -> Value {
        while let Some(inst) = value.as_inst().filter(|&inst| !self.contains(inst)) {
            let replacement = self.debug.as_ref().and_then(|debug| debug.replaced[inst]);
            value = replacement.unwrap_or_else(|| ctx.poison(self.ty(inst)));
        }
        value
    }
}
