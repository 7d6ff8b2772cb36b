// The C++ half of sanitize_kernels.py. It follows Warp's headers, which rule out the standard library's.
// Numbers come from standard input, and every input is printed after the launch, one "=VALUE" a line.
#pragma once

extern "C" {
int scanf(const char* format, ...);
int dprintf(int descriptor, const char* format, ...);
[[noreturn]] void exit(int status);

int _wp_isfinite(double x) { return __builtin_isfinite(x); }
int _wp_isnan(double x) { return __builtin_isnan(x); }
int _wp_isinf(double x) { return __builtin_isinf(x); }
void _wp_assert(const char* expression, const char* file, unsigned line) {
  dprintf(2, "Warp's check fails: %s at %s:%u\n", expression, file, line);
  exit(1);
}
}

namespace harness {

bool reading = true;
int rank = 0;
int shape[4];

double read_number() {
  double value = 0;
  if (scanf("%lf", &value) != 1) _wp_assert("the example has enough values", __FILE__, __LINE__);
  return value;
}

void read_shape() {
  rank = read_number();
  for (int axis = 0; axis < rank; ++axis) shape[axis] = read_number();
}

void begin_input() {
  if (reading) read_shape();
}

struct Transfer {
  template <typename T>
  void operator()(T& value) const {
    if (reading) {
      value = static_cast<T>(read_number());
    } else {
      printf("=%.17g\n", static_cast<double>(value));
    }
  }
  template <unsigned Length, typename T>
  void operator()(wp::vec_t<Length, T>& vector) const {
    for (T& component : vector.c) (*this)(component);
  }
  template <unsigned Rows, unsigned Columns, typename T>
  void operator()(wp::mat_t<Rows, Columns, T>& matrix) const {
    for (auto& row : matrix.data) {
      for (T& component : row) (*this)(component);
    }
  }
  template <typename T>
  void operator()(wp::quat_t<T>& quaternion) const {
    T* components[] = {&quaternion.x, &quaternion.y, &quaternion.z, &quaternion.w};
    for (T* component : components) (*this)(*component);
  }
  template <typename T>
  void operator()(wp::transform_t<T>& transform) const {
    (*this)(transform.p);
    (*this)(transform.q);
  }
};

template <typename T, typename Action>
void each(T& value, Action action) {
  action(value);
}

// An array gets exactly its size from malloc, which puts the sanitizer's red zones at both ends.
template <typename T, typename Action>
void each(wp::array_t<T>& array, Action action) {
  if (array.ndim == 0) {
    array.ndim = rank;
    int bytes = sizeof(T);
    for (int axis = rank - 1; axis >= 0; --axis) {
      array.shape.dims[axis] = shape[axis];
      array.strides[axis] = bytes;
      bytes *= shape[axis];
    }
    if (bytes > 0) array.data = static_cast<T*>(malloc(bytes));
  }
  const int count = array.shape.dims[0] * array.strides[0] / sizeof(T);
  for (int index = 0; index < count; ++index) action(array.data[index]);
}

template <int Rank, typename Arguments>
void launch(void (*forward)(wp::launch_bounds_t<Rank>, size_t, Arguments*), void (*visit)(Arguments&)) {
  read_shape();
  wp::launch_bounds_t<Rank> bounds{{}, 1, 1};
  for (int axis = 0; axis < Rank; ++axis) bounds.shape[axis] = axis < rank ? shape[axis] : 1;
  for (int axis = 0; axis < rank; ++axis) bounds.size *= shape[axis];
  for (int axis = Rank; axis < rank; ++axis) bounds.coord_mult *= shape[axis];
  Arguments arguments{};
  reading = true;
  visit(arguments);
  const wp::tile_shared_storage_t tile_memory;
  for (size_t task = 0; task < bounds.size; ++task) forward(bounds, task, &arguments);
  reading = false;
  visit(arguments);
}

void serve(void (**kernels)()) {
  const int number = read_number();
  for (int examples = read_number(); examples > 0; --examples) kernels[number]();
}

}  // namespace harness
