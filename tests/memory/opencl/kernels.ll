; ModuleID = 'kernels.cl'
source_filename = "kernels.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

%struct.Particle = type { float, float, float, i32, float, float, float, float }

@multiply.tile = internal unnamed_addr addrspace(3) global [4 x [4 x float]] undef, align 16

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)
define dso_local spir_kernel void @rgba_to_bgr(ptr addrspace(1) noalias noundef readonly align 1 captures(none) %0, ptr addrspace(1) noalias noundef writeonly align 1 captures(none) %1) local_unnamed_addr #0 !kernel_arg_addr_space !7 !kernel_arg_access_qual !8 !kernel_arg_type !9 !kernel_arg_base_type !9 !kernel_arg_type_qual !10 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !11)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !14)
  %3 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #10
  %4 = shl i64 %3, 2
  %5 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 %4
  %6 = load i8, ptr addrspace(1) %5, align 1, !tbaa !16, !alias.scope !11, !noalias !14
  %7 = mul i64 %3, 3
  %8 = getelementptr i8, ptr addrspace(1) %1, i64 %7
  %9 = getelementptr i8, ptr addrspace(1) %8, i64 2
  store i8 %6, ptr addrspace(1) %9, align 1, !tbaa !16, !alias.scope !14, !noalias !11
  %10 = getelementptr inbounds nuw i8, ptr addrspace(1) %5, i64 1
  %11 = load i8, ptr addrspace(1) %10, align 1, !tbaa !16, !alias.scope !11, !noalias !14
  %12 = getelementptr i8, ptr addrspace(1) %8, i64 1
  store i8 %11, ptr addrspace(1) %12, align 1, !tbaa !16, !alias.scope !14, !noalias !11
  %13 = getelementptr inbounds nuw i8, ptr addrspace(1) %5, i64 2
  %14 = load i8, ptr addrspace(1) %13, align 1, !tbaa !16, !alias.scope !11, !noalias !14
  store i8 %14, ptr addrspace(1) %8, align 1, !tbaa !16, !alias.scope !14, !noalias !11
  ret void
}

; Function Attrs: alwaysinline convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite)
define dso_local spir_func void @__clang_ocl_kern_imp_rgba_to_bgr(ptr addrspace(1) noalias noundef readonly align 1 captures(none) %0, ptr addrspace(1) noalias noundef writeonly align 1 captures(none) %1) local_unnamed_addr #1 !kernel_arg_addr_space !7 !kernel_arg_access_qual !8 !kernel_arg_type !9 !kernel_arg_base_type !9 !kernel_arg_type_qual !10 {
  %3 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #10
  %4 = shl i64 %3, 2
  %5 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 %4
  %6 = load i8, ptr addrspace(1) %5, align 1, !tbaa !16
  %7 = mul i64 %3, 3
  %8 = getelementptr i8, ptr addrspace(1) %1, i64 %7
  %9 = getelementptr i8, ptr addrspace(1) %8, i64 2
  store i8 %6, ptr addrspace(1) %9, align 1, !tbaa !16
  %10 = getelementptr inbounds nuw i8, ptr addrspace(1) %5, i64 1
  %11 = load i8, ptr addrspace(1) %10, align 1, !tbaa !16
  %12 = getelementptr i8, ptr addrspace(1) %8, i64 1
  store i8 %11, ptr addrspace(1) %12, align 1, !tbaa !16
  %13 = getelementptr inbounds nuw i8, ptr addrspace(1) %5, i64 2
  %14 = load i8, ptr addrspace(1) %13, align 1, !tbaa !16
  store i8 %14, ptr addrspace(1) %8, align 1, !tbaa !16
  ret void
}

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite)
define dso_local spir_kernel void @premultiply(ptr addrspace(1) noundef align 4 captures(none) %0) local_unnamed_addr #2 !kernel_arg_addr_space !17 !kernel_arg_access_qual !18 !kernel_arg_type !19 !kernel_arg_base_type !19 !kernel_arg_type_qual !20 {
  %2 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #10
  %3 = shl i64 %2, 4
  %4 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 %3
  %5 = getelementptr inbounds nuw i8, ptr addrspace(1) %4, i64 12
  %6 = load float, ptr addrspace(1) %5, align 4, !tbaa !21
  %7 = load float, ptr addrspace(1) %4, align 4, !tbaa !21
  %8 = fmul float %6, %7
  store float %8, ptr addrspace(1) %4, align 4, !tbaa !21
  %9 = getelementptr inbounds nuw i8, ptr addrspace(1) %4, i64 4
  %10 = load float, ptr addrspace(1) %9, align 4, !tbaa !21
  %11 = fmul float %6, %10
  store float %11, ptr addrspace(1) %9, align 4, !tbaa !21
  %12 = getelementptr inbounds nuw i8, ptr addrspace(1) %4, i64 8
  %13 = load float, ptr addrspace(1) %12, align 4, !tbaa !21
  %14 = fmul float %6, %13
  store float %14, ptr addrspace(1) %12, align 4, !tbaa !21
  ret void
}

; Function Attrs: alwaysinline convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite)
define dso_local spir_func void @__clang_ocl_kern_imp_premultiply(ptr addrspace(1) noundef align 4 captures(none) %0) local_unnamed_addr #1 !kernel_arg_addr_space !17 !kernel_arg_access_qual !18 !kernel_arg_type !19 !kernel_arg_base_type !19 !kernel_arg_type_qual !20 {
  %2 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #10
  %3 = shl i64 %2, 4
  %4 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 %3
  %5 = getelementptr inbounds nuw i8, ptr addrspace(1) %4, i64 12
  %6 = load float, ptr addrspace(1) %5, align 4, !tbaa !21
  %7 = load float, ptr addrspace(1) %4, align 4, !tbaa !21
  %8 = fmul float %6, %7
  store float %8, ptr addrspace(1) %4, align 4, !tbaa !21
  %9 = getelementptr inbounds nuw i8, ptr addrspace(1) %4, i64 4
  %10 = load float, ptr addrspace(1) %9, align 4, !tbaa !21
  %11 = fmul float %6, %10
  store float %11, ptr addrspace(1) %9, align 4, !tbaa !21
  %12 = getelementptr inbounds nuw i8, ptr addrspace(1) %4, i64 8
  %13 = load float, ptr addrspace(1) %12, align 4, !tbaa !21
  %14 = fmul float %6, %13
  store float %14, ptr addrspace(1) %12, align 4, !tbaa !21
  ret void
}

; Function Attrs: convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite)
define dso_local spir_kernel void @advance(ptr addrspace(1) noundef align 4 captures(none) %0) local_unnamed_addr #2 !kernel_arg_addr_space !17 !kernel_arg_access_qual !18 !kernel_arg_type !23 !kernel_arg_base_type !23 !kernel_arg_type_qual !20 {
  %2 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #10
  %3 = getelementptr inbounds nuw %struct.Particle, ptr addrspace(1) %0, i64 %2
  %4 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 16
  %5 = load float, ptr addrspace(1) %4, align 4, !tbaa !24
  %6 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 28
  %7 = load float, ptr addrspace(1) %6, align 4, !tbaa !26
  %8 = fdiv float %5, %7, !fpmath !27
  %9 = load float, ptr addrspace(1) %3, align 4, !tbaa !28
  %10 = fadd float %9, %8
  store float %10, ptr addrspace(1) %3, align 4, !tbaa !28
  %11 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 20
  %12 = load float, ptr addrspace(1) %11, align 4, !tbaa !29
  %13 = fdiv float %12, %7, !fpmath !27
  %14 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 4
  %15 = load float, ptr addrspace(1) %14, align 4, !tbaa !30
  %16 = fadd float %15, %13
  store float %16, ptr addrspace(1) %14, align 4, !tbaa !30
  %17 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 24
  %18 = load float, ptr addrspace(1) %17, align 4, !tbaa !31
  %19 = fdiv float %18, %7, !fpmath !27
  %20 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 8
  %21 = load float, ptr addrspace(1) %20, align 4, !tbaa !32
  %22 = fadd float %21, %19
  store float %22, ptr addrspace(1) %20, align 4, !tbaa !32
  %23 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 12
  %24 = load i32, ptr addrspace(1) %23, align 4, !tbaa !33
  %25 = add nsw i32 %24, 1
  store i32 %25, ptr addrspace(1) %23, align 4, !tbaa !33
  ret void
}

; Function Attrs: alwaysinline convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite)
define dso_local spir_func void @__clang_ocl_kern_imp_advance(ptr addrspace(1) noundef align 4 captures(none) %0) local_unnamed_addr #1 !kernel_arg_addr_space !17 !kernel_arg_access_qual !18 !kernel_arg_type !23 !kernel_arg_base_type !23 !kernel_arg_type_qual !20 {
  %2 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #10
  %3 = getelementptr inbounds nuw %struct.Particle, ptr addrspace(1) %0, i64 %2
  %4 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 16
  %5 = load float, ptr addrspace(1) %4, align 4, !tbaa !24
  %6 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 28
  %7 = load float, ptr addrspace(1) %6, align 4, !tbaa !26
  %8 = fdiv float %5, %7, !fpmath !27
  %9 = load float, ptr addrspace(1) %3, align 4, !tbaa !28
  %10 = fadd float %9, %8
  store float %10, ptr addrspace(1) %3, align 4, !tbaa !28
  %11 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 20
  %12 = load float, ptr addrspace(1) %11, align 4, !tbaa !29
  %13 = fdiv float %12, %7, !fpmath !27
  %14 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 4
  %15 = load float, ptr addrspace(1) %14, align 4, !tbaa !30
  %16 = fadd float %15, %13
  store float %16, ptr addrspace(1) %14, align 4, !tbaa !30
  %17 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 24
  %18 = load float, ptr addrspace(1) %17, align 4, !tbaa !31
  %19 = fdiv float %18, %7, !fpmath !27
  %20 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 8
  %21 = load float, ptr addrspace(1) %20, align 4, !tbaa !32
  %22 = fadd float %21, %19
  store float %22, ptr addrspace(1) %20, align 4, !tbaa !32
  %23 = getelementptr inbounds nuw i8, ptr addrspace(1) %3, i64 12
  %24 = load i32, ptr addrspace(1) %23, align 4, !tbaa !33
  %25 = add nsw i32 %24, 1
  store i32 %25, ptr addrspace(1) %23, align 4, !tbaa !33
  ret void
}

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @multiply(ptr addrspace(1) noalias noundef readonly align 4 captures(none) %0, ptr addrspace(1) noalias noundef readonly align 4 captures(none) %1, ptr addrspace(1) noalias noundef writeonly align 4 captures(none) %2) local_unnamed_addr #3 !kernel_arg_addr_space !34 !kernel_arg_access_qual !35 !kernel_arg_type !36 !kernel_arg_base_type !36 !kernel_arg_type_qual !37 {
  tail call void @llvm.experimental.noalias.scope.decl(metadata !38)
  tail call void @llvm.experimental.noalias.scope.decl(metadata !41)
  %4 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #10
  %5 = shl i64 %4, 4
  %6 = getelementptr inbounds nuw i8, ptr addrspace(1) %1, i64 %5
  %7 = getelementptr inbounds nuw [4 x float], ptr addrspace(3) @multiply.tile, i64 %4
  tail call void @llvm.memcpy.p3.p1.i64(ptr addrspace(3) noundef align 16 dereferenceable(16) %7, ptr addrspace(1) noundef align 4 dereferenceable(16) %6, i64 16, i1 false), !tbaa !21, !noalias !43
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #11, !noalias !44
  %8 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 %5
  %9 = getelementptr inbounds nuw i8, ptr addrspace(1) %2, i64 %5
  %10 = load float, ptr addrspace(1) %8, align 4, !tbaa !21, !alias.scope !38, !noalias !46
  %11 = load float, ptr addrspace(3) @multiply.tile, align 16, !tbaa !21, !noalias !44
  %12 = tail call float @llvm.fmuladd.f32(float %10, float %11, float 0.000000e+00)
  %13 = getelementptr inbounds nuw i8, ptr addrspace(1) %8, i64 4
  %14 = load float, ptr addrspace(1) %13, align 4, !tbaa !21, !alias.scope !38, !noalias !46
  %15 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 16), align 16, !tbaa !21, !noalias !44
  %16 = tail call float @llvm.fmuladd.f32(float %14, float %15, float %12)
  %17 = getelementptr inbounds nuw i8, ptr addrspace(1) %8, i64 8
  %18 = load float, ptr addrspace(1) %17, align 4, !tbaa !21, !alias.scope !38, !noalias !46
  %19 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 32), align 16, !tbaa !21, !noalias !44
  %20 = tail call float @llvm.fmuladd.f32(float %18, float %19, float %16)
  %21 = getelementptr inbounds nuw i8, ptr addrspace(1) %8, i64 12
  %22 = load float, ptr addrspace(1) %21, align 4, !tbaa !21, !alias.scope !38, !noalias !46
  %23 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 48), align 16, !tbaa !21, !noalias !44
  %24 = tail call float @llvm.fmuladd.f32(float %22, float %23, float %20)
  store float %24, ptr addrspace(1) %9, align 4, !tbaa !21, !alias.scope !41, !noalias !47
  %25 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 4), align 4, !tbaa !21, !noalias !44
  %26 = tail call float @llvm.fmuladd.f32(float %10, float %25, float 0.000000e+00)
  %27 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 20), align 4, !tbaa !21, !noalias !44
  %28 = tail call float @llvm.fmuladd.f32(float %14, float %27, float %26)
  %29 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 36), align 4, !tbaa !21, !noalias !44
  %30 = tail call float @llvm.fmuladd.f32(float %18, float %29, float %28)
  %31 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 52), align 4, !tbaa !21, !noalias !44
  %32 = tail call float @llvm.fmuladd.f32(float %22, float %31, float %30)
  %33 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 4
  store float %32, ptr addrspace(1) %33, align 4, !tbaa !21, !alias.scope !41, !noalias !47
  %34 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 8), align 8, !tbaa !21, !noalias !44
  %35 = tail call float @llvm.fmuladd.f32(float %10, float %34, float 0.000000e+00)
  %36 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 24), align 8, !tbaa !21, !noalias !44
  %37 = tail call float @llvm.fmuladd.f32(float %14, float %36, float %35)
  %38 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 40), align 8, !tbaa !21, !noalias !44
  %39 = tail call float @llvm.fmuladd.f32(float %18, float %38, float %37)
  %40 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 56), align 8, !tbaa !21, !noalias !44
  %41 = tail call float @llvm.fmuladd.f32(float %22, float %40, float %39)
  %42 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 8
  store float %41, ptr addrspace(1) %42, align 4, !tbaa !21, !alias.scope !41, !noalias !47
  %43 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 12), align 4, !tbaa !21, !noalias !44
  %44 = tail call float @llvm.fmuladd.f32(float %10, float %43, float 0.000000e+00)
  %45 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 28), align 4, !tbaa !21, !noalias !44
  %46 = tail call float @llvm.fmuladd.f32(float %14, float %45, float %44)
  %47 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 44), align 4, !tbaa !21, !noalias !44
  %48 = tail call float @llvm.fmuladd.f32(float %18, float %47, float %46)
  %49 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 60), align 4, !tbaa !21, !noalias !44
  %50 = tail call float @llvm.fmuladd.f32(float %22, float %49, float %48)
  %51 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 12
  store float %50, ptr addrspace(1) %51, align 4, !tbaa !21, !alias.scope !41, !noalias !47
  ret void
}

; Function Attrs: alwaysinline convergent norecurse nounwind
define dso_local spir_func void @__clang_ocl_kern_imp_multiply(ptr addrspace(1) noalias noundef readonly align 4 captures(none) %0, ptr addrspace(1) noalias noundef readonly align 4 captures(none) %1, ptr addrspace(1) noalias noundef writeonly align 4 captures(none) %2) local_unnamed_addr #4 !kernel_arg_addr_space !34 !kernel_arg_access_qual !35 !kernel_arg_type !36 !kernel_arg_base_type !36 !kernel_arg_type_qual !37 {
  %4 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #10
  %5 = shl i64 %4, 4
  %6 = getelementptr inbounds nuw i8, ptr addrspace(1) %1, i64 %5
  %7 = getelementptr inbounds nuw [4 x float], ptr addrspace(3) @multiply.tile, i64 %4
  tail call void @llvm.memcpy.p3.p1.i64(ptr addrspace(3) noundef align 16 dereferenceable(16) %7, ptr addrspace(1) noundef align 4 dereferenceable(16) %6, i64 16, i1 false), !tbaa !21
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #11
  %8 = getelementptr inbounds nuw i8, ptr addrspace(1) %0, i64 %5
  %9 = getelementptr inbounds nuw i8, ptr addrspace(1) %2, i64 %5
  %10 = load float, ptr addrspace(1) %8, align 4, !tbaa !21
  %11 = load float, ptr addrspace(3) @multiply.tile, align 16, !tbaa !21
  %12 = tail call float @llvm.fmuladd.f32(float %10, float %11, float 0.000000e+00)
  %13 = getelementptr inbounds nuw i8, ptr addrspace(1) %8, i64 4
  %14 = load float, ptr addrspace(1) %13, align 4, !tbaa !21
  %15 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 16), align 16, !tbaa !21
  %16 = tail call float @llvm.fmuladd.f32(float %14, float %15, float %12)
  %17 = getelementptr inbounds nuw i8, ptr addrspace(1) %8, i64 8
  %18 = load float, ptr addrspace(1) %17, align 4, !tbaa !21
  %19 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 32), align 16, !tbaa !21
  %20 = tail call float @llvm.fmuladd.f32(float %18, float %19, float %16)
  %21 = getelementptr inbounds nuw i8, ptr addrspace(1) %8, i64 12
  %22 = load float, ptr addrspace(1) %21, align 4, !tbaa !21
  %23 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 48), align 16, !tbaa !21
  %24 = tail call float @llvm.fmuladd.f32(float %22, float %23, float %20)
  store float %24, ptr addrspace(1) %9, align 4, !tbaa !21
  %25 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 4), align 4, !tbaa !21
  %26 = tail call float @llvm.fmuladd.f32(float %10, float %25, float 0.000000e+00)
  %27 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 20), align 4, !tbaa !21
  %28 = tail call float @llvm.fmuladd.f32(float %14, float %27, float %26)
  %29 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 36), align 4, !tbaa !21
  %30 = tail call float @llvm.fmuladd.f32(float %18, float %29, float %28)
  %31 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 52), align 4, !tbaa !21
  %32 = tail call float @llvm.fmuladd.f32(float %22, float %31, float %30)
  %33 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 4
  store float %32, ptr addrspace(1) %33, align 4, !tbaa !21
  %34 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 8), align 8, !tbaa !21
  %35 = tail call float @llvm.fmuladd.f32(float %10, float %34, float 0.000000e+00)
  %36 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 24), align 8, !tbaa !21
  %37 = tail call float @llvm.fmuladd.f32(float %14, float %36, float %35)
  %38 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 40), align 8, !tbaa !21
  %39 = tail call float @llvm.fmuladd.f32(float %18, float %38, float %37)
  %40 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 56), align 8, !tbaa !21
  %41 = tail call float @llvm.fmuladd.f32(float %22, float %40, float %39)
  %42 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 8
  store float %41, ptr addrspace(1) %42, align 4, !tbaa !21
  %43 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 12), align 4, !tbaa !21
  %44 = tail call float @llvm.fmuladd.f32(float %10, float %43, float 0.000000e+00)
  %45 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 28), align 4, !tbaa !21
  %46 = tail call float @llvm.fmuladd.f32(float %14, float %45, float %44)
  %47 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 44), align 4, !tbaa !21
  %48 = tail call float @llvm.fmuladd.f32(float %18, float %47, float %46)
  %49 = load float, ptr addrspace(3) getelementptr inbounds nuw (i8, ptr addrspace(3) @multiply.tile, i64 60), align 4, !tbaa !21
  %50 = tail call float @llvm.fmuladd.f32(float %22, float %49, float %48)
  %51 = getelementptr inbounds nuw i8, ptr addrspace(1) %9, i64 12
  store float %50, ptr addrspace(1) %51, align 4, !tbaa !21
  ret void
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #5

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) local_unnamed_addr #5

; Function Attrs: convergent nounwind
declare dso_local spir_func void @_Z7barrierj(i32 noundef) local_unnamed_addr #6

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #7

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata) #8

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p3.p1.i64(ptr addrspace(3) noalias writeonly captures(none), ptr addrspace(1) noalias readonly captures(none), i64, i1 immarg) #9

attributes #0 = { convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #3 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #4 = { alwaysinline convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #5 = { convergent mustprogress nofree nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #6 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #7 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #8 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
attributes #9 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #10 = { convergent nounwind willreturn memory(none) }
attributes #11 = { convergent nounwind }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!opencl.spir.version = !{!2}
!llvm.errno.tbaa = !{!3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C/C++ TBAA"}
!7 = !{i32 1, i32 1}
!8 = !{!"none", !"none"}
!9 = !{!"uchar*", !"uchar*"}
!10 = !{!"restrict const", !"restrict"}
!11 = !{!12}
!12 = distinct !{!12, !13, !"__clang_ocl_kern_imp_rgba_to_bgr: argument 0"}
!13 = distinct !{!13, !"__clang_ocl_kern_imp_rgba_to_bgr"}
!14 = !{!15}
!15 = distinct !{!15, !13, !"__clang_ocl_kern_imp_rgba_to_bgr: argument 1"}
!16 = !{!5, !5, i64 0}
!17 = !{i32 1}
!18 = !{!"none"}
!19 = !{!"float*"}
!20 = !{!""}
!21 = !{!22, !22, i64 0}
!22 = !{!"float", !5, i64 0}
!23 = !{!"Particle*"}
!24 = !{!25, !22, i64 16}
!25 = !{!"", !22, i64 0, !22, i64 4, !22, i64 8, !4, i64 12, !22, i64 16, !22, i64 20, !22, i64 24, !22, i64 28}
!26 = !{!25, !22, i64 28}
!27 = !{float 2.500000e+00}
!28 = !{!25, !22, i64 0}
!29 = !{!25, !22, i64 20}
!30 = !{!25, !22, i64 4}
!31 = !{!25, !22, i64 24}
!32 = !{!25, !22, i64 8}
!33 = !{!25, !4, i64 12}
!34 = !{i32 1, i32 1, i32 1}
!35 = !{!"none", !"none", !"none"}
!36 = !{!"float*", !"float*", !"float*"}
!37 = !{!"restrict const", !"restrict const", !"restrict"}
!38 = !{!39}
!39 = distinct !{!39, !40, !"__clang_ocl_kern_imp_multiply: argument 0"}
!40 = distinct !{!40, !"__clang_ocl_kern_imp_multiply"}
!41 = !{!42}
!42 = distinct !{!42, !40, !"__clang_ocl_kern_imp_multiply: argument 2"}
!43 = !{!39, !42}
!44 = !{!39, !45, !42}
!45 = distinct !{!45, !40, !"__clang_ocl_kern_imp_multiply: argument 1"}
!46 = !{!45, !42}
!47 = !{!39, !45}
