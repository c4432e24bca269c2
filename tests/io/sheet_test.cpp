#include <cmath>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/core/error.hpp>
#include <yoke/io/sheet.hpp>
#include <yoke/io/sheet/missing.hpp>

#include "scratch.hpp"

namespace yoke::test {
namespace {

using io::Sheet;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;
using testing::ThrowsMessage;

class Sheets : public WithFiles {
 protected:
  Sheet read(const std::string& bytes, const std::vector<std::string>& markers = {}) {
    return {file("t.csv", bytes), cpu, {{"x", "y", "z"}, markers}};
  }

  static std::vector<double> numbers(const Sheet& sheet, std::string_view name) {
    return sheet.numbers(sheet.column(name));
  }

  /// The file that `sheet` becomes when a column of halves is added.
  std::string rewritten(const Sheet& sheet, const std::string& name = "out.csv") {
    const std::vector<double> halves(sheet.rows(), 0.5);
    io::OutputFile out(folder / name);
    io::write_sheet(out, sheet, {{"h", halves}});
    return content(folder / name);
  }
};

TEST_F(Sheets, AreReadHoweverTheyWereSaved) {
  for (const char* bytes : {
           "x,y,z\n1.5,2,-3.25\n4,5000,6\n",
           "\xef\xbb\xbfx;y;z\r\n1,5;2;-3,25\r\n4;5000;6",
           " X \t\"y \"\tZ\n1.5\t2\t-3.25\n4\t5e3\t6\n",
           "\"x\",\"y\",\"z\"\n\"1,5\",\"2\",\" -3,25 \"\n\"4\",\"5000\",\"6\"\n",
           "\"\",\"x\",\"y\",\"z\"\n\"1\",1.5,2,-3.25\n\"2\",4,5000,6\n",
           "\"x\" \"y\" \"z\"\n\"7\" 1,5 2 -3,25\n\"3\" 4 5000 6\n",
           "x\ty\tz\n1\t1.5\t2\t-3.25\n2\t4\t5000\t6\n",
           "Soil, wet\nby Ann, Bo, Cy\nYear;2020\n\nx;y;z\n1,5;2;-3,25\n4,0;5000;6\n",
           "x,easting\ny,northing\n,,\nx,y,z\n1.5,2,-3.25\n4,5000,6\n",
           "# x y z\n1.5 2 -3.25\n4 5000 6\n",
           "# Columns: x; y; z\n# by Ann\n1.5,2,-3.25\n4,5000,6\n",
           "Survey\n3 2 1 1\nX         m\ny\nz ppm\n1.5 2 -3.25\n4 5000 6\n",
           "id x y z\n7 1.5 2 -3.25\n#about the next\n%8 4 5000 6\n",
           "#,x,y,z\n1,1.5,2,-3.25\n2,4,5000,6\n",
           "id,x,y,z,note\n#1,1.5,2,-3.25,\n#2,4,5000,6,wet\n",
           "note,z,y,x\n\"a,b\n1,2,3\",-3.25,2,1.5\n5\" deep,6,5000,4\n",
           ",x,y,z,,\n,1.5,2,-3.25,,\n\n,4,5000,6,,\n,,,,,\n,,,,,\n",
           "x,y,z,note\n1.5,2,-3.25\n4,5000,6,wet\n",
           "x;y;z\n1,5;2;\u22123,25\n4;5000;6\n",
           "sep=;\nx;y;z\n1.5;2;-3,25\n4;5000;6\n",
       }) {
    SCOPED_TRACE(bytes);
    const Sheet sheet = read(bytes);
    EXPECT_THAT(numbers(sheet, "x"), ElementsAre(1.5, 4));
    EXPECT_THAT(numbers(sheet, "y"), ElementsAre(2, 5000));
    EXPECT_THAT(numbers(sheet, "z"), ElementsAre(-3.25, 6));
  }
}

TEST_F(Sheets, ThatCouldBeMisreadAreRefusedWithTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "t.csv: the file has no rows"},
      {"x,y,z\n1,2,3\n1,2,low\n", "t.csv:3: 'low' in the column 'z' is not a number; if it stands"},
      {"x,y,z\nm,m,ppm\n1,2,3\n", "t.csv:2: 'ppm' in the column 'z' is not a number"},
      {"x,y,z\n1,2,-Inf\n", "t.csv:2: the 'z' value '-Inf' is not a finite number"},
      {"x,y,z\n1,2,1e999\n", "t.csv:2: the 'z' value '1e999' is not a finite number"},
      {"x,y,z\n1,2,\"1,234.5\"\n", "without grouping thousands"},
      {"x;y;z\n1;2;1 234,5\n", "without grouping thousands"},
      {"x,y,z\n1.5,2,\"1,234\"\n", "t.csv:2: in the 'z' value '1,234', ',' may mark decimals or"},
      {"x;y;z\n1,5;2;1.234\n", "t.csv:2: in the 'z' value '1.234', '.' may mark decimals or"},
      {"x;y;z\n1;2;0,5\n1;2;0.5\n", "t.csv:3: the column 'z' has a decimal point on line 3 and a"},
      {"x,y,z\n1,2,3\n4,5,6,7\n1,2,3\n", "t.csv:3: this row has 4 fields, but the table has 3"},
      {"x,y,z\n9,2,3,5\n4,5,6,5\n", "t.csv:2: this row has 4 fields"},
      {"x,y,z\n1,2,3\n4,5\n1,2,3\n", "t.csv:3: this row ends before the column 'z'; write NA"},
      {"x,y,z\n1,2,3\n4,5", "t.csv:3: this row ends before the column 'z'; the file seems to be"},
      {"x,y,z,n\n1,2,3,\"open\n", "t.csv:2: a quote is opened here and never closed"},
      {"x,y,z,n\n1,2,3,\"open\n4,5,6,\"shut\"\n", "t.csv:2: a quote is opened here and never"},
      {"x,y,z\n10,2,3,5\n20,5,6,5\n", "t.csv:2: this row has 4 fields, but the header has 3"},
      {"1,2,3\nx,y,z\n4,5,6\n", "t.csv:1: this line is above the header, but looks like a row"},
      {"x;y;z\n1;2;7.909\n", "t.csv:2: in the column 'z', the point in a number like 1.234"},
      {"id,x,y,z\na,1,2,3\nTotal:,1,2,3\nb,1,2,3\n", "t.csv:3: the row 'Total:' seems to sum up"},
      {"site id x y z t\na 1 2 3 4\n", "t.csv:1: the header has more names than any row has"},
      {"# x z y\n# x y z\n1 2 3\n", "t.csv:2: both this comment and an earlier one"},
      {"x,z,y,z\n1,2,3,4\n", "t.csv:1: two columns are named 'z'"},
      {"Title\nx,y,zinc\n1,2,3\n", "there is no column 'z'; the header has 'x', 'y', 'zinc'"},
      {"Title\neast,north,v\n1,2,3\n", "the header has 'east', 'north', 'v'"},
      {"1,2,3\n4,5,6\n", "the file has no header, so its columns are named 1 to 3"},
  };
  for (const auto& [bytes, cause] : cases) {
    const std::string text = bytes;
    EXPECT_THAT([&] { numbers(read(text), "z"); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST_F(Sheets, PreferAnExactNameAndDoNotGuessBetweenOthers) {
  const Sheet sheet = read("x,X,Zinc,ZINC,a,a\n1,2,3,4,5,6\n");
  EXPECT_EQ(sheet.column("x"), 0);
  EXPECT_EQ(sheet.column("X"), 1);
  EXPECT_EQ(sheet.find("lead"), std::nullopt);
  EXPECT_THAT([&] { return sheet.find("zinc"); },
              ThrowsMessage<InputError>(HasSubstr("could be the column 'Zinc' or 'ZINC'")));
}

TEST_F(Sheets, WithoutAHeaderHaveNumberedColumns) {
  const Sheet sheet(file("t.xyz", "1 2 3\n4 5 6\n"), cpu, {{"1", "2", "3"}});
  EXPECT_THAT(numbers(sheet, "3"), ElementsAre(3, 6));
}

TEST_F(Sheets, LearnTheDecimalMarkFromTheirOtherColumns) {
  EXPECT_THAT(numbers(read("x;y;z\n0,5;2;7,909\n"), "z"), ElementsAre(7.909));
  EXPECT_THAT(read("x;y;z\n0.5;2;7.909\n").warnings(), IsEmpty());
}

TEST_F(Sheets, HaveNanForAMissingValue) {
  for (const std::string cell :
       {"", "\"\"", "NA", "na", "NaN", "-nan", "N/A", "#N/A", "NULL", "-9999,0", "ND", "inf"}) {
    const Sheet sheet = read("z;x;y\n" + cell + ";1;2\n1;2;3\n", {"-9999", "nd", "Inf"});
    EXPECT_THAT(numbers(sheet, "z"), ElementsAre(IsNan(), 1)) << cell;
  }
}

TEST_F(Sheets, KnowTheLineOfEachRow) {
  const Sheet sheet = read("Title\nx,y,n\n1,2,\"a\nb\"\n\n,,\n# 3,4,c\n5,6,d\n,,\n");
  EXPECT_THAT(sheet.lines(), ElementsAre(3, 6, 8));
  EXPECT_THAT(sheet.warnings(), ElementsAre(HasSubstr("t.csv:1: the text above the table"),
                                            HasSubstr("t.csv:7: this line and any like it")));
}

TEST_F(Sheets, OfMeasurementsKnowTheirUnitsAndTotals) {
  const Sheet sheet(file("t.csv", "id,x,y,z\n,m,km,1\na,1,2,3\nMean,1,2,3\nb,4,5,6\n"), cpu,
                    {.expected_names = {"x", "y"}, .measurements = io::MeasurementOptions{}});
  EXPECT_THAT(sheet.units(), ElementsAre("", "m", "km", "1"));
  EXPECT_THAT(sheet.lines(), ElementsAre(3, 4, 5));
  EXPECT_THAT(sheet.totals(), ElementsAre(testing::FieldsAre(1, "Mean")));
}

TEST_F(Sheets, AreWrittenCleanWithTheirTextAsItWas) {
  const Sheet sheet =
      read("Title\nid;x;y;n\n007;1,50;NA;\"a;\"\"b\"\"\"\n;;;\n8;-3,5;2;=1+1\n9;1;2;1,5");
  EXPECT_EQ(rewritten(sheet),
            "id,x,y,n,h\n007,1.50,NA,\"a;\"\"b\"\"\",0.5\n,,,,0.5\n8,-3.5,2,'=1+1,0.5\n"
            "9,1,2,\"1,5\",0.5\n");
  EXPECT_THAT(rewritten(sheet, "out.tsv"), HasSubstr("8\t-3.5\t2\t=1+1\t0.5\n"));
}

TEST_F(Sheets, CanHaveTheirGapsFilled) {
  const Sheet sheet = read("x,y,z\n1,2,3.0\n4,5,NA\n6,7,\n");
  const std::vector<double> values{NAN, 0.25, NAN};
  io::OutputFile out(folder / "out.csv");
  io::write_sheet(out, sheet, {{"p", values}}, io::Filling{2, values});
  EXPECT_EQ(content(folder / "out.csv"), "x,y,z,p\n1,2,3.0,NA\n4,5,0.25,0.25\n6,7,,NA\n");
}

TEST_F(Sheets, OfManyBlocksReadBackExactlyWhenCompressed) {
  std::vector<double> values(40'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::tan(static_cast<double>(i));
  io::OutputFile out(folder / "out.csv.zst");
  io::write_sheet(out, {{"x", values}, {"y", values}}, cpu);
  const Sheet sheet(folder / "out.csv.zst", cpu);
  EXPECT_EQ(numbers(sheet, "y"), values);
  EXPECT_EQ(sheet.lines().back(), values.size() + 1);
}

TEST(LikelyMarkers, AreRoundFillValuesFarFromTheRest) {
  const auto markers = [](const std::vector<double>& values) {
    return io::detail::likely_markers(values);
  };
  EXPECT_THAT(markers({3, -9999, NAN, 5, -9999, 9.96921e36}), ElementsAre(-9999, 9.96921e36));
  EXPECT_THAT(markers({113, 1839, -999}), ElementsAre(-999));
  EXPECT_THAT(markers({113, 1839, 999}), IsEmpty());
  EXPECT_THAT(markers({1, 2, 12345}), IsEmpty());
  EXPECT_THAT(markers({1e20, 2e20}), IsEmpty());
  EXPECT_THAT(markers({1e20, 2e20, -9999}), ElementsAre(-9999));
  EXPECT_THAT(markers({-3, 5, -999.9F, 8888}), ElementsAre(-999.9F, 8888));
}

TEST_F(Sheets, FilesThatWereJoinedMayRepeatTheirHeader) {
  const Sheet sheet = read("\xef\xbb\xbfx,y\n1,2\n\xef\xbb\xbfx,y\n3,4\n");
  EXPECT_THAT(numbers(sheet, "x"), ElementsAre(1, 3));
  EXPECT_THAT(sheet.lines(), ElementsAre(2, 4));
}

}  // namespace
}  // namespace yoke::test
