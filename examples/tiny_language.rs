//! A small language with arrays and loops: parse, build, optimise, and run as machine code.
//!
//! `cargo run --example tiny_language --features cranelift [FILE]`
//!
//! Every value is a 64-bit integer, and an index out of range ends the program with -1. Tokens are separated by spaces.

use std::collections::HashMap;
use std::error::Error;

use swpp_midend::ir::builder::{FunctionBuilder, Var};
use swpp_midend::ir::{IntPredicate, Module, Type, Value};
use swpp_midend::{native::Jit, pipeline, target};

const COUNT_PRIMES: &str = "
    array composite 10000
    count = 0
    n = 2
    while n < 10000 {
        if composite [ n ] == 0 {
            count = count + 1
            multiple = n * n
            while multiple < 10000 {
                composite [ multiple ] = 1
                multiple = multiple + n
            }
        }
        n = n + 1
    }
    return count
";

/// The operators, from those that bind most loosely.
const LEVELS: [&[&str]; 3] = [&["<", "=="], &["+", "-"], &["*"]];

type Parsed<T> = Result<T, String>;

/// Builds IR as it parses, with no syntax tree between.
struct Compiler<'a> {
    tokens: std::iter::Peekable<std::str::SplitWhitespace<'a>>,
    b: FunctionBuilder<'a>,
    variables: HashMap<&'a str, Var>,
    arrays: HashMap<&'a str, (Value, u32)>,
}

impl<'a> Compiler<'a> {
    fn next(&mut self) -> Parsed<&'a str> {
        self.tokens.next().ok_or_else(|| "the program ends too soon".into())
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        self.tokens
            .next_if_eq(&wanted)
            .map(drop)
            .ok_or_else(|| format!("expected `{wanted}`"))
    }

    fn statement(&mut self) -> Parsed<()> {
        match self.next()? {
            "array" => {
                let (name, length) = (
                    self.next()?,
                    self.next()?.parse::<u32>().map_err(|error| error.to_string())?,
                );
                let ty = self.b.ctx().array_type(Type::I64, length.into());
                let slot = self.b.slot(ty);
                self.b.clear(ty, slot);
                self.arrays.insert(name, (slot, length));
            }
            "if" => {
                let holds = self.condition()?;
                let statement = self.b.begin_if(holds);
                self.braces()?;
                self.b.end_if(statement);
            }
            "while" => {
                let this = self.b.begin_loop();
                let holds = self.condition()?;
                self.b.break_unless(this, holds);
                self.braces()?;
                self.b.end_loop(this);
            }
            "return" => {
                let (value, rest) = (self.expression(0)?, self.b.block("rest"));
                self.b.ret(value);
                self.b.switch_to(rest);
            }
            name => {
                let element = self.element(name)?;
                let value = self.expect("=").and_then(|()| self.expression(0))?;
                match element {
                    Some(address) => self.b.store(value, address),
                    None => {
                        let variable = *self
                            .variables
                            .entry(name)
                            .or_insert_with(|| self.b.declare(name, Type::I64));
                        self.b.set(variable, value);
                    }
                }
            }
        }
        Ok(())
    }

    fn braces(&mut self) -> Parsed<()> {
        self.expect("{")?;
        while self.expect("}").is_err() {
            self.statement()?;
        }
        Ok(())
    }

    fn condition(&mut self) -> Parsed<Value> {
        let (value, zero) = (self.expression(0)?, self.b.int(Type::I64, 0));
        Ok(self.b.icmp(IntPredicate::Ne, value, zero))
    }

    /// The address of `name [ index ]`, if `name` is an array.
    fn element(&mut self, name: &str) -> Parsed<Option<Value>> {
        let Some(&(array, length)) = self.arrays.get(name) else {
            return Ok(None);
        };
        let index = self.expect("[").and_then(|()| self.expression(0))?;
        self.expect("]")?;
        let (length, failure) = (self.b.int(Type::I64, length.into()), self.b.int(Type::I64, -1));
        let is_outside = self.b.icmp(IntPredicate::Uge, index, length);
        self.b.if_then(is_outside, |b| b.ret(failure));
        Ok(Some(self.b.element_address(Type::I64, array, index)))
    }

    fn expression(&mut self, level: usize) -> Parsed<Value> {
        let Some(operators) = LEVELS.get(level) else {
            return self.atom();
        };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = self.tokens.next_if(|token| operators.contains(token)) {
            let right = self.expression(level + 1)?;
            let result = match operator {
                "<" => self.b.icmp(IntPredicate::Slt, left, right),
                "==" => self.b.icmp(IntPredicate::Eq, left, right),
                "+" => self.b.add(left, right),
                "-" => self.b.sub(left, right),
                _ => self.b.mul(left, right),
            };
            left = self.b.resize(result, Type::I64, false);
        }
        Ok(left)
    }

    fn atom(&mut self) -> Parsed<Value> {
        let token = self.next()?;
        if token == "(" {
            self.expression(0).and_then(|value| self.expect(")").map(|()| value))
        } else if let Ok(number) = token.parse() {
            Ok(self.b.int(Type::I64, number))
        } else if let Some(address) = self.element(token)? {
            Ok(self.b.load(Type::I64, address))
        } else {
            let variable = *self
                .variables
                .get(token)
                .ok_or_else(|| format!("`{token}` has not been set"))?;
            Ok(self.b.get(variable))
        }
    }
}

fn run(source: &str) -> Result<i64, Box<dyn Error>> {
    let mut module = Module::for_host();
    let program = module.declare_function("program", Type::I64, &[])?;
    let (tokens, b) = (
        source.split_whitespace().peekable(),
        FunctionBuilder::new(&mut module, program)?,
    );
    let mut compiler = Compiler {
        tokens,
        b,
        variables: HashMap::new(),
        arrays: HashMap::new(),
    };
    while compiler.tokens.peek().is_some() {
        compiler.statement()?;
    }
    let zero = compiler.b.int(Type::I64, 0);
    compiler.b.ret(zero);
    compiler.b.finish()?;

    pipeline::o2(target::for_triple(&module.ctx.triple)).run(&mut module)?;

    let jit = Jit::new(&module)?;
    // SAFETY: every index is checked, and `jit` outlives the call.
    #[allow(unsafe_code)]
    let program: extern "C" fn() -> i64 = unsafe { jit.function("program") }?;
    Ok(program())
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::env::args()
        .nth(1)
        .map_or(Ok(COUNT_PRIMES.into()), std::fs::read_to_string)?;
    println!("{}", run(&source)?);
    Ok(())
}

#[test]
fn programs_give_their_results() {
    assert_eq!(run(COUNT_PRIMES).unwrap(), 1229);
    assert_eq!(run("array a 4 return a [ 2 * ( 1 + 1 ) ]").unwrap(), -1);
    assert_eq!(run("return x").unwrap_err().to_string(), "`x` has not been set");
}
