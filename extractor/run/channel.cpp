#include "extractor/run/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "support/error.h"

namespace kgen::run {
namespace {

constexpr std::size_t kChunkBytes = 4 << 20;
constexpr std::size_t kCopiedBytes = 64 << 10;

bool send_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool read_exactly(int descriptor, void* destination, std::size_t bytes) {
  for (auto* next = static_cast<char*>(destination); bytes > 0;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, next, bytes));
    if (count <= 0) return false;
    next += count;
    bytes -= count;
  }
  return true;
}

// A one-byte message with room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

std::pair<Channel, Channel> Channel::connected_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Error(std::string("cannot open a channel to a worker: ") + std::strerror(errno));
  }
  return {Channel(ends[0]), Channel(ends[1])};
}

void Channel::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void Channel::finish_sending() const { shutdown(descriptor_, SHUT_WR); }

bool Channel::send(std::string_view message) const {
  // A short message takes one write, so that the other end wakes once. A long one is not copied.
  const std::uint64_t length = message.size();
  std::string start(reinterpret_cast<const char*>(&length), sizeof(length));
  start += message.substr(0, kCopiedBytes);
  return send_all(descriptor_, start) && send_all(descriptor_, message.substr(start.size() - sizeof(length)));
}

std::optional<std::string> Channel::receive(std::size_t max_bytes) const {
  std::uint64_t length = 0;
  if (!read_exactly(descriptor_, &length, sizeof(length)) || length > max_bytes) return std::nullopt;
  std::string message;
  while (message.size() < length) {
    const std::size_t done = message.size();
    message.resize(std::min<std::size_t>(length, done + kChunkBytes));
    if (!read_exactly(descriptor_, &message[done], message.size() - done)) return std::nullopt;
  }
  return message;
}

bool Channel::send_channel(const Channel& channel) const {
  Envelope envelope;
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &channel.descriptor_, sizeof(int));
  return TEMP_FAILURE_RETRY(sendmsg(descriptor_, &envelope.header, MSG_NOSIGNAL)) == 1;
}

std::optional<Channel> Channel::receive_channel() const {
  Envelope envelope;
  if (TEMP_FAILURE_RETRY(recvmsg(descriptor_, &envelope.header, 0)) != 1) return std::nullopt;
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  if (rights == nullptr) return std::nullopt;
  int received = -1;
  std::memcpy(&received, CMSG_DATA(rights), sizeof(int));
  return Channel(received);
}

}  // namespace kgen::run
