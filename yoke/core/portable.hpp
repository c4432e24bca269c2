#pragma once

/// Marks a function or lambda that runs on the CPU and, when nvcc compiles it, on the GPU too.
#ifdef __CUDACC__
#define YOKE_FN __host__ __device__
#else
#define YOKE_FN
#endif
