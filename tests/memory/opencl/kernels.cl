// kernels.ll is this file as clang 22 compiles it:
//   clang -target spir64 -O2 -fno-slp-vectorize -fno-vectorize -fno-ident -S -emit-llvm kernels.cl

// Drops the alpha channel and reverses the colours.
kernel void rgba_to_bgr(global const uchar *restrict in, global uchar *restrict out) {
    size_t i = get_global_id(0);
    out[3 * i + 2] = in[4 * i];
    out[3 * i + 1] = in[4 * i + 1];
    out[3 * i] = in[4 * i + 2];
}

// Scales the colours of a pixel by its alpha.
kernel void premultiply(global float *pixels) {
    global float *p = pixels + 4 * get_global_id(0);
    float alpha = p[3];
    p[0] *= alpha;
    p[1] *= alpha;
    p[2] *= alpha;
}

typedef struct {
    float x, y, z;
    int age;
    float vx, vy, vz, mass;
} Particle;

kernel void advance(global Particle *particles) {
    global Particle *p = particles + get_global_id(0);
    p->x += p->vx / p->mass;
    p->y += p->vy / p->mass;
    p->z += p->vz / p->mass;
    p->age += 1;
}

// The product of two 4 x 4 matrices. Each work item stages one row of `b`, and computes one row of `c`.
kernel void multiply(global const float *restrict a, global const float *restrict b, global float *restrict c) {
    local float tile[4][4] __attribute__((aligned(16)));
    size_t row = get_local_id(0);
    for (int j = 0; j < 4; j++)
        tile[row][j] = b[4 * row + j];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int j = 0; j < 4; j++) {
        float sum = 0;
#pragma unroll
        for (int k = 0; k < 4; k++)
            sum += a[4 * row + k] * tile[k][j];
        c[4 * row + j] = sum;
    }
}
