//! The parser. Operators and definitions are gone from what it gives: `~C + 1` is `add(xor(C, -1), 1)`.

use std::collections::HashMap;

/// How many tokens a statement may have, which bounds the parser's recursion.
const TOKEN_BUDGET: usize = 300;
/// How many nodes an expression may have once its definitions are written out, which bounds all later recursion.
const NODE_BUDGET: usize = 600;

/// Longer ones come first.
const SYMBOLS: &[&str] = &[
    "<=u", "<=s", ">=u", ">=s", "=>", "==", "!=", "<<", ">>", "&&", "||", "<u", "<s", ">u", ">s", "(", ")", ",", ".",
    "?", ":", "@", "=", "+", "-", "*", "&", "|", "^", "~", "!",
];

/// The binary operators from the loosest to the tightest, each with the function that it stands for.
const OPERATORS: &[&[(&str, &str)]] = &[
    &[("||", "or_else")],
    &[("&&", "and_then")],
    &[
        ("==", "eq"),
        ("!=", "ne"),
        ("<u", "ult"),
        ("<=u", "ule"),
        (">u", "ugt"),
        (">=u", "uge"),
        ("<s", "slt"),
        ("<=s", "sle"),
        (">s", "sgt"),
        (">=s", "sge"),
    ],
    &[("|", "or")],
    &[("^", "xor")],
    &[("&", "and")],
    &[("<<", "shl"), (">>", "lshr")],
    &[("+", "add"), ("-", "sub")],
    &[("*", "mul")],
];

/// A number, a variable, or a function with its arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expr {
    pub head: String,
    pub args: Vec<Expr>,
    /// The words after dots, each with its `?` if it has one.
    pub modifiers: Vec<String>,
    /// Whether a `?` follows the head.
    pub is_optional: bool,
    /// The name before `@`.
    pub name: Option<String>,
    /// The type after `:`.
    pub annotation: Option<String>,
}

impl Expr {
    pub fn leaf(head: &str) -> Self {
        Self {
            head: head.to_owned(),
            ..Self::default()
        }
    }

    fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }

    /// Adds what was written around `outer`, which this expression replaces.
    fn decorated_as(mut self, outer: &Self) -> Self {
        self.modifiers.extend(outer.modifiers.iter().cloned());
        self.is_optional |= outer.is_optional;
        self.name = outer.name.clone().or(self.name);
        self.annotation = outer.annotation.clone().or(self.annotation);
        self
    }

    fn substituted(&self, params: &[String], args: &[Self]) -> Self {
        let position = params.iter().position(|param| *param == self.head);
        if let Some(position) = position.filter(|_| self.args.is_empty()) {
            return args[position].clone().decorated_as(self);
        }
        let mut copy = Self::leaf(&self.head).decorated_as(self);
        copy.args = self.args.iter().map(|arg| arg.substituted(params, args)).collect();
        copy
    }
}

/// A test, or the definition of a constant.
pub struct Clause {
    pub defines: Option<String>,
    pub expr: Expr,
}

pub struct ParsedRule {
    pub pattern: Expr,
    pub clauses: Vec<Clause>,
    pub result: Expr,
}

#[derive(Clone)]
struct Definition {
    params: Vec<String>,
    body: Expr,
}

/// What `def` has defined, by name and number of parameters.
#[derive(Clone, Default)]
pub struct Definitions {
    known: HashMap<(String, usize), Definition>,
}

impl Definitions {
    /// Reads `def name(params) = body`.
    pub fn define(&mut self, text: &str) -> Result<(), String> {
        let mut parser = Parser::new(self, text)?;
        parser.expect("def")?;
        let name = parser.word()?.to_owned();
        let params: Vec<String> = parser.arguments()?.into_iter().map(|param| param.head).collect();
        parser.expect("=")?;
        let body = parser.expression(0)?;
        parser.expect("")?;
        self.known.insert((name, params.len()), Definition { params, body });
        Ok(())
    }

    /// `expr`, or its meaning if its head is defined.
    fn expand(&self, mut expr: Expr) -> Result<Expr, String> {
        if let Some(definition) = self.known.get(&(expr.head.clone(), expr.args.len())) {
            let body = definition.body.substituted(&definition.params, &expr.args);
            expr = body.decorated_as(&expr);
        }
        if expr.size() > NODE_BUDGET {
            return Err(format!("an expression has more than {NODE_BUDGET} parts"));
        }
        Ok(expr)
    }
}

/// Reads `pattern if clause, clause => result`.
pub fn parse_rule(definitions: &Definitions, text: &str) -> Result<ParsedRule, String> {
    let mut parser = Parser::new(definitions, text)?;
    let pattern = parser.expression(0)?;
    let mut clauses = Vec::new();
    if parser.eat("if") {
        clauses.push(parser.clause()?);
        while parser.eat(",") {
            clauses.push(parser.clause()?);
        }
    }
    parser.expect("=>")?;
    let result = parser.expression(0)?;
    parser.expect("")?;
    Ok(ParsedRule {
        pattern,
        clauses,
        result,
    })
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn tokens(text: &str) -> Result<Vec<&str>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if is_word_character(first) {
            let continues = |c: char| is_word_character(c) || c == '.' && first.is_ascii_digit();
            rest.find(|c| !continues(c)).unwrap_or(rest.len())
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            symbol.len()
        } else if matches!(first, '<' | '>') {
            return Err(format!("a comparison needs a signedness: `{first}u` or `{first}s`"));
        } else {
            return Err(format!("`{first}` has no meaning here"));
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    if tokens.len() > TOKEN_BUDGET {
        return Err(format!("a rule may have at most {TOKEN_BUDGET} tokens"));
    }
    Ok(tokens)
}

struct Parser<'a> {
    definitions: &'a Definitions,
    tokens: Vec<&'a str>,
    position: usize,
}

impl<'a> Parser<'a> {
    fn new(definitions: &'a Definitions, text: &'a str) -> Result<Self, String> {
        Ok(Self {
            definitions,
            tokens: tokens(text)?,
            position: 0,
        })
    }

    /// A token that lies ahead; the empty one beyond the end.
    fn peek(&self, distance: usize) -> &'a str {
        self.tokens.get(self.position + distance).copied().unwrap_or_default()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek(0) == token;
        self.position += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) {
            return Ok(());
        }
        Err(format!(
            "expected {}, found {}",
            describe(token),
            describe(self.peek(0))
        ))
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let token = self.peek(0);
        if !token.starts_with(is_word_character) {
            return Err(format!("expected a name or a number, found {}", describe(token)));
        }
        self.position += 1;
        Ok(token)
    }

    /// The word before `symbol`, if those two come next.
    fn word_before(&mut self, symbol: &str) -> Result<Option<String>, String> {
        if self.peek(1) != symbol || !self.peek(0).starts_with(is_word_character) {
            return Ok(None);
        }
        let word = self.word()?.to_owned();
        self.expect(symbol)?;
        Ok(Some(word))
    }

    fn clause(&mut self) -> Result<Clause, String> {
        let defines = self.word_before("=")?;
        let expr = self.expression(0)?;
        Ok(Clause { defines, expr })
    }

    fn apply(&self, function: &str, args: Vec<Expr>) -> Result<Expr, String> {
        self.definitions.expand(Expr {
            args,
            ..Expr::leaf(function)
        })
    }

    /// An expression whose operators bind at least as tightly as those of level `loosest`.
    fn expression(&mut self, loosest: usize) -> Result<Expr, String> {
        let mut left = self.unary()?;
        while let Some((level, function)) = operator(self.peek(0)).filter(|&(level, _)| level >= loosest) {
            self.position += 1;
            let right = self.expression(level + 1)?;
            left = self.apply(function, vec![left, right])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, String> {
        if self.eat("~") || self.eat("!") {
            let operand = self.unary()?;
            return self.apply("not", vec![operand]);
        }
        if !self.eat("-") {
            return self.primary();
        }
        let mut operand = self.unary()?;
        if operand.head.starts_with(|c: char| c.is_ascii_digit()) || operand.head == "inf" {
            operand.head.insert(0, '-');
            return Ok(operand);
        }
        self.apply("neg", vec![operand])
    }

    fn primary(&mut self) -> Result<Expr, String> {
        if self.eat("(") {
            let inner = self.expression(0)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let name = self.word_before("@")?;
        let mut expr = Expr::leaf(self.word()?);
        expr.name = name;
        expr.is_optional = self.eat("?");
        while self.eat(".") {
            let mut modifier = self.word()?.to_owned();
            if self.eat("?") {
                modifier.push('?');
            }
            expr.modifiers.push(modifier);
        }
        expr.args = self.arguments()?;
        if self.eat(":") {
            expr.annotation = Some(self.word()?.to_owned());
        }
        self.definitions.expand(expr)
    }

    fn arguments(&mut self) -> Result<Vec<Expr>, String> {
        let mut args = Vec::new();
        if self.eat("(") {
            args.push(self.expression(0)?);
            while self.eat(",") {
                args.push(self.expression(0)?);
            }
            self.expect(")")?;
        }
        Ok(args)
    }
}

/// The level and the function of a binary operator.
fn operator(token: &str) -> Option<(usize, &'static str)> {
    OPERATORS.iter().enumerate().find_map(|(level, operators)| {
        let (_, function) = operators.iter().find(|(symbol, _)| *symbol == token)?;
        Some((level, *function))
    })
}

fn describe(token: &str) -> String {
    if token.is_empty() {
        return "the end of the rule".to_owned();
    }
    format!("`{token}`")
}
