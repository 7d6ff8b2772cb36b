#include "cuda/machine/printing.h"

#include <cstdio>
#include <cstring>

namespace kgen::cuda {
namespace {

class PackedValues {
 public:
  PackedValues(Device& device, Address values) : device_(device), values_(values) {}

  template <typename T>
  T next() {
    T value{};
    offset_ = (offset_ + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    if (values_ != 0)
      std::memcpy(&value, device_.peek(values_ + offset_, {.id = registers.site, .bytes = sizeof(T)}), sizeof(T));
    offset_ += sizeof(T);
    ++count_;
    return value;
  }
  int count() const { return count_; }

 private:
  Device& device_;
  Address values_;
  std::size_t offset_ = 0;
  int count_ = 0;
};

// `conversion` is such as "%-8.3f".
void print_one(Device& device, std::string conversion, PackedValues& values) {
  for (std::size_t star = 0; (star = conversion.find('*')) != std::string::npos;) {
    conversion.replace(star, 1, std::to_string(values.next<int>()));
  }
  const auto is_one_of = [&](std::string_view letters) { return letters.find(conversion.back()) != std::string::npos; };
  const bool is_wide = conversion.find_first_of("lzjtp") != std::string::npos;
  const char* format = conversion.c_str();
  if (is_one_of("fFeEgGaA")) {
    std::printf(format, values.next<double>());
  } else if (is_one_of("diouxXcp")) {
    is_wide ? std::printf(format, values.next<long long>()) : std::printf(format, values.next<int>());
  } else if (is_one_of("s") && !is_wide) {
    const auto text = values.next<Address>();
    std::printf(format, text == 0 ? "(null)" : device_string(device, text).c_str());
  } else {
    std::fputs(conversion == "%%" ? "%" : format, stdout);
  }
}

}  // namespace

std::string device_string(Device& device, Address address) {
  const Site site{.id = registers.site, .bytes = 1};
  std::string text;
  while (const auto letter = static_cast<char>(*device.peek(address++, site))) text += letter;
  return text;
}

int print(Device& device, Address format, Address values) {
  const std::string text = device_string(device, format);
  PackedValues packed(device, values);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end =
        text[at] == '%' ? text.find_first_not_of("#0- +.*123456789hlzjt", at + 1) : std::string::npos;
    if (end == std::string::npos) {
      std::putchar(text[at]);
    } else {
      print_one(device, text.substr(at, end + 1 - at), packed);
      at = end;
    }
  }
  return packed.count();
}

}  // namespace kgen::cuda
