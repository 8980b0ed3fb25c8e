// Who may do what at the server.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace andon::plant {

/// Each may do what those before it may.
enum class Role { viewer, operator_, engineer };
inline constexpr std::array<std::string_view, 3> kRoleNames{"viewer", "operator", "engineer"};
inline constexpr std::size_t kLeastTokenBytes = 16;

struct NamedToken {
  std::string name;
  Role role = Role::viewer;
  std::string secret;
};

}  // namespace andon::plant
