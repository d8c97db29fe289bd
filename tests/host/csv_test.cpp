// Text in a table stays text in a spreadsheet, and ordinary names stay as they are.
#include "host/io/csv.h"

#include "host/core/error.h"
#include "host/core/text.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

TEST_CASE("only what a spreadsheet would convert gets an apostrophe") {
  const auto cell = [](const std::string& text) { return csv_text({{"a"}, {{{"a", text}}}}).substr(6); };
  for (const std::string name : {"deciduous2", "marmoset01", "junior 3", "may_2", "01_molar", "3rd molar",
                                 "sub-01", "e", "T1", "PM1", "E2", "true north", "/scans/1.nii", "Zähne"})
    CHECK(cell(name) == '"' + name + "\"\r\n");
  for (const std::string text :
       {"=1+1", "+x",         "-x",       "@x",   "\t=x",  " =x",   "007",     "1e5",  "(5)",  "5%",
        "1,5",  "2020-01-02", "10:30 PM", "MAR1", "sept2", "1-Dec", "March 3", "TRUE", "#N/A", "'x"})
    CHECK(cell(text) == "\"'" + text + "\"\r\n");
}

TEST_CASE("a table's separator is the one beside the heading name") {
  using Rows = std::vector<std::vector<std::string>>;
  CHECK(parse_csv("size, in mm, at most;name\r\n1,5;a\r\n") ==
        Rows{{"size, in mm, at most", "name"}, {"1,5", "a"}});
  CHECK(parse_csv("\"name\",b;c;d\n1,2\n") == Rows{{"name", "b;c;d"}, {"1", "2"}});
  CHECK(parse_csv("\"name\"\tb,c\n") == Rows{{"name", "b,c"}});
}

TEST_CASE("quotation marks count only at the start of an entry") {
  using Rows = std::vector<std::vector<std::string>>;
  CHECK(parse_csv("5\" tall,\"a\"\"\n\"\"\",\"\",\rb") == Rows{{"5\" tall", "a\"\n\"", "", ""}, {"b"}});
  CHECK_THROWS_AS(parse_csv("a,\"b"), InputError);
}

TEST_CASE("a user's signed number stays a number, and a formula becomes text") {
  CHECK(csv_users_cell("-1.234,5") == "\"-1.234,5\"");
  CHECK(csv_users_cell("-1+A2") == "\"'-1+A2\"");
}

TEST_CASE("bytes that are not UTF-8 are escaped, and come back") {
  const std::string text = "ä%\xE4 \xED\xA0\x80\xC0\xAF\xC3";
  CHECK(escaped_bytes(text, "%") == "ä%25%E4 %ED%A0%80%C0%AF%C3");
  CHECK(unescaped_bytes(escaped_bytes(text, "%")) == text);
}

}  // namespace gpuseg::test
