// Compares a model's outputs in a test of Catch2, version 2 or 3.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cmath>
#include <cstddef>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace kilonet {
namespace detail {

#if __has_include(<catch2/catch_test_macros.hpp>)
using ValuesMatcher = Catch::Matchers::MatcherBase<std::vector<float>>;
#else
using ValuesMatcher = Catch::MatcherBase<std::vector<float>>;
#endif

}  // namespace detail

/// The real values of an output, in row-major order.
template <int I = 0, typename Model>
std::vector<float> real_output(const Model& model) {
  std::vector<float> values;
  values.reserve(Model::template Output<I>::kSize);
  for (int i = 0; i < Model::template Output<I>::kSize; ++i)
    values.push_back(model.template output_value<I>(i));
  return values;
}

/// Matches as many values as are expected, each within `margin` of its own. NaN matches nothing.
class AllWithin : public detail::ValuesMatcher {
 public:
  template <typename Floats>
  AllWithin(const Floats& expected, float margin)
      : expected_(std::begin(expected), std::end(expected)), margin_(margin) {}

  bool match(const std::vector<float>& values) const override {
    std::ostringstream fault;
    if (values.size() != expected_.size()) {
      fault << ", but it has " << values.size();
    } else if (const std::size_t i = first_miss(values); i < values.size()) {
      fault << ", but value " << i << " is " << values[i] << " and not " << expected_[i];
    }
    fault_ = fault.str();
    return fault_.empty();
  }

  std::string describe() const override {
    std::ostringstream text;
    text << "is within " << margin_ << " of " << expected_.size() << " values" << fault_;
    return text.str();
  }

 private:
  std::size_t first_miss(const std::vector<float>& values) const {
    std::size_t i = 0;
    while (i < values.size() &&
           (values[i] == expected_[i] || std::abs(values[i] - expected_[i]) <= margin_))
      ++i;
    return i;
  }

  std::vector<float> expected_;
  float margin_;
  /// Of the last match, which Catch2 describes only afterwards.
  mutable std::string fault_;
};

}  // namespace kilonet
