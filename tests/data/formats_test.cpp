// File formats, layouts and bad input.
#include <unistd.h>
#include <zip.h>

#include <array>
#include <map>

#include "core/hash.hpp"
#include "data/reading.hpp"

namespace andon::testing {
namespace {

using namespace std::string_literals;

using Formats = Reading;
using BadInput = Reading;

constexpr std::string_view kPlain = "time,a,b|2024-03-13 06:00:00,1.5,1200|2024-03-13 06:01:00,-2.25,7";

TEST_F(Formats, EveryDialectGivesTheSameTable) {
  for (const char* text : {
           "time,a,b\n2024-03-13 06:00:00,1.5,1200\n2024-03-13 06:01:00,-2.25,7",
           "\xEF\xBB\xBFtime,a,b\r\n2024-03-13T06:00:00Z,1.5,1200\r\n\r\n2024-03-13T07:01:00+01:00,-2.25,7\r\n",
           "time\ta\tb\r13/03/2024 06:00\t1.5\t1,200\r13/03/2024 06:01\t\u22122.25\t7\r",
           "sep=;\ntime;a;b;\n13.03.24 06:00;1,5;1.200,0;\n13.03.24 06:01;2,25-;7;\n;;;\n",
           "time | a | b\n3/13/2024 6:00 AM | +1.5 | 1 200\n3/13/2024 6:01 AM | (2.25) | \uff17\n",
           "\"time\",\"a\",\"b\"\n\"13-Mar-24 06:00\",\"1,5\",\"1200\"\n\"Mar 13, 2024 06:01\",\"-2,25\",\"7\"\n",
           "# time a b\n2024-03-13 06:00:00   1.5 1.2e3\n# restart\n2024-03-13 06:01:00 -2.25 7\n",
           "Log\nSite:,N\nRows,2\n\ntime,a,,b\n45364.25,1.5,,1200\n45364.25069444,-2.25,,7\nSum,0,,1207\nEnd\n",
           "time\ta\tb\tComment\n2024-03-13 06:00:00\t1,5\t1200,0\tgo\n2024-03-13 06:01:00\t-2,25\t7,0\n",
           "time,a,b\n1710309600000,1.5,1200\ntime,a,b\n1710309660000,-2.25,7\n",
           "time,a,b\n20240313060000,1.5 bar,1200\n20240313060100,-2.25 bar,7\n",
           "{\"time\":1710309600,\"a\":1.5,\"b\":1200}\n\n{\"b\":\"7\",\"a\":-2.25,\"time\":1710309660}\n",
       }) {
    EXPECT_EQ(shown(read(text)), kPlain) << text;
    EXPECT_EQ(shown(read(gzipped(text))), kPlain) << text;
  }
}

TEST_F(Formats, SourceDescribesTheStoredBytes) {
  const std::string bytes = gzipped("a;b\n1,5;2\n") + gzipped("2,5;3\n");
  const Source source = load(bytes).source;
  EXPECT_EQ(source.format, "CSV, semicolons, decimal comma, gzipped");
  EXPECT_EQ(source.sha256, sha256(bytes));
  EXPECT_EQ(source.rows, 2);
}

TEST_F(Formats, ReadsAPipeOnStandardInput) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::string bytes = gzipped("a,b\n1.5,2\n");
  ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), bytes.size());
  close(ends[1]);
  const int original = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  const std::string table = shown(read_table("-", {}, {}).table);
  dup2(original, STDIN_FILENO);
  close(original);
  close(ends[0]);
  EXPECT_EQ(table, "a,b|1.5,2");
}

TEST_F(Formats, QuotesHoldSeparatorsAndLineBreaks) {
  EXPECT_EQ(shown(read("\"a,1\",kind\n1.5,\"x\r\n\"\"y\"\"\"\n2.5,5\" pipe\n")), "a,1,kind|1.5,x\n\"y\"|2.5,5\" pipe");
}

TEST_F(Formats, AQuoteThatIsNeverClosedSwallowsNoRows) { EXPECT_EQ(read("a,b\n1,\"x\n2,y\n3,\"z\n4,y\n").rows(), 4); }

TEST_F(Formats, NotesMayHoldSeparatorsButNumbersMayNot) {
  EXPECT_EQ(shown(read("a;Remark\n1,5;oil; filter; belt\n2,5\n3;\n")), "a|1.5|2.5|3");
  EXPECT_TRUE(says(refused("a,notes\n1,5,oil\n2,\n"), {"line 2", "3 cells"}));
}

TEST_F(Formats, StatisticsBelowOrAmidTheRowsAreSkipped) {
  const std::string day = lines("time,a", 20, [](int i) { return fmt::format("{},{}", at(i), wobble(i)); });
  EXPECT_EQ(read(day + "Daily total,9\nSpread,9\n" + at(20) + ",7\nÉcart type,9\nP95,9\n3σ,9\n").rows(), 21);
  const Dataset unlabelled = load(day + ",999\n");
  EXPECT_EQ(std::pair(unlabelled.table.rows(), unlabelled.source.unread_rows), std::pair(20UL, 1UL));
}

TEST_F(Formats, ASecondTableIsRefused) {
  EXPECT_TRUE(says(refused("a,b\n1.5,2\n1,3\n2,2\nb,a\n2,1.5\n"), {"line 5", "another table"}));
  EXPECT_TRUE(
      says(refused("a,b\nbar,K\n1.5,2\n1,3\n2,2\n1,1\n3,3\na,b\npsi,K\n2,1.5\n3,1\n2,3\n1,2\n"), {"line 9", "units"}));
}

TEST_F(Formats, UnitsAreConvertedOrRefused) {
  const Table history = read("heat,power,flow\n°C,,m3/h\n20,900 W,1.5\n30,1.5 kW,2\n");
  EXPECT_EQ(shown(history), "heat,power,flow|20,900,1.5|30,1500,2");
  EXPECT_EQ(shown(read("light,count\n900 lx,950\n1.5 klx,1.2 K\n")), "light,count|900,950|1500,1200");
  const Table later = stream("heat,power,flow\n[deg F],MW,l/min\n212,0.5,50\n", history.schema);
  EXPECT_NEAR(later.values[0][0], 100, 1e-9);
  EXPECT_NEAR(later.values[1][0], 5e5, 1e-6);
  EXPECT_NEAR(later.values[2][0], 3, 1e-9);
  EXPECT_TRUE(says(refusal([&] { stream("heat,power,flow\n°C,W,kg/h\n1,2,3\n", history.schema); }),
                   {"'flow'", "kg/h", "m3/h"}));
}

TEST_F(Formats, HeadersThatAreAbsentRepeatedOrNumeric) {
  EXPECT_EQ(shown(read("  1.5e0  2\n  2.5  4\n")), "column_1,column_2|1.5,2|2.5,4");
  EXPECT_TRUE(says(warned(), {"no header"}));
  EXPECT_EQ(shown(read("a,A,,a\n1.5,2,3,4\n")), "a,A (2),column_3,a (3)|1.5,2,3,4");
  EXPECT_EQ(shown(read("0,1,2\n4.5,2,3\n4,1,3\n")), "0,1,2|4.5,2,3|4,1,3");
  EXPECT_EQ(shown(read("time,1,2\n2024-03-13,4.5,2\n")), "time,1,2|2024-03-13 00:00:00,4.5,2");
  EXPECT_EQ(shown(read("Pump,Pump,Tank\nflow,head,level\n1.5,2,3\n")), "flow,head,level|1.5,2,3");
  EXPECT_EQ(shown(read("flow\n1,5\n2,25\n")), "flow|1.5|2.25");
  EXPECT_EQ(shown(read("a,b\nBad,Bad\n1.5,2\n2.5,3\n")), "a,b|_,_|1.5,2|2.5,3");
  EXPECT_EQ(shown(read("id,load,line\nn0,NaN,A\nn1,1.5,B\nn2,2.5,A\nn3,2,B\n")),
            "id,load,line|n0,_,A|n1,1.5,B|n2,2.5,A|n3,2,B");
}

TEST_F(Formats, LoggerHeaders) {
  const std::string expected = "Temp,Flow|2024-03-13 06:00:00,21.5,3|2024-03-13 06:01:00,_,4|2024-03-13 06:02:00,22,2";
  const Table toa5 = read(R"("TOA5","Station","CR1000","1234","Std.32","CPU:a.CR1","567","Table1"
"TIMESTAMP","RECORD","Temp","Flow"
"TS","RN","Deg C","l/s"
"","","Avg","Smp"
"2024-03-13 06:00:00",0,21.5,3
"2024-03-13 06:01:00",1,"NAN",4
"2024-03-13 06:02:00",2,22,2
)");
  EXPECT_EQ(shown(toa5), "TIMESTAMP," + expected);
  EXPECT_EQ(toa5.schema.columns[0].unit, "Deg C");

  const Table plc = read(
      "CSV-Export;Version:1.01;Separator:Semicolon;DecimalChar:Comma\nDevice;FP7\nStart;13.03.2024\n\n"
      "Date;Time;Temp;Flow\n;;[°C];[l/s]\n;;Oven temperature, zone one;Coolant flow at the inlet\n"
      "13.03.2024;06:00:00;21,5;3\n13.03.2024;06:01:00;-;4\n13.03.2024;06:02:00;22;2\n");
  EXPECT_EQ(shown(plc), "Date," + expected);
  EXPECT_EQ(plc.schema.columns[0].unit, "°C");
}

TEST_F(Formats, NumbersAmongTheHeaderLinesAreNotData) {
  const Table inverter =
      read(lines("CSV-Export;Version:1;Separator:Semicolon;DecimalChar:Comma\n\n;WR21;WR21\n;200;200\n"
                 ";Pac;Uac\n;Analog;Analog\ndd.MM.yyyy HH:mm;W;V",
                 20, [](int i) { return fmt::format("13.03.2024 06:{:02};1,5;2", i); }));
  EXPECT_EQ(shown(inverter.slice(0, 1)), "column_1,Pac,Uac|2024-03-13 06:00:00,1.5,2");
  EXPECT_EQ(inverter.schema.columns[0].unit, "W");
  EXPECT_EQ(shown(read("part,width\nUSL,6\nLSL,4\nP1,5.5\n", {.id = "part"})), "width|5.5");
  EXPECT_TRUE(says(warned(), {"2 lines", "'USL'"}));
}

TEST_F(Formats, TrendPairs) {
  const std::string header = "A Time;A ValueY;B Time;B ValueY;C Time;C ValueY\n";
  EXPECT_EQ(shown(read(header + fmt::format("{0};1.5;{0};2;;\n{0};2.5;{0};1;;\n", at(0)))),
            fmt::format("Time,A,B|{0},1.5,2|{0},2.5,1", at(0)));
  EXPECT_EQ(shown(read(header + fmt::format("{};1.5;{};2;;\n{};2.5;{};1;;\n", at(0), at(2), at(60), at(62)))),
            fmt::format("Time,A,B|{},1.5,2|{},2.5,1", at(0), at(60)));
}

TEST_F(Formats, UnclearThousandsAreSettledOrRefused) {
  EXPECT_EQ(shown(read("a;b\n1,234;5,678\n")), "a,b|1.234,5.678");
  EXPECT_EQ(shown(read("a\tb\n987\t5\n1,234\t6\n")), "a,b|987,5|1234,6");
  EXPECT_EQ(shown(read("a;b\n987;5\n1.234;6\n")), "a,b|987,5|1234,6");
  EXPECT_TRUE(says(refused("a\tb\n1,234\t6\n"), {"line 2", "'a'", "--decimal"}));
  EXPECT_EQ(shown(read("a\tb\n1,234\t6\n", {.decimal = "comma"})), "a,b|1.234,6");
  const Schema schema = read("a,b\n1.25,1500\n1.5,1700\n").schema;
  EXPECT_EQ(shown(stream("a\tb\n1,234\t1,600\n", schema)), "a,b|1.234,1600");
}

TEST_F(Formats, OtherEncodingsMustBeNamed) {
  EXPECT_TRUE(says(refused("a,b\n1,x\n2,\xD6l\n"), {"line 3", "--encoding NAME"}));
  EXPECT_EQ(shown(read("\xD6l,b\n1.5,2\n", {.encoding = "latin1"})), "Öl,b|1.5,2");
  const std::string utf16 = "\xFF\xFE\xD6\0l\0\n\0\x31\0\n\0"s;
  EXPECT_TRUE(says(refused(utf16), {"line 1", "--encoding NAME"}));
  EXPECT_EQ(shown(read(utf16, {.encoding = "utf-16"})), "Öl|1");
  EXPECT_TRUE(says(refused(utf16 + "x", {.encoding = "utf-16"}), {"line 3", "utf-16"}));
  EXPECT_TRUE(says(refused("a\n1\n", {.encoding = "klingon"}), {"klingon", "--encoding"}));
}

TEST_F(Formats, JsonLinesFlattenAndMayOmitKeys) {
  EXPECT_EQ(shown(read(R"({"a":{"b":1.5,"c":[2,true]},"d":NaN}
{"d":3,"e":"NaN x","a":{"b":null}})")),
            "a.b,a.c.0,a.c.1,d,e|1.5,2,1,_,_|_,_,_,3,NaN x");
  const Table late = read(lines("", 3000, [](int i) { return i < 2999 ? R"({"a":1.5})"s : R"({"z":4})"s; }));
  EXPECT_EQ(late.values.at(1).back(), 4);
}

class Workbooks : public Reading {
 protected:
  std::string zipped(const std::map<std::string, std::string>& parts) const {
    const std::string path = folder.path("book.xlsx");
    zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : parts) {
      zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
    }
    zip_close(archive);
    return contents(path);
  }

  /// A cover sheet, then `rows`. Style 1 is a date, 2 a number whose unit has an h, 3 a duration and 4 a clock.
  std::string book(const std::string& rows, const std::string& properties = "",
                   const std::string& cover = "<row><c t='inlineStr'><is><t>Report</t></is></c></row>") const {
    return zipped({
        {"xl/workbook.xml", "<workbook xmlns:r='r'><workbookPr " + properties +
                                "/><calcPr fullCalcOnLoad='1'/><sheets><sheet name='Cover' r:id='1'/><sheet name='Log' "
                                "r:id='2'/></sheets></workbook>"},
        {"xl/_rels/workbook.xml.rels",
         "<Relationships><Relationship Id='1' Type='x/worksheet' Target='1.xml'/>"
         "<Relationship Id='2' Type='x/worksheet' Target='/xl/2.xml'/><Relationship Id='3' Type='x/styles' "
         "Target='s.xml'/>"
         "<Relationship Id='4' Type='x/sharedStrings' Target='t.xml'/></Relationships>"},
        {"xl/s.xml",
         "<styleSheet><numFmt numFmtId='164' formatCode='[$-407]dd/mm/yyyy hh:mm'/>"
         "<numFmt numFmtId='165' formatCode='&quot;h&quot; 0.0'/><cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>"
         "<cellXfs><xf numFmtId='0'/><xf numFmtId='164'/><xf numFmtId='165'/><xf numFmtId='46'/>"
         "<xf numFmtId='21'/></cellXfs></styleSheet>"},
        {"xl/t.xml", "<sst><si><r><t>ti</t></r><r><t>me</t></r><rPh><t>x</t></rPh></si><si><t>a</t></si></sst>"},
        {"xl/1.xml", "<worksheet>" + cover + "</worksheet>"},
        {"xl/2.xml", "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"},
    });
  }

  const std::string header_ =
      "<row r='3'><c r='B3' t='s'><v>0</v></c><c t='s'><v>1</v></c><c r='E3' t='inlineStr'><is><t>b</t></is></c></row>";
};

TEST_F(Workbooks, CellsOfEveryKind) {
  const std::string rows = header_ +
                           "<row><c r='B4' s='1'><v>45364.25</v></c><c s='2'><f>1+0.5</f><v>1.5</v></c>"
                           "<c r='E4' t='b'><v>1</v></c></row>"
                           "<row><c r='B5' s='1'><v>45364.250694444445</v></c><c t='e'><v>#DIV/0!</v></c></row>";
  EXPECT_EQ(shown(read(book(rows))), "time,a,b|2024-03-13 06:00:00,1.5,1|2024-03-13 06:01:00,_,_");
  EXPECT_TRUE(says(warned(), {"'Log'", "'Cover'", "#DIV/0!"}));
  const Table mac = read(book(rows, "date1904='1'"));
  EXPECT_EQ(format_time(mac.times[0], Clock::calendar), "2028-03-14 06:00:00");
  EXPECT_EQ(stream(book(rows), mac.schema, {.chunk_rows = 1}).times, (std::vector{kMarch13, kMarch13 + 60}));
}

TEST_F(Workbooks, DurationsAreSeconds) {
  std::string rows = header_;
  for (const char* cells : {"25</v></c><c s='3'><v>1.5</v></c><c/><c s='4'><v>0.0005",
                            "5</v></c><c s='3'><v>0.001</v></c><c/><c s='4'><v>0.001",
                            "75</v></c><c s='3'><v>0.5</v></c><c/><c s='4'><v>0.00025"})
    rows += fmt::format("<row><c r='B1' s='1'><v>45364.{}</v></c></row>", cells);
  const Table table = read(book(rows));
  EXPECT_EQ(table.values.at(0), (std::vector{129600.0, 86.4, 43200.0}));
  EXPECT_EQ(table.values.at(1), (std::vector{43.2, 86.4, 21.6}));
}

TEST_F(Workbooks, AFormulaWithoutAResultIsRefused) {
  for (const char* result : {"", "<v>0</v>"}) {
    const std::string bytes =
        book(header_ +
             fmt::format("<row><c r='B4' s='1'><v>45364.25</v></c><c><f>E4*2</f>{}</c><c r='E4'><v>1.5</v></c></row>",
                         result));
    EXPECT_TRUE(says(refused(bytes), {"'a'", "formula", "--ignore"}));
    EXPECT_EQ(shown(read(bytes, {.ignore = {"a"}})), "time,b|2024-03-13 06:00:00,1.5");
  }
}

TEST_F(Workbooks, SheetsWithOneHeaderAreOneTable) {
  const auto sheet = [&](int day) {
    return header_ +
           fmt::format("<row><c r='B4' s='1'><v>{}.25</v></c><c><v>1.5</v></c><c r='E4'><v>2</v></c></row>", day);
  };
  EXPECT_EQ(read(book(sheet(45365), "", sheet(45364))).times, (std::vector{kMarch13, kMarch13 + 86400}));
}

TEST_F(Workbooks, BadOnesAreRefused) {
  const std::string good = book(header_ + "<row><c r='C4'><v>1</v></c></row>");
  EXPECT_TRUE(says(refused(good.substr(0, good.size() / 2)), {"truncated"}));
  EXPECT_TRUE(says(refused(book("<row>")), {"not valid XML"}));
  EXPECT_TRUE(says(refused(book("<row><c t='s'><v>9</v></c></row>")), {"damaged"}));
  EXPECT_TRUE(says(refused(book(std::string(17 << 20, ' '))), {"would unpack to 17 MB", "CSV"}));
  EXPECT_TRUE(says(refused(zipped({{"a.csv", "a\n1\n"}})), {"not an .xlsx", "Unpack"}));
  EXPECT_TRUE(says(refused("\xD0\xCF\x11\xE0\xA1"), {".xls", "Save it as .xlsx"}));
}

TEST_F(BadInput, NamesTheFileThePlaceAndTheRemedy) {
  const std::string rows = lines("a,b,c", 3000, [](int i) { return fmt::format("{},2,3", wobble(i)); });
  EXPECT_TRUE(says(refusal([&] { read_table(folder.path("no.csv"), {}, {}); }), {"no.csv", "cannot be opened"}));
  EXPECT_TRUE(says(refusal([&] { read_table(folder.path(), {}, {}); }), {"folder"}));
  EXPECT_TRUE(says(refused(""), {"plant.csv", "empty"}));
  EXPECT_TRUE(says(refused("\n \n"), {"empty"}));
  EXPECT_TRUE(says(refused("a,b\n"), {"no data rows"}));
  EXPECT_TRUE(says(refused(gzipped(rows).substr(0, 60)), {"gzip", "truncated"}));
  EXPECT_TRUE(says(refused(rows + "1.5,2"), {"line 3002", "truncated", "Delete"}));
  EXPECT_TRUE(says(refused("k,a,b\nx,1,2\ny,2,3\nz"), {"line 4", "truncated"}));
  EXPECT_TRUE(says(refused(rows + "1,2,3,4\n1,2,3\n"), {"line 3002", "4 cells", "3 columns"}));
  EXPECT_TRUE(says(refused("a,b,c\n1,2,3\noops\n1,2,3\n"), {"line 3", "1 cell"}));
  EXPECT_TRUE(says(refused("a,b\n1,5,2,5\n3,5,4,5\n"), {"line 2", "4 cells"}));
  EXPECT_TRUE(says(refused("\x7F"s + "ELF\2\1\1\0\0\0\0\0"s), {"binary"}));
  EXPECT_TRUE(says(refused("{\"a\":1}\n{\"a\":"), {"line 2", "truncated"}));
  EXPECT_TRUE(says(refused("[{\"a\":1}]"), {"JSON array", "one object to a line"}));
}

TEST_F(BadInput, UnknownColumnsInOptions) {
  const std::string text = "a,b\n1.5,x\n";
  EXPECT_TRUE(says(refused(text, {.time = "z"}), {"'z' for --time", "'a' and 'b'"}));
  EXPECT_TRUE(says(refused(text, {.time = "b"}), {"'x'", "not a time"}));
  EXPECT_TRUE(says(refused(text, {.id = "z"}), {"--id"}));
  EXPECT_TRUE(says(refused(text, {.label = "z"}), {"--label"}));
  EXPECT_TRUE(says(refused(text, {.ignore = {"z"}}), {"--ignore"}));
  EXPECT_EQ(shown(read(text, {.label = "z", .named_columns_required = false, .ignore = {"y", "B"}})), "a|1.5");
}

TEST_F(BadInput, Limits) {
  EXPECT_TRUE(says(refused("a" + std::string(20'000, ',') + "\n"), {"20,000 columns"}));
  EXPECT_TRUE(says(refused(std::string(17 << 20, 'x')), {"line 1", "16 MB"}));
  EXPECT_TRUE(says(refused("a,b\n1," + std::string(2 << 20, 'x')), {"line 2", "1 MB"}));
  EXPECT_TRUE(says(refused("{\"a\":" + std::string(100'000, '[')), {"8 levels"}));
}

TEST_F(BadInput, ALastCellThatLooksCutIsLeftOut) {
  const std::string fixed = lines("a,b", 60, [](int i) { return fmt::format("{},{:.3f}", wobble(i), wobble(i) / 7); });
  for (const std::string cell : {"1.", "1", "1.9", "-1.98"}) {
    const std::string cut = fmt::format("{}12.5,{}", fixed, cell);
    const Table table = read(cut);
    EXPECT_TRUE(says(warned(), {"line 62", "'" + cell + "'", "cut"}));
    EXPECT_TRUE(std::isnan(table.values[1].back()));
    stream(cut, table.schema, {.chunk_rows = 7});
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("line 62")));
  }
  const std::string trimmed = lines("a,b", 60, [](int i) { return fmt::format("{},{}", wobble(i), i % 8 * 0.25 + 1); });
  for (const std::string& whole : {fixed + "12.5,1.982", fixed + "12.5,1.9\n", trimmed + "12.5,6"}) {
    read(whole);
    EXPECT_EQ(warned(), "");
  }
  // These could also be true readings, so the file does not count as read whole.
  const std::string speeds = lines("a,b", 60, [](int i) { return fmt::format("1.5,{}", 1480 + i % 9); });
  const std::string modes = lines("a,b", 60, [](int i) { return fmt::format("{},Auto", wobble(i)); });
  for (const std::string& cut : {speeds + "1.5,14", modes + "1.5,Au"}) {
    const Dataset data = load(cut);
    EXPECT_TRUE(std::isnan(data.table.values[1].back()));
    EXPECT_EQ(data.source.unread_rows, 1);
  }
}

TEST_F(BadInput, TimesWithAnOffsetGetOneWarning) {
  for (const std::string header : {"time,a", "date,time,a"}) {
    const auto file = [&](const char* zone) {
      return lines(header, 30, [&](int i) {
        return fmt::format("2024-03-13{}14:{:02}:00{},{}", header == "time,a" ? 'T' : ',', i, zone, wobble(i));
      });
    };
    const Table table = read(file("+08:00"));
    EXPECT_EQ(table.times.front(), kMarch13);
    EXPECT_EQ(parse_time_bound("2024-03-13T14:00+08:00", table.schema, false), kMarch13);
    EXPECT_EQ(warnings.size(), 1);
    EXPECT_TRUE(says(warned(), {"+08:00' on line 2", "UTC"}));
    EXPECT_EQ(parse_time_bound("2024-03-13 14:00", table.schema, false), kMarch13);
    EXPECT_EQ(parse_time_bound("2024-03-13 06:00Z", table.schema, false), kMarch13);
    read(file("+00:00"));
    EXPECT_EQ(warned(), "");
  }
}

TEST_F(BadInput, CancellingStopsTheRead) {
  const Context cancelled{.cancelled = [] { return true; }};
  EXPECT_THROW(read_table(folder.write("a.csv", "a\n1\n"), {}, cancelled), Error);
}

}  // namespace
}  // namespace andon::testing
