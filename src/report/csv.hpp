// Writes output tables as the CSV files of docs/outputs.md.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>

#include "engine/output.hpp"
#include "report/output_folder.hpp"

namespace andon {

/// Quotes the text where CSV needs it, and leads it with an apostrophe where a spreadsheet could run it as a formula.
std::string csv_field(std::string_view text);
void write_csv_header(std::ostream& out, const OutputTable& table);
void write_csv_lines(std::ostream& out, const OutputTable& table);

/// Stages a file for each table.
class CsvFiles final : public OutputSink {
 public:
  explicit CsvFiles(OutputFolder& folder, OutputSink* next = nullptr) : OutputSink(next), folder_(folder) {}

  HeatMapSink heat_maps() override;

 private:
  void take(const OutputTable& part) override;

  OutputFolder& folder_;
  std::map<std::string, std::ostream*> files_;
};

}  // namespace andon
