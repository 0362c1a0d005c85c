//! For each block and class of value numbers, the instructions that might be copies of each other.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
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

/// The nearest other blocks with members of an instruction's class, in the dominator tree's preorder. If a subtree holds
/// the instruction and a member in another block, it holds one of these.
#[derive(Clone, Copy, Default)]
struct Neighbours {
    before: PackedOption<Block>,
    after: PackedOption<Block>,
}

/// The last member of a class that a walk has come by.
#[derive(Clone, Copy, Default)]
struct Latest {
    block: PackedOption<Block>,
    /// The block of the last member before that block.
    other_block: PackedOption<Block>,
}

impl Latest {
    /// Notes a member in `block`, and gives the last other block that had one.
    fn advance(&mut self, block: Block) -> PackedOption<Block> {
        if self.block != block.into() {
            self.other_block = self.block;
            self.block = block.into();
        }
        self.other_block
    }
}

pub(super) struct Candidates {
    numbers: Rc<ValueNumbers>,
    /// For each instruction.
    neighbours: Vec<Neighbours>,
    /// For each block, the [bits](class_bit) of its chains. Most searches for a chain end here.
    filters: Vec<u64>,
    /// By block and leader.
    chains: FxHashMap<(Block, Inst), Chain>,
    links: Vec<Link>,
}

fn class_bit(leader: Inst) -> u64 {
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
            neighbours: vec![Neighbours::default(); func.inst_capacity()],
            filters: vec![0; func.block_capacity()],
            chains: FxHashMap::with_capacity_and_hasher(2 * repeats, Default::default()),
            links: Vec::with_capacity(2 * repeats),
        };
        for &block in dom.preorder() {
            for inst in func.body(block) {
                if is_shared[candidates.numbers.leader_of(inst).index()] {
                    candidates.append(block, inst);
                }
            }
        }
        candidates.find_neighbours(func);
        Some(candidates)
    }

    /// The links are still in preorder.
    fn find_neighbours(&mut self, func: &Function) {
        let mut latest = vec![Latest::default(); func.inst_capacity()];
        for &Link { inst, .. } in &self.links {
            let class = &mut latest[self.numbers.leader_of(inst).index()];
            self.neighbours[inst.index()].before = class.advance(func.block_of(inst));
        }
        latest.fill(Latest::default());
        for &Link { inst, .. } in self.links.iter().rev() {
            let class = &mut latest[self.numbers.leader_of(inst).index()];
            self.neighbours[inst.index()].after = class.advance(func.block_of(inst));
        }
    }

    /// Whether `block` has had an instruction whose class has members elsewhere.
    pub fn has_any(&self, block: Block) -> bool {
        self.filters[block.index()] != 0
    }

    /// Whether another block below `fork` may have an instruction of the class of `inst`, which lies below it too.
    pub fn may_repeat_below(&self, dom: &DomTree, inst: Inst, fork: Block) -> bool {
        let Neighbours { before, after } = self.neighbours[inst.index()];
        let is_below = |block: PackedOption<Block>| block.expand().is_some_and(|block| dom.dominates(fork, block));
        is_below(before) || is_below(after)
    }

    /// Records that `inst` has risen to the end of `fork`. Its neighbours are not known there, so any may be near.
    pub fn note_hoisted(&mut self, fork: Block, inst: Inst) {
        self.neighbours[inst.index()].before = fork.into();
        self.append(fork, inst);
    }

    /// Records that `inst` is now the last of its class in `block`.
    fn append(&mut self, block: Block, inst: Inst) {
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
