#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "profile/dhat_sites.h"

namespace mylna::profile {
namespace {

// Laid out as Valgrind does it.
constexpr std::string_view kDhatFile = R"json({"dhatFileVersion":2
,"mode":"heap","verb":"Allocated"
,"bklt":true,"bkacc":true
,"tu":"instrs","Mtu":"Minstr"
,"tuth":500
,"cmd":"./a \"b\""
,"pid":7
,"te":9000
,"tg":800
,"pps":
 [{"tb":32,"tbk":2,"tl":1000,"mb":16,"mbk":1,"gb":16,"gbk":1,"eb":0,"ebk":0,"rb":8,"wb":0
  ,"acc":[-4,2,-12,0],"fs":[1,2,3]}
 ,{"tb":16,"tbk":1,"tl":501,"mb":16,"mbk":1,"gb":0,"gbk":0,"eb":16,"ebk":1,"rb":70000,"wb":1
  ,"acc":[-3,0,65535,1,-11,0],"fs":[1,2,4]}
 ]
,"ftbl":
 ["[root]"
 ,"0x10: strdup (in /usr/lib/x86_64-linux-gnu/libc.so.6)"
 ,"0x20: name (a.c:3)"
 ,"0x30: main (a.c:9)"
 ,"0x38: main (a.c:9)"
 ]
}
)json";

std::string dhat_error(std::string_view old_text, std::string_view new_text) {
  std::string text(kDhatFile);
  text.replace(text.find(old_text), old_text.size(), new_text);
  try {
    parse_dhat(text, "f");
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Dhat, StacksOfOneLineAreOneSite) {
  const DhatProfile profile = parse_dhat(kDhatFile, "f");
  EXPECT_EQ(profile.command, "./a \"b\"");
  const std::vector<DhatSite> sites = dhat_sites(profile);
  ASSERT_EQ(sites.size(), 1U);
  EXPECT_EQ(profile.labels[sites[0].sum.frames[sites[0].own]], "0x20: name (a.c:3)");
  EXPECT_EQ(sites[0].sum.accesses, (std::vector<AccessRun>{{3, 2}, {1, AccessRun::kMany}, {1, 1}, {11, 0}}));
  EXPECT_EQ(sites[0].sum.figures.short_lived_blocks, 2);
  EXPECT_EQ(sites[0].untouched_bytes, 2 * 12 + 14);
  EXPECT_EQ(untouched_offsets(sites[0].sum), "5-15");
}

TEST(Dhat, ErrorsNameTheirCause) {
  using testing::HasSubstr;
  EXPECT_THAT(dhat_error(":2\n", ":3\n"), HasSubstr("f: this is version 3"));
  EXPECT_THAT(dhat_error("\"tb\":16", "\"tb\":-16"),
              HasSubstr("program point 2: \"tb\" is not a whole number"));
  EXPECT_THAT(dhat_error("\"rb\":8,", ""), HasSubstr("program point 1: \"rb\" is missing"));
  EXPECT_THAT(dhat_error("1,2,4", "1,2,5"), HasSubstr("names a frame"));
  EXPECT_THAT(dhat_error("-12,0", "-12"), HasSubstr("ends with the length of a run"));
  EXPECT_THAT(dhat_error("-12,0", "-99999999999,0"), HasSubstr("limit of 4 GiB"));
  EXPECT_THAT(dhat_error(" ]\n}", ""), HasSubstr("cut short: parse error at line"));
}

TEST(Dhat, DamagedFilesAreRefusedOrSurviveARoundTrip) {
  constexpr std::string_view kLetters = "0123456789-,.[]{}\":e \xff";
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 400; ++round) {
    std::string text(kDhatFile);
    text.replace(random() % text.size(), random() % 2, 1, kLetters[random() % kLetters.size()]);
    DhatProfile profile;
    try {
      profile = parse_dhat(text, "f");
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("f: "));
      continue;
    }
    ++accepted;
    for (const DhatConcern& concern : dhat_concerns(profile)) {
      for (const DhatSite& site : concern.sites)
        EXPECT_LE(site.untouched_bytes, site.sum.figures.total_bytes) << text;
    }
    const std::string written = dhat_text(profile);
    EXPECT_EQ(dhat_text(parse_dhat(written, "f")), written) << text;
  }
  EXPECT_GT(accepted, 40);
}

}  // namespace
}  // namespace mylna::profile
