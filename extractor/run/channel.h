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
  void finish_sending() const;  // The other end reads no more than was sent, and never waits.

  // These give false or nothing once the other end has gone, or announces too long a message.
  bool send(std::string_view message) const;
  std::optional<std::string> receive(std::size_t max_bytes = 256 << 20) const;
  bool send_channel(const Channel& channel) const;
  std::optional<Channel> receive_channel() const;

 private:
  int descriptor_;
};

}  // namespace kgen::run
