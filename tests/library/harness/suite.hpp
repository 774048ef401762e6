// Lists of layers to check. A program runs every suite that is linked into it.
#pragma once

#include <cstddef>

#include "harness/erase.hpp"

namespace kilonet::test {

class Suite {
 public:
  template <std::size_t Count>
  Suite(const char* name, const Subject (&subjects)[Count]) noexcept
      : name_(name), begin_(subjects), end_(subjects + Count), next_(first_) {
    first_ = this;
  }

  static const Suite* first() { return first_; }
  const Suite* next() const { return next_; }

  const char* name() const { return name_; }
  const Subject* begin() const { return begin_; }
  const Subject* end() const { return end_; }

 private:
  static inline const Suite* first_ = nullptr;

  const char* name_;
  const Subject* begin_;
  const Subject* end_;
  const Suite* next_;
};

}  // namespace kilonet::test
