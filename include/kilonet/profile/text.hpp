// Lines of text for a callback, with no printf and no heap.
#pragma once

#include <cstdint>

namespace kilonet {

/// Where text goes. With no callback it is dropped.
struct TextSink {
  /// `text` is one line with its '\n', or a piece of one that is longer than TextLine::kLongest.
  void (*callback)(void* context, const char* text) = nullptr;
  void* context = nullptr;
  /// Starts each line, unless it is null.
  const char* prefix = nullptr;
};

/// Collects a line, and sends it when it goes out of scope.
class TextLine {
 public:
  static constexpr int kLongest = 127;

  explicit TextLine(const TextSink& sink) noexcept : sink_(sink) { *this << sink.prefix; }
  TextLine(const TextLine&) = delete;
  TextLine& operator=(const TextLine&) = delete;
  ~TextLine() {
    put('\n');
    send();
  }

  /// A control character becomes '?', so that a layer's name cannot break the line.
  __attribute__((noinline)) TextLine& operator<<(const char* text) noexcept {
    for (; text != nullptr && *text != '\0'; ++text)
      put(static_cast<unsigned char>(*text) < ' ' ? '?' : *text);
    return *this;
  }

  __attribute__((noinline)) TextLine& operator<<(std::uint32_t number) noexcept {
    std::uint32_t unit = 1;
    while (number / unit >= 10) unit *= 10;
    for (; unit != 0; unit /= 10) put(static_cast<char>('0' + number / unit % 10));
    return *this;
  }

 private:
  void put(char character) noexcept {
    if (length_ == kLongest) send();
    text_[length_++] = character;
  }

  void send() noexcept {
    text_[length_] = '\0';
    if (sink_.callback != nullptr) sink_.callback(sink_.context, text_);
    length_ = 0;
  }

  TextSink sink_;
  int length_ = 0;
  char text_[kLongest + 1];
};

}  // namespace kilonet
