// The Eigen views and the fmt output, on the fixture uint8_at_both_ends.
#include "kilonet/host/eigen.hpp"
#include "kilonet/host/fmt.hpp"
#include "net.hpp"

int firmware_main() {
  static net::Model<> model;
  kilonet::as_vector(model.input()).setConstant(7);
  kilonet::as_matrix<kilonet::Tensor<kilonet::Uint8, 3, 4>>(model.input()).col(1) << 1, 2, 3;
  fmt::print("{}\n", model.input());
  fmt::print("{}; {}\n", model.run(), kilonet::BufferStatus{kilonet::Status::kTooSmall, 12});
  const auto scores = kilonet::as_matrix<net::Model<>::Output<>>(model.output());
  return scores.rows() == 1 && scores(0, 2) == model.output()[2] ? 0 : 1;
}
