//! From text to a tree.

use std::fmt::Display;

/// An error starts with its line and column.
pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub fn error(self, message: impl Display) -> String {
        format!("{}:{}: {message}", self.line, self.column)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Int,
    Struct(String),
    Array(Box<Ty>),
    Closure { params: Vec<Ty>, result: Box<Ty> },
}

#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub ty: Ty,
}

pub struct Function {
    pub place: Place,
    pub params: Vec<Binding>,
    pub result: Ty,
    /// None for a function of C.
    pub body: Option<Vec<Statement>>,
}

pub enum Item {
    Struct {
        place: Place,
        name: String,
        fields: Vec<Binding>,
    },
    Function {
        name: String,
        function: Function,
    },
}

pub struct Statement {
    pub place: Place,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Let {
        name: String,
        value: Expr,
    },
    Assign {
        target: Expr,
        value: Expr,
    },
    Print(Expr),
    Return(Expr),
    Throw(Expr),
    If {
        condition: Expr,
        body: Vec<Statement>,
    },
    While {
        condition: Expr,
        body: Vec<Statement>,
    },
    TryCatch {
        body: Vec<Statement>,
        name: String,
        handler: Vec<Statement>,
    },
    TryFinally {
        body: Vec<Statement>,
        cleanup: Vec<Statement>,
    },
}

pub struct Expr {
    pub place: Place,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Number(i64),
    Name(String),
    Binary {
        operator: String,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Field {
        base: Box<Expr>,
        name: String,
    },
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    Call {
        callee: Box<Expr>,
        args: Vec<Expr>,
    },
    Array {
        element: Box<Expr>,
        len: Box<Expr>,
    },
    Closure(Function),
}

/// The operators, from those that bind most loosely.
const LEVELS: [&[&str]; 3] = [&["<", "=="], &["+", "-"], &["*"]];

pub fn parse(source: &str) -> Result<Vec<Item>> {
    let mut parser = Parser {
        rest: source,
        place: Place { line: 1, column: 1 },
    };
    parser.skip_space();
    let mut items = Vec::new();
    while !parser.rest.is_empty() {
        items.push(parser.item()?);
    }
    Ok(items)
}

/// `rest` always starts at a token.
struct Parser<'a> {
    rest: &'a str,
    place: Place,
}

impl<'a> Parser<'a> {
    fn advance(&mut self, len: usize) {
        for letter in self.rest[..len].chars() {
            self.place.column += 1;
            if letter == '\n' {
                self.place = Place {
                    line: self.place.line + 1,
                    column: 1,
                };
            }
        }
        self.rest = &self.rest[len..];
    }

    fn skip_space(&mut self) {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            if !self.rest.starts_with("//") {
                return;
            }
            self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
    }

    fn peek(&self) -> &'a str {
        let after_word = self
            .rest
            .trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        let len = match self.rest.len() - after_word.len() {
            0 if self.rest.starts_with("->") || self.rest.starts_with("==") => 2,
            0 => self.rest.chars().next().map_or(0, char::len_utf8),
            word => word,
        };
        &self.rest[..len]
    }

    fn take(&mut self) -> String {
        let token = self.peek();
        self.advance(token.len());
        self.skip_space();
        token.to_owned()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.take();
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.place.error(format!("expected `{token}`")))
        }
    }

    fn name(&mut self) -> Result<String> {
        if self.rest.starts_with(char::is_alphabetic) {
            Ok(self.take())
        } else {
            Err(self.place.error("expected a name"))
        }
    }

    fn list<T>(&mut self, open: &str, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn ty(&mut self) -> Result<Ty> {
        if self.eat("[") {
            let element = self.ty()?;
            self.expect("]")?;
            return Ok(Ty::Array(element.into()));
        }
        if self.eat("fn") {
            let params = self.list("(", ")", Self::ty)?;
            self.expect("->")?;
            return Ok(Ty::Closure {
                params,
                result: self.ty()?.into(),
            });
        }
        if self.eat("int") {
            Ok(Ty::Int)
        } else {
            self.name().map(Ty::Struct)
        }
    }

    fn binding(&mut self) -> Result<Binding> {
        let name = self.name()?;
        self.expect(":")?;
        Ok(Binding { name, ty: self.ty()? })
    }

    fn item(&mut self) -> Result<Item> {
        let place = self.place;
        if self.eat("struct") {
            let name = self.name()?;
            return Ok(Item::Struct {
                place,
                name,
                fields: self.list("{", "}", Self::binding)?,
            });
        }
        let is_extern = self.eat("extern");
        self.expect("fn")?;
        let name = self.name()?;
        Ok(Item::Function {
            name,
            function: self.function(is_extern)?,
        })
    }

    fn function(&mut self, is_extern: bool) -> Result<Function> {
        let place = self.place;
        let params = self.list("(", ")", Self::binding)?;
        self.expect("->")?;
        let result = self.ty()?;
        if is_extern {
            self.expect(";")?;
        }
        let body = if is_extern { None } else { Some(self.block()?) };
        Ok(Function {
            place,
            params,
            result,
            body,
        })
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            statements.push(Statement {
                place: self.place,
                kind: self.statement()?,
            });
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<StatementKind> {
        if self.eat("if") {
            return Ok(StatementKind::If {
                condition: self.expr()?,
                body: self.block()?,
            });
        }
        if self.eat("while") {
            return Ok(StatementKind::While {
                condition: self.expr()?,
                body: self.block()?,
            });
        }
        if self.eat("try") {
            let body = self.block()?;
            if self.eat("finally") {
                return Ok(StatementKind::TryFinally {
                    body,
                    cleanup: self.block()?,
                });
            }
            self.expect("catch")?;
            return Ok(StatementKind::TryCatch {
                body,
                name: self.name()?,
                handler: self.block()?,
            });
        }
        let statement = if self.eat("let") {
            let name = self.name()?;
            self.expect("=")?;
            StatementKind::Let {
                name,
                value: self.expr()?,
            }
        } else if self.eat("print") {
            StatementKind::Print(self.expr()?)
        } else if self.eat("return") {
            StatementKind::Return(self.expr()?)
        } else if self.eat("throw") {
            StatementKind::Throw(self.expr()?)
        } else {
            let target = self.expr()?;
            self.expect("=")?;
            StatementKind::Assign {
                target,
                value: self.expr()?,
            }
        };
        self.expect(";")?;
        Ok(statement)
    }

    fn expr(&mut self) -> Result<Expr> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = LEVELS.get(level) else {
            return self.postfix();
        };
        let mut left = self.binary(level + 1)?;
        while operators.contains(&self.peek()) {
            let place = self.place;
            let operator = self.take();
            let right = self.binary(level + 1)?.into();
            left = Expr {
                place,
                kind: ExprKind::Binary {
                    operator,
                    left: left.into(),
                    right,
                },
            };
        }
        Ok(left)
    }

    fn postfix(&mut self) -> Result<Expr> {
        let place = self.place;
        let mut expr = Expr {
            place,
            kind: self.atom()?,
        };
        loop {
            let kind = if self.peek() == "(" {
                ExprKind::Call {
                    callee: expr.into(),
                    args: self.list("(", ")", Self::expr)?,
                }
            } else if self.eat(".") {
                ExprKind::Field {
                    base: expr.into(),
                    name: self.name()?,
                }
            } else if self.eat("[") {
                let index = self.expr()?.into();
                self.expect("]")?;
                ExprKind::Index {
                    base: expr.into(),
                    index,
                }
            } else {
                return Ok(expr);
            };
            expr = Expr { place, kind };
        }
    }

    fn atom(&mut self) -> Result<ExprKind> {
        if let Ok(number) = self.peek().parse() {
            self.take();
            return Ok(ExprKind::Number(number));
        }
        if self.eat("(") {
            let inner = self.expr()?;
            self.expect(")")?;
            return Ok(inner.kind);
        }
        if self.eat("[") {
            let element = self.expr()?.into();
            self.expect(";")?;
            let len = self.expr()?.into();
            self.expect("]")?;
            return Ok(ExprKind::Array { element, len });
        }
        if self.eat("fn") {
            self.function(false).map(ExprKind::Closure)
        } else {
            self.name().map(ExprKind::Name)
        }
    }
}
