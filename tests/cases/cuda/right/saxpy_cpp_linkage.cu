//: x, y = floats(3001), floats(3001)
//: solve(2.5, x, y, 3001, entry="saxpy")
//: expect(y, 2.5 * x + y)
__global__ void kernel(float a, const float *__restrict__ x, float *__restrict__ y, size_t n)
{
  for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += (size_t)gridDim.x * blockDim.x)
    y[i] = fmaf(a, __ldg(x + i), y[i]);
}

void saxpy(float a, const float *x, float *y, size_t n) { kernel<<<4, 128>>>(a, x, y, n); }
