#include "builder/layers.hpp"
#include "builder/loops.hpp"
#include "catch.hpp"

namespace kilonet::compiler {

TEST_CASE("The same fold of a constant gives the same tensor, and any other its own") {
  Builder builder;
  const Value x = builder.floats({2, 3}, {1, -2, 3, -4, 5, -6});
  CHECK(transpose(x, {1, 0}).id() == transpose(x, {1, 0}).id());
  CHECK(reshape(x, {6}).id() == reshape(x, {6}).id());
  CHECK(gather(x, 1, {1, 0})->floats() == Floats{-2, 1, 5, -4});
  CHECK(gather(x, 0, {1, 0})->floats() == Floats{-4, 5, -6, 1, -2, 3});
  CHECK(map({Function::kLeakyRelu, 2}, x)->floats()[1] == -4);
  CHECK(map({Function::kLeakyRelu, 3}, x)->floats()[1] == -6);
  CHECK((x + x)->floats()[2] == 6);
  CHECK((x * x)->floats()[2] == 9);
  CHECK(cast(x, ElementType::kInt32)->type == ElementType::kInt32);
  CHECK(cast(x, ElementType::kInt64)->type == ElementType::kInt64);
}

TEST_CASE("The rounds of a loop share only equal constants") {
  Builder builder;
  std::set<TensorId> equal;
  std::set<TensorId> others;
  add_rounds(builder, [&](int round) {
    equal.insert(builder.floats({2}, {1, 2}).id());
    others.insert(builder.floats({1, 2}, {1, 2}).id());
    others.insert(builder.integers({}, {round}).id());
    return round < 2;
  });
  CHECK(equal.size() == 1);
  CHECK(others.size() == 4);
  CHECK(others.count(*equal.begin()) == 0);
}

}  // namespace kilonet::compiler
