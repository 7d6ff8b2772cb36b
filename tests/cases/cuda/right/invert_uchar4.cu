//: image = ints(256, 19, 33, 4, dtype="u1")
//: solve(image, 33, 19)
//: expect(image, np.concatenate([255 - image[..., :3], image[..., 3:]], -1))
#include <cuda_runtime.h>

__global__ void invert(uchar4* image, int pixels) {
    const int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= pixels) return;
    uchar4 c = image[p];
    image[p] = make_uchar4(255 - c.x, 255 - c.y, 255 - c.z, c.w);
}

extern "C" void solve(unsigned char* image, int width, int height) {
    invert<<<(width * height + 255) / 256, 256>>>((uchar4*)image, width * height);
    cudaDeviceSynchronize();
}
