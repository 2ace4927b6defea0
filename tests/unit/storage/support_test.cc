#include <gtest/gtest.h>

#include "support/archive.h"
#include "support/sha256.h"
#include "support/text.h"

namespace opkiln {
namespace {

namespace fs = std::filesystem;

TEST(Sha256, MatchesTheStandardsExample) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Text, SplitKeepsEmptyItemsButNotAfterTheLastSeparator) {
  EXPECT_EQ(split("\na\n\n", '\n'), (std::vector<std::string>{"", "a", ""}));
  EXPECT_TRUE(split("", '\n').empty());
}

TEST(Text, PrintableKeepsUtf8AndNothingThatAProtobufStringRefuses) {
  EXPECT_EQ(printable("größe\n"), "größe?");
  EXPECT_EQ(printable("a\xc3"), "a?");
  EXPECT_EQ(printable("\xed\xa0\x80"), "???");       // A surrogate.
  EXPECT_EQ(printable("\xf4\x90\x80\x80"), "????");  // Past U+10FFFF.
}

TEST(Text, PrintableLeavesNothingThatATerminalObeysOrXmlRefuses) {
  EXPECT_EQ(printable("a\u009b31m\uffffb\u0085\u2028\U0001fffe"), "a?31m?b???");
  EXPECT_EQ(printable("größe\xff日本"), "größe?日本");
  EXPECT_EQ(printable_lines("a\x1b\n\nb\n"), "a?\n\nb\n");
}

TEST(Text, IsCutAtTheEndOfACharacter) {
  const std::string text = "aé日\U0001f600";
  const std::vector<size_t> kept{0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10};
  for (size_t bytes = 0; bytes < kept.size(); ++bytes)
    EXPECT_EQ(whole_characters(text, bytes).size(), kept[bytes]);
  EXPECT_EQ(shortened(text, 5), "aé...");
  EXPECT_EQ(shortened(text, 10), text);
}

TEST(Archive, SurvivesARoundTrip) {
  const Files files{{"bin/tool", std::string("\0\1", 2)}, {"empty", ""}, {"lib/a", std::string(70'000, 'x')}};
  EXPECT_EQ(unpack(pack(files)), files);
  EXPECT_THROW(unpack(pack(files).substr(0, 30'000)), std::runtime_error);
}

TEST(Archive, RefusesAPathOutsideItsFolder) {
  for (const char* path : {"../a", "lib/../../a", "/a"}) {
    EXPECT_THROW(unpack(pack({{path, "x"}})), std::runtime_error) << path;
  }
}

TEST(Files, ReplacingKeepsLinkAndPermissions) {
  const TemporaryFolder folder(testing::TempDir());
  const Path file = folder.path() / "file", link = folder.path() / "link";
  write_file(file, "old", 0600);
  fs::create_symlink(file, link);
  replace_file(link, "new");
  EXPECT_EQ(read_file(file), "new");
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace
}  // namespace opkiln
