//! For each block and class of value numbers, the instructions that might be copies of each other.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::analysis::dominators::DomTree;
use crate::analysis::value_numbering::ValueNumbers;
use crate::ir::{Block, Function, Inst};

/// The instructions of one class that are tried in one block.
const MAX_TRIED: usize = 8;
/// The end of a chain.
const NONE: u32 = u32::MAX;

/// An instruction, which may since have left the chain's block.
struct Link {
    inst: Inst,
    next: u32,
}

/// The members of one class in one block, in order.
struct Chain {
    first: u32,
    last: u32,
}

/// A set of classes that may hold more than were put in: each has one of 64 bits, which it shares with others.
pub(super) type Classes = u64;

pub(super) struct Candidates {
    numbers: Rc<ValueNumbers>,
    /// For each leader, whether its class has members in more than one block.
    is_shared: Vec<bool>,
    /// For each block, the classes of its chains. Most searches for a chain end here.
    filters: Vec<Classes>,
    /// By block and leader.
    chains: FxHashMap<(Block, Inst), Chain>,
    links: Vec<Link>,
}

fn class_bit(leader: Inst) -> Classes {
    1 << (leader.index() % 64)
}

impl Candidates {
    /// None if no class has members in two blocks.
    pub fn new(func: &Function, dom: &DomTree, numbers: Rc<ValueNumbers>) -> Option<Self> {
        let mut is_shared = vec![false; func.inst_capacity()];
        let mut repeats = 0;
        for inst in func.insts_unordered() {
            let leader = numbers.leader_of(inst);
            if leader != inst && func.block_of(leader) != func.block_of(inst) {
                is_shared[leader.index()] = true;
                repeats += 1;
            }
        }
        if repeats == 0 {
            return None;
        }
        let mut candidates = Self {
            numbers,
            is_shared,
            filters: vec![0; func.block_capacity()],
            chains: FxHashMap::with_capacity_and_hasher(2 * repeats, Default::default()),
            links: Vec::with_capacity(2 * repeats),
        };
        for &block in dom.preorder() {
            for inst in func.body(block) {
                if candidates.is_shared[candidates.numbers.leader_of(inst).index()] {
                    candidates.append(block, inst);
                }
            }
        }
        Some(candidates)
    }

    /// The classes that `block` has had, of those that have members in other blocks too.
    pub fn classes_in(&self, block: Block) -> Classes {
        self.filters[block.index()]
    }

    /// Whether the class of `inst` may be among `classes`, and has members in other blocks.
    pub fn is_among(&self, inst: Inst, classes: Classes) -> bool {
        let leader = self.numbers.leader_of(inst);
        class_bit(leader) & classes != 0 && self.is_shared[leader.index()]
    }

    /// Records that `inst` is now the last of its class in `block`.
    pub fn append(&mut self, block: Block, inst: Inst) {
        self.filters[block.index()] |= class_bit(self.numbers.leader_of(inst));
        let link = self.links.len() as u32;
        self.links.push(Link { inst, next: NONE });
        let key = (block, self.numbers.leader_of(inst));
        let chain = self.chains.entry(key).or_insert(Chain {
            first: NONE,
            last: NONE,
        });
        if chain.first == NONE {
            chain.first = link;
        } else {
            self.links[chain.last as usize].next = link;
        }
        chain.last = link;
    }

    /// The first few instructions of `block` that are in the class of `inst`, in order.
    pub fn alike<'a>(&'a mut self, func: &'a Function, block: Block, inst: Inst) -> impl Iterator<Item = Inst> + 'a {
        let is_here = move |inst: &Inst| func.contains(*inst) && func.block_of(*inst) == block;
        let links = &self.links;
        let mut first = None;
        let leader = self.numbers.leader_of(inst);
        if self.filters[block.index()] & class_bit(leader) != 0
            && let Some(chain) = self.chains.get_mut(&(block, leader))
        {
            while let Some(gone) = links.get(chain.first as usize).filter(|link| !is_here(&link.inst)) {
                chain.first = gone.next;
            }
            first = links.get(chain.first as usize);
        }
        let chain = std::iter::successors(first, |link| links.get(link.next as usize));
        chain.take(MAX_TRIED).map(|link| link.inst).filter(is_here)
    }
}
