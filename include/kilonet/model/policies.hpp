// How Model finds its policies. Each has a role, and a model takes at most one of each role.
#pragma once

#include <type_traits>

namespace kilonet::detail {

enum class Role {
  kUnknown,
  kScratch,
  kStepwise,
  kProfiler,
  kTaps,
  kKeeper,
  kContext,
  kAccelerator,
  kPager
};

template <typename Policy, typename = void>
inline constexpr Role kRoleOf = Role::kUnknown;
template <typename Policy>
inline constexpr Role kRoleOf<Policy, std::void_t<decltype(Policy::kRole)>> = Policy::kRole;

template <Role Which, typename... Policies>
inline constexpr int kPoliciesIn = (0 + ... + (kRoleOf<Policies> == Which ? 1 : 0));

/// Stands for a policy that is not named. As a base it takes no room.
template <Role Which>
struct Absent {
  template <typename Graph>
  using Part = Absent;
};

template <Role Which, typename... Policies>
struct Find {
  using Type = Absent<Which>;
};
template <Role Which, typename First, typename... Rest>
struct Find<Which, First, Rest...> {
  using Type =
      std::conditional_t<kRoleOf<First> == Which, First, typename Find<Which, Rest...>::Type>;
};

/// The base that the policy of this role adds to a model.
template <Role Which, typename Graph, typename... Policies>
using PartFor = typename Find<Which, Policies...>::Type::template Part<Graph>;

}  // namespace kilonet::detail
