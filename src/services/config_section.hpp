// A configuration file in TOML. Every refusal is an ErrorCode::bad_usage that names the file, the line and the key.
// None quotes a value, since that may be a secret in the wrong place.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace andon {

/// One table of the file.
class ConfigSection {
 public:
  /// Gives the file's top level.
  static ConfigSection of_file(const std::string& file, std::size_t most_bytes);
  /// `name` stands for the file in messages. If it is empty, they name no line either.
  static ConfigSection of_text(const std::string& text, const std::string& name);

  void allow_only(const std::vector<std::string>& keys) const;
  bool has(std::string_view key) const;
  std::optional<ConfigSection> child(std::string_view key) const;
  std::map<std::string, ConfigSection> children(std::string_view key) const;

  std::string text(std::string_view key, const std::string& otherwise = "") const;
  std::string required_text(std::string_view key, const std::string& remedy) const;
  /// Takes a list, or one text.
  std::vector<std::string> texts(std::string_view key) const;
  /// Takes a table of texts, in the file's order, or a list whose texts are their own names.
  std::vector<std::pair<std::string, std::string>> named_texts(std::string_view key) const;
  /// Gives the place of the key's text among the `choices`. Without `otherwise`, the key is required.
  std::size_t choice(std::string_view key, const std::vector<std::string>& choices,
                     std::optional<std::size_t> otherwise = {}) const;
  std::optional<double> number(std::string_view key, double least, double most) const;
  bool flag(std::string_view key) const;
  /// A relative path starts at the file's folder. It is empty if the key is absent.
  std::string path(std::string_view key) const;
  /// As `path`, for a file that must be readable now.
  std::string readable_file(std::string_view key) const;
  /// Reads the variable that KEY_env names, or the file that KEY_file names. It is empty without either.
  std::string secret(const std::string& key) const;

  /// It changes whenever a setting does, or the content of a secret.
  std::string digest() const;
  void require(bool valid, std::string_view key, std::string_view fault, const std::string& remedy) const;

 private:
  struct Place;

  explicit ConfigSection(std::shared_ptr<const Place> place) : place_(std::move(place)) {}

  std::shared_ptr<const Place> place_;
};

}  // namespace andon
