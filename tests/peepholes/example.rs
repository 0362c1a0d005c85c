//! Makes functions from a peephole's example, with random widths, constants and flags, and now and then a near miss.

use std::collections::BTreeMap;
use std::fmt::Write;

use swpp_midend::ir::FloatPredicate;

/// A small deterministic generator (SplitMix64).
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn one_in(&mut self, odds: u64) -> bool {
        self.next().is_multiple_of(odds)
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.next() as usize % options.len()]
    }

    /// A value at which arithmetic of this width tends to change its behaviour.
    pub fn boundary(&mut self, width: u32) -> i128 {
        let power = 1i128 << (self.next() % u64::from(width));
        let (sign, any) = (
            1i128 << (width - 1),
            i128::from(self.next()) << 64 | i128::from(self.next()),
        );
        let small = i128::from(self.next() % u64::from(width + 1));
        let near = self.pick(&[
            0,
            1,
            -1,
            2,
            small,
            small,
            i128::from(width / 2),
            power,
            power,
            power.wrapping_neg(),
            sign,
            any,
        ]);
        near.wrapping_add(self.pick(&[0, 0, 0, 0, -1, 1])) << (128 - width) >> (128 - width)
    }
}

#[derive(Clone)]
pub struct Tree<'a> {
    head: &'a str,
    operands: Vec<Tree<'a>>,
}

impl<'a> Tree<'a> {
    pub fn parse(text: &mut &'a str) -> Self {
        *text = text.trim_start_matches([',', ' ']);
        let (head, rest) = text.split_at(text.find(['(', ',', ')']).unwrap_or(text.len()));
        let mut operands = Vec::new();
        *text = rest;
        if let Some(inside) = text.strip_prefix('(') {
            *text = inside;
            while !text.starts_with(')') {
                operands.push(Self::parse(text));
            }
            *text = &text[1..];
        }
        Self { head, operands }
    }

    /// Changes one node: its operation for a relative, a number for any, or the order of its operands.
    pub fn mutate(&mut self, random: &mut Random) {
        if !self.operands.is_empty() && random.one_in(2) {
            let index = random.next() as usize % self.operands.len();
            return self.operands[index].mutate(random);
        }
        match RELATIVES.iter().find(|group| group.contains(&self.head)) {
            Some(_) if self.operands.len() == 2 && !self.head.starts_with("ct") && random.one_in(3) => {
                self.operands.reverse()
            }
            Some(group) => self.head = random.pick(group),
            None if self.head == "select" => self.operands.swap(1, 2),
            None if self.head.parse::<i32>().is_ok() => self.head = "G",
            None => {}
        }
    }
}

const PREDICATES: &[&str] = &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOATS: &[&str] = &[
    "-0.0",
    "0.5",
    "3.0",
    "-1.0",
    "0x7FF0000000000000",
    "0xFFF0000000000000",
    "0x7FF8000000000000",
];
const CHECKED: &[&str] = &[
    "uadd.with.overflow",
    "sadd.with.overflow",
    "usub.with.overflow",
    "ssub.with.overflow",
    "umul.with.overflow",
    "smul.with.overflow",
];
const RELATIVES: &[&[&str]] = &[
    &["add", "sub", "mul"],
    &["and", "or", "xor"],
    &["shl", "lshr", "ashr"],
    &["udiv", "sdiv", "urem", "srem"],
    &["zext", "sext"],
    &["umin", "umax", "smin", "smax"],
    &["uadd.sat", "usub.sat"],
    &["scmp", "ucmp"],
    &["ctlz", "cttz"],
    &["first", "second"],
    &["fadd", "fsub", "fmul", "fdiv"],
    &["x", "y", "z"],
    PREDICATES,
    CHECKED,
];

/// Writes one function. `widths` are those of the narrow, the ordinary and the wide integers.
pub struct Writer<'a> {
    random: &'a mut Random,
    widths: [u32; 3],
    params: BTreeMap<String, String>,
    constants: BTreeMap<(String, u32), i128>,
    declarations: BTreeMap<String, String>,
    body: String,
    count: usize,
}

fn width(ty: &str) -> u32 {
    ty[1..].parse().unwrap_or(0)
}

impl Writer<'_> {
    pub fn module(tree: &Tree<'_>, widths: [u32; 3], random: &mut Random) -> String {
        let (params, constants, declarations) = Default::default();
        let mut writer = Writer {
            random,
            widths,
            params,
            constants,
            declarations,
            body: String::new(),
            count: 0,
        };
        let ty = writer.common_type(std::slice::from_ref(tree), None);
        let result = writer.value(tree, &ty);
        let params: Vec<String> = writer.params.iter().map(|(name, ty)| format!("{ty} %{name}")).collect();
        let declarations: String = writer.declarations.into_values().collect();
        format!(
            "{declarations}define {ty} @f({}) {{\n{}  ret {ty} {result}\n}}\n",
            params.join(", "),
            writer.body
        )
    }

    fn int(&self, level: usize) -> String {
        format!("i{}", self.widths[level])
    }

    fn common_type(&self, trees: &[Tree<'_>], otherwise: Option<&str>) -> String {
        let own = trees.iter().find_map(|tree| self.type_of(tree));
        own.or(otherwise.map(str::to_owned)).unwrap_or_else(|| self.int(1))
    }

    /// None for a tree of constants, which takes the type that is asked of it.
    fn type_of(&self, tree: &Tree<'_>) -> Option<String> {
        let source = || self.common_type(&tree.operands[..1], None);
        Some(match tree.head {
            "x" | "y" | "z" | "scmp" | "ucmp" | "ptrtoint" | "first" => self.int(1),
            "a" | "b" => self.int(0),
            "u" | "v" => self.int(2),
            "p" | "q" | "r" | "cmp" | "bit" | "fcmp" => "i1".to_owned(),
            "m" | "n" | "ptradd" | "ptradd4" | "inbounds" | "inttoptr" => "ptr".to_owned(),
            "f" | "g" | "fptrunc" | "sitofp" => "float".to_owned(),
            "fpext" => "double".to_owned(),
            "bitcast" => if source() == "float" { "i32" } else { "float" }.to_owned(),
            "zext" | "sext" => self.int(if width(&source()) < self.widths[1] { 1 } else { 2 }),
            "trunc" => self.int(usize::from(width(&source()) > self.widths[1])),
            "pair" => format!("{{ {0}, {0} }}", self.int(1)),
            "second" if source().ends_with("i1 }") => "i1".to_owned(),
            "second" => self.int(1),
            "select" => return tree.operands[1..].iter().find_map(|side| self.type_of(side)),
            head if PREDICATES.contains(&head) => "i1".to_owned(),
            head if CHECKED.contains(&head) => format!("{{ {}, i1 }}", self.int(1)),
            _ => return tree.operands.iter().find_map(|operand| self.type_of(operand)),
        })
    }

    fn typed(&mut self, tree: &Tree<'_>, otherwise: Option<&str>) -> String {
        let ty = self.common_type(std::slice::from_ref(tree), otherwise);
        format!("{ty} {}", self.value(tree, &ty))
    }

    fn leaf(&mut self, head: &str, ty: &str) -> String {
        let bits = width(ty);
        let number = match head {
            "undef" | "poison" | "null" => return head.to_owned(),
            "WIDTH" => bits.into(),
            "MAX_SHIFT" => i128::from(bits) - 1,
            _ if head.starts_with(char::is_lowercase) => {
                self.params.insert(head.to_owned(), ty.to_owned());
                return format!("%{head}");
            }
            _ if ty == "float" => {
                return head
                    .parse::<i32>()
                    .map_or_else(|_| self.random.pick(FLOATS).to_owned(), |n| format!("{n}.0"));
            }
            _ => head.parse().unwrap_or_else(|_| {
                *self
                    .constants
                    .entry((head.to_owned(), bits))
                    .or_insert_with(|| self.random.boundary(bits))
            }),
        };
        (number << (128 - bits) >> (128 - bits)).to_string()
    }

    fn flags(&mut self, head: &str) -> String {
        let allowed: &[&str] = match head {
            "add" | "sub" | "mul" | "shl" | "trunc" | "bit" => &["nuw ", "nsw "],
            "udiv" | "sdiv" | "lshr" | "ashr" => &["exact "],
            "or" => &["disjoint "],
            "zext" => &["nneg "],
            "ptradd" | "ptradd4" => &["inbounds ", "nuw "],
            "icmp" if self.random.one_in(3) => &["samesign "],
            _ => &[],
        };
        allowed.iter().copied().filter(|_| self.random.one_in(2)).collect()
    }

    fn emit(&mut self, text: String) -> String {
        self.count += 1;
        writeln!(self.body, "  %t{} = {text}", self.count).unwrap();
        format!("%t{}", self.count)
    }

    fn value(&mut self, tree: &Tree<'_>, ty: &str) -> String {
        let (head, operands, flags) = (tree.head, &tree.operands, self.flags(tree.head));
        let Some(first) = operands.first() else {
            return self.leaf(head, ty);
        };
        let mut sides = |ty: &str| format!("{ty} {}, {}", self.value(first, ty), self.value(&operands[1], ty));
        let text = match head {
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "and" | "or" | "xor" | "shl" | "lshr"
            | "ashr" | "fadd" | "fsub" | "fmul" | "fdiv" => format!("{head} {flags}{}", sides(ty)),
            "fcmp" => {
                let ty = self.common_type(operands, Some("float"));
                let predicate = self.random.pick(FloatPredicate::ALL).keyword();
                format!(
                    "fcmp {predicate} {ty} {}, {}",
                    self.value(first, &ty),
                    self.value(&operands[1], &ty)
                )
            }
            _ if head == "cmp" || PREDICATES.contains(&head) => {
                let predicate = if head == "cmp" {
                    self.random.pick(PREDICATES)
                } else {
                    head
                };
                let ty = self.common_type(operands, None);
                let operands: Vec<Tree<'_>> = operands
                    .iter()
                    .map(|side| {
                        if ty == "ptr" && side.operands.is_empty() && self.type_of(side).is_none() {
                            Tree::parse(&mut "null")
                        } else {
                            side.clone()
                        }
                    })
                    .collect();
                format!(
                    "icmp {}{predicate} {ty} {}, {}",
                    self.flags("icmp"),
                    self.value(&operands[0], &ty),
                    self.value(&operands[1], &ty)
                )
            }
            "select" => format!(
                "select {}, {}, {}",
                self.typed(first, Some("i1")),
                self.typed(&operands[1], Some(ty)),
                self.typed(&operands[2], Some(ty))
            ),
            "freeze" | "fneg" => format!("{head} {}", self.typed(first, Some(ty))),
            "bit" => format!("trunc {flags}{} to i1", self.typed(first, None)),
            "zext" | "sext" | "trunc" | "bitcast" | "fpext" | "fptrunc" | "sitofp" | "ptrtoint" | "inttoptr" => {
                format!("{head} {flags}{} to {ty}", self.typed(first, None))
            }
            "ptradd" | "ptradd4" | "inbounds" => {
                let (flags, element) = (
                    if head == "inbounds" { "inbounds " } else { &flags },
                    if head == "ptradd4" { "i32" } else { "i8" },
                );
                format!(
                    "getelementptr {flags}{element}, {}, {}",
                    self.typed(first, None),
                    self.typed(&operands[1], None)
                )
            }
            "first" | "second" => format!(
                "extractvalue {}, {}",
                self.typed(first, None),
                u8::from(head == "second")
            ),
            "pair" => {
                let text = format!("insertvalue {ty} poison, {}, 0", self.typed(first, None));
                format!(
                    "insertvalue {ty} {}, {}, 1",
                    self.emit(text),
                    self.typed(&operands[1], None)
                )
            }
            _ => {
                let (common, has_flag) = (
                    self.common_type(&operands[..1], None),
                    matches!(head, "abs" | "ctlz" | "cttz"),
                );
                let types: Vec<&str> = (0..operands.len())
                    .map(|index| if has_flag && index == 1 { "i1" } else { &common })
                    .collect();
                let name = format!(
                    "llvm.{head}.{}{}",
                    if head.ends_with("cmp") {
                        format!("{ty}.")
                    } else {
                        String::new()
                    },
                    common.replace("float", "f32").replace("double", "f64")
                );
                self.declarations
                    .insert(name.clone(), format!("declare {ty} @{name}({})\n", types.join(", ")));
                let args: Vec<String> = operands
                    .iter()
                    .zip(types)
                    .map(|(arg, ty)| self.typed(arg, Some(ty)))
                    .collect();
                format!("call {ty} @{name}({})", args.join(", "))
            }
        };
        self.emit(text)
    }
}
