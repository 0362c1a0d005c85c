use swpp_midend::ir::{Constant, Flags, Module, Op, Type};
use swpp_midend::text::{self, Dialect, Names};

/// Text in the printer's own form, with much that is rare.
const RARE: &str = r#"source_filename = "a\22b"

module asm "nop"

%empty = type opaque
%"odd name" = type <{ i8, [2 x ptr addrspace(1)] }>

$shared = comdat any

@0 = private unnamed_addr constant [3 x i8] c"a\FF\00", align 1
@floats = global { float, float, double, half, x86_fp80, fp128 } { float 1.500000e+00, float 0x7FF4000000000000, double 0x3FD5555555555555, half 0xH3C00, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000 }
@wide = weak thread_local(initialexec) global i200 -340282366920938463463374607431768211457, section "s", comdat($shared)
@target = global ptr blockaddress(@"1st", %next)
@inside = alias i8, getelementptr inbounds (i8, ptr @0, i64 1)

define fastcc range(i8 0, 4) i8 @"1st"(ptr byval(%"odd name") align 8 %0, <2 x i8> %"7") #0 personality ptr @inside {
  %2 = cmpxchg weak volatile ptr %0, i8 0, i8 1 syncscope("agent") acq_rel acquire, align 1
  %3 = add nuw nsw <2 x i8> %"7", splat (i8 1)
  call void asm sideeffect "", "~{memory}"() [ "tag"(i8 1) ], !note !0
  indirectbr ptr %0, [label %next]

next:
  %4 = extractvalue { i8, i1 } %2, 0
  ret i8 %4
}

attributes #0 = { nounwind memory(read, argmem: readwrite) "key"="value" }

!named = !{!1}

!0 = distinct !{!0, !"text", null, ptr @0}
!1 = !{}
"#;

#[test]
fn rare_syntax_comes_back_as_it_was() {
    assert_eq!(text::print(&text::parse(RARE).unwrap()), RARE);
}

const LOOP: &str = "define i32 @f(i32 %x) {
entry:
  br label %head
head:
  %i = phi i32 [ %x.1, %head ], [ 0, %entry ]
  %x.1 = add i32 %i, %x, !second !1
  %done = icmp eq i32 %x.1, 9, !first !0
  br i1 %done, label %exit, label %head
exit:
  ret i32 %i
}
!0 = !{i8 0}
!1 = !{i8 1}";

#[test]
fn repeated_names_are_made_unique_and_numbers_follow_the_text() {
    let mut module = text::parse(LOOP).unwrap();
    let func = module.bodies.iter_mut().next().unwrap();
    let insts: Vec<_> = func.all_insts().collect();
    func.set_value_name(insts[1].into(), "x");
    func.set_value_name(insts[3].into(), "x");
    let names = Names::new(&module.ctx, func);
    assert_eq!(names.inst(insts[3]), "%x.3 = icmp eq i32 %x.1, 9, !first !1");
    assert_eq!(names.inst(insts[1]), "%x.2 = phi i32 [ 0, %entry ], [ %x.1, %head ]");
    assert_eq!(
        (names.value(insts[2]), names.block(func.entry())),
        ("%x.1".into(), "%entry".into())
    );
    let printed = text::print(&module);
    assert_eq!(text::print(&text::parse(&printed).unwrap()), printed);
}

#[test]
fn deep_constants_and_types_do_not_overflow_the_stack() {
    let mut module = Module::without_machine();
    let (mut value, mut ty) = (module.add_c_string("x"), Type::I8);
    for _ in 0..100_000 {
        let (op, operands) = (Op::PtrAdd { scale: 1 }, &[value, module.ctx.int(Type::I64, 1)]);
        value = module.ctx.intern_constant(Constant::Expr {
            op,
            flags: Flags::empty(),
            ty: Type::PTR,
            operands,
        });
        ty = module.ctx.array_type(ty, 1);
    }
    module.add_global("value", value).unwrap();
    module.add_global("type", module.ctx.zero(ty)).unwrap();
    swpp_midend::ir::verify(&module).unwrap();
    let printed = text::print(&module);
    assert_eq!(
        (
            printed.matches("getelementptr").count(),
            printed.matches("[1 x ").count()
        ),
        (100_000, 100_000)
    );
}

fn with_typed_pointers(source: &str) -> std::io::Result<String> {
    let mut out = Vec::new();
    text::write_as(&text::parse(source).unwrap(), Dialect::Llvm15Typed, &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn typed_pointers_are_cast_only_where_they_must_be() {
    let source = "@g = external global [8 x i8]
        declare i16 @aload_i16(ptr)
        define i16 @f(i64 %x) {
          %slot = alloca [8 x i8]
          store i64 %x, ptr %slot
          store i32 1, ptr @g
          %p = inttoptr i64 %x to ptr
          %a = call i16 @aload_i16(ptr %p)
          %b = add nsw i16 %a, poison
          ret i16 %b
        }";
    let expected = "@g = external global [8 x i8]

declare i16 @aload_i16(i16* %a0)

define i16 @f(i64 %a0) {
b0:
  %v0 = alloca [8 x i8]
  %c1 = bitcast [8 x i8]* %v0 to i64*
  store i64 %a0, i64* %c1
  store i32 1, i32* bitcast ([8 x i8]* @g to i32*)
  %v3 = inttoptr i64 %a0 to i16*
  %v4 = call i16 @aload_i16(i16* %v3)
  %v5 = add i16 %v4, undef
  ret i16 %v5
}
";
    assert_eq!(with_typed_pointers(source).unwrap(), expected);
    let error = with_typed_pointers("define void @f(float %x) {\n %y = fneg float %x\n ret void\n}").unwrap_err();
    assert_eq!(error.to_string(), "@f: this dialect cannot say `%y = fneg float %x`");
}
