// Eigen views of a model's inputs and outputs, for tests on the host. They copy nothing.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <type_traits>

#include "kilonet/tensor/tensor.hpp"
#include "kilonet/tensor/views.hpp"

namespace kilonet {

/// A row for each index of the outer axes of `Tensor`, and a column for each of its last axis, as
/// in as_matrix<Model::Input<>>(model.input()).
template <typename Tensor, typename T, std::size_t Size>
auto as_matrix(View<T, Size> view) {
  static_assert(Size == Tensor::kSize,
                "kilonet::as_matrix: the sizes differ; name the tensor that the view shows");
  constexpr int kColumns = Tensor::kRank == 0 ? 1 : Tensor::dim(Tensor::kRank - 1);
  using Matrix =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>>(
      view.data(), Tensor::kSize / kColumns, kColumns);
}

template <typename T, std::size_t Size>
auto as_vector(View<T, Size> view) {
  using Vector = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Vector, Vector>>(view.data(),
                                                                                  Size);
}

}  // namespace kilonet
