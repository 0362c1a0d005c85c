//! The call graph: which functions call which directly, and an order in which callees come first.
//!
//! Indirect calls have no edges. A function that one could reach [has its address taken](CallGraph::is_address_taken).
//! The graph describes a whole module, so it is built on request rather than cached. That takes linear time.

use std::fmt::Write;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{Constant, Context, Function, Global, MdOperand, Module, Str, Value};

/// Finds the globals within constants. It enters each constant once, so shared parts cost nothing more.
#[derive(Debug, Default)]
pub struct Mentions {
    seen: FxHashSet<Value>,
    pending: Vec<Value>,
}

impl Mentions {
    /// Reports the global that `value` is, or those in the parts of it that no earlier search has entered.
    #[inline]
    pub fn search(&mut self, ctx: &Context, value: Value, mut found: impl FnMut(Global)) {
        if let Some(global) = value.as_global() {
            found(global);
        } else if value.is_constant() && ctx.as_i64(value).is_none() {
            self.search_within(ctx, value, &mut found);
        }
    }

    fn search_within(&mut self, ctx: &Context, value: Value, found: &mut dyn FnMut(Global)) {
        let mut next = Some(value);
        while let Some(value) = next {
            match (value.as_global(), ctx.constant(value)) {
                (Some(global), _) | (_, Some(Constant::BlockAddress(global, _))) => found(global),
                (_, Some(Constant::Metadata(MdOperand::Value(inner)))) => self.pending.push(inner),
                (_, Some(constant)) if !constant.operands().is_empty() && self.seen.insert(value) => {
                    self.pending.extend(constant.operands());
                }
                _ => {}
            }
            next = self.pending.pop();
        }
    }
}

/// Marks `roots` and all that they keep alive: what they call or mention, the other members of their comdats, and what
/// they are `!associated` with.
pub fn reachable_globals(module: &Module, roots: Vec<Global>) -> SecondaryMap<Global, bool> {
    let ctx = &module.ctx;
    let mut comdat_members = FxHashMap::<Str, SmallVec<[Global; 2]>>::default();
    for global in ctx.globals() {
        if let Some(comdat) = ctx.symbol(global).comdat {
            comdat_members.entry(comdat).or_default().push(global);
        }
    }
    // Listing all at once uses every thread, and reads the bodies in the order in which they lie.
    let mut bodies = SecondaryMap::with_capacity(ctx.global_capacity());
    for (function, references) in module.bodies.all_references(ctx) {
        bodies[function] = Some(references);
    }
    let mut reached = SecondaryMap::<Global, bool>::new();
    let mut mentions = Mentions::default();
    let associated = ctx.md_name("associated");
    let mut pending = roots;
    while let Some(global) = pending.pop() {
        if reached[global] {
            continue;
        }
        reached[global] = true;
        let symbol = ctx.symbol(global);
        if let Some(comdat) = symbol.comdat
            && let Some(members) = comdat_members.remove(&comdat)
        {
            pending.extend(members);
        }
        let mut keep = |value| {
            mentions.search(ctx, value, |used| {
                if !reached[used] {
                    pending.push(used);
                }
            });
        };
        for operand in symbol.operands() {
            keep(operand);
        }
        for &(kind, node) in ctx.attachments(symbol.metadata) {
            if kind == associated
                && let Some(partner) = ctx.md(node).operand(0).as_value()
            {
                keep(partner);
            }
        }
        if let Some(references) = bodies[global] {
            for call in &references.calls {
                keep(call.callee);
            }
            for mention in &references.mentions {
                keep(mention.value);
            }
        }
    }
    reached
}

/// The function that each direct call in `func` names, declarations included, in no particular order.
pub fn direct_callees(func: &Function) -> impl Iterator<Item = Global> + '_ {
    func.calls().filter_map(|call| func.operand(call, 0).as_global())
}

/// The globals that a small constant table, such as that of a closure's methods, holds.
fn table_entries(ctx: &Context, table: Global) -> impl Iterator<Item = Global> + '_ {
    /// A larger table is seldom resolved, and would only hold its users back.
    const MAX_ENTRIES: usize = 6;
    let contents = ctx
        .symbol(table)
        .constant_initializer()
        .and_then(|contents| ctx.constant(contents));
    let entries = contents
        .map(Constant::operands)
        .filter(|entries| entries.len() <= MAX_ENTRIES);
    entries.into_iter().flatten().filter_map(|entry| entry.as_global())
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// Its edges: those for calls, and from `calls_end` on those for other mentions.
    edges: Range<usize>,
    calls_end: usize,
    call_count: u32,
    component: u32,
    is_address_taken: bool,
    is_recursive: bool,
}

/// A function on the path of the depth-first search.
struct Frame {
    function: Global,
    /// Its number in preorder, from 1.
    number: u32,
    /// The position of the successor to look at next.
    next_successor: usize,
}

/// The direct calls among the functions that a module defines.
#[derive(Clone, Debug)]
pub struct CallGraph {
    nodes: SecondaryMap<Global, Node>,
    edges: Vec<Global>,
    order: Vec<Global>,
}

impl CallGraph {
    /// Builds the graph.
    pub fn new(module: &Module) -> Self {
        let ctx = &module.ctx;
        let mut graph = Self {
            nodes: SecondaryMap::new(),
            edges: Vec::new(),
            order: Vec::new(),
        };
        graph.nodes.resize(ctx.global_capacity());
        let mut mentions = Mentions::default();
        graph.add_edges(module, &mut mentions);
        for global in ctx.globals() {
            for operand in ctx.symbol(global).operands() {
                mentions.search(ctx, operand, |mentioned| graph.nodes[mentioned].is_address_taken = true);
            }
        }
        // A function whose address is passed is often called once the receiver is inlined, so the first search puts
        // it early. The second follows calls alone, and keeps that order wherever they leave a choice.
        graph.order = module.bodies.iter().map(Function::global).collect();
        graph.search(Self::references);
        graph.search(Self::callees);
        graph
    }

    /// Records what the body of each function calls and mentions.
    fn add_edges(&mut self, module: &Module, mentions: &mut Mentions) {
        let ctx = &module.ctx;
        let is_defined = |global| module.bodies.get(global).is_some();
        let mut mentioned = Vec::new();
        for (function, references) in module.bodies.all_references(ctx) {
            let start = self.edges.len();
            for call in &references.calls {
                let Some(callee) = call.callee.as_global() else {
                    continue;
                };
                self.nodes[callee].call_count += 1;
                if is_defined(callee) {
                    self.edges.push(callee);
                    let declared = ctx.function_signature(callee);
                    let differs = |site| site != declared && ctx.signature(site).ty != ctx.signature(declared).ty;
                    self.nodes[callee].is_address_taken |= call.op.signature().is_some_and(differs);
                }
            }
            for mention in &references.mentions {
                mentions.search(ctx, mention.value, |global| mentioned.push(global));
            }
            let calls_end = self.edges.len();
            for global in mentioned.drain(..) {
                self.nodes[global].is_address_taken = true;
                let referenced = table_entries(ctx, global).chain([global]);
                self.edges.extend(referenced.filter(|&function| is_defined(function)));
            }
            let node = &mut self.nodes[function];
            node.edges = start..self.edges.len();
            node.calls_end = calls_end;
        }
    }

    /// Finds the strongly connected components by Tarjan's algorithm. It starts from each function in the present
    /// order, which it replaces by the postorder.
    fn search(&mut self, successors: fn(&Self, Global) -> &[Global]) {
        const UNVISITED: u32 = 0;
        const DONE: u32 = u32::MAX;
        let roots = std::mem::take(&mut self.order);
        // For each function, the least preorder number that it reaches within an unfinished component.
        let mut low_link = vec![UNVISITED; self.nodes.values().len()];
        let mut path: Vec<Frame> = Vec::new();
        // The visited functions whose components are not finished.
        let mut stack = Vec::new();
        let mut visited = 0;
        for root in roots {
            if low_link[root.index()] != UNVISITED {
                continue;
            }
            let mut to_enter = Some(root);
            loop {
                if let Some(function) = to_enter.take() {
                    visited += 1;
                    low_link[function.index()] = visited;
                    path.push(Frame {
                        function,
                        number: visited,
                        next_successor: 0,
                    });
                    stack.push(function);
                }
                let Some(frame) = path.last_mut() else {
                    break;
                };
                let Frame {
                    function,
                    number,
                    next_successor,
                } = *frame;
                if let Some(&callee) = successors(self, function).get(next_successor) {
                    if low_link[callee.index()] == UNVISITED {
                        // This edge is looked at again once the callee's search is over.
                        to_enter = Some(callee);
                    } else {
                        low_link[function.index()] = low_link[function.index()].min(low_link[callee.index()]);
                        frame.next_successor += 1;
                    }
                    continue;
                }
                path.pop();
                self.order.push(function);
                if low_link[function.index()] == number {
                    let first = stack.iter().rposition(|&member| member == function).unwrap_or_default();
                    let is_recursive = first + 1 < stack.len() || successors(self, function).contains(&function);
                    for member in stack.drain(first..) {
                        low_link[member.index()] = DONE;
                        self.nodes[member].component = number;
                        self.nodes[member].is_recursive = is_recursive;
                    }
                }
            }
        }
    }

    /// The defined function that each direct call in `function` calls.
    pub fn callees(&self, function: Global) -> &[Global] {
        &self.edges[self.nodes[function].edges.start..self.nodes[function].calls_end]
    }

    /// The callees of `function`, and then the defined functions whose addresses are operands in it or lie in a
    /// small constant table that is.
    pub fn references(&self, function: Global) -> &[Global] {
        &self.edges[self.nodes[function].edges.clone()]
    }

    /// How many direct calls of a function the module has.
    pub fn call_count(&self, function: Global) -> usize {
        self.nodes[function].call_count as usize
    }

    /// Whether the module uses a global other than by calling it directly with its own type.
    pub fn is_address_taken(&self, global: Global) -> bool {
        self.nodes[global].is_address_taken
    }

    /// Whether direct calls can lead from `function` back to it.
    pub fn is_recursive(&self, function: Global) -> bool {
        self.nodes[function].is_recursive
    }

    /// Whether two defined functions are the same, or direct calls lead from each to the other.
    pub fn in_same_component(&self, first: Global, second: Global) -> bool {
        self.nodes[first].component == self.nodes[second].component
    }

    /// Every defined function, after its callees but for those that close a cycle.
    pub fn postorder(&self) -> &[Global] {
        &self.order
    }

    /// The functions in groups that can be worked on at once: none calls another of its group, and only a call that
    /// closes a cycle leads to a later one. A cycle starts only after all that any of its members calls outside it.
    pub fn waves(&self) -> Vec<Vec<Global>> {
        let component = |&function: &Global| self.nodes[function].component as usize;
        // Bring the members of each component together, at the place of its last one in the postorder.
        let mut last_place = vec![0; self.order.len() + 1];
        for (place, function) in self.order.iter().enumerate() {
            last_place[component(function)] = place;
        }
        let mut order = self.order.clone();
        order.sort_by_key(|function| last_place[component(function)]);

        let mut waves: Vec<Vec<Global>> = Vec::new();
        // For each function that has been placed, the wave that follows its own.
        let mut wave_after = SecondaryMap::<Global, usize>::new();
        let earliest_wave = |wave_after: &SecondaryMap<Global, usize>, function| {
            let references = self.references(function).iter();
            references.map(|&callee| wave_after[callee]).max().unwrap_or(0)
        };
        for members in order.chunk_by(|a, b| component(a) == component(b)) {
            let start = members
                .iter()
                .map(|&member| earliest_wave(&wave_after, member))
                .max()
                .unwrap_or(0);
            for &function in members {
                let wave = earliest_wave(&wave_after, function).max(start);
                wave_after[function] = wave + 1;
                waves.resize_with(waves.len().max(wave + 1), Vec::new);
                waves[wave].push(function);
            }
        }
        waves
    }

    /// The graph as lines of text, one for each function in postorder.
    pub fn describe(&self, ctx: &Context) -> String {
        let mut text = String::new();
        for &function in &self.order {
            let note = |holds, note| if holds { note } else { "" };
            let notes = [
                note(self.is_recursive(function), " (recursive)"),
                note(self.is_address_taken(function), " (address taken)"),
            ];
            let _ = write!(text, "@{}{}:", ctx.symbol(function).name(), notes.concat());
            for &callee in self.callees(function).iter().collect::<indexmap::IndexSet<_>>() {
                let _ = write!(text, " @{}", ctx.symbol(callee).name());
            }
            text.push('\n');
        }
        text
    }
}
