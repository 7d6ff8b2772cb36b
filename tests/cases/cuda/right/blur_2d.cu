//: x, y = floats(21, 35), junk(21, 35)
//: solve(x, y, 21, 35)
//: expect(y, (windows(np.pad(x, 1, "edge"), (3, 3)) * np.outer([1, 2, 1], [1, 2, 1])).sum((2, 3)) / 16)
__constant__ int taps[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};

__host__ __device__ constexpr int up(int a, int b) { return (a + b - 1) / b; }

__global__ void blur(const float* x, float* y, int h, int w) {
	int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
	auto at = [&](int dr, int dc) { return x[min(max(r + dr, 0), h - 1) * w + min(max(c + dc, 0), w - 1)]; };
	if (r < h && c < w) {
		float acc = 0;
		for (int dr = -1; dr <= 1; dr++)
			for (int dc = -1; dc <= 1; dc++) acc += taps[dr + 1][dc + 1] * at(dr, dc);
		y[r * w + c] = acc / 16;
	}
}

extern "C" void solve(const float* x, float* y, int h, int w) { blur<<<dim3(up(w, 8), up(h, 8)), dim3(8, 8)>>>(x, y, h, w); }
