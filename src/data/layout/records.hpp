#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "data/formats/rows.hpp"
#include "data/layout/header.hpp"
#include "data/layout/last_cells.hpp"

namespace andon::data {

struct Heading {
  std::string name;  // unique, as fold() compares
  std::string unit;
  bool named = true;  // false for column_1 and so on
};

/// A file, or a stream so far, that has no data rows.
class NoRows : public Error {
 public:
  explicit NoRows(const Error& error) : Error(error) {}
};

/// The data rows of a file, one cell per heading: without titles, comments, repeated headers and footers.
class Records {
 public:
  /// `model` may be null.
  Records(const InputFile& file, const std::string& encoding, const Context& ctx, const Schema* model = nullptr);

  const std::vector<Heading>& headings() const { return headings_; }
  /// The first data rows; never none.
  const std::vector<StoredRow>& sample() const { return sample_; }
  const Format& format() const { return format_; }
  double fraction_read() const { return source_->fraction_read(); }

  /// From the first data row on. False at the end, where skipped lines are reported.
  bool next(Row& row);
  /// At the end: the rows that were left out, or lost a cell, although they may have held true readings.
  std::size_t unread_rows() const { return unread_rows_ + source_->unread_rows(); }
  void spare_text(std::span<const std::size_t> measured, std::optional<std::size_t> time) {
    source_->spare_text(measured, time);
  }

 private:
  enum class Verdict { data, skip, perhaps_footer, summary };

  void read_head();
  void name_columns();
  void merge_trend_pairs();
  void fill_sample();
  bool next_unfiltered(Row& row);
  bool next_record(Row& row);
  Verdict judge(const Row& row) const;
  bool repeats_head(const Row& row) const;
  bool starts_other_table(const Row& row) const;
  bool may_be_untimed_footer(const Row& row, std::string_view first) const;
  bool is_plainly_summary(const Row& row, std::string_view first) const;
  void hold(const Row& row, Verdict verdict);
  std::string_view time_cell(const Row& row) const;
  void skip(const Row& row);
  bool fit_to_headings(Row& row);
  bool fits(const Row& row) const;
  void release_held();
  void reject_ragged(const Row& row) const;
  void check_last_cell(Row& row);
  void report_skipped();

  const InputFile& file_;
  const Context& ctx_;
  KnownNames known_;
  bool expects_numbers_;
  std::unique_ptr<RowSource> source_;
  Format format_;
  Header header_;
  std::size_t needed_cells_ = 0;  // up to the last name
  std::vector<Heading> headings_;
  std::vector<StoredRow> head_;
  std::size_t head_position_ = 0;
  std::vector<StoredRow> sample_;
  std::size_t sample_position_ = 0;
  std::deque<StoredRow> held_;      // footers, unless data follows
  std::deque<StoredRow> released_;  // held rows that data followed
  std::optional<StoredRow> shown_;
  std::set<std::string, std::less<>> ordinary_words_;    // such as "max", once it has led a row amid the data
  std::set<std::string, std::less<>> unreadable_times_;  // what data rows have in the time's place
  std::set<std::string> folded_names_;
  std::string note_;  // a last cell that was joined again
  LastCells last_cells_;
  std::size_t unread_rows_ = 0;
  bool any_untimed_ = false;    // among the data rows
  bool holds_summary_ = false;  // held_ has a row that is surely one
  bool after_header_ = false;   // the last row repeated the header
  bool any_data_ = false;
  std::size_t skipped_ = 0;
  std::string first_skipped_;
};

}  // namespace andon::data
