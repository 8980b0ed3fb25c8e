// andon_reference markdown|man|bash|python: prints the options' page, the man page, the completion or the options'
// Python types, from the program's own declarations.
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "core/text.hpp"
#include "core/version.hpp"
#include "options.hpp"

namespace {

using andon::replaced;

struct Argument {
  std::string flag;  // empty if it goes by its place
  std::string value;
  std::string help;

  std::string usage() const { return flag.empty() || value.empty() ? flag + value : flag + ' ' + value; }
};

struct Entry {
  std::string name;  // "andon judge train"
  std::string help;
  std::string synopsis;
  std::vector<std::string> commands;
  std::vector<Argument> arguments;
};

Argument argument_of(const CLI::Option& option) {
  if (option.get_positional()) return {"", option.get_name(), option.get_description()};
  std::string value = option.get_type_name();
  if (value.starts_with(":{")) value = replaced(value.substr(2, value.size() - 3), ",", "|");
  if (value.find(':') != std::string::npos) value.resize(value.find(':'));
  const std::string variable = option.get_envname().empty() ? "" : " [$" + option.get_envname() + "]";
  return {option.get_name(), option.get_expected_max() == 0 ? "" : value, option.get_description() + variable};
}

void add_entries(const CLI::App& command, const std::string& name, std::vector<Entry>& entries) {
  Entry entry{name, command.get_description(), name};
  const std::vector<const CLI::App*> commands = command.get_subcommands({});
  for (const CLI::App* own : commands) entry.commands.push_back(own->get_name());
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    const Argument argument = argument_of(*option);
    if (option->get_positional() || option->get_required())
      entry.synopsis += fmt::format(fmt::runtime(option->get_required() ? " {}" : " [{}]"), argument.usage());
    if (!argument.help.empty()) entry.arguments.push_back(argument);
  }
  entry.synopsis += commands.empty() ? " [OPTIONS]" : " COMMAND";
  entries.push_back(std::move(entry));
  for (const CLI::App* own : commands) add_entries(*own, name + ' ' + own->get_name(), entries);
}

void print_markdown(std::span<const Entry> entries) {
  fmt::print(
      "# Every command and option\n\n<!-- Written by `make references`. -->\nDefaults are in square brackets. "
      "[Running](../commands.md) explains how they work together.\n");
  for (const Entry& entry : entries.subspan(1)) {
    fmt::print("\n## {}\n\n{}.\n\n    {}\n", entry.name, entry.help, entry.synopsis);
    if (!entry.arguments.empty()) fmt::print("\n| Argument | Meaning |\n|---|---|\n");
    for (const Argument& argument : entry.arguments)
      fmt::print("| `{}` | {} |\n", replaced(argument.usage(), "|", "\\|"), argument.help);
  }
}

void print_man(std::span<const Entry> entries) {
  const auto roff = [](const std::string& text) { return "\\&" + replaced(replaced(text, "\\", "\\e"), "-", "\\-"); };
  fmt::print(".TH ANDON 1 \"\" \"Andon {}\"\n.nh\n.ad l\n.SH NAME\nandon \\- find faults in plant data\n.SH SYNOPSIS\n",
             andon::version());
  for (const Entry& entry : entries.subspan(1)) {
    if (entry.commands.empty()) fmt::print("{}\n.br\n", roff(entry.synopsis));
  }
  fmt::print(".SH DESCRIPTION\n{} Defaults are in square brackets.\n", roff(entries.front().help));
  for (const Entry& entry : entries.subspan(1)) {
    fmt::print(".SS {}\n{}.\n", roff(entry.synopsis), roff(entry.help));
    for (const Argument& argument : entry.arguments)
      fmt::print(".TP\n\\fB{}\\fR\n{}\n", roff(argument.usage()), roff(argument.help));
  }
  fmt::print(R"(.SH EXIT STATUS
0 when done; 2 for bad input or usage; 3 for alarms, with \-\-fail\-on\-alarm; 1 for any other failure.
.SH EXAMPLES
andon run pump.csv \-\-healthy 2000 \-\-task "Cooling water pump" \-\-out pump
.br
andon score pump/model.andon today.csv
.SH SEE ALSO
The manual in /usr/share/doc/andon.
)");
}

void print_bash(std::span<const Entry> entries) {
  fmt::print("# bash completion for andon\n_andon() {{\n  local -A commands=() flags=() values=()\n");
  for (const Entry& entry : entries) {
    std::vector<std::string> flags{"--help"};
    for (const Argument& argument : entry.arguments) {
      if (!argument.flag.empty()) flags.push_back(argument.flag);
      const bool lists_choices = argument.value.find('|') != std::string::npos && argument.value.front() >= 'a';
      if (lists_choices)
        fmt::print("  values['{} {}']='{}'\n", entry.name, argument.flag, replaced(argument.value, "|", " "));
    }
    fmt::print("  commands['{0}']='{1}'\n  flags['{0}']='{2}'\n", entry.name, fmt::join(entry.commands, " "),
               fmt::join(flags, " "));
  }
  std::fputs(R"(  local path=andon word words current=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ -n $word && " ${commands[$path]} " == *" $word "* ]] && path+=" $word"
  done
  words=${values["$path ${COMP_WORDS[COMP_CWORD-1]}"]:-${commands[$path]}}
  [[ $current == -* ]] && words=${flags[$path]}
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _andon andon
)",
             stdout);
}

std::string python_type(const andon::api::Option& option) {
  constexpr std::array kTypes{"bool",
                              "str | None",
                              "Name | None",
                              "Name | Sequence[Name]",
                              "Rows | Sequence[Rows] | None",
                              "int | None",
                              "float | None",
                              "Data",
                              "PathLike | None",
                              "Mapping[str, float]",
                              "PathLike | Mapping[str, Any] | Sequence[Mapping[str, Any]]"};
  if (option.choices.empty() || option.type != andon::api::Option::Type::text)
    return kTypes.at(static_cast<std::size_t>(option.type));
  return fmt::format(R"(Literal["{}"] | None)", fmt::join(option.choice_list(), R"(", ")"));
}

void print_python(std::span<const Entry> /*entries*/) {
  using namespace andon::api;
  fmt::print(R"("""The options' types."""

# Written by `make references`.
import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

PathLike: TypeAlias = str | os.PathLike[str]
#: A path, a NumPy array, a dict of columns, or a pandas, Polars or Arrow table.
Data: TypeAlias = Any
Name: TypeAlias = str | int
Bound: TypeAlias = int | float | str | datetime.date | np.datetime64 | None
Rows: TypeAlias = int | str | tuple[Bound, Bound]
)");
  for (const bool of_scoring : {true, false}) {
    fmt::print("\n\nclass {}, total=False):\n", of_scoring ? "ScoreOptions(TypedDict" : "Options(ScoreOptions");
    fmt::print(R"(    """Each is the command line's option of that name."""{})", "\n\n");
    for (const Option& option : options()) {
      // The functions have parameters of these names. A model in Python is already loaded.
      if (option.name == "data" || option.name == "task" || option.name == "out" || option.name == "group_by") continue;
      const bool loads = option.group == "This machine" && option.name != "threads";
      if (((option.commands & kScore) != 0 && !loads) == of_scoring)
        fmt::print("    {}: {}\n", option.name, python_type(option));
    }
  }
  constexpr std::array kNames{"flag",   "text",   "column", "columns", "rows", "count",
                              "number", "source", "path",   "params",  "plan"};
  fmt::print("\n\nTYPES = {{\n");
  for (const Option& option : options())
    fmt::print("    \"{}\": \"{}\",\n", option.name, kNames.at(static_cast<std::size_t>(option.type)));
  fmt::print("}}\n");
}

}  // namespace

int main(int argc, char** argv) try {
  andon::cli::Options options;
  CLI::App app;
  declare_commands(app, options);
  std::vector<Entry> entries;
  add_entries(app, app.get_name(), entries);
  const std::map<std::string, void (*)(std::span<const Entry>)> forms{
      {"markdown", print_markdown}, {"man", print_man}, {"bash", print_bash}, {"python", print_python}};
  forms.at(argc == 2 ? argv[1] : "")(entries);
} catch (...) {
  std::fputs("Usage: andon_reference markdown|man|bash|python\n", stderr);
  return 2;
}
