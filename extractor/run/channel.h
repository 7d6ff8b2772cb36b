#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kgen::run {

// One end of a local socket that carries whole messages.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(Channel&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~Channel() { close(); }

  static std::pair<Channel, Channel> connected_pair();

  int descriptor() const { return descriptor_; }
  void close();

  // These give false or nothing once the other end has gone, or announces a message of absurd length.
  bool send(std::string_view message) const;
  std::optional<std::string> receive() const;
  bool send_channel(const Channel& channel) const;
  std::optional<Channel> receive_channel() const;

 private:
  int descriptor_;
};

}  // namespace kgen::run
