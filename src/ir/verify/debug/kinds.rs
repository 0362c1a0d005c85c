//! The schema of each node of a module, in a table that is small enough to stay in the cache.

use rustc_hash::FxHashMap;

use super::schema::{Need, SCHEMAS, Schema};
use crate::ir::{Context, Md, Str};
use crate::parallel;

/// How many nodes one thread looks at at a time.
const NODES_PER_JOB: usize = 1 << 13;
/// In place of the index of a schema.
const TUPLE: u8 = u8::MAX;
const UNKNOWN: u8 = u8::MAX - 1;

/// A schema, with the names of its fields as this context has interned them.
pub(super) struct Known {
    pub schema: &'static Schema,
    pub names: Vec<Str>,
    /// A bit for each field that must be there.
    pub required: u32,
}

#[derive(Default)]
pub(super) struct Kinds {
    known: Vec<Known>,
    /// The index of each node's schema. Empty where all are tuples.
    of_nodes: Vec<u8>,
}

/// The indices of all nodes, cut into jobs.
pub(super) fn jobs(count: usize) -> Vec<std::ops::Range<u32>> {
    let job = |first: usize| first as u32..count.min(first + NODES_PER_JOB) as u32;
    (0..count).step_by(NODES_PER_JOB).map(job).collect()
}

impl Known {
    fn new(ctx: &Context, schema: &'static Schema) -> Self {
        let needs = schema.fields.iter().enumerate();
        Self {
            schema,
            names: schema.fields.iter().map(|field| ctx.string(field.name)).collect(),
            required: needs
                .map(|(at, field)| u32::from(field.need != Need::Optional) << at)
                .sum(),
        }
    }
}

impl Kinds {
    pub fn of(ctx: &Context) -> Self {
        let count = ctx.md_count();
        let kind = |index: u32| ctx.md(Md::from_u32(index)).kind;
        if (0..count as u32).all(|index| kind(index) == Str::EMPTY) {
            return Self::default();
        }
        let mut indices: FxHashMap<Str, u8> = SCHEMAS.iter().map(|schema| ctx.string(schema.kind)).zip(0..).collect();
        indices.insert(Str::EMPTY, TUPLE);
        let index_of = |node| indices.get(&kind(node)).copied().unwrap_or(UNKNOWN);
        Self {
            known: SCHEMAS.iter().map(|schema| Known::new(ctx, schema)).collect(),
            of_nodes: parallel::map(jobs(count), |job| job.map(index_of).collect::<Vec<u8>>()).concat(),
        }
    }

    /// How many nodes may be other than tuples.
    pub fn node_count(&self) -> usize {
        self.of_nodes.len()
    }

    #[inline]
    fn index(&self, node: Md) -> u8 {
        self.of_nodes.get(node.as_u32() as usize).copied().unwrap_or(TUPLE)
    }

    #[inline]
    pub fn is_tuple(&self, node: Md) -> bool {
        self.index(node) == TUPLE
    }

    #[inline]
    pub fn known(&self, node: Md) -> Option<&Known> {
        self.known.get(usize::from(self.index(node)))
    }

    #[inline]
    pub fn schema_of(&self, node: Md) -> Option<&'static Schema> {
        SCHEMAS.get(usize::from(self.index(node)))
    }
}
