#include "pipeline/base64.h"

#include <openssl/evp.h>

#include "support/error.h"

namespace kgen {
namespace {

using Codec = int (*)(unsigned char*, const unsigned char*, int);

std::string convert(Codec codec, std::string_view input) {
  std::string output(input.size() / 3 * 4 + 5, '\0');
  const int size = codec(reinterpret_cast<unsigned char*>(output.data()),
                         reinterpret_cast<const unsigned char*>(input.data()), static_cast<int>(input.size()));
  if (size < 0) throw Error("not valid base64");
  output.resize(size);
  return output;
}

}  // namespace

std::string to_base64(std::string_view bytes) { return convert(EVP_EncodeBlock, bytes); }

std::string from_base64(std::string_view text) {
  std::string bytes = convert(EVP_DecodeBlock, text);
  // OpenSSL decodes the padding as zeros.
  bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  return bytes;
}

}  // namespace kgen
