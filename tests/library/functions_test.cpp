#include "kilonet/numeric/functions.hpp"

#include <cmath>

#include "catch.hpp"
#include "kilonet/numeric/logistic_table.hpp"

namespace kilonet::test {
namespace {

/// Over both signs of magnitudes from 1e-6 to `most`.
template <typename Function, typename Exact>
double worst_relative_error(Exact exact, double most, function::Parameters parameters = {}) {
  double worst = 0;
  for (int step = 0; step <= 20'000; ++step) {
    const auto x =
        static_cast<float>(1e-6 * std::pow(most * 1e6, step / 20'000.0) * (step % 2 == 0 ? 1 : -1));
    const double error = double(Function::of(x, parameters)) / exact(double(x)) - 1;
    if (!(std::abs(error) <= worst)) worst = std::abs(error);
  }
  return worst;
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace

TEST_CASE("The fast functions keep a relative error under 1e-5") {
  CHECK(worst_relative_error<function::Exp>([](double x) { return std::exp(x); }, 87) < 1e-5);
  CHECK(worst_relative_error<function::Logistic>(logistic, 79) < 1e-5);
  CHECK(worst_relative_error<function::Tanh>([](double x) { return std::tanh(x); }, 1e9) < 1e-5);
  CHECK(worst_relative_error<function::Elu>([](double x) { return x < 0 ? std::expm1(x) : x; }, 1e9,
                                            {1, 1}) < 1e-5);
  CHECK(worst_relative_error<function::Softplus>([](double x) { return std::log1p(std::exp(x)); },
                                                 79) < 1e-5);
}

TEST_CASE("The fast functions saturate far out, and keep a NaN") {
  using namespace detail;
  for (const float far : {200.0F, 1e30F, INFINITY}) {
    CHECK(exponential(far) == INFINITY);
    CHECK(exponential(-far) == 0);
    CHECK(detail::logistic(far) == 1);
    CHECK(detail::logistic(-far) == 0);
    CHECK(hyperbolic_tangent(-far) == -1);
  }
  CHECK(std::isnan(exponential(NAN)));
  CHECK(std::isnan(detail::logistic(NAN)));
  CHECK(std::isnan(hyperbolic_tangent(-NAN)));
}

TEST_CASE("The 16-bit functions follow the real ones for every input") {
  double worst_logistic = 0;
  double worst_tanh = 0;
  for (int raw = -32768; raw < 32768; ++raw) {
    const double x = raw / 4096.0;
    worst_logistic =
        std::max(worst_logistic, std::abs(detail::logistic_q15(3 * raw) - 32768 * logistic(x)));
    worst_tanh = std::max(worst_tanh, std::abs(detail::tanh_q15(3 * raw) - 32768 * std::tanh(x)));
  }
  CHECK(worst_logistic < 1.5);
  CHECK(worst_tanh < 2);
}

}  // namespace kilonet::test
