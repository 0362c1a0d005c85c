//! Random queries, as a database would compile them, and a table to run them on.

use std::error::Error;

use swpp_midend::ir::builder::FunctionBuilder;
use swpp_midend::ir::{Global, IntPredicate, Module, Type, Value};
use swpp_midend::link::{self, Runtime};

const COLUMNS: u64 = 8;
const ROWS: usize = 512;
/// Values lie from 0 up to this.
const VALUE_LIMIT: u64 = 10_000_000;
/// The words of `runtime.ll`'s hash table: 64 groups of six.
const GROUP_WORDS: usize = 64 * 6;

/// A compiled query. It takes the table and the groups, and gives the number of rows that pass its filters.
pub type Query = unsafe extern "C" fn(*const u8, *mut i64) -> i64;

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) % limit
    }

    fn pick(&mut self, functions: &[Global]) -> Global {
        functions[self.below(functions.len() as u64) as usize]
    }

    fn number(&mut self, b: &mut FunctionBuilder<'_>, limit: u64) -> Value {
        b.int(Type::I64, self.below(limit).into())
    }
}

/// The runtime's functions, as one module declares them.
struct Library {
    row_count: Global,
    value: Global,
    is_present: Global,
    find_group: Global,
    filters: Vec<Global>,
    operators: Vec<Global>,
}

impl Library {
    fn declare(module: &mut Module) -> Result<Self, Box<dyn Error>> {
        let (int, ptr) = (Type::I64, Type::PTR);
        let mut declare_all = |names: &[&str], result, params: &[Type]| -> Result<Vec<Global>, _> {
            let declare = |name: &&str| module.declare_function(name, result, params);
            names.iter().map(declare).collect()
        };
        Ok(Self {
            filters: declare_all(&["is_between", "is_weekday", "has_fewer_digits"], Type::I1, &[int; 3])?,
            operators: declare_all(&["add", "multiply", "least", "greatest"], int, &[int; 2])?,
            row_count: module.declare_function("row_count", int, &[ptr])?,
            value: module.declare_function("value", int, &[ptr, int, int])?,
            is_present: module.declare_function("is_present", Type::I1, &[ptr, int, int])?,
            find_group: module.declare_function("find_group", ptr, &[ptr, int])?,
        })
    }
}

/// `SELECT aggregates FROM table WHERE filters`, perhaps with `GROUP BY`, linked with what it uses of the runtime.
pub fn build(runtime: &Runtime, seed: u64) -> Result<Module, Box<dyn Error>> {
    let mut random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut module = Module::for_host();
    let library = Library::declare(&mut module)?;
    let function = module.declare_function("query", Type::I64, &[Type::PTR, Type::PTR])?;

    let mut b = FunctionBuilder::new(&mut module, function)?;
    let table = b.param(0);
    let (zero, one) = (b.int(Type::I64, 0), b.int(Type::I64, 1));
    let (next_row, passed) = (b.variable("row", zero), b.variable("passed", zero));
    let rows = b.call(library.row_count, &[table]);
    let scan = b.begin_loop();
    let row = b.get(next_row);
    let is_inside = b.icmp(IntPredicate::Slt, row, rows);
    b.break_unless(scan, is_inside);
    let mut open_filters = Vec::new();
    for _ in 0..=random.below(3) {
        let column = random.number(&mut b, COLUMNS);
        let is_present = b.call(library.is_present, &[table, column, row]);
        open_filters.push(b.begin_if(is_present));
        let value = b.call(library.value, &[table, column, row]);
        let (low, high) = (
            random.number(&mut b, VALUE_LIMIT / 8),
            random.number(&mut b, VALUE_LIMIT),
        );
        let passes = b.call(random.pick(&library.filters), &[value, low, high]);
        open_filters.push(b.begin_if(passes));
    }
    aggregate(&mut b, &library, &mut random, row);
    let count = b.get(passed);
    let count = b.add(count, one);
    b.set(passed, count);
    for filter in open_filters.into_iter().rev() {
        b.end_if(filter);
    }
    let following = b.add(row, one);
    b.set(next_row, following);
    b.end_loop(scan);
    let count = b.get(passed);
    b.ret(count);
    b.finish()?;

    runtime.import_into(&mut module)?;
    link::internalize(&mut module, |name| name == "query");
    Ok(module)
}

/// Adds a row to up to four aggregates, each of an expression on two columns.
fn aggregate(b: &mut FunctionBuilder<'_>, library: &Library, random: &mut Random, row: Value) {
    let (table, groups) = (b.param(0), b.param(1));
    let any_value = |b: &mut FunctionBuilder<'_>, random: &mut Random| {
        let column = random.number(b, COLUMNS);
        b.call(library.value, &[table, column, row])
    };
    let mut aggregates = groups;
    if random.below(2) == 0 {
        let key = any_value(b, random);
        aggregates = b.call(library.find_group, &[groups, key]);
    }
    for position in 0..=random.below(4) {
        let operands = [any_value(b, random), any_value(b, random)];
        let term = b.call(random.pick(&library.operators), &operands);
        let address = b.offset_address(aggregates, 8 * position);
        let old = b.load(Type::I64, address);
        let new = b.call(random.pick(&library.operators), &[old, term]);
        b.store(new, address);
    }
}

/// Columns of random numbers, of which one in eight is null.
pub struct Table {
    columns: Vec<Column>,
}

struct Column {
    values: Vec<u64>,
    nulls: Vec<u64>,
}

impl Table {
    pub fn new() -> Self {
        let mut random = Random(1);
        let column = |_| {
            let mut nulls = vec![0; ROWS.div_ceil(64)];
            for row in 0..ROWS {
                nulls[row / 64] |= u64::from(random.below(8) == 0) << (row % 64);
            }
            let values = (0..ROWS).map(|_| random.below(VALUE_LIMIT)).collect();
            Column { values, nulls }
        };
        Self {
            columns: (0..COLUMNS).map(column).collect(),
        }
    }

    /// The groups that a query makes, and then its count of rows.
    ///
    /// # Safety
    ///
    /// `query` must have been compiled from what [`build`] gives, and still be loaded.
    pub unsafe fn answer(&self, query: Query) -> Vec<i64> {
        #[repr(C)]
        struct Header {
            rows: usize,
            columns: *const [*const u64; 2],
        }
        let pointers = |column: &Column| [column.values.as_ptr(), column.nulls.as_ptr()];
        let columns: Vec<_> = self.columns.iter().map(pointers).collect();
        let header = Header {
            rows: ROWS,
            columns: columns.as_ptr(),
        };
        let mut answer = vec![0; GROUP_WORDS];
        // SAFETY: the table and the groups are laid out as `runtime.ll` says.
        let count = unsafe { query((&raw const header).cast(), answer.as_mut_ptr()) };
        answer.push(count);
        answer
    }
}
