#include "data/columns/long_form.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "data/cells/quality.hpp"
#include "data/cells/words.hpp"
#include "data/columns/tag_evidence.hpp"
#include "data/columns/typing.hpp"
#include "data/layout/roles.hpp"

namespace andon::data {
namespace {

constexpr std::size_t kWidestLongForm = 32;
constexpr std::size_t kMostOwners = 3;
constexpr double kRareRepeats = 0.05;  // of the lines: a part that was measured twice, say

/// Whole numbers under "signal" or "sensor_2" are readings; under "tagid" or "sensor no" they are tags.
bool named_like_tag_code(std::string_view name) {
  return listed(fold(name), "tag tagid tagindex sensorid pointid channel kanal address") ||
         (named_like_tag(name) && named_like_id(name));
}

bool named_like_remark(std::string_view name) {
  return named_like_unit(name) || named_like_note(name) ||
         has_word(name, "error flags flag marker millitm ns nanoseconds questionable substituted annotated");
}

bool named_like_item(std::string_view name) {
  return named_like_id(name) || has_word(name, "part piece workpiece sample teil bauteil");
}

double usual_quality(const RawColumn& column) {
  if (has_word(column.name, "validity valid")) return 1;
  if (has_word(column.name, "dataintegrity")) return kGoodOpcQuality;
  std::map<double, std::size_t> counts;
  for (const double cell : column.cells) {
    if (!std::isnan(cell) && counts.size() < kMaxLevels) ++counts[cell];
  }
  if (counts.empty() || counts.contains(kGoodOpcQuality)) return kGoodOpcQuality;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

std::optional<LongForm> form_of(const LongLayout& layout, const RawTable& table) {
  const NameIndex names = NameIndex::of(table.columns);
  const auto tag = names.find(layout.tag);
  if (!tag) return std::nullopt;
  LongForm form{.tag = *tag,
                .unit = names.find(layout.unit),
                .quality = names.find(layout.quality),
                .good_quality = layout.good_quality};
  for (const std::string& name : layout.owners) {
    if (const auto owner = names.find(name)) form.owners.push_back(*owner);
  }
  for (const std::string& name : layout.values) {
    if (const auto value = names.find(name)) form.values.push_back(*value);
  }
  for (std::size_t i = 0; i < table.columns.size() && !form.quality && table.ids.empty(); ++i) {
    if (!named_like_quality(table.columns[i].name) || std::ranges::count(form.values, i) > 0) continue;
    form.quality = i;
    form.good_quality = usual_quality(table.columns[i]);
  }
  if (form.quality && std::ranges::count(table.columns[*form.quality].cells, kGoodOpcQuality) > 0)
    form.good_quality = kGoodOpcQuality;
  return form.owners.size() == layout.owners.size() && !form.values.empty() ? std::optional(form) : std::nullopt;
}

class LongFormFinder {
 public:
  LongFormFinder(const RawTable& table, const Schema* model) : table_(table), model_(model), order_(table.rows()) {
    for (const RawColumn& column : table.columns) census_.emplace_back(column);
    std::iota(order_.begin(), order_.end(), 0);
    if (!table.times.empty()) std::ranges::stable_sort(order_, {}, [&](std::size_t line) { return table.times[line]; });
    for (std::size_t i = 0; model != nullptr && i < model->columns.size(); ++i)
      known_tags_.insert(fold(model->columns[i].name));
  }

  std::optional<LongForm> find() const {
    std::vector<std::pair<std::tuple<bool, bool, bool, bool>, std::size_t>> candidates;
    for (std::size_t i = 0; i < census_.size(); ++i) {
      const bool codes = census_[i].whole && census_[i].numbers > 0 && named_like_tag_code(name(i));
      if ((!is_label(i) && !codes) || named_like_value(name(i))) continue;
      candidates.push_back(
          {{!holds_known_tag(i), !named_like_tag(name(i)), census_[i].words == 0, census_[i].distinct_words <= 1}, i});
    }
    std::ranges::sort(candidates);
    for (const auto& [demerit, tag] : candidates) {
      if (auto form = with_tag(tag)) return form;
    }
    return std::nullopt;
  }

 private:
  const std::string& name(std::size_t column) const { return table_.columns[column].name; }
  std::span<const double> cells(std::size_t column) const { return table_.columns[column].cells; }

  /// Text that could name a tag, a machine or a part.
  bool is_label(std::size_t column) const {
    return census_[column].words > census_[column].numbers && !is_quality(column) && !named_like_remark(name(column));
  }

  bool is_quality(std::size_t column) const {
    if (named_like_quality(name(column))) return census_[column].whole && !named_like_value(name(column));
    const auto good = static_cast<std::size_t>(std::ranges::count(cells(column), kGoodOpcQuality));
    const auto is_verdict = [](const std::string& word) {
      return has_word(word, "good gut") || spells_bad_quality(word);
    };
    const std::vector<std::string>& words = table_.columns[column].words.list();
    return (census_[column].whole && good * 2 > table_.rows() && table_.rows() > 2) ||
           (census_[column].numbers == 0 && !words.empty() && std::ranges::all_of(words, is_verdict) &&
            !named_like_tag(name(column)));
  }

  bool holds_known_tag(std::size_t column) const {
    return !known_tags_.empty() &&
           std::ranges::any_of(table_.columns[column].words.list(),
                               [&](const std::string& word) { return known_tags_.contains(fold(word)); });
  }

  /// A column whose every value has each tag once, as a part has its features.
  std::optional<std::size_t> item_column(std::size_t tag, const LineGroups& tags) const {
    if (!table_.ids.empty() || (model_ != nullptr && !table_.times.empty())) return std::nullopt;
    for (std::size_t i = 0; i < census_.size(); ++i) {
      const bool is_serial = census_[i].whole && census_[i].numbers > 0 &&
                             (named_like_item(name(i)) || (i == 0 && !named_like_value(name(i))));
      if (i == tag || named_like_time(name(i)) || !(is_label(i) || is_serial)) continue;
      const LineGroups items = LineGroups::by(cells(i));
      const bool complete = table_.rows() * 10 >= items.count * tags.count * (table_.times.empty() ? 8 : 5);
      const bool countless = table_.columns[i].words.overflowed() && table_.rows() >= 2 * items.count;
      if (tags.count >= 2 && (countless || (complete && items.count >= 3 && items.repeats_within(tags) < kRareRepeats)))
        return i;
    }
    return std::nullopt;
  }

  /// Adds the machines or sites that report the same tags side by side, and splits `series` by them.
  void add_owners(LongForm& form, LineGroups& series) const {
    const LineGroups times = LineGroups::by(table_.times);
    for (std::size_t i = 0; i < census_.size() && form.owners.size() < kMostOwners; ++i) {
      const bool is_code = census_[i].whole && named_like_id(name(i)) && !census_[i].steps_by_one;
      if (i == form.tag || named_like_value(name(i)) || !(is_label(i) || is_code) || series.settles(cells(i))) continue;
      LineGroups split = series.split_by(LineGroups::by(cells(i)));
      const bool explains_repeats = series.repeats_within(times) - split.repeats_within(times) > 0.1;
      const bool takes_turns = series.alternation(cells(i), order_) > 0.8;
      if (split.count * 2 > table_.rows() || !(explains_repeats || takes_turns)) continue;
      form.owners.push_back(i);
      series = std::move(split);
    }
  }

  /// Sets the values, the unit and the quality. Fails where the lines hold several measurements each.
  bool assign_columns(LongForm& form, const LineGroups& series, bool of_items) const {
    std::vector<std::size_t> varying;
    std::vector<std::size_t> steady;
    for (std::size_t i = 0; i < census_.size(); ++i) {
      const bool has_role = i == form.tag || i == form.item || std::ranges::count(form.owners, i) > 0;
      if (has_role || named_like_time(name(i)) || census_[i].steps_by_one) continue;
      if (is_quality(i)) {
        if (!form.quality && !of_items) form.quality = i;  // a part's status is its verdict
      } else if (named_like_unit(name(i)) && census_[i].numbers == 0) {
        form.unit = i;
      } else if (named_like_value(name(i)) && !(of_items && has_word(name(i), "nominal target soll"))) {
        form.values.push_back(i);
      } else if (census_[i].numbers > 0 && !named_like_remark(name(i)) &&
                 !(named_like_id(name(i)) && census_[i].whole)) {
        (series.settles(cells(i)) ? steady : varying).push_back(i);
      }
    }
    if (form.values.empty() && varying.empty()) {
      if (steady.size() == 1) form.values = steady;
      if (steady.empty() && form.quality && census_[*form.quality].numbers > 0)
        form.values = {*std::exchange(form.quality, {})};
      return !form.values.empty();
    }
    const bool is_named = !form.values.empty();
    if (of_items) std::ranges::stable_partition(varying, [&](std::size_t i) { return series.separates(cells(i)); });
    form.values.insert(form.values.end(), varying.begin(), varying.end());
    const std::size_t first = form.values.front();
    std::erase_if(form.values, [&](std::size_t i) {
      return i != first && fill_the_same_lines(i, first) &&
             (series.derives(cells(i), cells(first)) || (of_items && is_mostly_zero(i)) ||
              (of_items && is_named && has_word(name(i), "tol tolerance dev deviation")));
    });
    for (std::size_t i = 0; i < form.values.size(); ++i) {
      const auto clashes = [&](std::size_t other) { return fill_the_same_lines(other, form.values[i]); };
      if (std::ranges::any_of(std::span(form.values).first(i), clashes)) return false;
    }
    return true;
  }

  bool fill_the_same_lines(std::size_t one, std::size_t other) const {
    return std::ranges::any_of(order_,
                               [&](std::size_t line) { return !std::isnan(cells(one)[line] + cells(other)[line]); });
  }

  /// As the amount by which a feature is out of tolerance is.
  bool is_mostly_zero(std::size_t column) const {
    return static_cast<std::size_t>(
               std::ranges::count_if(cells(column), [](double cell) { return std::abs(cell) > 0; })) *
               5 <
           table_.rows();
  }

  bool has_evidence(const LongForm& form, const LineGroups& series, bool of_items) const {
    const bool tag_word = named_like_tag(name(form.tag));
    const bool both_words = tag_word && named_like_value(name(form.values.front()));
    if (model_ != nullptr && (both_words || holds_known_tag(form.tag))) return true;
    if (series.count > Words::kMost) return both_words;
    const bool recur = series.count * 3 <= table_.rows() * 2;
    const bool separated = series.separates(cells(form.values.front()));
    if (of_items) return recur && (both_words || separated);
    if (both_words && (recur || table_.times.front() == table_.times.back())) return true;
    const TagRhythm rhythm(table_.times, order_, series);
    return rhythm.shared_stamps || rhythm.sorted_by_tag || (rhythm.regular && (rhythm.in_bursts || tag_word)) ||
           (rhythm.interleaved && separated && (rhythm.uneven || tag_word));
  }

  std::optional<LongForm> with_tag(std::size_t tag) const {
    LineGroups series = LineGroups::by(cells(tag));
    LongForm form{.tag = tag, .item = item_column(tag, series)};
    const bool of_items = form.item || !table_.ids.empty();
    if (!table_.ids.empty()) {
      const LineGroups items = LineGroups::by(table_.ids);
      const bool has_features = items.count * 3 <= table_.rows() * 2 || (model_ != nullptr && holds_known_tag(tag));
      if (!has_features || items.repeats_within(series) > 4 * kRareRepeats) return std::nullopt;
    }
    if (!of_items && table_.times.empty()) return std::nullopt;
    if (!of_items) add_owners(form, series);
    if (!assign_columns(form, series, of_items) || !has_evidence(form, series, of_items)) return std::nullopt;
    if (form.quality) form.good_quality = usual_quality(table_.columns[*form.quality]);
    return form;
  }

  const RawTable& table_;
  const Schema* model_;
  std::vector<Census> census_;
  std::vector<std::size_t> order_;  // of the lines in time
  std::set<std::string> known_tags_;
};

}  // namespace

LongLayout LongForm::layout_in(const RawTable& table) const {
  const auto name = [&](std::optional<std::size_t> column) { return column ? table.columns[*column].name : ""; };
  LongLayout layout{.tag = name(tag), .unit = name(unit), .quality = name(quality), .good_quality = good_quality};
  std::ranges::transform(owners, std::back_inserter(layout.owners), name);
  std::ranges::transform(values, std::back_inserter(layout.values), name);
  return layout;
}

std::optional<LongForm> find_long_form(const RawTable& table, const Schema* model) {
  if (model != nullptr && model->long_layout && !(table.times.empty() && table.ids.empty())) {
    if (auto form = form_of(*model->long_layout, table)) return form;
  }
  const auto may_be_tag = [](const RawColumn& column) {
    return !column.words.list().empty() || named_like_tag_code(column.name);
  };
  if (table.rows() == 0 || table.columns.size() > kWidestLongForm || std::ranges::none_of(table.columns, may_be_tag))
    return std::nullopt;
  return LongFormFinder(table, model).find();
}

}  // namespace andon::data
