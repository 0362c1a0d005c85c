; The like terms of long sums, and the columns of small matrices.
; pass: slp-vectorize
; unchanged: @too_few_terms @table_look_ups
; expect: 6877043718950164490
; expect: 1465297603088454443
; expect: 8678699608492336656
; expect: 17076992626270268622
; expect: 6219429891857494924
; expect: 7781073520750935358
; expect: 14903752113935323466
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; U s = m; for (L i = 0; i < 8; i++) s += a[i] * b[i]; return s;
; CHECK-LABEL: @dot_product(
; CHECK: mul <8 x i32>
; CHECK: add <8 x i32>
define i64 @dot_product(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %conv = trunc i64 %m to i32
  %0 = load i32, ptr %a, align 4
  %1 = load i32, ptr %b, align 4
  %mul = mul i32 %0, %1
  %add = add i32 %conv, %mul
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 4
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 4
  %3 = load i32, ptr %arrayidx2, align 4
  %mul.1 = mul i32 %2, %3
  %add.1 = add i32 %add, %mul.1
  %arrayidx.1 = getelementptr inbounds i8, ptr %a, i64 8
  %4 = load i32, ptr %arrayidx.1, align 4
  %arrayidx2.1 = getelementptr inbounds i8, ptr %b, i64 8
  %5 = load i32, ptr %arrayidx2.1, align 4
  %mul.2 = mul i32 %4, %5
  %add.2 = add i32 %add.1, %mul.2
  %arrayidx.2 = getelementptr inbounds i8, ptr %a, i64 12
  %6 = load i32, ptr %arrayidx.2, align 4
  %arrayidx2.2 = getelementptr inbounds i8, ptr %b, i64 12
  %7 = load i32, ptr %arrayidx2.2, align 4
  %mul.3 = mul i32 %6, %7
  %add.3 = add i32 %add.2, %mul.3
  %arrayidx.3 = getelementptr inbounds i8, ptr %a, i64 16
  %8 = load i32, ptr %arrayidx.3, align 4
  %arrayidx2.3 = getelementptr inbounds i8, ptr %b, i64 16
  %9 = load i32, ptr %arrayidx2.3, align 4
  %mul.4 = mul i32 %8, %9
  %add.4 = add i32 %add.3, %mul.4
  %arrayidx.4 = getelementptr inbounds i8, ptr %a, i64 20
  %10 = load i32, ptr %arrayidx.4, align 4
  %arrayidx2.4 = getelementptr inbounds i8, ptr %b, i64 20
  %11 = load i32, ptr %arrayidx2.4, align 4
  %mul.5 = mul i32 %10, %11
  %add.5 = add i32 %add.4, %mul.5
  %arrayidx.5 = getelementptr inbounds i8, ptr %a, i64 24
  %12 = load i32, ptr %arrayidx.5, align 4
  %arrayidx2.5 = getelementptr inbounds i8, ptr %b, i64 24
  %13 = load i32, ptr %arrayidx2.5, align 4
  %mul.6 = mul i32 %12, %13
  %add.6 = add i32 %add.5, %mul.6
  %arrayidx.6 = getelementptr inbounds i8, ptr %a, i64 28
  %14 = load i32, ptr %arrayidx.6, align 4
  %arrayidx2.6 = getelementptr inbounds i8, ptr %b, i64 28
  %15 = load i32, ptr %arrayidx2.6, align 4
  %mul.7 = mul i32 %14, %15
  %add.7 = add i32 %add.6, %mul.7
  %conv3 = zext i32 %add.7 to i64
  ret i64 %conv3
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; float s = 0; for (L i = 0; i < 8; i++) s += 1 / (float)(int)(a[i] | 1); return s * 1e9;
; CHECK-LABEL: @in_order(
; CHECK: fdiv <8 x float>
; CHECK-NOT: fadd <
; CHECK: ret
define i64 @in_order(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %0 = load i32, ptr %a, align 4
  %or = or i32 %0, 1
  %conv = sitofp i32 %or to float
  %div = fdiv float 1.000000e+00, %conv
  %add = fadd float %div, 0.000000e+00
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx, align 4
  %or.1 = or i32 %1, 1
  %conv.1 = sitofp i32 %or.1 to float
  %div.1 = fdiv float 1.000000e+00, %conv.1
  %add.1 = fadd float %add, %div.1
  %arrayidx.1 = getelementptr inbounds i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx.1, align 4
  %or.2 = or i32 %2, 1
  %conv.2 = sitofp i32 %or.2 to float
  %div.2 = fdiv float 1.000000e+00, %conv.2
  %add.2 = fadd float %add.1, %div.2
  %arrayidx.2 = getelementptr inbounds i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx.2, align 4
  %or.3 = or i32 %3, 1
  %conv.3 = sitofp i32 %or.3 to float
  %div.3 = fdiv float 1.000000e+00, %conv.3
  %add.3 = fadd float %add.2, %div.3
  %arrayidx.3 = getelementptr inbounds i8, ptr %a, i64 16
  %4 = load i32, ptr %arrayidx.3, align 4
  %or.4 = or i32 %4, 1
  %conv.4 = sitofp i32 %or.4 to float
  %div.4 = fdiv float 1.000000e+00, %conv.4
  %add.4 = fadd float %add.3, %div.4
  %arrayidx.4 = getelementptr inbounds i8, ptr %a, i64 20
  %5 = load i32, ptr %arrayidx.4, align 4
  %or.5 = or i32 %5, 1
  %conv.5 = sitofp i32 %or.5 to float
  %div.5 = fdiv float 1.000000e+00, %conv.5
  %add.5 = fadd float %add.4, %div.5
  %arrayidx.5 = getelementptr inbounds i8, ptr %a, i64 24
  %6 = load i32, ptr %arrayidx.5, align 4
  %or.6 = or i32 %6, 1
  %conv.6 = sitofp i32 %or.6 to float
  %div.6 = fdiv float 1.000000e+00, %conv.6
  %add.6 = fadd float %add.5, %div.6
  %arrayidx.6 = getelementptr inbounds i8, ptr %a, i64 28
  %7 = load i32, ptr %arrayidx.6, align 4
  %or.7 = or i32 %7, 1
  %conv.7 = sitofp i32 %or.7 to float
  %div.7 = fdiv float 1.000000e+00, %conv.7
  %add.7 = fadd float %add.6, %div.7
  %conv1 = fpext float %add.7 to double
  %mul = fmul double %conv1, 1.000000e+09
  %conv2 = fptosi double %mul to i64
  ret i64 %conv2
}

; U t[4]; for (L i = 0; i < 4; i++) a[i] = b[4 * i] * b[4 * i + 1] ^ b[4 * i + 2] * b[4 * i + 3]; return 0;
; CHECK-LABEL: @columns(
; CHECK: load <16 x i32>
define i64 @columns(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %0 = load i32, ptr %b, align 4
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 4
  %1 = load i32, ptr %arrayidx2, align 4
  %mul3 = mul i32 %0, %1
  %arrayidx6 = getelementptr inbounds i8, ptr %b, i64 8
  %2 = load i32, ptr %arrayidx6, align 4
  %arrayidx9 = getelementptr inbounds i8, ptr %b, i64 12
  %3 = load i32, ptr %arrayidx9, align 4
  %mul10 = mul i32 %2, %3
  %xor = xor i32 %mul3, %mul10
  store i32 %xor, ptr %a, align 4
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 16
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx2.1 = getelementptr inbounds i8, ptr %b, i64 20
  %5 = load i32, ptr %arrayidx2.1, align 4
  %mul3.1 = mul i32 %4, %5
  %arrayidx6.1 = getelementptr inbounds i8, ptr %b, i64 24
  %6 = load i32, ptr %arrayidx6.1, align 4
  %arrayidx9.1 = getelementptr inbounds i8, ptr %b, i64 28
  %7 = load i32, ptr %arrayidx9.1, align 4
  %mul10.1 = mul i32 %6, %7
  %xor.1 = xor i32 %mul3.1, %mul10.1
  %arrayidx11 = getelementptr inbounds i8, ptr %a, i64 4
  store i32 %xor.1, ptr %arrayidx11, align 4
  %arrayidx.1 = getelementptr inbounds i8, ptr %b, i64 32
  %8 = load i32, ptr %arrayidx.1, align 4
  %arrayidx2.2 = getelementptr inbounds i8, ptr %b, i64 36
  %9 = load i32, ptr %arrayidx2.2, align 4
  %mul3.2 = mul i32 %8, %9
  %arrayidx6.2 = getelementptr inbounds i8, ptr %b, i64 40
  %10 = load i32, ptr %arrayidx6.2, align 4
  %arrayidx9.2 = getelementptr inbounds i8, ptr %b, i64 44
  %11 = load i32, ptr %arrayidx9.2, align 4
  %mul10.2 = mul i32 %10, %11
  %xor.2 = xor i32 %mul3.2, %mul10.2
  %arrayidx11.1 = getelementptr inbounds i8, ptr %a, i64 8
  store i32 %xor.2, ptr %arrayidx11.1, align 4
  %arrayidx.2 = getelementptr inbounds i8, ptr %b, i64 48
  %12 = load i32, ptr %arrayidx.2, align 4
  %arrayidx2.3 = getelementptr inbounds i8, ptr %b, i64 52
  %13 = load i32, ptr %arrayidx2.3, align 4
  %mul3.3 = mul i32 %12, %13
  %arrayidx6.3 = getelementptr inbounds i8, ptr %b, i64 56
  %14 = load i32, ptr %arrayidx6.3, align 4
  %arrayidx9.3 = getelementptr inbounds i8, ptr %b, i64 60
  %15 = load i32, ptr %arrayidx9.3, align 4
  %mul10.3 = mul i32 %14, %15
  %xor.3 = xor i32 %mul3.3, %mul10.3
  %arrayidx11.2 = getelementptr inbounds i8, ptr %a, i64 12
  store i32 %xor.3, ptr %arrayidx11.2, align 4
  ret i64 0
}

; _Bool r = 0; for (L i = 0; i < 16; i++) r |= a[i] % 64 == 5; return r;
; CHECK-LABEL: @any_of_many(
; CHECK: bitcast <8 x i1>
define i64 @any_of_many(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %0 = load i32, ptr %a, align 4
  %rem = and i32 %0, 63
  %cmp1 = icmp eq i32 %rem, 5
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx, align 4
  %rem.1 = and i32 %1, 63
  %cmp1.1 = icmp eq i32 %rem.1, 5
  %2 = or i1 %cmp1, %cmp1.1
  %arrayidx.1 = getelementptr inbounds i8, ptr %a, i64 8
  %3 = load i32, ptr %arrayidx.1, align 4
  %rem.2 = and i32 %3, 63
  %cmp1.2 = icmp eq i32 %rem.2, 5
  %4 = or i1 %2, %cmp1.2
  %arrayidx.2 = getelementptr inbounds i8, ptr %a, i64 12
  %5 = load i32, ptr %arrayidx.2, align 4
  %rem.3 = and i32 %5, 63
  %cmp1.3 = icmp eq i32 %rem.3, 5
  %6 = or i1 %4, %cmp1.3
  %arrayidx.3 = getelementptr inbounds i8, ptr %a, i64 16
  %7 = load i32, ptr %arrayidx.3, align 4
  %rem.4 = and i32 %7, 63
  %cmp1.4 = icmp eq i32 %rem.4, 5
  %8 = or i1 %6, %cmp1.4
  %arrayidx.4 = getelementptr inbounds i8, ptr %a, i64 20
  %9 = load i32, ptr %arrayidx.4, align 4
  %rem.5 = and i32 %9, 63
  %cmp1.5 = icmp eq i32 %rem.5, 5
  %10 = or i1 %8, %cmp1.5
  %arrayidx.5 = getelementptr inbounds i8, ptr %a, i64 24
  %11 = load i32, ptr %arrayidx.5, align 4
  %rem.6 = and i32 %11, 63
  %cmp1.6 = icmp eq i32 %rem.6, 5
  %12 = or i1 %10, %cmp1.6
  %arrayidx.6 = getelementptr inbounds i8, ptr %a, i64 28
  %13 = load i32, ptr %arrayidx.6, align 4
  %rem.7 = and i32 %13, 63
  %cmp1.7 = icmp eq i32 %rem.7, 5
  %14 = or i1 %12, %cmp1.7
  %arrayidx.7 = getelementptr inbounds i8, ptr %a, i64 32
  %15 = load i32, ptr %arrayidx.7, align 4
  %rem.8 = and i32 %15, 63
  %cmp1.8 = icmp eq i32 %rem.8, 5
  %16 = or i1 %14, %cmp1.8
  %arrayidx.8 = getelementptr inbounds i8, ptr %a, i64 36
  %17 = load i32, ptr %arrayidx.8, align 4
  %rem.9 = and i32 %17, 63
  %cmp1.9 = icmp eq i32 %rem.9, 5
  %18 = or i1 %16, %cmp1.9
  %arrayidx.9 = getelementptr inbounds i8, ptr %a, i64 40
  %19 = load i32, ptr %arrayidx.9, align 4
  %rem.10 = and i32 %19, 63
  %cmp1.10 = icmp eq i32 %rem.10, 5
  %20 = or i1 %18, %cmp1.10
  %arrayidx.10 = getelementptr inbounds i8, ptr %a, i64 44
  %21 = load i32, ptr %arrayidx.10, align 4
  %rem.11 = and i32 %21, 63
  %cmp1.11 = icmp eq i32 %rem.11, 5
  %22 = or i1 %20, %cmp1.11
  %arrayidx.11 = getelementptr inbounds i8, ptr %a, i64 48
  %23 = load i32, ptr %arrayidx.11, align 4
  %rem.12 = and i32 %23, 63
  %cmp1.12 = icmp eq i32 %rem.12, 5
  %24 = or i1 %22, %cmp1.12
  %arrayidx.12 = getelementptr inbounds i8, ptr %a, i64 52
  %25 = load i32, ptr %arrayidx.12, align 4
  %rem.13 = and i32 %25, 63
  %cmp1.13 = icmp eq i32 %rem.13, 5
  %26 = or i1 %24, %cmp1.13
  %arrayidx.13 = getelementptr inbounds i8, ptr %a, i64 56
  %27 = load i32, ptr %arrayidx.13, align 4
  %rem.14 = and i32 %27, 63
  %cmp1.14 = icmp eq i32 %rem.14, 5
  %28 = or i1 %26, %cmp1.14
  %arrayidx.14 = getelementptr inbounds i8, ptr %a, i64 60
  %29 = load i32, ptr %arrayidx.14, align 4
  %rem.15 = and i32 %29, 63
  %cmp1.15 = icmp eq i32 %rem.15, 5
  %30 = or i1 %28, %cmp1.15
  %conv4 = zext i1 %30 to i64
  ret i64 %conv4
}

; _Bool r = 1; for (L i = 0; i < 8; i++) r &= a[i] % 32 != 5; return r;
; CHECK-LABEL: @all_of_many(
; CHECK: bitcast <8 x i1>
define i64 @all_of_many(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %0 = load i32, ptr %a, align 4
  %rem = and i32 %0, 31
  %cmp1 = icmp ne i32 %rem, 5
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx, align 4
  %rem.1 = and i32 %1, 31
  %cmp1.1 = icmp ne i32 %rem.1, 5
  %2 = and i1 %cmp1, %cmp1.1
  %arrayidx.1 = getelementptr inbounds i8, ptr %a, i64 8
  %3 = load i32, ptr %arrayidx.1, align 4
  %rem.2 = and i32 %3, 31
  %cmp1.2 = icmp ne i32 %rem.2, 5
  %4 = and i1 %2, %cmp1.2
  %arrayidx.2 = getelementptr inbounds i8, ptr %a, i64 12
  %5 = load i32, ptr %arrayidx.2, align 4
  %rem.3 = and i32 %5, 31
  %cmp1.3 = icmp ne i32 %rem.3, 5
  %6 = and i1 %4, %cmp1.3
  %arrayidx.3 = getelementptr inbounds i8, ptr %a, i64 16
  %7 = load i32, ptr %arrayidx.3, align 4
  %rem.4 = and i32 %7, 31
  %cmp1.4 = icmp ne i32 %rem.4, 5
  %8 = and i1 %6, %cmp1.4
  %arrayidx.4 = getelementptr inbounds i8, ptr %a, i64 20
  %9 = load i32, ptr %arrayidx.4, align 4
  %rem.5 = and i32 %9, 31
  %cmp1.5 = icmp ne i32 %rem.5, 5
  %10 = and i1 %8, %cmp1.5
  %arrayidx.5 = getelementptr inbounds i8, ptr %a, i64 24
  %11 = load i32, ptr %arrayidx.5, align 4
  %rem.6 = and i32 %11, 31
  %cmp1.6 = icmp ne i32 %rem.6, 5
  %12 = and i1 %10, %cmp1.6
  %arrayidx.6 = getelementptr inbounds i8, ptr %a, i64 28
  %13 = load i32, ptr %arrayidx.6, align 4
  %rem.7 = and i32 %13, 31
  %cmp1.7 = icmp ne i32 %rem.7, 5
  %14 = and i1 %12, %cmp1.7
  %conv4 = zext i1 %14 to i64
  ret i64 %conv4
}

; U s = m; for (L i = 0; i < 3; i++) s += a[i] * b[i]; return s;
define i64 @too_few_terms(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %conv = trunc i64 %m to i32
  %0 = load i32, ptr %a, align 4
  %1 = load i32, ptr %b, align 4
  %mul = mul i32 %0, %1
  %add = add i32 %conv, %mul
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 4
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 4
  %3 = load i32, ptr %arrayidx2, align 4
  %mul.1 = mul i32 %2, %3
  %add.1 = add i32 %add, %mul.1
  %arrayidx.1 = getelementptr inbounds i8, ptr %a, i64 8
  %4 = load i32, ptr %arrayidx.1, align 4
  %arrayidx2.1 = getelementptr inbounds i8, ptr %b, i64 8
  %5 = load i32, ptr %arrayidx2.1, align 4
  %mul.2 = mul i32 %4, %5
  %add.2 = add i32 %add.1, %mul.2
  %conv3 = zext i32 %add.2 to i64
  ret i64 %conv3
}

; U s = m; for (L i = 0; i < 8; i++) s += a[b[i] % 64]; return s;
define i64 @table_look_ups(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %conv = trunc i64 %m to i32
  %0 = load i32, ptr %b, align 4
  %rem = and i32 %0, 63
  %idxprom = zext nneg i32 %rem to i64
  %arrayidx2 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom
  %1 = load i32, ptr %arrayidx2, align 4
  %add = add i32 %conv, %1
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 4
  %2 = load i32, ptr %arrayidx, align 4
  %rem.1 = and i32 %2, 63
  %idxprom.1 = zext nneg i32 %rem.1 to i64
  %arrayidx2.1 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.1
  %3 = load i32, ptr %arrayidx2.1, align 4
  %add.1 = add i32 %add, %3
  %arrayidx.1 = getelementptr inbounds i8, ptr %b, i64 8
  %4 = load i32, ptr %arrayidx.1, align 4
  %rem.2 = and i32 %4, 63
  %idxprom.2 = zext nneg i32 %rem.2 to i64
  %arrayidx2.2 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.2
  %5 = load i32, ptr %arrayidx2.2, align 4
  %add.2 = add i32 %add.1, %5
  %arrayidx.2 = getelementptr inbounds i8, ptr %b, i64 12
  %6 = load i32, ptr %arrayidx.2, align 4
  %rem.3 = and i32 %6, 63
  %idxprom.3 = zext nneg i32 %rem.3 to i64
  %arrayidx2.3 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.3
  %7 = load i32, ptr %arrayidx2.3, align 4
  %add.3 = add i32 %add.2, %7
  %arrayidx.3 = getelementptr inbounds i8, ptr %b, i64 16
  %8 = load i32, ptr %arrayidx.3, align 4
  %rem.4 = and i32 %8, 63
  %idxprom.4 = zext nneg i32 %rem.4 to i64
  %arrayidx2.4 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.4
  %9 = load i32, ptr %arrayidx2.4, align 4
  %add.4 = add i32 %add.3, %9
  %arrayidx.4 = getelementptr inbounds i8, ptr %b, i64 20
  %10 = load i32, ptr %arrayidx.4, align 4
  %rem.5 = and i32 %10, 63
  %idxprom.5 = zext nneg i32 %rem.5 to i64
  %arrayidx2.5 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.5
  %11 = load i32, ptr %arrayidx2.5, align 4
  %add.5 = add i32 %add.4, %11
  %arrayidx.5 = getelementptr inbounds i8, ptr %b, i64 24
  %12 = load i32, ptr %arrayidx.5, align 4
  %rem.6 = and i32 %12, 63
  %idxprom.6 = zext nneg i32 %rem.6 to i64
  %arrayidx2.6 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.6
  %13 = load i32, ptr %arrayidx2.6, align 4
  %add.6 = add i32 %add.5, %13
  %arrayidx.6 = getelementptr inbounds i8, ptr %b, i64 28
  %14 = load i32, ptr %arrayidx.6, align 4
  %rem.7 = and i32 %14, 63
  %idxprom.7 = zext nneg i32 %rem.7 to i64
  %arrayidx2.7 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom.7
  %15 = load i32, ptr %arrayidx2.7, align 4
  %add.7 = add i32 %add.6, %15
  %conv3 = zext i32 %add.7 to i64
  ret i64 %conv3
}

define i32 @main() {
entry:
  call void @test(ptr @dot_product)
  call void @test(ptr @in_order)
  call void @test(ptr @columns)
  call void @test(ptr @any_of_many)
  call void @test(ptr @all_of_many)
  call void @test(ptr @too_few_terms)
  call void @test(ptr @table_look_ups)
  ret i32 0
}

define internal void @test(ptr %f) {
entry:
  br label %for.body4

for.body4:
  %0 = phi i32 [ 0, %entry ], [ %add, %for.body4 ]
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body4 ]
  %mul = mul i32 %0, 1664525
  %add = add i32 %mul, 1013904223
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %1
  store i32 %add, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp2 = icmp slt i64 %inc, 400
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup3:
  %call = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 3, i64 0)
  br label %for.body17

for.body17:
  %2 = phi i64 [ %call, %for.cond.cleanup3 ], [ %add21, %for.body17 ]
  %3 = phi i64 [ 0, %for.cond.cleanup3 ], [ %inc23, %for.body17 ]
  %mul18 = mul i64 %2, 3
  %arrayidx19 = getelementptr inbounds [4 x i8], ptr @memory, i64 %3
  %4 = load i32, ptr %arrayidx19, align 4
  %conv20 = zext i32 %4 to i64
  %add21 = add i64 %mul18, %conv20
  %inc23 = add nuw nsw i64 %3, 1
  %cmp14 = icmp slt i64 %inc23, 400
  br i1 %cmp14, label %for.body17, label %for.cond.cleanup16

for.cond.cleanup16:
  br label %for.body4.1

for.body4.1:
  %5 = phi i32 [ 1, %for.cond.cleanup16 ], [ %add.1, %for.body4.1 ]
  %6 = phi i64 [ 0, %for.cond.cleanup16 ], [ %inc.1, %for.body4.1 ]
  %mul.1 = mul i32 %5, 1664525
  %add.1 = add i32 %mul.1, 1013904223
  %shr = lshr i32 %add.1, 8
  %arrayidx.1 = getelementptr inbounds [4 x i8], ptr @memory, i64 %6
  store i32 %shr, ptr %arrayidx.1, align 4
  %inc.1 = add nuw nsw i64 %6, 1
  %cmp2.1 = icmp slt i64 %inc.1, 400
  br i1 %cmp2.1, label %for.body4.1, label %for.cond.cleanup3.1

for.cond.cleanup3.1:
  %mul6 = mul i64 %add21, 31
  %call.1 = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 28, i64 9)
  %add11 = add i64 %mul6, %call.1
  br label %for.body17.1

for.body17.1:
  %7 = phi i64 [ %add11, %for.cond.cleanup3.1 ], [ %add21.1, %for.body17.1 ]
  %8 = phi i64 [ 0, %for.cond.cleanup3.1 ], [ %inc23.1, %for.body17.1 ]
  %mul18.1 = mul i64 %7, 3
  %arrayidx19.1 = getelementptr inbounds [4 x i8], ptr @memory, i64 %8
  %9 = load i32, ptr %arrayidx19.1, align 4
  %conv20.1 = zext i32 %9 to i64
  %add21.1 = add i64 %mul18.1, %conv20.1
  %inc23.1 = add nuw nsw i64 %8, 1
  %cmp14.1 = icmp slt i64 %inc23.1, 400
  br i1 %cmp14.1, label %for.body17.1, label %for.cond.cleanup16.1

for.cond.cleanup16.1:
  br label %for.body4.2

for.body4.2:
  %10 = phi i32 [ 2, %for.cond.cleanup16.1 ], [ %add.2, %for.body4.2 ]
  %11 = phi i64 [ 0, %for.cond.cleanup16.1 ], [ %inc.2, %for.body4.2 ]
  %mul.2 = mul i32 %10, 1664525
  %add.2 = add i32 %mul.2, 1013904223
  %shr.1 = lshr i32 %add.2, 16
  %arrayidx.2 = getelementptr inbounds [4 x i8], ptr @memory, i64 %11
  store i32 %shr.1, ptr %arrayidx.2, align 4
  %inc.2 = add nuw nsw i64 %11, 1
  %cmp2.2 = icmp slt i64 %inc.2, 400
  br i1 %cmp2.2, label %for.body4.2, label %for.cond.cleanup3.2

for.cond.cleanup3.2:
  %mul6.1 = mul i64 %add21.1, 31
  %call.2 = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 53, i64 18)
  %add11.1 = add i64 %mul6.1, %call.2
  br label %for.body17.2

for.body17.2:
  %12 = phi i64 [ %add11.1, %for.cond.cleanup3.2 ], [ %add21.2, %for.body17.2 ]
  %13 = phi i64 [ 0, %for.cond.cleanup3.2 ], [ %inc23.2, %for.body17.2 ]
  %mul18.2 = mul i64 %12, 3
  %arrayidx19.2 = getelementptr inbounds [4 x i8], ptr @memory, i64 %13
  %14 = load i32, ptr %arrayidx19.2, align 4
  %conv20.2 = zext i32 %14 to i64
  %add21.2 = add i64 %mul18.2, %conv20.2
  %inc23.2 = add nuw nsw i64 %13, 1
  %cmp14.2 = icmp slt i64 %inc23.2, 400
  br i1 %cmp14.2, label %for.body17.2, label %for.cond.cleanup16.2

for.cond.cleanup16.2:
  br label %for.body4.3

for.cond.cleanup3.3:
  %mul6.2 = mul i64 %add21.2, 31
  %call.3 = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 78, i64 27)
  %add11.2 = add i64 %mul6.2, %call.3
  br label %for.body17.3

for.body4.3:
  %15 = phi i32 [ 3, %for.cond.cleanup16.2 ], [ %add.3, %for.body4.3 ]
  %16 = phi i64 [ 0, %for.cond.cleanup16.2 ], [ %inc.3, %for.body4.3 ]
  %mul.3 = mul i32 %15, 1664525
  %add.3 = add i32 %mul.3, 1013904223
  %shr.2 = lshr i32 %add.3, 24
  %arrayidx.3 = getelementptr inbounds [4 x i8], ptr @memory, i64 %16
  store i32 %shr.2, ptr %arrayidx.3, align 4
  %inc.3 = add nuw nsw i64 %16, 1
  %cmp2.3 = icmp slt i64 %inc.3, 400
  br i1 %cmp2.3, label %for.body4.3, label %for.cond.cleanup3.3

for.cond.cleanup16.3:
  %call28 = call i32 (ptr, ...) @printf(ptr @.str, i64 %add21.3)
  ret void

for.body17.3:
  %17 = phi i64 [ %add11.2, %for.cond.cleanup3.3 ], [ %add21.3, %for.body17.3 ]
  %18 = phi i64 [ 0, %for.cond.cleanup3.3 ], [ %inc23.3, %for.body17.3 ]
  %mul18.3 = mul i64 %17, 3
  %arrayidx19.3 = getelementptr inbounds [4 x i8], ptr @memory, i64 %18
  %19 = load i32, ptr %arrayidx19.3, align 4
  %conv20.3 = zext i32 %19 to i64
  %add21.3 = add i64 %mul18.3, %conv20.3
  %inc23.3 = add nuw nsw i64 %18, 1
  %cmp14.3 = icmp slt i64 %inc23.3, 400
  br i1 %cmp14.3, label %for.body17.3, label %for.cond.cleanup16.3
}

declare i32 @printf(ptr noundef, ...)
